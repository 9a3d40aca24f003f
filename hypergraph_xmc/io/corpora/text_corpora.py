"""Texts with a line or a row each: fastText, Annif's TSV, CSV, LibMultiLabel and plain lines."""

import re
from statistics import mean, mode

from hypergraph_xmc.data.corpus import Corpus
from hypergraph_xmc.io.corpora.labelled import (
    CorpusOptions,
    indicator_matrix,
    matrix_of_lists,
    matrix_of_names,
    numbered_corpus,
    split_labels,
    text_corpus,
    uris_in,
)
from hypergraph_xmc.io.corpora.records import (
    ID_HEADINGS,
    LABEL_HEADINGS,
    TEXT_HEADINGS,
    Column,
    column_flag,
    corpus_of_columns,
    text_columns,
)
from hypergraph_xmc.io.graphs.edge_columns import names_both_ends
from hypergraph_xmc.io.tables.source import Source
from hypergraph_xmc.io.tables.table import (
    HEAD_ROWS,
    TITLE_ROWS,
    Row,
    Table,
    column_key,
    find_column,
)
from hypergraph_xmc.runtime import limits

FASTTEXT_LABELS = re.compile(r"(?<!\S)__label__\S+")
ANNIF_SUBJECTS = re.compile(r'"?(?:\s*<[^<>\s]+>)+\s*"?')
BARE_SUBJECTS = re.compile(r'\s*(?:"?<?(?:[a-z]+://|urn:)\S+(?:\s+|$))+')

_QUOTED = re.compile(r'"((?:[^"]|"")*)"')
_SIGNS = re.compile(r"[\t;,|]")
_FEWEST_WORDS = 2.5
# In this many rows some labels would repeat, so a column without repeats holds ids.
_ROWS_TO_DETECT_IDS = 50


def read_fasttext(source: Source, _: CorpusOptions) -> Corpus:
    """Read lines in which each word that starts with `__label__` is a label."""
    lines = [text for _, text in source.lines() if text.strip()]
    texts = [FASTTEXT_LABELS.sub("", text).strip() for text in lines]
    typed = ["".join(FASTTEXT_LABELS.findall(text)).split("__label__")[1:] for text in lines]
    labels = [[bare for label in row if (bare := label.rstrip(",;"))] for row in typed]
    if labels != typed:
        source.note("the commas or semicolons after its labels were dropped.")
    if glued := sum("__label__" in text for text in texts):
        source.note(f"lines where __label__ starts no label, and so is text: {glued:,}.")
    if odd := next((label for row in labels for label in row if "," in label), None):
        source.note(f"{odd[:40]!r} was read as one label, since only a space ends a label.")
    return text_corpus(texts, labels)


def read_annif(source: Source, _: CorpusOptions) -> Corpus:
    """Read lines of text, a tab, and the URIs of subjects, with or without angle brackets."""
    texts, labels = [], []
    untabbed = []
    for line, content in source.lines():
        if not content.strip():
            continue
        if "\t" not in content:
            untabbed.append(line)
        text, subjects = content.partition("\t")[::2]
        is_fit = ANNIF_SUBJECTS.fullmatch(subjects) or BARE_SUBJECTS.fullmatch(subjects)
        if subjects.strip() and not is_fit:
            raise source.error(
                f"expected <URI> subjects after the tab, not {subjects[:40]!r}.", line
            )
        texts.append(_unquoted(text))
        labels.append(uris_in(subjects))
    if untabbed:
        source.note(
            f"lines with no tab, such as {untabbed[0]}, are unlabelled examples: {len(untabbed):,}."
        )
    return text_corpus(texts, labels)


def read_plain_text(source: Source, _: CorpusOptions) -> Corpus:
    """Read one unlabelled text per line. Blank lines are kept, so that rows keep their numbers."""
    texts = source.stripped_lines()
    return text_corpus(texts, [()] * len(texts))


def read_label_lines(source: Source, options: CorpusOptions) -> Corpus:
    """Read each example's labels, or its flags, from one line. Numbers are column numbers."""
    lines = source.stripped_lines()
    heading = column_key(lines[0]) if lines and lines[0] not in lines[1:] else ""
    skipped = int(heading in LABEL_HEADINGS)
    if skipped:
        source.note(f"its first line ({lines[0]}) was taken for a header.")
    lines = list(map(_unquoted, lines[skipped:]))
    spaces = not skipped or heading.endswith("s")
    rows = split_labels(
        lines, spaces=spaces, singular=not spaces, separator=options.separator, note=source.note
    )
    for names, body in ((), rows), (rows[0] if rows else (), rows[1:]):
        if (flags := indicator_matrix(body)) is not None and len(names) in (0, flags.shape[1]):
            source.note("its rows of 0 and 1 were read as flags, with a place for each label.")
            return Corpus(None, flags, tuple(names))
    if not all(re.fullmatch(r"[0-9]{1,30}", label) for row in rows for label in row):
        return Corpus(None, *matrix_of_names(rows))
    numbers = [list(map(int, row)) for row in rows]
    widths = ((max(row) + 1, line) for line, row in enumerate(numbers, 1 + skipped) if row)
    width, line = max(widths, default=(0, 1))
    source.check_size("labels", width, limits.LABELS, line)
    return numbered_corpus(source, None, matrix_of_lists(numbers, width))


def _unquoted(cell: str) -> str:
    """Strip a cell of the quotes that a spreadsheet has put around it, and of spaces."""
    quoted = _QUOTED.fullmatch(cell)
    return (quoted[1].replace('""', '"') if quoted else cell).strip()


def is_prose(lines: list[str]) -> bool:
    """Tell whether lines are sentences. Label lists have no final stop and repeat no word."""

    def is_sentence(text: str) -> bool:
        words = re.findall(r"[^\W\d]+", text)
        is_list = bool(re.search(r"[;|]|,\S", text)) or len(set(text.split())) == len(text.split())
        return len(words) > 1 and (text.rstrip().endswith((".", "?", "!", "。")) or not is_list)

    return 5 * sum(map(is_sentence, lines)) > len(lines)


def has_text_heading(source: Source, lines: list[str]) -> bool:
    """Tell whether one of the opening lines is the header of a table of texts."""
    rows = (_SIGNS.split(text.rstrip("\t;,| ")) for text in lines)
    flagged = sum(len(row) > 1 and column_flag(row[-1].strip()) is not None for row in rows)
    ends_in_flags = 20 * flagged > len(lines)
    tabs = [text.strip().count("\t") for text in lines[:TITLE_ROWS]]
    for at, text in enumerate(lines[:TITLE_ROWS]):
        cells = text.split("\t") if tabs[at] else _SIGNS.split(text)
        # Only a title can lie above a header. If the lines above have as many tabs, this one is
        # probably data.
        is_row = tabs[at] and set(tabs[:at]) == {tabs[at]}
        if is_row and find_column(cells, (*LABEL_HEADINGS, "id")) is None:
            continue
        stems = [cell.rstrip("0123456789") for cell in cells]
        labelled = find_column(stems, (*LABEL_HEADINGS, "id")) is not None
        is_flagged = len(cells) > 1 and ends_in_flags
        tabular = labelled or is_flagged or source.suffix in (".csv", ".tsv")
        # A text itself may well end in the word "text".
        headings = cells if labelled else [cell for cell in cells if " " not in cell.strip()]
        if tabular and (len(cells) < 100 or is_flagged) and text_columns(headings):
            return not (ANNIF_SUBJECTS.fullmatch(cells[-1]) or names_both_ends(cells))
    return False


def text_table(source: Source, *, growing: bool = False) -> Table:
    """Open a file as a table with a text column.

    With `growing`, more lines may still arrive, so an unclosed quote is an error and not text.
    """
    return Table(source, comments=False, headings=TEXT_HEADINGS, free_text=not growing)


def header_of(table: Table) -> Row:
    """Return the row that heads a text column."""
    opening = table.head[:TITLE_ROWS]
    # A title may end in the word "text", too.
    usual = (
        row for row in opening if text_columns([cell for cell in row.cells if " " not in cell])
    )
    if header := next(usual, None) or next(
        (row for row in opening if text_columns(row.cells)), None
    ):
        return header
    raise table.source.error(
        f"has no column headed 'text'; its first row is {table.head[0].cells[:6]}. Head the "
        "columns 'text' and 'labels'.",
        table.head[0].line,
    )


def read_csv(source: Source, options: CorpusOptions) -> Corpus:
    """Read a table with a text column and, unless it is unlabelled, columns of labels."""
    return read_text_table(text_table(source), options)


def label_table(source: Source, lines: list[str]) -> Table | None:
    """Return a file of labels as a table, if it has a header with ids or with other columns."""
    header, *rows = (list(map(_unquoted, _SIGNS.split(text))) for text in lines)
    headings = *ID_HEADINGS, "labels", "label"
    is_numbered = not header[0] and [row[0] for row in rows[:2]] in (["0", "1"], ["1", "2"])
    is_headed = find_column(header, headings) is not None
    # If these were lists of labels, the first line's cells would recur in later lines.
    again = {cell for row in rows for cell in row}.intersection(header) - {"", "0", "1"}
    is_wide = 2 * sum(len(row) >= len(header) for row in rows) > len(rows)
    if sum(map(bool, header)) < 2 or again or not is_wide or not (is_headed or is_numbered):
        return None
    return Table(source, comments=False, headings=headings)


def read_text_table(table: Table, options: CorpusOptions, top: Row | None = None) -> Corpus:
    """Return the examples in the rows of a `text_table`, or in those beneath the header `top`."""
    header_line, header = top or header_of(table)
    rows = []
    for line, cells in table.rows(header_line + 1):
        if len(cells) > len(header):
            raise table.source.error(
                f"has {len(cells)} cells under {len(header)} headings. Put double quotes around a "
                f"cell that holds {table.delimiter!r}.",
                line,
            )
        if cells != header:
            rows.append(cells + [""] * (len(header) - len(cells)))
    columns = [Column(heading, [row[at] for row in rows]) for at, heading in enumerate(header)]
    return corpus_of_columns(table.source, columns, options.separator)


def tabbed_headings(lines: list[str]) -> list[str] | None:
    """Guess the headings of headerless tab-separated lines: one text column, and shorter ones."""
    width = mode(text.rstrip().count("\t") for text in lines) + 1
    rows = [row for text in lines if len(row := _tabbed_cells(text, width)) == width]
    if width not in (2, 3) or len(rows) < 0.9 * len(lines):
        return None
    columns = list(map(list, zip(*rows, strict=True)))
    # Chinese has about one word for every two characters.
    words = [
        mean(len(re.findall(r"[\u2e80-\u9fff]{1,2}|\S+", cell)) for cell in column)
        for column in columns
    ]
    lengths = [mean(map(len, column)) for column in columns]
    text = lengths.index(max(lengths))
    others = [at for at in range(len(columns)) if at != text]
    # In LibMultiLabel's own order, the labels may be nearly as many as the words.
    is_usual = text == 2 and words[0] == 1 and len(set(columns[0])) == len(rows)
    # If two columns share values, the file is more likely an edge list.
    if words[text] < _FEWEST_WORDS or any(
        (1 if is_usual else 2) * words[at] > words[text] + 1
        or is_prose(columns[at])
        or {*columns[at]} & {*columns[text]}
        for at in others
    ):
        return None
    single = (at for at in others if words[at] == 1 and not any(map(_SIGNS.search, columns[at])))
    unique = [at for at in single if len(set(columns[at])) == len(rows)]
    is_keyed = len(others) == 2 or len(rows) >= _ROWS_TO_DETECT_IDS
    key = next(iter(unique), None) if is_keyed else None
    if len(others) == 2 and key is None:
        return None
    return ["text" if at == text else "id" if at == key else "labels" for at in range(len(columns))]


def read_tabbed(source: Source, options: CorpusOptions) -> Corpus:
    """Read tab-separated lines of an optional id, labels and text, in any detectable order."""
    lines = [(line, text) for line, text in source.lines() if text.strip()]
    if not lines:
        raise source.error("is empty: it has no example.")
    usual = ["id", "labels", "text"][-min(3, 1 + lines[0][1].count("\t")) :]
    headings = tabbed_headings([text for _, text in lines[:HEAD_ROWS]]) or usual
    rows = []
    for line, text in lines:
        rows.append(cells := _tabbed_cells(text, len(headings)))
        if len(cells) != len(headings):
            raise source.error(f"has {len(cells)} cells, but needs: {', '.join(headings)}.", line)
    source.note(f"its columns were read as {', '.join(headings)}. If not, give them a header.")
    columns = [Column(heading, [row[at] for row in rows]) for at, heading in enumerate(headings)]
    return corpus_of_columns(source, columns, options.separator)


def _tabbed_cells(text: str, width: int) -> list[str]:
    cells = list(map(_unquoted, text.split("\t")))
    return cells if any(cells[width:]) else cells[:width]
