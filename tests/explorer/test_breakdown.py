"""What a selection is made of, and the legend that counts and chooses within it."""

import re

import networkx as nx
import numpy as np
import pytest
from playwright.sync_api import expect

import hypergraph_xmc as hx
from hypergraph_xmc.plots.atlas import atlas_of
from hypergraph_xmc.plots.palette import GREY
from tests.explorer.driving import NAMES, PLACES, STAFF, TEAMS, league, league_with, staff

WITHIN_LEFT = [("cook", "9 · 75%"), ("guard", "3 · 25%")]


@pytest.fixture
def reader(visit):
    return visit(staff())


def row(reader, name):
    return reader.legend.filter(has_text=name)


def test_a_community_is_broken_down_by_each_attribute_and_by_class(reader):
    row(reader, "OhioState").click()
    assert reader.rows("By role") == WITHIN_LEFT
    assert reader.rows("By retired") == [("No value", "9 · 75%"), ("yes", "3 · 25%")]
    assert reader.rows("By class") == [("Team 0", "6 · 50%"), ("Team 1", "6 · 50%")]
    assert reader.names("By wins") == list(map(str, range(12)))
    reader.section("By role").get_by_text("guard").click()
    assert sorted(reader.names("Members")) == sorted(TEAMS[1][3:])
    expect(reader.tab.locator("#summary")).to_contain_text("3 nodes, 25% of OhioState")


def test_the_legend_counts_within_a_community(reader):
    row(reader, "OhioState").click()
    reader.colour_by("role")
    assert reader.rows("Legend") == WITHIN_LEFT
    expect(reader.tab.locator("#scope")).to_contain_text("Within OhioState")
    reader.tab.click("#show-all")
    assert reader.rows("Legend") == [("guard", "13"), ("cook", "9"), ("No value", "2")]
    expect(reader.tab.locator("#scope")).to_be_empty()


def test_the_legend_counts_the_communities_within_a_value(reader):
    reader.colour_by("role")
    row(reader, "guard").click()
    reader.colour_by("Community")
    assert [note for _, note in reader.rows("Legend")] == ["10 · 77%", "3 · 23%"]
    assert reader.rows("By community") == reader.rows("Legend")


def test_a_region_says_how_much_of_it_is_shown(visit):
    scene = hx.plots.scene_of(league())
    anchors = atlas_of(scene).levels[0].anchors
    anchors[:] = np.sign(anchors) * [0.45, 0]
    reader = visit(hx.explore(scene, show="town"), "#of=town&group=Oslo")
    expect(reader.point_at((0.45, 0))).to_contain_text("6 of its 12 nodes shown")
    reader.click((0.45, 0))
    assert sorted(reader.names("Members")) == sorted(NAMES[12::2])


def test_the_keyboard_narrows_a_selection_and_steps_out_of_it(reader, visit):
    row(reader, "OhioState").press("Enter")
    reader.colour_by("role")
    reader.tab.focus("#colouring")
    reader.press("Tab", "Tab", "ArrowDown", "Enter")
    expect(row(reader, "guard")).to_be_focused()
    assert reader.rows("Legend") == WITHIN_LEFT
    assert {line["role"] for line in reader.table()} == {"guard"}
    linked = visit(staff(), "#" + reader.tab.url.partition("#")[2])
    assert sorted(linked.names("Members")) == sorted(TEAMS[1][3:])
    reader.press("Escape")
    expect(reader.tab.locator("#summary")).to_contain_text("12 nodes")
    reader.press("Escape")
    expect(reader.selected).to_be_hidden()


def test_nodes_without_a_value_have_a_row_that_selects_them(reader):
    reader.colour_by("role")
    assert reader.colour_at(PLACES["Ed"]) == GREY
    row(reader, "No value").click()
    assert sorted(reader.names("Members")) == ["Annabel", "Ed"]
    reader.colour_by("retired")
    assert reader.rows("Legend") == [("No value", "2 · 100%")]


def test_a_value_that_reads_no_value_is_kept_apart_from_the_blanks(visit):
    reader = visit(league_with(answer=["No value"] * 20 + [None] * 4))
    reader.colour_by("answer")
    assert reader.rows("Legend") == [("No value", "20"), ("No value (blank)", "4")]


def test_numbers_are_listed_in_their_order(visit):
    reader = visit(league_with(wins=[0, 10, 10, 10, 2, 2] * 3 + [None] * 6))
    reader.colour_by("wins")
    assert reader.rows("Legend") == [("0", "3"), ("2", "6"), ("10", "9"), ("No value", "6")]


@pytest.mark.parametrize("size", [(1140, 700), (667, 375), (360, 640)])
@pytest.mark.parametrize("within", ["", "&of=Class&group=Team+0&group=Team+1"])
def test_a_row_of_the_legend_stays_under_the_pointer(visit, size, within):
    viewport = {"width": size[0], "height": size[1]}
    reader = visit(staff(), f"#colour=wins{within}", viewport=viewport)
    chosen = reader.legend.nth(6)
    chosen.scroll_into_view_if_needed()
    box = chosen.bounding_box()
    for pressed in "true", "false":
        reader.tab.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        expect(chosen).to_have_attribute("aria-pressed", pressed)
        assert chosen.bounding_box() == box
        expect(chosen).to_be_in_viewport(ratio=0.9)


def test_a_double_click_on_a_match_chooses_nothing_beneath_it(reader):
    reader.colour_by("wins")
    reader.tab.fill("#search", "o")
    match = reader.tab.locator("#matches .row").nth(3)
    name = match.locator(".name").text_content()
    match.dblclick()
    expect(reader.selected).to_have_text(name)
    expect(reader.tab.locator("#filter")).to_be_empty()


def test_the_map_and_the_legend_show_the_same_level_however_fine(visit):
    family = np.arange(72) // 9
    chances = np.where(family[:, None] == family, 0.05, 0.0005) + 0.9 * np.eye(72)
    network = nx.Graph(nx.stochastic_block_model([10] * 72, chances, seed=0).edges)
    model = hx.CommunityEmbedding(8, random_state=0).fit(network)
    scene = hx.plots.scene_of(model, layout="neighbors")
    finest = atlas_of(scene).levels[-1]
    assert len(finest.titles) > 60
    reader = visit(scene)
    reader.tab.get_by_label("Level").select_option(label=f"{len(finest.titles)} communities")
    tips = [reader.point_at(anchor).all_inner_texts()[0] for anchor in finest.anchors[:12]]
    named = [(group, tip) for group, tip in enumerate(tips) if tip.startswith("Community")]
    assert named
    for group, tip in named:
        assert re.match(rf"Community {finest.colouring.names[group]}, level \d", tip)
        assert tip.splitlines()[0] in reader.names("Legend")


def test_the_legend_follows_a_community_to_its_level(reader):
    row(reader, "OhioState").click()
    reader.section("Divides into").get_by_text("OhioState").click()
    expect(reader.legend).to_have_count(4)
    expect(row(reader, "OhioState")).to_have_attribute("aria-pressed", "true")
    reader.tab.get_by_label("Level").select_option(label="2 communities")
    assert [note for _, note in reader.rows("Legend")] == ["12", "12"]


def test_a_picture_names_its_filter_and_counts_within_it(reader):
    row(reader, "OhioState").click()
    community = reader.selected.text_content()
    reader.colour_by("role")
    texts = reader.written_on(lambda: reader.download("Save picture"))
    key = [f"Only {community}", "12 of 24 nodes", "role", *np.ravel(WITHIN_LEFT)]
    assert texts[texts.index("League") + 1 :][: len(key)] == key


def test_the_headings_of_a_table_differ(visit):
    clashing = "community", "degree", "node", "relation", "Class", "input_degree"
    reader = visit(league_with(**dict.fromkeys(clashing, STAFF["role"].tolist())))
    reader.search("OhioState")
    headings = reader.download("Save CSV").read_text("utf-8").splitlines()[0].split(",")
    assert len(headings) == len({heading.lower() for heading in headings}) == 12
    first = reader.table()[0]
    assert (first["degree"], first["Class"], first["input_community"]) == ("7", "Team 0", "cook")
    offered = reader.tab.locator("#colouring option").all_text_contents()
    assert len(offered) == len({title.lower() for title in offered})
