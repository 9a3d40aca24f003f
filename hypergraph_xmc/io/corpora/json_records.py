"""Examples as JSON: an object on each line, or one list of objects."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from hypergraph_xmc.data.corpus import Corpus
from hypergraph_xmc.io.corpora.label_cells import labels_in, plain
from hypergraph_xmc.io.corpora.records import (
    LABEL_HEADINGS,
    TEXT_HEADINGS,
    Column,
    corpus_of_columns,
    text_columns,
)
from hypergraph_xmc.io.corpora.wishes import Wishes
from hypergraph_xmc.io.tables.source import Source
from hypergraph_xmc.io.tables.table import column_key, find_column

Record = dict[str, Any]

_GRAPH_LISTS = re.compile(r'"(incidences|nodes|edges|links|elements)"\s*:\s*[\[{]')


def holds_texts(opening: str) -> bool:
    """Tell whether the start of a JSON file has a text key, and is not a graph."""
    keys = re.findall(r'"([^"\\]{1,40})"\s*:', opening)
    is_lines = re.match(r"\s*\{.*\}[^\S\n]*\n\s*\{", opening)
    return bool(text_columns(keys)) and bool(is_lines or not _GRAPH_LISTS.search(opening))


def text_fields(metadata: Any) -> list[str]:
    """Return the fields of an Annif document's metadata that are text, such as its title."""
    fields = metadata if isinstance(metadata, dict) else ()
    return [field for field in fields if column_key(field) in TEXT_HEADINGS]


def with_metadata(text: str, metadata: Any) -> str:
    """Return a document's text, after the text in its metadata."""
    parts = [_text(metadata[field]) for field in text_fields(metadata)]
    return " ".join(filter(None, [*parts, text]))


def read_json(source: Source, wishes: Wishes) -> Corpus:
    """Read records whose keys are like the headings of a table."""
    records = list(records_in(source))
    return corpus_of_records(source, _within(*records) if len(records) == 1 else records, wishes)


def read_json_labels(source: Source, wishes: Wishes) -> Corpus:
    """Read records of labels, which need not have any text."""
    return _corpus(source, list(records_in(source)), wishes)


def _within(whole: Record) -> list[Record]:
    """Return the records in a file's only object, which may wrap a list or hold pandas columns."""
    values = list(whole.values())
    lists = [value for value in values if isinstance(value, list) and value]
    if text_fields(whole.get("metadata")) and find_column(list(whole), LABEL_HEADINGS) is not None:
        return [whole]
    if not text_columns(list(whole)):
        is_wrapper = len(lists) == 1 and all(isinstance(item, dict) for item in lists[0])
        return lists[0] if is_wrapper else [whole]
    if all(isinstance(value, dict) and value.keys() == values[0].keys() for value in values):
        return [{key: whole[key][row] for key in whole} for row in values[0]]
    # Require a nested list. Flat lists could instead be one example's words and labels.
    if lists == values and any(isinstance(value[0], list) for value in lists):
        return [dict(zip(whole, row, strict=True)) for row in zip(*lists, strict=True)]
    return [whole]


def records_in(source: Source) -> Iterator[Record]:
    """Yield a file's objects. They may follow each other with or without line ends."""
    lines = list(source.lines())
    text, decoder, place = "\n".join(text for _, text in lines), json.JSONDecoder(), 0

    def line_at(place: int) -> int:
        return lines[0][0] + text.count("\n", 0, place)

    while found := re.compile(r"\S").search(text, place):
        try:
            value, place = decoder.raw_decode(text, found.start())
        except json.JSONDecodeError as error:
            raise source.error(f"is not valid JSON: {error.msg}.", line_at(error.pos)) from error
        for record in value if isinstance(value, list) else [value]:
            if not isinstance(record, dict):
                problem = 'expected an object such as {"text": "…", "labels": […]}.'
                raise source.error(problem, line_at(found.start()))
            yield record


def corpus_of_records(source: Source, records: list[Record], wishes: Wishes) -> Corpus:
    """Return the examples in some objects, each of which may lack any key."""
    keys = list(dict.fromkeys(key for record in records for key in record))
    if not (text_columns(keys) or any(text_fields(one.get("metadata")) for one in records)):
        raise source.error(
            f"has no key 'text'; its keys are {keys[:6]}. Call them 'text' and 'labels'."
        )
    return _corpus(source, records, wishes)


def _corpus(source: Source, records: list[Record], wishes: Wishes) -> Corpus:
    keys = list(dict.fromkeys(key for record in records for key in record))
    source.check_claim("cells", len(keys) * len(records), sum(map(len, records)))
    metadata = [record.get("metadata") for record in records]
    used = {field for fields in metadata for field in text_fields(fields)}
    of_text = text_columns(keys)
    columns = [
        Column(key, [(_text if at in of_text else _cell)(record.get(key)) for record in records])
        for at, key in enumerate(keys)
    ]
    if not used:
        return corpus_of_columns(source, columns, wishes.separator)
    given = (field for fields in metadata if isinstance(fields, dict) for field in fields)
    if ignored := ", ".join(field for field in dict.fromkeys(given) if field not in used):
        source.note(f"these fields of the metadata were ignored: {ignored:.200}.")
    columns = [column for column in columns if column.heading != "metadata"]
    columns += [] if of_text else [Column("text", [""] * len(records))]
    corpus = corpus_of_columns(source, columns, wishes.separator)
    return replace(corpus, texts=tuple(map(with_metadata, corpus.texts or (), metadata)))


def _cell(value: Any) -> str | list[str]:
    return labels_in(value) if isinstance(value, dict | list) else plain(value)


def _text(value: Any) -> str:
    """A text may come in pieces, such as paragraphs or languages."""
    if not isinstance(value, dict | list):
        return plain(value)
    return " ".join(filter(None, map(_text, value.values() if isinstance(value, dict) else value)))
