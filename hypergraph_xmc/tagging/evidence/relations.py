"""Evidence from the label graph, which favours labels that go with the forest's best ones."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse
from scipy.sparse import csr_array

from hypergraph_xmc.classifiers.queries import Examples
from hypergraph_xmc.data.embedding import Embedding
from hypergraph_xmc.data.matrices import entries_where, entry_rows, without_diagonal
from hypergraph_xmc.data.rows import Rows, rows_of
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.persistence.schema import each, matrix, maybe, stored, values
from hypergraph_xmc.search.inner_products import Best
from hypergraph_xmc.search.sparse_products import best_products, largest_per_row, top_products
from hypergraph_xmc.tagging.evidence.source import Features, Proposal, as_rows, products_at

LEADING, _RELATIVES, _SUGGESTED = 12, 16, 8
# This shrinks the conditional probabilities of rare labels towards 0.
_PSEUDO_COUNT = 1.0
# The embedding was trained on the held-out examples too, so the point of a label with fewer
# examples than this would leak their answers to the re-ranker.
_FEWEST_FOR_DISTANCE = 5


@stored(
    "label-relations",
    links=each(matrix("labels", "labels")),
    points=maybe(values("labels", "dimensions", types=(np.float16,))),
)
@dataclass(frozen=True, eq=False)
class Relations:
    """How labels are related.

    Attributes:
        links: Labels × labels matrices, with a top-ranked label m in the row and a candidate l in
            the column. The first two hold P(l | m) and P(m | l) in training. If parents are known,
            three more tell whether l is a parent, a child or a sibling of m.
        points: Each label's direction in the embedding, or 0 for a rare label.
    """

    links: list[csr_array]
    points: np.ndarray | None

    @classmethod
    def of(
        cls,
        labels: csr_array,
        counts: np.ndarray,
        parents: csr_array | None,
        embedding: Embedding | None,
        fewest: int,
        pool: Pool,
    ) -> Self:
        """Relate the labels of some examples, by the pairs that at least `fewest` of them have.

        `counts` holds each label's number of examples, with any that came before these.
        """
        shares = sparse.diags_array(1 / (counts + _PSEUDO_COUNT), dtype=np.float32)
        by_label = csr_array(labels.T)
        pairs = (shares @ by_label, labels), (by_label, labels @ shares)
        links = [without_diagonal(top_products(*pair, _RELATIVES, pool)) for pair in pairs]
        for place, given in enumerate([entry_rows(links[0]), links[1].indices]):
            together = np.rint(links[place].data * (counts[given] + _PSEUDO_COUNT))
            links[place] = entries_where(links[place], together >= fewest)
        if parents is not None and parents.nnz:
            children = csr_array(parents.T)
            # The children of a parent share a total weight of 1, so that siblings in a huge family
            # count for little.
            shares = sparse.diags_array(1 / children.sum(axis=1).clip(1))
            shared = largest_per_row(shares @ children, _RELATIVES)
            links += [parents, children, without_diagonal(parents @ shared)]
        points = None if embedding is None else _directions(embedding, counts)
        return cls([link.astype(np.float32) for link in links], points)

    def after(self, earlier: Self, before: np.ndarray, counts: np.ndarray) -> Self:
        """Add the pairs of earlier examples, of which each label had `before` of its `counts`."""
        rescaled = sparse.diags_array(
            (before + _PSEUDO_COUNT) / (counts + _PSEUDO_COUNT), dtype=np.float32
        )
        first, second = (link.copy() for link in earlier.links[:2])
        for link in first, second:
            link.resize(rescaled.shape)
        sums = self.links[0] + rescaled @ first, self.links[1] + second @ rescaled
        links = [largest_per_row(csr_array(link), _RELATIVES) for link in sums]
        # The re-ranker reads as many features as it was trained with, even if no parent is left.
        links += self.links[2:] or [csr_array(rescaled.shape, dtype=np.float32)] * 3
        return type(self)(links[: len(earlier.links)], self.points)

    @property
    def prior(self) -> tuple[float, ...]:
        """Relations count only as far as the examples show that they help."""
        return (0.0,) * (3 + len(self.links) + (self.points is not None))

    @cached_property
    def _links(self) -> list[Rows]:
        return list(map(rows_of, self.links))

    @cached_property
    def _points(self) -> np.ndarray:
        return np.asarray(self.points, np.float32)

    def propose(self, examples: Examples, leading: Best) -> Proposal:
        """Suggest the labels that most often go with the likely ones."""
        labels, scores = (part[:, :LEADING] for part in leading)
        likely, width = as_rows(labels, scores), self.links[0].shape[0]
        totals = scores.sum(axis=1, keepdims=True) + 1e-6

        def features(candidates: np.ndarray) -> Features:
            sums = [products_at(likely, link, width, candidates) for link in self._links]
            found = [np.zeros_like(totals), *map(np.sqrt, sums), sums[0] / totals, np.log(totals)]
            if self.points is not None:
                centres = (scores / totals)[:, None] @ self._points[labels]
                found.append((self._points[candidates] @ centres.swapaxes(1, 2))[..., 0])
            return found

        return Proposal(best_products(likely, self._links[0], width, _SUGGESTED)[0], features)


def _directions(embedding: Embedding, counts: np.ndarray) -> np.ndarray:
    tangents = embedding.space.to_tangent(embedding.points)
    tangents = tangents * (counts >= _FEWEST_FOR_DISTANCE)[:, None]
    return (tangents / np.linalg.norm(tangents, axis=1, keepdims=True).clip(1e-9)).astype("f2")
