"""What regions, and the ranges of an attribute, are called."""

import copy
import json
import re
from dataclasses import replace
from functools import cache

import networkx as nx
import numpy as np
import pytest

import hypergraph_xmc as hx
from hypergraph_xmc.communities.marks import marks_of
from hypergraph_xmc.plots.atlas import atlas_of
from hypergraph_xmc.plots.colouring import colouring_of
from hypergraph_xmc.plots.palette import as_bytes, perceived

SIZE = 20


@cache
def cliques(prefix):
    """Four cliques, each with its first node as the most central one."""
    network = nx.ring_of_cliques(4, SIZE)
    nx.set_edge_attributes(network, 1, "weight")
    for first in range(0, 4 * SIZE, SIZE):
        network.edges[first, first + 2]["weight"] = network.edges[first, first + 3]["weight"] = 2
    network = nx.relabel_nodes(network, lambda node: f"{prefix}{node}")
    return hx.CommunityEmbedding(4, 2, random_state=0).fit(network)


def described(prefix="n", **columns):
    scene = hx.plots.scene_of(cliques(prefix))
    model = copy.copy(scene.model)
    model.graph_ = replace(model.graph_, attributes=columns, described_by=tuple(columns))
    return replace(scene, model=model)


def titles_of(scene):
    atlas = atlas_of(scene)
    return [atlas.levels[atlas.shown].titles[label] for label in scene.model.labels_[::SIZE]]


COUNTRIES = np.repeat(["Peru", "Peru", "Chad", "Fiji"], SIZE)


@pytest.mark.parametrize(
    ("prefix", "columns", "expected"),
    [
        ("n", {}, ["Peru (n0)", "Peru (n20)"]),
        ("", {}, ["Peru (node 0)", "Peru (node 20)"]),
        ("n", {"name": [f"Town {at}" for at in range(80)]}, ["Peru (Town 0)", "Peru (Town 20)"]),
        ("n", {"name": ["Lima"] * 80}, ["Peru (n0)", "Peru (n20)"]),
    ],
)
def test_regions_of_one_country_are_told_apart_by_a_member(prefix, columns, expected):
    scene = described(prefix, country=COUNTRIES, **columns)
    assert titles_of(scene) == [*expected, "Chad", "Fiji"]


def test_regions_whose_central_members_are_namesakes_are_told_apart():
    assert len(set(titles_of(described(name=["Kim"] * 80)))) == 4


def test_a_page_that_leaves_out_a_column_tells_its_regions_apart_too():
    page = hx.explore(described(country=COUNTRIES, secret=COUNTRIES[::-1]), show="country")
    legends = json.loads(re.search('id="block-colourings"[^>]*>([^<]*)', page.html)[1])
    (titles,) = (legend["titles"] for legend in legends if legend["key"] == "community")
    assert sorted(titles) == ["Chad", "Fiji", "Peru (n0)", "Peru (n20)"]


@pytest.mark.parametrize(
    ("counts", "others", "expected"),
    [
        ((11, 9, 0), "5A", "3A and 3B"),
        ((9, 11, 0), "5A", "3B and 3A"),
        ((10, 10, 0), "5A", "3A and 3B"),
        ((11, 9, 0), "3B", "3A and 3B"),
        ((17, 3, 0), "5A", "3A"),
        ((7, 7, 6), "5A", "n0, n2"),
    ],
)
def test_a_mixed_community_is_named_after_both_of_its_classes(counts, others, expected):
    classes = [*np.repeat(["3A", "3B", "3C"], counts), *[others] * 3 * SIZE]
    assert titles_of(described(form=classes))[0] == expected


def test_blank_text_is_no_part_of_a_name():
    assert titles_of(described(retired=["yes"] * 12 + [""] * 68))[:2] == ["yes", "n20, n22"]


def test_a_few_numbers_get_an_ordered_scale():
    colouring = colouring_of(described(wins=np.arange(80) % 13), "wins")
    assert colouring.names == tuple(map(str, range(13)))
    lightness = perceived(as_bytes(colouring.colours[:-1]))[0, :, 0]
    assert np.all(np.diff(lightness) < 0)


@pytest.mark.parametrize(
    ("values", "first"),
    [
        (1_136_120.37 + 1000 * np.arange(80), "1,136,120 to 1,147,120"),
        (1940 + np.arange(80), "1940 to 1951"),
        ((1 + np.arange(80)) / 3e5, "0.000003333 to 0.00004"),
        (1 + np.arange(80) % 2 * 1e-7, "1"),
        (np.repeat([-np.inf, 0, 1e300, np.nan], 20), "-inf"),
    ],
)
def test_numbers_are_written_to_be_read_and_told_apart(values, first):
    names = colouring_of(described(amount=values), "amount").names
    assert names[0] == first
    assert len(set(names)) == len(names) > 1


def test_a_mean_has_no_exponent():
    model = described(salary=np.full(80, 1_136_120.0)).model
    assert marks_of(model.graph_, model.labels_) == {"salary": ["1136120"] * 4}


def test_each_region_of_openflights_has_its_own_name(data):
    folder = data / "networks" / "openflights"
    graph = hx.load_graph(folder / "edges.csv", nodes=folder / "nodes.csv")
    model = hx.CommunityEmbedding(random_state=0).fit(graph)
    levels = atlas_of(hx.plots.scene_of(model)).levels
    assert all(len(set(level.titles)) == len(level.titles) for level in levels)
    assert sum(title.startswith("United States (") for title in levels[-1].titles) > 1
