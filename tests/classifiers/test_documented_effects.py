"""Settings and steps do what their documentation says, and not just something."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, logit
from sklearn.preprocessing import normalize

import hypergraph_xmc as hx
from hypergraph_xmc.classifiers import (
    DSNC,
    ECOC,
    SLEEC,
    AnnexML,
    AtomsNetwork,
    DiSMEC,
    FastXML,
    HyperbolicNeighbors,
    PDSparse,
    PfastreXML,
    ProbabilisticLabelTree,
)
from tests.samples import topical

X, Y = topical(600)
X_TEST, Y_TEST = topical(300, seed=1)
TRUTH = Y.toarray()
ONE = {"n_estimators": 1, "n_components": 16}


def all_scores(model, features=X_TEST):
    ranking = model.rank(features, 10**6)
    return np.take_along_axis(ranking.scores, np.argsort(ranking.labels), axis=1).astype(float)


def jain_weights(labels):
    """The inverse propensities of Jain et al. (2016)."""
    return 1 + (np.log(labels.shape[0]) - 1) * (2.5 / (labels.sum(axis=0) + 1.5)) ** 0.55


@pytest.mark.parametrize(
    "model", [SLEEC(**ONE), AnnexML(device="cpu", **ONE)], ids=["SLEEC", "AnnexML"]
)
def test_several_parts_share_out_the_examples_and_still_learn(model):
    (partition,) = model.set_params(part_size=150).fit(X, Y).partitions_
    parts = [part.examples for part in partition.parts]
    assert len(parts) == 4
    assert_array_equal(np.sort(np.concatenate(parts)), np.arange(600))
    assert model.score(X_TEST, Y_TEST) > 0.85


def test_the_learned_router_keeps_a_labels_examples_together_in_parts_of_like_size():
    # K-means follows the nine words of noise, where one word tells the label.
    labels = np.eye(20)[np.arange(400) % 20]
    features = np.column_stack([labels, np.random.default_rng(0).random((400, 30)) < 0.3])
    settings = {"n_estimators": 4, "n_components": 4, "part_size": 30}

    def together_and_spread(model):
        tables = [
            np.array([labels[part.examples].sum(axis=0) for part in partition.parts])
            for partition in model.fit(features, labels).partitions_
        ]
        return np.mean(
            [(table.max(axis=0).mean() / 20, np.ptp(table.sum(axis=1))) for table in tables], axis=0
        )

    together, spread = together_and_spread(AnnexML(epochs=1, device="cpu", **settings))
    assert together > together_and_spread(SLEEC(**settings))[0] + 0.05
    assert spread < 34


def test_the_tail_weight_multiplies_the_odds_by_a_power_of_the_inverse_propensity():
    features, labels = topical(800, 20, words_per_label=2)
    model = hx.LabelTreeClassifier("kmeans", n_trees=2, tail_weight=0).fit(features, labels)
    plain = all_scores(model, features[:100])
    boosted = all_scores(model.set_params(tail_weight=1.5), features[:100])
    lift = model.reranker_.calibration[0] * 1.5 * np.log(jain_weights(labels))
    assert_allclose(boosted, expit(logit(plain) + lift), atol=1e-4)


def test_the_locality_loss_clears_examples_of_other_labels_from_a_neighbourhood():
    labels = TRUTH[:300]
    cosines = normalize(labels) @ normalize(labels).T

    def likeness_of_neighbours(weight):
        model = HyperbolicNeighbors(n_components=2, n_estimators=3, dropout=0.0, device="cpu")
        # With a feature for each example, the map can reach the embedded points.
        model.set_params(locality_weight=weight).fit(np.eye(300), labels)
        points = [learner.examples for learner in model.learners_]
        nearest = np.argsort([hx.geometry.pairwise_distance(own, own) for own in points])[..., 1:11]
        return cosines[np.arange(300)[:, None], nearest].mean()

    # A weight of 0 would also skip the similarity loss that runs beside it.
    assert likeness_of_neighbours(5) > likeness_of_neighbours(0.001) + 0.03


def code_gaps(**weights):
    """Return the share of differing bits between examples that share a label, and between others."""
    model = DSNC(n_components=16, epochs=5, device="cpu", intra_weight=0, inter_weight=0)
    bits = model.set_params(**weights).fit(X, Y).encode(X[:200])
    gaps, related = (bits[:, None] != bits).mean(axis=2), TRUTH[:200] @ TRUTH[:200].T > 0
    return gaps[related].mean(), gaps[~related].mean()


def test_one_penalty_draws_related_codes_together_and_the_other_parts_the_rest():
    related, unrelated = code_gaps(intra_weight=30)
    assert related < code_gaps()[0] - 0.15
    assert code_gaps(intra_weight=30, inter_weight=30)[1] > unrelated + 0.25


def atoms_network(**settings):
    return AtomsNetwork(epochs=5, device="cpu", **ONE | settings).fit(X, Y).dictionaries_[0]


@pytest.mark.parametrize("share", [0.1, 0.6])
def test_examples_select_the_share_of_atoms_that_is_asked_for(share):
    selectors = atoms_network(selection=share, selection_weight=300).selectors
    chances = expit(normalize(X) @ selectors[:-1] + selectors[-1])
    assert chances.mean() == pytest.approx(share, abs=0.05)


def test_the_redundancy_penalty_makes_atoms_overlap_less():
    def overlap(weight):
        atoms = atoms_network(redundancy_weight=weight, sparsity=0.3).atoms.toarray()[:16]
        return np.triu(atoms @ atoms.T, 1).sum()

    assert overlap(100) < overlap(0) / 2


def test_a_leaf_of_pfastrexml_weighs_labels_by_their_inverse_propensities():
    settings = {"n_trees": 1, "leaf_size": 1000}
    assert_allclose(all_scores(FastXML(**settings).fit(X, Y))[0], TRUTH.mean(axis=0), atol=1e-4)
    scores = all_scores(PfastreXML(tail_share=0, **settings).fit(X, Y))[0]
    expected = TRUTH.mean(axis=0) * jain_weights(Y)
    assert_allclose(scores / scores.sum(), expected / expected.sum(), atol=1e-4)


def test_the_tail_classifier_follows_the_distance_to_the_centroid():
    model = PfastreXML(n_trees=1, leaf_size=1000, tail_share=0, gamma=3.0).fit(X, Y)
    trees, queries = all_scores(model, X), normalize(X.toarray())
    squares = np.sum((queries[:, None] - normalize(TRUTH.T @ queries)) ** 2, axis=2)
    expected = trees**0.6 * expit(-3 * squares / 2) ** 0.4
    worded = queries.any(axis=1)
    found = all_scores(model.set_params(tail_share=0.4), X)
    assert_allclose(found[worded], expected[worded], atol=1e-4)


def test_without_probabilities_as_many_labels_are_picked_as_an_example_has_on_average():
    labels = np.column_stack([TRUTH, np.ones(600)])
    assert set(DiSMEC().fit(X, labels).predict(X_TEST).sum(axis=1)) == {3}


def test_a_further_batch_keeps_the_tuned_thresholds():
    model = ProbabilisticLabelTree().fit(X[:50], Y[:50]).tune_thresholds(X_TEST, Y_TEST)
    tuned = model.thresholds_.tolist()
    assert model.partial_fit(X[50:], Y[50:]).thresholds_.tolist() == tuned


def test_the_l1_penalty_makes_sleecs_regressors_sparse():
    dense, thinned = (
        SLEEC(l1=l1, **ONE).fit(X, Y).partitions_[0].parts[0].weights for l1 in (0, 1)
    )
    assert thinned.count_nonzero() < 0.7 * dense.count_nonzero()


def test_an_example_with_several_labels_learns_the_mean_of_their_codes():
    model = ECOC(decoding="soft").fit(np.ones((200, 1)), [[1, 1, 1, 0], [0, 0, 0, 1]] * 100)
    signs = np.where(model.codes_, 1, -1)
    expected = signs @ (signs[:3].mean(axis=0) + signs[3]) / 2 / signs.shape[1]
    assert_allclose(all_scores(model, [[1]])[0], expected, atol=0.05)


def test_the_prior_of_pd_sparse_adds_a_multiple_of_each_labels_frequency():
    noise = np.random.default_rng(0).random((600, 5))
    plain, informed = (PDSparse(prior=prior).fit(noise, Y).biases_ for prior in (False, True))
    assert np.corrcoef(informed - plain, TRUTH.mean(axis=0))[0, 1] > 0.999


def test_dropout_leaves_the_scale_of_the_features_as_prediction_finds_it():
    # Among many copies of a feature, dropping some and scaling up the rest changes little.
    labels = np.eye(2)[np.arange(100) % 2]
    features = labels.repeat(200, axis=1)

    def radius(dropout):
        model = HyperbolicNeighbors(dropout=dropout, learning_rate=0.001, device="cpu", **ONE)
        return np.linalg.norm(model.fit(features, labels).learners_[0].examples, axis=1).mean()

    assert radius(0.7) == pytest.approx(radius(0.0), rel=0.15)
