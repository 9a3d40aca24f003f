"""The regions of a map: their nesting, outlines, names and colours."""

from dataclasses import replace
from functools import cache
from itertools import pairwise

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.path import Path
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist

import hypergraph_xmc as hx
from hypergraph_xmc.io.datasets.planted import planted_graph
from hypergraph_xmc.plots.atlas import atlas_of
from hypergraph_xmc.plots.colouring import Attribute, colouring_of, other_colourings
from hypergraph_xmc.plots.palette import PALETTE, as_bytes, from_oklab, perceived


@cache
def nested():
    """Three families of six groups of twenty."""
    family = np.arange(18) // 6
    chances = np.where(family[:, None] == family, 0.03, 0.001) + 0.6 * np.eye(18)
    network = nx.Graph(nx.stochastic_block_model([20] * 18, chances, seed=0).edges)
    return hx.CommunityEmbedding(random_state=0).fit(network)


def shown_level(model):
    atlas = atlas_of(hx.plots.scene_of(model))
    return atlas.levels[atlas.shown]


def seen(level):
    return perceived(as_bytes(level.colouring.colours[:-1]))


def test_colours_stay_apart_under_each_colour_blindness():
    visions = perceived(as_bytes(PALETTE))
    assert min(pdist(vision[:18]).min() for vision in visions) > 0.065
    assert min(pdist(vision).min() for vision in visions) > 0.04
    # Ottosson's figures for pure red.
    np.testing.assert_allclose(perceived(as_bytes(["#ff0000"]))[0, 0], [0.628, 0.225, 0.126], 0.01)
    np.testing.assert_array_equal(from_oklab(visions[0]), as_bytes(PALETTE))


def test_levels_nest_and_their_outlines_hold_their_members():
    scene = hx.plots.scene_of(nested())
    levels = atlas_of(scene).levels
    assert {3, 18} <= {len(level.titles) for level in levels}
    for outer, inner in pairwise(levels):
        np.testing.assert_array_equal(inner.parents[inner.colouring.groups], outer.colouring.groups)
    for level in levels:
        for group, rings in enumerate(level.outlines):
            points = np.vstack([scene.embedding.points, level.anchors[group]])
            is_inside = sum(Path(ring).contains_points(points) for ring in rings) % 2 == 1
            is_member = np.append(level.colouring.groups == group, True)
            assert is_inside[-1]
            assert np.sum(is_inside != is_member) < 0.15 * is_member.sum()


@pytest.mark.parametrize("count", [3, 18])
def test_siblings_look_alike_and_yet_differ(count):
    levels = atlas_of(hx.plots.scene_of(nested().cut(count))).levels
    (level,) = (level for level in levels if len(level.titles) == 18)
    family = level.parents
    for above in levels[levels.index(level) - 1 : 0 : -1]:
        family = above.parents[family]
    gaps, are_siblings = pdist(seen(level)[0, :, 1:]), pdist(family[:, None]) == 0
    assert gaps[are_siblings].mean() < 0.7 * gaps[~are_siblings].mean()
    assert len(set(level.colouring.colours[:-1])) >= (18 if count == 18 else 9)


@pytest.mark.parametrize(("layout", "near"), [("neighbors", 0.07), ("hyperbolic", 0.03)])
def test_neighbours_differ_where_colours_must_repeat(layout, near):
    model = hx.CommunityEmbedding(120, random_state=0).fit(planted_graph(2400, 14000, 120))
    scene = hx.plots.scene_of(model, layout=layout)
    level = shown_level(scene)
    pairs = level.colouring.groups[
        KDTree(scene.embedding.points).query_pairs(near, 2, 0, "ndarray")
    ]
    first, second = pairs[pairs[:, 0] != pairs[:, 1]].T
    gaps = np.linalg.norm(seen(level)[:, first] - seen(level)[:, second], axis=2).min(axis=0)
    assert len(gaps) > 20
    assert gaps.min() > 0.04


def test_a_community_keeps_its_colour_through_an_update_and_a_save(tmp_path):
    old = nested().cut(18)
    old.update(old.graph_.subgraph(old.labels_ != 2)).save(tmp_path / "model.hxmc")
    before, after = (
        dict(zip(colouring.names, colouring.colours, strict=False))
        for colouring in (shown_level(old).colouring, shown_level(hx.load(tmp_path)).colouring)
    )
    shared = before.keys() & after.keys()
    assert len(shared) >= 16
    assert all(before[name] == after[name] for name in shared)


def test_a_region_is_named_after_an_attribute_or_else_its_central_members():
    network = nx.relabel_nodes(nx.barbell_graph(8, 0), lambda node: f"n{node}")
    model = hx.CommunityEmbedding(2, random_state=0).fit(network)
    central = [", ".join(summary.central_nodes[:2]) for summary in model.summary()]
    assert list(shown_level(model).titles) == central
    towns = pd.DataFrame({"town": ["Oslo"] * 8 + [*"abcdefgh"]}, index=list(network))
    model.graph_ = replace(model.graph_, attributes=dict(towns.items()), described_by=("town",))
    titles = shown_level(model).titles
    assert titles[model.labels_[0]] == "Oslo"
    assert titles[model.labels_[-1]] == central[model.labels_[-1]]


def test_chance_gets_no_regions():
    model = hx.CommunityEmbedding(3, random_state=0).fit(nx.gnm_random_graph(200, 1500, seed=0))
    ax = hx.plot_disk(model, ax=Figure(figsize=(8, 8)).subplots(), edges=False)
    assert len(ax.collections) == 1
    assert "no more than chance" in " ".join(ax.texts[-1].get_text().split())


def test_an_attribute_may_have_the_name_of_a_built_in_colouring():
    network = nx.path_graph(6)
    nx.set_node_attributes(network, dict(enumerate("BBBMMM")), "degree")
    scene = hx.plots.scene_of(hx.WalkEmbedding(2, random_state=0).fit(network))
    assert colouring_of(scene, Attribute("degree")).names == ("B", "M")
    assert colouring_of(scene, "degree").title == "Degree"


def test_attributes_colour_as_categories_or_as_ranges():
    network = nx.path_graph(60)
    for node, values in network.nodes(data=True):
        values |= {"age": node + 0.5, "id": f"p{node}"} | (
            {"Degree": "ab"[node % 3 > 0]} if node else {}
        )
    scene = hx.plots.scene_of(hx.WalkEmbedding(2, random_state=0).fit(network))
    offered = other_colourings(scene, ["age", "id", "Degree"], classes=False)
    found = {colouring.title: colouring for colouring in offered}
    assert [*found] == ["Degree", "age", "Degree (attribute)"]
    assert found["age"].names[::6] == ("0.5 to 8.5", "52.5 to 59.5")
    category = colouring_of(scene, "Degree")
    assert category.names == ("b", "a")
    assert category.groups[scene.embedding.rows(["0", "1", "3"])].tolist() == [-1, 0, 1]
