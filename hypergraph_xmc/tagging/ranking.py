"""`Ranker`: how the default tagger scores an example's labels, and gives its reasons."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain
from typing import Any, cast

import numpy as np

from hypergraph_xmc.classifiers.queries import Examples, count_of, some_of
from hypergraph_xmc.classifiers.reasons import Reason
from hypergraph_xmc.classifiers.trees.forest import CANDIDATES, Forest
from hypergraph_xmc.data.names import Names
from hypergraph_xmc.data.rows import Rows
from hypergraph_xmc.features.text import TextFeatures
from hypergraph_xmc.search.inner_products import Best
from hypergraph_xmc.tagging import documents, explaining
from hypergraph_xmc.tagging.candidates import Candidates, Evidence
from hypergraph_xmc.tagging.evidence.source import best_first
from hypergraph_xmc.tagging.evidence.votes import RecordVotes
from hypergraph_xmc.tagging.reranker import Reranker

# It is above 0 so that the labels of a wholly unknown text keep their order.
_LEAST_FAMILIARITY = 0.01

Reasons = list[list[Reason]]


@dataclass(frozen=True)
class Ranker:
    """The fitted parts of a `LabelTreeClassifier`, under the same names.

    Attributes:
        read: Turns texts and their vectors into examples.
        term_reasons: Gives the reasons that come from the trees.
    """

    forest: Forest
    beam_width: int
    evidence: Evidence | None
    reranker: Reranker | None
    boosts: np.ndarray
    label_names: Names
    n_examples: int
    text: TextFeatures | None
    passage_length: int | None
    read: Callable[[tuple[str, ...], Any], Examples]
    term_reasons: Callable[[Rows, str | None, np.ndarray], Reasons]

    def candidates(self, queries: Examples, count: int) -> Candidates:
        """Return the candidates from which the best `count` labels are chosen."""
        leading = self._leading(queries.rows, count)
        return cast(Evidence, self.evidence).candidates(queries, leading, count)

    def rank(self, queries: Examples, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the arrays of a `Ranking`. A long text's labels come from its passages."""
        texts = queries.texts or ()
        are_long = [documents.is_long(text, self.passage_length) for text in texts]
        # Searching a whole long text for names would be wasted.
        short = tuple("" if is_long else one for one, is_long in zip(texts, are_long, strict=True))
        (labels, scores), supports = self._rank_whole(queries._replace(texts=short or None), count)
        for row in np.flatnonzero(are_long).tolist():
            found = self._rank_long(texts[row], some_of(queries, slice(row, row + 1)), count)[1]
            labels[row], scores[row] = documents.pooled(found, count)
            supports[row] = np.nan
        return labels, scores, supports

    def reasons(self, query: Examples, labels: np.ndarray) -> Reasons:
        """Return the reasons for each of one example's labels."""
        if not documents.has_passages(text := query.texts[0] if query.texts else ""):
            return self._reasons_in(query, labels)
        count = min(max(len(labels), CANDIDATES), len(self.label_names))
        if documents.is_long(text, self.passage_length):
            best = documents.best_passages([self._rank_long(text, query, count)], labels, None)
            parts = (self.read((passage,), query.vectors) for passage, _ in best)
            found = [self._reasons_in(one, labels[[at]])[0] for at, one in enumerate(parts)]
        else:
            shown = documents.shown_passages(text)
            ranked = ((some, self._rank_passages(some, query, count)) for some in shown)
            phrases = self.evidence.shown_phrases if self.evidence else None
            best = documents.best_passages(ranked, labels, phrases)
            found = self._reasons_in(query, labels)
        return [
            [*reasons, Reason("passage", passage, score)] if score else reasons
            for reasons, (passage, score) in zip(found, best, strict=True)
        ]

    def _leading(self, queries: Rows, count: int) -> Best:
        width = cast(Evidence, self.evidence).width(count)
        return self.forest.candidates(queries, width, self.beam_width)

    def _rank_whole(self, queries: Examples, count: int) -> tuple[Best, np.ndarray]:
        # An unfamiliar text's few known terms are scaled up to a full row, so a chance match looks
        # like strong evidence.
        known = np.ones(count_of(queries), "f4") if (own := queries.familiarity) is None else own
        known, supports = np.maximum(known, _LEAST_FAMILIARITY), np.full(len(known), np.nan, "f4")
        if not self.evidence:
            labels, chances = self.forest.rank(queries.rows, count, self.beam_width)
            return best_first(labels, chances * known[:, None], count), supports
        found = self.candidates(queries, count)
        chances = found.chances
        if self.reranker:  # Only a small model of an earlier format has none.
            chances, supports = self.reranker.chances(found, self.boosts)
        if known.min() < 1:
            # A label's name can be evidence though no training text holds it.
            by_name = np.minimum(chances, self.evidence.chances_by_name(found))
            chances = np.maximum(chances * known[:, None], by_name)
        return best_first(found.labels, chances, count), supports + np.log(known)

    def _rank_long(self, text: str, whole: Examples, count: int) -> tuple[tuple[str, ...], Best]:
        """Return the passages of a long text that count, and their labels with weighted scores."""
        known = cast(int, self.passage_length), cast(TextFeatures, self.text), self.n_examples
        passages, weights = documents.chosen_passages(text, *known)
        labels, scores = self._rank_passages(passages, whole, count)
        return passages, (labels, scores * weights[:, None])

    def _rank_passages(self, passages: tuple[str, ...], whole: Examples, count: int) -> Best:
        vectors = None if whole.vectors is None else whole.vectors.repeat(len(passages), axis=0)
        return self._rank_whole(self.read(passages, vectors), count)[0]

    def _reasons_in(self, query: Examples, labels: np.ndarray) -> Reasons:
        text, evidence = query.texts[0] if query.texts else None, self.evidence
        kinds = [self.term_reasons(query.rows, text, labels)]
        if evidence and evidence.mentions and (phrases := evidence.shown_phrases) and text:
            kinds.append(explaining.name_reasons(evidence.mentions, phrases, text, labels))
        # Related labels and records affect the scores only through a re-ranker.
        if evidence and self.reranker:
            if evidence.relations:
                leading, names = self._leading(query.rows, 1), self.label_names
                kinds.append(explaining.related_reasons(evidence.relations, leading, labels, names))
            votes = evidence.votes
            # Rows that stand in for several examples are no records.
            if isinstance(votes, RecordVotes) and votes.labels.shape[0] == self.n_examples:
                kinds.append(explaining.record_reasons(votes, query.rows, labels))
        return [list(chain(*reasons)) for reasons in zip(*kinds, strict=True)]
