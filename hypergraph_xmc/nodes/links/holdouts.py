"""Learning from held-out edges, and measuring how well they are found, beside Adamic–Adar."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import sparse
from scipy.sparse import csr_array
from sklearn.metrics import roc_auc_score

from hypergraph_xmc.data.hyperedges import without
from hypergraph_xmc.data.matrices import entry_rows, with_values
from hypergraph_xmc.nodes.links.candidates import find_candidates
from hypergraph_xmc.nodes.links.features import PairFeatures
from hypergraph_xmc.nodes.links.pairs import (
    OpenPairs,
    among,
    best_first,
    distinct,
    edge_keys,
    hashes_of,
    keys_of,
)
from hypergraph_xmc.nodes.links.paths import Paths
from hypergraph_xmc.nodes.links.settings import PARTS
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.solvers.boosting import BoostedTrees, Boosting, boost

_ENOUGH_HIDDEN, _MOST_HIDDEN = 10_000, 30_000
# For each hidden edge, this many candidates and this many random pairs are negative examples.
_NON_EDGES = 8
_FOLDS = 3
_TOP = 1000
_PLAN = Boosting(n_trees=150, depth=5, learning_rate=0.1, penalty=20, feature_share=0.2)
_HUB_DEGREE = 1000
_PATHS_PER_BATCH = 2_000_000
# Sums in float32 may differ from the exact ones by this share.
_ROUNDING = 1e-4


def default_rounds(n_edges: int) -> int:
    """Return how many parts of the edges must be hidden in turn for a ranker to have enough."""
    return min(math.ceil(_ENOUGH_HIDDEN * PARTS / n_edges), PARTS)


def hide_in_turn(
    adjacency: csr_array, rounds: int, random: Generator
) -> Iterator[tuple[csr_array, np.ndarray]]:
    """Yield the graph without a part of its edges, and the ascending keys of that part.

    Unlike in `split_edges`, a node may lose all its edges: the ranker must learn about those too.
    """
    edges = sparse.triu(adjacency, format="coo")
    for part in np.array_split(random.permutation(edges.nnz), PARTS)[:rounds]:
        ends = edges.row[part], edges.col[part]
        hidden = csr_array((edges.data[part], ends), edges.shape)
        yield adjacency - hidden - hidden.T, np.sort(keys_of(*ends))


def hide_hyperedges_in_turn(
    adjacency: csr_array, hyperedges: csr_array, rounds: int, random: Generator
) -> Iterator[tuple[csr_array, np.ndarray]]:
    """Yield the graph without a part of its hyperedges, and the keys of the pairs that it loses.

    A pair that was hidden alone would be given away by the rest of its hyperedge. A round that
    would hide no pair, or all of them, is skipped.
    """
    keys = edge_keys(adjacency)
    for part in np.array_split(random.permutation(hyperedges.shape[0]), PARTS)[:rounds]:
        rest = without(adjacency, hyperedges[part])
        if 0 < rest.nnz < adjacency.nnz:
            yield rest, keys[~among(keys, edge_keys(rest))]


class Examples(NamedTuple):
    """Training pairs, with the arrays that `boost` takes."""

    keys: np.ndarray
    features: np.ndarray
    positive: np.ndarray
    offsets: np.ndarray


class HoldOut:
    """One round of training and evaluation, on a graph from which some edges are hidden.

    Args:
        features: The pair features, computed without any knowledge of the hidden edges.
        hidden: The ascending keys of the hidden edges.
        non_edges: The open pairs of the whole graph.
    """

    def __init__(
        self,
        features: PairFeatures,
        hidden: np.ndarray,
        non_edges: OpenPairs,
        random: Generator,
        pool: Pool,
    ) -> None:
        self._features, self._hidden, self._non_edges = features, hidden, non_edges
        self._random, self._pool = random, pool
        self._candidates = find_candidates(features, pool)
        self._positives = random.permutation(hidden)[:_MOST_HIDDEN]
        self._drawn = non_edges.sample(_NON_EDGES * len(self._positives), random)

    def examples(self) -> Examples:
        """Return the hidden edges as positives, with candidates and random pairs as negatives.

        Random pairs alone would teach nothing about the top of the ranking, and candidates alone
        nothing about the rest. The offsets correct for the sampling rate of each kind, so that
        their scores are on one scale.
        """
        wrong = self._candidates[~among(self._candidates, self._hidden)]
        near = self._random.permutation(wrong)[: len(self._drawn)]
        far = self._drawn[~among(self._drawn, self._candidates)]
        keys = np.concatenate([self._positives, near, far])
        near_rate = (len(near) + 1) / (len(wrong) + 1)
        far_rate = len(self._drawn) / self._non_edges.count
        rates = np.where(among(keys, self._candidates), near_rate, far_rate)
        offsets = np.log(len(self._positives) / len(self._hidden) / rates)
        features = self._features.paths.per_pair(keys, self._features.rows, self._pool)
        return Examples(keys, features, np.arange(len(keys)) < len(self._positives), offsets)

    def measure(self, rankers: Sequence[BoostedTrees]) -> dict[str, float]:
        """Return the AUC against random non-edges and the top hits, also for Adamic–Adar."""
        top = min(_TOP, len(self._hidden))
        keys = np.concatenate([self._positives, self._drawn])
        is_hidden = np.arange(len(keys)) < len(self._positives)
        best = best_first(self._candidates, self._out_of_fold(self._candidates, rankers), top)
        baseline = AdamicAdar(self._features.adjacency, self._non_edges.sides, self._pool)
        return {
            "auc": roc_auc_score(is_hidden, self._out_of_fold(keys, rankers)),
            "top_hits": among(self._candidates[best], self._hidden).sum(),
            "adamic_adar_auc": roc_auc_score(is_hidden, baseline.scores(keys)),
            "adamic_adar_top_hits": among(baseline.best(top, self._random), self._hidden).sum(),
            "top_pairs": top,
            "hidden_edges": len(self._hidden),
        }

    def _out_of_fold(self, keys: np.ndarray, rankers: Sequence[BoostedTrees]) -> np.ndarray:
        def score(sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
            rows, folds = (
                self._features.rows(sources, targets),
                _folds_of(keys_of(sources, targets)),
            )
            log_odds = np.empty(len(rows), np.float32)
            for fold, ranker in enumerate(rankers):
                log_odds[folds == fold] = ranker.log_odds(rows[folds == fold])
            return log_odds

        return self._features.paths.per_pair(keys, score, self._pool)


def _folds_of(keys: np.ndarray) -> np.ndarray:
    """Return each pair's fold, which depends only on its nodes and so is the same in all rounds."""
    return hashes_of(keys) % _FOLDS


def fit_rankers(holdouts: Sequence[HoldOut], random: Generator, pool: Pool) -> list[BoostedTrees]:
    """Return one ranker per fold, each trained on the pairs of the other folds."""
    parts = zip(*(holdout.examples() for holdout in holdouts), strict=True)
    examples = Examples(*map(np.concatenate, parts))
    folds = _folds_of(examples.keys)

    def fit(job: tuple[int, Generator]) -> BoostedTrees:
        seen = folds != job[0]
        features, positive = examples.features[seen], examples.positive[seen]
        return boost(features, positive, job[1], pool, offsets=examples.offsets[seen], plan=_PLAN)

    return pool.map(fit, enumerate(random.spawn(_FOLDS)))


def mean_scores(holdouts: Sequence[HoldOut], rankers: Sequence[BoostedTrees]) -> dict[str, float]:
    """Return the mean of each measure over the rounds. Counts stay whole numbers."""
    found = [holdout.measure(rankers) for holdout in holdouts]
    means = {key: float(np.mean([scores[key] for scores in found])) for key in found[0]}
    return {key: mean if key.endswith("auc") else round(mean) for key, mean in means.items()}


class AdamicAdar:
    """The baseline: the sum of 1 / log degree over a pair's common neighbours."""

    def __init__(self, adjacency: csr_array, sides: np.ndarray | None, pool: Pool) -> None:
        self._paths, self._open_pairs = Paths(adjacency), OpenPairs(adjacency, sides)
        self._edges = with_values(adjacency, np.ones(adjacency.nnz))
        self._pool = pool

    def scores(self, keys: np.ndarray) -> np.ndarray:
        """Return the score of each pair."""
        return self._paths.per_pair(keys, self._paths.features, self._pool)["adamic_adar"]

    def best(self, count: int, random: Generator) -> np.ndarray:
        """Return the `count` open pairs of highest score, best first, breaking ties at random."""
        # Random pairs fill the list fairly if too few have a common neighbour.
        best = self._open_pairs.sample(count, random)
        if self._open_pairs.sides is not None or not len(best):
            return best
        best = self._best_of([best, self._paths.reached(self._paths.degrees, 2, self._pool)], count)
        floor = float(self.scores(best[-1:])[0])
        steps, slack = self._needed_steps(floor)
        paths = np.cumsum((steps > 0) @ self._paths.degrees)
        for rows in np.split(np.arange(len(paths)), _changes(paths // _PATHS_PER_BATCH)):
            sums = steps[rows] @ self._edges
            sources = rows[entry_rows(sums)]
            promising = sums.data + slack[sources] >= floor * (1 - _ROUNDING)
            best = self._best_of([best, keys_of(sources, sums.indices)[promising]], count)
        return best

    def _best_of(self, found: list[np.ndarray], count: int) -> np.ndarray:
        keys = distinct(np.concatenate(found))
        keys = keys[self._open_pairs.holds(keys)]
        return keys[best_first(keys, self.scores(keys), count)]

    def _needed_steps(self, floor: float) -> tuple[csr_array, np.ndarray]:
        """Return the weights of the first steps to follow, and each node's sum of skipped weights.

        A node's neighbours of highest degree are the most expensive to expand, and add the least to
        a score. They can be skipped while their weights sum to less than `floor`, since any pair
        that reaches `floor` must then have another common neighbour through which it is found.
        """
        rows, degrees = entry_rows(self._edges), self._paths.degrees[self._edges.indices]
        weights = 1 / np.log(np.maximum(degrees, 2))
        order = np.lexsort((weights, rows))
        totals = np.concatenate([[0], np.cumsum(weights[order])])
        sums = np.empty_like(weights)
        sums[order] = totals[1:] - totals[self._edges.indptr[rows]]
        # Also skip the pairs that only tie with the floor, through hubs, as they are too many.
        skipped = sums < floor * np.where(degrees > _HUB_DEGREE, 1 + _ROUNDING, 1 - _ROUNDING)
        steps = with_values(self._edges, weights * ~skipped).copy()
        steps.eliminate_zeros()
        return steps, np.bincount(rows, weights * skipped, steps.shape[0])


def _changes(values: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.diff(values)) + 1
