import networkx as nx
import numba
import numpy as np
import pytest
from numpy.testing import assert_allclose

import hypergraph_xmc as hx
from hypergraph_xmc.embedding.sampling.alias import alias_table, draw
from hypergraph_xmc.embedding.sampling.pairs import Chunk, Pairing
from hypergraph_xmc.embedding.sampling.schedule import (
    Blocks,
    deal_blocks,
    one_table_rounds,
    turns_of,
    two_table_rounds,
)
from hypergraph_xmc.embedding.sampling.walks import WalkSampler
from hypergraph_xmc.kernels.random_bits import random_bits
from hypergraph_xmc.parallel.pool import Pool


def sampler_of(graph, bounds=None):
    nodes = np.arange(graph.n_nodes)
    return WalkSampler(graph.adjacency, Blocks(nodes, np.array(bounds or [0, len(nodes)])))


@numba.njit
def _draws(table, segment):
    return [draw(table, segment, random_bits(np.uint64(1), turn)) for turn in range(100_000)]


@pytest.mark.parametrize("seed", range(5))
def test_alias_tables_are_exact(seed):
    weights, bounds = (
        np.random.default_rng(seed).pareto(0.7, 60) + 1e-9,
        np.array([0, 1, 25, 25, 60]),
    )
    table = alias_table(bounds, weights)
    mass = table.keep + np.bincount(table.alias, 1 - table.keep, 60)
    for segment in np.split(np.arange(60), bounds[1:-1]):
        assert_allclose(
            mass[segment], len(segment) * weights[segment] / weights[segment].sum(), atol=1e-5
        )


def test_walks_follow_weights_and_every_step_is_an_edge():
    star = hx.load_graph([(0, 1, 100), (0, 2, 1), (0, 3, 1)])
    walks = sampler_of(star).walks(np.zeros(3000, int), 40, np.uint64(0))
    assert not walks[:, ::2].any()
    shares = np.bincount(walks[:, 1::2].ravel()) / walks[:, 1::2].size
    assert_allclose(shares, np.array([0, 100, 1, 1]) / 102, atol=0.002)


def test_negatives_follow_the_degree_to_the_three_quarters():
    graph = hx.load_graph("karate")
    expected = graph.adjacency.sum(axis=1) ** 0.75
    drawn = np.bincount(_draws(sampler_of(graph).negatives, 0))
    assert_allclose(drawn / drawn.sum(), expected / expected.sum(), atol=0.003)


@pytest.mark.parametrize(("length", "window"), [(20, 4), (3, 9)])
def test_pairs_lie_in_their_buckets_at_the_right_gaps(length, window):
    # On a one-way ring, the gap between two nodes is their gap along the walk.
    ring = hx.load_graph(nx.cycle_graph(100, nx.DiGraph))
    sampler = sampler_of(ring, [0, 25, 50, 75, 100])
    pairs = Chunk(np.arange(4000) % 100, Pairing(length, window), 0).pairs(sampler, Pool(2))
    for bucket in np.ndindex(4, 4):
        assert (pairs[bucket] // 25 == bucket).all()
    gaps = np.abs((np.diff(pairs.pairs)[:, 0] + 50) % 100 - 50)
    reach = np.arange(1, min(window, length - 1) + 1)
    expected = 2 * (length - reach) * (window + 1 - reach) / window
    assert_allclose(np.bincount(gaps) / 4000, [0, *expected], rtol=0.03)
    assert Pairing(length, window).pairs_per_walk == pytest.approx(expected.sum())


@pytest.mark.parametrize(("length", "window"), [(20, 4), (3, 9)])
def test_thinned_pairs_are_few_and_have_the_chances_of_all_pairs(length, window):
    sampler = sampler_of(hx.load_graph(nx.cycle_graph(100, nx.DiGraph)), [0, 25, 50, 75, 100])
    every, thinned = (
        Chunk(np.arange(20_000) % 100, Pairing(length, window, thin), 0).pairs(sampler, Pool(2))
        for thin in (False, True)
    )
    assert len(thinned.pairs) == 20_000 * (length // 2 * 2)
    assert all((thinned[bucket] // 25 == bucket).all() for bucket in np.ndindex(4, 4))
    shares = [
        np.bincount((np.diff(found.pairs)[:, 0] + 10) % 100) / len(found.pairs)
        for found in (every, thinned)
    ]
    assert_allclose(*shares, atol=0.006)


@pytest.mark.parametrize("thinned", [False, True])
def test_the_parts_of_a_chunk_draw_its_pairs_between_them(thinned):
    sampler = sampler_of(hx.planted_graph(100, 400, 2), [0, 25, 50, 75, 100])
    chunk = Chunk(np.arange(103) % 100, Pairing(10, 3, thinned), 5)
    every, parts = chunk.pairs(sampler, Pool()), chunk.divided(4, 2)
    assert [len(part.starts) for part in parts] == [52, 51]
    drawn = [part.pairs(sampler, Pool()).of_blocks(2, 4) for part in parts]
    joined = np.concatenate([one[i, j] for i in range(4) for j in range(4) for one in drawn])
    assert len(joined) > 0
    np.testing.assert_array_equal(joined, every.pairs[every.pairs[:, 0] >= 50])


def test_tied_nodes_share_the_row_of_their_cell():
    ring = hx.load_graph(nx.cycle_graph(6, nx.DiGraph))
    tied = sampler_of(ring).tied(
        np.array([0, 0, 0, 1, 1, 2]), Blocks(np.array([2, 0, 1]), np.array([0, 3]))
    )
    assert tied.walks(np.array([0]), 7, np.uint64(0)).tolist() == [[0, 1, 1, 1, 2, 2, 0]]
    assert_allclose(tied.negative_weights, np.array([1, 3, 2]) ** 0.75)


@pytest.mark.parametrize("one_table", [False, True])
@pytest.mark.parametrize("groups", [1, 2, 4])
def test_each_block_meets_its_buckets_in_one_order_among_any_groups(groups, one_table):
    def courses(groups):
        buckets = np.concatenate([turn.buckets for turn in turns_of(8, groups, one_table)])
        sides = [slice(None)] if one_table else [slice(1), slice(1, 2)]
        return [
            buckets[(buckets[:, side] == block).any(axis=1)].tolist()
            for side in sides
            for block in range(8)
        ]

    assert courses(groups) == courses(8)


@pytest.mark.parametrize("count", [1, 2, 8, 32])
def test_rounds_cover_each_bucket_once_and_share_no_block(count):
    for rounds in (one_table_rounds(count), two_table_rounds(count)):
        assert sorted(bucket for buckets in rounds for bucket in buckets) == list(
            np.ndindex(count, count)
        )
        assert all(
            len(set(side)) == len(side) for buckets in rounds for side in zip(*buckets, strict=True)
        )
    for buckets in one_table_rounds(count):
        assert len(set().union(*buckets)) == sum(len(set(bucket)) for bucket in buckets)


def test_blocks_hold_equal_work():
    strengths = np.random.default_rng(0).geometric(0.1, 9000)
    blocks = deal_blocks(strengths, np.random.default_rng(0))
    work = np.add.reduceat(strengths[blocks.nodes], blocks.bounds[:-1])
    assert blocks.count == 8
    assert work.max() / work.min() < 1.02
