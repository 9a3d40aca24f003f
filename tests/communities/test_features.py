from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import hypergraph_xmc as hx
from hypergraph_xmc.features.node_vectors import vectors_of
from tests.samples import planted

GRAPH = planted(3, 150, inside=4, outside=2.5)
CLASSES = GRAPH.truth.membership.indices
RANDOM = np.random.default_rng(0)
NOISE = {
    "income": RANDOM.lognormal(10, 1, 450),
    "town": RANDOM.choice(list("abcdef"), 450),
    "name": [f"person{node}" for node in range(450)],
}
TELLING = {
    "measure": 1e-6 * (CLASSES + RANDOM.normal(0, 0.3, 450)),
    "category": np.array(["Sales", "Law", "R&D"])[CLASSES],
    "code": np.array([7, 90, 12])[CLASSES],
    "text": [" ".join(f"w{c}x{word}" for word in RANDOM.integers(9, size=4)) for c in CLASSES],
}


def fit(features, count=3, **settings):
    return hx.CommunityEmbedding(count, random_state=0, **settings).fit(GRAPH, features=features)


def score(model):
    return hx.metrics.nmi(GRAPH.truth, model.labels_)


@pytest.fixture(scope="module")
def plain():
    return fit(None)


@pytest.mark.parametrize("kind", TELLING)
def test_one_telling_column_among_noise_lifts_the_communities(plain, kind):
    model = fit(pd.DataFrame(NOISE | {kind: TELLING[kind]}), None)
    assert model.n_communities_ == 3
    assert score(model) > max(0.6, score(plain) + 0.2)


def test_useless_features_add_nothing_and_that_is_said():
    model = fit(pd.DataFrame(NOISE))
    assert model.likeness_ is None
    assert "features were not used" in model.remarks()[0]


def test_descriptions_are_never_trained_on(plain):
    graph = hx.load_graph(GRAPH, nodes=pd.DataFrame(TELLING))
    described = hx.CommunityEmbedding(3, random_state=0).fit(graph)
    assert np.array_equal(described.embedding_.points, plain.embedding_.points)


def test_vectors_ignore_units_and_skew():
    table = pd.DataFrame(NOISE | TELLING)
    rescaled = table.assign(income=np.log(table.income), measure=1e12 * table.measure)
    first, second = (
        vectors_of(hx.load_graph(GRAPH, features=x).features) for x in (table, rescaled)
    )
    assert np.allclose(first, second, atol=1e-4)


def test_features_place_nodes_that_have_no_edge(tmp_path):
    table = pd.DataFrame({"team": TELLING["category"]})
    adjacency = GRAPH.adjacency.tolil()
    adjacency[0, :] = adjacency[:, 0] = 0
    model = hx.CommunityEmbedding(3, random_state=0, n_jobs=2)
    model.fit(replace(GRAPH, adjacency=adjacency), features=table).save(tmp_path)
    assert model.labels_[0] == np.bincount(model.labels_[1:150]).argmax()
    alone = hx.CommunityEmbedding(3, random_state=0, n_jobs=1).fit(model.graph_)
    assert np.array_equal(alone.embedding_.points, model.embedding_.points)

    loaded = hx.load(tmp_path)
    grown = loaded.place(features={"new": {"team": "r&d"}, "other": {"team": "Law"}})
    assert grown.labels_[-2:].tolist() == [
        np.bincount(model.labels_[at:][:150]).argmax() for at in (300, 150)
    ]
    assert grown.cut(2).labels_.min() == 0
    with pytest.raises(
        hx.InputError, match="the features team, but the new nodes have the features age"
    ):
        loaded.place(features={"new": {"age": 3}})


def test_a_model_without_features_refuses_them(plain):
    with pytest.raises(hx.InputError, match="fitted without features"):
        plain.place([("new", 0)], features={"new": {"age": 3}})


@pytest.mark.parametrize(
    "features", [np.ones((450, 3)), np.zeros((450, 3)), np.full((450, 2), np.nan), {0: "a"}]
)
def test_features_that_tell_no_nodes_apart_do_no_harm(features):
    assert fit(features, num_walks=1).likeness_ is None


def test_features_classify_nodes_even_where_the_edges_are_noise(tmp_path):
    classes = np.random.default_rng(1).permutation(CLASSES)
    table = pd.DataFrame(NOISE | {"team": np.array(["a", "b", "c"])[classes]})
    model = hx.NodeClassifier(
        hx.WalkEmbedding(num_walks=2, random_state=0), folds=3, random_state=0
    )
    model.fit(GRAPH, classes, features=table).save(tmp_path)
    assert model.method_ == "features"
    assert model.scores_["p@1"] > 0.95 > 0.5 > model.method_scores_["logistic"]["p@1"]
    newcomer = table[classes == 2][:1].set_axis(["new"])
    grown = hx.load(tmp_path).place(features=newcomer)
    assert grown.predict(["new"]).tolist() == ["2"]
    assert np.array_equal(grown.predict_proba()[:-1], model.predict_proba())


def test_the_words_of_cora_lift_its_communities(data):
    graph = hx.load_graph("cora", features="x")
    labels = hx.CommunityEmbedding(7, random_state=0).fit_predict(graph)
    assert hx.metrics.nmi(graph.truth, labels) > 0.57
