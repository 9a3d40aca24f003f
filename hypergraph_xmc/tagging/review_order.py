"""The order in which examples teach a model most, if a person labels them."""

import heapq

import numpy as np
from scipy.sparse import csr_array

from hypergraph_xmc.data.rows import unit_rows
from hypergraph_xmc.features.content import Content
from hypergraph_xmc.features.text import TextFeatures
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.runtime.errors import InputError
from hypergraph_xmc.search.sparse_products import heaviest_per_row, top_products

_NEIGHBOURS, _MOST_COMPARED, _MOST_TERMS, _MOST_CHARACTERS = 20, 10_000, 64, 5000


def review_order(
    content: Content, scores: np.ndarray, text: TextFeatures | None, pool: Pool
) -> np.ndarray:
    """Order some examples, given the descending probabilities of each one's best labels.

    The least certain alone are mostly oddities and copies of each other. So each next example is
    the one that stands for the most uncertainty among those that none before it resembles. This is
    greedy facility location, as in Wei et al. (2015), with weights in place of their filter.
    """
    best, second = np.pad(scores, ((0, 0), (0, 1)))[:, :2].T
    doubts = 1 - (best - second)
    order = np.argsort(-doubts, kind="stable")
    head = order[:_MOST_COMPARED]
    if len(head) > 2 and (rows := _rows(content, head, text)) is not None:
        cosines = top_products(rows, csr_array(rows.T), _NEIGHBOURS, pool)
        order[: len(head)] = head[_greedy_cover(cosines * cosines, doubts[head])]
    return order


def _rows(content: Content, chosen: np.ndarray, text: TextFeatures | None) -> csr_array | None:
    """Describe the examples by their own terms, since the new ones are those that matter."""
    if not isinstance(content, tuple):
        rows = csr_array(content[chosen], dtype=np.float32)
    else:
        own = TextFeatures(analyzer=text and text.analyzer_, min_examples=2)
        try:
            rows = own.fit_transform([content[row][:_MOST_CHARACTERS] for row in chosen])
        except InputError:  # No text has a word.
            return None
    return unit_rows(heaviest_per_row(rows, _MOST_TERMS))


def _greedy_cover(likeness: csr_array, weights: np.ndarray) -> list[int]:
    """Order the rows by their gains. A gain can only fall, so it is renewed only at the top."""
    covered, bounds, order = np.zeros(len(weights)), likeness.indptr.tolist(), []
    heap = list(zip((-(likeness @ weights)).tolist(), range(len(weights)), strict=True))
    heapq.heapify(heap)
    while heap:
        row = heapq.heappop(heap)[1]
        own = slice(bounds[row], bounds[row + 1])
        others, shares = likeness.indices[own], likeness.data[own]
        gain = float(np.maximum(shares - covered[others], 0) @ weights[others])
        if heap and gain < -heap[0][0]:
            heapq.heappush(heap, (-gain, row))
        else:
            covered[others] = np.maximum(covered[others], shares)
            order.append(row)
    return order
