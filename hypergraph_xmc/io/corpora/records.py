"""Named columns as a corpus: which hold the text, which the labels, and which the id."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from hypergraph_xmc.data.corpus import Corpus
from hypergraph_xmc.io.corpora.labelled import (
    flag_of,
    indicator_matrix,
    matrix_of_names,
    split_labels,
)
from hypergraph_xmc.io.tables.numbers import NO_NUMBER
from hypergraph_xmc.io.tables.source import Source
from hypergraph_xmc.io.tables.table import column_key, find_column

TEXT_HEADINGS = tuple(
    "text document content body abstract sentence description question title".split()
)
_PLURAL_HEADINGS = tuple(
    "subjecturis labels tags subjects categories keywords topics classes targetind".split()
)
LABEL_HEADINGS = *_PLURAL_HEADINGS, "label", "tag", "subject", "category", "class", "topic"
ID_HEADINGS = "id", "documentid", "docid", "example", "uid"


class Column(NamedTuple):
    """A heading and its cells, which are text, or from JSON also lists of text."""

    heading: str
    cells: Sequence[Any]


def text_columns(headings: Sequence[str]) -> list[int]:
    """Return the text columns. Without a usual heading, one such as `comment_text` is accepted."""
    keys = list(map(column_key, headings))
    usual = [at for at, key in enumerate(keys) if key in TEXT_HEADINGS]
    words = (heading.lower().replace("_", " ").split() for heading in headings)
    return usual or [
        at for at, own in enumerate(words) if own[1:] == ["text"] and own[0] not in LABEL_HEADINGS
    ]


def corpus_of_columns(source: Source, columns: list[Column], separator: str | None) -> Corpus:
    """Return the examples in some columns: their texts and ids if they have any, and labels."""
    headings = [column.heading for column in columns]
    of_text, of_id = text_columns(headings), find_column(headings, ID_HEADINGS)
    flagged = {at for at, column in enumerate(columns) if at != of_id and _holds_flags(column)}
    if flagged.difference(of_text):  # One of the labels may be called "question".
        of_text = [at for at in of_text if at not in flagged] or of_text
    others = [
        at
        for at, column in enumerate(columns)
        if at not in (*of_text, of_id) and not _is_filler(column, at)
    ]
    if of_labels := _label_columns(headings):
        labels = _listed(source, [columns[at] for at in of_labels], separator)
    elif of_labels := [at for at in others if headings[at] and at in flagged]:
        labels = _flagged(source, [columns[at] for at in of_labels])
    else:
        labels = matrix_of_names([()] * len(columns[0].cells))
    unused = (headings[at] or f"column {at + 1}" for at in others if at not in of_labels)
    if ignored := ", ".join(unused):
        unlabelled = (
            "" if of_labels else "no column is headed 'labels', so the examples are unlabelled. "
        )
        source.note(
            f"{unlabelled}{'These' if unlabelled else 'these'} columns were ignored: {ignored}."
        )
    parts = zip(*(columns[at].cells for at in of_text), strict=True)
    texts = tuple(" ".join(filter(None, map(_joined, cells))) for cells in parts)
    ids = None if of_id is None else tuple(map(_joined, columns[of_id].cells))
    return Corpus(None, *labels, texts=texts if of_text else None, example_ids=ids)


def _is_filler(column: Column, place: int) -> bool:
    """Tell whether a column is empty, or is pandas' index: unheaded or headed `Unnamed: 0`."""
    if column.heading:
        return bool(re.fullmatch(r"Unnamed: 0(\.\d+)?", column.heading))
    return place == 0 or not any(column.cells)


def _label_columns(headings: list[str]) -> list[int]:
    """Return the columns with the likeliest label heading, or a series like `label1`, `label2`."""
    if (best := find_column(headings, LABEL_HEADINGS)) is not None:
        key = column_key(headings[best])
        return [at for at, heading in enumerate(headings) if column_key(heading) == key]
    stems = [column_key(heading).rstrip("0123456789") for heading in headings]
    stem = next((name for name in LABEL_HEADINGS if name in stems), None)
    return [at for at, own in enumerate(stems) if own == stem]


def _listed(source: Source, columns: list[Column], separator: str | None) -> tuple[Any, Any]:
    if len(columns) > 1 and all(map(_holds_flags, columns)):
        return _flagged(source, columns)
    rows: list[list[str]] = [[] for _ in columns[0].cells]
    for heading, cells in columns:
        # Under a singular heading, such as `category`, spaces belong to the name.
        spaces = column_key(heading) in _PLURAL_HEADINGS
        typed = [cell if isinstance(cell, str) else "" for cell in cells]
        split = split_labels(
            typed, spaces=spaces, singular=not spaces, separator=separator, note=source.note
        )
        for row, cell, labels in zip(rows, cells, split, strict=True):
            row += labels if isinstance(cell, str) else cell
    if (flags := indicator_matrix(rows)) is None:
        return matrix_of_names(rows)
    source.note("its lists of 0 and 1 were read as flags, with a place for each label.")
    return flags, ()


def _holds_flags(column: Column) -> bool:
    cells = {cell.lower() for cell in set(map(_joined, column.cells))} - NO_NUMBER
    return bool(cells) and None not in map(column_flag, cells)


def column_flag(cell: str) -> bool | None:
    """Read a cell of a 0/1 label column. Unlike `flag_of`, this also accepts `y` and `n`."""
    return {"y": True, "n": False}.get(cell.lower(), flag_of(cell))


def _flagged(source: Source, columns: list[Column]) -> tuple[Any, Any]:
    names = tuple(column.heading for column in columns)
    source.note(f"each of these columns was read as one label: {_few(names)}.")
    flags = [[bool(column_flag(_joined(cell))) for cell in column.cells] for column in columns]
    return np.array(flags).T, names


def _few(names: Sequence[str]) -> str:
    return ", ".join(names[:10]) + (f" and {len(names) - 10:,} more" if len(names) > 10 else "")


def _joined(cell: str | list[str]) -> str:
    return cell if isinstance(cell, str) else " ".join(cell)
