"""Random graphs and corpora through other libraries' writers, which serve as the oracle."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import dump_svmlight_file

import hypergraph_xmc as hx
from tests.io.test_corpus_dialects import listed
from tests.io.test_markup import arcs

SEEDS = range(6)
PIECES = ["a", "é", "中", " b", "'", "&", "<", ",", ";", "#", "%", "*", "[", "007", "NA"]


def words(random, count, pieces=PIECES):
    return [f"n{number}{''.join(random.choice(pieces, 3))}x" for number in range(count)]


def random_network(seed, pieces):
    random = np.random.default_rng(seed)
    network = nx.gnm_random_graph(14, 25, seed=seed, directed=seed % 2 == 0)
    for *_, values in network.edges(data=True):
        values["weight"] = float(random.choice([1, 2.5, 1e-7, 3e12]))
    return nx.relabel_nodes(network, dict(enumerate(words(random, 14, pieces))))


def assert_same(graph, network):
    weights = {(a, b): weight for a, b, weight in network.edges(data="weight")}
    if not network.is_directed():
        weights |= {(b, a): weight for (a, b), weight in weights.items()}
    found = arcs(graph)
    assert (graph.directed, len(found)) == (network.is_directed(), network.number_of_edges())
    assert found == pytest.approx({pair: weights[pair] for pair in found})


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", ["gml", "graphml", "gexf", "pajek"])
def test_networkx(seed, kind):
    network = random_network(seed, PIECES + ['"', "\\"] * (kind != "pajek"))
    getattr(nx, f"write_{kind}")(network, "saved")
    assert_same(graph := hx.load_graph("saved"), network)
    assert graph.names == tuple(network)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", ["gml", "graphml", "graphmlz", "pajek"])
def test_igraph(seed, kind):
    network = random_network(seed, [*PIECES, '"'])
    other = pytest.importorskip("igraph").Graph.from_networkx(network, vertex_attr_hashable="name")
    other.write("saved", kind)
    assert_same(hx.load_graph("saved"), network)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    "options",
    [{}, {"sep": "\t", "index": False}, {"sep": ";", "quoting": 1}, {"compression": "xz"}],
)
def test_pandas_edges(seed, options):
    network = random_network(seed, [*PIECES, '"', "\t"])
    nx.to_pandas_edgelist(network).to_csv("saved", **options)
    assert_same(hx.load_graph("saved", directed=network.is_directed()), network)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("form", ["csv", "tsv", "lines", "list"])
def test_pandas_corpora(seed, form):
    random = np.random.default_rng(seed)
    texts, names = (
        words(random, 20, [*PIECES, '"', "\n", "\t", "\\"]),
        words(random, 5, [*PIECES, '"']),
    )
    labels = [
        sorted(random.choice(names, random.integers(3), replace=False).tolist()) for _ in texts
    ]
    frame = pd.DataFrame({"text": texts, "labels": labels})
    if form in ("csv", "tsv"):
        frame.to_csv("saved", sep="," if form == "csv" else "\t")
    else:
        frame.to_json("saved", orient="records", lines=form == "lines")
    corpus = hx.load_corpus("saved")
    assert (list(corpus.texts), listed(corpus)) == (texts, labels)


@pytest.mark.parametrize("seed", SEEDS)
def test_scikit_learns_svmlight(seed):
    random = np.random.default_rng(seed)
    features, classes = (
        random.normal(size=(9, 4)).astype("f4"),
        np.append(random.integers(-2, 3, 8), -1),
    )
    dump_svmlight_file(
        features, classes, "saved", comment="made up", query_id=np.arange(9) if seed % 2 else None
    )
    corpus = hx.load_corpus("saved")
    np.testing.assert_allclose(corpus.features.toarray(), features, 1e-6)
    assert listed(corpus) == [[str(one)] for one in classes]
