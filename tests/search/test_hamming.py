import numpy as np
import pytest
from scipy import sparse

from hypergraph_xmc.classifiers.voting import sparse_votes, votes
from hypergraph_xmc.search.hamming import HammingIndex
from hypergraph_xmc.search.sparse_products import UsualScores


@pytest.mark.parametrize(("size", "length"), [(1, 3), (40, 7), (5000, 12), (5000, 50), (3000, 200)])
@pytest.mark.parametrize("noise", [0.02, 0.1, 0.5])
def test_the_nearest_codes_are_those_of_brute_force(size, length, noise):
    random = np.random.default_rng(size + length)
    centres = random.random((100, length)) < 0.5
    codes, queries = (
        centres[random.integers(100, size=count)] ^ (random.random((count, length)) < noise)
        for count in (size, 30)
    )
    distances = (queries[:, None] != codes).sum(axis=2)
    expected = np.argsort(distances, axis=1, kind="stable")[:, :10]
    np.testing.assert_array_equal(HammingIndex(codes).nearest(queries, 10), expected)


@pytest.mark.parametrize("count", [1, 6, 30])
def test_stored_scores_replace_the_usual_ones(count):
    random = np.random.default_rng(0)
    own, usual = sparse.random_array((20, 30), density=0.3, rng=random), random.random(30).round(1)
    dense = np.where(own.toarray(), own.toarray(), usual).astype(np.float32)
    labels, scores = UsualScores(usual).best(own.tocsr(), count)
    np.testing.assert_array_equal(labels, np.argsort(-dense, axis=1, kind="stable")[:, :count])
    np.testing.assert_array_equal(scores, np.take_along_axis(dense, labels, axis=1))


def test_sparse_votes_are_the_dense_ones():
    random = np.random.default_rng(0)
    labels = sparse.csr_array(random.random((50, 9)) < 0.2, dtype=np.float32)
    neighbours = random.integers(-1, 50, (7, 2, 5))
    expected = votes(neighbours, labels)
    np.testing.assert_allclose(sparse_votes(neighbours, labels).toarray(), expected, atol=1e-6)
