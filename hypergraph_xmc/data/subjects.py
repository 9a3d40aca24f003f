"""Which subjects of a vocabulary a label stands for, be it an id, a name or a retired concept."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain

from hypergraph_xmc.data.corpus import Corpus
from hypergraph_xmc.data.names import Names, composed
from hypergraph_xmc.data.vocabulary import Vocabulary

# Pairs of a spelling and the ids that it stands for.
_Meanings = Iterable[tuple[str, Names]]


def subjects_of(labels: Names, vocabulary: Vocabulary, shown: Names = ()) -> list[Names | None]:
    """Return the ids that each label stands for, or None if it is unknown or ambiguous.

    A retired concept stands for its successors, which may be none. `shown` holds one further name
    for each of the vocabulary's ids.
    """
    retired, known = vocabulary.retired, set(vocabulary.ids)
    found: dict[str, Names | None] = {
        label: retired.get(label, (label,)) for label in labels if label in known
    }
    # Exact spellings are tried first. Case and spacing are then ignored, but only in names.
    for key, others in (_exact, (vocabulary.ids, shown)), (_loose, ((), ())):
        wanted = {label: key(label) for label in labels if label not in found}
        for meanings in _spelling_groups(labels, vocabulary, *others) if wanted else ():
            keys, keyed = set(wanted.values()), ((key(text), ids) for text, ids in meanings)
            meant = unambiguous(pair for pair in keyed if pair[0] in keys)
            found |= {label: meant[text] for label, text in wanted.items() if text in meant}
            if not (wanted := {label: wanted[label] for label in wanted.keys() - found.keys()}):
                break
    return list(map(found.get, labels))


def subjects_in(
    corpus: Corpus, vocabulary: Vocabulary, shown: Names = ()
) -> tuple[list[Names | None], list[int]]:
    """Return the `subjects_of` a corpus's labels, and the columns that were looked up by name.

    Those are the labels that have both an id and a name, if the vocabulary knows no such id.
    """
    ids, names = corpus.label_ids, corpus.label_names
    found = subjects_of(ids, vocabulary, shown)
    named = [at for at in range(len(ids)) if ids[at] != names[at]]
    if any(found[at] is not None for at in named):
        return found, []
    meant = subjects_of(tuple(names[at] for at in named), vocabulary, shown)
    for at, subjects in zip(named, meant, strict=True):
        found[at] = subjects
    return found, named


def unambiguous(meanings: _Meanings) -> dict[str, Names | None]:
    """Map each spelling to its ids, or to None if it has several meanings."""
    meant: dict[str, Names | None] = {}
    for text, ids in meanings:
        meant[text] = ids if meant.get(text, ids) == ids else None
    return meant


def last_successors(successors: Mapping[str, Names]) -> dict[str, Names]:
    """Follow each retired concept's successors to those that are in use. A cycle has none."""

    def last(start: str) -> Names:
        reached = [start]
        for concept in reached:
            reached += [one for one in successors.get(concept, ()) if one not in reached]
        return tuple(sorted({concept for concept in reached if concept not in successors}))

    return {concept: last(concept) for concept in successors}


def _spelling_groups(
    labels: Names, vocabulary: Vocabulary, ids: Names, shown: Names
) -> Iterator[_Meanings]:
    """Yield the spellings in groups, the surest first. The first group to have a label decides."""
    retired = vocabulary.retired

    def meanings(columns: Iterable[Iterable[Names]], *, in_use: bool = True) -> _Meanings:
        for column in columns:
            for label, texts in zip(vocabulary.ids, column, strict=True):
                if (label not in retired) == in_use:
                    yield from ((text, retired.get(label, (label,))) for text in texts if text)

    yield meanings([zip(ids)] if ids else [])
    # A word can name different things in two languages, so the labels' own language comes first.
    used, columns = set(labels), map(vocabulary.names.__getitem__, vocabulary.shown_languages())
    names = sorted(columns, key=lambda column: -len(used.intersection(column)))
    names += [shown] if shown else []
    yield from (meanings([zip(column)]) for column in names)
    former = [*meanings(map(zip, names), in_use=False), *retired.items()]
    yield ((text, successors) for text, successors in former if successors)
    yield meanings(chain(vocabulary.synonyms.values(), map(zip, vocabulary.variants.values())))
    yield former


def _exact(text: str) -> str:
    return composed(text[1:-1] if text.startswith("<") and text.endswith(">") else text)


def _loose(text: str) -> str:
    return _exact(text) if "://" in text else " ".join(composed(text).casefold().split())
