"""Beam search down a forest of label trees, for one query at a time.

A family is the children of one parent, and a run is the weights of one feature in one family, as in
`node_weights`. A term is a non-zero feature of the query.
"""

import math
from typing import NamedTuple

import numpy as np

from hypergraph_xmc.data.rows import Rows
from hypergraph_xmc.kernels import heap
from hypergraph_xmc.kernels.jit import inline, kernel
from hypergraph_xmc.kernels.tiles import prefetch

# How a node's margin becomes a probability.
HINGE, LOGISTIC, NORMALISED = range(3)
# This many families are looked up together, so that the processor can overlap their binary
# searches.
_GROUP = 16
# A tree's best labels seldom have a log-probability below this, so selection starts from it.
_USUAL_LOWEST = -16.0
_LOWEST = np.finfo(np.float32).min


class ForestArrays(NamedTuple):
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


class Hits(NamedTuple):
    """For each family of a group, the terms that have weights in it, and their runs."""

    counts: np.ndarray
    terms: np.ndarray
    runs: np.ndarray
    cursors: np.ndarray


def allocate_hits(terms: int) -> Hits:
    """Allocate for queries of so many terms."""
    counts, cursors = np.empty((2, _GROUP), np.uint64)
    found, runs = np.empty((2, _GROUP, terms + 1), np.uint64)
    return Hits(counts, found, runs, cursors)


class Beams(NamedTuple):
    """Working memory: heaps for this level and the next, a tree's leaves, and all trees' labels."""

    scores: np.ndarray
    families: np.ndarray
    leaf_scores: np.ndarray
    leaves: np.ndarray
    means: np.ndarray
    offered: np.ndarray
    margins: np.ndarray
    hits: Hits


def allocate_beams(width: int, offers: int, labels: int, fan_out: int, terms: int) -> Beams:
    """Allocate for beams of `width`, the trees' `offers` in all, and queries of so many terms."""
    heaps = np.empty((2, width), np.float32), np.empty((2, width), np.int32)
    leaves = np.empty(labels, np.float32), np.empty(labels, np.int32)
    offered = np.empty(offers, np.float32), np.empty(offers, np.int32)
    return Beams(*heaps, *leaves, *offered, np.zeros(fan_out, np.float32), allocate_hits(terms))


@inline
def _find_runs(forest: ForestArrays, group: np.ndarray, columns: np.ndarray, hits: Hits) -> None:
    """Find each term's run in each family of a group, by branchless binary search."""
    known, cursors, one = forest.families, hits.cursors, np.uint64(1)
    for member in range(len(group)):
        hits.counts[member] = 0
    for term, feature in enumerate(columns):
        start = np.uint64(forest.bounds[feature])
        length = np.uint64(forest.bounds[feature + 1]) - start
        if not length:
            continue
        for member in range(len(group)):
            cursors[member] = start
        while length > one:
            half = length >> one
            for member in range(len(group)):
                cursors[member] += half * np.uint64(known[cursors[member] + half] <= group[member])
            length -= half
        for member in range(len(group)):
            run, count = cursors[member], hits.counts[member]
            hits.terms[member, count], hits.runs[member, count] = term, run
            hits.counts[member] = count + np.uint64(known[run] == group[member])
            prefetch(forest.starts, run)


@inline
def _family_margins(
    forest: ForestArrays, family: int, member: int, values: np.ndarray, beams: Beams
) -> None:
    nodes = slice(forest.firsts[family], forest.firsts[family] + forest.sizes[family])
    margins, biases, scales = beams.margins, forest.biases[nodes], forest.scales[nodes]
    terms, runs = beams.hits.terms[member], beams.hits.runs[member, : beams.hits.counts[member]]
    for place in range(len(biases)):
        margins[place] = biases[place] / scales[place]
    for hit, run in enumerate(runs):
        value = values[terms[hit]]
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
def _look_up(forest: ForestArrays, group: np.ndarray, columns: np.ndarray, hits: Hits) -> None:
    """Find the runs of a group, and then prefetch their weights so that cache misses overlap."""
    _find_runs(forest, group, columns, hits)
    for member in range(len(group)):
        for run in hits.runs[member, : hits.counts[member]]:
            prefetch(forest.places, np.uint64(forest.starts[run]))
            prefetch(forest.values, np.uint64(forest.starts[run]))


@inline
def _search_tree(
    forest: ForestArrays,
    root: int,
    columns: np.ndarray,
    values: np.ndarray,
    count: int,
    beams: Beams,
) -> int:
    """List the leaves that the beam reaches, and return their number."""
    level = found = 0
    heap.clear(beams.scores[0], beams.families[0])
    beams.scores[0, 0], beams.families[0, 0] = 0, forest.below[root]
    while beams.families[level, 0] != heap.NOTHING:
        next_scores, next_families = beams.scores[1 - level], beams.families[1 - level]
        heap.clear(next_scores, next_families)
        families = beams.families[level, : heap.count_above(beams.scores[level], -np.inf)]
        for place, family in enumerate(families):
            reached = beams.scores[level, place]
            # Scores only fall along a path, so the rest of the beam cannot beat these leaves.
            if found >= count and heap.count_above(beams.leaf_scores[:found], reached) >= count:
                break
            if place % _GROUP == 0:
                _look_up(forest, families[place : place + _GROUP], columns, beams.hits)
            _family_margins(forest, family, place % _GROUP, values, beams)
            gains = beams.margins[: forest.sizes[family]]
            _to_log_probabilities(gains, forest.link)
            children = forest.below[forest.firsts[family] :]
            for child in range(len(gains)):
                score, below = max(reached + gains[child], _LOWEST), children[child]
                if below >= 0:
                    heap.offer(next_scores, next_families, score, below)
                else:
                    beams.leaf_scores[np.uint64(found)] = score
                    beams.leaves[np.uint64(found)] = -1 - below
                    found += 1
        heap.sort_best_first(next_scores, next_families)
        level = 1 - level
    return found


@inline
def _add_best_leaves(found: int, count: int, offers: int, beams: Beams, totals: np.ndarray) -> int:
    """Add the probabilities of a tree's best leaves, and return how many labels have any."""
    scores, leaves = beams.leaf_scores[:found], beams.leaves[:found]
    for place in range(heap.move_best_first(scores, leaves, count, _USUAL_LOWEST, 0.0)):
        label = leaves[place]
        beams.offered[offers] = label
        offers += totals[label] == 0
        totals[label] += max(math.exp(scores[place]), 1e-35)
    return offers


@kernel
def search_forest(
    forest: ForestArrays,
    queries: Rows,
    beams: Beams,
    totals: np.ndarray,
    scores: np.ndarray,
    labels: np.ndarray,
) -> None:
    """Write each query's best labels, ranked by their mean probability over the trees.

    A tree that does not return a label contributes 0 to its mean. `totals` is working memory, and
    must hold a zero for each label.
    """
    count = scores.shape[1]
    for row in range(len(scores)):
        entries, offers = slice(queries.bounds[row], queries.bounds[row + 1]), 0
        columns, values = queries.columns[entries], queries.values[entries]
        for root in forest.roots:
            found = _search_tree(forest, root, columns, values, count, beams)
            offers = _add_best_leaves(found, count, offers, beams, totals)
        means, offered = beams.means[:offers], beams.offered[:offers]
        for place, label in enumerate(offered):
            means[place], totals[label] = totals[label] / len(forest.roots), 0
        heap.clear(scores[row], labels[row])
        for place in range(heap.move_best_first(means, offered, count, 0.0, 0.25)):
            scores[row, place], labels[row, place] = means[place], offered[place]
        heap.arrange(scores[row], labels[row])
        heap.sort_best_first(scores[row], labels[row])


@kernel
def gather_weights(
    forest: ForestArrays,
    families: np.ndarray,
    nodes: np.ndarray,
    columns: np.ndarray,
    hits: Hits,
    found: np.ndarray,
) -> None:
    """Write the weights of some features at some nodes into a nodes × features array of zeros."""
    for row, node in enumerate(nodes):
        _find_runs(forest, families[row : row + 1], columns, hits)
        for hit, run in enumerate(hits.runs[0, : hits.counts[0]]):
            for entry in range(forest.starts[run], forest.starts[run + np.uint64(1)]):
                if forest.places[entry] == node - forest.firsts[families[row]]:
                    found[row, hits.terms[0, hit]] = forest.values[entry] * forest.scales[node]
