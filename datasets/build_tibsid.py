"""Build the `tibsid` corpus, in Annif's TSV format, from the English records of TIB-SID.

A record's text is its title and its abstract, and its labels are its GND subjects. The vocabulary
lists the subjects of the development records too, although those records are not written.
"""

import json
from pathlib import Path
from typing import Any

from preparing import parser_for, write_lines


def folder_of(data: Path, split: str) -> Path:
    """Return the folder of a split's labelled records, in either layout that TIB-SID allows."""
    labelled = data / split / "gold-standard-testset"
    return labelled if labelled.is_dir() else data / split


def values_of(node: dict[str, Any], key: str) -> list[Any]:
    """Return a JSON-LD property as a list, whether it has no value, one or several."""
    values = node.get(key, [])
    return values if isinstance(values, list) else [values]


def one_line(texts: list[str]) -> str:
    """Join texts, with single spaces in place of the tabs and line breaks that TSV cannot hold."""
    return " ".join(" ".join(texts).split())


def read_record(path: Path) -> tuple[str, dict[str, str]]:
    """Return a record's text, and the names of its subjects by their URIs."""
    graph = json.loads(path.read_text(encoding="utf-8"))["@graph"]
    names = {node.get("@id"): one_line(values_of(node, "sameAs")[:1]) for node in graph}
    texts = [
        text for key in ("title", "abstract") for node in graph for text in values_of(node, key)
    ]
    ids = [subject["@id"] for node in graph for subject in values_of(node, "dcterms:subject")]
    subjects = {
        f"<https://d-nb.info/gnd/{one.removeprefix('gnd:')}>": names.get(one) for one in ids
    }
    return one_line(texts), subjects


def build(data: Path, folder: Path) -> None:
    """Write the training split, the test split and the vocabulary."""
    vocabulary = {}
    for split in "train", "dev", "test":
        source = folder_of(data, split)
        records = [read_record(path) for path in sorted(source.glob("*/en/*.jsonld"))]
        if not records:
            raise FileNotFoundError(f"{source} holds no records such as Book/en/*.jsonld.")
        for _, subjects in records:
            vocabulary |= {uri: vocabulary.get(uri) or known for uri, known in subjects.items()}
        if split != "dev":
            lines = (f"{text}\t{' '.join(subjects)}" for text, subjects in records)
            write_lines(folder / f"{split}.tsv.xz", lines)
    lines = (f"{uri}\t{vocabulary[uri] or uri.strip('<>')}" for uri in sorted(vocabulary))
    write_lines(folder / "subjects.tsv", lines)


if __name__ == "__main__":
    parser = parser_for("tibsid", __doc__)
    parser.add_argument("data", type=Path, help="library-records-dataset/data in a TIB-SID clone")
    arguments = parser.parse_args()
    build(arguments.data, arguments.out)
