"""Raw text with named labels: fastText lines, Annif TSV, CSV, and files of text or labels alone."""

import ast
import re

from hypergraph_xmc.data.corpus import Corpus
from hypergraph_xmc.io.corpora.labelled import matrix_of_lists, matrix_of_names, text_corpus
from hypergraph_xmc.io.graphs.edge_columns import names_both_ends
from hypergraph_xmc.io.tables.source import Source
from hypergraph_xmc.io.tables.table import TITLE_ROWS, Row, Table, column_key, find_column
from hypergraph_xmc.runtime import limits

FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+)")
ANNIF_SUBJECTS = re.compile(r'"?(?:\s*<[^<>\s]+>)+\s*"?')

TEXT_HEADINGS = tuple(
    "text document content body abstract sentence description question title".split()
)
_PLURAL_HEADINGS = "labels", "tags", "subjects", "subjecturis", "categories", "keywords", "topics"
LABEL_HEADINGS = *_PLURAL_HEADINGS, "label", "tag", "subject", "category", "class"
_ID_HEADINGS = "id", "documentid", "docid", "example", "uid"


def read_fasttext(source: Source) -> Corpus:
    """Read lines in which each word that starts with `__label__` is a label."""
    lines = [text for _, text in source.lines() if text.strip()]
    texts = [FASTTEXT_LABEL.sub("", text).strip() for text in lines]
    return text_corpus(texts, [FASTTEXT_LABEL.findall(text) for text in lines])


def read_annif(source: Source) -> Corpus:
    """Read lines of text, a tab, and subject URIs in angle brackets."""
    texts, labels = [], []
    untabbed = []
    for line, content in source.lines():
        if not content.strip():
            continue
        if "\t" not in content:
            untabbed.append(line)
        text, _, subjects = content.partition("\t")
        if subjects.strip() and not ANNIF_SUBJECTS.fullmatch(subjects):
            raise source.error(
                f"expected <URI> subjects after the tab, not {subjects[:40]!r}.", line
            )
        # A spreadsheet wraps some cells in quotes.
        quoted = re.fullmatch(r'"((?:[^"]|"")*+)"', text)
        texts.append((quoted[1].replace('""', '"') if quoted else text).strip())
        labels.append(re.findall(r"<([^<>]+)>", subjects))
    if untabbed:
        source.note(
            f"lines with no tab, such as {untabbed[0]}, are unlabelled examples: {len(untabbed):,}."
        )
    return text_corpus(texts, labels)


def read_plain_text(source: Source) -> Corpus:
    """Read one unlabelled text per line. Blank lines are kept, so that rows keep their numbers."""
    texts = source.stripped_lines()
    return text_corpus(texts, [()] * len(texts))


def read_label_lines(source: Source) -> Corpus:
    """Read each example's labels from one line. If all are numbers, they are column numbers."""
    rows = split_labels(source.stripped_lines(), spaces=True)
    if not all(re.fullmatch(r"[0-9]{1,30}", label) for row in rows for label in row):
        return Corpus(None, *matrix_of_names(rows))
    numbers = [list(map(int, row)) for row in rows]
    widths = ((max(row) + 1, line) for line, row in enumerate(numbers, 1) if row)
    width, line = max(widths, default=(0, 1))
    source.check_size("labels", width, limits.LABELS, line)
    return Corpus(None, matrix_of_lists(numbers, width))


def split_labels(cells: list[str], *, spaces: bool, commas: bool = True) -> list[list[str]]:
    """Split cells of labels at the first of `|`, `;`, tab and `,` that any has, or else at spaces.

    Python lists, as pandas writes them, and `<tag><tag>` are understood too.
    """
    filled = [cell for cell in cells if cell]
    if all(cell[0] + cell[-1] == "[]" for cell in filled):
        return [_listed_labels(cell) if cell else [] for cell in cells]
    if all(re.fullmatch(r"(<[^<>]+>\s*)+", cell) for cell in filled):
        return [re.findall(r"<([^<>]+)>", cell) for cell in cells]
    signs = "|;\t," if commas else "|;\t"
    sign = next((sign for sign in signs if any(sign in cell for cell in filled)), None)
    if sign is None and not spaces:
        return [[cell] if cell else [] for cell in cells]
    return [[label.strip() for label in cell.split(sign) if label.strip()] for cell in cells]


def _listed_labels(cell: str) -> list[str]:
    try:
        return [str(label) for label in ast.literal_eval(re.sub(r"'\s+'", "', '", cell))]
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return split_labels([cell[1:-1].strip("[] ")], spaces=True)[0]


def has_text_heading(source: Source, lines: list[str]) -> bool:
    """Tell whether one of the opening lines is the header of a table of texts."""
    for cells in (re.split(r"[\t;,|]", text) for text in lines[:TITLE_ROWS]):
        labelled = find_column(cells, LABEL_HEADINGS) is not None
        tabular = labelled or source.suffix in (".csv", ".tsv")
        if tabular and len(cells) < 100 and find_column(cells, TEXT_HEADINGS) is not None:
            return not (ANNIF_SUBJECTS.fullmatch(cells[-1]) or names_both_ends(cells))
    return False


def text_table(source: Source) -> Table:
    """Return a file as a table that has a text column."""
    return Table(source, comments=False, headings=TEXT_HEADINGS)


def header_of(table: Table) -> Row:
    """Return the row that heads a text column."""
    for row in table.head[:TITLE_ROWS]:
        if find_column(row.cells, TEXT_HEADINGS) is not None:
            return row
    raise table.source.error(
        f"has no column headed 'text'; its first row is {table.head[0].cells[:6]}. Head the "
        "columns 'text' and 'labels'.",
        table.head[0].line,
    )


def read_csv(source: Source) -> Corpus:
    """Read a table with a text column and, unless it is unlabelled, a labels column."""
    return read_text_table(text_table(source))


def read_text_table(table: Table) -> Corpus:
    """Return the examples in the rows of a `text_table`."""
    source = table.source
    header_line, header = header_of(table)
    label_column = find_column(header, LABEL_HEADINGS)
    id_column = find_column(header, _ID_HEADINGS)
    text_columns = [at for at, cell in enumerate(header) if column_key(cell) in TEXT_HEADINGS]
    rows = []
    for line, cells in table.rows(header_line + 1):
        if len(cells) > len(header):
            raise source.error(
                f"has {len(cells)} cells under {len(header)} headings. Put double quotes around a "
                f"cell that holds {table.delimiter!r}.",
                line,
            )
        if cells != header:
            rows.append(cells + [""] * (len(header) - len(cells)))
    cells = ["" if label_column is None else row[label_column] for row in rows]
    # Under a singular heading, such as `category`, spaces belong to the name.
    plural = find_column(header, _PLURAL_HEADINGS) is not None
    labels = split_labels(cells, spaces=plural)
    if any(len(row) > 1 and " ".join(row) == cell for row, cell in zip(labels, cells, strict=True)):
        source.note("labels were split at spaces. If names hold spaces, part or end them with ';'.")
    if label_column is None and len(header) > len(text_columns) + (id_column is not None):
        source.note("no column is headed 'labels', so the examples are unlabelled.")
    texts = [" ".join(filter(None, (row[at] for at in text_columns))) for row in rows]
    ids = None if id_column is None else [row[id_column] for row in rows]
    return text_corpus(texts, labels, ids)
