"""Examples' labels: from table cells and Python objects to label matrices."""

import ast
import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import csr_array

from hypergraph_xmc.data.corpus import Corpus
from hypergraph_xmc.data.matrices import binary
from hypergraph_xmc.data.names import Names, first_spellings, positions_of, sorted_names
from hypergraph_xmc.io.graphs.objects import is_instance, is_matrix
from hypergraph_xmc.io.tables.source import Source
from hypergraph_xmc.runtime import limits
from hypergraph_xmc.runtime.errors import InputError

_FLAG_WORDS = {"true": True, "yes": True, "x": True, "false": False, "no": False}
_FLAG_NUMBERS = {1.0: True, 0.0: False, -1.0: False}
_UNUSED_LABELS, _UNUSED_PER_ENTRY = 50_000, 100
_BRACKETED = re.compile(r"\[.*\]|\{.*\}|(c|set|frozenset|array)?\(.*\)", re.S)
_URI = re.compile(r"https?://.+")
# What programs print for an empty cell.
_MISSING = {"NA", "N/A", "nan", "NaN", "<NA>", "None", "null", "NULL"}
# When a label is a JSON object, as Annif's subjects are, these keys may hold its name.
_LABEL_KEYS = "uri", "id", "label", "name"
_TAGS = re.compile(r"(<[^<>]+>\s*)+")
_NAMED_SEPARATORS = {"space": " ", "tab": "\t", "\\t": "\t", "none": "\0"}
_ADVICE = "If that is wrong, give --label-separator."
# If a space follows every comma, the commas may be part of names. They are then chosen over another
# separator only if they are this many times as frequent.
_COMMA_MAJORITY = 5


class CorpusOptions(NamedTuple):
    """The options of `load_corpus` that reach the readers."""

    labels: Source | None = None
    separator: str | None = None
    split: str = "train"


DEFAULT_OPTIONS = CorpusOptions()


def matrix_of_lists(rows: Sequence[Sequence[int]], width: int) -> csr_array:
    """Return the 0/1 matrix that has ones in the listed columns of each row."""
    columns = np.fromiter(chain.from_iterable(rows), np.int64)
    bounds = np.cumsum([0, *map(len, rows)])
    return csr_array((np.ones(len(columns), np.float32), columns, bounds), (len(rows), width))


def matrix_of_names(rows: Sequence[Sequence[str]]) -> tuple[csr_array, Names]:
    """Return the label matrix of named labels, and the names of its columns."""
    distinct = dict.fromkeys(chain.from_iterable(rows))
    respelled = first_spellings(distinct)
    names = sorted_names(distinct.keys() - respelled.keys())
    column = positions_of(names)
    column |= {name: column[spelling] for name, spelling in respelled.items()}
    return matrix_of_lists([[column[name] for name in row] for row in rows], len(names)), names


def label_matrix(labels: Any) -> tuple[csr_array, Names]:
    """Return the matrix and the names of labels in any form that Python users hold them.

    The labels may be a 0/1 matrix, or for each example one label or a collection of labels. Lists
    of equal length that hold only 0 and 1, or −1 and 1, are read as a matrix, even if the values
    are strings.
    """
    if sparse.issparse(labels):
        return binary(labels, "label matrix"), ()
    if isinstance(labels, str) or not isinstance(labels, Iterable):
        raise InputError(f"The labels must be a matrix or a list per example, not {labels!r}.")
    if is_matrix(labels):
        matrix = np.asarray(labels)
        is_numeric = matrix.dtype.kind not in "OUS"
        if is_numeric and matrix.shape[1] == 1 and not np.isin(matrix, (0, 1)).all():
            return label_matrix(matrix.ravel().tolist())
        if (flags := matrix if is_numeric else indicator_matrix(matrix.tolist())) is not None:
            # Iterating over a DataFrame yields its headings.
            names = labels if is_instance(labels, "pandas", "DataFrame") else ()
            return binary(flags, "label matrix"), tuple(map(str, names))
        labels = matrix
    rows = [
        list(row) if isinstance(row, Iterable) and not isinstance(row, str) else [row]
        for row in labels
    ]
    if (flags := indicator_matrix(rows)) is not None:
        return flags, ()
    # None, NaN and the empty text that pads an array stand for no label.
    given = ((label for label in row if label is not None and label == label) for row in rows)
    return matrix_of_names([list(filter(None, map(str, row))) for row in given])


def flag_of(cell: Any) -> bool | None:
    """Return True or False for a cell such as `1`, `0`, `yes` or `no`, and None for any other."""
    try:
        return _FLAG_NUMBERS.get(float(cell))
    except (TypeError, ValueError, OverflowError):
        return _FLAG_WORDS.get(str(cell).lower())


def indicator_matrix(rows: Sequence[Sequence[Any]]) -> csr_array | None:
    """Return the matrix of rows that have a flag for each label, or None if they list labels."""
    widths = set(map(len, rows))
    if len(widths) != 1 or widths <= {0, 1} or flag_of(rows[0][0]) is None:
        return None
    flags = [list(map(flag_of, row)) for row in rows]
    is_text = isinstance(rows[0][0], str)
    # If every row is the same list of distinct strings, such as "0" and "1", those are label names.
    is_list = is_text and all(len(set(row)) == len(row) and row == rows[0] for row in rows)
    if is_list or any(None in row for row in flags):
        return None
    return binary(np.array(flags), "label matrix")


def numbered_corpus(source: Source, features: Any, labels: csr_array) -> Corpus:
    """Return a corpus of numbered labels. If nearly all numbers are unused, those are dropped."""
    source.check_size("labels", labels.shape[1], limits.LABELS)
    if labels.shape[1] <= _UNUSED_LABELS + _UNUSED_PER_ENTRY * labels.nnz:
        return Corpus(features, labels)
    used, columns = np.unique(labels.indices, return_inverse=True)
    source.note(
        f"of its {labels.shape[1]:,} label numbers, only the {len(used):,} in use have a column. "
        "They keep their numbers as ids."
    )
    kept = csr_array((labels.data, columns, labels.indptr), (labels.shape[0], len(used)))
    return Corpus(features, kept, tuple(map(str, used.tolist())))


def text_corpus(
    texts: Sequence[str], labels: Sequence[Sequence[str]], ids: Sequence[str] | None = None
) -> Corpus:
    """Return the corpus of raw texts with named labels."""
    matrix, names = matrix_of_names(labels)
    example_ids = None if ids is None else tuple(ids)
    return Corpus(None, matrix, names, texts=tuple(texts), example_ids=example_ids)


def checked_separator(given: str | None) -> str | None:
    """Return the separator that the user's `label_separator` stands for."""
    if given is not None and not (isinstance(given, str) and given):
        raise InputError("label_separator must be a sign such as ';', or space, tab or none.")
    return given and _NAMED_SEPARATORS.get(given, given)


def split_labels(
    cells: list[str],
    *,
    spaces: bool,
    commas: bool = True,
    singular: bool = False,
    separator: str | None = None,
    note: Callable[[str], None] = lambda _: None,
) -> list[list[str]]:
    """Return each cell's labels.

    `spaces` and `commas` say whether those characters may separate labels. `singular` says that the
    column has a singular heading, such as `category`, which suggests one label per cell.
    """
    filled = [cell for cell in cells if cell]
    if separator is None:
        if _are_lists([cell for cell in filled if cell not in _MISSING]):
            return _listed_labels(cells)
        if all(map(_TAGS.fullmatch, filled)):
            return [re.findall(r"<([^<>]+)>", cell) for cell in cells]
        if all(_URI.fullmatch(word) for cell in filled for word in uris_in(cell) or [cell]):
            return list(map(uris_in, cells))
        if missing := _MISSING.intersection(filled):
            note(f"{min(missing)!r} was read as a label. If it stands for none, empty its cells.")
        separator = _separator(filled, "|;\t," if commas else "|;\t", singular, note)
    if separator is None:
        separator = " " if spaces else "\0"
        if spaces and any(" " in cell for cell in filled):
            note("labels were split at spaces. If a name has spaces, put ';' after each label.")
    parts = (cell.split(None if separator == " " else separator) for cell in cells)
    return [[label.strip() for label in labels if label.strip()] for labels in parts]


def uris_in(cell: str) -> list[str]:
    """Return a cell's URIs without their brackets. A comma within a URI is part of it."""
    return re.findall(r'[^<>\s"]+', re.sub(r"[,;|](?=[\s<]|https?://|$)", " ", cell))


def labels_in(value: Any) -> list[str]:
    """Return the labels in a value of JSON or Python: a list, an object, or names with flags."""
    if isinstance(value, dict) and "id" not in value and all(map(_is_score, value.values())):
        return [plain(label) for label, score in value.items() if _is_chosen(score)]
    items = value if isinstance(value, list | tuple) else [value]
    return [label for item in items for label in _names_in(item)]


def _names_in(item: Any) -> list[str]:
    if isinstance(item, dict):
        words = (value for value in item.values() if isinstance(value, str | list))
        return next(filter(None, map(_names_in, (*map(item.get, _LABEL_KEYS), *words))), [])
    if isinstance(item, list | tuple):
        # Numbers beside a name are its score or its offsets in the text, so they are dropped.
        return labels_in([one for one in item if isinstance(one, str)] or item)
    return [label] if (label := plain(item)) else []


def plain(value: Any) -> str:
    """Return a value as text. None and NaN become "", and lone surrogates are replaced."""
    text = "" if value is None or value != value else str(value).strip()
    return text.encode(errors="replace").decode()


def _is_score(value: Any) -> bool:
    return value is None or isinstance(value, int | float) or value in ("0", "1")


def _is_chosen(score: Any) -> bool:
    return bool(score >= 0.5 if isinstance(score, int | float) else score == "1")


def _separator(
    cells: list[str], signs: str, singular: bool, note: Callable[[str], None]
) -> str | None:
    counts = {sign: count for sign in signs if (count := sum(sign in cell for cell in cells))}
    if not counts:
        return None
    sign, commas = next(iter(counts)), counts.get(",", 0)
    # A comma within a name is followed by a space.
    is_prose = not any(re.search(r",(?! )", cell) for cell in cells)
    if commas > counts[sign] * (_COMMA_MAJORITY if is_prose else 1):
        sign = ","
    if others := [other for other in counts if other != sign]:
        example = next(cell for cell in cells if others[0] in cell)
        note(
            f"labels were split at {sign!r}, and not at the {others[0]!r} in {example!r}. {_ADVICE}"
        )
    elif sign == "," and is_prose and singular:
        example = next(cell for cell in cells if sign in cell)
        parts = Counter(part.strip() for cell in set(cells) for part in set(cell.split(",")))
        if max(parts.values()) == 1:
            note(f"{example!r} was read as one label, since its parts never occur apart. {_ADVICE}")
            return "\0"
        note(f"cells such as {example!r} were split at their commas. {_ADVICE}")
    return sign


def _are_lists(cells: list[str]) -> bool:
    """Tell whether the cells are printed lists. Among quoted lists, some may be bare labels."""
    bracketed = list(filter(_BRACKETED.fullmatch, cells))
    if len(bracketed) < len(cells):
        return any(re.match(r"""[\[{(]['"].*['"][\]})]$""", cell) for cell in bracketed)
    # Unlike `(no subject)`, a tuple has a comma or quotes, or is empty.
    names = (cell[0] == "(" and not re.search(r"""[,'"]|^\(\)$""", cell) for cell in cells)
    return bool(cells) and not any(names)


def _listed_labels(cells: list[str]) -> list[list[str]]:
    """Parse cells that are printed lists.

    Those that are not Python literals are split together, because a list of one name does not show
    which separator is in use.
    """
    rows = {cell: _literal_labels(cell) for cell in dict.fromkeys(cells)}
    bare = [cell for cell, row in rows.items() if row is None]
    inner = [_inner(cell).strip("[] ") for cell in bare]
    for cell, row in zip(bare, split_labels(inner, spaces=True) if bare else (), strict=True):
        rows[cell] = [label.strip("\"'") for label in row if label not in ("nan", "null")]
    return [list(rows[cell] or ()) for cell in cells]


def _inner(cell: str) -> str:
    return re.sub(r"^[a-z]*.|(, dtype=\S{1,20})?.$", "", cell).strip()


def _literal_labels(cell: str) -> list[str] | None:
    if not _BRACKETED.fullmatch(cell):
        return [] if cell in _MISSING else split_labels([cell], spaces=False)[0]
    # NumPy prints arrays without commas, and prints its strings in a list as `np.str_('a')`.
    inner = re.sub(r"""(['"])\s+(['"])""", r"\1, \2", _inner(cell))
    inner = re.sub(r"(^|, )np\.\w+(?=\()", r"\1", inner)
    if cell.startswith("frozenset"):
        inner = inner.strip("{}")
    for literal in f"[{inner}]", f"{{{inner}}}":
        try:
            with warnings.catch_warnings(action="ignore"):
                return labels_in(ast.literal_eval(literal))
        except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            continue
    return None
