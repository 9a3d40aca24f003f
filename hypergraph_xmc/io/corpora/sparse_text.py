"""Rows of `label,label feature:value …`: the Extreme Classification Repository's, and LIBSVM's.

Scikit-learn's svmlight reader is not used because it refuses the header, unsorted features and
`0, 1`, and names no line in its errors.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import csr_array

from hypergraph_xmc.data.corpus import Corpus
from hypergraph_xmc.io.corpora.labelled import CorpusOptions, matrix_of_names, numbered_corpus
from hypergraph_xmc.io.tables.excerpts import Excerpt, Line
from hypergraph_xmc.io.tables.source import FileError, Source
from hypergraph_xmc.kernels.jit import inline, kernel
from hypergraph_xmc.runtime import limits, pipes

# `ROW` accepts the same lines as `_scan`. It is used for single lines only, as it is too slow for
# whole files. It is unambiguous, so it needs no possessive quantifiers, which are broken in Python
# 3.11.2.
_VALUE = r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
ROW = re.compile(rf"[ \t]*((?:[0-9]+(?![0-9:])[, \t]*)*)((?:[0-9]+:{_VALUE}(?:[ \t]+|$))*)(?:#.*)?")
_NEWLINE, _TAB, _SPACE, _COMMA, _COLON, _HASH = b"\n\t ,:#"
_ZERO, _NINE, _POINT, _PLUS, _MINUS = b"09.+-"
_EXPONENT = tuple(b"eE")
_COUNTS = re.compile(r"\s*[0-9]+(?:[ \t]+[0-9]+){1,2}\s*")
_KINDS = ("examples", limits.EXAMPLES), ("features", limits.FEATURES), ("labels", limits.LABELS)
_NO_MATRIX = "has entries without a value, so it is no matrix. Try --format repository."
_LIBSVM_ROW = re.compile(r"\s*([^\s:]+(?:(?<=,)\s+[^\s:]+)*(?!\S))?(\s*qid:\d+)?(.*)")
_WHOLE_LABEL = re.compile(r"\+?(-?[0-9]{1,18})(\.0*)?")
_FRACTIONAL_LABEL = re.compile(r"[-+]?[0-9]*\.0*[1-9][0-9]*(e[-+]?[0-9]+)?")


class Entries(NamedTuple):
    """The labels, or the features, of some lines. Ids are floats, so that none can overflow."""

    ids: np.ndarray
    values: np.ndarray
    sizes: np.ndarray


class Lines(NamedTuple):
    """The lines up to the first faulty one, and which of them are rows and not comments."""

    labels: Entries
    features: Entries
    is_row: np.ndarray
    faulty: bool


def parse_rows(text: bytes) -> Lines:
    """Parse whole lines, each with its line end."""
    characters = np.frombuffer(text, np.uint8)
    lines = text.count(b"\n")
    labels = np.empty(len(text) // 2)
    features = np.empty((2, text.count(b":")))
    sizes = np.zeros((2, lines), np.int64)
    is_row = np.empty(lines, bool)
    read = _scan(characters, labels, features, sizes, is_row)
    n_labels, n_features = sizes[:, :read].sum(axis=1)
    label_entries = Entries(labels[:n_labels], np.ones(n_labels), sizes[0, :read])
    feature_entries = Entries(features[0, :n_features], features[1, :n_features], sizes[1, :read])
    return Lines(label_entries, feature_entries, is_row[:read], faulty=read < lines)


@inline
def _skip(text: np.ndarray, position: int, also: int) -> int:
    while text[position] == _SPACE or text[position] == _TAB or text[position] == also:
        position += 1
    return position


@inline
def _whole(text: np.ndarray, position: int) -> tuple[float, int]:
    """Return the value of the digits from here on, and where they stop."""
    value = 0.0
    while _ZERO <= text[position] <= _NINE:
        value, position = 10 * value + (text[position] - _ZERO), position + 1
    return value, position


@inline
def _sign(text: np.ndarray, position: int) -> tuple[float, int]:
    negative = text[position] == _MINUS
    return -1.0 if negative else 1.0, position + (negative or text[position] == _PLUS)


@inline
def _number(text: np.ndarray, position: int) -> tuple[float, int]:
    """Parse a number such as -1.5e3 to float32 precision. Return it, or NaN, and where it ends."""
    sign, start = _sign(text, position)
    value, position = _whole(text, start)
    if text[position] == _POINT:
        start += 1
        position += 1
        place = 0.1
        while _ZERO <= text[position] <= _NINE:
            value, place = value + place * (text[position] - _ZERO), place * 0.1
            position += 1
    if position > start and text[position] in _EXPONENT:
        direction, start = _sign(text, position + 1)
        exponent, position = _whole(text, start)
        value *= 10.0 ** min(direction * exponent, 308.0)  # Zero times infinity would be NaN.
    return sign * value if position > start else np.nan, position


@kernel
def _scan(
    text: np.ndarray,
    labels: np.ndarray,
    features: np.ndarray,
    sizes: np.ndarray,
    is_row: np.ndarray,
) -> int:
    """Fill in the entries, and return the number of lines before the first faulty one."""
    position = n_labels = n_features = 0
    for line in range(len(is_row)):
        is_row[line] = text[position] != _HASH
        position = _skip(text, position, _SPACE)
        while _ZERO <= text[position] <= _NINE:
            column, position = _whole(text, position)
            if text[position] == _COLON:
                value, position = _number(text, position + 1)
                if np.isnan(value) or text[position] not in (_SPACE, _TAB, _NEWLINE):
                    return line
                features[0, n_features], features[1, n_features] = column, value
                n_features += 1
                position = _skip(text, position, _SPACE)
                sizes[1, line] += 1
            elif sizes[1, line]:
                return line
            else:
                labels[n_labels] = column
                n_labels += 1
                position = _skip(text, position, _COMMA)
                sizes[0, line] += 1
        if text[position] != _HASH and text[position] != _NEWLINE:
            return line
        while text[position] != _NEWLINE:
            position += 1
        position += 1
    return len(is_row)


class RowError(FileError):
    """An error for a line that is not a valid row. `text` holds the line."""

    text = ""


class _Part:
    """Collects the labels, or the features, of block after block of rows."""

    def __init__(self, source: Source, what: str, limit: int) -> None:
        self._source = source
        self._what = what
        self._limit = limit
        self._columns = [np.empty(0, np.int32)]
        self._values = [np.empty(0, np.float32)]
        self._sizes = [np.empty(0, np.int64)]

    def add(self, entries: Entries, is_row: np.ndarray, first_line: int) -> None:
        """Take the entries of the lines from `first_line` on."""
        ids, values, sizes = entries
        self._sizes.append(sizes[is_row])
        if len(wrong := np.flatnonzero((ids >= self._limit) | (np.abs(values) > 3e38))):
            line = first_line + int(np.searchsorted(np.cumsum(sizes), wrong[0], "right"))
            needed = int(min(ids[wrong[0]], 1e30)) + 1
            self._source.check_size(self._what, needed, self._limit, line)
            raise self._source.error("a value is too large for 32-bit arithmetic.", line)
        self._columns.append(ids.astype(np.int32))
        self._values.append(values.astype(np.float32))

    @property
    def sizes(self) -> np.ndarray:
        """The number of entries in each row."""
        return np.concatenate(self._sizes)

    def matrix(self, rows: int, declared: list[int]) -> csr_array:
        """Return the matrix.

        Ids are never shifted to start at 0, since a test file might then be shifted differently.
        """
        columns = np.concatenate(self._columns)
        needed = int(columns.max(initial=-1)) + 1
        if declared and needed > declared[0]:
            self._source.note(
                f"ids go beyond the header's {declared[0]:,} {self._what}, and are kept."
            )
        parts = np.concatenate(self._values), columns, np.append(0, self.sizes[:rows]).cumsum()
        return csr_array(parts, (rows, max([needed, *declared])))


def opening_lines(source: Source) -> list[str]:
    """Return the first lines that are not blank, of which there is at least one."""
    lines = list(islice((text for _, text in source.lines() if text.strip()), 200))
    if not lines:
        raise source.error("is empty: it has no row of data.", 1)
    return lines


def looks_sparse(lines: list[str]) -> bool:
    """Tell whether most opening lines are rows of this format, and some have a feature."""
    rows = [row for line in lines if (row := ROW.fullmatch(line))]
    return 2 * len(rows) >= len(lines) and any(row[2] for row in rows)


def _is_data(text: str) -> bool:
    return bool(text.strip()) and not text.startswith("#")


def _header(source: Source, size: int) -> tuple[int, list[int]]:
    """Return the header's line and its `size` counts, or 0 and none."""
    for line, text in source.lines():
        if _is_data(text):
            counts = text.split() if _COUNTS.fullmatch(text) and len(text) < 100 else []
            return (line, list(map(int, counts))) if len(counts) == size else (0, [])
    raise source.error("is empty: it has no row of data.", 1)


def _row_error(source: Source, line: int) -> RowError:
    text = next(text for number, text in source.lines() if number == line)
    fault = next((word for word in text.split() if not ROW.fullmatch(word)), text)
    problem = (
        f"{fault[:40]!r} does not fit 'label,label feature:value feature:value', with "
        "whole numbers from 0 as ids and finite numbers as values."
    )
    error = RowError(pipes.shown(source.path), line, problem)
    error.text = text
    return error


def _checked_header(source: Source, size: int) -> tuple[int, list[int]]:
    line, header = _header(source, size)
    for (what, limit), count in zip(_KINDS, header, strict=False):
        source.check_size(what, count, limit, line)
    return line, header


def _collect(source: Source, line: int) -> tuple[_Part, _Part]:
    """Return the features and the labels of the rows from this line on."""
    features, labels = _Part(source, *_KINDS[1]), _Part(source, *_KINDS[2])
    for rows in map(parse_rows, source.blocks(line)):
        labels.add(rows.labels, rows.is_row, line)
        features.add(rows.features, rows.is_row, line)
        line += len(rows.is_row)
        if rows.faulty:
            raise _row_error(source, line)
    return features, labels


def _filled(sizes: np.ndarray) -> int:
    """Count the rows without trailing blank lines. Other blank lines are empty examples."""
    return int(np.flatnonzero(sizes).max(initial=-1)) + 1


def _row_count(source: Source, header_line: int, header: list[int], filled: int, rows: int) -> int:
    count = header[0] if header else filled
    if not filled <= count <= rows:
        raise source.error(
            f"the header promises {count:,} rows, but there are {filled:,}. The file may be cut "
            "off or have stray blank lines; if not, correct or remove the header.",
            header_line,
        )
    return count


def _read_rows(source: Source, header_size: int) -> tuple[csr_array, csr_array]:
    """Return the features and the labels."""
    header_line, header = _checked_header(source, header_size)
    features, labels = _collect(source, header_line + 1)
    sizes = labels.sizes + features.sizes
    count = _row_count(source, header_line, header, _filled(sizes), len(sizes))
    return features.matrix(count, header[1:2]), labels.matrix(count, header[2:])


def read_feature_parts(
    source: Source, parts: Iterator[Excerpt], header_size: int
) -> Iterator[csr_array]:
    """Yield the features in a file's consecutive parts.

    `header_size` is the number of counts in the header: 2 for a matrix, and 3 with labels.
    """
    opening: list[Line] = []
    for part in parts:
        opening += part.numbered
        if any(_is_data(text) for _, text in part.numbered):
            break
    header_line, header = _checked_header(first := Excerpt.of(source, opening), header_size)
    given = blanks = 0
    for part in chain([first], parts):
        features, labels = _collect(part, max(header_line + 1, part.numbered[0][0]))
        if header_size == 2 and labels.sizes.any():
            raise source.error(_NO_MATRIX)
        sizes = labels.sizes + features.sizes
        if filled := _filled(sizes):
            matrix = features.matrix(filled, header[1:2])
            yield sparse.vstack([csr_array((blanks, matrix.shape[1]), dtype="f4"), matrix], "csr")
            given, blanks = given + blanks + filled, 0
        blanks += len(sizes) - filled
    if last := _row_count(source, header_line, header, given, given + blanks) - given:
        yield csr_array((last, header[1]), dtype="f4")


def read_repository(source: Source) -> Corpus:
    """Read labels and features, with or without the header `examples features labels`."""
    return numbered_corpus(source, *_read_rows(source, 3))


def _read_features_alone(source: Source, lines: list[Line]) -> csr_array:
    """Read the features on some lines of a file, from which the labels have been taken."""
    texts = dict(lines)
    # Comments stand in for the other lines, so that an error names the right one.
    padded = [(line, texts.get(line, "#")) for line in range(1, max(texts, default=0) + 1)]
    return _collect(Excerpt.of(source, padded), 1)[0].matrix(len(lines), [])


def read_sparse_matrix(source: Source) -> csr_array:
    """Read rows of `column:value`, with or without the header `rows columns`."""
    entries, labels = _read_rows(source, 2)
    if labels.nnz:
        raise source.error(_NO_MATRIX)
    return entries


def looks_like_libsvm(lines: list[str]) -> bool:
    """Tell whether most lines are a label and then features."""
    rests = [
        rest for text in lines if (rest := _split_libsvm_row(text)[2].partition("#")[0].strip())
    ]
    fitting = sum(bool(ROW.fullmatch(rest) and _is_feature(rest)) for rest in rests)
    return 2 * fitting > len(rests) and 4 * fitting > len(lines)


def read_libsvm(source: Source, _: CorpusOptions) -> Corpus:
    """Read the labels as names. `+1`, `1` and `1.0` are one label, named by its first spelling."""
    rows, rests, spellings = [], [], dict[str, str]()
    for line, text in source.lines():
        if not text.strip() or text.lstrip().startswith("#"):
            continue
        labels, query, rest = _split_libsvm_row(text)
        names = re.findall(r"[^,\s]+", labels)
        if fraction := next(filter(_FRACTIONAL_LABEL.fullmatch, names), None):
            raise source.error(f"has the value {fraction} for a label. It is a regression's.", line)
        if rest.strip()[:1] not in ("", "#") and not _is_feature(rest):
            raise source.error(f"expected feature:value, not {rest.split()[0][:40]!r}.", line)
        if query:
            source.note("its query ids were ignored.")
        rows.append([spellings.setdefault(_plain_number(name), name) for name in names])
        rests.append((line, f" {rest}"))
    features = _read_features_alone(source, rests)
    return Corpus(features, *matrix_of_names(rows))


def spelled_like(corpus: Corpus, known: Sequence[str]) -> Corpus:
    """Respell a feature corpus's integer labels to match the `known` ones, as in `1` to `+1`."""
    if corpus.features is None or corpus.label_ids != corpus.label_names:
        return corpus
    spellings = {_plain_number(name): name for name in known} | {name: name for name in known}
    ids = tuple(
        spellings.get(name) or spellings.get(_plain_number(name), name) for name in corpus.label_ids
    )
    if ids == corpus.label_ids or len(set(ids)) < len(ids):
        return corpus
    return replace(corpus, label_names=ids, label_ids=ids)


def _split_libsvm_row(text: str) -> tuple[str, ...]:
    found = _LIBSVM_ROW.match(text)
    assert found is not None
    return found.groups("")


def _is_feature(rest: str) -> bool:
    return re.match(r"\s*[0-9]+:", rest) is not None


def _plain_number(name: str) -> str:
    """Return the one spelling of `+1`, `1` and `1.0`, and any other name as it is."""
    return found[1] if (found := _WHOLE_LABEL.fullmatch(name)) else name
