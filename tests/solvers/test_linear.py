import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from hypergraph_xmc.data.rows import rows_of, unit_rows
from hypergraph_xmc.solvers.linear import LinearSolver, weight_matrix
from hypergraph_xmc.solvers.ridge import gram_product
from tests.samples import topical

LIBLINEAR = {
    "squared-hinge": lambda cost: LinearSVC(C=cost, tol=1e-8, max_iter=10**5),
    "logistic": lambda cost: LogisticRegression(C=cost, solver="liblinear", tol=1e-8),
}


@pytest.mark.parametrize("cost", [0.3, 10])
@pytest.mark.parametrize("loss", LIBLINEAR)
def test_the_solution_is_liblinears(loss, cost):
    features, labels = topical(400, 19)
    features, importances = unit_rows(features), np.linspace(0.5, 2, 400)
    solver, seed = LinearSolver(loss, cost, 0, 1e-5, 5000), np.uint64(0)
    found = solver.solve(
        rows_of(features), 114, np.arange(400), labels.T.tocsr(), seed, importances
    )
    weights = weight_matrix(found, 114).toarray()
    for label in (0, 15, 18):
        oracle = LIBLINEAR[loss](cost).fit(features, labels.toarray()[:, label], importances)
        np.testing.assert_allclose(weights[:, label], oracle.coef_[0], atol=2e-3)
        assert found.biases[label] == pytest.approx(oracle.intercept_[0], abs=2e-3)


@pytest.mark.parametrize("count", [1, 16])
def test_the_gram_product_is_that_of_the_dense_matrices(count):
    random = np.random.default_rng(0)
    features, weights = random.normal(size=(9, 7)).clip(0), random.normal(size=(7, count))
    found = gram_product(rows_of(sparse.csr_array(features)), weights)
    np.testing.assert_allclose(found, features.T @ features @ weights, atol=1e-5)
