"""Each method against a dense, direct solution of its own problem."""

import numpy as np
import pytest
from scipy import optimize, sparse
from sklearn.linear_model import Ridge as RidgeOracle
from sklearn.linear_model import orthogonal_mp
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

import hypergraph_xmc as hx
from hypergraph_xmc.classifiers import CPLST, LEML, DiSMEC, PDSparse
from hypergraph_xmc.classifiers.low_rank.compressed_sensing import matching_pursuit
from hypergraph_xmc.classifiers.neighbours import sleec
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.solvers import ridge
from tests.samples import topical

X, Y = topical()
DENSE, TRUTH = np.column_stack([normalize(X.toarray()), np.ones(240)]), Y.toarray()


def all_scores(model, features=X):
    ranking = model.rank(features, 10**6)
    return np.take_along_axis(ranking.scores, np.argsort(ranking.labels), axis=1)


@pytest.mark.parametrize("factored", [0, 1000])
def test_ridge_matches_scikit_learn(monkeypatch, factored):
    monkeypatch.setattr(ridge, "_MOST_FEATURES_TO_FACTOR", factored)
    found = ridge.Ridge(sparse.csr_array(normalize(X)), 2.0, Pool()).solve(TRUTH)
    np.testing.assert_allclose(
        found, RidgeOracle(2.0, fit_intercept=False).fit(DENSE, TRUTH).coef_.T, atol=2e-3
    )


def test_dismec_is_a_pruned_linear_svm_per_label():
    expected = LinearSVC(fit_intercept=False).fit(DENSE, TRUTH[:, 3]).decision_function(DENSE)
    np.testing.assert_allclose(all_scores(DiSMEC(prune=0).fit(X, Y))[:, 3], expected, atol=0.1)
    assert np.abs(DiSMEC(prune=0.2).fit(X, Y).weights_.data).min() > 0.2


def test_pd_sparse_reaches_the_optimum_of_its_objective():
    features, labels = topical(20, 3, words_per_label=2)
    dense, truth = (
        np.column_stack([normalize(features.toarray()), np.ones(20)]),
        labels.toarray() > 0,
    )
    pairs = np.array(
        [
            (row, p, n)
            for row in range(20)
            for p in range(3)
            for n in range(3)
            if truth[row, p] > truth[row, n]
        ]
    ).T

    def shortfalls(weights):
        margins = dense @ weights.reshape(7, 3)
        return 1 + margins[pairs[0], pairs[2]] - margins[pairs[0], pairs[1]]

    def objective(weights, slacks):
        return weights @ weights / 2 + 0.1 * np.abs(weights).sum() + slacks.sum()

    # The variables are the weights' positive and negative parts, and a slack per example.
    best = optimize.minimize(
        lambda v: np.sum((v[:21] - v[21:42]) ** 2) / 2 + 0.1 * v[:42].sum() + v[42:].sum(),
        np.zeros(62),
        bounds=[(0, None)] * 62,
        constraints={
            "type": "ineq",
            "fun": lambda v: v[42:][pairs[0]] - shortfalls(v[:21] - v[21:42]),
        },
    )
    model, slacks = PDSparse(l1=0.1, max_iter=300, prior=False).fit(features, labels), np.zeros(20)
    weights = np.append(model.weights_.toarray(), model.biases_)
    np.maximum.at(slacks, pairs[0], shortfalls(weights))
    assert objective(weights, slacks) == pytest.approx(best.fun, rel=0.01)


@pytest.mark.parametrize("conditional", [True, False])
def test_cplst_projects_on_the_papers_directions(conditional):
    labels = np.repeat(TRUTH[:, :3], [6, 4, 2], axis=1)
    labels = np.column_stack([labels, np.random.default_rng(0).random((240, 2)) < 0.02])
    centred, hat = (
        labels - labels.mean(axis=0),
        DENSE @ np.linalg.solve(DENSE.T @ DENSE + np.eye(73), DENSE.T),
    )
    vectors = np.linalg.eigh(centred.T @ (hat @ centred if conditional else centred))[1][:, -3:]
    expected = hat @ centred @ vectors @ vectors.T + labels.mean(axis=0)
    np.testing.assert_allclose(
        all_scores(CPLST(n_components=3, conditional=conditional).fit(X, labels)),
        expected,
        atol=2e-3,
    )


def test_leml_with_everything_observed_is_plain_leml_and_missing_labels_do_not_count_as_absent():
    full, plain = (
        LEML(max_iter=20).fit(X, Y, observed=np.ones_like(TRUTH)),
        LEML(max_iter=20).fit(X, Y),
    )
    np.testing.assert_allclose(all_scores(full), all_scores(plain), atol=0.02)
    seen = np.random.default_rng(0).random(TRUTH.shape) < 0.5
    aware, naive = LEML().fit(X, TRUTH * seen, observed=seen), LEML().fit(X, TRUTH * seen)
    assert np.mean((all_scores(aware) - TRUTH) ** 2) < 0.8 * np.mean(
        (all_scores(naive) - TRUTH) ** 2
    )


def test_matching_pursuit_matches_scikit_learn():
    random = np.random.default_rng(0)
    sensors, signal = normalize(random.standard_normal((200, 80))), np.zeros(200)
    signal[[3, 50, 199]] = 1, 0.8, 0.5
    measured = signal @ sensors + random.normal(0, 0.01, 80)
    expected = orthogonal_mp(sensors.T, measured, n_nonzero_coefs=3)
    found = matching_pursuit(measured[None], sensors, 3)[0]
    np.testing.assert_allclose(found[expected != 0], expected[expected != 0], atol=1e-4)
    assert np.argsort(-found)[:3].tolist() == [3, 50, 199]


def test_singular_value_projection_fits_the_known_entries(monkeypatch):
    monkeypatch.setattr(sleec, "_PROJECTIONS", 60)
    random = np.random.default_rng(0)
    points, known = random.random((60, 3)), np.triu(random.random((60, 60)) < 0.7)
    found = sleec.completed(
        sparse.csr_array(points @ points.T * (known | known.T), dtype="f4"), 3, random
    )
    assert np.abs(found @ found.T - points @ points.T)[known].mean() < 0.02


@pytest.mark.parametrize("kind", [DiSMEC, CPLST])
def test_approximate_search_finds_most_labels_and_all_when_it_reads_every_cell(kind):
    features, labels = topical(1500, 400, words_per_label=1)
    model = kind().fit(features, labels)
    exact = model.rank(features[:200])
    assert (
        np.mean(
            model.set_params(search="approximate").rank(features[:200]).labels[:, 0]
            == exact.labels[:, 0]
        )
        > 0.8
    )
    np.testing.assert_allclose(
        model.set_params(probes=100).rank(features[:200]).scores, exact.scores, atol=1e-5
    )
    assert isinstance(model.set_params(probes=1).rank(features[:2], 400), hx.Ranking)


def test_the_sparse_part_of_robustxml_finds_what_a_low_rank_misses():
    train, test = topical(600, 40, words_per_label=3), topical(300, 40, 1, words_per_label=3)
    robust, plain = (
        hx.classifiers.RobustXML(n_components=4, l1=l1).fit(*train) for l1 in (0.1, 10.0)
    )
    assert plain.tail_weights_.nnz == 0
    assert robust.score(*test) > plain.score(*test) + 0.2


def test_hashed_search_reads_few_labels_and_finds_most_of_the_best():
    train, queries = topical(1500, 400, words_per_label=2), topical(200, 400, 1, 2)[0]
    model = hx.classifiers.LEML(n_components=64, max_iter=2).fit(*train)
    exact, scores = model.rank(queries, 1), model.decision_function(queries)
    found = model.set_params(search="lsh", probes=1).rank(queries, 15)
    assert np.mean(found.labels[:, 0] == exact.labels[:, 0]) > 0.95
    np.testing.assert_allclose(found.scores, np.take_along_axis(scores, found.labels, 1), atol=1e-5)


@pytest.mark.parametrize("search", ["approximate", "lsh"])
def test_a_model_too_large_for_an_index_searches_exactly(search, monkeypatch):
    monkeypatch.setattr("hypergraph_xmc.classifiers.one_vs_all.base._MOST_DENSE_WEIGHTS", 10)
    features, labels = topical(60)
    model = hx.classifiers.DiSMEC(search=search).fit(features, labels)
    with pytest.warns(UserWarning, match="exact search is used instead"):
        found = model.rank(features).scores
    np.testing.assert_array_equal(found, model.set_params(search="exact").rank(features).scores)
