"""`Tagger`: one loaded classifier, and its answers in Annif's terms."""

import math
import warnings
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from hypergraph_xmc.classifiers.base import MultiLabelClassifier
from hypergraph_xmc.classifiers.catalogue import MODELS
from hypergraph_xmc.classifiers.matching import successor_columns
from hypergraph_xmc.classifiers.reasons import Explanation
from hypergraph_xmc.data.names import Names
from hypergraph_xmc.data.vocabulary import Vocabulary
from hypergraph_xmc.io.corpora.columns import TEXT_HEADINGS
from hypergraph_xmc.persistence.model_file import load
from hypergraph_xmc.runtime.errors import InputError, UnknownTextWarning
from hypergraph_xmc.serving.messages import Options, Problem

MOST_SUGGESTIONS, MOST_EXPLAINED = 1000, 50
_UNDETERMINED = "und"

_NAMES_AND_CODES = """
arabic ar armenian hy basque eu catalan ca czech cs danish da dutch nl english en esperanto eo
estonian et finnish fi french fr german de greek el hindi hi hungarian hu indonesian id irish ga
italian it lithuanian lt nepali ne norwegian no persian fa polish pl portuguese pt romanian ro
russian ru serbian sr spanish es swedish sv tamil ta turkish tr yiddish yi
""".split()
_LANGUAGE_CODES = dict(zip(_NAMES_AND_CODES[::2], _NAMES_AND_CODES[1::2], strict=True))


class Ranked(NamedTuple):
    """The best labels of one text, with their reasons if those were asked for and are known."""

    labels: list[int]
    scores: list[float]
    reasons: Explanation


class Tagger:
    """A classifier of texts that is ready to answer. It never changes, so it can be swapped."""

    def __init__(self, file: Path, n_jobs: int | None) -> None:
        # Clients often send texts with no known word, and the warnings would fill the log.
        warnings.filterwarnings("ignore", category=UnknownTextWarning)
        self._model = model = _servable(load(file), file).set_params(n_jobs=n_jobs)
        self._modified = datetime.fromtimestamp(file.stat().st_mtime, UTC)
        self._vocabulary = vocabulary = model.vocabulary_ or Vocabulary(model.label_ids_)
        self._languages = [*filter(None, vocabulary.shown_languages()), *vocabulary.variants]
        self._language = next(iter(self._languages), _text_language(model) or _UNDETERMINED)
        self._size = len(model.label_ids_) - len(successor_columns(vocabulary))
        self._warm_up()

    def description(self, project_id: str) -> dict[str, Any]:
        """Return the details of the project that this model serves."""
        kind = type(self._model).__name__
        backend = next((name for name in MODELS if MODELS[name] == kind), kind)
        return {
            "project_id": project_id,
            "name": project_id,
            "language": _text_language(self._model) or self._language,
            "backend": {"backend_id": backend},
            "vocab": {
                "vocab_id": project_id,
                "languages": sorted({*self._languages}) or [self._language],
                "size": self._size,
                "loaded": True,
            },
            "vocab_language": self._language,
            "is_trained": True,
            "modification_time": self._modified.isoformat(),
            "metadata_fields": [field for field in TEXT_HEADINGS if field != "text"],
        }

    def check(self, options: Options) -> None:
        """Refuse the options that this model cannot follow."""
        # If the language of the names is unknown, any requested language is accepted.
        if self._languages and not self._names_in(options.language):
            known = ", ".join(sorted({*self._languages}))
            raise Problem(
                400, f"The labels have no names in {options.language!r:.40}, only in {known}."
            )
        if options.threshold and not self._model.gives_probabilities:
            raise Problem(
                400, "This model's scores are not probabilities, so no threshold applies."
            )

    def rank(self, texts: Sequence[str], limit: int, explained: bool) -> list[Ranked]:
        """Rank texts in one call of the model."""
        if not limit:
            return [Ranked([], [], {}) for _ in texts]
        ranking = self._model.rank(texts, limit)
        explain = getattr(self._model, "explain", None) if explained else None
        reasons = explain(texts, top_k=limit) if explain else [{}] * len(texts)
        rows = map(Ranked, ranking.labels.tolist(), ranking.scores.tolist(), reasons)
        # A model gives the commonest labels to a blank text, and Annif gives none.
        return [
            row if text.strip() else Ranked([], [], {})
            for text, row in zip(texts, rows, strict=True)
        ]

    def results(self, ranked: Ranked, options: Options, explained: bool) -> list[dict[str, Any]]:
        """Return the suggestions that reach the threshold."""
        ids, notations = self._model.label_ids_, self._vocabulary.notations
        names = [*self._names_in(options.language), self._model.label_names_]
        least = options.threshold if self._model.gives_probabilities else -math.inf
        found = []
        for label, score in zip(ranked.labels, ranked.scores, strict=True):
            if score >= least and math.isfinite(score):
                result: dict[str, Any] = {
                    "uri": ids[label],
                    "label": next(filter(None, (column[label] for column in names)), ""),
                    "notation": (notations[label] if notations else "") or None,
                    "score": score,
                }
                if explained:
                    reasons = ranked.reasons.get(self._model.label_names_[label], ())
                    result["reasons"] = [reason._asdict() for reason in reasons]
                    result["selected"] = self._is_picked(label, score, label == ranked.labels[0])
                found.append(result)
        return found

    def _names_in(self, language: str) -> list[Names]:
        return self._vocabulary.names_for(language or self._language)

    def _is_picked(self, label: int, score: float, is_best: bool) -> bool | None:
        model = self._model
        if model.thresholds_ is not None:
            return bool(score >= model.thresholds_[label])
        if model.one_label_:
            return is_best
        return score >= (model.threshold_ or 0.5) if model.gives_probabilities else None

    def _warm_up(self) -> None:
        """Load the encoder, and compile the kernels for each shape of array that requests bring."""
        texts = [f"{name} and other words" for name in self._model.label_names_[:2]]
        for batch in texts[:1], [*texts, ""]:
            for limit, explained in (1, True), (10, True), (MOST_SUGGESTIONS, False):
                self.rank(batch, limit, explained)


def _servable(model: Any, file: Path) -> MultiLabelClassifier:
    if not isinstance(model, MultiLabelClassifier):
        kind = type(model).__name__
        raise InputError(f"{file} holds a {kind}, not a classifier from `hxmc train`.")
    if model.features_.text is None:
        raise InputError(
            f"{file} was trained on numeric features, and the server gets texts. "
            "Train a model on texts."
        )
    if (evidence := getattr(model, "evidence_", None)) and evidence.vectors:
        raise InputError(
            f"{file} needs your own vectors beside each text, and the server gets only texts. "
            "Train a model without --vectors, or with --encoder in their place."
        )
    return model


def _text_language(model: MultiLabelClassifier) -> str | None:
    """Return the code of the language in which the model stems its texts, if it does."""
    text = model.features_.text
    return _LANGUAGE_CODES.get(text.analyzer_.partition("-stems")[0]) if text else None
