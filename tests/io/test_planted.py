import numpy as np
import pytest

import hypergraph_xmc as hx
from hypergraph_xmc.persistence.model_file import digest


def test_a_planted_graph_has_its_size_mixing_and_hubs():
    graph = hx.planted_graph(20_000, 100_000, 10, mixing=0.3)
    groups, degrees = graph.truth.membership.argmax(axis=1), np.diff(graph.adjacency.indptr)
    first, second = groups[np.array(graph.adjacency.nonzero())]
    assert (graph.n_edges, set(np.bincount(groups))) == (100_000, {2000})
    assert np.mean(first != second) == pytest.approx(0.3 * 0.9, abs=0.02)
    assert degrees.max() > 10 * np.median(degrees)


def test_a_planted_corpus_has_a_long_tail_and_can_be_learned():
    corpus = hx.planted_corpus(3000, 1000)
    counts = np.sort(corpus.labels.sum(axis=0))
    assert counts[-1] > 20 * np.median(counts)
    assert (
        hx.classifiers.Parabel()
        .fit(corpus.subset(slice(2500)))
        .score(corpus.subset(slice(2500, None)))
        > 0.6
    )


@pytest.mark.parametrize(
    "make",
    [
        lambda seed: hx.planted_graph(50, 200, 3, random_state=seed),
        lambda seed: hx.planted_corpus(20, 9, random_state=seed),
    ],
)
def test_the_seed_decides(make):
    assert digest(make(1)) == digest(make(1)) != digest(make(2))
