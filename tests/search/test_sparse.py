import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer

import hypergraph_xmc as hx
from hypergraph_xmc.data.rows import rows_of
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.search.sparse_products import (
    chosen_products,
    heaviest_per_row,
    largest_per_row,
    top_products,
)


def largest(dense, count):
    kept = np.zeros(dense.shape, bool)
    np.put_along_axis(kept, np.argsort(-dense, kind="stable")[:, :count], True, axis=1)
    return dense * kept * (dense > 0)


@pytest.mark.parametrize("count", [1, 4, 50])
def test_searches_equal_brute_force_with_ties_and_cancelling_sums(count):
    random = np.random.default_rng(count)
    left, right = (random.integers(-1, 3, (30, 30)) * (random.random((30, 30)) < 0.3) for _ in "lr")
    found = top_products(sparse.csr_array(left), sparse.csr_array(right), count, Pool(2))
    assert_allclose(found.toarray(), largest(left @ right, count))
    kept = largest_per_row(sparse.csr_array(abs(left)), count)
    assert_allclose(kept.toarray(), largest(abs(left), count))


def test_the_heaviest_entries_keep_their_signs():
    kept = heaviest_per_row(sparse.csr_array([[1, -3, 2], [-1, 0, 0]]), 2)
    assert kept.toarray().tolist() == [[0, -3, 2], [-1, 0, 0]]


@pytest.mark.parametrize("share", [0.005, 0.5])
def test_chosen_products_are_the_same_by_bisection_and_by_a_scan(share):
    left, right, chosen = (
        sparse.random_array(shape, density=density, format="csr", random_state=0)
        for shape, density in [((30, 8), 0.4), ((8, 400), 0.6), ((30, 400), share)]
    )
    found = chosen_products(rows_of(left), rows_of(right), chosen)
    assert_allclose(found, (left @ right).toarray()[chosen.nonzero()], 1e-5)


def test_text_features_are_scikit_learns_tf_idf():
    texts, new = (
        ["Red red wine, café", "white wine", "", "wine and bread"],
        ["cafe\u0301 wine tea", ""],
    )
    ours, theirs = hx.TextFeatures(ngrams=2), TfidfVectorizer(sublinear_tf=True, ngram_range=(1, 2))
    assert_allclose(
        ours.fit_transform(texts).toarray(), theirs.fit_transform(texts).toarray(), 1e-6
    )
    assert_allclose(
        ours.transform(new).toarray(), theirs.transform(["café wine tea", ""]).toarray(), 1e-6
    )
    assert ours.fit(["other words"]).transform(["words"]).toarray().tolist() == [[0, 0, 1]]
