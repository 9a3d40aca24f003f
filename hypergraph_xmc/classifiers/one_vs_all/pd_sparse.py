"""`PDSparse`, trained by block coordinate ascent on the dual.

A block is the dual variables α of one example. They are non-negative for its true labels, and
non-positive for the false labels in its active set. They sum to 0, and the positive ones sum to at
most C. The weights are Xᵀα, soft-thresholded by the L1 penalty.

Each update takes an unconstrained gradient step, whose result is called `moved`, and projects it
onto these constraints. The projection subtracts a threshold, called `level`, and clips at 0.
"""

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array

from hypergraph_xmc.classifiers.one_vs_all.base import OneVsAll
from hypergraph_xmc.data.matrices import entry_rows, with_values
from hypergraph_xmc.data.rows import Rows, rows_of
from hypergraph_xmc.kernels.bisection import first_not_below
from hypergraph_xmc.kernels.jit import inline, kernel
from hypergraph_xmc.parallel.batches import batches
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.persistence.schema import stored
from hypergraph_xmc.runtime import progress
from hypergraph_xmc.runtime.setting_types import Count, Positive, Weight
from hypergraph_xmc.runtime.settings import setting, with_settings
from hypergraph_xmc.search.inner_products import largest_entries
from hypergraph_xmc.solvers.ridge import with_constant

_NEW_NEGATIVES = 8
_MOST_CELLS = 1 << 24


@stored("pd-sparse")
@with_settings
class PDSparse(OneVsAll):
    """A max-margin classifier that is sparse in both the primal and the dual (Yen et al., 2016).

    It minimises ½|W|² + l1 |W|₁ + C Σ max(0, 1 + n − p). For each example, p is the lowest score of
    a true label, and n is the highest score of a false one. Each round adds an example's hard
    negatives, which are its best-scoring false labels, to its active set. It then optimises the
    dual variables of that set and of the true labels.

    The paper searches for negatives at every step, on a sample of the features. This implementation
    searches exactly, once per round, and it averages the weights of all rounds.

    The `prior` setting is not in the paper either. When labels overlap too much to be separated,
    the loss ignores how frequent they are. The prior makes up for this by adding a multiple of each
    label's frequency to its bias.

    Example:
        >>> texts = ["red wine", "white wine", "rye bread", "white bread"]
        >>> model = PDSparse().fit(texts, ["drink", "drink", "food", "food"])
        >>> model.rank("sweet wine").named()[0][0][0]
        'drink'
    """

    C: Positive = setting(1.0, "The cost of errors.")
    l1: Weight = setting(0.01, "The weight of the L1 penalty.")
    max_iter: Count = setting(12, "The number of rounds of search and optimisation.")
    prior: bool = setting(
        True, "Whether to add label frequencies to the biases, scaled for the best training P@1."
    )

    def _fit(self, features: csr_array, labels: csr_array, random: Generator, pool: Pool) -> None:
        examples = with_constant(features)
        duals = csr_array(labels.shape, dtype=np.float32)
        count = min(_NEW_NEGATIVES, labels.shape[1])
        weights = None
        mean = csr_array((examples.shape[1], labels.shape[1]), dtype=np.float32)
        with progress.stage("training", self.max_iter) as report:
            for _ in range(self.max_iter):
                if weights is None:
                    negatives = random.integers(labels.shape[1], size=(labels.shape[0], count))
                else:
                    negatives = _hard_negatives(examples, labels, weights, count, pool)
                signs = _active_signs(labels, duals, negatives)
                duals, sums = self._optimised(examples, signs, duals, random)
                sums.data -= sums.data.clip(-self.l1, self.l1)
                sums.eliminate_zeros()
                weights = sums
                mean = mean + sums / np.float32(self.max_iter)
                report(1)
        self.weights_, self.biases_ = mean[:-1], mean[[-1]].toarray()[0]
        if self.prior:
            sample = random.permutation(labels.shape[0])[: 1 + _MOST_CELLS // labels.shape[1]]
            margins = (examples[sample] @ mean).toarray()
            self.biases_ += _best_prior(margins, labels[sample], labels.mean(axis=0))

    def _optimised(
        self, examples: csr_array, signs: csr_array, duals: csr_array, random: Generator
    ) -> tuple[csr_array, csr_array]:
        """Run one pass of ascent over the active set, and return the new duals α and Xᵀα."""
        values = duals[entry_rows(signs), signs.indices]
        # The kernel needs a stored entry for every sum that it may change, but a sparse product
        # drops zeros. A positive imaginary part keeps those entries, and is then discarded.
        marked = with_values(signs, values + 1j * random.uniform(1, 2, len(values)).astype("f4"))
        sums = (examples.T.tocsr() @ marked).sorted_indices()
        sums = with_values(sums, np.ascontiguousarray(sums.data.real, np.float32))
        work = np.empty(np.diff(signs.indptr).max())
        order = random.permutation(examples.shape[0])
        cost, shrink = float(self.C), float(self.l1)
        active = rows_of(signs)
        _ascend_blocks(rows_of(examples), active, values, rows_of(sums), cost, shrink, order, work)
        return with_values(signs, values), sums


def _active_signs(labels: csr_array, duals: csr_array, negatives: np.ndarray) -> csr_array:
    """Return the active set: +1 for a true label, and −1 for a new negative or one with a dual."""
    places = np.arange(len(negatives)).repeat(negatives.shape[1]), negatives.ravel()
    new = csr_array((np.ones(negatives.size, bool), places), labels.shape)
    return 2 * labels - (new + (duals < 0) + (labels > 0)).astype(np.float32)


def _best_prior(margins: np.ndarray, labels: csr_array, shares: np.ndarray) -> np.ndarray:
    rows = np.arange(len(margins))
    unit = (shares * margins.std() / shares.max()).astype(np.float32)
    priors = (factor * unit for factor in (0, 0.5, 1, 2, 4, 8, 16))
    return max(priors, key=lambda prior: labels[rows, (margins + prior).argmax(axis=1)].sum())


def _hard_negatives(
    examples: csr_array, labels: csr_array, weights: csr_array, count: int, pool: Pool
) -> np.ndarray:
    def search(rows: slice) -> np.ndarray:
        margins = (examples[rows] @ weights).toarray()
        margins[labels[rows].nonzero()] = -1e30
        return largest_entries(margins, count)[0]

    return np.concatenate(pool.map(search, batches(labels.shape[0], labels.shape[1], 1 << 21)))


@inline
def _mass(moved: np.ndarray, signs: np.ndarray, side: float, level: float) -> float:
    """Return the sum of |α| over the duals of sign `side`, after thresholding them at `level`."""
    total = 0.0
    for place, dual in enumerate(moved):
        total += max(0.0, side * (dual - level)) * (signs[place] == side)
    return total


@inline
def _level(moved: np.ndarray, signs: np.ndarray, up: float, down: float, goal: float) -> float:
    """Bisect for the level at which `up` × positive mass − `down` × negative mass is `goal`."""
    low = high = 0.0
    for dual in moved:
        low = min(low, dual - abs(goal))
        high = max(high, dual + abs(goal))
    for _ in range(22):
        level = (low + high) / 2
        balance = up * _mass(moved, signs, 1.0, level) - down * _mass(moved, signs, -1.0, level)
        low, high = (level, high) if balance > goal else (low, level)
    return (low + high) / 2


@inline
def _project(moved: np.ndarray, signs: np.ndarray, cost: float) -> None:
    upper = lower = _level(moved, signs, 1.0, 1.0, 0.0)
    if _mass(moved, signs, 1.0, upper) > cost:
        upper, lower = _level(moved, signs, 1.0, 0.0, cost), _level(moved, signs, 0.0, 1.0, -cost)
    for place, dual in enumerate(moved):
        moved[place] = max(0.0, dual - upper) if signs[place] > 0 else min(0.0, dual - lower)


@inline
def _place_of(sums: Rows, feature: int, label: int) -> np.uint64:
    start = sums.bounds[feature]
    return start + first_not_below(sums.columns[start : sums.bounds[feature + 1]], label)


@inline
def _margin(examples: Rows, row: int, sums: Rows, label: int, shrink: float) -> float:
    margin = 0.0
    for entry in range(examples.bounds[row], examples.bounds[row + 1]):
        total = sums.values[_place_of(sums, examples.columns[entry], label)]
        margin += examples.values[entry] * (total - min(max(total, -shrink), shrink))
    return margin


@kernel
def _ascend_blocks(
    examples: Rows,
    active: Rows,
    duals: np.ndarray,
    sums: Rows,
    cost: float,
    shrink: float,
    order: np.ndarray,
    work: np.ndarray,
) -> None:
    """Optimise each example's duals in turn. `active` holds their signs, and `sums` holds Xᵀα."""
    for row in order:
        first, last = active.bounds[row], active.bounds[row + 1]
        labels = active.columns[first:last]
        signs = active.values[first:last]
        own = duals[first:last]
        moved = work[: len(labels)]
        entries = range(examples.bounds[row], examples.bounds[row + 1])
        square = 0.0
        for entry in entries:
            square += examples.values[entry] ** 2
        for place, label in enumerate(labels):
            margin = _margin(examples, row, sums, label, shrink)
            moved[place] = own[place] + ((signs[place] > 0) - margin) / square
        _project(moved, signs, cost)
        for place, label in enumerate(labels):
            step = moved[place] - own[place]
            if step != 0:
                own[place] = moved[place]
                for entry in entries:
                    target = _place_of(sums, examples.columns[entry], label)
                    sums.values[target] += step * examples.values[entry]
