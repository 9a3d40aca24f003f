"""Nearest training examples: those with similar labels, and their votes for a query's labels."""

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array

from hypergraph_xmc.data.matrices import entry_rows, with_values, without_diagonal
from hypergraph_xmc.data.rows import unit_rows
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.search.sparse_products import largest_per_row, top_products

_PAIRS_PER_EXAMPLE, _EXAMPLES_PER_HEAD_LABEL = 3000, 50


def usual_voters(labels: csr_array) -> int:
    """Return the default number of neighbours, which is small if labels are rare.

    Many neighbours would outvote a rare label.
    """
    most = min(80, 1 + labels.shape[0] // 4)
    return int(np.clip(6 * np.sqrt(labels.nnz / labels.shape[1]), 5, most))


def votes(neighbours: np.ndarray, labels: csr_array) -> np.ndarray:
    """Return each label's share among each row's neighbours, in which nearer ones weigh more.

    `neighbours` has the shape examples × ensemble members × k. The nearest come first, and missing
    ones are −1.
    """
    weights = _weights(neighbours)
    parts = (
        weights.ravel(),
        neighbours.ravel().clip(0),
        np.arange(len(weights) + 1) * weights[0].size,
    )
    return (csr_array(parts, (len(weights), labels.shape[0])) @ labels).toarray().clip(0, 1)


def sparse_votes(neighbours: np.ndarray, labels: csr_array) -> csr_array:
    """Return `votes` as a sparse matrix, in a time that does not grow with the labels."""
    weights, ballots = _weights(neighbours), labels[neighbours.ravel().clip(0)]
    shares = weights.ravel().repeat(np.diff(ballots.indptr))
    parts = shares, ballots.indices, ballots.indptr[:: weights[0].size].copy()
    totals = csr_array(parts, (len(weights), labels.shape[1]))
    totals.sum_duplicates()
    return with_values(totals, totals.data.clip(0, 1))


def _weights(neighbours: np.ndarray) -> np.ndarray:
    _, members, count = neighbours.shape
    weights = (neighbours >= 0) / (np.arange(count, dtype=np.float32) + 1 + count / 8)
    return weights / (members * weights.sum(axis=2, keepdims=True))


def label_neighbours(labels: csr_array, count: int, random: Generator, pool: Pool) -> csr_array:
    """Link each example to the `count` others whose label vectors have the highest cosine.

    Frequent labels would make too many pairs to compare. As in AnnexML, labels are therefore used
    from the rarest up, until their pairs of examples fill a budget. Each remaining label keeps a
    small random sample of its examples, so that an example with only frequent labels still gets
    neighbours.
    """
    units = unit_rows(labels)
    postings = units.T.tocsr()
    sizes = np.diff(postings.indptr).astype(np.int64)
    rarest_first = np.sort(sizes)
    pairs = np.cumsum(rarest_first * (rarest_first - 1) // 2)
    largest_affordable = rarest_first[pairs <= _PAIRS_PER_EXAMPLE * labels.shape[0]].max(initial=0)
    chances = np.where(sizes <= largest_affordable, 1, _EXAMPLES_PER_HEAD_LABEL / sizes.clip(1))
    draws = random.random(postings.nnz)
    kept = draws < chances[entry_rows(postings)]
    # The slight noise breaks ties at random.
    postings = with_values(postings, postings.data * kept * (1 + 1e-4 * draws))
    postings.eliminate_zeros()
    return largest_per_row(without_diagonal(top_products(units, postings, count + 1, pool)), count)


def drawn_neighbours(neighbours: csr_array, rows: np.ndarray, random: Generator) -> np.ndarray:
    """Return one neighbour of each row at random, or the row itself if it has none."""
    sizes = neighbours.indptr[rows + 1] - neighbours.indptr[rows]
    drawn = rows.copy()
    found = sizes > 0
    entries = neighbours.indptr[rows[found]] + random.integers(sizes[found])
    drawn[found] = neighbours.indices[entries]
    return drawn
