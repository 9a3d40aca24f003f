"""The hyperbolic map: the switch of layouts, the rings, and a node in the middle."""

import numpy as np
import pytest
from playwright.sync_api import expect

import hypergraph_xmc as hx
from hypergraph_xmc.plots.atlas import atlas_of
from hypergraph_xmc.plots.sectors import directions
from tests.explorer.driving import NAMES, PLACES, deep_map, league, league_map, places_on_map

# Just beyond the rim, where the ring of a map with one level lies.
RING = 1.03


def test_the_layouts_are_a_switch_apart_and_the_link_keeps_the_choice(visit, visit_map):
    page = hx.explore(league(), layout="hyperbolic")
    reader = visit_map(page)
    assert reader.name_at(places_on_map(league())["Ann"]) == "Ann"
    reader.tab.get_by_label("Layout").select_option(label="Neighbours")
    reader = visit(page, reader.link())
    assert reader.name_at(PLACES["Ann"]) == "Ann"
    reader.click(PLACES["Bob"])
    reader.tab.get_by_label("Layout").press("ArrowUp")
    reader.has_rings = True
    expect(reader.selected).to_have_text("Bob")
    assert reader.name_at(places_on_map(league(), "Bob")["Ann"]) == "Ann"


def test_each_community_has_its_arc_of_the_ring_which_selects_it(visit_map):
    (level,) = atlas_of(scene := hx.plots.scene_of(league_map())).levels
    reader = visit_map(scene)
    middles = RING * directions((level.arcs.starts + level.arcs.ends) / 2)
    assert list(map(reader.colour_at, middles)) == level.colouring.colours[:-1]
    reader.click(middles[1])
    expect(reader.legend.nth(1)).to_have_attribute("aria-pressed", "true")


def test_the_rings_follow_a_node_to_the_middle(visit_map):
    (level,) = atlas_of(scene := hx.plots.scene_of(league_map())).levels
    groups = dict(zip(scene.embedding.names, level.colouring.groups, strict=True))
    reader, places = visit_map(scene, "#node=Ed"), places_on_map(league_map(), "Ed")
    for name in "Annabel", "Straße", "C":
        beyond = RING * places[name] / np.hypot(*places[name])
        assert reader.colour_at(beyond) == level.colouring.colours[groups[name]]


@pytest.mark.parametrize("motion", ["reduce", "no-preference"])
def test_a_chosen_node_moves_to_the_middle_and_the_overview_comes_back(visit_map, motion):
    reader, overview = visit_map(league_map(), reduced_motion=motion), places_on_map(league_map())
    reader.click(overview["Ed"])
    assert reader.name_at((0, 0)) == "Ed"
    assert reader.name_at(places_on_map(league_map(), "Ed")["Ann"]) == "Ann"
    reader.tab.click("#home")
    assert (reader.name_at(overview["Ed"]), reader.selected.text_content()) == ("Ed", "Ed")
    assert reader.link() == "#node=Ed&centred=no"


def test_a_neighbourhood_opens_out_at_radii_beyond_forty(visit_map):
    reader = visit_map(hx.explore(deep_map(), center="Bob"))
    places = places_on_map(deep_map(), "Bob")
    assert [reader.name_at(places[name]) for name in NAMES] == NAMES
