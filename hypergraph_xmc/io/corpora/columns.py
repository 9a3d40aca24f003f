"""The roles of the columns in a table of examples: the text, the labels and the id."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice
from statistics import mean
from typing import Any

import numpy as np

from hypergraph_xmc.data.corpus import Corpus
from hypergraph_xmc.io.corpora.labelled import (
    NO_LABELS,
    CorpusOptions,
    indicator_matrix,
    matrix_of_names,
)
from hypergraph_xmc.io.graphs.lookalikes import note_lookalikes
from hypergraph_xmc.io.tables.cells import (
    NO_NUMBER,
    column_key,
    flag_of,
    gaps_among,
    kind_of,
    kind_of_column,
    plain,
)
from hypergraph_xmc.io.tables.grids import HEAD_ROWS, SPACES, Dialect
from hypergraph_xmc.io.tables.lists import (
    NAMED_SEPARATORS,
    VERDICT_HEADINGS,
    UnclearObjectError,
    are_verdict_words,
    paths_in,
    reached,
    split_cells,
    verdict_of,
)
from hypergraph_xmc.io.tables.source import FileError, Source
from hypergraph_xmc.io.tables.spreadsheets import as_typed
from hypergraph_xmc.io.tables.table import Column, Opening, Table, open_table
from hypergraph_xmc.runtime.errors import InputError

TEXT_HEADINGS = tuple(
    "text document content body abstract sentence description question title".split()
)
# The first of these ranks that a table has decides.
_RANKED_HEADINGS = (
    ("subjecturis", "targetind"),
    ("labels", "label"),
    tuple(
        "tags tag subjects subject categories category keywords topics topic classes class".split()
    ),
)
LABEL_HEADINGS = tuple(chain(*_RANKED_HEADINGS))
_ID_HEADINGS = "id", "documentid", "docid", "example", "uid"
# These may also head the title of a mail or a thread.
_TITLE_HEADINGS = "subject", "topic"
_FEWEST_WORDS = 2.5
# In this many rows some labels would repeat.
_MANY_ROWS = 50
_MOST_PATHS = 50

# A column's place, or a dotted path into its objects.
Key = int | str


def headed_texts(headings: Sequence[str]) -> list[int]:
    """Return the text columns. Without a usual heading, one such as `comment_text` is accepted."""
    usual = [at for at, heading in enumerate(headings) if column_key(heading) in TEXT_HEADINGS]
    words = (heading.lower().replace("_", " ").split() for heading in headings)
    return usual or [
        at for at, own in enumerate(words) if own[1:] == ["text"] and own[0] not in LABEL_HEADINGS
    ]


def text_dialect(options: CorpusOptions) -> Dialect:
    """Return what a table of examples is like, with any headings that the user has named."""
    named = {*options.text, *options.label_column} - {NO_LABELS}

    def is_standard(cells: list[str]) -> bool:
        keys = {column_key(cell).rstrip("0123456789") for cell in cells}
        others = len(cells) > 1 and not keys.isdisjoint(LABEL_HEADINGS + _ID_HEADINGS)
        is_named = any(cell in named and not cell.isdecimal() for cell in cells)
        has_text = headed_texts([cell for cell in cells if others or " " not in cell])
        kinds = {*map(kind_of, cells)} - {"word", "empty", "integer" if "text" in keys else ""}
        return bool(is_named or ((has_text or others) and not kinds))

    return Dialect(is_standard, comments=False, free_text=True)


def _is_header(opening: Opening) -> bool:
    is_terse = max(len(cell.split()) for cell in opening.top) < _FEWEST_WORDS
    return is_terse if opening.shows_header is None else opening.shows_header


def read_table(source: Source, options: CorpusOptions) -> Corpus:
    """Read a table with a text column and, unless it is unlabelled, columns of labels."""
    table = open_table(source, text_dialect(options), options.header, _is_header)
    if table.grid and table.grid.delimiter == SPACES and not table.is_headed:
        raise source.error("has no columns. For one text per line, pass --format text.")
    return corpus_of_table(table, options)


def read_unheaded_table(source: Source, options: CorpusOptions) -> Corpus:
    """Read an optional id, labels and text, in that order unless their content shows another."""
    table = open_table(source, text_dialect(options), options.header, _is_header)
    if not (table.is_headed or options.text or holds_prose(table)):
        options = options._replace(text=(str(len(table.headings)),))
    return corpus_of_table(table, options)


def text_table(source: Source, options: CorpusOptions) -> Table | None:
    """Return a file as a table, unless it is more likely lines that hold a delimiter by chance."""
    earlier_notes = len(source.notes)
    try:
        table = open_table(source, text_dialect(options), options.header, _is_header)
    except FileError:
        top = "" if source.is_packed else source.opening_text.partition("\n")[0]
        if source.is_packed or text_dialect(options).is_standard(re.split(r"[\t;,]", top)):
            raise
        return None
    finally:
        del source.notes[earlier_notes:]  # They are wrong if the file is no table.
    if not (table.grid and table.grid.delimiter):
        return table
    if table.is_headed and (
        source.suffix in (".csv", ".tsv") or _headed_labels(table) or table.headed(_ID_HEADINGS)
    ):
        return table
    widths = [len(row.cells) for row in table.grid.head]
    is_even = max(widths) == len(table.headings) > 1 and 2 * widths.count(1) <= len(widths)
    return table if is_even and table.grid.delimiter != SPACES else None


def label_table(source: Source, options: CorpusOptions) -> Table | None:
    """Return a file of labels as a table, if it has a header with ids or with other columns."""
    table = open_table(source, text_dialect(options), options.header, _is_header)
    if source.is_packed or options.label_column:
        return table
    is_keyed = table.has_row_names or table.headed((*_ID_HEADINGS, "labels", "label"))
    # If these were lists of labels, the first line's cells would recur, or the lines would vary.
    again = {*chain(*table.sample)}.intersection(table.headings) - {"", "0", "1"}
    is_wide = 2 * sum(bool(row.cells[-1]) for row in table.head) > len(table.head)
    return table if is_keyed and is_wide and not again and len(table.headings) > 1 else None


def _words(cells: Sequence[Any]) -> float:
    """Return the mean number of words in the first cells. Chinese has one for two characters."""
    texts = [cell for cell in cells[:HEAD_ROWS] if isinstance(cell, str) and cell] or [""]
    return mean(len(re.findall(r"[\u2e80-\u9fff]{1,2}|\S+", text[:5000])) for text in texts)


def holds_prose(table: Table) -> bool:
    """Tell whether a column has far more words than some other, and shares no cell with any."""
    words = list(map(_words, table.sample))
    text = table.sample[words.index(max(words))]
    others = [cell for own in table.sample if own is not text for cell in own]
    is_longest = max(words) >= max(_FEWEST_WORDS, 2 * min(words) - 1)
    return is_longest and {*text}.isdisjoint(others)


def text_of(value: Any) -> str:
    """Return a cell as text. It may come in pieces, such as paragraphs or languages."""
    if not isinstance(value, Mapping | list | np.ndarray):
        return plain(value)
    return " ".join(
        filter(None, map(text_of, value.values() if isinstance(value, Mapping) else value))
    )


class _Fields:
    """A table's columns, and the fields of any objects in them."""

    def __init__(self, table: Table) -> None:
        self.table, self._columns = table, table.read(range(len(table.headings)))
        self.lines = self._columns[0].lines if self._columns else []

    def __getitem__(self, key: Key) -> Column:
        if isinstance(key, int):
            return self._columns[key]
        heading, *path = key.split(".")
        cells = self._columns[self.table.headings.index(heading)].cells
        return Column(key, [reached(cell, path) for cell in cells], self.lines)

    def leaves(self, at: int) -> list[Key]:
        """Return the paths into a column's objects, or else the column."""
        heading, cells = self._columns[at][:2]
        objects = (
            (cell for cell in cells if not isinstance(cell, str)) if "." not in heading else ()
        )
        paths = dict.fromkeys(
            path for cell in islice(objects, 20 * HEAD_ROWS) for path in paths_in(cell)
        )
        found: list[Key] = [f"{heading}.{path}" for path in paths if path]
        return found[:_MOST_PATHS] or [at]

    def named(self, option: str, values: Sequence[str]) -> list[Key]:
        """Return the columns that an option names: headings, numbers, ranges or dotted paths."""
        headings, keys = self.table.headings, list[Key]()
        for value in chain(*([one] if one in headings else one.split(",") for one in values)):
            first, dash, last = value.partition("-")
            if value not in headings and dash and first.isdecimal() and last.isdecimal():
                keys += range(self.table.place(option, first), self.table.place(option, last) + 1)
            elif value not in headings and value.partition(".")[0] in headings:
                if all(text_of(cell) == "" for cell in self[value].cells):
                    at = headings.index(value.partition(".")[0])
                    choices = ({option: key} for key in self.leaves(at))
                    raise self.table.question(f"has nothing under {value!r}.", choices)
                keys.append(value)
            else:
                keys.append(self.table.place(option, value))
        return keys


def corpus_of_table(table: Table, options: CorpusOptions, *, has_text: bool = True) -> Corpus:
    """Return the examples in a table's rows: their texts, their labels, and any ids."""
    fields, source = _Fields(table), table.source
    is_unlabelled = options.label_column == (NO_LABELS,) and NO_LABELS not in table.headings
    is_unlabelled |= has_text and options.labels is not None
    texts = fields.named("text", options.text) if has_text else []
    labels = [] if is_unlabelled else fields.named("label_column", options.label_column)
    has_id = options.id_column is not None and has_text
    ids = fields.named("id_column", [str(options.id_column)] * has_id)

    def free() -> list[int]:
        return [at for at in table.places if at not in (*texts, *labels, *ids)]

    ids = ids or [*table.headed(_ID_HEADINGS, free())[:1]]
    if has_text and not texts:
        texts = _text_columns(fields, free())
    if not (table.is_headed or ids):
        ids = [*_unheaded_id(fields, free())]
    if not (labels or is_unlabelled):
        labels = _label_columns(fields, free(), texts)
    parts = zip(*(map(text_of, fields[key].cells) for key in texts), strict=True)
    joined = tuple(as_typed(" ".join(filter(None, own))) for own in parts) if has_text else None
    verdict = _verdict_column(fields, free(), joined) if labels and joined else None
    if not (labels or is_unlabelled) and free():
        source.note("no column holds labels, so the examples have none. Else give --label-column.")
    matrix, names = _label_matrix(fields, labels, options)
    table.tell({"text": texts, "labels": labels, "id": ids, "verdict": verdict})
    note_lookalikes(source, names, "labels")
    own_ids = tuple(map(text_of, fields[ids[0]].cells)) if ids else None
    is_listed = bool(names) and not isinstance(matrix, np.ndarray)
    corpus = Corpus(None, matrix, names, texts=joined, example_ids=own_ids, lists_labels=is_listed)
    if verdict is None:
        return corpus
    is_kept = np.array([verdict_of(cell) is not False for cell in fields[verdict].cells])
    source.note(f"rows that {table.name(verdict)!r} rejects were left out: {np.sum(~is_kept):,}.")
    used = np.flatnonzero((kept := corpus.subset(np.flatnonzero(is_kept))).labels.sum(axis=0))
    return kept.with_labels(used)


def _text_columns(fields: _Fields, free: list[int]) -> list[Key]:
    """Return the columns that are headed as text, or else the only one of prose."""
    table = fields.table
    # One of the labels may be called "question".
    worded = [at for at in free if table.keys[at] == "text" or not _holds_flags(fields[at])]
    headed: list[Key] = [worded[at] for at in headed_texts([table.headings[at] for at in worded])]
    others = [at for at in free if at not in headed and table.keys[at] not in LABEL_HEADINGS]
    leaves = [key for at in others for key in fields.leaves(at)]
    paths = [key for key in leaves if isinstance(key, str) and key.count(".") == 1]
    inner: list[Key] = [path for path in paths if headed_texts(path.split(".")[1:])]
    # As in Annif, the titles among the metadata come before the text.
    headed = [path for path in inner if not headed or str(path).startswith("metadata.")] + headed
    words = {key: _words(fields[key].cells) for key in leaves if key not in inner}
    longest = max([_FEWEST_WORDS, *words.values()])
    if headed:
        own = sum(_words(fields[key].cells) for key in headed)
        if "text" in table.keys or longest <= max(2 * own, 2 * _FEWEST_WORDS):
            return headed
        choices = [[*headed, max(words, key=words.__getitem__)], headed]
    else:
        prose = [key for key in words if words[key] >= max(_FEWEST_WORDS, longest / 2)]
        prose = [key for key in prose if words[key] == longest or not _repeats(fields[key])]
        named = [key for key in leaves if _kind(fields[key]) == "word"]
        if len(found := prose or named) == 1 and (prose or _headed_labels(table) or len(free) == 1):
            return found
        choices = [[key] for key in found or leaves] + [prose] * (len(prose) > 1)
    problem = "it is unclear which columns hold the text."
    raise table.question(problem, ({"text": choice} for choice in choices))


def _unheaded_id(fields: _Fields, free: list[int]) -> Iterator[int]:
    """Yield the first column of distinct words, unless it is the only one left for the labels."""
    if len(free) > 1 or len(fields.lines) >= _MANY_ROWS:
        single = (at for at in free if not re.search(r"[\s,;|]", "".join(fields.table.sample[at])))
        yield from islice(
            (at for at in single if len({*fields[at].texts()}) == len(fields.lines)), 1
        )


def _headed_labels(table: Table, free: Sequence[int] | None = None) -> list[list[Key]]:
    """Return the readings that headings suggest. One may be a series such as `tag1`, `tag2`."""
    stems = {
        at: table.keys[at].rstrip("0123456789") for at in (table.places if free is None else free)
    }
    for rank in _RANKED_HEADINGS:
        series: Any = ([at for at in stems if stems[at] == heading] for heading in rank)
        if found := list(filter(None, series)):
            return found
    return []


def _label_columns(fields: _Fields, free: list[int], texts: list[Key]) -> list[Key]:
    """Return the columns of the only reading of the labels that fits, or none, or ask."""
    table = fields.table
    headed = _headed_labels(table, free)
    repeating = [own for own in headed if _repeats(fields[own[0]])]
    is_title = bool(headed) and table.keys[int(headed[0][0])] in _TITLE_HEADINGS
    if len(repeating) == 1 or (len(headed) == 1 and not is_title):
        return (repeating or headed)[0]
    flags: list[Key] = [at for at in free if table.headings[at] and _holds_flags(fields[at])]
    leaves = [
        key for at in free if at not in flags for key in fields.leaves(at) if key not in texts
    ]
    readings = [
        [key]
        for key in leaves
        if _repeats(fields[key]) and _kind(fields[key]) not in ("date", "decimal")
    ]
    # Lists are likelier to be labels than single values are.
    readings.sort(
        key=lambda own: (
            not any(isinstance(cell, list) and cell[1:] for cell in fields[own[0]].cells)
        )
    )
    if len(flags) > 1 or (flags and len({*fields[flags[0]].texts()}) > 1):
        readings.insert(0, flags)
    if not table.is_headed and len(free) == 1:
        readings = [[free[0]]]
    if len(readings) < 2 and not headed:
        return next(iter(readings), [])
    choices = [*repeating, *(own for own in readings + headed if own not in repeating), [NO_LABELS]]
    problem = "it is unclear which columns hold the labels."
    raise table.question(problem, ({"label_column": _as_range(own)} for own in choices))


def _as_range(keys: Any) -> Any:
    is_run = len(keys) > 3 and keys == list(range(keys[0], keys[-1] + 1))
    return f"{keys[0] + 1}-{keys[-1] + 1}" if is_run else keys[0] if len(keys) == 1 else keys


def _kind(column: Column) -> str:
    return kind_of_column(text_of(cell)[:200] for cell in column.cells[:HEAD_ROWS])


def _repeats(column: Column) -> bool:
    """Tell whether most of a column's names recur, as labels do, although its rows differ."""
    try:
        rows = split_cells(column.cells[: 100 * HEAD_ROWS], plural=_is_plural(column))
    except InputError:
        return True
    counts = Counter(chain.from_iterable(rows))
    return (
        len(counts) > 1
        and 2 * sum(count for count in counts.values() if count > 1) >= counts.total()
    )


def _is_plural(column: Column) -> bool:
    key = column_key(column.name)
    return not key or key == "targetind" or (key.endswith("s") and not key.endswith(("ss", "us")))


def _holds_flags(column: Column) -> bool:
    cells = (text for cell in column.cells if (text := plain(cell).lower()) not in NO_NUMBER)
    flags = map(flag_of, cells)
    return next(flags, None) is not None and None not in flags


def _verdict_column(fields: _Fields, free: list[int], texts: Sequence[str]) -> int | None:
    """Find a column that rejects the labels of some rows, where each text may have several rows."""
    is_long = 4 * len({*texts}) <= 3 * len(texts)
    for at in free:
        key, cells = fields.table.keys[at], {*fields[at].texts()} - {""}
        if key in ("answer", "verdict", "decision") or is_long:
            is_scored = (
                is_long and (key in VERDICT_HEADINGS or len(free) == 1) and _are_scores(cells)
            )
            if (is_scored or are_verdict_words(cells)) and False in map(verdict_of, cells):
                return at
    return None


def _are_scores(cells: set[str]) -> bool:
    return all(
        flag_of(cell) is not None or re.fullmatch(r"0?[.,]\d+|\d\.?\d*e-\d+", cell)
        for cell in cells
    )


def _label_matrix(fields: _Fields, keys: list[Key], options: CorpusOptions) -> tuple[Any, Any]:
    columns, table = [fields[key] for key in keys], fields.table
    is_listing = len(keys) == 1 and (
        not columns[0].name or column_key(columns[0].name) in LABEL_HEADINGS
    )
    filled = ({text for text in own.texts() if text.lower() not in NO_NUMBER} for own in columns)
    if keys and not is_listing and table.is_headed and all(map(_are_scores, filled)):
        chosen = [[bool(verdict_of(cell)) for cell in column.cells] for column in columns]
        return np.array(chosen, bool).T, tuple(column.name for column in columns)
    rows: list[list[str]] = [[] for _ in fields.lines]
    for column in columns:
        for row, labels in zip(rows, labels_of_cells(table, column, options), strict=True):
            row += labels
    if (flags := indicator_matrix(rows)) is None:
        return matrix_of_names(rows)
    table.source.note("its lists of 0 and 1 were read as flags, with a place for each label.")
    return flags, ()


def labels_of_cells(table: Table, column: Column, options: CorpusOptions) -> list[list[str]]:
    """Return the labels in each cell of a column, or ask what separates them."""

    def doubt(cell: str, signs: str) -> None:
        words = {sign: word for word, sign in reversed(NAMED_SEPARATORS.items())}
        choices = [{"label_separator": words.get(sign, sign)} for sign in signs]
        raise table.question(f"{cell[:60]!r} may be one label or several.", choices)

    if gaps := gaps_among(column.texts()) - {""}:
        table.source.note(f"cells such as {min(gaps)!r} were read as having no label.")
    separator, plural = options.separator, _is_plural(column)
    # The formats that have no header put spaces between their labels.
    is_spaced = not (column.name or separator or re.search(r"[,;|\t\[<]", "".join(column.texts())))
    try:
        sign = " " if is_spaced else separator
        rows = split_cells(column.cells, sign, plural=plural, doubt=doubt, known=options.known)
        # A name may have been copied from one of our tables, which guard it against spreadsheets.
        return [list(map(as_typed, row)) for row in rows] if options.known else rows
    except UnclearObjectError as error:
        choices = [{"label_column": f"{column.name}.{field}"} for field in error.fields]
        raise table.question(
            "it is unclear which key of its objects holds a label.", choices
        ) from error
