import numpy as np
import pytest
from scipy import sparse

import hypergraph_xmc as hx
from hypergraph_xmc.features.space import buckets_and_signs, hashed
from tests.samples import label_lists, topical, worded

X, Y = topical(400)


def test_the_buckets_of_saved_models_stay():
    # MurmurHash3 of four zero bytes, with seed 0, is 0x2362F9DE.
    buckets, signs = buckets_and_signs(np.array([0]), 1000)
    assert (buckets[0], signs[0]) == (0x2362F9DE // 2 % 1000, 1)


def test_inner_products_are_right_on_average():
    rows = sparse.random_array((60, 5000), density=0.02, rng=0, format="csr")
    errors = (hashed(rows, 100) @ hashed(rows, 100).T - rows @ rows.T).toarray()
    assert abs(errors.mean()) < 0.1 * errors.std()


@pytest.mark.parametrize("examples", [X, X.toarray(), worded(X)], ids=["sparse", "dense", "text"])
def test_a_hashed_model_is_as_wide_as_its_buckets(examples, tmp_path):
    hx.classifiers.LEML(hash_features=40).fit(examples, Y).save(tmp_path)
    model = hx.load(tmp_path)
    assert model.n_features_in_ >= 72
    assert len(model.weights_) <= 41
    assert model.score(examples, Y) > 0.85


def test_a_hashed_model_learns_new_words_and_explains_by_words():
    model = hx.LabelTreeClassifier(hash_features=70, n_trees=1).fit(worded(X), label_lists(Y))
    model.partial_fit(["novel words here"] * 20 + worded(X[:20]), ["late"] * 20 + ["topic0"] * 20)
    assert model.rank("novel words here", 1).named()[0][0][0] == "late"
    reasons = model.explain(["novel words here"], 1)[0]["late"]
    assert {reason.evidence for reason in reasons if reason.kind == "term"} == {
        "novel",
        "words",
        "here",
    }


def test_rare_words_in_one_bucket_do_not_pass_as_shared_in_a_private_model():
    texts = [f"secret{row} hidden{row}" for row in range(40)]
    model = hx.LabelTreeClassifier(private=True, hash_features=2, analyzer="words")
    with pytest.raises(hx.InputError, match="needs terms that 3 examples share"):
        model.fit(texts, ["a", "b"] * 20)


@pytest.mark.parametrize("keeps", [False, True])
def test_the_signs_of_features_do_not_change_the_default_model(keeps, monkeypatch):
    monkeypatch.setattr("hypergraph_xmc.tagging.evidence.votes._RECORDS_PER_TERM", 5)
    monkeypatch.setattr("hypergraph_xmc.tagging.evidence.votes._LABELS_PER_TERM", 3)
    monkeypatch.setattr("hypergraph_xmc.tagging.gathering._FEATURES_PER_CENTROID", 5)
    examples, labels = topical(600)
    signs = sparse.diags_array((-1.0) ** np.arange(examples.shape[1]))
    plain, signed = (
        hx.LabelTreeClassifier(n_trees=1, n_components=2, tree="kmeans", keep_records=keeps)
        .fit(features, labels)
        .decision_function(features[:20])
        for features in (examples, examples @ signs)
    )
    np.testing.assert_allclose(plain, signed, atol=1e-4)


def test_the_customary_number_of_buckets_is_allowed():
    wide = sparse.hstack([X[:40], sparse.csr_array((40, 2**20))])
    model = hx.classifiers.DiSMEC(hash_features=2**20).fit(wide, Y[:40])
    assert model.score(wide, Y[:40]) > 0.9
