"""Beam search down a forest of label trees, for one query at a time."""

import math
from typing import NamedTuple

import numpy as np

from hypergraph_xmc.data.rows import Rows
from hypergraph_xmc.kernels import heap
from hypergraph_xmc.kernels.bisection import first_not_below
from hypergraph_xmc.kernels.jit import inline, kernel

# How a node's margin becomes a probability.
HINGE, LOGISTIC, NORMALISED = range(3)


class Forest(NamedTuple):
    """The nodes of several trees in one numbering. Siblings are adjacent columns of `weights`."""

    roots: np.ndarray
    first_children: np.ndarray
    child_counts: np.ndarray
    labels: np.ndarray
    weights: Rows
    biases: np.ndarray
    link: int


class Beams(NamedTuple):
    """Working memory: heaps for this level, the next, and a tree's leaves; then plain lists."""

    scores: np.ndarray
    nodes: np.ndarray
    leaf_scores: np.ndarray
    leaves: np.ndarray
    margins: np.ndarray
    starts: np.ndarray


def allocate_beams(forest: Forest, width: int, count: int, fan_out: int, features: int) -> Beams:
    """Allocate for beams of `width`, `count` labels per tree, and queries of so many features."""
    scores, nodes = np.empty((2, width), np.float32), np.empty((2, width), np.int32)
    shape = len(forest.roots), count
    leaf_scores, leaves = np.empty(shape, np.float32), np.empty(shape, np.int32)
    margins = np.empty(fan_out, np.float32)
    return Beams(scores, nodes, leaf_scores, leaves, margins, np.empty(features, np.uint64))


@inline
def _child_margins(
    forest: Forest, node: int, columns: np.ndarray, values: np.ndarray, beams: Beams
) -> None:
    first = np.uint64(forest.first_children[node])
    weights = forest.weights
    margins = beams.margins[: forest.child_counts[node]]
    for child in range(len(margins)):
        margins[child] = forest.biases[first + np.uint64(child)]
    # All searches come first, so that their cache misses overlap.
    for term, feature in enumerate(columns):
        start, stop = weights.bounds[feature], weights.bounds[feature + 1]
        beams.starts[term] = start + first_not_below(weights.columns[start:stop], first)
    for term, feature in enumerate(columns):
        for entry in range(beams.starts[term], weights.bounds[feature + 1]):
            child = weights.columns[entry] - first
            if child >= np.uint64(len(margins)):
                break
            margins[child] += values[term] * weights.values[entry]


@inline
def _to_log_probabilities(margins: np.ndarray, link: int) -> None:
    total = 0.0
    for child, margin in enumerate(margins):
        if link == HINGE:
            margins[child] = -(max(np.float32(0), np.float32(1) - margin) ** 2)
        else:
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
    heap.clear(beams.scores[0], beams.nodes[0])
    beams.scores[0, 0], beams.nodes[0, 0] = 0, forest.roots[tree]
    while beams.nodes[level, 0] != heap.NOTHING:
        next_scores, next_nodes = beams.scores[1 - level], beams.nodes[1 - level]
        heap.clear(next_scores, next_nodes)
        for place, node in enumerate(beams.nodes[level]):
            reached = beams.scores[level, place]
            # Scores only fall along a path, so the rest of the beam cannot better the leaves.
            if node == heap.NOTHING or reached < leaf_scores[0]:
                break
            _child_margins(forest, node, columns, values, beams)
            gains = beams.margins[: forest.child_counts[node]]
            _to_log_probabilities(gains, forest.link)
            for offset, gain in enumerate(gains):
                child = forest.first_children[node] + offset
                if forest.labels[child] >= 0:
                    heap.offer(leaf_scores, leaves, reached + gain, forest.labels[child])
                else:
                    heap.offer(next_scores, next_nodes, reached + gain, np.int32(child))
        heap.sort_best_first(next_scores, next_nodes)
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
