"""Beam search down a forest of label trees, for one query at a time."""

import math
from typing import NamedTuple

import numpy as np

from hypergraph_xmc.data.rows import Rows
from hypergraph_xmc.kernels import heap
from hypergraph_xmc.kernels.bisection import first_not_below
from hypergraph_xmc.kernels.jit import inline, kernel
from hypergraph_xmc.kernels.tiles import prefetch

# How a node's margin becomes a probability.
HINGE, LOGISTIC, NORMALISED = range(3)


class Forest(NamedTuple):
    """The arrays of `Families` and of `NodeWeights`, with each node's bias and the link."""

    roots: np.ndarray
    firsts: np.ndarray
    sizes: np.ndarray
    below: np.ndarray
    bounds: np.ndarray
    families: np.ndarray
    starts: np.ndarray
    places: np.ndarray
    values: np.ndarray
    scales: np.ndarray
    biases: np.ndarray
    link: int


class Beams(NamedTuple):
    """Working memory: heaps for this level, the next, and a tree's leaves; then plain lists."""

    scores: np.ndarray
    families: np.ndarray
    leaf_scores: np.ndarray
    leaves: np.ndarray
    margins: np.ndarray
    hits: np.ndarray


def allocate_beams(forest: Forest, width: int, count: int, fan_out: int, features: int) -> Beams:
    """Allocate for beams of `width`, `count` labels per tree, and queries of so many features."""
    scores, families = np.empty((2, width), np.float32), np.empty((2, width), np.int32)
    shape = len(forest.roots), count
    leaf_scores, leaves = np.empty(shape, np.float32), np.empty(shape, np.int32)
    margins, hits = np.zeros(fan_out, np.float32), np.empty((features + 1, 2), np.uint64)
    return Beams(scores, families, leaf_scores, leaves, margins, hits)


@inline
def _find_runs(forest: Forest, family: int, columns: np.ndarray, hits: np.ndarray) -> int:
    """List the terms that have weights in a family, each with its run, and return their number."""
    count = 0
    for term, feature in enumerate(columns):
        start, stop = np.uint64(forest.bounds[feature]), np.uint64(forest.bounds[feature + 1])
        if start < stop:
            run = start + first_not_below(forest.families[start : stop - np.uint64(1)], family)
            hits[count, 0], hits[count, 1] = term, run
            count += forest.families[run] == family
            prefetch(forest.starts, run)
    return count


@inline
def _family_margins(
    forest: Forest, family: int, columns: np.ndarray, values: np.ndarray, beams: Beams
) -> None:
    nodes = slice(forest.firsts[family], forest.firsts[family] + forest.sizes[family])
    margins, biases, scales = beams.margins, forest.biases[nodes], forest.scales[nodes]
    for place in range(len(biases)):
        margins[place] = biases[place] / scales[place]
    # All searches come first, and then all loads, so that their cache misses overlap.
    hits = beams.hits[: _find_runs(forest, family, columns, beams.hits)]
    for hit in range(len(hits)):
        prefetch(forest.places, np.uint64(forest.starts[hits[hit, 1]]))
        prefetch(forest.values, np.uint64(forest.starts[hits[hit, 1]]))
    for hit in range(len(hits)):
        value, run = values[hits[hit, 0]], hits[hit, 1]
        start, stop = forest.starts[run], forest.starts[run + np.uint64(1)]
        for entry in range(np.uint64(start), np.uint64(stop)):
            margins[forest.places[entry]] += value * np.float32(forest.values[entry])
    for place in range(len(scales)):
        margins[place] *= scales[place]


@inline
def _to_log_probabilities(margins: np.ndarray, link: int) -> None:
    if link == HINGE:
        for child in range(len(margins)):
            margins[child] = -(max(np.float32(0), np.float32(1) - margins[child]) ** 2)
        return
    total = 0.0
    for child, margin in enumerate(margins):
        margins[child] = min(margin, 0) - math.log1p(math.exp(-abs(margin)))
        total += math.exp(margins[child]) if link == NORMALISED else 0.0
    for child in range(len(margins) if link == NORMALISED else 0):
        margins[child] -= math.log(total + 1e-300)


@inline
def _search_tree(
    forest: Forest, tree: int, columns: np.ndarray, values: np.ndarray, beams: Beams
) -> None:
    leaf_scores = beams.leaf_scores[tree]
    leaves = beams.leaves[tree]
    level = 0
    heap.clear(leaf_scores, leaves)
    heap.clear(beams.scores[0], beams.families[0])
    beams.scores[0, 0], beams.families[0, 0] = 0, forest.below[forest.roots[tree]]
    while beams.families[level, 0] != heap.NOTHING:
        next_scores, next_families = beams.scores[1 - level], beams.families[1 - level]
        heap.clear(next_scores, next_families)
        for place, family in enumerate(beams.families[level]):
            reached = beams.scores[level, place]
            # Scores only fall along a path, so the rest of the beam cannot better the leaves.
            if family == heap.NOTHING or reached < leaf_scores[0]:
                break
            _family_margins(forest, family, columns, values, beams)
            gains = beams.margins[: forest.sizes[family]]
            _to_log_probabilities(gains, forest.link)
            children = forest.below[forest.firsts[family] :]
            for child in range(len(gains)):
                score, below = reached + gains[child], children[child]
                if below < 0:
                    heap.offer(leaf_scores, leaves, score, np.int32(-1 - below))
                else:
                    heap.offer(next_scores, next_families, score, below)
        heap.sort_best_first(next_scores, next_families)
        level = 1 - level


@kernel
def search_forest(
    forest: Forest,
    queries: Rows,
    beams: Beams,
    totals: np.ndarray,
    scores: np.ndarray,
    labels: np.ndarray,
) -> None:
    """Write each query's best labels, by their mean probability; one that a tree missed has 0.

    `totals` holds a zero per label.
    """
    for row in range(len(scores)):
        start, stop = queries.bounds[row], queries.bounds[row + 1]
        for tree in range(len(forest.roots)):
            columns, values = queries.columns[start:stop], queries.values[start:stop]
            _search_tree(forest, tree, columns, values, beams)
            for place, label in enumerate(beams.leaves[tree]):
                if label != heap.NOTHING:
                    totals[label] += max(math.exp(beams.leaf_scores[tree, place]), 1e-35)
        heap.clear(scores[row], labels[row])
        for tree in range(len(forest.roots)):
            for label in beams.leaves[tree]:
                if label != heap.NOTHING and totals[label] > 0:
                    mean = np.float32(totals[label] / len(forest.roots))
                    heap.offer(scores[row], labels[row], mean, label)
                    totals[label] = 0
        heap.sort_best_first(scores[row], labels[row])


@kernel
def gather_weights(
    forest: Forest, nodes: np.ndarray, columns: np.ndarray, hits: np.ndarray, found: np.ndarray
) -> None:
    """Write the weights of some features at some nodes into a nodes × features array of zeros."""
    for row, node in enumerate(nodes):
        family = np.int32(first_not_below(forest.firsts, node + 1)) - 1
        for term, run in hits[: _find_runs(forest, family, columns, hits)]:
            for entry in range(forest.starts[run], forest.starts[run + np.uint64(1)]):
                if forest.places[entry] == node - forest.firsts[family]:
                    found[row, term] = forest.values[entry] * forest.scales[node]
