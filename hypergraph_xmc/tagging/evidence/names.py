"""Evidence from the labels' names in the text. A name counts by its precision in training."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from hypergraph_xmc.classifiers.queries import Examples, count_of
from hypergraph_xmc.data.vocabulary import Wordings
from hypergraph_xmc.features.grams import Grams
from hypergraph_xmc.kernels import heap
from hypergraph_xmc.parallel.batches import batches
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.persistence.schema import floats, integers, mask, part, size, stored
from hypergraph_xmc.search.inner_products import Best
from hypergraph_xmc.tagging.evidence.name_index import Matches, NameIndex
from hypergraph_xmc.tagging.evidence.source import Features, Proposal, are_right

_CHECKED, _SUGGESTED = 96, 20
# The matched share of a name is raised to this power, so that only nearly complete matches count as
# mentions.
_STRICTNESS = 6
_TEXTS_PER_TASK = 512


@stored(
    "name-mentions",
    n_labels=size("labels"),
    index=part(NameIndex, "names"),
    labels=integers("names", below="labels"),
    is_synonym=mask("names"),
    mentions=floats("names"),
    right=floats("names"),
    rule=lambda own: bool(np.all(np.diff(own.labels) >= 0)),
)
@dataclass(frozen=True, eq=False)
class Mentions:
    """The labels' names and synonyms, and how often a mention of each was right in training.

    Attributes:
        n_labels: The number of labels, with a name or without.
        index: The names.
        labels, is_synonym: Each name's label, in ascending order, and whether it is a synonym.
        mentions, right: How many training texts mentioned each name, and how many of these had its
            label.
    """

    n_labels: int
    index: NameIndex
    labels: np.ndarray
    is_synonym: np.ndarray
    mentions: np.ndarray
    right: np.ndarray

    prior = (0.0, 1.0, 1.4, 0.0, 2.0, 0.2, 0.0, 0.0, 0.0, 0.0, 0.5, 0.0)

    @classmethod
    def of(cls, wordings: Wordings, texts: tuple[str, ...], n_labels: int, fewest: int) -> Self:
        """Index the names, with no mention counted yet."""
        index, none = NameIndex.of(wordings.texts, texts, fewest), np.zeros(len(wordings.texts))
        return cls(n_labels, index, wordings.labels, wordings.is_synonym, none, none)

    def tally(self, texts: tuple[str, ...], labels: csr_array, pool: Pool) -> np.ndarray:
        """Return the counts of some training texts."""

        def tally(rows: slice) -> np.ndarray:
            found = self._mentioned(self.index.read(texts[rows]))
            names, weights = found.names.clip(0), found.pieces**_STRICTNESS
            is_right = are_right(labels[rows], self.labels[names])
            count = partial(np.bincount, names.ravel(), minlength=len(self.labels))
            return np.array([count(weights.ravel()), count((weights * is_right).ravel())])

        parts = batches(len(texts), 1, max(_TEXTS_PER_TASK, len(texts) // 256))
        return sum(pool.map(tally, parts), np.zeros((2, len(self.labels))))

    def plus(self, tally: np.ndarray) -> Self:
        """Return a copy with further counts."""
        return replace(self, mentions=self.mentions + tally[0], right=self.right + tally[1])

    def renamed(self, wordings: Wordings | None, n_labels: int) -> Self:
        """Return a copy for a new list of names. The names that were known keep their counts."""
        if wordings is None:
            return replace(self, n_labels=n_labels)
        known = zip(self.labels.tolist(), self.index.names, strict=True)
        row_of = {key: row for row, key in enumerate(known)}
        wanted = zip(wordings.labels.tolist(), wordings.texts, strict=True)
        rows = [row_of.get(key, -1) for key in wanted]
        counts = (np.append(known, 0)[rows] for known in (self.mentions, self.right))
        index = self.index.renamed(wordings.texts)
        return type(self)(n_labels, index, wordings.labels, wordings.is_synonym, *counts)

    def without_rare(self, fewest: int) -> Self:
        """Return a copy in which counts below `fewest` are set to 0."""
        mentions, right = (counts * (counts >= fewest) for counts in (self.mentions, self.right))
        return replace(self, mentions=mentions, right=right)

    def forgetting(self, labels: np.ndarray) -> Self:
        """Return a copy without the correct mentions of the labels in a boolean mask."""
        is_kept = ~labels[self.labels]
        wrong, right = self.mentions - self.right, self.right * is_kept
        return replace(self, mentions=wrong + right, right=right)

    @cached_property
    def precisions(self) -> np.ndarray:
        """The smoothed precision of each name. A name never mentioned gets the mean precision."""
        seen = self.mentions >= 1
        usual = (np.sum(self.right[seen] / self.mentions[seen]) + 0.5) / (seen.sum() + 1)
        return (self.right + usual) / (self.mentions + 1)

    @cached_property
    def _bounds(self) -> tuple[np.ndarray, np.ndarray]:
        """Two offset arrays for `NameIndex.match`: for names as candidates, and for labels."""
        of_labels = np.searchsorted(self.labels, np.arange(self.n_labels + 1))
        return np.arange(len(self.labels) + 1), of_labels

    @cached_property
    def _of_names(self) -> np.ndarray:
        """The features of the name alone. The last column is for a label without one."""
        own = self.precisions, *np.log1p([self.mentions, self.index.rarities]), self.is_synonym
        return np.pad(np.array(own, np.float32), ((0, 0), (0, 1)))

    def _mentioned(self, grams: Grams) -> Matches:
        return self.index.match(grams, self.index.likely(grams, _CHECKED), self._bounds[0])

    def matches(self, grams: Grams, labels: np.ndarray) -> Matches:
        """Match each text against the names of its candidate labels."""
        return self.index.match(grams, labels, self._bounds[1])

    def propose(self, examples: Examples, leading: Best) -> Proposal:
        """Suggest labels whose names have a high precision, and occur early and often."""
        grams = self.index.read(examples.texts or ("",) * count_of(examples))
        found = self._mentioned(grams)
        precisions, _, rarities, _ = self._of_names[:, found.names]
        prominence = found.early + found.often / 2 + 0.2
        merits = found.pieces**3 * prominence * np.sqrt(precisions) * rarities
        order = np.argsort(-merits, axis=1, kind="stable")
        best = np.take_along_axis(found.names, order[:, :_SUGGESTED], axis=1)

        def features(candidates: np.ndarray) -> Features:
            names, pieces, phrases, early, often = self.matches(grams, candidates)
            precisions, *others = self._of_names[:, names]
            whole = pieces**_STRICTNESS
            shares = pieces, phrases, early, often, whole, whole * early
            return [whole * precisions, pieces * np.sqrt(precisions), *shares, precisions, *others]

        return Proposal(np.where(best < 0, heap.NOTHING, self.labels[best]), features)
