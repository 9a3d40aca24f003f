"""Other cuts of a fitted model, and what becomes of its hierarchy."""

from dataclasses import replace
from itertools import pairwise

import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import hypergraph_xmc as hx
from hypergraph_xmc.embedding.walks.training import WalkTraining
from tests.fixtures.models import FOLDER
from tests.samples import nested_cliques


@pytest.fixture(scope="module")
def model():
    network = nx.disjoint_union_all([nx.empty_graph(1), nested_cliques(), nx.path_graph(2)])
    return hx.CommunityEmbedding(random_state=0).fit(network)


def test_every_number_of_communities_can_be_cut(model):
    for count in range(1, 75):
        labels = model.hierarchy_.cut(count)
        sizes = np.bincount(labels[1:])
        assert (labels[0], len(sizes), sizes.min() > 0) == (-1, count, True)
        assert (np.diff(sizes) <= 0).all()


def test_a_cut_is_a_whole_model_and_needs_no_training(model, monkeypatch):
    monkeypatch.delattr(WalkTraining, "advance_to")
    before = model.membership_.copy()
    model.cut(3).save("cut.hxmc")
    cut = hx.load("cut.hxmc")
    assert cut.n_communities_ == len(cut.summary()) == len(cut.mixture_.means_) == 3
    assert_array_equal(cut.membership_[1:].argmax(axis=1), cut.labels_[1:])
    assert_allclose(cut.membership_.sum(axis=1), [0] + [1] * 74, atol=1e-5)
    assert_array_equal(cut.cut(level=model.level_).labels_, model.labels_)
    assert_array_equal(model.membership_, before)
    assert model.cut(3).membership_.shape == (75, 3)


@pytest.mark.parametrize(("size", "largest"), [(1, 1), (6, 6), (11, 6), (24, 24), (1000, 72)])
def test_a_largest_size_is_kept(model, size, largest):
    assert np.bincount(model.cut(max_size=size).labels_[1:]).max() == largest


def test_parents_lie_in_the_nearest_coarser_level(model):
    hierarchy = model.hierarchy_
    parents = hierarchy.parents(model.labels_)
    assert_array_equal(parents[model.labels_[1:]], hierarchy.level(model.level_ - 1)[1:])
    assert set(hierarchy.parents(hierarchy.level(1))) == {-1}


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({}, "Give one of"),
        ({"n_communities": 2, "level": 1}, "Give one of"),
        ({"n_communities": 75}, "only 74 nodes"),
        ({"n_communities": 0}, "number of communities"),
        ({"level": 9}, "no level 9"),
        ({"max_size": 2.5}, "max_size"),
        ({"within": 99}, "no community 99"),
        ({"within": -1}, "within"),
        ({"within": 0, "level": 1, "max_size": 3}, "Give one of"),
    ],
)
def test_impossible_cuts_are_refused(model, asked, message):
    with pytest.raises(hx.InputError, match=message):
        model.cut(**asked)


@pytest.mark.parametrize(
    ("asked", "parts"), [({}, 4), ({"n_communities": 2}, 2), ({"max_size": 6}, 4)]
)
def test_one_community_is_divided_and_the_others_keep_their_ids(model, asked, parts):
    coarse = model.cut(max_size=24)
    coarse.cut(within=1, **asked).save("within.hxmc")
    finer, is_inside = hx.load("within.hxmc"), coarse.labels_ == 1
    assert_array_equal(finer.labels_[~is_inside], coarse.labels_[~is_inside])
    assert set(finer.labels_[is_inside]) == {1, *range(4, 3 + parts)}
    assert_array_equal(finer.membership_[1:].argmax(axis=1), finer.labels_[1:])
    assert (finer.n_communities_, finer.level_) == (3 + parts, None)


def test_dividing_a_clique_is_said_to_be_arbitrary(model):
    with pytest.warns(UserWarning, match="arbitrary"):
        assert model.cut(max_size=6).cut(within=0).n_communities_ == 14


def test_merges_that_form_a_ring_are_refused(model):
    merges = model.hierarchy_.merges.copy()
    merges[-1] = merges[0]
    with pytest.raises(hx.InputError, match="do not fit"):
        replace(model.hierarchy_, merges=merges)


def test_placed_nodes_join_their_neighbours_at_every_level(model):
    with pytest.warns(UserWarning, match="no path"):
        grown = model.place([("new", 20), ("new", 21), ("new", 40), ("far", "new"), ("x", "y")])
    assert grown.labels_[75:].tolist() == [model.labels_[20]] * 2 + [-1, -1]
    assert grown.membership_[75].max() < grown.membership_[21].max()
    for number in range(1, len(model.hierarchy_.levels) + 1):
        labels = grown.hierarchy_.level(number)
        assert labels[75] == labels[76] == labels[20]
    grown.save("grown.hxmc")
    assert hx.load("grown.hxmc").cut(5).labels_.shape == (79,)


def test_a_model_of_the_first_format_can_be_cut():
    old = hx.load(FOLDER / "v1/CommunityEmbedding.hxmc")
    cut = old.cut(3)
    assert (old.hierarchy_.levels[old.level_ - 1], cut.n_communities_) == (2, 3)
    assert len(set(zip(cut.labels_, old.labels_, strict=True))) == 3


def scattered_graph(random):
    """A few small components of several kinds, with weights of many magnitudes."""
    kinds = [
        nx.path_graph,
        nx.star_graph,
        nx.complete_graph,
        lambda size: nx.gnm_random_graph(2 * size, 3 * size, size),
        lambda size: nx.relaxed_caveman_graph(size, 5, 0.2, size),
    ]
    chosen = random.integers([0, 2], [len(kinds), 12], (random.integers(1, 6), 2)).tolist()
    network = nx.disjoint_union_all(kinds[kind](size) for kind, size in chosen)
    weights = random.lognormal(0, random.choice([0, 1, 8]), network.number_of_edges())
    nx.set_edge_attributes(network, dict(zip(network.edges, weights, strict=True)), "weight")
    return hx.load_graph(network)


@pytest.mark.parametrize("seed", [*range(24), 135, 150, 265, 280])
def test_any_graph_gets_sound_levels_and_shares(seed):
    random = np.random.default_rng(seed)
    graph = scattered_graph(random)
    first, second = random.integers(1, 1 + graph.linked.sum() // random.choice([1, 2]), 2).tolist()
    count = first if seed % 2 else None
    settings = {"edge_aware": seed % 5 > 0, "n_runs": 1 + (seed % 7 == 0), "num_walks": 2}
    fitted = hx.CommunityEmbedding(count, random_state=seed, **settings).fit(graph)
    grown = fitted.place([("new", graph.names[graph.linked.argmax()])])
    for model, wanted in (fitted, count), (fitted.cut(second), second), (grown.cut(first), first):
        labels, shares = model.labels_, model.membership_
        assert len(set(labels) - {-1}) == model.n_communities_ == (wanted or model.n_communities_)
        assert_allclose(shares.sum(axis=1), labels >= 0, atol=1e-5)
        assert_array_equal(shares.argmax(axis=1), labels.clip(0))
    levels = [fitted.hierarchy_.level(1 + n) for n in range(len(fitted.hierarchy_.levels))]
    assert_array_equal(levels[fitted.level_ - 1], fitted.labels_)
    for outer, inner in pairwise(levels):
        assert len(set(zip(outer, inner, strict=True))) == len(set(inner)) > len(set(outer))
    if count is None and fitted.edge_aware:
        assert "not connected" not in " ".join(fitted.remarks())
