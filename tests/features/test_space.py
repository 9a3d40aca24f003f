import numpy as np
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import normalize

import hypergraph_xmc as hx
from hypergraph_xmc.classifiers import MultiLabelClassifier
from tests.samples import topical

X, Y = topical(300, 40, words_per_label=2)
DENSE = np.pad(X.toarray(), ((0, 0), (1, 0)))


class Recording(MultiLabelClassifier):
    _takes_dense = True

    def _fit(self, features, labels, random, pool):
        self.seen_ = [features]
        self.centroids_ = sparse.csr_array(labels.T @ features).toarray()

    def _scores(self, queries):
        self.seen_.append(queries)
        return queries @ self.centroids_.T


def test_dense_input_stays_dense_and_means_the_same_as_sparse():
    dense, other = Recording().fit(DENSE, Y), Recording().fit(sparse.csr_array(DENSE), Y)
    np.testing.assert_allclose(dense.seen_[0], normalize(DENSE)[:, DENSE.any(axis=0)], rtol=1e-6)
    expected = other.decision_function(sparse.csr_array(DENSE))
    np.testing.assert_allclose(dense.decision_function(DENSE), expected, rtol=1e-4, atol=1e-6)
    assert dense.predict(DENSE[:, :60], 0.01).sum() > dense.score(DENSE, Y) > 0.5
    assert {type(features) for features in dense.seen_} == {np.ndarray}
    assert {type(features) for features in other.seen_} == {sparse.csr_array}


def test_dense_features_beyond_the_known_ones_are_ignored_with_a_warning():
    model = Recording().fit(DENSE, Y)
    with pytest.warns(hx.InputWarning, match="81 features"):
        wider = model.rank(np.hstack([DENSE, DENSE]))
    np.testing.assert_array_equal(wider.scores, model.rank(DENSE).scores)


def test_transformers_name_their_columns():
    texts = ["red wine", "white wine", "red red rose"]
    ours = make_pipeline(hx.TextFeatures(ngrams=2)).fit(texts)
    theirs = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True).fit(texts)
    np.testing.assert_array_equal(ours.get_feature_names_out(), theirs.get_feature_names_out())
    assert abs(ours.transform(texts) - theirs.transform(texts)).max() < 1e-6
    clusters = hx.HyperbolicKMeans(2).set_output(transform="pandas").fit_transform([[0.1], [0.5]])
    assert list(clusters) == ["hyperbolickmeans0", "hyperbolickmeans1"]
    assert hx.WalkEmbedding(2, num_walks=1).fit("karate").get_feature_names_out().tolist() == [
        "x1",
        "x2",
    ]
