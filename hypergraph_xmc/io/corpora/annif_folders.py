"""Annif's folders: each document is a `.txt` file with its subjects beside it, or `.json`."""

import re

from hypergraph_xmc.data.corpus import Corpus
from hypergraph_xmc.io.corpora.json_records import (
    Record,
    corpus_of_records,
    records_in,
    text_fields,
)
from hypergraph_xmc.io.corpora.wishes import Wishes
from hypergraph_xmc.io.tables.source import Source

_SUBJECT_SUFFIXES = ".tsv", ".key"


def read_folder(folder: Source, wishes: Wishes) -> Corpus:
    """Read the documents in the order of their names, which are their ids."""
    # macOS leaves a hidden `._` file beside each file that it has copied.
    paths = sorted(path for path in folder.path.iterdir() if not path.name.startswith("."))
    records = []
    for path in filter(lambda path: path.is_file(), paths):
        if path.suffix == ".txt":
            records.append(_document(folder.sibling(path)))
        elif path.suffix == ".json":
            records += (
                {"id": path.stem} | _own_id(one) for one in records_in(folder.sibling(path))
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
    return corpus_of_records(folder, records, wishes)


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
