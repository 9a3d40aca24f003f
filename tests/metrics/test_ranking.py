import numpy as np
import pytest
from sklearn import metrics as oracle

import hypergraph_xmc as hx
from hypergraph_xmc import metrics

RANDOM = np.random.default_rng(0)
TRUTH = (RANDOM.random((80, 30)) < np.linspace(0.3, 0, 30)).astype(int)
TRUTH[0] = 0
SCORES = RANDOM.random((80, 30)) + 0.4 * TRUTH
RANKING, WEIGHTS = hx.Ranking.of_scores(SCORES, 10), metrics.inverse_propensities(TRUTH.sum(0), 80)


@pytest.mark.parametrize("k", [1, 3, 10])
def test_measures_of_rankings_match_their_definitions(k):
    top = RANKING.labels[:, :k]
    right, discounts = np.take_along_axis(TRUTH, top, 1), 1 / np.log2(np.arange(k) + 2)
    chosen = np.eye(30, dtype=int)[top].sum(axis=1)
    gains, best = right * WEIGHTS[top], -np.sort(-TRUTH * WEIGHTS)[:, :k]
    ideals = (-np.sort(-TRUTH)[:, :k] @ discounts).clip(1)
    assert [
        metrics.recall_at_k(TRUTH, RANKING, k),
        metrics.ndcg_at_k(TRUTH, RANKING, k),
        metrics.coverage_at_k(TRUTH, RANKING, k),
        metrics.psp_at_k(TRUTH, RANKING, k, WEIGHTS),
        metrics.psndcg_at_k(TRUTH, RANKING, k, WEIGHTS),
    ] == pytest.approx(
        [
            oracle.recall_score(TRUTH, chosen, average="samples", zero_division=0),
            oracle.ndcg_score(TRUTH, SCORES, k=k),
            (TRUTH * chosen).any(axis=0).sum() / TRUTH.any(axis=0).sum(),
            gains.sum() / best.sum(),
            np.sum(gains @ discounts / ideals) / np.sum(best @ discounts / ideals),
        ]
    )


def test_measures_of_sets_match_scikit_learn():
    chosen = SCORES > 0.995
    seen = np.flatnonzero(TRUTH.any(axis=0) | chosen.any(axis=0))
    assert metrics.hamming_loss(TRUTH, chosen) == pytest.approx(oracle.hamming_loss(TRUTH, chosen))
    assert metrics.micro_f1(TRUTH, chosen) == pytest.approx(
        oracle.f1_score(TRUTH, chosen, average="micro")
    )
    assert metrics.macro_f1(TRUTH, chosen) == pytest.approx(
        oracle.f1_score(TRUTH, chosen, average="macro", labels=seen)
    )


@pytest.mark.parametrize(("a", "b"), [(0.55, 1.5), (0.5, 0.4), (0.6, 2.6)])
def test_a_label_seen_once_weighs_the_log_of_the_corpus_size_whatever_a_and_b(a, b):
    once, often = metrics.inverse_propensities([1, 10**12], 5000, a, b)
    assert (once, often) == pytest.approx((np.log(5000), 1), abs=1e-3)


def test_propensities_match_the_published_ones(data):
    labels = hx.load_corpus(data / "xmc/eurlex4k-labels/trn_X_Y.txt").labels
    published = np.loadtxt(data / "xmc/eurlex4k-labels/inv_prop.txt")
    np.testing.assert_allclose(
        metrics.inverse_propensities(labels.sum(axis=0), labels.shape[0]), published, atol=5e-4
    )
