"""`LabelSearch`: finding a label by part of a name, a synonym, a notation or an id."""

import heapq
from collections.abc import Container

import numpy as np

from hypergraph_xmc.data.names import Names
from hypergraph_xmc.data.vocabulary import Vocabulary
from hypergraph_xmc.features.words import folded


class LabelSearch:
    """The spellings of the labels that are in use, in all languages."""

    def __init__(
        self, vocabulary: Vocabulary, names: Names, counts: np.ndarray, retired: Container[int]
    ) -> None:
        columns = names, *vocabulary.names.values(), *vocabulary.variants.values()
        pairs = [pair for one in (*columns, vocabulary.notations or ()) for pair in enumerate(one)]
        for synonyms in vocabulary.synonyms.values():
            pairs += ((label, name) for label, own in enumerate(synonyms) for name in own)
        self._spellings = {(at, _key(name)) for at, name in pairs if name and at not in retired}
        # All URIs share most of their letters, so an id must be typed in full.
        self._ids = {label: at for at, label in enumerate(vocabulary.ids) if at not in retired}
        self._counts = counts.tolist()

    def find(self, query: str, limit: int) -> list[int]:
        """Return the labels with all words of the query, the closest and the commonest first."""
        if not (words := (wanted := _key(query)).split()):
            return []
        found = self._spellings
        for word in words:
            found = {pair for pair in found if word in pair[1]}
        gaps = {} if (own := self._ids.get(query.strip())) is None else {own: 0}
        for label, name in found:
            gap = 3 - (name == wanted) - name.startswith(wanted) - (f" {wanted}" in f" {name}")
            gaps[label] = min(gap, gaps.get(label, gap))
        return heapq.nsmallest(limit, gaps, key=lambda at: (gaps[at], -self._counts[at], at))


def _key(name: str) -> str:
    return " ".join(folded(name).replace("_", " ").replace("-", " ").split())
