"""Whether a graph has communities, is a continuum, or is noise."""

import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.sparse import csr_array
from scipy.spatial import Delaunay
from sklearn.neighbors import kneighbors_graph

import hypergraph_xmc as hx
from hypergraph_xmc.communities.ensemble import Ensemble
from hypergraph_xmc.communities.ladder import Ladder
from hypergraph_xmc.communities.verdict import verdict_of
from hypergraph_xmc.data.linked import Linked
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.partitioning.rewiring import random_hyperedges, rewired


def adjacency_of(network):
    return Linked.of(hx.load_graph(network)).adjacency


def verdict(network, seed=0):
    linked, random = Linked.of(hx.load_graph(network).undirected()), np.random.default_rng(seed)
    ladder = Ladder.of(Ensemble.of(linked, random, Pool()), random)
    return verdict_of(ladder, random, Pool())


def test_rewiring_keeps_the_degrees_and_few_edges():
    parts = [nx.random_labeled_tree(200, seed=0), nx.ring_of_cliques(10, 5), nx.path_graph(2)]
    edges = adjacency_of(nx.disjoint_union_all(parts))
    other = rewired(Linked(edges), np.random.default_rng(0)).adjacency
    assert_array_equal(other.sum(axis=1), edges.sum(axis=1))
    assert set(other.data) == {1}
    assert (other * edges).nnz < 0.1 * edges.nnz


def random_groups(nodes, count, largest, skew, seed):
    random = np.random.default_rng(seed)
    chances = np.arange(1, nodes + 1.0) ** -skew
    sizes = random.integers(2, largest + 1, count)
    return [
        {*random.choice(nodes, size, False, chances / chances.sum()).tolist()} for size in sizes
    ]


def test_random_hyperedges_keep_their_sizes_and_weights_and_the_degrees():
    edges = hx.load_graph(random_groups(80, 150, 6, 0.5, 0) + [{0, 1, 2}] * 3).hyperedges
    other = random_hyperedges(edges, np.random.default_rng(0))
    assert_array_equal(np.diff(other.indptr), np.diff(edges.indptr))
    assert_array_equal(other.data, edges.data)
    assert_array_equal(np.bincount(other.indices), np.bincount(edges.indices))
    assert (other * edges).nnz < 0.3 * edges.nnz


def weighted(network, seed):
    upper = csr_array(np.triu(adjacency_of(network).toarray()))
    upper.data = np.random.default_rng(seed).lognormal(0, 2, upper.nnz)
    return upper + upper.T


NOISE = [
    lambda size, seed: nx.gnm_random_graph(size, 3 * size // 4, seed),
    lambda size, seed: nx.gnm_random_graph(size, size, seed),
    lambda size, seed: nx.gnm_random_graph(size, 2 * size, seed),
    lambda size, seed: nx.gnm_random_graph(size, 8 * size, seed),
    lambda size, seed: nx.barabasi_albert_graph(size, 1, seed),
    lambda size, seed: nx.barabasi_albert_graph(size, 3, seed),
    lambda size, seed: nx.random_regular_graph(3, size, seed),
    lambda size, seed: nx.random_labeled_tree(size, seed=seed),
    lambda size, seed: nx.bipartite.gnmk_random_graph(size // 2, size // 2, 3 * size, seed),
    lambda size, seed: weighted(nx.gnm_random_graph(size, 3 * size, seed), seed),
]


def test_at_most_two_of_fifty_random_graphs_are_significant():
    sizes = 40, 100, 200, 400, 800
    found = [verdict(kind(size, size), size) for kind in NOISE for size in sizes]
    assert sum(one.significant for one in found) <= 2
    assert np.median([one.p_value for one in found]) > 0.2


def test_at_most_one_of_twenty_random_hypergraphs_is_significant():
    shapes = (60, 40, 5), (200, 100, 4), (150, 300, 6), (100, 40, 12), (300, 500, 3)
    cases = [(*shape, skew, seed) for shape in shapes for seed, skew in enumerate((0, 0, 0.7, 1.2))]
    assert sum(verdict(random_groups(*case)).significant for case in cases) <= 1


def test_faint_communities_are_significant_and_no_continuum():
    for network in nx.karate_club_graph(), nx.planted_partition_graph(4, 100, 0.065, 0.011, seed=0):
        found = verdict(nx.Graph(network.edges))
        assert (found.significant, found.continuum) == (True, False)


def test_heavy_edges_between_hubs_do_not_hide_that_there_are_communities():
    network = nx.planted_partition_graph(4, 50, 0.16, 0.02, seed=0)
    network.add_weighted_edges_from((a, b, 300) for a in range(0, 200, 10) for b in range(0, a, 10))
    assert verdict(network).significant


def test_weights_alone_can_be_significant():
    groups, noise = np.arange(40) // 10, np.random.default_rng(0).lognormal(0, 0.5, (40, 40))
    noise = (noise + noise.T) * (1 - np.eye(40))
    assert verdict(hx.Graph(noise * (1 + (groups[:, None] == groups)))).significant
    assert not verdict(hx.Graph(noise)).significant


def clouds(sizes, dimension):
    random = np.random.default_rng(dimension)
    points = [random.normal(30 * place, 1, (size, dimension)) for place, size in enumerate(sizes)]
    neighbours = kneighbors_graph(np.vstack(points), 10)
    return neighbours.maximum(neighbours.T)


def roads():
    random = np.random.default_rng(0)
    triangles = Delaunay(random.random((800, 2))).simplices
    edges = np.array(nx.Graph([*triangles[:, :2].tolist(), *triangles[:, 1:].tolist()]).edges)
    return nx.Graph(edges[random.random(len(edges)) < 0.8].tolist())


@pytest.mark.parametrize(
    "network", [clouds([600], 2), clouds([600], 20), nx.grid_2d_graph(20, 20), roads()]
)
def test_a_continuum_is_divided_and_said_to_be_one(network):
    model = hx.CommunityEmbedding(random_state=0, num_walks=2).fit(network)
    assert (model.significant_, model.continuum_, model.n_communities_ > 2) == (True, True, True)
    assert "borders are arbitrary" in model.remarks()[0]


@pytest.mark.parametrize("dimension", [2, 20])
@pytest.mark.parametrize("sizes", [[900, 100], [500, 300, 100, 40]])
def test_separate_clouds_are_left_whole(sizes, dimension):
    model = hx.CommunityEmbedding(random_state=0, num_walks=2).fit(clouds(sizes, dimension))
    assert np.bincount(model.labels_).tolist() == sizes
    assert (model.continuum_, model.remarks()) == (False, [])
    assert np.bincount(model.hierarchy_.cut(len(sizes))).tolist() == sizes


def test_a_speck_beside_a_grid_does_not_become_its_only_border():
    network = nx.disjoint_union(nx.grid_2d_graph(25, 25), nx.cycle_graph(4))
    model = hx.CommunityEmbedding(random_state=0, num_walks=2).fit(network)
    assert (model.continuum_, model.n_communities_ > 4) == (True, True)


@pytest.mark.parametrize("name", ["cora", "football", "polbooks"])
def test_real_communities_are_no_continuum(data, name):
    assert verdict(name) == (pytest.approx(0), False)
