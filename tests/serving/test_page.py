"""The page to try a text, driven as a user would in headless Chromium."""

import pytest
from playwright.sync_api import expect

import hypergraph_xmc as hx

TEXT = "Sear the steak, then fry the eggs"


@pytest.fixture
def tab(browser, server):
    tab, problems, fetched = browser.new_page(viewport={"width": 340, "height": 640}), [], []
    tab.on("pageerror", lambda error: problems.append(error))
    tab.on("request", lambda request: fetched.append(request.url))
    tab.goto(server.url)
    expect(tab.get_by_role("button")).to_be_enabled()
    yield tab
    tab.close()
    assert not problems
    assert all(url.startswith(server.url) for url in fetched)


def suggest(tab, text):
    tab.get_by_label("Text").fill(text)
    tab.get_by_role("button").click()


def test_the_keyboard_alone_gets_suggestions_with_their_reasons(tab, models):
    expect(tab.get_by_label("Text")).to_be_focused()
    tab.keyboard.type(TEXT)
    for key in "Tab", "Tab", "Tab", "3", "Control+Enter":
        tab.keyboard.press(key)
    model = hx.load(models / "recipes")
    (explanation,) = model.explain([TEXT], top_k=3)
    expect(tab.locator("li h2")).to_have_text(list(explanation))
    assert any(explanation.values())
    for item, reasons in zip(tab.locator("li").all(), explanation.values(), strict=True):
        shown = item.locator("dd span").all_text_contents()
        assert sorted(shown) == sorted(reason.evidence for reason in reasons)
    marked = tab.locator("li:has(.selected) h2").all_text_contents()
    chosen = {model.label_names_[label] for label in model.select([TEXT]).indices}
    assert marked == [name for name in explanation if name in chosen]


def test_a_language_can_be_chosen_and_the_page_fits_a_phone(tab):
    tab.get_by_label("Language").select_option("de")
    suggest(tab, TEXT)
    expect(tab.locator("li", has=tab.get_by_role("heading", name="Fleisch"))).to_contain_text(
        "steak"
    )
    assert tab.evaluate("document.documentElement.scrollWidth") <= 340


def test_markup_stays_text_and_a_model_may_have_no_reasons(tab):
    tab.get_by_label("Project").select_option("crème #1")
    expect(tab.get_by_label("Language")).to_be_hidden()
    suggest(tab, "<b>wine</b>")
    expect(tab.locator("li h2").first).to_have_text("<img src=x onerror=alert(1)>")
    expect(tab.locator("img, b, dl")).to_have_count(0)


def test_a_refusal_replaces_the_last_suggestions(tab):
    suggest(tab, TEXT)
    expect(tab.get_by_role("status")).to_have_text("8 suggestions from recipes.")
    suggest(tab, "é" * 20_000)
    expect(tab.get_by_role("status")).to_contain_text("too long")
    expect(tab.locator("li")).to_have_count(0)
