"""The page to label texts, driven as a user would in headless Chromium."""

import shutil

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
    expect(tab.get_by_role("button", name="Suggest")).to_be_enabled()
    yield tab
    tab.close()
    assert not problems
    assert all(url.startswith(server.url) for url in fetched)


def suggest(tab, text):
    tab.get_by_label("Text", exact=True).fill(text)
    tab.get_by_role("button", name="Suggest").click()


def test_the_keyboard_alone_gets_suggestions_with_their_reasons(tab, models):
    expect(tab.get_by_label("Text", exact=True)).to_be_focused()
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
    marked = tab.locator("li:has(:checked) h2").all_text_contents()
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


def test_the_threshold_is_explained_and_gibberish_gets_a_warning(tab, models):
    suggest(tab, "🙂 zzyzx qwrt")
    expect(tab.get_by_role("status")).to_contain_text("No label reaches the threshold")
    expect(tab.get_by_text("mere guesses")).to_be_visible()
    expect(tab.locator("#rule")).to_contain_text(f"{hx.load(models / 'recipes').threshold_:.2f}")
    tab.get_by_label("Project").select_option("margins")
    suggest(tab, TEXT)
    expect(tab.locator("#rule")).to_contain_text("Scores only order the labels")
    expect(tab.get_by_text("mere guesses")).to_be_hidden()
    expect(tab.get_by_role("button", name="Save")).to_be_hidden()


def test_the_evidence_is_marked_where_it_stands_in_the_text(tab):
    suggest(tab, text := "🍳🍳 Sear the STEAK,\nthen fry the (Eggs)")
    tab.get_by_role("heading", name="eggs").hover()
    expect(tab.locator("mark", has_text="Eggs")).to_have_text("Eggs")
    assert "the" not in tab.locator("mark").all_text_contents()
    tab.get_by_role("checkbox", name="meat").focus()
    expect(tab.locator("mark", has_text="STEAK")).to_have_text("STEAK")
    assert tab.locator("#marked").text_content() == text


def test_old_results_fade_and_a_silent_server_times_out(tab):
    suggest(tab, TEXT)
    for change in (
        lambda: tab.get_by_label("Language").select_option("de"),
        lambda: tab.get_by_label("Text", exact=True).fill("Boil the pasta"),
        lambda: tab.get_by_label("Project").select_option("margins"),
    ):
        expect(tab.locator("#labels")).to_have_css("opacity", "1")
        change()
        expect(tab.locator("#labels")).to_have_css("opacity", "0.45")
        tab.get_by_role("button", name="Suggest").click()
    expect(tab.get_by_role("status")).to_contain_text("from margins")
    tab.clock.install()
    tab.route("**/explain/*", lambda _: None)
    suggest(tab, TEXT)
    tab.clock.fast_forward(31_000)
    expect(tab.get_by_role("status")).to_contain_text("took too long")


def test_labels_are_ticked_found_copied_and_saved(browser, start_server, models):
    with start_server(models / "recipes", "--feedback=f.csv") as server:
        tab = browser.new_page(permissions=["clipboard-read"])
        tab.goto(server.url)
        tab.get_by_label("Limit").fill("2")
        suggest(tab, TEXT)
        tab.get_by_role("checkbox", name="frying").uncheck()
        tab.get_by_label("Add a label").press_sequentially("fleis")
        tab.keyboard.press("Enter")
        expect(tab.get_by_role("checkbox", name="meat")).to_be_checked()
        tab.get_by_label("Add a label").fill("<b>brunch")
        tab.get_by_role("button", name="as a new label").click()
        tab.get_by_label("Language").select_option("de")
        tab.get_by_role("button", name="Suggest").click()
        expect(tab.locator("li:has(:checked) h2")).to_have_text(["Eier", "<b>brunch", "meat"])

        def copied(what):
            tab.get_by_role("button", name=f"Copy {what}").click()
            return tab.evaluate("navigator.clipboard.readText()").split("\n")

        model = hx.load(models / "recipes")
        id_of = dict(zip(model.label_names_, model.label_ids_, strict=True))
        assert copied("names") == ["Eier", "<b>brunch", "meat"]
        assert copied("ids") == (ids := [id_of["eggs"], "<b>brunch", id_of["meat"]])
        tab.get_by_role("button", name="Save").dblclick()
        expect(tab.get_by_role("status")).to_have_text("Saved the text with 3 labels.")
        tab.close()
    saved = hx.load_corpus("f.csv")
    assert (saved.texts, set(saved.label_ids)) == ((TEXT,), set(ids))


def test_the_page_follows_its_model_and_keeps_the_text(browser, start_server, models, tmp_path):
    shutil.copytree(models / "recipes", tmp_path / "live")
    with start_server("live") as server:
        tab = browser.new_page()
        tab.goto(server.url)
        tab.get_by_label("Language").select_option("de")
        suggest(tab, TEXT)
        expect(tab.get_by_role("heading", name="Eier")).to_be_visible()
        (tmp_path / "live/model.hxmc").write_text("broken")
        expect(tab.get_by_text("This model is stale")).to_be_visible(timeout=60_000)
        shutil.copy(models / "margins/model.hxmc", tmp_path / "live")
        expect(tab.get_by_label("Language")).to_be_hidden(timeout=60_000)
        expect(tab.get_by_text("Press Suggest again")).to_be_visible()
        tab.get_by_role("button", name="Suggest").click()
        expect(tab.locator("#rule")).to_contain_text("Scores only order the labels")
        expect(tab.get_by_label("Text", exact=True)).to_have_value(TEXT)
        tab.close()
