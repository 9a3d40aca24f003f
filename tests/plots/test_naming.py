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
from hypergraph_xmc.plots.atlas import atlas_of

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


def test_each_region_of_openflights_has_its_own_name(data):
    folder = data / "networks" / "openflights"
    graph = hx.load_graph(folder / "edges.csv", nodes=folder / "nodes.csv")
    model = hx.CommunityEmbedding(random_state=0).fit(graph)
    levels = atlas_of(hx.plots.scene_of(model)).levels
    assert all(len(set(level.titles)) == len(level.titles) for level in levels)
    assert sum(title.startswith("United States (") for title in levels[-1].titles) > 1
