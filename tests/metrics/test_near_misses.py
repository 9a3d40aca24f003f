import networkx as nx
import numpy as np
import pytest

import hypergraph_xmc as hx
from hypergraph_xmc.classifiers import PopularLabels

TABLE = "child,parent\npug,dog\nlab,dog\ndog,pet\ncat,pet\n"


@pytest.mark.parametrize("k", [1, 3, 9])
def test_hierarchical_scores_agree_with_sets_of_ancestors(k):
    random = np.random.default_rng(k)
    parents, truth = random.random((30, 30)) < 0.04, random.random((20, 25)) < 0.08
    ranking = hx.Ranking.of_scores(random.random((20, 30)), 5)
    graph = nx.DiGraph(parents)

    def pairs(rows):
        return {
            (example, label)
            for example, row in enumerate(rows)
            for start in row
            for label in nx.descendants(graph, start) | {start}
        }

    true, given = pairs(map(np.flatnonzero, truth)), pairs(ranking.labels[:, :k])
    precision, recall = len(true & given) / len(given), len(true & given) / len(true)
    expected = precision, recall, 2 * precision * recall / (precision + recall)
    assert hx.metrics.hierarchical_scores_at_k(truth, ranking, k, parents) == pytest.approx(
        expected
    )


def test_evaluate_uses_the_corpus_vocabulary_or_else_the_models(write):
    train = hx.load_corpus(write("__label__pug a b\n__label__pug a b\n__label__cat a b\n"))
    test = hx.load_corpus(write("__label__lab a\n__label__ant a\n__label__cat a\n"))
    table = write(TABLE, "parents.csv")
    model = PopularLabels().fit(train)
    assert "hierarchical_f1@1" not in hx.evaluate(model, test).scores
    given = hx.evaluate(model, hx.load_corpus(test, label_names=table)).scores
    model.fit(named := hx.load_corpus(train, label_names=table))
    model.vocabulary_ = named.vocabulary
    for scores in given, hx.evaluate(model, test).scores:
        found = [scores[f"hierarchical_{name}@1"] for name in ("precision", "recall", "f1")]
        assert (scores["p@1"], found) == (0, pytest.approx([3 / 9, 3 / 6, 2 / 5]))


def test_unseen_recall_counts_the_uses_of_labels_with_no_example():
    features = np.eye(3)
    model = PopularLabels().fit(features, [[1, 1, 0, 0], [1, 1, 0, 0], [1, 0, 0, 0]])
    scores = hx.evaluate(model, features, [[1, 0, 1, 0], [0, 0, 1, 1], [0, 1, 0, 0]]).scores
    assert [scores[f"unseen_recall@{k}"] for k in (1, 3, 5)] == [0, 2 / 3, 1]
    assert "unseen_recall@1" not in hx.evaluate(model, features, [[1, 0, 0, 0]] * 3).scores


def test_the_command_matches_parents_to_the_models_names(hxmc, write):
    names = write("pug\nlab\n", "names.txt")
    train, test = write("0 0:1\n0 1:1\n1 0:1\n", "train.txt"), write("1 0:1\n", "test.txt")
    hxmc("train", train, "--label-names", names, "--model", "popular", "--out", "model")
    table = write(TABLE, "parents.csv")
    run = hxmc("evaluate", "model", test, "--label-names", table)
    assert any("Hierarchical F1@k" in line and "66.7%" in line for line in run.out.splitlines())
    described = hxmc("info", write("__label__pug a\n"), "--label-names", table, "--json").json
    assert (described["labels_with_names"], described["labels_with_parents"]) == (5, 4)
