import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.exceptions import NotFittedError

import hypergraph_xmc as hx
from hypergraph_xmc.classifiers import Parabel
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
        model, ["wine", "noir", "wine", "bread"], [["b"], ["cafe\u0301"], ["a"], []]
    )
    assert (result.scores["p@1"], result.scores["unseen_share"]) == (0.5, pytest.approx(1 / 3))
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
