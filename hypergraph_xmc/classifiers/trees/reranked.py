"""`RerankedTrees`: prediction in the default model. Its training is in `label_tree`."""

from functools import cached_property
from itertools import chain
from typing import Any, cast

import numpy as np

from hypergraph_xmc.classifiers.base import Best
from hypergraph_xmc.classifiers.queries import Examples
from hypergraph_xmc.classifiers.reasons import Reason
from hypergraph_xmc.classifiers.reranking import explaining
from hypergraph_xmc.classifiers.reranking.evidence import CLUES, Evidence
from hypergraph_xmc.classifiers.reranking.panel import Panel
from hypergraph_xmc.classifiers.reranking.reranker import Reranker
from hypergraph_xmc.classifiers.reranking.testimony import best_first
from hypergraph_xmc.classifiers.reranking.version_1 import regression_chances
from hypergraph_xmc.classifiers.trees.base import TreeClassifier
from hypergraph_xmc.data.corpus import Corpus
from hypergraph_xmc.data.rows import Rows
from hypergraph_xmc.features.content import content_of
from hypergraph_xmc.features.encoder import SentenceEncoder
from hypergraph_xmc.features.remembered import encoded
from hypergraph_xmc.metrics.ranking import inverse_propensities
from hypergraph_xmc.parallel.pool import open_pool
from hypergraph_xmc.persistence.schema import floats, maybe, optional, part, stored
from hypergraph_xmc.runtime.errors import InputError, warn
from hypergraph_xmc.runtime.setting_types import Weight
from hypergraph_xmc.runtime.settings import setting, with_settings

Texts = tuple[str, ...] | None

# It is above 0 so that the labels of a wholly unknown text keep their order.
_LEAST_FAMILIARITY = 0.01


@stored(
    evidence=maybe(part(Evidence, "features", "labels")),
    coefficients=maybe(floats(CLUES + 1)),
    encoder=optional(maybe(part(SentenceEncoder))),
    reranker=optional(maybe(part(Reranker, "labels"))),
)
@with_settings
class RerankedTrees(TreeClassifier):
    """Label trees whose candidate labels are extended and re-ranked using further evidence."""

    rerank: bool = setting(True, "Whether to re-rank the trees' candidates by further evidence.")
    tail_weight: Weight = setting(
        0.2,
        "Boosts rare labels by multiplying their odds by this power of their inverse propensity.",
    )

    # Format version 1 has no encoder and no re-ranker. It weighs its evidence by `coefficients_`.
    evidence_ = coefficients_ = encoder_ = reranker_ = cast(Any, None)

    @property
    def _panel(self) -> Panel:
        return self.reranker_.panel if self.rerank and self.reranker_ else Panel(None)

    @cached_property
    def _boosts(self) -> np.ndarray:
        return self.tail_weight * np.log(inverse_propensities(self.label_counts_, self.n_examples_))

    def _queries(self, examples: Any) -> Examples:
        content = content_of(examples)
        features, familiarity = self._checked_features.read(content)
        rows, panel, text = self._scaled(features), self._panel, self.features_.text
        texts = content if isinstance(content, tuple) else None
        vectors = examples.vectors if isinstance(examples, Corpus) else None
        encodings = self._encoded(texts) if panel.encodings else None
        # Vectors can describe a text whose words are unknown, and release 0.1.0 keeps its scores.
        if panel.encodings or panel.vectors or not (text and text.known_share_):
            familiarity = None
        return Examples(rows, texts, encodings, checked_vectors(vectors, panel), familiarity)

    def _encoded(self, texts: Texts) -> np.ndarray | None:
        if self.encoder_ is None:
            return None
        if texts is None:
            raise InputError("An encoder reads text, and these examples are numeric features.")
        with open_pool(self.n_jobs) as pool:
            return encoded(self.encoder_, texts, pool)

    def _rank(self, queries: Any, count: int) -> Best:
        if self.evidence_ is None or not self.rerank:
            candidates, chances = super()._rank(queries.rows, count)
            return best_first(candidates, _doubted(chances, queries.familiarity), count)
        if self.reranker_ is None:
            leading = self._candidates(queries.rows, count)
            weighed = self.evidence_, self.coefficients_, self._boosts
            candidates, chances = leading[0], regression_chances(*weighed, queries.rows, leading)
        else:
            leading = self._candidates(queries.rows, self._panel.width(count))
            hearing = self._panel.hear(self.evidence_, queries, leading, count)
            candidates, chances = hearing.candidates, self.reranker_.chances(hearing, self._boosts)
            # A label's name can be evidence though no training text holds it.
            by_name = np.minimum(chances, self._panel.chances_by_name(hearing))
            chances = np.maximum(_doubted(chances, queries.familiarity), by_name)
        return best_first(candidates, chances, count)

    def _reasons(self, query: Rows, text: str | None, labels: np.ndarray) -> list[list[Reason]]:
        kinds, panel = [super()._reasons(query, text, labels)], self._panel
        if panel.mentions and text:
            kinds.append(explaining.name_reasons(panel.mentions, text, labels))
        # Related labels and records affect the scores only through a judge or a regression.
        if self.rerank and (self.reranker_.judge if self.reranker_ else self.evidence_):
            if panel.relations:
                leading, names = self._candidates(query, panel.width(1)), self.label_names_
                kinds.append(explaining.related_reasons(panel.relations, leading, labels, names))
            if self._names_records:
                kinds.append(explaining.record_reasons(self.evidence_, query, labels))
        return [list(chain(*reasons)) for reasons in zip(*kinds, strict=True)]

    @property
    def _names_records(self) -> bool:
        """Whether each record is one training example. In a private model, records are groups."""
        return bool(self.evidence_.labels.shape[0] == self.n_examples_)


def _doubted(chances: np.ndarray, familiarity: np.ndarray | None) -> np.ndarray:
    """Lower the probabilities of unfamiliar texts.

    Their few known terms are scaled up to a full row, so a chance match looks like strong evidence.
    """
    if familiarity is None:
        return chances
    return chances * np.maximum(familiarity, _LEAST_FAMILIARITY)[:, None]


def checked_vectors(vectors: np.ndarray | None, panel: Panel) -> np.ndarray | None:
    """Return the user's vectors if the model was trained with vectors, and otherwise None.

    Raise an error if the model needs them and they are missing or have the wrong width.
    """
    if not panel.vectors:
        if vectors is not None:
            warn("The model was trained without vectors, so it ignores these.")
        return None
    if vectors is None or vectors.shape[1] != len(panel.vectors.mean):
        given = "none" if vectors is None else f"{vectors.shape[1]:,}"
        raise InputError(
            f"This model needs a vector of {len(panel.vectors.mean):,} numbers for each example, "
            f"as in training, and got {given}. Give them with --vectors, or vectors= in Python."
        )
    return vectors
