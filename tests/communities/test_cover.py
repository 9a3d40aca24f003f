import math
import tracemalloc
from collections import Counter
from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from scipy import integrate, optimize, sparse, stats

from hypergraph_xmc.communities.ensemble import scaled_network
from hypergraph_xmc.communities.overlap import estimation
from hypergraph_xmc.communities.overlap.cover import cover_of, decided
from hypergraph_xmc.communities.overlap.model import MOST_MEMBERSHIPS, Nodes, Prior, Rates
from hypergraph_xmc.communities.overlap.redrawing import HOME_BONUS, redraw
from hypergraph_xmc.data.linked import Linked
from hypergraph_xmc.parallel.pool import open_pool
from hypergraph_xmc.partitioning.network import Network


def symmetric(weights):
    upper = np.triu(weights, 1)
    return sparse.csr_array(upper + upper.T, dtype=np.float32)


def cover(adjacency, labels, seed=0, threads=1):
    with open_pool(threads) as pool:
        return cover_of(
            scaled_network(Linked(adjacency))[0], labels, np.random.default_rng(seed), pool
        )


def planted(overlap, outside=0.0):
    """The chances of links among 300 nodes in six communities, their memberships, and one label each."""
    random, labels = np.random.default_rng(0), np.arange(300) % 6
    members, kinds = np.eye(6, dtype=bool)[labels], random.random(300)
    members[np.arange(300), (labels + random.integers(1, 6, 300)) % 6] = kinds < overlap
    members[kinds > 1 - outside] = False
    return 1 - 0.97 * 0.6 ** (members.astype(int) @ members.T), members, labels


def drawn(chances):
    return np.random.default_rng(1).random(chances.shape) < chances


def wrong_nodes(found, members):
    return np.sum(np.any((found.toarray() > 0) != members, axis=1))


def nodes_with(members, random):
    slots = np.argsort(~np.pad(members, ((0, 0), (0, MOST_MEMBERSHIPS))), kind="stable")
    slots = slots[:, :MOST_MEMBERSHIPS].astype(np.int32)
    counts = members.sum(axis=1, dtype=np.int32)
    return Nodes(slots[:, 0].copy(), slots, counts, *random.uniform(0.5, 1.5, (2, len(members))))


def mean_weights(members, nodes, rates):
    background = rates.background * np.outer(nodes.openness, nodes.openness)
    shared = (members * rates.inside) @ members.T
    return np.outer(nodes.activities, nodes.activities) * (background + shared)


def test_redrawing_a_node_samples_its_exact_posterior():
    random = np.random.default_rng(0)
    members = np.array([[1, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0], [0, 1, 1], [0, 0, 1], [0, 0, 0]], bool)  # fmt: skip
    weights = np.zeros((7, 7))
    weights[0] = 0, 1, 0, 0, 2, 0, 1
    nodes, rates = nodes_with(members, random), Rates(0.2, np.array([0.5, 0.3, 0.9]))
    shares, means = np.array([0.1, 0.3, 0.3, 0.3, *[0.01] * 5]), np.linspace(2, 0.1, 9) ** 2 / 2
    prior = Prior(shares, np.array([0.2, 0.5, 0.3]), 3.0, means)

    def posterior(chosen):
        members[0], size = np.isin(range(3), chosen), len(chosen)
        per_activity = mean_weights(members, nodes, rates)[0, 1:] / nodes.activities[0]
        activities = np.linspace(0, 15, 3000)
        likelihood = stats.poisson.pmf(weights[0, 1:], np.outer(activities, per_activity)).prod(1)
        density = stats.gamma.pdf(activities, 3, scale=means[size] / 3)
        of_set = shares[size] * math.factorial(size) * prior.popularities[list(chosen)].prod()
        bonus = math.exp(HOME_BONUS * (0 in chosen))
        return bonus * of_set * integrate.trapezoid(likelihood * density, activities)

    sets = [chosen for size in range(4) for chosen in combinations(range(3), size)]
    exact = np.array([posterior(chosen) for chosen in sets])
    network, seen = Network.of(symmetric(weights)), Counter()
    for _ in range(4000):
        redraw(network, nodes, rates, prior, np.zeros(10, int), random)
        seen[tuple(sorted(nodes.slots[0, : nodes.counts[0]]))] += 1
    assert [seen[chosen] / 4000 for chosen in sets] == pytest.approx(exact / exact.sum(), abs=0.02)


def test_the_rates_reach_the_maximum_of_the_likelihood():
    random, members = np.random.default_rng(0), planted(0.4, 0.1)[1][:90]
    nodes, pairs = nodes_with(members, random), np.triu_indices(90, 1)
    weights = random.poisson(mean_weights(members, nodes, Rates(0.5, np.linspace(2, 5, 6))))

    def loss(logs):
        means = mean_weights(members, nodes, Rates(np.exp(logs[0]), np.exp(logs[1:])))[pairs]
        return np.sum(means - weights[pairs] * np.log(means))

    best = np.exp(optimize.minimize(loss, np.zeros(7)).x)
    network, rates = Network.of(symmetric(weights)), Rates(1.0, np.ones(6))
    for _ in range(50):
        rates = estimation.rates_of(nodes, estimation.credit_of(network, nodes, rates))
    assert [rates.background, *rates.inside] == pytest.approx(best, rel=0.005)


@pytest.mark.parametrize("shape", [0.5, 4])
def test_the_spread_of_counts_gives_the_shape_of_their_gamma_factors(shape):
    random = np.random.default_rng(0)
    expected = random.uniform(1, 6, 50_000)
    observed = random.poisson(expected * random.gamma(shape, 1 / shape, 50_000))
    assert estimation.gamma_shape(observed, expected) == pytest.approx(shape, rel=0.1)


@pytest.mark.parametrize(("overlap", "outside"), [(0, 0), (0.35, 0), (0.8, 0), (0.2, 0.15)])
def test_a_planted_cover_comes_back_in_the_columns_of_its_labels(overlap, outside):
    chances, members, labels = planted(overlap, outside)
    assert wrong_nodes(cover(symmetric(drawn(chances)), labels), members) <= 3


def test_wrong_labels_are_corrected():
    chances, members, labels = planted(0.2)
    labels[:30] = labels[1:31]
    assert wrong_nodes(cover(symmetric(drawn(chances)), labels), members) <= 3


def test_a_hub_with_links_everywhere_is_no_member_of_everything():
    chances, members, labels = planted(0)
    chances[:12] = np.where(labels[:12, None] == labels, 0.7, 0.35)
    assert wrong_nodes(cover(symmetric(drawn(chances)), labels), members) <= 2


def test_sparse_disjoint_communities_keep_their_members_of_low_degree():
    labels = np.arange(1000) % 5
    adjacency = symmetric(drawn(np.where(labels[:, None] == labels, 0.012, 0.0005)))
    linked = adjacency.sum(axis=1) > 0
    found = cover(adjacency[linked][:, linked], labels[linked])
    assert np.mean(np.diff(found.indptr) == 1) > 0.995
    degrees, sureness = adjacency.sum(axis=1)[linked], found.max(axis=1).toarray()
    assert sureness[degrees == 1].mean() < sureness[degrees > 4].mean() - 0.02


def test_weights_count_where_they_hold_the_communities():
    chances, members, labels = planted(0.3)
    weights = 1 + np.random.default_rng(0).poisson(20 * chances[:120, :120])
    assert wrong_nodes(cover(symmetric(weights), labels[:120]), members[:120]) <= 3


def test_weights_that_are_noise_do_no_harm():
    chances, members, labels = planted(0.3)
    weights = drawn(chances) * np.random.default_rng(0).lognormal(0, 2, chances.shape)
    assert wrong_nodes(cover(symmetric(weights), labels), members) <= 3


def test_the_decision_keeps_likely_memberships_torn_nodes_and_every_community():
    chances = np.array([[0.9, 0.6, 0.4, 0], [0.3, 0.4, 0.3, 0], [0.2, 0, 0, 0.1], [0, 0, 1, 0.2]])
    expected = np.array([[0.9, 0.6, 0, 0], [0, 0.4, 0, 0], [0, 0, 0, 0], [0, 0, 1, 0.2]])
    found = decided(sparse.csr_array(chances), np.array([0, 0, 0.7, 0]))
    assert found.nnz == 5
    assert found.toarray() == pytest.approx(expected)


def test_the_seed_decides_the_bytes_on_any_number_of_threads():
    adjacency = nx.to_scipy_sparse_array(nx.karate_club_graph(), dtype=np.float32)
    first, second, other = (
        cover(adjacency, np.arange(34) // 12, seed, threads).toarray().tobytes()
        for seed, threads in [(0, 1), (0, 3), (1, 1)]
    )
    assert first == second != other


PAIRS = nx.Graph([(2 * pair, 2 * pair + 1) for pair in range(20)])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("graph", "size"),
    [
        (nx.path_graph(2), 2),
        (nx.complete_graph(12), 12),
        (nx.complete_graph(12), 1),
        (nx.star_graph(29), 30),
        (nx.star_graph(29), 1),
        (PAIRS, 40),
        (PAIRS, 2),
    ],
)
def test_a_graph_with_nothing_to_add_keeps_its_partition(graph, size):
    labels = np.arange(len(graph)) // size
    found = cover(nx.to_scipy_sparse_array(graph, dtype=np.float32), labels)
    assert found.dtype == np.float32
    assert np.all((found.data > 0) & (found.data <= 1))
    assert wrong_nodes(found, labels[:, None] == np.unique(labels)) == 0


def test_thousands_of_communities_need_no_dense_array():
    adjacency = sparse.kron(sparse.eye_array(2000), 1 - np.eye(2), format="csr").astype(np.float32)
    cover(adjacency[:4, :4], np.arange(4) // 2)  # Compiling would count too.
    tracemalloc.start()
    try:
        found = cover(adjacency, np.arange(4000) // 2)
        assert tracemalloc.get_traced_memory()[1] < 4000 * 2000 / 2
    finally:
        tracemalloc.stop()
    assert found.nnz == 4000
