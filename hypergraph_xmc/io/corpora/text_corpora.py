"""Corpora with a line for each example: fastText, Annif's TSV, plain lines, and lines of labels."""

import re

from hypergraph_xmc.data.corpus import Corpus
from hypergraph_xmc.io.corpora.columns import LABEL_HEADINGS, labels_of_cells
from hypergraph_xmc.io.corpora.labelled import (
    CorpusOptions,
    indicator_matrix,
    matrix_of_lists,
    matrix_of_names,
    numbered_corpus,
    text_corpus,
)
from hypergraph_xmc.io.tables.cells import column_key
from hypergraph_xmc.io.tables.lists import uris_in
from hypergraph_xmc.io.tables.source import Source
from hypergraph_xmc.io.tables.table import table_of_columns
from hypergraph_xmc.runtime import limits

FASTTEXT_LABELS = re.compile(r"(?<!\S)__label__\S+")
ANNIF_SUBJECTS = re.compile(r'"?(?:\s*<[^<>\s]+>)+\s*"?')
BARE_SUBJECTS = re.compile(r'\s*(?:"?<?(?:[a-z]+://|urn:)\S+(?:\s+|$))+')

_QUOTED = re.compile(r'"((?:[^"]|"")*)"')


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
    table = table_of_columns(source, [(heading if skipped else "", lines)])
    rows = labels_of_cells(table, table.read([0])[0], options)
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
