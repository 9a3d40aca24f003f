"""The map under a mouse."""

import numpy as np
import pytest
from playwright.sync_api import expect

import hypergraph_xmc as hx
from hypergraph_xmc.plots.atlas import atlas_of
from hypergraph_xmc.plots.canvas import view_of
from hypergraph_xmc.plots.palette import group_colours
from tests.explorer.driving import PLACES, Reader, league, star

EMPTY = 0, 0.85


@pytest.mark.parametrize("geometry", ["poincare", "euclidean"])
def test_a_drag_translates_and_the_wheel_zooms_around_the_pointer(visit, geometry):
    reader, plane = visit(league(geometry)), hx.plots.scene_of(league(geometry)).embedding
    drawn = view_of(plane.points, plane.space, None)
    target = np.array([0.2, 0.3])
    reader.drag(drawn(plane["Ann"]), target)
    assert reader.name_at(target) == "Ann"
    moved = plane.space.translate(-np.array(reader.view()[:2]), drawn(plane["Cy"]))
    assert reader.name_at(moved) == "Cy"
    reader.point_at(target)
    reader.tab.mouse.wheel(0, -500 * np.log(2))
    reader.tab.wait_for_url("**_2")
    assert reader.name_at(target) == "Ann"
    assert reader.name_at(moved) != "Cy"


@pytest.mark.parametrize("geometry", ["poincare", "euclidean"])
def test_the_graph_stays_in_reach_however_far_it_is_dragged(visit, geometry):
    reader = visit(league(geometry))
    for _ in range(6):
        reader.drag((-0.8, 0), (0.8, 0))
    x, y, _ = reader.view()
    assert x < -0.5
    assert np.hypot(x, y) < {"poincare": 0.7, "euclidean": 1}[geometry]


def test_the_edge_of_a_large_dot_and_a_name_select(visit):
    reader = visit(star())
    reader.click((0.2, 0), offset=(0, 13))
    expect(reader.selected).to_have_text("hub")
    assert reader.name_at((0, 0)) == "hub"

    reader = visit(hx.Embedding([[0.3, 0.2], [-0.3, 0]], ("A rather long name", "B")))
    assert reader.name_at((0.3, 0.2), offset=(40, 30)) is None
    reader.click((0.3, 0.2), offset=(40, -14))
    expect(reader.selected).to_have_text("A rather long name")


@pytest.mark.parametrize("motion", ["reduce", "no-preference"])
def test_a_double_click_keeps_the_selection_and_a_click_on_nothing_ends_it(visit, motion):
    reader = visit(league(), reduced_motion=motion)
    reader.tab.mouse.dblclick(*reader.pixel(PLACES["Bob"]), delay=40)
    reader.tab.wait_for_timeout(700)
    assert (reader.selected.text_content(), reader.name_at((0, 0))) == ("Bob", "Bob")
    reader.tab.mouse.dblclick(*reader.pixel((0.6, 0)))
    reader.tab.wait_for_timeout(700)
    assert (reader.selected.text_content(), reader.view()[2]) == ("Bob", 2)
    reader.click(EMPTY)
    expect(reader.selected).to_be_hidden()


def test_a_click_on_nothing_clears_communities_too(reader):
    reader.legend.first.click()
    reader.tab.click("#home")
    reader.click(EMPTY)
    expect(reader.selected).to_be_hidden()
    expect(reader.tab.locator("#legend [aria-pressed=true]")).to_have_count(0)


def test_a_region_opens_into_its_children_and_its_name_selects_it(visit):
    scene = hx.plots.scene_of(league())
    coarse, fine = atlas_of(scene).levels
    # The anchors are moved off the dots, which would take the click.
    coarse.anchors[:] = (
        [[-0.45, 0], [0.45, 0]] if coarse.anchors[0, 0] < 0 else [[0.45, 0], [-0.45, 0]]
    )
    fine.anchors[:] = np.sign(fine.anchors) * [0.45, 0.3]
    reader = visit(scene)
    expect(reader.point_at((0.45, 0))).to_contain_text("12 nodes")
    assert reader.name_at((0.45, 0.3)) is None
    reader = visit(scene, "#view=0.45_0.3_2.5")
    expect(reader.point_at((0, 0))).to_contain_text("level 2")
    reader.click((0, 0))
    expect(reader.tab.locator("#summary")).to_contain_text("6 nodes")


def test_regions_show_before_the_nodes_are_read_and_a_cut_file_says_so(new_tab, tmp_path):
    whole = hx.explore(league()).html
    (path := tmp_path / "cut.html").write_text(
        whole.partition('<script id="block-places-')[0], "utf-8"
    )
    reader = Reader(new_tab())
    reader.tab.goto(path.as_uri())
    expect(reader.tab.locator("#notice")).to_contain_text("incomplete")
    reader.rest = lambda: None
    assert reader.colour_at(EMPTY) == "#ffffff"
    assert len({"#ffffff", reader.colour_at(PLACES["Bob"]), reader.colour_at(PLACES["C"])}) == 3


def test_a_crowd_keeps_its_place_and_colour_while_it_moves(visit):
    groups = np.arange(40_000) // 20_000
    points = np.random.default_rng(0).normal(0, 0.01, (40_000, 2)) + np.outer(groups, [0.5, 0])
    reader = visit(hx.explore(hx.Embedding(points), color=groups))
    assert reader.colour_at((0.5, 0)) == group_colours(2)[1]
    # The full picture follows a move on a timer, which would hide a wrong sketch.
    reader.tab.evaluate("window.setTimeout = () => 0")
    reader.drag((0.5, 0), (0.3, 0))
    reader.rest = lambda: reader.tab.evaluate("new Promise(requestAnimationFrame)")
    assert reader.colour_at((0.3, 0)) == group_colours(2)[1]
    assert reader.colour_at((0.5, 0)) == "#ffffff"


def test_the_page_opens_on_the_given_centre_and_colouring(visit):
    reader = visit(hx.explore(league(), center="Bob", color="class"))
    expect(reader.point_at((0, 0))).to_contain_text("Class: Team 3")
    assert reader.name_at((0, 0)) == "Bob"
