"""Weighted draws of edges, bucketed for the block schedule."""

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array

from hypergraph_xmc.embedding.sampling.alias import AliasTable, alias_table, draw
from hypergraph_xmc.embedding.sampling.schedule import Blocks, BucketedPairs
from hypergraph_xmc.kernels.jit import kernel
from hypergraph_xmc.kernels.random_bits import random_bits
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.runtime.seeds import task_seeds


class EdgeSampler:
    """Draws edges in chunks of `passes` passes. Each pass draws `quotas[i]` edges from node i."""

    def __init__(self, adjacency: csr_array, quotas: np.ndarray, passes: int) -> None:
        self._edges = alias_table(adjacency.indptr, adjacency.data)
        self._targets = adjacency.indices.astype(np.int32, copy=False)
        self._quotas = quotas.astype(np.int64)
        self._passes = passes
        self.node_count = len(quotas)
        self.chunk_size = passes * int(self._quotas.sum())

    def pairs(self, blocks: Blocks, random: Generator, pool: Pool) -> BucketedPairs:
        """Return one chunk, as pairs of the rows of `blocks`."""
        count = blocks.count
        quotas = self._quotas[blocks.nodes]
        block_of = blocks.of_rows()
        row_of = np.empty(len(quotas), np.int32)
        row_of[blocks.nodes] = np.arange(len(quotas))
        offsets = self._passes * np.concatenate([[0], np.cumsum(quotas)])[blocks.bounds]
        pairs = np.empty((offsets[-1], 2), np.int32)
        seeds = task_seeds(random, count)

        def fill(block: int) -> np.ndarray:
            rows = np.arange(*blocks.bounds[block : block + 2], dtype=np.int32)
            sources = np.tile(np.repeat(rows, quotas[rows]), self._passes)
            targets = np.empty_like(sources)
            sizes = np.zeros(count, np.int64)
            _draw_targets(blocks.nodes, sources, self._edges, self._targets, seeds[block], targets)
            _count_by_block(targets, row_of, block_of, sizes)
            starts = offsets[block] + np.cumsum(sizes) - sizes
            _place_by_block(sources, targets, block_of, starts.copy(), pairs)
            return starts

        starts = np.concatenate([*pool.map(fill, range(count)), [len(pairs)]])
        return BucketedPairs(pairs, starts, count)


@kernel
def _draw_targets(
    nodes: np.ndarray,
    sources: np.ndarray,
    edges: AliasTable,
    ends: np.ndarray,
    seed: np.uint64,
    targets: np.ndarray,
) -> None:
    for pair in range(len(sources)):
        targets[pair] = ends[draw(edges, nodes[sources[pair]], random_bits(seed, pair))]


@kernel
def _count_by_block(
    targets: np.ndarray, row_of: np.ndarray, block_of: np.ndarray, sizes: np.ndarray
) -> None:
    """Turn the targets from nodes into rows, and count them."""
    for pair in range(len(targets)):
        targets[pair] = row_of[targets[pair]]
        sizes[block_of[targets[pair]]] += 1


@kernel
def _place_by_block(
    sources: np.ndarray,
    targets: np.ndarray,
    block_of: np.ndarray,
    cursors: np.ndarray,
    pairs: np.ndarray,
) -> None:
    for pair in range(len(sources)):
        block = block_of[targets[pair]]
        pairs[cursors[block], 0], pairs[cursors[block], 1] = sources[pair], targets[pair]
        cursors[block] += 1
