"""The corpora that can be loaded by name."""

import os
import tarfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hypergraph_xmc.data.corpus import Corpus
from hypergraph_xmc.io.corpora.concatenation import concatenated
from hypergraph_xmc.io.corpora.formats import read_corpus_file
from hypergraph_xmc.io.corpora.labelled import CorpusOptions
from hypergraph_xmc.io.corpora.vocabularies.loading import with_label_names
from hypergraph_xmc.io.datasets.downloads import fetch, find, writable_folder
from hypergraph_xmc.io.datasets.graphs import check_counts
from hypergraph_xmc.io.tables.source import Source
from hypergraph_xmc.runtime.errors import InputError
from hypergraph_xmc.runtime.files import replacing

SPLITS = "train", "test"
BUNDLED = Path(__file__).parent / "bundled" / "wordnet-animals"
FOLDER = Path(__file__).parent / "bundled" / "tutorials"


@dataclass(frozen=True)
class NamedCorpus:
    """A named corpus: its published counts, its credit and its reader.

    If any of the files in `local_files` exists, the corpus needs no download.
    """

    train: int
    test: int
    labels: int
    credit: str
    reader: Callable[[str, str], Corpus]
    local_files: tuple[str, ...] = ()


def _named(corpus: Corpus, names: Path | None) -> Corpus:
    return with_label_names(corpus, Source(names)) if names else corpus


def _bundled(name: str, split: str) -> Corpus:
    return _named(read_corpus_file(Source(BUNDLED / f"{split}.txt.xz")), BUNDLED / "labels.txt")


def _delicious(name: str, split: str) -> Corpus:
    corpus = read_corpus_file(Source(fetch(f"xmc/delicious/{split}.txt")))
    return _named(corpus, find("xmc/delicious/labels.txt"))


def _bibtex(name: str, split: str) -> Corpus:
    if prepared := find(f"xmc/bibtex/{split}.txt.gz"):
        corpus = read_corpus_file(Source(prepared))
    else:
        source = Source(fetch("xmc/bibtex/bibtex.mat"))
        whole = concatenated(
            [read_corpus_file(source, None, CorpusOptions(split=one)) for one in SPLITS]
        )
        splits = Source(fetch(f"xmc/bibtex/Bibtex_{'tr' if split == 'train' else 'tst'}Split.txt"))
        with splits.parsing("split data"):
            # The first of ten splits, whose rows count from 1.
            corpus = whole.subset(np.sort(np.loadtxt(splits.path, int, usecols=0, ndmin=1)) - 1)
    return _named(corpus, find("xmc/bibtex/labels.txt"))


def _pecos(name: str, split: str) -> Corpus:
    part = "trn" if split == "train" else "tst"
    members = f"tfidf-attnxml/X.{part}.npz", f"Y.{part}.npz", "output-items.txt"
    features, labels, names = (_unpacked(name, member) for member in members)
    corpus = _named(
        read_corpus_file(Source(features), "features", CorpusOptions(Source(labels))), names
    )
    published = {"examples": getattr(CORPORA[name], split), "labels": CORPORA[name].labels}
    check_counts(name, published, {"examples": corpus.n_examples, "labels": corpus.n_labels})
    return corpus


def _unpacked(name: str, member: str) -> Path:
    """Extract one file of a PECOS archive. Paths inside the archive never set the destination."""
    if path := find(f"xmc/{name}/{member}"):
        return path
    source = Source(fetch(f"xmc/{name}.tar.gz"))
    target = writable_folder() / "xmc" / name / member
    with source.parsing("tar data"), tarfile.open(source.path) as archive:
        for entry in archive:
            if entry.isfile() and entry.name.endswith(f"{name}/{member}"):
                # Unlike `extract`, this is safe without filters, which Python 3.11.2 lacks.
                with replacing(target) as temporary:
                    archive.makefile(entry, temporary)
                return target
    raise source.error(f"does not hold xmc-base/{name}/{member}.")


# fmt: off
CORPORA = {
    "wordnet-animals": NamedCorpus(3213, 803, 1059, "Princeton WordNet 3.0", _bundled),
    "bibtex": NamedCorpus(
        4880, 2515, 159, "Katakis et al. 2008; BibSonomy users",
        _bibtex, ("xmc/bibtex/train.txt.gz", "xmc/bibtex/bibtex.mat")),
    "delicious": NamedCorpus(
        12_920, 3185, 983, "Tsoumakas et al. 2008; del.icio.us users",
        _delicious, ("xmc/delicious/train.txt",)),
    "eurlex-4k": NamedCorpus(
        15_449, 3865, 3956, "Loza Mencía and Fürnkranz 2008; EU Publications Office",
        _pecos, ("xmc/eurlex-4k.tar.gz", "xmc/eurlex-4k/Y.trn.npz")),
    "wiki10-31k": NamedCorpus(
        14_146, 6616, 30_938, "Zubiaga 2009; del.icio.us users",
        _pecos, ("xmc/wiki10-31k.tar.gz", "xmc/wiki10-31k/Y.trn.npz")),
}
# fmt: on


def copy_tutorial_files(target: Path, *, overwrite: bool = False) -> list[Path]:
    """Copy the files into a folder, and return their paths. A file that differs is not replaced."""
    contents = {target / source.name: source.read_bytes() for source in sorted(FOLDER.iterdir())}
    missing = [
        copy for copy in contents if not (copy.is_file() and copy.read_bytes() == contents[copy])
    ]
    for copy in missing:
        if os.path.lexists(copy) and not overwrite:
            raise InputError(
                f"{copy} exists and has other content. Choose another folder, or add --overwrite."
            )
    for copy in missing:
        with replacing(copy) as temporary:
            temporary.write_bytes(contents[copy])
    return list(contents)
