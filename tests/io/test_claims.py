"""What a file costs follows what it holds, and not what it claims."""

import bz2
import gzip
import io
import lzma
import tracemalloc

import numpy as np
import pytest
import scipy.io
from numpy.lib import format as npy
from scipy import sparse

import hypergraph_xmc as hx
from hypergraph_xmc.runtime import limits

HUGE = sparse.coo_array(([1.0], ([0], [1])), (99_999_999,) * 2)
BANNER = "%%MatrixMarket matrix coordinate real general\n"


def saved(save, *arguments):
    save(stream := io.BytesIO(), *arguments)
    return stream.getvalue()


@pytest.fixture(autouse=True)
def _little_memory():
    hx.load_graph([(0, 1)])  # Compiling needs more.
    tracemalloc.start()
    yield
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (BANNER + "99999999 99999999 1\n1 2 1\n", "limit of 200,020"),
        (BANNER + "9 9 999999999\n1 2 1\n", "cut off"),
        ("%%MatrixMarket matrix array real general\n30000 30000\n1\n", "cut off"),
        ("*Vertices 99999999\n*Edges\n1 2\n", "limit of 200,040"),
        (saved(sparse.save_npz, HUGE), "limit of 200,020"),
        (saved(scipy.io.savemat, {"A": sparse.csc_array((99_999_999, 2))}), "limit of 200,000"),
        (
            saved(
                npy.write_array_header_1_0,
                {"descr": "<f8", "fortran_order": False, "shape": (10**6,) * 2},
            ),
            "too short",
        ),
    ],
    ids=range(7),
)
def test_a_claim_of_many_nodes_is_refused(write, content, message):
    with pytest.raises(hx.InputError, match=message):
        hx.load_graph(write(content), two_mode=content[:6] == b"MATLAB")


def test_a_claim_of_many_rows_is_refused_wherever_arrays_are_read(write):
    path, corpus = write(saved(sparse.save_npz, HUGE)), write("0 0:1\n", "corpus.txt")
    for load in (
        lambda: hx.load_corpus(path),
        lambda: hx.load_corpus(corpus, labels=path),
        lambda: hx.load_corpus(corpus, vectors=path),
        lambda: hx.load_graph([(0, 1)], features=path),
    ):
        with pytest.raises(hx.InputError, match="above the limit"):
            load()


@pytest.mark.parametrize(
    "content", ["49999998 0:1\n3 1:1\n", "2 2 49999999\n49999998 0:1\n3 1:1\n", "49999998\n3\n"]
)
def test_unused_label_numbers_cost_nothing(write, content):
    corpus = hx.load_corpus(write(content))
    assert (corpus.label_ids, corpus.labels.indices.tolist()) == (("3", "49999998"), [1, 0])
    assert "only the 2 in use" in corpus.notes[0]


@pytest.mark.parametrize(
    "pack", [gzip.compress, bz2.compress, lambda data: lzma.compress(data, preset=0)]
)
def test_a_small_file_that_swells_is_refused(write, pack):
    path = write(pack(b"a" * (1 << 22)) * 20)
    for load in hx.load_graph, hx.load_corpus:
        with pytest.raises(hx.InputError, match="500 times"):
            load(path)


@pytest.mark.parametrize("before", ["", "1 2\n" * 300])
def test_a_line_that_never_ends_is_refused(write, monkeypatch, before):
    monkeypatch.setattr(limits, "LINE_CHARACTERS", 5_000_000)
    with pytest.raises(hx.InputError, match="line above the limit"):
        hx.load_graph(write(before + "1" * 10_000_000))


def test_a_row_with_very_many_labels(write, hxmc):
    path = write(",".join(map(str, range(20_000))) + " 0:1\n1 1:1\n")
    with pytest.raises(hx.InputError, match="has 20,000 labels"):
        hx.label_graph(path)
    described = hxmc("info", path, "--json").json
    assert (described["labels"], "has 20,000 labels" in described["notes"][0]) == (20_000, True)


@pytest.mark.parametrize(
    ("load", "content"),
    [(hx.load_graph, saved(np.save, np.eye(2))), (hx.load_corpus, saved(np.save, np.eye(2)))],
    ids=["graph", "corpus"],
)
@pytest.mark.parametrize("error", [MemoryError(), RuntimeError("can't start new thread")])
def test_a_lack_of_memory_is_no_fault_of_the_file(write, monkeypatch, load, content, error):
    def exhausted(*_, **__):
        raise error

    monkeypatch.setattr(np, "load", exhausted)
    with pytest.raises(MemoryError):
        load(write(content))
