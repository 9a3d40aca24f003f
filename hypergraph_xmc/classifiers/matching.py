"""Matching a model's labels with those of a later corpus, through the vocabulary of either.

A trained model cannot lose a column. So a label that a later vocabulary retires keeps its column,
and hands its scores on to its successors.
"""

from copy import copy
from dataclasses import replace
from typing import Protocol, TypeVar

import numpy as np

from hypergraph_xmc.classifiers.naming import own_vocabulary
from hypergraph_xmc.data.corpus import Corpus
from hypergraph_xmc.data.names import Names, positions_of
from hypergraph_xmc.data.ranking import Ranking
from hypergraph_xmc.data.subjects import last_successors, subjects_in, subjects_of
from hypergraph_xmc.data.vocabulary import Vocabulary, told_apart
from hypergraph_xmc.runtime.errors import warn

# For each retired column, the columns of its successors.
Heirs = dict[int, list[int]]


class Labelled(Protocol):
    """A fitted classifier."""

    label_ids_: Names
    label_names_: Names
    vocabulary_: Vocabulary | None


Model = TypeVar("Model", bound=Labelled)


def matched(model: Model, corpus: Corpus) -> tuple[Model, Corpus]:
    """Return a copy of the model and the corpus, in which one subject has one id."""
    model = following(model, corpus)
    if (vocabulary := model.vocabulary_) is None:
        return model, corpus
    found, _ = subjects_in(corpus, vocabulary, model.label_names_)
    if lost := [
        corpus.label_names[at] for at in np.unique(corpus.labels.indices) if found[at] == ()
    ]:
        warn(
            f"Retired labels that were dropped, having no successor, such as {lost[0]!r}: "
            f"{len(lost):,}."
        )
    return model, corpus.relabelled(found)


def following(model: Model, corpus: Corpus) -> Model:
    """Return a copy of the model whose labels follow the corpus's vocabulary, if it has one.

    A label takes the id of its subject, or of its one successor. If another label has that id, or
    there is no single one, it is retired.
    """
    model = copy(model)
    if (given := corpus.vocabulary) is None:
        return model
    ours = model.vocabulary_ or own_vocabulary(model.label_ids_, model.label_names_)
    ids, names, rows = list(ours.ids), list(model.label_names_), np.arange(len(ours.ids))
    name_of, taken = dict(zip(corpus.label_ids, corpus.label_names, strict=True)), set(ids)
    former = dict(given.retired)
    for at, subjects in enumerate(subjects_of(ours.ids, given, corpus.label_names)):
        label = ids[at]
        if subjects is None or subjects == (label,):
            former.pop(label, None)
        elif label not in ours.retired:
            former[label] = subjects
            if len(subjects) != 1 or subjects[0] in taken:
                names[at] += " (retired)"  # A successor may need the name.
                continue
            ids[at] = subjects[0]
            taken.add(ids[at])
            if given.retired.get(label) == subjects:
                names[at], rows[at] = name_of.get(ids[at], ids[at]), -1
    # What the model has retired stays so, unless the newer vocabulary has turned the two around.
    earlier = {
        key: subjects
        for key, subjects in ours.retired.items()
        if not any(key in former.get(label, ()) for label in subjects)
    }
    model.label_ids_ = tuple(ids)
    model.label_names_ = told_apart(model.label_ids_, names)
    retired = last_successors(former | earlier)
    model.vocabulary_ = replace(ours.take(rows, model.label_ids_), retired=retired)
    return model


def heirs_of(vocabulary: Vocabulary | None) -> Heirs:
    """Return the columns of a model that are retired, with those of their successors."""
    if not (vocabulary and vocabulary.retired):
        return {}
    column_of = positions_of(vocabulary.ids)
    return {
        column_of[label]: [column_of[heir] for heir in heirs if heir in column_of]
        for label, heirs in vocabulary.retired.items()
        if label in column_of
    }


def without_retired(ranking: Ranking, heirs: Heirs, top_k: int) -> Ranking:
    """Put each retired label's successors in its place, and cut the ranking to `top_k`.

    The ranking must go deeper than that by the number of retired labels.
    """
    count = min(top_k, ranking.labels.shape[1] - len(heirs))
    labels, scores = ranking.labels[:, :count].copy(), ranking.scores[:, :count].copy()
    for row in np.flatnonzero(np.isin(labels, list(heirs)).any(axis=1)):
        best: dict[int, float] = {}
        for label, score in zip(ranking.labels[row].tolist(), ranking.scores[row], strict=True):
            for heir in heirs.get(label, [label]):
                best.setdefault(heir, score)
        kept = sorted(best, key=lambda label: (-best[label], label))[:count]
        labels[row], scores[row] = kept, [best[label] for label in kept]
    return Ranking(labels, scores, ranking.label_names)
