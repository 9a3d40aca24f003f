"""`NameIndex`: fuzzy matching of label names in texts.

Names and texts are compared by their hashed grams, which are of two kinds. A piece is a short
character n-gram. A phrase is a whole word, or the beginnings of two adjacent words.
"""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from hypergraph_xmc.data.matrices import entry_rows, with_values
from hypergraph_xmc.data.names import Names
from hypergraph_xmc.data.rows import Rows, matrix_of, rows_of
from hypergraph_xmc.features.grams import PIECES, Grams, columns_for, grams_of
from hypergraph_xmc.kernels import heap
from hypergraph_xmc.kernels.jit import inline, kernel
from hypergraph_xmc.parallel.batches import batches
from hypergraph_xmc.persistence.schema import floats, integers, stored, texts
from hypergraph_xmc.search.sparse_products import best_products, largest_per_row

_TEXTS_FOR_RARITY = 3000
# A name is looked up by its rarest pieces, since the common ones would bring up every name.
_KEYS = 6
# The weight for occurring early falls to a half after this many characters. This favours titles,
# which come first.
_HALF_EARLY = 100.0
_QUALIFIER = re.compile(r"(?<=\S)\s+[(<\[].*[)>\]]\s*$")


class Matches(NamedTuple):
    """The best-matching name of each candidate in each text, and how well it matches.

    Attributes:
        names: The row of the name, or −1 if the candidate has none.
        pieces, phrases: The shares of the name's pieces and phrases that occur, weighted by rarity.
        early: The share of its pieces, each counting for less the later it first occurs.
        often: The mean logarithm of how often its pieces occur.
    """

    names: np.ndarray
    pieces: np.ndarray
    phrases: np.ndarray
    early: np.ndarray
    often: np.ndarray


class _Tables(NamedTuple):
    """The lookup tables of a `NameIndex`.

    `columns` maps a hash to its gram's column. `postings` maps a gram to the names that are looked
    up by it. `pieces` and `phrases` hold each gram's share of each name's weight, and `rarities`
    holds the total weight of each name's pieces.
    """

    columns: np.ndarray
    postings: Rows
    pieces: Rows
    phrases: Rows
    rarities: np.ndarray


@stored(
    "name-index",
    names=texts("names"),
    hashes=integers("grams"),
    weights=floats("grams"),
    rule=lambda index: bool(
        np.all(index.hashes < 2 * PIECES) and np.all(np.diff(index.hashes) > 0)
    ),
)
@dataclass(frozen=True, eq=False)
class NameIndex:
    """Names, with the hash of each gram that they hold and its inverse document frequency."""

    names: Names
    hashes: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, names: Names, texts: tuple[str, ...], fewest: int) -> Self:
        """Index the names, and estimate the grams' document frequencies from the texts.

        A gram that occurs in fewer than `fewest` texts is treated as if it never occurred.
        """
        hashes = _hashes_in(names)
        columns, sample = columns_for(hashes), texts[:: 1 + len(texts) // _TEXTS_FOR_RARITY]
        parts = (grams_of(sample[part], columns) for part in batches(len(sample), 1, 256))
        seen = np.zeros(len(hashes), int)
        for part in parts:
            seen += np.bincount(part.rows.columns, minlength=len(hashes))
        seen = np.where(seen >= fewest, seen, 0)
        return cls(names, hashes, np.log((len(sample) + 2) / (seen + 1), dtype=np.float32))

    def renamed(self, names: Names) -> Self:
        """Return an index of other names. A new gram gets the median weight of the known ones."""
        if names == self.names:
            return self
        hashes = _hashes_in(names)
        weights = np.append(self.weights, np.median(self.weights))[columns_for(self.hashes)[hashes]]
        return type(self)(names, hashes, weights)

    @cached_property
    def _tables(self) -> _Tables:
        columns = columns_for(self.hashes)
        grams = matrix_of(grams_of(bare(self.names), columns).rows, len(self.hashes))
        weights, is_piece = self.weights[grams.indices], self.hashes[grams.indices] < PIECES
        pieces, rarities = _shares(grams, weights * is_piece)
        phrases, _ = _shares(grams, weights * ~is_piece)
        keys = largest_per_row(pieces, _KEYS)
        postings = csr_array(_shares(keys, keys.data)[0].T)
        return _Tables(columns, rows_of(postings), rows_of(pieces), rows_of(phrases), rarities)

    @property
    def rarities(self) -> np.ndarray:
        """The sum of the weights of each name's pieces."""
        return self._tables.rarities

    def read(self, texts: tuple[str, ...]) -> Grams:
        """Return those grams of the texts that some name has."""
        return grams_of(texts, self._tables.columns)

    def likely(self, grams: Grams, count: int) -> np.ndarray:
        """Shortlist names for each text by their rarest pieces. `heap.NOTHING` pads the rows."""
        present = grams.rows._replace(values=1 + 0.2 / (1 + grams.firsts / _HALF_EARLY))
        return best_products(present, self._tables.postings, len(self.names), count)[0]

    def match(self, grams: Grams, candidates: np.ndarray, bounds: np.ndarray) -> Matches:
        """Match each text's candidates. Candidate c has the names `bounds[c] : bounds[c + 1]`."""
        names = np.full(candidates.shape, -1, np.int32)
        found = Matches(names, *np.zeros((4, *candidates.shape), np.float32))
        held = np.zeros((len(self.hashes), 2), np.float32)
        _match(grams, self._tables.pieces, self._tables.phrases, candidates, bounds, held, found)
        return found


def bare(names: Names) -> list[str]:
    """Strip qualifiers, as in "Python (programming language)", since texts do not repeat them."""
    return [_QUALIFIER.sub("", name) for name in names]


def _hashes_in(names: Names) -> np.ndarray:
    every_hash = columns_for(np.arange(2 * PIECES))
    return np.unique(grams_of(bare(names), every_hash).rows.columns).astype(np.int32)


def _shares(places: csr_array, weights: np.ndarray) -> tuple[csr_array, np.ndarray]:
    """Return the weights as shares of their rows, and the rows' sums."""
    sums = np.bincount(entry_rows(places), weights, places.shape[0])
    values = weights / sums.clip(1e-9)[entry_rows(places)]
    shares = with_values(places, values.astype(np.float32)).copy()
    shares.eliminate_zeros()
    return shares, sums.astype(np.float32)


@inline
def _sums(names: Rows, name: int, held: np.ndarray) -> tuple[float, float, float]:
    """Return the share of a name's grams that a text holds, and how early and how often."""
    share = early = often = 0.0
    for entry in range(names.bounds[name], names.bounds[name + 1]):
        weight, gram = names.values[entry], names.columns[entry]
        share += weight * (held[gram, 0] > 0)
        early += weight * held[gram, 0]
        often += weight * held[gram, 1]
    return share, early, often


@kernel
def _match(
    grams: Grams,
    pieces: Rows,
    phrases: Rows,
    candidates: np.ndarray,
    bounds: np.ndarray,
    held: np.ndarray,
    found: Matches,
) -> None:
    rows = grams.rows
    for row in range(len(candidates)):
        entries = range(rows.bounds[row], rows.bounds[row + 1])
        for entry in entries:
            gram, count = rows.columns[entry], rows.values[entry]
            held[gram, 0] = 1 / (1 + grams.firsts[entry] / _HALF_EARLY)
            held[gram, 1] = np.log(count) if count > 1 else 0
        for place, candidate in enumerate(candidates[row]):
            if candidate == heap.NOTHING:
                continue
            best = -1.0
            for name in range(bounds[candidate], bounds[candidate + 1]):
                share, early, often = _sums(pieces, name, held)
                whole = _sums(phrases, name, held)[0]
                if share + whole / 4 > best:
                    best, found.names[row, place] = share + whole / 4, name
                    found.pieces[row, place], found.phrases[row, place] = share, whole
                    found.early[row, place], found.often[row, place] = early, often
        for entry in entries:
            held[rows.columns[entry], 0] = held[rows.columns[entry], 1] = 0
