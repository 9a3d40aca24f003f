"""Telling the format of a corpus file, and handing it to its reader."""

import re
from collections.abc import Callable
from dataclasses import replace
from itertools import islice

import numpy as np
from scipy import sparse
from scipy.sparse import csr_array

from hypergraph_xmc.data.corpus import Corpus
from hypergraph_xmc.io.corpora import text_corpora
from hypergraph_xmc.io.corpora.arff_files import read_arff
from hypergraph_xmc.io.corpora.sparse_text import looks_sparse, read_repository, read_sparse_matrix
from hypergraph_xmc.io.graphs.matrix_files import read_variables
from hypergraph_xmc.io.tables.source import Source
from hypergraph_xmc.runtime.checks import check_choice

# How the file of labels is named after the file of features or texts.
_LABEL_FILE_NAMES = (
    (r"X_Xf", "X_Y"),
    (r"X(?=t?[._-])", "Y"),
    (r"(?:raw_)?texts?(?=\.)", "labels"),
    (r"features", "labels"),
)
_NAMED_AS_LABELS = re.compile(r"Yt?[._-]|(?i:label)|lbl")


def _matrix(source: Source) -> csr_array:
    if source.suffix != ".npz":
        return read_sparse_matrix(source)
    variables = read_variables(source)
    if len(variables) != 1:
        raise source.error(f"should hold one matrix, but holds {', '.join(variables) or 'none'}.")
    return next(iter(variables.values()))


def _read_features(source: Source) -> Corpus:
    features = _matrix(source)
    return Corpus(features, csr_array((features.shape[0], 0)))


def _read_labels(source: Source) -> Corpus:
    if source.suffix == ".npz" or looks_sparse(_opening_lines(source)):
        return Corpus(None, _matrix(source))
    return text_corpora.read_label_lines(source)


def _read_mat(source: Source) -> Corpus:
    """Read `X` and `Y`, followed by `Xt` and `Yt` if there are such, perhaps from one struct."""
    variables = read_variables(source)
    for value in list(variables.values()):
        if isinstance(value, np.ndarray) and value.dtype.names and value.size == 1:
            variables |= dict(zip(value.dtype.names, value.item(), strict=True))
    if not {"X", "Y"} <= variables.keys():
        raise source.error(f"should hold matrices X and Y, but holds {', '.join(variables)}.")
    endings = ["", "t"] if {"Xt", "Yt"} <= variables.keys() else [""]
    features = sparse.vstack([csr_array(variables["X" + ending]) for ending in endings])
    labels = sparse.vstack([csr_array(variables["Y" + ending]) for ending in endings])
    return Corpus(features, labels)


_READERS: dict[str, Callable[[Source], Corpus]] = {
    "repository": read_repository,
    "features": _read_features,
    "labels": _read_labels,
    "arff": read_arff,
    "mat": _read_mat,
    "fasttext": text_corpora.read_fasttext,
    "annif": text_corpora.read_annif,
    "csv": text_corpora.read_csv,
    "text": text_corpora.read_plain_text,
}
CORPUS_FORMATS = tuple(_READERS)


def _opening_lines(source: Source) -> list[str]:
    lines = list(islice((text for _, text in source.lines() if text.strip()), 200))
    if not lines:
        raise source.error("is empty: it has no row of data.", 1)
    return lines


def _label_file(source: Source) -> Source | None:
    for pattern, replacement in _LABEL_FILE_NAMES:
        path = source.path.with_name(re.sub(pattern, replacement, source.name, count=1))
        for candidate in (path, path.with_name(path.name + source.path.suffix)):
            if path.name != source.name and candidate.is_file():
                return source.sibling(candidate)
    return None


def corpus_format(source: Source) -> str | None:
    """Return the format that a file's name or content shows, if it shows one."""
    matrix = "labels" if _NAMED_AS_LABELS.search(source.name) else "features"
    if source.suffix in (".arff", ".mat", ".npz"):
        return matrix if source.suffix == ".npz" else source.suffix[1:]
    source.refuse_spreadsheet()
    if source.suffix == ".xml":
        raise source.error("is XML. If it is Mulan's list of labels, give the ARFF file instead.")
    lines = _opening_lines(source)
    if any(text.lower().startswith("@relation") for text in lines):
        return "arff"
    if any(map(text_corpora.FASTTEXT_LABEL.search, lines)):
        return "fasttext"
    if looks_sparse(lines):
        has_shape = re.fullmatch(r"\s*\d+\s+\d+\s*", lines[0])
        unlabelled = all(":" in text.split()[0] for text in lines[1:])
        return matrix if unlabelled and (has_shape or _label_file(source)) else "repository"
    if text_corpora.has_text_heading(source, lines):
        return "csv"
    last_cells = (text.rstrip().rpartition("\t")[2] for text in lines)
    if any(map(text_corpora.ANNIF_SUBJECTS.fullmatch, last_cells)):
        return "annif"
    if _label_file(source):
        return "text"
    return "labels" if matrix == "labels" else None


def format_for_text_model(source: Source) -> str:
    """Return the format of a file that should hold text: plain lines, unless it shows another."""
    name = corpus_format(source)
    if name is None or name == "labels":
        # As lines, a table's header and ids would silently become text.
        return "csv" if source.suffix == ".csv" else "text"
    return name


def read_corpus_file(
    source: Source, name: str | None = None, labels: Source | None = None
) -> Corpus:
    """Read a corpus in the format called `name`, or in the one that it seems to have."""
    name = check_choice("format", name, CORPUS_FORMATS) if name else corpus_format(source)
    if name is None and labels is None:
        if all(re.fullmatch(r"[\d,\s]+", text) for text in _opening_lines(source)):
            name = "labels"
        else:
            raise source.error(
                f"its format cannot be told. Give --format with one of: "
                f"{', '.join(CORPUS_FORMATS)}. A CSV file needs columns headed 'text' and 'labels'."
            )
    with source.parsing(f"{name} data"):
        if name == "arff":
            return read_arff(source, labels)
        corpus = _READERS[name or "text"](source)
    if labels is None and name in ("features", "text") and (labels := _label_file(source)):
        source.note(f"its labels were read from {labels.path.name}.")
    return corpus if labels is None else _with_labels(corpus, labels)


def _with_labels(corpus: Corpus, source: Source) -> Corpus:
    with source.parsing("label data"):
        labelled = _read_labels(source)
        labels = labelled.labels
        missing = corpus.n_examples - labelled.n_examples
        # The last examples may have no labels, and so blank lines.
        may_be_blank = missing > 0 and source.suffix != ".npz"
        if may_be_blank and sum(1 for _ in source.lines()) >= corpus.n_examples:
            labels = sparse.vstack([labels, csr_array((missing, labelled.n_labels))])
        names, ids = labelled.label_names, labelled.label_ids
        return replace(corpus, labels=labels, label_names=names, label_ids=ids)
