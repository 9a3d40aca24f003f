"""Examples as records: JSON objects, and the documents in Annif's folders."""

import json
import re
from collections.abc import Iterator
from typing import Any

from hypergraph_xmc.data.corpus import Corpus
from hypergraph_xmc.io.corpora.columns import (
    LABEL_HEADINGS,
    TEXT_HEADINGS,
    corpus_of_table,
    headed_texts,
    text_of,
)
from hypergraph_xmc.io.corpora.labelled import CorpusOptions
from hypergraph_xmc.io.tables.cells import column_key
from hypergraph_xmc.io.tables.source import Source
from hypergraph_xmc.io.tables.table import Table, table_of_columns

Record = dict[str, Any]

_GRAPH_LISTS = re.compile(r'"(incidences|nodes|edges|links|elements)"\s*:\s*[\[{]')
_SUBJECT_SUFFIXES = ".tsv", ".key"


def holds_texts(opening: str) -> bool:
    """Tell whether the start of a JSON file holds records, and is not a graph."""
    keys = re.findall(r'"([^"\\]{1,40})"\s*:', opening)
    is_listed = opening.lstrip().startswith("[") or headed_texts(keys)
    is_lines = re.match(r"\s*\{.*\}[^\S\n]*\n\s*\{", opening)
    return bool(is_lines or (is_listed and not _GRAPH_LISTS.search(opening)))


def text_fields(metadata: Any) -> list[str]:
    """Return the fields of an Annif document's metadata that are text, such as its title."""
    fields = metadata if isinstance(metadata, dict) else ()
    return [field for field in fields if column_key(field) in TEXT_HEADINGS]


def with_metadata(text: str, metadata: Any) -> str:
    """Return a document's text, after the text in its metadata."""
    parts = [text_of(metadata[field]) for field in text_fields(metadata)]
    return " ".join(filter(None, [*parts, text]))


def read_json(source: Source, options: CorpusOptions, *, has_text: bool = True) -> Corpus:
    """Read records whose keys are like the headings of a table."""
    records = list(_records_in(source))
    table = _table_of(source, _within(*records) if len(records) == 1 else records)
    return corpus_of_table(table, options, has_text=has_text)


def _within(whole: Record) -> list[Record]:
    """Return the records in a file's only object, which may wrap a list or hold pandas columns."""
    values = list(whole.values())
    lists = [value for value in values if isinstance(value, list) and value]
    if text_fields(whole.get("metadata")) and any(key in LABEL_HEADINGS for key in whole):
        return [whole]
    if not headed_texts(list(whole)) and len(lists) == 1 and isinstance(lists[0][0], dict):
        return lists[0] if all(isinstance(item, dict) for item in lists[0]) else [whole]
    if all(isinstance(value, dict) and value.keys() == values[0].keys() for value in values):
        return [{key: whole[key][row] for key in whole} for row in values[0]]
    # Require a nested list. Flat lists could instead be one example's words and labels.
    if lists == values and any(isinstance(value[0], list | dict) for value in lists):
        return [dict(zip(whole, row, strict=True)) for row in zip(*lists, strict=True)]
    return [whole]


def _records_in(source: Source) -> Iterator[Record]:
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


def _table_of(source: Source, records: list[Record]) -> Table:
    """Return the table of some objects, each of which may lack any key."""
    keys = list(dict.fromkeys(key for record in records for key in record))
    source.check_declared_size("cells", len(keys) * len(records), sum(map(len, records)))
    if not keys:
        raise source.error("is empty: it has no example.")
    return table_of_columns(source, [(key, [one.get(key) for one in records]) for key in keys])


def read_folder(folder: Source, options: CorpusOptions) -> Corpus:
    """Read the documents in the order of their names, which are their ids."""
    # macOS leaves a hidden `._` file beside each file that it has copied.
    paths = sorted(path for path in folder.path.iterdir() if not path.name.startswith("."))
    records = []
    for path in filter(lambda path: path.is_file(), paths):
        if path.suffix == ".txt":
            records.append(_document(folder.sibling(path)))
        elif path.suffix == ".json":
            records += (
                {"id": path.stem} | _own_id(one) for one in _records_in(folder.sibling(path))
            )
    if not any("text" in record or text_fields(record.get("metadata")) for record in records):
        raise folder.error("is a folder with no document in Annif's form. Give a file in it.")
    texts = {path.stem for path in paths if path.suffix == ".txt"}
    unread = [
        path.name
        for path in paths
        if path.suffix not in (".txt", ".json")
        and not (path.suffix in _SUBJECT_SUFFIXES and path.stem in texts)
    ]
    if unread:
        folder.note(f"files and folders ignored, such as {unread[0]}: {len(unread):,}.")
    bare = [record["id"] for record in records if "subjects" not in record]
    if bare:
        folder.note(
            f"documents without subjects, such as {bare[0]}, are unlabelled: {len(bare):,}."
        )
    return corpus_of_table(_table_of(folder, records), options)


def _document(source: Source) -> Record:
    with source.text() as stream:
        record: Record = {"id": source.path.stem, "text": source.checked(stream.read())}
    beside = (source.path.with_suffix(suffix) for suffix in _SUBJECT_SUFFIXES)
    if path := next((path for path in beside if path.is_file()), None):
        lines = (text for text in source.sibling(path).stripped_lines() if text)
        record["subjects"] = list(map(_subject, lines))
    return record


def _subject(line: str) -> str:
    """Return the subject on a line, which has a `<URI>`, a name, or both with a tab between."""
    found = re.match(r"<([^<>]+)>", line)
    return found[1] if found else line.partition("\t")[0]


def _own_id(record: Record) -> Record:
    return {"id" if key == "document_id" else key: value for key, value in record.items()}
