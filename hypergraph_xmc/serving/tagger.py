"""`Tagger`: one loaded classifier, and its answers in Annif's terms."""

import math
import warnings
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np

from hypergraph_xmc.classifiers.base import MultiLabelClassifier
from hypergraph_xmc.classifiers.catalogue import MODELS
from hypergraph_xmc.classifiers.matching import successor_columns
from hypergraph_xmc.classifiers.reasons import Explanation, Reason
from hypergraph_xmc.data.names import Names, positions_of
from hypergraph_xmc.data.vocabulary import Vocabulary
from hypergraph_xmc.features.text import TextFeatures
from hypergraph_xmc.io.corpora.columns import TEXT_HEADINGS
from hypergraph_xmc.persistence.model_file import load
from hypergraph_xmc.runtime.errors import InputError, UnknownTextWarning
from hypergraph_xmc.serving.label_search import LabelSearch
from hypergraph_xmc.serving.marking import Marker
from hypergraph_xmc.serving.messages import Form, Options, Problem, Search
from hypergraph_xmc.tagging.triage import are_misfits, record_of

MOST_SUGGESTIONS, MOST_EXPLAINED, _MOST_FOUND = 1000, 50, 10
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
    is_misfit: bool


_NOTHING = Ranked([], [], {}, is_misfit=False)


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
            return [_NOTHING] * len(texts)
        ranking = self._model.rank(texts, limit)
        explain = getattr(self._model, "explain", None) if explained else None
        reasons = explain(texts, top_k=limit) if explain else [{}] * len(texts)
        record = record_of(self._model) if explained else None
        misfits = are_misfits(record, ranking).tolist() if record else [False] * len(texts)
        rows = map(Ranked, ranking.labels.tolist(), ranking.scores.tolist(), reasons, misfits)
        # A model gives the commonest labels to a blank text, and Annif gives none.
        return [row if text.strip() else _NOTHING for text, row in zip(texts, rows, strict=True)]

    def results(self, ranked: Ranked, options: Options) -> list[dict[str, Any]]:
        """Return the suggestions that reach the threshold. They are the start of the ranking."""
        names = self._names_in(options.language)
        least = options.threshold if self._model.gives_probabilities else -math.inf
        return [
            self._subject(label, names) | {"score": score}
            for label, score in zip(ranked.labels, ranked.scores, strict=True)
            if score >= least and math.isfinite(score)
        ]

    def explanation(self, ranked: Ranked, form: Form) -> dict[str, Any]:
        """Return the suggestions with their reasons, the rule that picks some, and any warnings."""
        model, names = self._model, self._names_in(form.language)
        rule, text = model._rule(), cast(TextFeatures, model.features_.text)
        picks = rule.picks(np.array(ranked.labels, int), np.array(ranked.scores)).tolist()
        marker, results = Marker(form.text, text.analysis), self.results(ranked, form)
        for result, label, is_picked in zip(results, ranked.labels, picks, strict=False):
            reasons = ranked.reasons.get(model.label_names_[label], [])
            result["reasons"] = [self._shown(reason, names) for reason in reasons]
            result["marks"], result["selected"] = marker.spans(reasons), is_picked
            result["threshold"] = rule.common if rule.own is None else float(rule.own[label])
        doubts = []
        if model.n_examples_ and text.with_familiarity([form.text])[1][0] < 1:
            doubts.append("The model knows few of these words, so its labels may be mere guesses.")
        elif ranked.is_misfit:
            doubts.append("This text fits no label well. It may be on a subject that is new.")
        if not model.n_examples_:
            doubts.append("This model has only the labels' names, so its scores are unchecked.")
        described = {"threshold": rule.common, "best": rule.best}
        described["probabilities"] = model.gives_probabilities
        return {"results": results, "rule": described, "warnings": doubts}

    def find(self, search: Search) -> list[dict[str, Any]]:
        """Return the labels that match a query."""
        names = self._names_in(search.language)
        return [
            self._subject(label, names) for label in self._search.find(search.query, _MOST_FOUND)
        ]

    @cached_property
    def _search(self) -> LabelSearch:
        model, retired = self._model, successor_columns(self._vocabulary)
        return LabelSearch(self._vocabulary, model.label_names_, model.label_counts_, retired)

    @cached_property
    def _label_of(self) -> dict[str, int]:
        return positions_of(self._model.label_names_)

    def _names_in(self, language: str) -> list[Names]:
        return self._vocabulary.names_for(language or self._language)

    def _subject(self, label: int, names: list[Names]) -> dict[str, Any]:
        notations = self._vocabulary.notations
        name = next(filter(None, (column[label] for column in names)), "")
        return {
            "uri": self._model.label_ids_[label],
            "label": name or self._model.label_names_[label],
            "notation": (notations[label] if notations else "") or None,
        }

    def _shown(self, reason: Reason, names: list[Names]) -> dict[str, Any]:
        if reason.kind != "related":
            return reason._asdict()
        other = self._subject(self._label_of[reason.evidence], names)
        return reason._replace(evidence=other["label"])._asdict()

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
