"""The default taxonomy, in which a label's parent is the most specific of its likely ancestors."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import betaln, digamma, expit, logit

from hypergraph_xmc.data.embedding import Embedding
from hypergraph_xmc.data.label_tree import Taxonomy
from hypergraph_xmc.data.matrices import entry_rows
from hypergraph_xmc.data.names import Names
from hypergraph_xmc.features.counting import count_all
from hypergraph_xmc.features.words import words_of
from hypergraph_xmc.labels.cooccurrence import cooccurrence_counts, frequencies
from hypergraph_xmc.parallel.batches import batches

_CANDIDATES = 6
# With this factor, the logistic function is close to the normal distribution's.
_LOGISTIC_SCALE = 1.7
# The log-odds added when a label's name contains a candidate parent's, and those subtracted per
# unit of distance in the embedding.
_NAME_WEIGHT, _DISTANCE_WEIGHT = 3.0, 0.05
# The concentration of the beta distribution of the ancestors' rates.
_CONCENTRATION = 200
# At a lower rate than this, an ancestor cannot be told from an associate.
_LEAST_RATE = 0.3
_STARTING_RATES = 0.5, 0.98
# A weak prior in favour of a hierarchy, so that a tiny corpus can have one if its data allow it.
_PRIOR_PAIRS = 1.0
# In corpora without a hierarchy, about this share of co-occurrences is mistaken for ancestry.
_LOOKALIKES = 0.05


def subsuming_taxonomy(labels: csr_array, names: Names, embedding: Embedding | None) -> Taxonomy:
    """Choose each label's parent among the labels that it co-occurs with.

    A candidate is the parent if three things hold: one of the two labels is an ancestor of the
    other, the candidate is the more general one, and no other candidate lies between them.
    Generality is judged from the labels' frequencies, which count for less when the tagging is
    incomplete. Without an embedding, only counts and names are used.
    """
    counts, totals = cooccurrence_counts(labels), frequencies(labels)
    parents, confidences = np.full(len(totals), -1), np.zeros(len(totals))
    if not counts.nnz:
        return Taxonomy(parents, names, confidences)
    children, others, shared = entry_rows(counts), counts.indices, counts.data.astype(np.int64)
    words = _words_in_names(names)
    # Parents come earlier in one order of all labels, so no cycle can form.
    places = np.argsort(np.lexsort((np.diff(words.indptr), -totals)))
    is_earlier = places[others] < places[children]
    ancestry = _fit_ancestry(shared[is_earlier], totals[children[is_earlier]], totals)

    def lead(upper: np.ndarray, lower: np.ndarray) -> np.ndarray:
        noise = np.sqrt((1 - ancestry.rate) * (totals[upper] + totals[lower]) + 1e-3)
        return _LOGISTIC_SCALE * (totals[upper] - totals[lower]) / noise

    is_possible = lead(others, children) > -2 * _NAME_WEIGHT
    children, others, shared = children[is_possible], others[is_possible], shared[is_possible]
    hints = _NAME_WEIGHT * _are_named_after(words, children, others)
    rarer_totals = np.minimum(totals[children], totals[others])
    in_line = expit(ancestry.log_odds(shared, rarer_totals) + hints)
    is_ancestor = in_line * expit(lead(others, children) + hints)

    candidates = _best_of_each(children, is_ancestor / np.sqrt(totals[others]), len(totals))
    for rows in batches(
        len(totals), _CANDIDATES * max(_CANDIDATES, embedding.shape[1] if embedding else 1)
    ):
        own, pairs = np.arange(len(totals))[rows, None], candidates[rows]
        uppers, closeness = others[pairs], hints[pairs]
        if embedding is not None:
            gaps = embedding.scale * embedding.space.distance(embedding[own], embedding[uppers])
            closeness = closeness - _DISTANCE_WEIGHT * gaps
        heights = (
            lead(uppers[..., None], uppers[:, None]) + closeness[:, None] - closeness[..., None]
        )
        chances = _chances_to_be_lowest(is_ancestor[pairs] * (pairs >= 0), expit(heights))
        chances *= (places[uppers] < places[own]) & (in_line[pairs] > 0.5)
        confidences[rows] = chances.max(axis=1)
        parents[rows] = uppers[np.arange(len(pairs)), chances.argmax(axis=1)]
    # The true parent may be missing from all of a label's examples.
    confidences *= ancestry.trust * (1 - (1 - ancestry.rate) ** totals)
    return Taxonomy(np.where(confidences > 0, parents, -1), names, confidences)


def _chances_to_be_lowest(is_ancestor: np.ndarray, is_above: np.ndarray) -> np.ndarray:
    """Return the probability that each candidate is the most specific ancestor of its row's label.

    `is_ancestor[row, i]` is the probability that candidate i is an ancestor, and `is_above[row, i,
    j]` is the probability that it lies above candidate j.
    """
    is_between = is_ancestor[:, None] * is_above * (1 - np.eye(_CANDIDATES))
    return is_ancestor * np.prod(1 - is_between, axis=2)


def _best_of_each(children: np.ndarray, merits: np.ndarray, count: int) -> np.ndarray:
    """Return the indices of each child's `_CANDIDATES` best pairs, padded with −1."""
    bounds = np.searchsorted(children, np.arange(count + 1))
    numbers = np.append(np.lexsort((-merits, children)), -1)
    wanted = bounds[:-1, None] + np.arange(_CANDIDATES)
    return numbers[np.where(wanted < bounds[1:, None], wanted, -1)]


class _Ancestry(NamedTuple):
    """A mixture model that tells a label's ancestors from the labels that merely co-occur with it.

    The rate of a pair is the share of the rarer label's examples that also have the other label. In
    a corpus that follows a hierarchy, all ancestors have about the same rate, which is 1 if the
    tagging is complete. The other co-occurring labels, called associates, have all kinds of rates,
    mostly low ones, as in a beta process. If no rate stands out, the fitted number of ancestors is
    near 0, and no pair is taken for an ancestor.

    Attributes:
        ancestors: The mean number of ancestors per label.
        rate: The share of a label's examples that carry a given ancestor.
        associates, rarity: The density of a label's associates at the rate r is
            associates · (1 − r)^(rarity − 1) / r.
    """

    ancestors: float
    rate: float
    associates: float
    rarity: float

    @property
    def trust(self) -> float:
        """The estimated share of apparent ancestors that are real, and not frequent associates."""
        uses = self.ancestors * self.rate
        return uses / (uses + _LOOKALIKES * self.associates / self.rarity)

    def log_odds(self, shared: np.ndarray, totals: np.ndarray) -> np.ndarray:
        """Return the log-odds of ancestry, given `shared` of a label's `totals` examples."""
        return np.subtract(*self._log_intensities(shared, totals))

    def _log_intensities(self, shared: np.ndarray, totals: np.ndarray) -> tuple[np.ndarray, ...]:
        """Return the log intensity under each component, without their shared binomial factor."""
        present, absent = _CONCENTRATION * self.rate, _CONCENTRATION * (1 - self.rate)
        as_ancestor = betaln(present + shared, absent + totals - shared) - betaln(present, absent)
        as_associate = betaln(shared, totals - shared + self.rarity)
        return np.log(self.ancestors) + as_ancestor, np.log(self.associates) + as_associate

    def _expected_pairs(self, totals: np.ndarray) -> np.ndarray:
        seen_ancestors = self.ancestors * (1 - (1 - self.rate) ** totals)
        seen_associates = self.associates * (digamma(totals + self.rarity) - digamma(self.rarity))
        return seen_ancestors + seen_associates


def _fit_ancestry(shared: np.ndarray, rarer_totals: np.ndarray, totals: np.ndarray) -> _Ancestry:
    """Maximise the likelihood, given the number of examples of each pair and of each label."""
    width = int(totals.max()) + 1
    cells, pairs = np.unique(rarer_totals.astype(np.int64) * width + shared, return_counts=True)
    sizes, labels = np.unique(totals, return_counts=True)

    def mixture(values: np.ndarray) -> _Ancestry:
        ancestors, associates, rarity = np.exp(values[1:])
        return _Ancestry(ancestors, float(expit(values[0])), associates, 1 + rarity)

    def loss(values: np.ndarray) -> float:
        model = mixture(values)
        seen = np.logaddexp(*model._log_intensities(cells % width, cells // width))
        prior = _PRIOR_PAIRS * values[1]
        return (labels @ model._expected_pairs(sizes) - pairs @ seen - prior) / pairs.sum()

    bounds = [(logit(_LEAST_RATE), logit(0.9999)), *[(-12, 12)] * 3]
    fits = (minimize(loss, [logit(rate), 0, 0, 0], bounds=bounds) for rate in _STARTING_RATES)
    return mixture(min(fits, key=lambda fit: fit.fun).x)


def _words_in_names(names: Names) -> csr_array:
    """Return labels × words, with a 1 for each word of a name. Numbers do not count as words."""
    words = (words_of(name.replace("_", " ")) for name in names)
    return count_all(dict.fromkeys(word for word in own if not word.isdigit()) for own in words)[0]


def _are_named_after(words: csr_array, children: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Tell for each pair whether the child's name has all the other's words, and more."""
    lengths = np.diff(words.indptr)
    found = (lengths[others] > 0) & (lengths[others] < lengths[children])
    for place in range(lengths[others[found]].max(initial=0)):
        open_pairs = np.flatnonzero(found & (lengths[others] > place))
        if len(open_pairs):
            word = words.indices[words.indptr[others[open_pairs]] + place]
            found[open_pairs] = words[children[open_pairs], word] > 0
    return found
