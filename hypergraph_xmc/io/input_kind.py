"""Detecting whether a path or a name stands for a graph or for a corpus."""

import os
import re
from itertools import islice
from typing import Any

from hypergraph_xmc.io.corpora.formats import CORPUS_FORMATS, corpus_format
from hypergraph_xmc.io.corpora.matrices import named_matrices
from hypergraph_xmc.io.datasets.graphs import GRAPHS, unknown_name
from hypergraph_xmc.io.graphs.formats import GRAPH_FORMATS, declared_format
from hypergraph_xmc.io.graphs.matrix_files import is_square
from hypergraph_xmc.io.tables.arrays import holds_arrays
from hypergraph_xmc.io.tables.source import Source
from hypergraph_xmc.runtime.checks import check_choice
from hypergraph_xmc.runtime.pipes import is_readable


def is_corpus(name: str, format: str | None, source: Source) -> bool:
    """Tell whether a path or a name stands for a corpus, as opposed to a graph."""
    if not is_readable(name):
        if name.lower() not in GRAPHS | (corpora := _named_corpora()) and not os.path.isdir(name):
            raise unknown_name(name, [*GRAPHS, *corpora])
        return name.lower() not in GRAPHS
    if format not in (None, "mat"):
        return check_choice("format", format, GRAPH_FORMATS + CORPUS_FORMATS) in CORPUS_FORMATS
    if format or holds_arrays(source):
        variables = named_matrices(source)
        square = any(map(is_square, variables.values()))
        return not square or "Y" in variables or bool(re.match(r"[XY]t?\.", source.name))
    return declared_format(source) in (None, "hif") and corpus_format(source) is not None


def is_surely_corpus(name: str, format: str | None, source: Source) -> bool:
    """Tell whether something is a corpus and could not be an edge list, whatever it is called."""
    if format:
        return format in CORPUS_FORMATS and format != "mat"
    if not is_readable(name):
        return name.lower() in _named_corpora()
    if declared_format(source) not in (None, "hif"):
        return False
    found = corpus_format(source)
    if found == "annif":  # Triples of URIs look alike, but have no text.
        return any(" " in text.partition("\t")[0] for _, text in islice(source.lines(), 200))
    return found in ("arff", "fasttext", "repository", "libsvm", "csv", "jsonl")


def _named_corpora() -> dict[str, Any]:
    # This imports the vocabulary readers, which a file of edges does not need.
    from hypergraph_xmc.io.datasets.corpora import CORPORA

    return CORPORA
