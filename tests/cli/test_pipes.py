"""A pipe or standard input gives what the file gives."""

import gzip
import io
import os
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

import hypergraph_xmc as hx

EDGES = "source,target\na,b\nb,c\nc,a\nc,d\nd,e\ne,f\nf,d\n"
CORPUS = "text,labels\nred wine,drink\nrye bread,food\n"
FILES = {
    "edges": EDGES,
    "packed": gzip.compress(EDGES.encode()),
    "gml": "graph [ node [ id 0 ] node [ id 1 ] edge [ source 0 target 1 ] ]",
    "truth": "a,x\nb,x\nf,y\n",
    "table": "node,age\na,1\nb,2\n",
    "corpus": CORPUS,
    "texts": "white wine\nwhite bread\n",
    "packed-texts": gzip.compress(b"white wine\n"),
    "list": '[\n{"text": "wine"}\n]',
    "names": "id,name\ndrink,Drinks\nfood,Food\n",
    "labels": "drink\nfood\n",
    "points": "6 1\n" + "".join(f"{name} 0.{at}\n" for at, name in enumerate("abcdef")),
}


@pytest.fixture
def _files(write):
    for name, content in FILES.items():
        write(content, name)
    hx.LabelTreeClassifier(random_state=0).fit("corpus").save("model")
    with open("array", "wb") as stream:
        np.save(stream, 1 - np.eye(3))


def piped(name, kind, monkeypatch):
    content = Path(name).read_bytes()
    if kind != "named":
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
        return kind
    os.mkfifo("pipe")
    threading.Thread(target=Path("pipe").write_bytes, args=[content], daemon=True).start()
    return "pipe"


@pytest.mark.usefixtures("_files")
@pytest.mark.parametrize("kind", ["-", "/dev/stdin", "named"])
@pytest.mark.parametrize(
    "command",
    [
        *(f"info <{name}" for name in ("edges", "packed", "gml", "array", "corpus")),
        "info edges --truth <truth",
        "info edges --features <table",
        "info corpus --label-names <names",
        "info texts --labels <labels",
        "communities <edges --no-plot",
        "train <corpus",
        "evaluate model <corpus --no-plot",
        "predict <model texts",
        "score <points edges",
        *(f"predict model <{name} --out -" for name in ("texts", "packed-texts", "list")),
    ],
)
def test_a_pipe_is_read_like_its_file(hxmc, monkeypatch, command, kind):
    words = command.split()
    expected = hxmc(*(word.lstrip("<") for word in words))
    found = hxmc(
        *(piped(word[1:], kind, monkeypatch) if word[0] == "<" else word for word in words)
    )
    assert (found.status, found.out) == (0, expected.out), found.err


@pytest.mark.parametrize("kind", ["-", "named"])
def test_python_reads_a_pipe_too_and_names_it(write, monkeypatch, kind):
    assert hx.load_graph(piped(write(EDGES), kind, monkeypatch)).n_edges == 7
    with pytest.raises(hx.InputError, match=r"^standard input, line 2"):
        hx.load_graph(piped(write("a,b,1\nb,c,inf\n"), "-", monkeypatch))
