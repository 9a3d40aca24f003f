"""Detecting a corpus file's format, handing it to its reader, and pairing it with its labels.

The file's name is used only if its content is ambiguous.
"""

import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.sparse import csr_array

from hypergraph_xmc.data.corpus import Corpus
from hypergraph_xmc.io.corpora import columns, json_records, matrices, text_corpora
from hypergraph_xmc.io.corpora.arff import read_arff
from hypergraph_xmc.io.corpora.json_records import read_folder, read_json
from hypergraph_xmc.io.corpora.labelled import DEFAULT_OPTIONS, NO_LABELS, CorpusOptions
from hypergraph_xmc.io.corpora.sparse_text import (
    ROW,
    RowError,
    looks_like_libsvm,
    looks_sparse,
    opening_lines,
    read_libsvm,
    read_repository,
)
from hypergraph_xmc.io.graphs.edge_columns import headed_ends
from hypergraph_xmc.io.tables.arrays import holds_arrays
from hypergraph_xmc.io.tables.source import Source
from hypergraph_xmc.runtime.checks import check_choice

_NUMBERS = re.compile(r"[-+\d.,;eE\s]+")
# Each pair is a substitution that turns the name of a features or texts file into that of its
# labels file.
_LABEL_FILE_NAMES = (
    (r"X_Xf", "X_Y"),
    (r"X(?=t?[._-])", "Y"),
    (r"(?:raw_)?texts?(?=\.)", "labels"),
    (r"features", "labels"),
)
_NAMED_AS_LABELS = re.compile(r"Yt?[._-]|(?i:(?<!un)(?<!multi)label(?!l?ed))|lbl")


def _read_sparse_rows(source: Source, options: CorpusOptions) -> Corpus:
    """Read the repository format, and fall back to LIBSVM at a row with a label such as `-1`.

    In a file that is sorted by label, the first such row may come after the lines that format
    detection looks at.
    """
    try:
        return read_repository(source)
    except RowError as error:
        if re.match(r"\s*([-+]\d|\d+\.0|\d+ qid:)", error.text) and looks_like_libsvm([error.text]):
            return read_libsvm(source, options)
        raise


_READERS: dict[str, Callable[[Source, CorpusOptions], Corpus]] = {
    "repository": _read_sparse_rows,
    "features": matrices.read_features,
    "labels": matrices.read_labels,
    "arff": read_arff,
    "mat": matrices.read_named_matrices,
    "fasttext": text_corpora.read_fasttext,
    "annif": text_corpora.read_annif,
    "csv": columns.read_table,
    "text": text_corpora.read_plain_text,
    "jsonl": read_json,
    "libsvm": read_libsvm,
    "libmultilabel": columns.read_unheaded_table,
    "folder": read_folder,
}
CORPUS_FORMATS = tuple(_READERS)


def read_corpus_file(
    source: Source, name: str | None = None, options: CorpusOptions = DEFAULT_OPTIONS
) -> Corpus:
    """Read a corpus in the format called `name`, or in the one that it seems to have."""
    name = (
        check_choice("format", name, CORPUS_FORMATS) if name else _detected_format(source, options)
    )
    name = "folder" if name == "annif" and source.path.is_dir() else name
    with source.parsing(f"{name} data"):
        corpus = _READERS[name](source, options)
    if corpus.texts and corpus.labels.nnz and (empty := corpus.texts.count("")):
        source.note(f"examples with no text: {empty:,}.")
    labels = None if name == "arff" else options.labels
    if labels is None and name in ("features", "text") and (labels := _label_file(source)):
        source.note(f"its labels were read from {labels.path.name}.")
    if labels is not None and corpus.labels.nnz:
        source.note(f"its own labels were ignored, in favour of those in {labels.path.name}.")
    return corpus if labels is None else _with_labels(corpus, labels, options)


def _detected_format(source: Source, options: CorpusOptions) -> str:
    with source.parsing("corpus data"):
        name = corpus_format(source, options)
    if source.is_packed:
        return "csv"
    if options.labels is not None and name in (None, "labels", "libmultilabel"):
        # The labels are elsewhere, so this file holds the examples.
        is_matrix = holds_arrays(source) or (name == "labels" and ":" in opening_lines(source)[-1])
        if not is_matrix and all(map(_NUMBERS.fullmatch, opening_lines(source)[-2:])):
            source.note("its numbers were read as words. If they are features, save them as .npy.")
        return "features" if is_matrix else "text"
    if name is not None:
        return name
    if source.format_by_signature() == "json" or source.suffix in (".json", ".jsonl"):
        return "jsonl"
    if source.format_by_signature():
        raise source.error(
            f"is a graph in the format {source.format_by_signature()}, and not a corpus."
        )
    if all(re.fullmatch(r"[\d,\s]+", text) for text in opening_lines(source)):
        return "labels"
    if columns.text_table(source, options):
        return "csv"
    formats = ", ".join(CORPUS_FORMATS)
    raise source.error(f"its format cannot be told. Give --format with one of: {formats}.")


def _with_labels(corpus: Corpus, source: Source, options: CorpusOptions) -> Corpus:
    with source.parsing("label data"):
        labelled = matrices.read_labels(source, options)
        labels = labelled.labels
        if corpus.example_ids and labelled.example_ids not in (None, corpus.example_ids):
            raise source.error("its ids are not those of the examples, in their order.")
        missing = corpus.n_examples - labelled.n_examples
        # The last examples may have no labels, and so blank lines.
        may_be_blank = missing > 0 and not (holds_arrays(source) or labelled.example_ids)
        if may_be_blank and sum(1 for _ in source.lines()) >= corpus.n_examples:
            labels = sparse.vstack([labels, csr_array((missing, labelled.n_labels))])
        names, ids = labelled.label_names, labelled.label_ids
        return replace(corpus, labels=labels, label_names=names, label_ids=ids)


def _label_file(source: Source) -> Source | None:
    """Return the file of labels that lies beside a file under its usual name, if there is one."""
    for pattern, replacement in _LABEL_FILE_NAMES:
        name = re.sub(pattern, replacement, source.name, count=1)
        for candidate in (name, name + source.path.suffix) if name != source.name else ():
            if source.path.with_name(candidate).is_file():
                return source.sibling(source.path.with_name(candidate))
    return None


def corpus_format(source: Source, options: CorpusOptions = DEFAULT_OPTIONS) -> str | None:
    """Return the format detected from a file, or None if it is unclear."""
    if source.path.is_dir():
        return "folder"
    if holds_arrays(source):
        return _format_of_arrays(source)
    if source.is_packed:
        return _format_of_table(source, options)
    declared = source.format_by_signature()
    if declared == "json":
        return "jsonl" if json_records.holds_texts(source.opening_text) else None
    if declared:
        return "arff" if declared == "arff" else None
    lines = opening_lines(source)
    if source.suffix == ".arff" and lines[0].lstrip().startswith(("%", "@")):
        return "arff"
    return _format_of_lines(source, lines, options) or (
        "arff" if source.suffix == ".arff" else None
    )


def format_for_text_model(source: Source, options: CorpusOptions) -> str:
    """Return the format of a text model's input: plain lines, unless another is detected."""
    is_lines = not (
        source.path.is_dir() or source.binary_format or source.suffix in (".xml", ".arff")
    )
    lines = opening_lines(source) if is_lines else []
    declared = source.text_format if is_lines else None
    # A sentence may start by quoting some JSON.
    is_json = declared == "json" and not re.search(r"\}[^\"{}\[\]]*\w\W?$", lines[0])
    if is_lines and not is_json and declared != "arff":
        name = _format_of_lines(source, lines, options)
    else:
        name = corpus_format(source, options) or ("csv" if source.is_packed else "jsonl")
    if name in ("libsvm", "repository") and _are_phrases(lines):
        return "text"
    if name is None or name == "labels":
        # As lines, a table's header and ids would silently become text.
        return "csv" if source.suffix == ".csv" else "text"
    return name


def _are_phrases(lines: list[str]) -> bool:
    """Tell whether lines are phrases with a colon, as in `lunch 12:30`, and not feature rows."""
    has_words = any(re.match(r"\s*[^\W\d]", text) for text in lines)
    return has_words and all(text.count(":") < 2 for text in lines)


def _format_of_arrays(source: Source) -> str:
    variables = matrices.named_matrices(source)
    if len(variables) != 1:
        return "mat"
    (matrix,) = variables.values()
    values = matrix.data if sparse.issparse(matrix) else matrix
    if values.dtype.kind in "US" or np.ndim(matrix) == 1:
        return "labels"
    return _features_or_labels(source, bool(np.isin(values, (-1, 0, 1)).all()))


def _features_or_labels(source: Source, is_binary: bool) -> str:
    return "labels" if is_binary and _NAMED_AS_LABELS.search(source.name) else "features"


def _format_of_lines(source: Source, lines: list[str], options: CorpusOptions) -> str | None:
    as_table = _format_of_table(source, options)
    if _is_fasttext(lines, is_headed=as_table == "csv"):
        return "fasttext"
    if looks_like_libsvm(lines) and not all(map(ROW.fullmatch, lines[1:] or lines)):
        signed = (re.match(r"\s*([-+]|\d+\.|[^\W\d])|.*\sqid:", text) for text in lines)
        return "libsvm" if any(signed) else "repository"
    if looks_sparse(lines):
        return _format_of_sparse_rows(source, lines)
    if as_table == "csv":
        return "csv"
    if _is_annif(lines):
        return "annif"
    if _label_file(source):
        return "text"
    if as_table:
        return as_table
    is_named_so = _NAMED_AS_LABELS.search(source.name)
    return "labels" if is_named_so and not text_corpora.is_prose(lines) else None


def _format_of_table(source: Source, options: CorpusOptions) -> str | None:
    """Tell a table of texts by its headings, or else by a column of prose between tabs."""
    if options.text or options.label_column not in ((), (NO_LABELS,)):
        return "csv"
    if not (table := columns.text_table(source, options)):
        return None
    # Edges may have a description, but mails have labels as well as a sender and a recipient.
    has_labels = any(key in columns.LABEL_HEADINGS for key in {*table.keys} - {"label", "subject"})
    if headed_ends(table.headings) and not has_labels:
        return None
    if columns.headed_texts(table.headings):
        return "csv"
    # Commas are common in plain lines.
    is_table = not table.grid or table.grid.delimiter in ("", "\t") or source.suffix == ".csv"
    return "libmultilabel" if is_table and columns.holds_prose(table) else None


def _format_of_sparse_rows(source: Source, lines: list[str]) -> str:
    if not ROW.fullmatch(lines[0]) and looks_like_libsvm(lines[:1]):
        return "libsvm"
    has_shape = re.fullmatch(r"\s*\d+\s+\d+\s*", lines[0])
    unlabelled = all(":" in text.split()[0] for text in lines[1:])
    if not (unlabelled and (has_shape or _label_file(source))):
        return "repository"
    values = set(re.findall(r":(\S+)", " ".join(lines)))
    return _features_or_labels(source, all(re.fullmatch(r"[01](\.0*)?", one) for one in values))


def _is_fasttext(lines: list[str], *, is_headed: bool) -> bool:
    """Detect fastText. `__label__` alone is not proof: a table or a text may contain it too."""
    is_label = text_corpora.FASTTEXT_LABELS.search
    marked = [text.split() for text in lines if is_label(text)]
    if not marked or (not is_label(lines[0]) and is_headed):
        return False
    return 2 * len(marked) > len(lines) or any(is_label(f"{own[0]} {own[-1]}") for own in marked)


def _is_annif(lines: list[str]) -> bool:
    parts = [text.rstrip().rpartition("\t") for text in lines]
    if any(text_corpora.ANNIF_SUBJECTS.fullmatch(last) for *_, last in parts):
        return True
    # Without angle brackets, the lines could also be edges between URIs, or texts with their own
    # URL.
    bare = [
        first for first, tab, last in parts if tab and text_corpora.BARE_SUBJECTS.fullmatch(last)
    ]
    return 2 * len(bare) > len(lines) and any(" " in text and "\t" not in text for text in bare)
