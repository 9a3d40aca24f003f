import csv

import networkx as nx
import numpy as np
import pytest

import hypergraph_xmc as hx
from hypergraph_xmc.io.datasets.corpora import BUNDLED
from tests.samples import ball_points


@pytest.mark.parametrize("method", ["blend", "counts", "deeper", "rarer"])
@pytest.mark.parametrize("root", ["origin", "barycenter"])
@pytest.mark.parametrize("seed", range(3))
def test_every_taxonomy_is_a_forest(method, root, seed):
    labels = np.random.default_rng(seed).random((30, 40)) < np.geomspace(0.5, 0.005, 40)
    embedding = hx.Embedding(ball_points(40, 2, seed).round(1))
    taxonomy = hx.build_taxonomy(embedding, labels, method=method, arity=3, root=root)
    forest = nx.DiGraph(pair for pair in taxonomy.pairs() if pair[1])
    assert nx.is_forest(forest)
    assert taxonomy.depths.max() == nx.dag_longest_path_length(forest)
    children = np.flatnonzero(taxonomy.parents >= 0)
    parents = taxonomy.parents[children]
    if method == "rarer":
        assert np.all(labels.sum(axis=0)[parents] > labels.sum(axis=0)[children])
    if method in ("rarer", "deeper"):
        assert np.bincount(parents).max() <= 3


def test_each_parent_takes_its_nearest_deeper_labels():
    embedding = hx.Embedding([[0.2, 0], [-0.3, 0], [0.6, 0.1], [-0.7, 0], [0.6, -0.2], [0.9, 0.2]])
    taxonomy = hx.build_taxonomy(embedding, np.ones((1, 6)), method="deeper", arity=2)
    assert taxonomy.parents.tolist() == [-1, -1, 0, 1, 0, 1]


@pytest.mark.parametrize(("root", "parents"), [("origin", [-1, 0, 1]), ("barycenter", [1, -1, 0])])
def test_the_label_nearest_to_the_root_comes_first(root, parents):
    embedding = hx.Embedding([[0.3, 0], [0.5, 0], [0.8, 0]])
    taxonomy = hx.build_taxonomy(embedding, np.ones((1, 3)), method="deeper", arity=1, root=root)
    assert taxonomy.parents.tolist() == parents


@pytest.mark.parametrize("nearer", [0, 1])
def test_where_counts_tie_the_blend_picks_the_nearer_parent(nearer):
    labels = np.repeat([[1, 0, 1], [0, 1, 1], [1, 0, 0], [0, 1, 0]], [5, 5, 20, 20], axis=0)
    embedding = hx.Embedding([[0.4, 0], [-0.4, 0], [(0.8, -0.8)[nearer], 0]])
    assert hx.build_taxonomy(embedding, labels).parents[2] == nearer


@pytest.mark.parametrize("parents", [[0], [1, 0, -1], [1, 2, 3, 4, 0], [5, -1]])
def test_cycles_and_unknown_parents_are_refused(parents):
    with pytest.raises(hx.InputError):
        hx.Taxonomy(parents)


def test_the_animals_hypernyms_are_recovered(hxmc):
    run = hxmc("labels", "wordnet-animals", "--out", "out", "--json", "--word2vec", "--no-plot")
    assert run.json["mean_rank"] < 3 < 100 < run.json["degree_mean_rank"]
    model = hx.load("out")
    written = [(row["label"], row["parent"] or None) for row in run.table("out/taxonomy.csv")]
    assert written == model.taxonomy_.pairs()
    common = set(np.array(model.taxonomy_.names)[model.frequencies_ >= 5])
    with (BUNDLED / "hypernyms.tsv").open() as stream:
        truth = [pair for pair in csv.reader(stream, delimiter="\t") if pair[0] in common]
    assert hx.metrics.parent_accuracy(truth, model.taxonomy_) > 0.98
    for file in ("embedding.csv", "embedding.txt"):
        scored = hxmc("score", f"out/{file}", "wordnet-animals", "--json").json
        assert scored["mean_rank"] == run.json["mean_rank"]
    assert "dog" in hxmc("nearest", "out", "terrier", "-k", 40).out
    assert hxmc("place", "out", "karate").status == 2


def test_held_out_pairs_are_scored_apart_and_pruning_does_not_touch_the_scores(hxmc):
    quick = "labels", "wordnet-animals", "--samples", 500, "--json", "--no-plot"
    scores = hxmc(*quick, "--hold-out", 0.1).json
    assert scores["mean_rank"] < scores["link_mean_rank"] < scores["degree_link_mean_rank"]
    pruned, plain = hxmc(*quick, "--min-count", 3).json, hxmc(*quick).json
    assert pruned["degree_mean_rank"] == plain["degree_mean_rank"]
    assert pruned["mean_rank"] > plain["mean_rank"]


def test_labels_that_never_meet_get_advice(hxmc, write):
    path = write("__label__a red wine\n__label__b white wine\n")
    assert "--feature-neighbors" in hxmc("labels", path).err
    assert hxmc("labels", path, "--feature-neighbors", 1, "--json").json["edges"] == 0
