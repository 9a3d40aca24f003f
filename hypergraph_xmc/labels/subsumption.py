"""The default taxonomy: a label's parent is the most specific label that subsumes it."""

import numpy as np
from scipy.sparse import csr_array
from scipy.special import rel_entr

from hypergraph_xmc.data.embedding import Embedding
from hypergraph_xmc.data.matrices import entry_rows
from hypergraph_xmc.labels.cooccurrence import cooccurrence_counts, frequencies
from hypergraph_xmc.parallel.batches import batches

_TRUSTED_FREQUENCY = 10
# A parent meets its child at least this often, as a share of the usual rate.
_LEAST_RATE = 1 / 3
_SPECIFICITY_WEIGHT, _DEPTH_WEIGHT, _DISTANCE_WEIGHT = 3.0, 0.3, 0.05


def subsuming_parents(labels: csr_array, embedding: Embedding | None) -> np.ndarray:
    """Return each label's parent, or −1. Without an embedding, counts alone decide.

    An example carries an ancestor of its label only at some rate, which the data tell. A candidate
    pays the binomial deviance of falling short of that rate, and pays for being general. The lower
    the rate, the less the counts can be trusted, and the more depth and distance weigh.
    """
    counts = cooccurrence_counts(labels)
    totals = frequencies(labels)
    children = entry_rows(counts)
    parents = counts.indices
    rates = counts.data / totals[children]
    usual = _usual_rate(children, np.where(totals[parents] > totals[children], rates, 0), totals)

    # Parents come earlier in one order of all labels, so no cycle can form.
    order = np.argsort(-totals, kind="stable")
    place = np.empty_like(order)
    place[order] = np.arange(len(order))
    kept = (place[parents] < place[children]) & (rates >= _LEAST_RATE * usual)
    children, parents = children[kept], parents[kept]

    vagueness = np.log(totals[parents].astype(np.float64))
    if embedding is not None:
        depths = embedding.scale * embedding.space.distance(embedding.points, np.zeros(1))
        vagueness -= _DEPTH_WEIGHT * (1 - usual) * depths[parents]
        for part in batches(len(children), embedding.shape[1]):
            gaps = embedding.space.distance(embedding[children[part]], embedding[parents[part]])
            vagueness[part] += _DISTANCE_WEIGHT * (1 - usual) * embedding.scale * gaps
    costs = totals[children] * _shortfall(rates[kept], usual) + _SPECIFICITY_WEIGHT * vagueness
    least, latest = np.full(len(totals), np.inf), np.full(len(totals), -1)
    np.minimum.at(least, children, costs)
    # Of equally cheap parents, the rarest wins.
    is_cheapest = costs == least[children]
    np.maximum.at(latest, children[is_cheapest], place[parents[is_cheapest]])
    return np.where(latest >= 0, order[latest], -1)


def _usual_rate(children: np.ndarray, rates: np.ndarray, totals: np.ndarray) -> float:
    """Return how often a typical label comes with its most faithful, more frequent companion."""
    best = np.zeros(len(totals))
    np.maximum.at(best, children, rates)
    accompanied = best > 0
    trusted = accompanied & (totals >= _TRUSTED_FREQUENCY)
    sample = best[trusted if trusted.any() else accompanied]
    return float(np.median(sample)) if len(sample) else 1.0


def _shortfall(rates: np.ndarray, usual: float) -> np.ndarray:
    usual = min(usual, 1 - 1e-6)
    rates = np.minimum(rates, usual)
    return rel_entr(rates, usual) + rel_entr(1 - rates, 1 - usual)
