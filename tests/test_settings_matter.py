"""Every setting of every estimator changes the result, unless `IDLE` says why it need not.

A new setting fails here until it has another value in `OTHER`.
"""

import networkx as nx
import numpy as np
import pytest
from sklearn.base import BaseEstimator, clone

import hypergraph_xmc as hx
from hypergraph_xmc.classifiers import MODELS, HyperbolicNeighbors, make_classifier
from tests.samples import ball_points, topical, worded

X, Y = topical(520, 80, words_per_label=2)
TEXTS = worded(X)
POINTS = ball_points(150, 2)
CLASSES = np.digitize(POINTS[:, 0] + POINTS[::-1, 1] / 2, [-0.2, 0.3])

# Keys are a setting, or a class and a setting.
IDLE = {
    "n_jobs": "Threads must not change a result.",
    "device": "Only a CPU is always there.",
    "every": "It needs a log. The tests of timelines cover it.",
    "encoder": "It needs files. The re-ranker's tests cover it.",
    "keep_records": "It changes what is stored. The tests of privacy cover it.",
    "match_names": "These labels have no names. The re-ranker's tests cover it.",
    "PopularLabels.analyzer": "It reads no features.",
    "PopularLabels.hash_features": "It reads no features.",
    "PopularLabels.min_examples": "It reads no features.",
    "PopularLabels.ngrams": "It reads no features.",
    "PopularLabels.random_state": "It only counts.",
    "MostCommonClassifier.geometry": "It only checks the points.",
}

# Where each estimator that has the setting starts: small, and where other settings can show.
START = {
    "beam_width": 2,
    "device": "cpu",
    "epochs": 2,
    "leaf_size": 8,
    "max_iter": 3,
    "n_components": 8,
    "n_estimators": 1,
    "n_init": 1,
    "n_jobs": 1,
    "n_trees": 1,
    "num_walks": 2,
    "probes": 1,
    "random_state": 0,
    "rounds": 1,
    "samples": 40,
    "CompressedSensing.n_components": 24,
    "CommunityEmbedding.n_communities": 4,
    "LabelEmbedding.embedder": hx.RankingEmbedding(2, samples=40, random_state=0),
    "NodeClassifier.embedder": hx.WalkEmbedding(2, num_walks=1, walk_length=8, random_state=0),
    "NodeClassifier.method": "barycenter",
}

OTHER = {
    "C": 0.05,
    "alpha": 20.0,
    "analyzer": "words+3grams",
    "arity": 2,
    "beam_width": 50,
    "burn_in": 0.5,
    "community_weight": 0.0,
    "conditional": False,
    "curvature": 4.0,
    "cutoff": 0.5,
    "directed": False,
    "dropout": 0.0,
    "edge_aware": False,
    "engine": "torch",
    "epochs": 1,
    "estimator": "reinforce",
    "feature_neighbors": 3,
    "first_order_weight": 5.0,
    "folds": 2,
    "gamma": 1.0,
    "geometry": "euclidean",
    "hash_features": 30,
    "hold_out": 0.2,
    "inter_weight": 30.0,
    "intra_weight": 30.0,
    "l1": 0.3,
    "label_neighbors": 2,
    "leaf_size": 40,
    "learning_rate": 0.01,
    "locality_weight": 20.0,
    "loss": "logistic",
    "max_iter": 1,
    "max_neighbors": 2,
    "method": "gaussian",
    "min_count": 2,
    "min_examples": 12,
    "min_readable": 12,
    "n_candidates": 3,
    "n_clusters": 3,
    "n_communities": 2,
    "n_components": 4,
    "n_estimators": 2,
    "n_init": 10,
    "n_landmarks": 5,
    "n_leaves": 3,
    "n_neighbors": 2,
    "n_nonzero": 1,
    "min_size": 20,
    "n_runs": 3,
    "n_trees": 2,
    "negatives": 2,
    "ngrams": 2,
    "num_walks": 4,
    "optimizer": "adam",
    "overlap": True,
    "part_size": 300,
    "pooling": 100.0,
    "prior": False,
    "private": True,
    "probes": 8,
    "prune": 0.5,
    "random_state": 1,
    "redundancy_weight": 1000.0,
    "relate_labels": False,
    "rerank": False,
    "resistance": 1e9,
    "rounds": 2,
    "root": "barycenter",
    "samples": 80,
    "search": "approximate",
    "second_order_weight": 5.0,
    "selection": 0.6,
    "selection_weight": 1000.0,
    "shared_sigma": True,
    "sharpness": 1.0,
    "sparsity": 0.3,
    "sparsity_weight": 1000.0,
    "squared": False,
    "tail_share": 0.7,
    "tail_weight": 1.0,
    "taxonomy": "rarer",
    "tol": 100.0,
    "tree": "random",
    "walk_length": 10,
    "weight_power": 0.0,
    "weighting": "jaccard",
    "width": 0.2,
    "window": 7,
    "CommunityEmbedding.method": "kmeans",
    "CommunityEmbedding.shared_sigma": False,
    "DSNC.decoding": "hamming",
    "ECOC.decoding": "soft",
    "HyperbolicJoint.decoding": "labels",
    "HyperbolicJoint.search": "clustered",
    "HyperbolicNeighbors.search": "clustered",
    "LabelEmbedding.embedder": hx.RankingEmbedding(2, samples=80, random_state=0),
    "NodeClassifier.embedder": hx.WalkEmbedding(2, num_walks=2, random_state=0),
}

# Settings that act only beside others.
BESIDE = {
    "optimizer": {"engine": "torch"},
    "prior": {"analyzer": "classic"},
    "probes": {"search": "approximate"},
    "AtomsNetwork.sparsity_weight": {"sparsity": 0.97},
    "DSNC.n_neighbors": {"decoding": "hamming"},
    "HyperbolicJoint.search": {"n_neighbors": 300},
    "HyperbolicNeighbors.search": {"n_neighbors": 300},
    "LPSR.part_size": {"n_candidates": 3},
    "LabelEmbedding.arity": {"taxonomy": "deeper"},
    "LabelEmbedding.random_state": {"hold_out": 0.2},
    "LabelEmbedding.root": {"taxonomy": "deeper"},
    "NodeClassifier.random_state": {"folds": 2},
}


def ranked_scores(model):
    # From 500 examples on, trees re-rank, but early stopping may hide the number of epochs.
    size = 490 if isinstance(model, HyperbolicNeighbors) else len(TEXTS)
    return model.fit(TEXTS[:size], Y[:size]).rank(TEXTS[:100], 10).scores


def node_points(model):
    return model.fit_transform(nx.gn_graph(30, seed=0))


def community_points_and_memberships(model):
    model.fit(nx.les_miserables_graph())
    memberships = model.shares_ if model.cover_ is None else model.cover_
    return np.append(model.embedding_.points, memberships.toarray())


def label_points_and_parents(model):
    model.fit(hx.Corpus(X, Y))
    return np.append(model.embedding_.points, model.taxonomy_.parents)


def node_chances_and_scores(model):
    model.fit(nx.gnm_random_graph(150, 400, seed=0), np.arange(150) % 7)
    return np.append(model.predict_proba(), list(model.scores_.values()))


def link_scores(model):
    model.fit(nx.gnm_random_graph(30, 70, seed=0))
    return np.append(model.embedding_.points, model.score_pairs([(0, node) for node in range(30)]))


def term_lengths_and_weights(model):
    weights = model.fit_transform(TEXTS)
    return np.append([len(term) for term in model.terms_], weights.data)


def class_chances(model):
    return model.fit(POINTS, CLASSES).predict_proba(POINTS)


CASES = [
    *((make_classifier(name), ranked_scores) for name in MODELS),
    (hx.WalkEmbedding(), node_points),
    (hx.RankingEmbedding(), node_points),
    (hx.HyperbolicMap(), node_points),
    (hx.CommunityEmbedding(), community_points_and_memberships),
    (hx.LabelEmbedding(), label_points_and_parents),
    (hx.NodeClassifier(), node_chances_and_scores),
    (hx.LinkPredictor(), link_scores),
    (hx.TextFeatures(), term_lengths_and_weights),
    (hx.HyperbolicKMeans(), lambda model: model.fit(POINTS).transform(POINTS).min(axis=1)),
    (hx.HyperbolicGaussianMixture(), lambda model: model.fit(POINTS).score_samples(POINTS)),
    (hx.HyperbolicLogisticRegression(), class_chances),
    (hx.HyperbolicSVM(), class_chances),
    (hx.KernelClassifier(), class_chances),
    (hx.GaussianClassifier(), class_chances),
    (hx.BarycenterClassifier(), class_chances),
    (hx.MostCommonClassifier(), class_chances),
]


def test_every_public_estimator_is_a_case():
    public = [getattr(hx, name) for name in hx.__all__]
    estimators = {one for one in public if isinstance(one, type) and issubclass(one, BaseEstimator)}
    assert estimators - {type(model) for model, _ in CASES} == set()


def same(first, second):
    return first.shape == second.shape and np.allclose(first, second, rtol=0, atol=1e-4)


@pytest.mark.parametrize(("model", "result"), CASES, ids=[type(case[0]).__name__ for case in CASES])
def test_every_setting_changes_the_result(model, result):
    names = list(model.get_params(deep=False))

    def entries(table):
        keys = {name: (name, f"{type(model).__name__}.{name}") for name in names}
        return {name: table[key] for name in names for key in keys[name] if key in table}

    def outcome(settings):
        return result(clone(model).set_params(**entries(START) | settings))

    idle, other, beside = map(entries, (IDLE, OTHER, BESIDE))
    assert set(names) <= idle.keys() | other.keys(), "Give each new setting a value in OTHER."
    usual = outcome({})
    assert same(usual, outcome({})), "Chance alone would pass for an effect."
    ignored = [
        name
        for name in names
        if name not in idle
        and same(
            outcome(beside[name]) if name in beside else usual,
            outcome(beside.get(name, {}) | {name: other[name]}),
        )
    ]
    assert ignored == []
