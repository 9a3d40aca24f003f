import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.metrics.pairwise import cosine_similarity, pairwise_distances

import hypergraph_xmc as hx

RANDOM = np.random.default_rng(0)
LABELS, FEATURES = RANDOM.random((80, 12)) < 0.25, RANDOM.random((80, 9)) ** 4
COUNTS = LABELS.T.astype(int) @ LABELS * (1 - np.eye(12))


def weights(corpus=LABELS, **options):
    return hx.label_graph(corpus, **options).adjacency.toarray()


def test_weights_follow_their_definitions():
    chances = LABELS.mean(axis=0)
    expected = {
        "count": COUNTS,
        "cosine": cosine_similarity(LABELS.T),
        "jaccard": 1 - pairwise_distances(LABELS.T, metric="jaccard"),
        "pmi": np.log((COUNTS / 80 / np.outer(chances, chances)).clip(1)),
    }
    for weighting, matrix in expected.items():
        assert_allclose(weights(weighting=weighting), matrix * (COUNTS > 0), atol=1e-12)


def test_pruning():
    assert_allclose(weights(min_count=5), COUNTS * (COUNTS >= 5))
    cosines, kept = weights(weighting="cosine"), np.zeros((12, 12), bool)
    np.put_along_axis(kept, np.argsort(-cosines, kind="stable")[:, :2], True, axis=1)
    assert_allclose(weights(weighting="cosine", max_neighbors=2), cosines * (kept | kept.T))


def test_feature_neighbours_are_the_most_similar_centroids():
    unit = FEATURES / np.linalg.norm(FEATURES, axis=1, keepdims=True)
    cosines = cosine_similarity(LABELS.T @ unit) * (1 - np.eye(12))
    kept = cosines >= np.sort(cosines)[:, [-3]]
    added = weights(hx.Corpus(FEATURES, LABELS), feature_neighbors=3) - weights(weighting="cosine")
    assert_allclose(added, cosines * (kept | kept.T), atol=1e-6)
    with pytest.raises(hx.InputError, match="labels alone"):
        weights(feature_neighbors=3)


def test_texts_link_labels_that_never_meet():
    corpus = hx.Corpus(None, np.eye(3), texts=("red wine", "white wine", "bread"))
    assert (weights(corpus, feature_neighbors=1) > 0).tolist()[0] == [False, True, False]


def test_lists_of_names_and_matrices_give_one_graph():
    named = [[f"{label:02}" for label in np.flatnonzero(row)] for row in LABELS]
    for form in (named, sparse.csc_matrix(LABELS), LABELS.astype(int).tolist()):
        assert_allclose(weights(form), COUNTS)
