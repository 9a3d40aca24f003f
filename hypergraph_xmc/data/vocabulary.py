"""`Vocabulary`: what labels are called, and which lie under which."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from hypergraph_xmc.data.matrices import binary
from hypergraph_xmc.data.names import Names, checked_names
from hypergraph_xmc.runtime.errors import InputError


class Wordings(NamedTuple):
    """Names and synonyms in one list, with the label of each. A label's own names come first."""

    labels: np.ndarray
    texts: Names
    is_synonym: np.ndarray


@dataclass(frozen=True, eq=False, repr=False)
class Vocabulary:
    """The labels that may be given, with their names, synonyms and parents.

    Attributes:
        ids: One distinct id per label.
        names: For each language, each label's name or "". The language "" is an unknown one.
        synonyms: For each language, each label's other names.
        parents: Labels × labels, with a 1 where the column is a parent of the row.
        language: The language to show and to match, or None for all.
    """

    ids: Names
    names: dict[str, Names] = field(default_factory=dict)
    synonyms: dict[str, tuple[Names, ...]] = field(default_factory=dict)
    parents: Any = None
    language: str | None = None

    def __post_init__(self) -> None:
        count = len(self.ids)
        parents = csr_array((count, count)) if self.parents is None else self.parents
        object.__setattr__(self, "ids", checked_names(self.ids, count, "label"))
        object.__setattr__(self, "parents", binary(parents, "matrix of parents"))
        columns = *self.names.values(), *self.synonyms.values()
        if self.parents.shape != (count, count) or any(len(one) != count for one in columns):
            raise InputError(f"Names, synonyms and parents must cover all {count:,} labels.")

    def wordings(self) -> Wordings:
        """Return what a text may call each label: in the chosen language, or in any."""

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

    def __repr__(self) -> str:
        return f"Vocabulary({len(self.ids):,} labels, {self.parents.nnz:,} links to parents)"
