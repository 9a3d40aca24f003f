"""The parts of the search, against networkx, scikit-learn, scipy and brute force."""

import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse import csr_array
from scipy.stats import poisson
from sklearn.metrics import adjusted_rand_score

import hypergraph_xmc as hx
from hypergraph_xmc.communities.choosing import Choice
from hypergraph_xmc.communities.consensus import agreements, connected, plurality
from hypergraph_xmc.communities.ensemble import Ensemble
from hypergraph_xmc.communities.ladder import TIE, Ladder
from hypergraph_xmc.communities.merging import merge_tree
from hypergraph_xmc.communities.runs import Run, consensus_of, stability_of
from hypergraph_xmc.communities.shares import shares_of
from hypergraph_xmc.data.linked import Linked
from hypergraph_xmc.data.partitions import joined, renumbered
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.partitioning.moves import louvain, moved, optimised, searched
from hypergraph_xmc.partitioning.network import Network, Portions
from hypergraph_xmc.partitioning.objective import Objective
from hypergraph_xmc.partitioning.planted import PlantedPartition


def adjacency_of(network):
    graph = hx.load_graph(network)
    return graph.subgraph(graph.linked).adjacency


def network_of(network):
    return Network.of(adjacency_of(network))


@pytest.mark.parametrize("seed", range(3))
def test_contracting_keeps_the_modularity_of_networkx(seed):
    club, labels = nx.karate_club_graph(), np.random.default_rng(seed).permutation(34) % 8
    expected = nx.community.modularity(club, [np.flatnonzero(labels // 2 == k) for k in range(4)])
    network = network_of(club)
    direct = PlantedPartition.of(network, labels // 2)
    coarse = PlantedPartition.of(network.contracted(labels), np.arange(8) // 2)
    assert_allclose([direct.modularity, coarse.modularity], expected, atol=1e-6)
    assert_allclose(direct.saving, coarse.saving, atol=1e-3)


def test_the_gain_is_the_ratio_of_two_poisson_likelihoods():
    edges = adjacency_of(nx.planted_partition_graph(3, 10, 0.6, 0.1, seed=0)).toarray()
    labels, degrees = np.arange(30) // 10, edges.sum(axis=1)
    chance, inside = np.outer(degrees, degrees) / degrees.sum(), labels[:, None] == labels
    ratios = [edges[part].sum() / chance[part].sum() for part in (inside, ~inside)]
    fitted = chance * np.where(inside, *ratios)
    expected = (poisson.logpmf(edges, fitted) - poisson.logpmf(edges, chance)).sum() / 2
    assert PlantedPartition.of(Network.of(csr_array(edges)), labels).gain == pytest.approx(expected)


def signed_and_directed(random):
    """Return the arcs that attract and that repel, their network, and its objective."""
    layers = (random.random((2, 24, 24)) < 0.2) * (1 - np.eye(24)) * random.random((2, 24, 24))
    layers /= layers[0][layers[0] > 0].mean()
    network = Network.of_linked(Linked.of_edges(*map(csr_array, layers), directed=True))
    return layers, network, Objective.modularity(network)


@pytest.mark.parametrize("seed", range(3))
def test_the_objective_is_directed_modularity_less_the_enmity_inside(seed):
    (arcs, enmity), network, objective = signed_and_directed(random := np.random.default_rng(seed))
    labels = random.permutation(24) % 4
    groups = [np.flatnonzero(labels == label) for label in range(4)]
    expected = arcs.sum() * nx.community.modularity(nx.DiGraph(arcs), groups, resolution=1.5)
    expected -= enmity[labels[:, None] == labels].sum()
    assert objective.at(1.5).worths(network, labels).sum() == pytest.approx(2 * expected, abs=1e-4)
    coarse = network.contracted(labels)
    worths = Objective.modularity(coarse).at(1.5).worths(coarse, np.arange(4))
    assert worths.sum() == pytest.approx(2 * expected, abs=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_moves_end_where_no_single_one_gains(seed):
    _, network, objective = signed_and_directed(random := np.random.default_rng(seed))
    labels = np.arange(24)
    for _ in range(5):
        labels = moved(network, labels, objective, random)
    best = objective.worths(network, labels).sum()
    for node, other in zip(*network.adjacency.nonzero(), strict=True):
        changed = renumbered(np.where(np.arange(24) == node, labels[other], labels))
        assert objective.worths(network, changed).sum() <= best + 1e-4


def test_louvain_is_as_good_as_that_of_networkx():
    graph = nx.gnm_random_graph(300, 900, seed=0)
    network, theirs = network_of(graph), nx.community.louvain_communities(graph, seed=0)
    labels = louvain(network, Objective.modularity(network), np.random.default_rng(0))
    assert PlantedPartition.of(network, labels).modularity > (
        nx.community.modularity(graph, theirs) - 0.01
    )


def test_a_search_splits_communities_that_moves_and_merges_leave_joined():
    graph = hx.planted_graph(4000, 40_000, 20)
    network, truth = Network.of(graph.adjacency), graph.truth.membership.indices
    objective, random = Objective.modularity(network), np.random.default_rng(0)
    assert optimised(network, truth // 4, objective, random).max() == 4
    assert adjusted_rand_score(searched(network, objective, random, truth // 4), truth) > 0.99


def test_a_search_by_portions_splits_them_too_and_alike_on_any_threads(monkeypatch):
    monkeypatch.setattr("hypergraph_xmc.partitioning.network._MANY_LINKS", 100)
    monkeypatch.setattr("hypergraph_xmc.partitioning.network._LINKS_PER_PORTION", 20_000)
    graph = hx.planted_graph(4000, 40_000, 20)
    network, truth = Network.of(graph.adjacency), graph.truth.membership.indices
    assert len(Portions(network, truth // 4)) > 2
    objective = Objective.modularity(network)
    alone, shared = (
        searched(network, objective, np.random.default_rng(0), truth // 4, Pool(threads))
        for threads in (1, 3)
    )
    assert adjusted_rand_score(alone, truth) > 0.99
    np.testing.assert_array_equal(alone, shared)


def test_portions_keep_the_friends_and_the_enemies_inside_each_group(monkeypatch):
    monkeypatch.setattr("hypergraph_xmc.partitioning.network._LINKS_PER_PORTION", 40)
    _, network, _ = signed_and_directed(random := np.random.default_rng(0))
    portions = Portions(network, labels := random.permutation(24) % 6)
    inside = network.signed.toarray() * (labels[:, None] == labels)
    assert len(portions) > 2
    for nodes, portion in map(portions.__getitem__, range(len(portions))):
        np.testing.assert_array_equal(portion.signed.toarray(), inside[np.ix_(nodes, nodes)])


@pytest.mark.parametrize("seed", range(3))
def test_merges_are_wards_where_all_groups_are_linked_alike(seed):
    points = np.random.default_rng(seed).normal(size=(12, 2)) * 0.01
    points += 5.0 ** (np.arange(12) // 3)[:, None]
    merges = merge_tree(network_of(nx.complete_graph(12)), points, np.arange(12))
    for count in (2, 3, 4):
        expected = fcluster(linkage(points, "ward"), count, "maxclust")
        assert adjusted_rand_score(joined(12, merges[: 12 - count]), expected) == 1


def test_portions_of_the_groups_give_the_merges_of_the_whole(monkeypatch):
    random = np.random.default_rng(0)
    network = network_of(nx.gnp_random_graph(90, 0.3, seed=0))
    points, stage = random.normal(size=(90, 3)), random.integers(6, size=90)
    whole = merge_tree(network, points, np.arange(90), [stage])
    monkeypatch.setattr("hypergraph_xmc.partitioning.network._LINKS_PER_PORTION", 500)
    assert len(Portions(network, stage)) > 3
    parted = merge_tree(network, points, np.arange(90), [stage])
    assert adjusted_rand_score(joined(90, parted[:84]), stage) == 1
    for count in (10, 40, 70):
        assert adjusted_rand_score(joined(90, parted[:count]), joined(90, whole[:count])) == 1


def test_near_points_without_an_edge_do_not_merge():
    merges = merge_tree(network_of(nx.path_graph(3)), np.array([[0.0], [9], [0.1]]), np.arange(3))
    assert sorted(merges[0]) == [1, 2]


@pytest.mark.parametrize("seed", range(3))
def test_agreement_is_the_adjusted_rand_index(seed):
    first, noise = np.random.default_rng(seed).integers(5, size=(2, 200))
    rows = np.array([first, np.where(noise, first, 0), 0 * first, np.arange(200)])
    expected = [[adjusted_rand_score(one, other) for other in rows] for one in rows]
    assert_allclose(agreements(rows, rows), expected, atol=1e-12)


def test_a_node_follows_the_majority_under_any_numbering():
    others = [np.array([1, 1, 1, 0, 0, 0]), np.array([0, 0, 0, 1, 1, 1])]
    assert plurality(np.array([0, 0, 1, 1, 1, 1]), others).tolist() == [0, 0, 0, 1, 1, 1]


def test_a_broken_off_piece_joins_its_neighbours():
    labels = connected(network_of(nx.path_graph(6)), np.zeros(6, int), np.array([0, 0, 1, 1, 1, 0]))
    assert labels.tolist() == [0, 0, 1, 1, 1, 1]


def test_a_node_is_in_doubt_beside_one_that_other_searches_move():
    network, labels = network_of(nx.barbell_graph(6, 0)), np.arange(12) // 6
    steady = shares_of(network, labels, [labels] * 3, Pool()).toarray()[:, 0]
    others = [np.where(np.arange(12), labels, 1), labels, labels]
    unsteady = shares_of(network, labels, others, Pool())
    assert steady[0] > 0.999
    assert unsteady[0, 0] < 0.85 < unsteady[1, 0] < 0.99


def ladder_of(network):
    random = np.random.default_rng(0)
    return Ladder.of(Ensemble.of(Linked(adjacency_of(network)), random, Pool()), random)


def test_the_first_candidate_has_the_least_expected_loss():
    ladder = ladder_of(nx.les_miserables_graph())
    labels = [one.partition.labels for one in ladder.candidates]
    best = ladder.ranked[0].partition.labels
    losses = [
        ladder.weights @ [1 - adjusted_rand_score(one, other) for other in labels]
        for one in (best, *labels[::3])
    ]
    assert losses[0] <= min(losses) + TIE < max(losses) - 0.3
    assert ladder.supports([best]) == pytest.approx(1 - losses[0])


def test_reweighted_searches_keep_the_edges_symmetric():
    plain, *_, other = ladder_of(nx.complete_graph(60)).ensemble.searches
    weights = other.network.adjacency
    assert set(plain.network.adjacency.data) == {1}
    assert (weights != weights.T).nnz == 0
    assert (weights.data.mean(), weights.data.std()) == pytest.approx((1, 1), abs=0.1)


def test_the_consensus_of_runs_corrects_each_of_them():
    truth = np.arange(18) // 9
    network = nx.barbell_graph(9, 0)
    network.add_edges_from([(0, 9), (1, 9), (2, 9)])
    slips = [np.where(np.arange(18) == node, 1, truth) for node in range(3)]
    runs = [Run(None, None, ladder_of(network), Choice.of(labels, ""), None) for labels in slips]
    assert_array_equal(consensus_of(runs).choice.groups, truth)
    assert_allclose(stability_of(truth, runs), [2 / 3] * 3 + [1] * 15)
