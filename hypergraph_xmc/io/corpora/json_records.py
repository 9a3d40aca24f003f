"""Examples as JSON: an object on each line, or one list of objects."""

import json
import re
from collections.abc import Iterator
from typing import Any

from hypergraph_xmc.data.corpus import Corpus
from hypergraph_xmc.io.corpora.records import Column, corpus_of_columns, text_columns
from hypergraph_xmc.io.corpora.wishes import Wishes
from hypergraph_xmc.io.tables.source import Source

Record = dict[str, Any]

# These name a label that is an object, as Annif's subjects are.
_LABEL_KEYS = "uri", "id", "label", "name"
_GRAPH_LISTS = re.compile(r'"(incidences|nodes|edges|links|elements)"\s*:\s*[\[{]')


def holds_texts(opening: str) -> bool:
    """Tell whether the opening of a JSON file has texts, and no lists of nodes or edges."""
    keys = re.findall(r'"([^"\\]{1,40})"\s*:', opening)
    is_lines = re.match(r"\s*\{.*\}[^\S\n]*\n\s*\{", opening)
    return bool(text_columns(keys)) and bool(is_lines or not _GRAPH_LISTS.search(opening))


def read_json(source: Source, wishes: Wishes) -> Corpus:
    """Read records whose keys are like the headings of a table."""
    return corpus_of_records(source, list(records_in(source)), wishes)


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
    if not text_columns(keys):
        raise source.error(
            f"has no key 'text'; its keys are {keys[:6]}. Call them 'text' and 'labels'."
        )
    source.check_claim("cells", len(keys) * len(records), sum(map(len, records)))
    columns = [Column(key, [_cell(record.get(key)) for record in records]) for key in keys]
    return corpus_of_columns(source, columns, wishes.separator)


def _cell(value: Any) -> str | list[str]:
    if isinstance(value, dict):
        if name := _name_of(value):
            return [name]
        return [label for label, flag in value.items() if flag]
    if isinstance(value, list):
        items = (_name_of(item) if isinstance(item, dict) else _plain(item) for item in value)
        return list(filter(None, items))
    return _plain(value)


def _name_of(label: Record) -> str:
    return next(filter(None, (_plain(label.get(key)) for key in _LABEL_KEYS)), "")


def _plain(value: Any) -> str:
    # Pandas writes NaN for an empty cell.
    return "" if value is None or value != value else str(value).strip()
