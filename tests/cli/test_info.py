from pathlib import Path

import networkx as nx
import pytest

from hypergraph_xmc.labels.graphs import algebraic_connectivity

EXAMPLES = Path(__file__).parents[2] / "datasets/examples"


def test_a_graph_is_described(hxmc, write):
    info = hxmc("info", write("a b\nb a\nc d\ne e\n"), "--json").json
    assert [info[key] for key in ("nodes", "edges", "components", "isolated_nodes")] == [5, 2, 3, 1]
    assert len(info["notes"]) == 2


def test_a_corpus_is_described(hxmc, write):
    info = hxmc("info", write("5 2 6\n0,1 0:1\n1,2 0:1\n1\n3 1:1\n 0:1\n"), "--json").json
    expected = {
        "examples": 5, "labels": 6, "labels_without_examples": 2, "examples_without_labels": 1,
        "examples_without_features": 1, "labels_per_example": 1.2, "examples_per_label": 1,
        "missing_mass": 0.5, "label_components": 2, "algebraic_connectivity": 1,
    }  # fmt: skip
    assert {key: info[key] for key in expected} == pytest.approx(expected)


@pytest.mark.parametrize("size", [30, 700])
def test_connectivity_matches_networkx(size):
    network = nx.barabasi_albert_graph(size, 3, seed=0)
    expected = sorted(nx.normalized_laplacian_spectrum(network))[1]
    assert algebraic_connectivity(nx.to_scipy_sparse_array(network)) == pytest.approx(
        expected, abs=1e-4
    )


def test_connectivity_matches_the_tutorial(hxmc, data):
    bibtex = hxmc("info", "bibtex", "--json").json
    eurlex = hxmc("info", data / "xmc/eurlex4k-labels/trn_X_Y.txt", "--json").json
    assert [info["algebraic_connectivity"] for info in (bibtex, eurlex)] == pytest.approx(
        [0.05, 0.22], abs=0.01
    )
    assert "Embeddings should do well" in bibtex["advice"]
    assert "One-vs-all" in eurlex["advice"]


def test_the_examples_load(hxmc):
    assert "Labels per example" in hxmc("info", EXAMPLES / "recipes.csv").out
    assert (
        hxmc(
            "info", EXAMPLES / "friends.csv", "--truth", EXAMPLES / "friends-classes.csv", "--json"
        ).json["classes"]
        == 2
    )


def test_names_reach_the_terminal_as_text(hxmc, write):
    said = hxmc("info", write("[red],\x1b[2J\na,b\nb,c\n"), "--header").err
    assert "'[red]'; target = '\\x1b[2J'" in said


def test_datasets_says_what_is_here(hxmc):
    status = {entry["name"]: entry["status"] for entry in hxmc("datasets", "--json").json}
    assert [status[name] for name in ("karate", "wordnet-animals", "dblp", "flickr")] == [
        "ready",
        "ready",
        "download",
        "not here",
    ]
    assert "HXMC_DATA" in hxmc("datasets").out
