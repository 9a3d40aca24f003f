import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from scipy.special import expit
from sklearn.preprocessing import normalize

import hypergraph_xmc as hx
from hypergraph_xmc.classifiers import HierarchicalSoftmax, Parabel, ProbabilisticLabelTree
from tests.samples import topical

X, Y = topical(1500, 60)
X_TEST, Y_TEST = topical(500, 60, seed=1)
DEEP = {"arity": 3, "leaf_size": 4}


def brute_force(model, features):
    margins = (normalize(features) @ model.weights_).toarray() + model.biases_
    hinge = model.loss == "squared-hinge"
    chances = np.exp(-(np.maximum(0, 1 - margins) ** 2)) if hinge else expit(margins)
    scores, first = np.zeros((len(margins), 60)), 0
    for tree in model.trees_:
        own, first = chances[:, first : first + len(tree.parents)], first + len(tree.parents)
        paths = np.ones_like(own)
        for node, parent in list(enumerate(tree.parents))[1:]:
            total = own[:, tree.parents == parent].sum(axis=1) if model._picks_one_label else 1
            paths[:, node] = paths[:, parent] * own[:, node] / total
        scores[:, tree.labels[tree.labels >= 0]] += paths[:, tree.labels >= 0] / len(model.trees_)
    return scores


@pytest.mark.parametrize(
    "model",
    [
        Parabel(**DEEP),
        ProbabilisticLabelTree("huffman", arity=2),
        HierarchicalSoftmax(**DEEP),
        hx.LabelTreeClassifier("taxonomy", n_trees=2, rerank=False, **DEEP),
    ],
    ids=repr,
)
def test_a_full_beam_equals_brute_force(model):
    ranking = model.set_params(beam_width=1000).fit(X, Y).rank(X_TEST, 60)
    expected = np.take_along_axis(brute_force(model, X_TEST), ranking.labels, axis=1)
    np.testing.assert_allclose(ranking.scores, expected, rtol=1e-3, atol=1e-9)
    if len(model.trees_) == 1:
        np.testing.assert_array_equal(model.rank(X_TEST, 4).labels, ranking.labels[:, :4])
    assert np.all(np.sort(model.set_params(beam_width=1).rank(X_TEST, 60).labels) == np.arange(60))


def test_picking_one_label_shares_the_probability_among_an_examples_labels():
    model = HierarchicalSoftmax("huffman", arity=2, prune=0, max_iter=200, C=1.0)
    ranking = model.fit(np.ones((900, 1)), [["a", "b"], ["a"], ["c"]] * 300).rank([[1]])
    assert dict(ranking.named()[0]) == pytest.approx({"a": 1 / 2, "b": 1 / 6, "c": 1 / 3}, abs=0.03)


def test_reranking_gives_calibrated_probabilities_on_any_number_of_threads():
    first, second = (
        hx.LabelTreeClassifier(n_jobs=jobs, **DEEP).fit(X, Y).rank(X_TEST) for jobs in (1, 3)
    )
    np.testing.assert_array_equal(first.scores, second.scores)
    right = np.take_along_axis(Y_TEST.toarray(), first.labels, axis=1)
    for part in (first.scores < 0.5, first.scores >= 0.5):
        assert first.scores[part].mean() == pytest.approx(right[part].mean(), abs=0.04)


def test_reranking_keeps_a_certain_label_ahead_of_a_likely_one():
    train, test = (hx.load_corpus("wordnet-animals", split=split) for split in ("train", "test"))
    assert hx.LabelTreeClassifier().fit(train).score(test) > 0.99


def test_a_given_tree_or_embedding_is_matched_by_name():
    corpus = hx.Corpus(X, Y, [f"label {number}" for number in range(60)])
    embedding = (
        hx.RankingEmbedding(4, samples=50, random_state=0)
        .fit(hx.label_graph(corpus, feature_neighbors=10))
        .embedding_
    )
    backwards = embedding.of(embedding.names[::-1])
    tree = hx.build_label_tree(backwards, **DEEP)
    own = hx.LabelTreeClassifier(tree, n_trees=1).fit(corpus).tree_
    assert np.all(np.where(own.labels < 0, -1, 59 - own.labels) == tree.labels)
    model = hx.LabelTreeClassifier(backwards, n_trees=1).fit(corpus)
    np.testing.assert_array_equal(model.embedding_.points, embedding.points)
    with pytest.raises(hx.InputError, match="60 labels and the corpus 59"):
        hx.LabelTreeClassifier(tree).fit(X, Y[:, :59])


def test_online_training_takes_new_labels_and_features_and_nears_batch_training():
    names = [list(map(str, row)) for row in Y.tolil().rows]
    test_names = [list(map(str, row)) for row in Y_TEST.tolil().rows]
    model = ProbabilisticLabelTree(**DEEP).partial_fit(X[:20, :100], names[:20])
    assert len(model.label_names_) < 40
    for start in range(20, 1500, 100):
        model.partial_fit(X[start : start + 100], names[start : start + 100])
    assert (len(model.label_names_), model.n_examples_, model.label_counts_.sum()) == (
        60,
        1500,
        Y.nnz,
    )
    assert (
        model.score(X_TEST, test_names)
        > ProbabilisticLabelTree(**DEEP).fit(X, Y).score(X_TEST, Y_TEST) - 0.06
    )


def test_an_example_with_thousands_of_labels_needs_little_memory():
    labels = sparse.vstack(
        [sparse.hstack([Y[:99], sparse.csr_array((99, 4940))]), np.ones((1, 5000))]
    )
    hx.LabelTreeClassifier(n_trees=1, **DEEP).fit(X[:50], Y[:50])
    tracemalloc.start()
    hx.LabelTreeClassifier(n_trees=1).fit(X[:100], labels)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200e6


def test_bibtex_is_within_reach_of_the_published_parabel(data):
    model = hx.LabelTreeClassifier().fit("bibtex")
    assert model.score(hx.load_corpus("bibtex", split="test")) > 0.632
