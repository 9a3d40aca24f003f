"""Weighted random walks (Perozzi et al., 2014)."""

import copy
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from hypergraph_xmc.data.partitions import of_groups
from hypergraph_xmc.embedding.sampling.alias import (
    AliasTable,
    alias_table,
    kept_or_replaced,
    proposed,
)
from hypergraph_xmc.embedding.sampling.schedule import Blocks
from hypergraph_xmc.kernels.jit import inline, kernel
from hypergraph_xmc.kernels.random_bits import below, random_bits
from hypergraph_xmc.kernels.tiles import prefetch

_NEGATIVE_POWER = 0.75
# This many walks advance together, so that their cache misses overlap.
_INTERLEAVED_WALKS = 64


class _Choices(NamedTuple):
    """The steps that a walk can take from each row of a matrix, and their probabilities."""

    chances: AliasTable
    ends: np.ndarray

    @classmethod
    def of(cls, matrix: csr_array) -> "_Choices":
        return cls(alias_table(matrix.indptr, matrix.data), matrix.indices.astype("i4", copy=False))


class _Work(NamedTuple):
    """For each of the walks that advance together, its random bits and the step proposed to it."""

    bits: np.ndarray
    places: np.ndarray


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
        self.fill(walks := np.empty((len(starts), length), np.int32), starts, seed)
        return walks

    def fill(self, walks: np.ndarray, starts: np.ndarray, seed: np.uint64) -> None:
        """Do the same as `walks`, in a given array."""
        walks[:, 0] = self._node_of[starts]
        work = _Work(
            np.empty(_INTERLEAVED_WALKS, np.uint64), np.empty(_INTERLEAVED_WALKS, np.int64)
        )
        _continue_walks(walks, self._steps, self._members, self._row_of, seed, work)


@inline
def _other_member(members: _Choices, hyperedge: int, node: int, bits: np.uint64) -> int:
    """Draw a member other than `node`, by drawing from all but the last, which replaces it."""
    first, last = members.chances.bounds[hyperedge], members.chances.bounds[hyperedge + 1] - 1
    drawn = members.ends[first + below(bits, last - first)]
    return members.ends[last] if drawn == node else drawn


@inline
def _step(
    walks: np.ndarray, position: int, steps: _Choices, members: _Choices | None, work: _Work
) -> None:
    """Advance some walks by a step. Each loop prefetches what the next one reads."""
    chances, places, bits = steps.chances, work.places, work.bits
    for walk in range(len(walks)):
        places[walk] = place = proposed(chances, walks[walk, position - 1], bits[walk])
        prefetch(steps.ends, place)
        if len(chances.keep):
            prefetch(chances.keep, place)
            prefetch(chances.alias, place)
    for walk in range(len(walks)):
        reached = steps.ends[kept_or_replaced(chances, places[walk], bits[walk])]
        if members is not None:
            node = walks[walk, position - 1]
            reached = _other_member(members, reached, node, random_bits(bits[walk], 0))
        walks[walk, position] = reached
        prefetch(chances.bounds, reached)


@kernel
def _continue_walks(
    walks: np.ndarray,
    steps: _Choices,
    members: _Choices | None,
    row_of: np.ndarray,
    seed: np.uint64,
    work: _Work,
) -> None:
    """Walk on from the nodes in the first column, and turn all nodes into rows."""
    count, length = walks.shape
    for first in range(0, count, _INTERLEAVED_WALKS):
        own = walks[first : first + _INTERLEAVED_WALKS]
        for position in range(1, length):
            for walk in range(len(own)):
                work.bits[walk] = random_bits(seed, (first + walk) * length + position)
            _step(own, position, steps, members, work)
        for nodes in own:
            for position in range(length):
                nodes[position] = row_of[np.uint32(nodes[position])]
