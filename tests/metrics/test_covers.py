import math
import tracemalloc

import networkx as nx
import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import linear_sum_assignment

import hypergraph_xmc as hx
from hypergraph_xmc import metrics
from hypergraph_xmc.cli.terminal import score_table
from hypergraph_xmc.communities.scoring import score_partition
from hypergraph_xmc.data.graph import Truth

COVER = np.array([[1, 0], [1, 0], [1, 1], [0, 1], [0, 1]])


def as_in_the_paper(first, second):
    """McDaid, Greene and Hurley (2011), one pair of groups at a time."""
    n = len(first)

    def h(count):
        return -count * math.log2(count / n) if count else 0.0

    def entropy(x):
        return h(x.sum()) + h(n - x.sum())

    def lacking(x, y):
        a, b, c, d = (~x & ~y).sum(), (~x & y).sum(), (x & ~y).sum(), (x & y).sum()
        if h(a) + h(d) >= h(b) + h(c):
            return h(a) + h(b) + h(c) + h(d) - h(b + d) - h(a + c)
        return h(c + d) + h(a + b)

    def conditional(xs, ys):
        return sum(min(lacking(x, y) for y in ys.T) for x in xs.T)

    entropies = [sum(map(entropy, cover.T)) for cover in (first, second)]
    information = (sum(entropies) - conditional(first, second) - conditional(second, first)) / 2
    return information / max(entropies)


@pytest.mark.parametrize("seed", range(30))
def test_onmi_follows_the_paper(seed):
    random = np.random.default_rng(seed)
    first, second = (random.random((80, count)) < random.random(count) ** 3 for count in (9, 6))
    second[:, :2] = first[:, :2] ^ (random.random((80, 2)) < 0.05)
    scored = first.any(axis=1)
    expected = as_in_the_paper(first[scored], second[scored])
    assert metrics.onmi(first, second) == pytest.approx(expected)
    assert metrics.onmi(second, first, nodes=scored) == pytest.approx(expected)


def test_a_large_group_tells_about_a_small_one_outside_it():
    first = np.eye(3, dtype=bool)[np.repeat([0, 1, 2], [1, 49, 50])]
    second = np.eye(2, dtype=bool)[np.repeat([0, 1], [30, 70])]
    assert metrics.onmi(first, second) == pytest.approx(as_in_the_paper(first, second))


def test_every_form_of_argument_gives_the_same_onmi():
    labels = np.array([0, 0, 1, 1, 1])
    matrix = np.eye(2, dtype=bool)[labels]
    expected = as_in_the_paper(COVER > 0, matrix)
    for truth in (COVER, COVER.tolist(), sparse.csc_matrix(COVER), Truth(COVER)):
        for communities in (labels, list("bbaaa"), matrix, sparse.coo_array(matrix), Truth(matrix)):
            assert metrics.onmi(truth, communities) == pytest.approx(expected)
    with_unknown = np.vstack([COVER, [[0, 0], [1, 0]]])
    assert metrics.onmi(with_unknown, [*labels, 0, -1]) == pytest.approx(expected)


def test_a_cover_gains_nothing_by_leaving_a_node_out():
    partial = np.array(COVER) > 0
    partial[2] = False
    expected = as_in_the_paper(COVER > 0, partial)
    assert expected < 0.9
    for communities in (partial, sparse.csr_array(partial), Truth(partial)):
        assert metrics.onmi(COVER, communities) == pytest.approx(expected)
    with_unknown = np.vstack([COVER, [0, 0]]), np.vstack([partial, [1, 0]])
    assert metrics.onmi(*with_unknown) == pytest.approx(expected)


def test_a_mask_names_the_nodes_to_score_even_if_they_belong_nowhere():
    random = np.random.default_rng(0)
    truth, nodes = random.random((80, 3)) < 0.3, random.random(80) < 0.8
    labels = np.where(truth.any(axis=1) ^ (random.random(80) < 0.1), truth.argmax(axis=1), -1)
    matrix = labels[:, None] == np.arange(3)
    expected = as_in_the_paper(truth[nodes], matrix[nodes])
    for communities in (labels, matrix):
        assert metrics.onmi(truth, communities, nodes=nodes) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("nodes", "message"),
    [([0, 1, 2, 3, 4], "must be a mask"), ([True], "each of 5 nodes"), ([False] * 5, "no node")],
)
def test_onmi_explains_a_bad_mask(nodes, message):
    with pytest.raises(hx.InputError, match=message):
        metrics.onmi(COVER, COVER, nodes=nodes)


def test_onmi_rewards_only_likeness():
    cover = np.random.default_rng(0).random((300, 6)) < 0.3
    assert metrics.onmi(cover, cover[:, ::-1]) == pytest.approx(1)
    assert metrics.onmi(cover, np.arange(300)) < 0.05
    assert metrics.onmi(cover, np.zeros(300)) == pytest.approx(0)
    assert metrics.onmi([0, 0], [7, 7]) == 1


@pytest.mark.parametrize("measure", [metrics.onmi, metrics.matched_precision])
def test_thousands_of_groups_need_no_dense_array(measure):
    labels = np.arange(100_000) % 5000
    tracemalloc.start()
    try:
        score = measure(labels, labels[::-1])
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert score == pytest.approx(1)
    assert peak < 50e6


@pytest.mark.parametrize("shape", [(40, 7), (7, 40), (60, 60)])
def test_the_matching_is_optimal_when_most_pairs_share_no_node(shape):
    truth, labels = np.random.default_rng(0).integers(shape, size=(90, 2)).T
    table = np.zeros(shape)
    np.add.at(table, (truth, labels), 1)
    best = table[linear_sum_assignment(table, maximize=True)].sum()
    assert metrics.matched_precision(truth, labels) == pytest.approx(best / 90)


def test_the_thesis_variant_takes_two_covers():
    information = 2 * 3 * math.log(3 * 5 / 9) + 2 * math.log(5 / 9)
    entropy = -2 * 3 * math.log(3 / 5)
    assert metrics.overlapping_nmi(COVER, COVER) == pytest.approx(information / entropy)


@pytest.mark.parametrize("name", ["nmi", "matched_precision", "conductance", "modularity"])
def test_a_measure_of_partitions_takes_a_matrix_but_refuses_a_cover(name):
    measure, labels = getattr(metrics, name), [0, 0, 2, 2, -1]
    first = (
        hx.load_graph(nx.path_graph(5)) if name in ("conductance", "modularity") else labels[::-1]
    )
    assert measure(first, np.eye(4)[labels][:, :3]) == pytest.approx(measure(first, labels))
    with pytest.raises(hx.InputError, match="at most one community per node"):
        measure(first, COVER)


@pytest.mark.parametrize(
    ("communities", "message"),
    [([0, 1], "5 nodes, not 2"), ([-1] * 5, "No node has both"), (3, "one label per node")],
)
def test_onmi_explains_bad_input(communities, message):
    with pytest.raises(hx.InputError, match=message):
        metrics.onmi(COVER, communities)


def test_overlapping_truth_is_shown_as_onmi_and_the_thesis_variant_is_only_kept():
    graph = hx.Graph(nx.to_scipy_sparse_array(nx.path_graph(5)), truth=Truth(COVER))
    scores = score_partition(graph, labels := np.array([0, 0, 0, 1, 1]))
    assert scores["overlapping_nmi"] == metrics.overlapping_nmi(COVER, labels)
    rows = score_table({"hxmc": scores})[1]
    assert [row for row in rows if "NMI" in row[0].upper()] == [["ONMI", "71.6%"]]
