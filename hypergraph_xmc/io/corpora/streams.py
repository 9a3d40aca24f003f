"""Reading a corpus in parts, by handing its reader a few whole records at a time.

The parts are for prediction. Each has label columns of its own, and none has notes.
"""

import codecs
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, pairwise

from scipy.sparse import csr_array

from hypergraph_xmc.data.corpus import Corpus
from hypergraph_xmc.io.corpora import text_corpora
from hypergraph_xmc.io.corpora.columns import read_table, text_dialect
from hypergraph_xmc.io.corpora.json_records import read_json
from hypergraph_xmc.io.corpora.labelled import CorpusOptions
from hypergraph_xmc.io.corpora.sparse_text import read_feature_parts
from hypergraph_xmc.io.tables.excerpts import Excerpt, Line, line_groups
from hypergraph_xmc.io.tables.grids import HEAD_ROWS, TITLE_ROWS, Delimited, Row, UnclosedQuoteError
from hypergraph_xmc.io.tables.source import Source

Groups = Iterable[list[Line]]


def _of_lines(
    read: Callable[[Source, CorpusOptions], Corpus],
    source: Source,
    groups: Groups,
    options: CorpusOptions,
) -> Iterator[Corpus]:
    """Read groups of lines. Blank lines are held back, since trailing ones are not examples."""
    waiting: list[Line] = []
    for lines in groups:
        filled = max((at + 1 for at, (_, text) in enumerate(lines) if text.strip()), default=0)
        if filled:
            yield read(Excerpt.of(source, waiting + lines[:filled]), options)
            waiting = []
        waiting += lines[filled:]


def _of_features(
    header_size: int, source: Source, groups: Groups, _: CorpusOptions
) -> Iterator[Corpus]:
    parts = (Excerpt.of(source, lines) for lines in groups)
    for features in read_feature_parts(source, parts, header_size):
        yield Corpus(features, csr_array((features.shape[0], 0)))


def _of_table(source: Source, groups: Groups, options: CorpusOptions) -> Iterator[Corpus]:
    """Read a table in parts. Each part gets the header, and no quoted cell is split.

    A table without known headings is read at once, since its content must show the roles.
    """
    waiting: list[Line] = []
    head: list[Line] = []
    dialect, is_open, is_unheaded = text_dialect(options)._replace(growing=True), False, False
    for lines in groups:
        waiting += lines
        if is_unheaded or (is_open and not any('"' in text for _, text in lines)):
            continue
        part, end, rows = Excerpt.of(source, head + waiting), waiting[-1][0] + 1, list[Row]()
        try:
            rows.extend(Delimited(part, dialect).rows())
        except UnclosedQuoteError as error:
            end = error.line or end
        is_open = end <= waiting[-1][0]
        if not head:
            pairs = pairwise(rows[: TITLE_ROWS + 1])
            if not (
                first := next((row for top, row in pairs if dialect.is_standard(top.cells)), None)
            ):
                is_unheaded = len(rows) > TITLE_ROWS
                continue
            head = [line for line in waiting if line[0] < first.line]
        yield read_table(part.before(end), options)
        waiting = [line for line in waiting if line[0] >= end]
    if waiting or not head:
        yield read_table(Excerpt.of(source, head + waiting), options)


_READERS: dict[str, Callable[[Source, Groups, CorpusOptions], Iterator[Corpus]]] = {
    "text": partial(_of_lines, text_corpora.read_plain_text),
    "fasttext": partial(_of_lines, text_corpora.read_fasttext),
    "annif": partial(_of_lines, text_corpora.read_annif),
    "jsonl": partial(_of_lines, read_json),
    "csv": _of_table,
    "repository": partial(_of_features, 3),
    "features": partial(_of_features, 2),
}
FEATURE_FORMATS = "repository", "features"
TEXT_FORMATS = tuple(name for name in _READERS if name not in FEATURE_FORMATS)


def has_a_record_per_line(opening: bytes) -> bool:
    """Tell whether JSON has one record per line, so that it can be split at line ends."""
    first = opening.strip().partition(b"\n")[0].strip()
    return first.lstrip(codecs.BOM_UTF8).startswith(b"{") and first.endswith(b"}")


def read_parts(
    source: Source, chunks: Iterable[bytes], name: str, options: CorpusOptions
) -> Iterator[Corpus]:
    """Yield the examples in the chunks of a source, as soon as each chunk has been read."""
    is_empty = True
    with source.parsing(f"{name} data"):
        for part in _READERS[name](source, line_groups(source, chunks), options):
            if part.n_examples:
                is_empty = False
                yield part
    if is_empty:
        raise source.error("is empty: it has no example.")


def detect_pipe_format(
    source: Source, chunks: Iterator[bytes], detect: Callable[[Source], str | None]
) -> tuple[str | None, Iterator[bytes]]:
    """Detect a pipe's format from as few chunks as possible. Return it and all the chunks."""
    seen: list[bytes] = []
    name = None
    for chunk in chunks:
        seen.append(chunk)
        lines = list(chain.from_iterable(line_groups(source, seen, whole=False)))
        filled = sum(bool(text.strip()) for _, text in lines)
        if filled and ((name := detect(Excerpt.of(source, lines))) or filled >= HEAD_ROWS):
            break
    return name, chain(seen, chunks)
