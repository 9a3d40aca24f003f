"""Greedy routes on the map, which must be those of `HyperbolicMap.route`."""

from itertools import product

import pytest
from playwright.sync_api import expect

import hypergraph_xmc as hx
from tests.explorer.driving import NAMES, PHONE, deep_map, league_map, places_on_map

SOURCE, TARGET = "Ed", "Straße"
FOLLOW_LINKS = """(pairs) => pairs.map(([node, to]) => {
  history.replaceState(null, "", `#${new URLSearchParams({ node, to })}`);
  dispatchEvent(new PopStateEvent("popstate"));
  const names = document.querySelectorAll("[aria-label=Route] .name");
  const arrives = document.getElementById("summary").textContent.includes("arrives");
  return [[...names].map((name) => name.textContent), arrives];
})"""


def test_routes_are_those_of_python_whether_they_arrive_or_not(visit):
    model = deep_map()
    pairs = [pair for pair in product(NAMES[::4], NAMES) if pair[0] != pair[1]]
    routes = [model.route(*pair) for pair in pairs]
    arrivals = [route[-1] == target for route, (_, target) in zip(routes, pairs, strict=True)]
    assert 10 < sum(arrivals) < len(pairs) - 10
    shown = visit(model).tab.evaluate(FOLLOW_LINKS, pairs)
    assert list(map(tuple, shown)) == list(zip(routes, arrivals, strict=True))


def test_a_shift_click_draws_the_route_which_is_linked_and_saved(visit_map):
    reader, route = visit_map(league_map(), "#node=Ed"), league_map().route(SOURCE, TARGET)
    reader.tab.keyboard.down("Shift")
    reader.click(places_on_map(league_map(), SOURCE)[TARGET])
    reader.tab.keyboard.up("Shift")
    expect(reader.tab.locator("#summary")).to_contain_text(f"arrives in {len(route) - 1} hops")
    reader = visit_map(league_map(), reader.link())
    assert reader.names("Route") == [row["node"] for row in reader.table()] == route
    assert reader.name_at(places_on_map(league_map())[TARGET]) == TARGET
    written = reader.written_on(lambda: reader.download("Save picture"))
    assert f"{SOURCE} to {TARGET}. The greedy route arrives" in " ".join(written)


def test_a_route_is_chosen_by_touch_and_survives_a_miss(visit_map):
    phone = visit_map(league_map(), "#node=Ed", **PHONE)
    phone.tab.get_by_role("button", name="Route to…").tap()
    phone.tab.touchscreen.tap(*phone.pixel((-1.2, -1.1)))
    phone.tab.wait_for_timeout(600)
    phone.tab.touchscreen.tap(*phone.pixel(places_on_map(league_map(), SOURCE)["Annabel"]))
    expect(phone.selected).to_have_text("Ed to Annabel")
    expect(phone.tab.locator("#summary")).to_be_in_viewport()


@pytest.mark.parametrize("layout", ["hyperbolic", "neighbors"])
def test_a_route_is_chosen_and_taken_back_by_keyboard(visit, layout):
    reader = visit(hx.explore(league_map(), layout=layout))
    reader.press("/", *SOURCE, "Enter")
    reader.tab.press("#route-to", "Enter")
    reader.press(*"strasse", "Enter")
    assert reader.names("Route") == league_map().route(SOURCE, TARGET)
    reader.tab.fill("#search", "hermit")
    reader.press("Shift+Enter")
    expect(reader.tab.locator("#summary")).to_contain_text("Hermit has no links")
    assert [row["relation"] for row in reader.table()][-1] == "not reached"
    reader.press("Escape")
    expect(reader.selected).to_have_text(SOURCE)
    reader.rest()
    reader.tab.press("#disk", "Enter")
    expect(reader.selected).to_have_text(SOURCE)
