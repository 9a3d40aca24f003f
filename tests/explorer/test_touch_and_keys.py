"""The page on a phone, and with a keyboard alone."""

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.explorer.driving import PHONE, PLACES, league, star


@pytest.fixture
def phone(visit):
    return visit(league(), **PHONE, device_scale_factor=2)


def slide(reader, *fingers):
    """Move each finger from its first place to its second, all at once."""
    touches = reader.tab.context.new_cdp_session(reader.tab)
    for share in np.linspace(0, 1, 5):
        pixels = [
            reader.pixel(np.add(start, share * np.subtract(end, start))) for start, end in fingers
        ]
        points = [{"x": x, "y": y, "id": at} for at, (x, y) in enumerate(pixels)]
        kind = "touchMove" if share else "touchStart"
        touches.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    touches.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    reader.rest()


def test_two_fingers_zoom_and_one_moves(phone):
    slide(phone, ((-0.2, 0), (-0.6, 0)), ((0.2, 0), (0.6, 0)))
    assert phone.view() == pytest.approx((0, 0, 3), abs=0.05)
    expect(phone.selected).to_be_hidden()
    phone.tab.get_by_label("Reset the view").tap()
    slide(phone, (PLACES["Bob"], (0, 0)))
    assert phone.view() == pytest.approx((*PLACES["Bob"], 1), abs=0.02)


def test_buttons_zoom(phone):
    for label, zoom in ("Zoom in", 1.6), ("Zoom in", 2.56), ("Zoom out", 1.6):
        phone.tab.get_by_label(label).tap()
        assert phone.view()[2] == zoom


@pytest.mark.parametrize("size", [(360, 640), (740, 360), (667, 375), (568, 320)])
def test_a_tap_selects_and_the_details_and_the_legend_are_in_view(visit, size):
    phone = visit(league(), **PHONE | {"viewport": {"width": size[0], "height": size[1]}})
    tab, box = phone.tab, phone.tab.locator("#disk").bounding_box()
    tab.touchscreen.tap(*phone.pixel(PLACES["Annabel"]))
    expect(phone.selected).to_have_text("Annabel")
    for part in "#search", "#disk", "#zoom", "#selected", "#summary", "#legend .row", "footer":
        expect(tab.locator(part).first).to_be_in_viewport(ratio=0.99)
    assert tab.locator("#disk").bounding_box() == box
    assert tab.locator("#details").bounding_box()["height"] > 150
    assert tab.evaluate("document.documentElement.scrollWidth") <= size[0]
    phone.legend.first.tap()
    expect(tab.locator("#summary")).to_contain_text("12 nodes")


def test_several_communities_are_chosen_by_touch(phone):
    tab, pressed = phone.tab, phone.tab.locator("#legend [aria-pressed=true]")
    expect(tab.locator("#overview .for-touch")).to_contain_text("Add more")
    tab.get_by_label("Level").select_option(label="4 communities")
    phone.legend.nth(0).tap()
    phone.legend.nth(1).tap()
    expect(pressed).to_have_count(1)
    tab.get_by_role("button", name="Add more").tap()
    expect(tab.locator("#notice")).to_have_text("Choose more communities in the legend.")
    for row, count in (2, 2), (3, 3), (1, 2):
        phone.legend.nth(row).tap()
        expect(pressed).to_have_count(count)
        expect(tab.locator("#summary")).to_contain_text(f"{6 * count} nodes")
    tab.get_by_role("button", name="Show all").tap()
    phone.legend.nth(0).tap()
    phone.legend.nth(1).tap()
    expect(pressed).to_have_count(1)


def test_a_search_on_a_phone_puts_the_keyboard_away(phone):
    phone.tab.fill("#search", "ann")
    phone.tab.locator("#matches .row").nth(1).tap()
    expect(phone.selected).to_have_text("Annabel")
    expect(phone.selected).to_be_focused()
    expect(phone.tab.locator("#results")).to_be_hidden()


def test_keys_move_zoom_and_select(reader):
    reader.press("Tab", "Tab", "Tab")
    expect(reader.tab.locator("#disk")).to_be_focused()
    reader.press("ArrowRight", "ArrowRight", "ArrowRight", "ArrowDown", "+", "+", "-")
    x, y, zoom = reader.view()
    assert (x > 0.5, y < -0.1, zoom) == (True, True, 1.6)
    reader.rest()
    reader.press("Enter")
    expect(reader.selected).to_have_text("Bob")
    reader.press("Escape", "0")
    expect(reader.selected).to_be_hidden()
    assert reader.view() == (0, 0, 1)


def test_keys_step_through_the_matches(reader):
    search = reader.tab.locator("#search")
    reader.press("/", "a", "n", "n", "ArrowDown", "Enter")
    expect(reader.selected).to_have_text("Ann")
    expect(search).to_be_focused()
    reader.press("ArrowDown", "ArrowDown", "Enter")
    expect(reader.selected).to_have_text("Annabel")
    reader.press("ArrowDown", "ArrowUp", "ArrowUp")
    expect(search).to_be_focused()
    reader.press("Escape")
    expect(reader.tab.locator("#results")).to_be_hidden()
    expect(search).to_have_value("ann")
    expect(reader.selected).to_have_text("Annabel")


def test_the_focus_survives_each_choice(visit):
    reader = visit(star())
    reader.search("hub")
    reader.selected.focus()
    reader.press("Tab", "Tab", "End", "Enter")
    expect(reader.section("Neighbours").locator(".row").nth(12)).to_be_focused()
    reader.press("Home", "Enter")
    expect(reader.selected).to_have_text("leaf 0")
    expect(reader.selected).to_be_focused()

    # The legend comes before the details, and is one stop.
    reader.press("Shift+Tab", "ArrowDown", "Enter")
    expect(reader.legend.nth(1)).to_have_attribute("aria-pressed", "true")
    expect(reader.legend.nth(1)).to_be_focused()
    reader.tab.press("#show-all", "Enter")
    expect(reader.tab.locator("#disk")).to_be_focused()
