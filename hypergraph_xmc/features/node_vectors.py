"""Converting node features of any kind and scale to dense vectors that can be compared."""

from collections.abc import Iterator

import numpy as np
import scipy
from scipy import sparse
from scipy.sparse import csr_array
from scipy.special import ndtri
from sklearn.utils.extmath import randomized_svd

from hypergraph_xmc.data.names import composed
from hypergraph_xmc.data.node_table import NodeFeatures, is_missing
from hypergraph_xmc.data.partitions import one_hot
from hypergraph_xmc.features.text import TextFeatures
from hypergraph_xmc.runtime import limits
from hypergraph_xmc.runtime.errors import InputError

DIRECTIONS = 128
# Non-negative columns that are filled in at most this share of the rows are treated as counts, such
# as word counts, if there are at least this many of them.
_FEWEST_COUNTS, _MOSTLY_ZERO = 20, 0.25
# An integer column with at most this many values may encode categories. Unless there are columns of
# counts, it is used both as a number and as a category.
_MOST_CODES = 50
_MOST_WORDS_IN_CATEGORY = 3


def vectors_of(features: NodeFeatures) -> np.ndarray:
    """Return a centred vector for each node. A node without features gets 0, which is the mean.

    Numbers are replaced by the normal scores of their ranks, categories by one-hot indicators, and
    texts and counts by TF-IDF. Each of these three groups is reduced to its principal components,
    and scaled so that its first component has variance 1.
    """
    known = features.take(np.flatnonzero(features.known))
    kinds = [_main_directions(matrix) for matrix in _encoded(known) if min(matrix.shape) > 0]
    vectors = np.zeros((len(features.known), sum(kind.shape[1] for kind in kinds)), np.float32)
    if kinds:
        vectors[features.known] = np.hstack(kinds)
    return vectors


def _encoded(features: NodeFeatures) -> Iterator[csr_array | np.ndarray]:
    from sklearn.feature_extraction.text import TfidfTransformer

    columns, nothing = features.table.values(), csr_array((len(features.known), 0))
    numbers = [
        csr_array(column[:, None], dtype=float) for column in columns if column.dtype != object
    ]
    counts, measures = _counts_and_measures(sparse.hstack([features.matrix, *numbers], "csr"))
    words = [column for column in columns if column.dtype == object]
    codes = [column for column in columns if _could_be_codes(column)] * (counts.shape[1] == 0)
    categories = [column for column in words if not _is_text(column)]
    terms = [_terms(column) for column in words if _is_text(column)]
    yield _normal_scores(measures)
    yield sparse.hstack([nothing, *map(_indicators, categories + codes)], "csr")
    weighted = TfidfTransformer(sublinear_tf=False).fit_transform(counts) if counts.nnz else nothing
    yield sparse.hstack([weighted, *terms], "csr")


def _counts_and_measures(matrix: csr_array) -> tuple[csr_array, np.ndarray]:
    used, places = np.unique(matrix.indices, return_inverse=True)
    matrix = csr_array((matrix.data, places, matrix.indptr), (matrix.shape[0], len(used)))
    is_rare = np.bincount(places, minlength=len(used)) <= _MOSTLY_ZERO * matrix.shape[0]
    is_count = is_rare & (np.bincount(places, matrix.data < 0, len(used)) == 0)
    if is_count.sum() < _FEWEST_COUNTS:
        is_count[:] = False
    limits.check_size(
        "feature values", matrix.shape[0] * int(np.sum(~is_count)), limits.DENSE_CELLS
    )
    counts = matrix[:, is_count]
    counts.data = np.log1p(np.nan_to_num(counts.data))
    return counts, matrix[:, ~is_count].toarray()


def _normal_scores(measures: np.ndarray) -> np.ndarray:
    """Return rank-based normal scores, which ignore units, skew and outliers. NaN becomes 0."""
    if not measures.size:
        return measures
    ranks = scipy.stats.rankdata(measures, axis=0, nan_policy="omit")
    return np.nan_to_num(ndtri((ranks - 0.5) / np.sum(~np.isnan(measures), axis=0).clip(1)))


def _could_be_codes(column: np.ndarray) -> bool:
    if column.dtype == object:
        return False
    values = np.unique(column[~is_missing(column)]).astype(float)
    return 2 < len(values) <= min(_MOST_CODES, len(column) / 5) and bool(np.all(values % 1 == 0))


def _is_text(column: np.ndarray) -> bool:
    cells = column[~is_missing(column)]
    is_long = sum(len(cell.split()) for cell in cells) > _MOST_WORDS_IN_CATEGORY * len(cells)
    is_listing = 2 * sum(";" in cell or "|" in cell for cell in cells) > len(cells)
    return is_long or is_listing or 2 * len(set(cells)) > len(cells)


def _indicators(column: np.ndarray) -> csr_array:
    spellings = [" ".join(composed(str(cell)).casefold().split()) for cell in column]
    values, codes = np.unique(np.array(spellings, object), return_inverse=True)
    return csr_array(one_hot(np.where(is_missing(column), -1, codes), len(values)).T)


def _terms(column: np.ndarray) -> csr_array:
    """Return a text column's TF-IDF, without terms that only one node has, such as names or ids."""
    try:
        terms = TextFeatures(min_examples=2).fit_transform([cell or "" for cell in column])
    except InputError:
        return csr_array((len(column), 0))
    return terms[:, np.bincount(terms.indices, minlength=terms.shape[1]) > 1]


def _main_directions(matrix: csr_array | np.ndarray) -> np.ndarray:
    """Return centred principal coordinates, of which the first has variance 1."""
    if matrix.shape[1] > DIRECTIONS + 1:
        left, values, _ = randomized_svd(matrix, DIRECTIONS + 1, n_iter=4, random_state=0)
        matrix = left * values
    dense = matrix.toarray() if isinstance(matrix, csr_array) else matrix
    centred = dense - dense.mean(axis=0)
    variances, axes = np.linalg.eigh(centred.T @ centred / len(centred))
    kept = np.flatnonzero(variances > max(1e-9 * variances[-1], 1e-12))[::-1][:DIRECTIONS]
    return centred @ axes[:, kept] / np.sqrt(max(variances[-1], 1e-12))
