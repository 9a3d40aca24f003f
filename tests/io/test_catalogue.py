import hashlib
import http.server
import os
import shutil
import tarfile
import threading
from dataclasses import replace
from functools import partial
from pathlib import Path

import networkx as nx
import pytest
import scipy.io
from scipy import sparse

import hypergraph_xmc as hx
from hypergraph_xmc.io.datasets import downloads
from hypergraph_xmc.io.datasets.corpora import BUNDLED, CORPORA
from hypergraph_xmc.io.datasets.graphs import GRAPHS

FOOTBALL = "graphs/football/football.gml"


@pytest.fixture
def serve(tmp_path, monkeypatch):
    """Serve the test's folder on loopback, and point a catalogued file at a file in it."""
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()

        def serve(file, name, digest):
            address = f"http://127.0.0.1:{server.server_port}/{name}"
            monkeypatch.setitem(downloads.addresses(), file, (address, digest))

        yield serve
        server.shutdown()


@pytest.fixture
def football(serve):
    nx.write_gml(nx.path_graph(3), "served.gml")
    serve(FOOTBALL, "served.gml", hashlib.sha256(Path("served.gml").read_bytes()).hexdigest())


def test_a_download_happens_once(football):
    assert hx.load_graph("football").n_edges == 2
    os.remove("served.gml")
    assert hx.load_graph("football").n_edges == 2


def test_a_read_only_data_folder_is_left_alone(football, monkeypatch):
    folder = downloads.data_folder()
    folder.mkdir()
    monkeypatch.setattr(os, "access", lambda path, mode, **_: Path(path) != folder)
    assert hx.load_graph("football").n_edges == 2
    assert not list(folder.iterdir())


@pytest.mark.parametrize(("name", "cause"), [("served.gml", "checksum"), ("gone.gml", "HTTPError")])
def test_a_failed_download_says_what_to_put_where(football, serve, name, cause):
    serve(FOOTBALL, name, "0" * 64)
    with pytest.raises(hx.InputError, match=f"{cause}.*no-data/{FOOTBALL}"):
        hx.load_graph("football")
    assert downloads.find(FOOTBALL) is None


def test_an_existing_path_wins(write):
    write("a b\n", "karate")
    assert hx.load_graph("karate").n_nodes == 2


def test_flickr_is_checked_against_its_counts(monkeypatch):
    with pytest.raises(hx.InputError, match=r"Put its file at .*flickr\.mat"):
        hx.load_graph("flickr")
    path = downloads.data_folder() / "graphs/flickr/flickr.mat"
    path.parent.mkdir(parents=True)
    scipy.io.savemat(
        path, {"network": nx.to_scipy_sparse_array(nx.path_graph(4)), "group": sparse.eye(4, 2)}
    )
    with pytest.raises(hx.InputError, match="80513"):
        hx.load_graph("flickr")
    monkeypatch.setitem(GRAPHS, "flickr", replace(GRAPHS["flickr"], nodes=4, edges=3))
    assert len(hx.load_graph("flickr").truth.names) == 2


@pytest.mark.parametrize("name", ["eurlex-4k", "wiki10-31k"])
def test_pecos_archives_are_checked_against_their_counts(serve, write, monkeypatch, name):
    folder = write("x\ny\n", f"xmc-base/{name}/output-items.txt").parent
    (folder / "tfidf-attnxml").mkdir()
    sparse.save_npz(folder / "tfidf-attnxml/X.tst.npz", sparse.eye(3, 5, format="csr"))
    sparse.save_npz(folder / "Y.tst.npz", sparse.eye(3, 2, format="csr"))
    with tarfile.open("served.tar.gz", "w:gz") as archive:
        archive.add("xmc-base", "../../xmc-base")  # This path must not choose a place.
    serve(f"xmc/{name}.tar.gz", "served.tar.gz", "")
    with pytest.raises(hx.InputError, match="should hold"):
        hx.load_corpus(name, split="test")
    monkeypatch.setitem(CORPORA, name, replace(CORPORA[name], test=3, labels=2))
    corpus = hx.load_corpus(name, split="test")
    assert (corpus.n_features, corpus.label_names) == (5, ("x", "y"))
    assert downloads.find(f"xmc/{name}/Y.tst.npz")


def test_the_bundled_corpus_agrees_with_its_taxonomy():
    corpus, taxonomy = (
        hx.load_corpus("wordnet-animals"),
        hx.load_graph(BUNDLED / "hypernyms.tsv", directed=True),
    )
    assert sum(path.stat().st_size for path in BUNDLED.iterdir()) < 500_000
    assert set(taxonomy.names) == set(corpus.label_names)
    has = dict(zip(corpus.label_names, corpus.labels.T.toarray(), strict=True))
    for child, parent in zip(*taxonomy.adjacency.nonzero(), strict=True):
        assert (has[taxonomy.names[child]] <= has[taxonomy.names[parent]]).all()


@pytest.mark.parametrize("name", sorted(GRAPHS.keys() - {"flickr"}))
def test_named_graphs_have_their_published_counts(data, name):
    if name == "cora":
        pytest.importorskip("torch_geometric")
    assert all(map(downloads.find, GRAPHS[name].files))
    graph, entry = hx.load_graph(name), GRAPHS[name]
    assert (graph.n_nodes, graph.n_edges) == (entry.nodes, entry.edges)
    assert (len(graph.truth.names) if graph.truth else 0) == entry.classes


@pytest.mark.parametrize("name", ["wordnet-animals", "bibtex", "delicious"])
def test_named_corpora_have_their_published_counts(data, name):
    train, test = (hx.load_corpus(name, split=split) for split in ("train", "test"))
    assert (train.n_examples, test.n_examples, train.n_labels) == (
        CORPORA[name].train,
        CORPORA[name].test,
        CORPORA[name].labels,
    )


def test_bibtex_from_its_downloadable_files(data, tmp_path, monkeypatch):
    prepared = hx.load_corpus("bibtex", split="test")
    shutil.copytree(
        data / "xmc/bibtex", tmp_path / "xmc/bibtex", ignore=shutil.ignore_patterns("*.gz")
    )
    (tmp_path / "xmc/bibtex").chmod(0o755)
    monkeypatch.setenv("HXMC_DATA", str(tmp_path))
    built = hx.load_corpus("bibtex", split="test")
    assert (built.features != prepared.features).nnz == (built.labels != prepared.labels).nnz == 0


def test_checksums_match_the_files(data):
    for file, (_, digest) in downloads.addresses().items():
        assert not digest or hashlib.sha256((data / file).read_bytes()).hexdigest() == digest
