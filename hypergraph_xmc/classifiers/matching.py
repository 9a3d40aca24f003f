"""A model's labels and a vocabulary: the names of each, and its match in a later corpus.

A trained model cannot lose a column. So a label that a later vocabulary retires keeps its column,
and hands its scores on to its successors.
"""

import re
from collections.abc import Iterable, Mapping
from copy import copy
from dataclasses import replace
from difflib import get_close_matches
from itertools import compress
from typing import Protocol, TypeVar

import numpy as np
from scipy.sparse import csr_array

from hypergraph_xmc.classifiers.spelling import spelt_alike
from hypergraph_xmc.data.corpus import Corpus
from hypergraph_xmc.data.names import Names, positions_of
from hypergraph_xmc.data.ranking import Ranking
from hypergraph_xmc.data.subjects import last_successors, subjects_in, subjects_of
from hypergraph_xmc.data.vocabulary import Vocabulary, Wordings, told_apart
from hypergraph_xmc.runtime.errors import InputError, warn

# For each retired column, the columns of its successors.
Successors = dict[int, list[int]]
# URIs and bare numbers do not count as names.
_WORDS = re.compile(r"(?!\w+://|urn:).*[^\W\d_]")
_PAIRS_SHOWN = 5


class Labelled(Protocol):
    """A fitted classifier."""

    label_ids_: Names
    label_names_: Names
    vocabulary_: Vocabulary | None


Model = TypeVar("Model", bound=Labelled)


def spellings_of(model: Labelled) -> frozenset[str]:
    """Return the ids and names of a model's labels. With only one label, there is only its id."""
    return frozenset(model.label_ids_ + model.label_names_ * (len(model.label_ids_) > 1))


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


def successor_columns(vocabulary: Vocabulary | None) -> Successors:
    """Return the columns of a model that are retired, with those of their successors."""
    if not (vocabulary and vocabulary.retired):
        return {}
    column_of = positions_of(vocabulary.ids)
    return {
        column_of[label]: [column_of[new] for new in successors if new in column_of]
        for label, successors in vocabulary.retired.items()
        if label in column_of
    }


def relabelled(model: Model, retire: Iterable[str], merge: Mapping[str, str]) -> Model:
    """Return a copy of the model in which these labels are retired, or merged into others."""
    ours = model.vocabulary_ or own_vocabulary(model.label_ids_, model.label_names_)
    in_use = [at for at, label in enumerate(ours.ids) if label not in ours.retired]
    ids, names = (tuple(own[at] for at in in_use) for own in (ours.ids, model.label_names_))

    def id_of(label: str) -> str | None:
        (subjects,) = subjects_of((label,), ours, model.label_names_)
        return subjects[0] if subjects and len(subjects) == 1 else None

    successors: dict[str, Names] = {}
    for label, new in [*((label, None) for label in retire), *merge.items()]:
        if label in ours.retired or (old := id_of(label)) is None:
            close = get_close_matches(label, names, 1)
            hint = f" Did you mean {close[0]!r}?" if close else ""
            raise InputError(f"The model has no label {label!r} in use.{hint}")
        if old in successors:
            raise InputError(f"The label {label!r} is retired or merged twice.")
        # Only an exact spelling is the label itself, so that its case or spacing can be changed.
        is_respelt = new is not None and id_of(new) == old and new not in (*ids, *names)
        successors[old] = () if new is None else (new if is_respelt else id_of(new) or new,)
    last = last_successors(successors)
    if circle := [old for old in successors if successors[old] and not last[old]]:
        raise InputError(f"The label {circle[0]!r} would be merged into one that is retired too.")
    kept = [label for label in ids if label not in last]
    new_ids = tuple(sorted({new for own in last.values() for new in own} - {*kept}))
    if not (kept or new_ids):
        raise InputError("A model needs a label, so not all can be retired.")
    warn_of_misspellings(new_ids, tuple(compress(names, [label not in last for label in ids])))
    after = Vocabulary((*kept, *new_ids), retired=last)
    return following(
        model, Corpus(None, csr_array((0, len(after.ids))), after.ids, vocabulary=after)
    )


def warn_of_misspellings(new: Names, known: Names) -> None:
    """Warn of new labels that look like known ones."""
    if pairs := list(spelt_alike(new, known)) if new else []:
        shown = ", ".join(
            f"{new[at]!r} like {known[other]!r}" for at, other in pairs[:_PAIRS_SHOWN]
        )
        warn(
            f"New labels that look like known ones, such as {shown}: {len(dict(pairs)):,}. If one "
            "is a misspelling, correct it and update again, or join the two with --merge OLD=NEW."
        )


def without_retired(ranking: Ranking, successors: Successors, top_k: int, adds: bool) -> Ranking:
    """Put each retired label's successors in its place, and cut the ranking to `top_k`.

    A successor gets the highest of the scores, or if `adds` their sum. The ranking must go deeper
    than `top_k` by the number of retired labels.
    """
    count = min(top_k, ranking.labels.shape[1] - len(successors))
    labels, scores = ranking.labels[:, :count].copy(), ranking.scores[:, :count].copy()
    affected = np.isin(ranking.labels if adds else labels, list(successors)).any(axis=1)
    for row in np.flatnonzero(affected):
        best: dict[int, float] = {}
        for label, score in zip(ranking.labels[row].tolist(), ranking.scores[row], strict=True):
            for successor in successors.get(label, [label]):
                earlier = best.setdefault(successor, 0 if adds else score)
                best[successor] = min(earlier + score, 1) if adds else earlier
        kept = sorted(best, key=lambda label: (-best[label], label))[:count]
        labels[row], scores[row] = kept, [best[label] for label in kept]
    return replace(ranking, labels=labels, scores=scores)


def own_vocabulary(ids: Names, names: Names) -> Vocabulary:
    """Return a vocabulary that names each label by its own name, unless it is a URI or a number."""
    return Vocabulary(ids, {"": tuple(name if _WORDS.match(name) else "" for name in names)})


def wordings_of(vocabulary: Vocabulary | None, ids: Names, names: Names) -> Wordings | None:
    """Return the vocabulary's names and synonyms, or else the labels' own names, if any."""
    if vocabulary and (given := vocabulary.wordings()).texts:
        return given
    own = own_vocabulary(ids, names).wordings()
    return own if own.texts else None


def first_names(wordings: Wordings, n_labels: int) -> Names:
    """Return each label's first name as words for an encoder to read, or "" if it has none."""
    first = dict(zip(wordings.labels[::-1].tolist(), wordings.texts[::-1], strict=True))
    return tuple(re.sub(r"[-_]+", " ", first.get(label, "")) for label in range(n_labels))
