"""Evidence from the labels' names as phrases, anywhere in a document of any length.

The features follow Maui (Medelyan, 2009): a phrase's count, its rarity, its spread and its first
place. Unlike there, a name also counts in part if one sentence holds most of its words.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import count
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from hypergraph_xmc.classifiers.queries import Examples, count_of
from hypergraph_xmc.data.matrices import entry_rows
from hypergraph_xmc.data.names import Names
from hypergraph_xmc.data.vocabulary import Wordings
from hypergraph_xmc.features.analyzers import stem
from hypergraph_xmc.features.counting import joined_rows
from hypergraph_xmc.features.words import words_of
from hypergraph_xmc.kernels import heap
from hypergraph_xmc.kernels.jit import inline, kernel
from hypergraph_xmc.parallel.batches import batches
from hypergraph_xmc.parallel.pool import Pool
from hypergraph_xmc.persistence.schema import floats, integers, maybe, plain, stored, texts
from hypergraph_xmc.search.inner_products import Best
from hypergraph_xmc.tagging.evidence.name_index import bare
from hypergraph_xmc.tagging.evidence.source import Features, Proposal, are_right

_SUGGESTED, _TEXTS_PER_TASK, _MOST_REMEMBERED = 24, 1024, 300_000
# A name is looked up by this many of its rarest words.
_KEYS = 2
_LEAST_SHARE, _LONGEST_SENTENCE = 0.5, 60
# The weight for occurring early falls to a half after this many words.
_HALF_EARLY = 20
# Punctuation becomes words that no text can have, so that no phrase runs across it.
_COMMA, _STOP = "_", "__"
_SIGNS = {"_": " ", ", ": f" {_COMMA} "}
_SIGNS |= dict.fromkeys([". ", "? ", "! ", "; ", "\n\n", "。"], f" {_STOP} ")
# The numbers of a word that no name has, of a stop and of a comma.
_UNKNOWN, _END, _PAUSE = range(3)


class _Index(NamedTuple):
    """The words of all names with their shares of each, and the entries that a word looks up."""

    bounds: np.ndarray
    words: np.ndarray
    shares: np.ndarray
    names: np.ndarray
    labels: np.ndarray
    key_bounds: np.ndarray
    keys: np.ndarray
    is_first_key: np.ndarray


class Hits(NamedTuple):
    """An entry for each text and each label that it names in full or in part.

    Attributes:
        rows, labels: The text and the label.
        names, shares: The name of which one sentence holds the largest share, and that share.
        counts, firsts, lasts: How often the label's names stand in the text as phrases, and the
            places of the first and the last, in words.
    """

    rows: np.ndarray
    labels: np.ndarray
    names: np.ndarray
    shares: np.ndarray
    counts: np.ndarray
    firsts: np.ndarray
    lasts: np.ndarray

    @classmethod
    def empty(cls, size: int) -> Self:
        """Return room for this many entries."""
        numbers = np.zeros((3, size), np.int64)
        return cls(*numbers, *np.zeros((4, size), np.float32))


class _Numbers(dict[str, int]):
    """The number of each word, which is worked out when the word is first met."""

    def __init__(self, number_of: Callable[[str], int]) -> None:
        super().__init__({_STOP: _END, _COMMA: _PAUSE})
        self._number_of = number_of

    def __missing__(self, word: str) -> int:
        number = self._number_of(word)
        if len(self) < _MOST_REMEMBERED:
            self[word] = number
        return number

    def of_texts(self, texts: Iterable[str]) -> tuple[np.ndarray, np.ndarray]:
        """Return the numbers of all words, and where each text starts among them."""
        return joined_rows(map(self.__getitem__, words_of(_marked(text))) for text in texts)


def _marked(text: str) -> str:
    for sign, word in _SIGNS.items():
        text = text.replace(sign, word)
    return text


@stored(
    "name-phrases",
    names=texts("names"),
    labels=integers("names", below="labels"),
    language=maybe(plain(str)),
    n_texts=plain(int),
    found=floats("labels"),
    right=floats("labels"),
)
@dataclass(frozen=True, eq=False)
class Phrases:
    """The labels' names and synonyms, and how often they stood in the training texts.

    Attributes:
        names, labels: The names, and the label of each.
        language: The language in which words are stemmed. Without one, only a final s is dropped.
        n_texts, found, right: The number of training texts, and for each label how many of them
            held a name of it, and how many of these had the label.
    """

    names: Names
    labels: np.ndarray
    language: str | None
    n_texts: int
    found: np.ndarray
    right: np.ndarray

    prior = (0.0, 0.0, 0.5, 0.0, 0.0, 1.0, 0.0, 0.0, 1.3, 0.0, 1.5)

    @classmethod
    def of(cls, wordings: Wordings, language: str | None, n_labels: int) -> Self:
        """Index the names, with no text counted yet."""
        return cls(wordings.texts, wordings.labels, language, 0, *np.zeros((2, n_labels), "f4"))

    def tally(self, texts: tuple[str, ...], labels: csr_array, pool: Pool) -> np.ndarray:
        """Return the counts of some training texts. The last row repeats their number."""

        def tally(part: slice) -> np.ndarray:
            hits = self.hits(texts[part])[0]
            rows, named = hits.rows[hits.counts > 0], hits.labels[hits.counts > 0]
            is_right = are_right(labels[part][rows], named[:, None])[:, 0]
            return np.array([np.bincount(named, one, len(self.found)) for one in (None, is_right)])

        parts = batches(len(texts), 1, max(_TEXTS_PER_TASK, len(texts) // 256))
        counts = sum(pool.map(tally, parts), np.zeros((2, len(self.found))))
        return np.pad(counts, ((0, 1), (0, 0)), constant_values=len(texts))

    def plus(self, tally: np.ndarray) -> Self:
        """Return a copy with further counts."""
        n_texts = self.n_texts + int(tally[2, 0])
        return self._with_counts(self.found + tally[0], self.right + tally[1], n_texts)

    def renamed(self, wordings: Wordings | None, n_labels: int) -> Self:
        """Return a copy for a new list of names, and perhaps more labels."""
        found, right = (np.pad(one, (0, n_labels - len(one))) for one in (self.found, self.right))
        names, labels = (wordings.texts, wordings.labels) if wordings else (self.names, self.labels)
        return replace(self, names=names, labels=labels, found=found, right=right)

    def without_rare(self, fewest: int) -> Self:
        """Return a copy in which counts below `fewest` are set to 0."""
        found, right = (counts * (counts >= fewest) for counts in (self.found, self.right))
        return self._with_counts(found, right, self.n_texts)

    def forgetting(self, labels: np.ndarray) -> Self:
        """Return a copy without the correct mentions of the labels in a boolean mask."""
        lost = self.right * labels
        return self._with_counts(self.found - lost, self.right - lost, self.n_texts)

    def _with_counts(self, found: np.ndarray, right: np.ndarray, n_texts: int) -> Self:
        other = replace(self, found=found.astype("f4"), right=right.astype("f4"), n_texts=n_texts)
        vars(other)["_index"] = self._index  # It takes long to build, and the names are the same.
        return other

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def _stem(self, word: str) -> str:
        return stem(word, self.language) if self.language else word[:3] + word[3:].removesuffix("s")

    @cached_property
    def _index(self) -> tuple[_Index, _Numbers]:
        number_of: dict[str, int] = defaultdict(count(_PAUSE + 1).__next__)
        words, bounds = _Numbers(lambda word: number_of[self._stem(word)]).of_texts(
            bare(self.names)
        )
        width = len(number_of) + _PAUSE + 1
        names = entry_rows(csr_array((words, words, bounds), (len(self.names), width)))
        uses = np.bincount(words, minlength=width)[words]
        weights = np.log1p(len(self.names) / uses) * (words > _PAUSE)
        shares = weights / np.bincount(names, weights).clip(1e-9)[names]
        order = np.lexsort((-shares, names))
        ranks = np.arange(len(words)) - bounds[names]
        is_key = (ranks < _KEYS) & (shares[order] > 0)
        by_word = np.argsort(words[order[is_key]], kind="stable")
        keys, is_first = order[is_key][by_word], (ranks == 0)[is_key][by_word]
        key_bounds = np.searchsorted(words[keys], np.arange(width + 1))
        owners = names.astype(np.int64), self.labels.astype(np.int64)
        index = _Index(bounds, words, shares, *owners, key_bounds, keys, is_first)
        return index, _Numbers(lambda word: number_of.get(self._stem(word), _UNKNOWN))

    def hits(self, texts: tuple[str, ...]) -> tuple[Hits, np.ndarray]:
        """Find the names in some texts. Also returns the length of each text in words."""
        index, numbers = self._index
        words, bounds = numbers.of_texts(texts)
        room, sentences = len(words), np.empty(len(index.key_bounds), np.int64)
        while True:
            hits, places = Hits.empty(room), np.zeros(len(self.found), np.int64)
            sentences[:] = -1
            if (size := _find(index, words, bounds, sentences, places, hits)) >= 0:
                return Hits(*(column[:size] for column in hits)), np.diff(bounds)
            room *= 4

    @cached_property
    def _of_labels(self) -> np.ndarray:
        """Each label's precision, how far that exceeds the usual one, and its rarity."""
        seen = self.found >= 1
        usual = (np.sum(self.right[seen] / self.found[seen]) + 0.5) / (seen.sum() + 1)
        precisions = (self.right + usual) / (self.found + 1)
        rarities = np.log((self.n_texts + 2) / (self.found + 1)) / np.log(self.n_texts + 2)
        return np.array([precisions, np.log(precisions / usual), rarities], np.float32)

    def propose(self, examples: Examples, leading: Best) -> Proposal:
        """Suggest the labels whose names are frequent in the text, and rare in others."""
        size = count_of(examples)
        hits, lengths = self.hits(examples.texts or ("",) * size)
        precisions, lifts, rarities = self._of_labels[:, hits.labels]
        is_found, nearly = hits.counts > 0, hits.shares**4
        words = np.diff(self._index[0].bounds[[hits.names, hits.names + 1],], axis=0)[0]
        weights, greatest = hits.counts * rarities, np.full(size, 1e-9)
        np.maximum.at(greatest, hits.rows, weights)
        relative = weights / greatest[hits.rows]
        table = np.zeros((len(self.prior), len(hits.rows) + 1), np.float32)
        table[:, :-1] = (
            precisions * relative,
            is_found,
            np.log1p(weights),
            relative,
            np.sqrt(relative),
            (hits.lasts - hits.firsts) / lengths[hits.rows],
            is_found / (1 + hits.firsts / _HALF_EARLY),
            is_found * lifts,
            hits.shares,
            nearly,
            nearly * np.log(words),
        )
        merits = (relative + nearly * rarities * np.sqrt(words) / 16) * np.sqrt(precisions)
        order = np.lexsort((-merits, hits.rows))
        ranks = np.arange(len(order)) - np.searchsorted(hits.rows, hits.rows)
        best, is_best = np.full((size, _SUGGESTED), heap.NOTHING), ranks < _SUGGESTED
        best[hits.rows[is_best], ranks[is_best]] = hits.labels[order[is_best]]

        def features(candidates: np.ndarray) -> Features:
            entries = np.empty(candidates.shape, np.int64)
            _look_up(hits, candidates, np.zeros(len(self.found), np.int64), entries)
            return list(table[:, entries])

        return Proposal(best, features)


@inline
def _match(index: _Index, key: int, text: np.ndarray, place: int) -> bool:
    """Tell whether a name stands in the text, with its entry `key` at this place."""
    name = index.names[key]
    first, stop = index.bounds[name], index.bounds[name + 1]
    if place < key - first or place + stop - key > len(text):
        return False
    while first < stop and text[place + first - key] == index.words[first]:
        first += 1
    return first == stop


@kernel
def _find(
    index: _Index,
    words: np.ndarray,
    bounds: np.ndarray,
    sentences: np.ndarray,
    places: np.ndarray,
    hits: Hits,
) -> int:
    """Fill the hits and return their number, or −1 if there is too little room.

    `sentences` holds the last sentence that had each word, and `places` each label's last hit.
    """
    size = sentence = 0
    for row in range(len(bounds) - 1):
        text, own, stop = words[bounds[row] : bounds[row + 1]], size, 0
        for place, word in enumerate(text):
            if place == stop:
                sentence += 1
                while stop < min(len(text), place + _LONGEST_SENTENCE):
                    sentences[text[stop]] = sentence
                    stop += 1
                    if text[stop - 1] == _END:
                        break
            for at in range(index.key_bounds[word], index.key_bounds[word + 1]):
                name, share = index.names[index.keys[at]], 0.0
                for entry in range(index.bounds[name], index.bounds[name + 1]):
                    share += index.shares[entry] * (sentences[index.words[entry]] == sentence)
                is_phrase = index.is_first_key[at] & _match(index, index.keys[at], text, place)
                if share < _LEAST_SHARE and not is_phrase:
                    continue
                label = index.labels[name]
                hit = places[label]
                if hit < own or hit >= size or hits.labels[hit] != label:
                    if size == len(hits.rows):
                        return -1
                    hit, places[label], size = size, size, size + 1
                    hits.rows[hit], hits.labels[hit] = row, label
                if not hits.counts[hit] and (is_phrase or share > hits.shares[hit]):
                    hits.names[hit], hits.shares[hit] = name, 1.0 if is_phrase else share
                    hits.firsts[hit] = hits.lasts[hit] = place
                if is_phrase:
                    hits.counts[hit] += 1
                    hits.lasts[hit] = place
    return size


@kernel
def _look_up(hits: Hits, candidates: np.ndarray, places: np.ndarray, entries: np.ndarray) -> None:
    """Find each candidate's hit, or −1. `places` is working memory."""
    stop = 0
    for row in range(len(candidates)):
        start = stop
        while stop < len(hits.rows) and hits.rows[stop] == row:
            places[hits.labels[stop]] = stop + 1
            stop += 1
        for place, label in enumerate(candidates[row]):
            entries[row, place] = places[label] - 1 if places[label] > start else -1
