"""Weighted random walks (Perozzi et al., 2014)."""

import copy
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from hypergraph_xmc.data.partitions import of_groups
from hypergraph_xmc.embedding.sampling.alias import AliasTable, alias_table, draw
from hypergraph_xmc.embedding.sampling.schedule import Blocks
from hypergraph_xmc.kernels.jit import inline, kernel
from hypergraph_xmc.kernels.random_bits import below, random_bits

_NEGATIVE_POWER = 0.75
_INTERLEAVED_WALKS = 16


class _Choices(NamedTuple):
    """The steps that a walk can take from each row of a matrix, and their probabilities."""

    chances: AliasTable
    ends: np.ndarray

    @classmethod
    def of(cls, matrix: csr_array) -> "_Choices":
        return cls(alias_table(matrix.indptr, matrix.data), matrix.indices.astype("i4", copy=False))


class WalkSampler:
    """Samples random walks from an adjacency matrix, giving nodes as rows of `blocks`.

    With `hyperedges`, each step goes to one of the node's hyperedges and on to another member.
    """

    def __init__(
        self, adjacency: csr_array, blocks: Blocks, hyperedges: csr_array | None = None
    ) -> None:
        ways = adjacency if hyperedges is None else csr_array(hyperedges.T)
        self._steps = _Choices.of(ways)
        self._members = None if hyperedges is None else _Choices.of(hyperedges)
        self.strengths = ways @ np.ones(ways.shape[1])
        self._deal(np.arange(ways.shape[0]), blocks)

    def tied(self, cells: np.ndarray, blocks: Blocks) -> "WalkSampler":
        """Return a sampler of the same walks in which each cell (group of nodes) shares one row."""
        other = copy.copy(self)
        other._deal(cells, blocks)
        return other

    def _deal(self, cells: np.ndarray, blocks: Blocks) -> None:
        self.blocks, self.block_of = blocks, blocks.of_rows()
        self.is_tied = bool(cells.max() + 1 < len(cells))
        self._row_of = blocks.rows.take(cells, mode="clip")
        self._node_of = of_groups(np.arange(len(cells), dtype=np.int32), cells)[blocks.nodes]
        self.negative_weights = np.bincount(cells, self.strengths)[blocks.nodes] ** _NEGATIVE_POWER
        self.negatives = alias_table(blocks.bounds, self.negative_weights)

    def walks(self, starts: np.ndarray, length: int, seed: np.uint64) -> np.ndarray:
        """Return one walk of `length` rows from each start."""
        walks = np.empty((len(starts), length), np.int32)
        walks[:, 0] = self._node_of[starts]
        _continue_walks(walks, self._steps, self._members, seed)
        return self._row_of.take(walks)


@inline
def _other_member(members: _Choices, hyperedge: int, node: int, bits: np.uint64) -> int:
    """Draw a member other than `node`, by drawing from all but the last, which replaces it."""
    first, last = members.chances.bounds[hyperedge], members.chances.bounds[hyperedge + 1] - 1
    drawn = members.ends[first + below(bits, last - first)]
    return members.ends[last] if drawn == node else drawn


@kernel
def _continue_walks(
    walks: np.ndarray, steps: _Choices, members: _Choices | None, seed: np.uint64
) -> None:
    count, length = walks.shape
    # Several walks advance together, so that their cache misses overlap.
    for first in range(0, count, _INTERLEAVED_WALKS):
        for position in range(1, length):
            for walk in range(first, min(first + _INTERLEAVED_WALKS, count)):
                bits = random_bits(seed, walk * length + position)
                node = walks[walk, position - 1]
                reached = steps.ends[draw(steps.chances, node, bits)]
                if members is not None:
                    reached = _other_member(members, reached, node, random_bits(bits, 0))
                walks[walk, position] = reached
