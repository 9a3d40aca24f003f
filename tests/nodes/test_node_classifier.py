import networkx as nx
import numpy as np
import pytest
from sklearn.base import is_classifier

import hypergraph_xmc as hx
from hypergraph_xmc.nodes import cross_validation


def classifier(dimension, **settings):
    embedder = hx.WalkEmbedding(dimension, num_walks=10, random_state=0)
    return hx.NodeClassifier(embedder, random_state=0).set_params(**settings)


def test_the_folds_spread_each_class():
    # A class of two that falls into one fold cannot be found.
    model = classifier(10, method="barycenter", folds=2)
    truth = {6 * clique + member: f"c{clique}" for clique in range(12) for member in (3, 4)}
    assert model.fit(nx.ring_of_cliques(12, 6), truth).scores_["p@1"] > 0.9


def test_the_method_that_scores_best_is_chosen():
    # Only class sizes tell anything here, and barycenters do not know them.
    model = classifier(2, folds=2).fit(
        nx.gnm_random_graph(120, 500, seed=0), np.arange(120) % 6 // 5
    )
    scores = {name: found["p@1"] for name, found in model.method_scores_.items()}
    assert scores[model.method_] == max(scores["logistic"], scores["gaussian"])
    assert model.scores_["p@1"] > scores["barycenter"] + 0.1


@pytest.mark.parametrize("sample", [20, 1000])
def test_choosing_the_luckiest_method_does_not_flatter_the_score(sample, monkeypatch):
    monkeypatch.setattr(cross_validation, "_MOST_TO_CHOOSE_BY", sample)

    def flattery(seed):
        model = classifier(2, folds=2, random_state=seed)
        model.fit(nx.gnm_random_graph(60, 200, seed=seed), np.arange(60) % 3)
        return model.method_scores_[model.method_]["p@1"] - model.scores_["p@1"]

    assert sum(map(flattery, range(8))) > 0.01


def test_precision_counts_every_place_down_to_its_depth():
    scores = classifier(2, method="barycenter").fit("karate", np.arange(34) % 3).scores_
    assert (scores["p@3"], scores["p@5"]) == pytest.approx((1 / 3, 1 / 5))


def test_it_is_a_scikit_learn_classifier():
    model = hx.NodeClassifier(hx.WalkEmbedding(2, num_walks=20, random_state=0), random_state=0)
    model.fit("karate", {0: "a", 1: "a", 32: "b", 33: "b"})
    assert is_classifier(model)
    assert model.classes_[(model.decision_function() > 0) * 1].tolist() == model.predict().tolist()
    assert model.score([4, 29], ["a", "b"]) == 1
