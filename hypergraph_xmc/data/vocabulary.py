"""`Vocabulary`: the names, synonyms and parents of labels."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, pairwise
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from hypergraph_xmc.data.matrices import binary
from hypergraph_xmc.data.names import Names, checked_names
from hypergraph_xmc.runtime.errors import InputError

# Chinese is often tagged with a region alone, which stands for a script.
_SCRIPTS = {"CN": "Hans", "SG": "Hans", "MY": "Hans", "TW": "Hant", "HK": "Hant", "MO": "Hant"}
_NUMBER_OR_URI = re.compile(r"[-+]?\d+([.,]\d+)*|<?([a-zA-Z][\w+.-]*://|urn:)\S+")


def subtags(tag: str) -> list[str]:
    """Split a tag into its parts, each in its usual case. The language comes first."""
    language, *rest = re.split("[-_]", tag.lower())
    cased = {2: str.upper, 4: str.title}
    return [language, *(cased.get(len(part), str)(part) for part in rest)]


def closest_first(wanted: str, tags: Iterable[str]) -> list[str]:
    """Return the tags of the wanted language, the best match first. The script counts most."""
    language, script, rest = _parts(wanted)

    def distance(tag: str) -> tuple[int, int, int]:
        _, own, others = _parts(tag)
        of_script = 0 if own == script or not script else 2 if own else 1
        return of_script, -len(rest & others), len(others - rest) + (own != script)

    return sorted((tag for tag in tags if subtags(tag)[0] == language), key=distance)


def _parts(tag: str) -> tuple[str, str, set[str]]:
    language, *rest = subtags(tag)
    scripts = [part for part in rest if len(part) == 4 and part.isalpha()]
    if language == "zh":
        scripts += (_SCRIPTS[part] for part in rest if part in _SCRIPTS)
    return language, next(iter(scripts), ""), set(rest).difference(scripts)


def told_apart(ids: Names, names: Sequence[str]) -> Names:
    """Return the labels' names, with the id after each name that several share."""
    uses, named = Counter(names), zip(ids, names, strict=True)
    return tuple(name if uses[name] == 1 else f"{name} ({label})" for label, name in named)


class Wordings(NamedTuple):
    """Names and synonyms in one list, with the label of each. A label's own names come first."""

    labels: np.ndarray
    texts: Names
    is_synonym: np.ndarray


@dataclass(frozen=True, eq=False)
class NameLists:
    """A tuple of names for each label, held flat because most labels have none."""

    texts: Names
    bounds: np.ndarray

    @classmethod
    def of(cls, lists: Iterable[Names]) -> Self:
        """Pack each label's names."""
        lists = list(lists)
        if any(isinstance(names, str) for names in lists):
            raise InputError("Each label's synonyms must be a list, even if there is only one.")
        bounds = np.cumsum([0, *map(len, lists)], dtype=np.int32)
        return cls(tuple(chain.from_iterable(lists)), bounds)

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def __getitem__(self, label: int) -> Names:
        return self.texts[self.bounds[:-1][label] : self.bounds[1:][label]]

    def __iter__(self) -> Iterator[Names]:
        return (self.texts[start:stop] for start, stop in pairwise(self.bounds.tolist()))


@dataclass(frozen=True, eq=False, repr=False)
class Vocabulary:
    """A controlled vocabulary: the available labels, with their names, synonyms and parents.

    `load_vocabulary` makes one from a file.

    Attributes:
        ids: One distinct id per label.
        names: Maps a language code to each label's name, which is "" if it has none. The code ""
            stands for an unknown language.
        synonyms: For each language, each label's other names.
        parents: Labels × labels, with a 1 where the column is a parent of the row.
        language: The language to show and to match, or None for all.
        notes: What was assumed or changed while reading.
        notations: Each label's code in a classification, or "". It is empty if no label has one.
        variants: The names by their whole tags, such as zh-Hant, in the languages where a tag has a
            script or a region.
        retired: Maps the ids and names of retired concepts to the ids of their successors, if any.

    Example:
        >>> import hypergraph_xmc as hx
        >>> names = {"en": ("animal", "dog"), "fi": ("eläin", "koira")}
        >>> vocabulary = hx.Vocabulary(("a", "d"), names, parents=[[0, 0], [1, 0]], language="fi")
        >>> vocabulary
        Vocabulary(2 labels, 1 links to parents)
        >>> vocabulary.shown_names()
        ('eläin', 'koira')
    """

    ids: Names
    names: dict[str, Names] = field(default_factory=dict)
    synonyms: Mapping[str, Iterable[Names]] = field(default_factory=dict)
    parents: Any = None
    language: str | None = None
    notes: tuple[str, ...] = ()
    notations: Names = ()
    variants: dict[str, Names] = field(default_factory=dict)
    retired: dict[str, Names] = field(default_factory=dict)

    def __post_init__(self) -> None:
        count = len(self.ids)
        parents = csr_array((count, count)) if self.parents is None else self.parents
        object.__setattr__(self, "ids", checked_names(self.ids, count, "label"))
        object.__setattr__(self, "parents", binary(parents, "matrix of parents"))
        object.__setattr__(self, "notations", tuple(self.notations) if any(self.notations) else ())
        for name in "names", "variants", "retired":
            tuples = {key: tuple(texts) for key, texts in getattr(self, name).items()}
            object.__setattr__(self, name, tuples)
        synonyms = {
            code: column if isinstance(column, NameLists) else NameLists.of(column)
            for code, column in self.synonyms.items()
        }
        object.__setattr__(self, "synonyms", synonyms)
        columns = *self.names.values(), *self.variants.values(), self.notations or self.ids
        if {*self.parents.shape, *map(len, columns), *map(len, synonyms.values())} != {count}:
            raise InputError(f"Names, synonyms and parents must cover all {count:,} labels.")

    def wordings(self) -> Wordings:
        """Return the names and synonyms in the chosen language, or in all if none is chosen."""

        def are_wanted(language: str) -> bool:
            return self.language is None or language in ("", self.language)

        found: dict[tuple[int, str], bool] = {}
        for language in filter(are_wanted, self.names):
            found |= {
                (label, name): False for label, name in enumerate(self.names[language]) if name
            }
        for language in filter(are_wanted, self.synonyms):
            for label, others in enumerate(self.synonyms[language]):
                found |= {(label, name): True for name in others if (label, name) not in found}
        keys = sorted(found, key=lambda key: key[0])
        labels = np.array([label for label, _ in keys], np.int32)
        return Wordings(
            labels, tuple(name for _, name in keys), np.array([found[key] for key in keys], bool)
        )

    def shown_languages(self) -> list[str]:
        """Return the languages in order of preference: the chosen one, then the most complete."""

        def rank(code: str) -> tuple[bool, bool, int, bool]:
            is_other = self.language is not None and code != ""
            return code != self.language, is_other, self.names[code].count(""), code != "en"

        return sorted(self.names, key=rank)

    def shown_names(self) -> Names:
        """Return each label's name in the best language that it has one in, or ""."""
        columns = [self.names[code] for code in self.shown_languages()] or [("",) * len(self.ids)]
        return tuple(next(filter(None, names), "") for names in zip(*columns, strict=True))

    def names_for(self, tag: str) -> list[Names]:
        """Return the columns of names in a tag's language, the best match of the tag first."""
        variants = closest_first(tag, self.variants) if subtags(tag)[1:] else []
        usual = closest_first(tag, self.names)
        return [*map(self.variants.__getitem__, variants), *map(self.names.__getitem__, usual)]

    def preferring(self, tag: str) -> "Vocabulary":
        """Choose a language, and in it the names that best match the tag. Others are synonyms."""
        code = subtags(tag)[0]
        if code not in self.names or len(columns := self.names_for(tag)) == 1:
            return replace(self, language=code)
        names = tuple(next(filter(None, choices), "") for choices in zip(*columns, strict=True))
        before = self.names[code], self.synonyms.get(code, [()] * len(names))
        synonyms = [
            tuple(other for other in (old, *others) if other not in ("", name))
            for name, old, others in zip(names, *before, strict=True)
        ]
        return replace(
            self,
            names=self.names | {code: names},
            synonyms={**self.synonyms, code: synonyms},
            language=code,
        )

    def without_bare_names(self) -> "Vocabulary":
        """Drop the names that are only a number or a URI, which would match texts by accident."""
        is_bare = _NUMBER_OR_URI.fullmatch

        def worded(columns: dict[str, Names]) -> dict[str, Names]:
            kept = {
                tag: tuple("" if is_bare(name) else name for name in column)
                for tag, column in columns.items()
            }
            return {tag: column for tag, column in kept.items() if any(column)}

        synonyms = {
            code: [tuple(name for name in others if not is_bare(name)) for others in column]
            for code, column in self.synonyms.items()
        }
        names, variants = worded(self.names), worded(self.variants)
        return replace(self, names=names, synonyms=synonyms, variants=variants)

    def take(self, rows: np.ndarray, ids: Names) -> "Vocabulary":
        """Return the labels at `rows`, under new `ids`. The row −1 gives a label with no names."""

        def taken(column: Iterable[Any], missing: Any) -> tuple[Any, ...]:
            return tuple(map([*column, missing].__getitem__, rows.tolist()))

        places = np.flatnonzero(rows >= 0)
        picks = csr_array((np.ones(len(places)), (places, rows[places])), (len(ids), len(self.ids)))
        return Vocabulary(
            ids,
            {code: taken(column, "") for code, column in self.names.items()},
            {code: taken(column, ()) for code, column in self.synonyms.items()},
            picks @ self.parents @ picks.T,
            self.language,
            notations=self.notations and taken(self.notations, ""),
            variants={tag: taken(column, "") for tag, column in self.variants.items()},
            retired=self.retired,
        )

    def extended(self, other: "Vocabulary") -> "Vocabulary":
        """Return this vocabulary with missing names, synonyms and parents added from `other`.

        `other` must start with the same labels in the same order, and may have more.
        """
        rows = np.arange(len(other.ids))
        own = self.take(np.where(rows < len(self.ids), rows, -1), other.ids)

        def filled(ours: Mapping[str, Any], theirs: Mapping[str, Any]) -> dict[str, Any]:
            shared = {
                code: zip(ours[code], theirs[code], strict=True) for code in ours if code in theirs
            }
            both = {code: tuple(old or new for old, new in shared[code]) for code in shared}
            return {**ours, **theirs, **both}

        notations = ({"": one.notations} if one.notations else {} for one in (own, other))
        return replace(
            own,
            names=filled(own.names, other.names),
            synonyms=filled(own.synonyms, other.synonyms),
            parents=own.parents + other.parents,
            notations=filled(*notations).get("", ()),
            variants=filled(own.variants, other.variants),
        )

    def noting(self, note: str) -> "Vocabulary":
        """Return the same vocabulary with this note too."""
        return replace(self, notes=tuple(dict.fromkeys((*self.notes, note))))

    def __repr__(self) -> str:
        return f"Vocabulary({len(self.ids):,} labels, {self.parents.nnz:,} links to parents)"
