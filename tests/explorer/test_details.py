"""What the panel says of nodes, labels and communities, and how choices fit together."""

from dataclasses import replace

import networkx as nx
import numpy as np
from playwright.sync_api import expect

import hypergraph_xmc as hx
from hypergraph_xmc.plots.atlas import atlas_of
from hypergraph_xmc.plots.colouring import colouring_of
from tests.explorer.driving import PLACES, TEAMS, league, league_graph, star


def choose_community_of(reader, name):
    reader.search(name)
    reader.tab.locator("dd .row").first.click()


def test_a_node_shows_its_neighbours_class_and_attributes(reader):
    reader.search("OhioState")
    expect(reader.tab.locator("#summary")).to_have_text("7 links")
    assert sorted(reader.names("Neighbours")) == sorted(league_graph()["OhioState"])
    expect(reader.tab.locator("dt")).to_have_text(["Community", "Class", "town"])
    assert reader.tab.locator("dd").all_text_contents()[1:] == ["Team 0", "Oslo"]


def test_suggested_links_follow_resource_allocation(visit):
    graph = nx.relabel_nodes(nx.karate_club_graph(), str)
    reader = visit(hx.WalkEmbedding(2, num_walks=1, random_state=0).fit(graph))
    reader.search("2")
    pairs = [("2", other) for other in nx.non_neighbors(graph, "2")]
    scores = {other: score for _, other, score in nx.resource_allocation_index(graph, pairs)}
    rows = reader.rows("Suggested links")
    assert np.allclose([scores[name] for name, _ in rows], sorted(scores.values())[::-1][:8])
    for name, note in rows:
        assert note.startswith(f"{len(set(nx.common_neighbors(graph, '2', name)))} shared")


def test_all_neighbours_of_a_hub_come_in_pages_and_the_next_list_starts_at_the_top(visit):
    reader = visit(star())
    reader.search("hub")
    neighbours = reader.section("Neighbours")
    expect(neighbours.get_by_role("heading")).to_have_text("Neighbours 450")
    for left in 438, 238, 38:
        neighbours.get_by_text(f"Show more ({left} left)").click()
    assert sorted(reader.names("Neighbours")) == sorted(f"leaf {at}" for at in range(450))
    expect(neighbours.locator(".more")).to_have_count(0)
    assert reader.tab.locator("#details").evaluate("panel => panel.scrollTop") > 0
    reader.search("leaf 0")
    expect(reader.selected).to_be_in_viewport()


def test_a_sample_of_the_edges_is_said_to_be_one(visit):
    scene = hx.plots.scene_of(star())
    reader = visit(replace(scene, edges=scene.edges[:100]))
    reader.search("hub")
    held = np.count_nonzero(scene.edges[:100] == 0)
    expect(reader.tab.locator("#parts")).to_contain_text(f"with {held} of this node's 450")


def test_a_label_shows_its_path_to_the_root_and_its_children(visit):
    tags = [["pet", "dog"], ["pet", "cat"], ["pet", "dog", "pug"], ["pet"], ["rock"]]
    reader = visit(hx.LabelEmbedding(random_state=0).fit(tags))
    reader.search("pug")
    assert reader.rows("Path to the root") == [("dog", "parent"), ("pet", "root")]
    expect(reader.tab.locator("#parts")).to_contain_text("It has no children.")
    relations = [(row["label"], row["relation"]) for row in reader.table()]
    assert relations == [("pug", "selected"), ("dog", "parent"), ("pet", "ancestor")]
    reader.section("Path to the root").get_by_text("dog").click()
    assert reader.names("Children") == ["pug"]
    reader.search("pet")
    assert reader.rows("Children") == [("dog", "2 examples"), ("cat", "1 example")]
    expect(reader.tab.locator("#parts")).to_contain_text("It is a root")
    reader.search("rock")
    expect(reader.tab.locator("#summary")).to_contain_text("This label has no links")


def test_a_community_shows_its_members_ties_parent_and_children(reader):
    choose_community_of(reader, "OhioState")
    left = reader.selected.text_content()
    expect(reader.tab.locator("#summary")).to_contain_text("12 nodes, 50% of the map")
    expect(reader.tab.locator("#parts")).to_contain_text("34 links within and 1 outward.")
    assert sorted(reader.names("Members")) == sorted(TEAMS[0] + TEAMS[1])
    assert {note for _, note in reader.rows("Central nodes")} == {"6 links within"}
    assert [note for _, note in reader.rows("Neighbouring communities")] == ["1 link"]

    reader.section("Divides into").get_by_text("OhioState").click()
    assert sorted(reader.names("Members")) == sorted(TEAMS[0])
    assert [note for _, note in reader.rows("Neighbouring communities")] == ["4 links", "1 link"]
    assert reader.names("Part of") == [left]


def test_the_filter_and_the_selection_agree(reader):
    tab, pressed = reader.tab, reader.tab.locator("#legend [aria-pressed=true]")
    expect(tab.locator("#show-all")).to_be_hidden()
    choose_community_of(reader, "Ann")
    tab.click("#home")
    assert (reader.name_at(PLACES["Ann"]), reader.name_at(PLACES["C"])) == ("Ann", None)
    reader.search("Bob")
    expect(pressed).to_have_count(1)
    reader.search("OhioState")
    expect(pressed).to_have_count(0)
    expect(tab.locator("#filter")).to_be_empty()

    reader.legend.filter(has_not_text="OhioState").click()
    assert "OhioState" not in reader.names("Members")
    expect(tab.locator("#filter")).to_have_text(f"Only {reader.selected.text_content()}")
    tab.get_by_role("button", name="Show all").click()
    expect(pressed).to_have_count(0)
    expect(reader.selected).to_be_hidden()
    assert reader.name_at(PLACES["C"]) == "C"


def test_dots_take_the_colours_of_a_level_the_truth_or_an_attribute(reader):
    scene = hx.plots.scene_of(league())
    node = scene.embedding.rows(["Bob"])[0]

    def assert_coloured_by(colouring):
        expect(reader.legend).to_have_count(len(colouring.names))
        assert reader.colour_at(PLACES["Bob"]) == colouring.colours[colouring.groups[node]]

    assert_coloured_by(colouring_of(scene, "community"))
    reader.tab.get_by_label("Level").select_option(label="4 communities")
    assert_coloured_by(atlas_of(scene).levels[1].colouring)
    for title, color in ("Class", "class"), ("town", "town"), ("Degree", "degree"):
        reader.tab.get_by_label("Colour by").select_option(label=title)
        assert_coloured_by(colouring_of(scene, color))
    reader.tab.get_by_label("Colour by").select_option(label="Community")
    expect(reader.legend).to_have_count(4)


def test_several_groups_of_a_long_legend_can_be_shown(visit):
    points = np.random.default_rng(0).uniform(-0.5, 0.5, (450, 2))
    reader = visit(hx.explore(hx.Embedding(points), color=np.arange(450)))
    expect(reader.legend).to_have_count(100)
    reader.legend.first.click()
    reader.tab.get_by_text("Show more (350 left)").click()
    reader.legend.nth(250).click(modifiers=["Shift"])
    assert sorted(reader.names("Members")) == ["0", "250"]
    reader.legend.first.click(modifiers=["Shift"])
    assert reader.names("Members") == ["250"]
    reader.legend.nth(250).click()
    expect(reader.selected).to_be_hidden()
