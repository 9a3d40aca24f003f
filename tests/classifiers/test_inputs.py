import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.exceptions import NotFittedError

import hypergraph_xmc as hx
from hypergraph_xmc.classifiers import Parabel, make_classifier
from tests.samples import topical

X, Y = topical()


@pytest.mark.parametrize(
    ("features", "labels", "message"),
    [
        (X, None, "labels are missing"),
        (X, Y[:5], "240 rows of features but 5"),
        (X, 0 * Y, "No example has a label"),
        (0 * X, Y, "nothing to learn from"),
        (np.full((240, 2), np.nan), Y, "NaN"),
        (hx.Corpus(None, Y), None, "labels alone"),
    ],
)
def test_unusable_training_data_is_named_and_leaves_no_half_model(features, labels, message):
    model = Parabel()
    with pytest.raises(hx.InputError, match=message):
        model.fit(features, labels)
    with pytest.raises(NotFittedError):
        model.save("model.hxmc")


def test_text_and_features_are_not_mistaken_for_each_other():
    with pytest.raises(hx.InputError, match="numeric features"):
        Parabel().fit(X, Y).rank("some text")
    model = Parabel().fit(pd.Series(["red wine", None, "rye bread"]), ["a", "b", "c"])
    assert model.rank(np.array(["bread"]), 1).named()[0][0][0] == "c"
    with pytest.raises(hx.InputError, match="trained on text"):
        model.rank(X)


def test_scattered_feature_ids_change_nothing():
    ids = np.sort(np.random.default_rng(0).choice(50_000_000, 72, replace=False))
    wide = sparse.csr_array((X.data, ids[X.indices], X.indptr), (240, 50_000_000))
    model = Parabel().fit(wide, Y)
    assert model.weights_.shape[0] == 72
    np.testing.assert_array_equal(model.rank(wide).scores, Parabel().fit(X, Y).rank(X).scores)


def test_test_labels_are_matched_by_name_and_unseen_ones_are_misses():
    model = Parabel().fit(["red wine", "rye bread", "cafe noir"], ["b", "c", "café"])
    result = hx.evaluate(
        model, ["wine", "noir", "wine", "bread"], [["b"], ["cafe\u0301"], ["a"], ["b"]]
    )
    assert (result.scores["p@1"], result.scores["unseen_share"]) == (0.5, 0.25)
    assert [result.per_label[key][0] for key in ("label", "missed@5", "mistaken_for")] == [
        "a",
        1,
        "b",
    ]
    with pytest.raises(hx.InputError, match="knows none of these labels"):
        model.score(["wine"], ["z"])


def test_a_threshold_reaches_far_down_only_where_it_must():
    features, labels = topical(200, 150)
    labels = labels.toarray()
    labels[::2, :100] = 1
    features = sparse.hstack([features, 9 * labels[:, 99:100]])
    model = Parabel(n_trees=1).fit(features, labels)
    expected = (model.rank(features, 150).scores >= 0.5).sum(axis=1)
    assert expected.max() >= 100 > 10 > expected.min()
    np.testing.assert_array_equal(model.predict(features).sum(axis=1), expected)


def assert_alike(first, second):
    np.testing.assert_array_equal(first.labels[:, 0], second.labels[:, 0])
    np.testing.assert_allclose(first.scores, second.scores, atol=1e-4)


def frame_of(seed=0):
    features, labels = topical(200, 6, seed)
    return pd.DataFrame(features.toarray()).add_prefix("f"), labels


@pytest.mark.parametrize("name", ["label-tree", "plt", "dismec"])
@pytest.mark.parametrize("numbered", [False, True])
def test_the_columns_of_a_dataframe_go_by_their_headings(name, numbered):
    frame, labels = frame_of()
    frame = frame.set_axis(range(frame.shape[1]), axis=1) if numbered else frame
    make_classifier(name).fit(frame, labels).save("model.hxmc")
    model, turned = hx.load("model.hxmc"), frame.iloc[:, ::-1]
    assert model.feature_names_in_.tolist() == list(map(str, frame))
    for same in turned, hx.Corpus(turned, labels), frame.to_numpy():
        assert_alike(model.rank(same), model.rank(frame))
    assert hx.evaluate(model, turned, labels).scores["p@1"] == model.score(frame, labels) > 0.9
    with pytest.raises(hx.InputError, match=f"missing, such as '{frame.columns[3]}': 1"):
        model.predict(frame.drop(columns=frame.columns[3]))
    with pytest.warns(hx.InputWarning, match="beyond them are ignored"):
        assert_alike(model.rank(turned.assign(new=1.0)), model.rank(frame))


def test_updates_and_vectors_go_by_their_headings_too():
    (frame, labels), (later, more), blank = frame_of(), frame_of(1), np.ones((200, 1))
    first, second = (
        hx.LabelTreeClassifier().fit(frame, labels).partial_fit(batch.assign(new=1.0), more)
        for batch in (later, later.iloc[:, ::-1])
    )
    queries = frame.assign(new=0.0)
    assert first.rank(queries).named() == second.rank(queries.iloc[:, ::-1]).named()
    model = hx.LabelTreeClassifier().fit(blank, labels, vectors=frame)
    ranked = [model.rank(blank, vectors=one).named() for one in (frame, frame.iloc[:, ::-1])]
    assert ranked[0] == ranked[1]


@pytest.mark.parametrize("name", ["label-tree", "dismec", "mlp"])
def test_a_large_column_does_not_drown_out_the_others(name):
    frame, labels = frame_of()
    frame["salary"] = np.random.default_rng(0).uniform(20_000, 90_000, 200)
    with pytest.warns(hx.InputWarning, match="unlike scales: column 36"):
        make_classifier(name).fit(frame, labels).save("model.hxmc")
    assert hx.load("model.hxmc").score(frame, labels) > 0.9


def test_fitting_a_file_warns_of_what_its_reader_assumed(write, hxmc):
    corpus = write("text,labels\nred wine,drink\nrye bread,food\n,food\n", "a.csv")
    edges = write("a b\nb c\nc c\nc a\n")
    for model, path, note in (
        (make_classifier("plt"), corpus, "text"),
        (hx.WalkEmbedding(2, num_walks=1), edges, "Self-loops"),
    ):
        with pytest.warns(hx.InputWarning, match=note) as told:
            model.fit(path)
        assert len(told) == 1
    assert hxmc("train", corpus, "--model", "plt").err.count("no text") == 1


def test_the_test_rows_of_a_file_with_both_splits_are_not_trained_on():
    np.savez("both.npz", X=np.eye(3), Y=np.eye(3), Xt=np.ones((2, 3)), Yt=np.eye(3)[:2])
    assert [hx.load_corpus("both.npz", split=one).n_examples for one in ("train", "test")] == [3, 2]
