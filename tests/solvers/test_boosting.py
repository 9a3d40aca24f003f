from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import log_loss

from hypergraph_xmc.parallel.pool import open_pool
from hypergraph_xmc.persistence.schema import check_fields
from hypergraph_xmc.solvers.boosting import BoostedTrees, Boosting, averaged, boost

QUICK = Boosting(n_trees=60, depth=3, learning_rate=0.3, penalty=1, feature_share=1)


def fit(features, positive, plan=QUICK, threads=1, **options):
    with open_pool(threads) as pool:
        return boost(features, positive, np.random.default_rng(0), pool, plan=plan, **options)


def interacting(count, seed):
    random = np.random.default_rng(seed)
    features = random.standard_normal((count, 6))
    log_odds = 3 * (features[:, 0] > 0.5) * np.sign(features[:, 1]) + features[:, 2] - 1
    return features, random.random(count) < expit(log_odds)


def random_trees(seed, depth=8):
    random = np.random.default_rng(seed)
    thresholds = random.integers(3, size=(7, depth)).astype(np.float32)
    leaves = random.standard_normal((7, 2**depth)).astype(np.float32)
    return BoostedTrees(5, random.integers(5, size=(7, depth)), thresholds, leaves)


@pytest.mark.parametrize("count", [0, 1, 256, 700])
def test_prediction_follows_each_tree_to_its_leaf(count):
    trees, features = (
        random_trees(0),
        np.random.default_rng(1).choice([0, 1, 2, np.nan], (count, 5)),
    )
    leaves = (features[:, trees.columns] > trees.thresholds) @ 2 ** np.arange(8)[::-1]
    assert_allclose(trees.log_odds(features), trees.leaves[range(7), leaves].sum(axis=1), atol=1e-5)


def test_averaged_trees_give_the_mean():
    members, features = [random_trees(0), random_trees(1)], np.eye(5) * 3
    expected = np.mean([member.log_odds(features) for member in members], axis=0)
    assert_allclose(averaged(members).log_odds(features), expected, atol=1e-5)


def test_it_learns_as_well_as_scikit_learn():
    (features, positive), (unseen, truth) = interacting(4000, 0), interacting(4000, 1)
    oracle = HistGradientBoostingClassifier(max_iter=40, max_depth=3).fit(features, positive)
    loss = log_loss(truth, expit(fit(features, positive).log_odds(unseen)))
    assert loss < 1.02 * log_loss(truth, oracle.predict_proba(unseen))


def test_weights_count_as_repeated_rows():
    trees = fit([[0], [0], [1], [1]], [True, False] * 2, weights=np.array([90, 10, 20, 80]))
    assert_allclose(expit(trees.log_odds(np.array([[0], [1]]))), [0.9, 0.2], atol=1e-3)


def test_offsets_undo_the_sampling_of_negatives():
    # Both kinds look even, but the negatives of the second are one in a hundred.
    features, rates = np.repeat([[0], [1]], 100, axis=0), np.repeat([1, 0.01], 100)
    trees = fit(features, [True, False] * 100, offsets=-np.log(rates))
    assert_allclose(np.exp(trees.log_odds(np.array([[0], [1]]))), [1, 0.01], rtol=0.01)


def test_a_missing_value_and_a_rare_one_can_be_told_from_the_rest():
    features = np.concatenate([np.zeros(2000), [np.nan] * 10, [1] * 10, [2] * 10])[:, None]
    positive = np.isnan(features[:, 0]) | (features[:, 0] == 1)
    assert_array_equal(fit(features, positive).log_odds(features) > 0, positive)


@pytest.mark.parametrize("positive", [False, True])
def test_one_class_and_constant_features_give_finite_odds(positive):
    log_odds = fit(np.ones((5, 2)), [positive] * 5).log_odds(np.ones((1, 2)))
    assert np.isfinite(log_odds).all()
    assert (log_odds > 0) == positive


def test_threads_do_not_change_the_trees():
    examples, plan = interacting(21_000, 0), replace(QUICK, n_trees=4, feature_share=0.7)
    one, three = (fit(*examples, plan, threads) for threads in (1, 3))
    assert_array_equal(one.columns, three.columns)
    assert one.leaves.tobytes() == three.leaves.tobytes()


def test_what_would_be_read_out_of_bounds_is_refused():
    trees = random_trees(0)
    with pytest.raises(ValueError, match="rows of 5 features"):
        trees.log_odds(np.ones((3, 4)))
    with pytest.raises(ValueError, match="out of range"):
        check_fields(replace(trees, n_features=4), {})
    with pytest.raises(ValueError, match="do not fit"):
        check_fields(replace(trees, leaves=trees.leaves[:, :128]), {})
    with pytest.raises(ValueError, match="1 to 8 levels"):
        Boosting(depth=9)
