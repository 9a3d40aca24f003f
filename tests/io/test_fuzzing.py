"""Damaged files give a result or an `InputError`, quickly and in little memory.

HXMC_FUZZ sets the number of damaged copies of each sample, for a longer run.
"""

import contextlib
import gzip
import io
import json
import os
import random
import re
import resource
import signal
import zipfile
from functools import partial
from pathlib import Path

import numpy as np
import psutil
import pytest
from scipy import sparse

import hypergraph_xmc as hx
from tests.io.test_claims import BANNER, saved
from tests.io.test_corpus_dialects import ARFF, DIALECTS
from tests.io.test_graph_dialects import VERTICES
from tests.io.test_markup import NODES, WEIGHT_KEY, gexf, graphml
from tests.io.test_workbooks import CELL, CORPUS, as_parquet, with_sheet

COPIES = int(os.environ.get("HXMC_FUZZ", 40))
# These only end a run that has gone astray. A first call may have to compile.
SECONDS, BYTES = 60, 4 << 30
SCRAPS = [
    *(bytes([sign]) for sign in b"\"'\\\n\r\t ,;:|#%*[]{}<>()-.e0\0\xff?"),
    *b"-1 1e999 nan 99999999 99999999999999999999999 null true [] {} ".split(),
    *(text.encode() for text in ("²", "٣", "\u2028", "9" * 5000, "[" * 3000, "\\ud800")),
]
WORD = re.compile(rb"\w+|\W")
EDGES = [("a", "b"), ("b", "c")]
GRAPHS = {
    "edges": 'Source;Target;Type;Weight\na;b;Directed;1,5\n"x;y";c;Undirected;2\n',
    "plain": "% asym positive\n1 2 3\n2 3 4.5\n",
    "matrix": ",a,b\na,0,1\nb,1,0\n",
    "two-mode": ",x,y,z\na,0,1,2\nb,1,0,0\n",
    "pajek": VERTICES
    + "*Arcs :1\n1 2 2 [1-2]\n*Edgeslist\n1 2 3\n*Matrix\n0 1 0\n0 0 1\n1 0 0\n*Partition p\n*Vertices 1\n1\n",
    "infomap": "*Vertices 3 1\n1 a\n*Bipartite 2\n1 2 2\n1 3\n",
    "gml": 'graph [ directed 1 node [ id 0 label "a" x 1 x 2 ] node [ id 1 label "b" ] edge [ source 0 target 1 weight 1e-3 ] ]',
    "graphml": graphml(
        '<node id="a"><graph><node id="b"/></graph></node><edge source="a" target="b"><data key="w">2</data></edge><hyperedge><endpoint node="a"/><endpoint node="c"/></hyperedge>',
        WEIGHT_KEY,
    ),
    "gexf": gexf(
        f'<attributes class="edge"><attribute id="0" title="count" type="listlong"><default>1|2</default></attribute></attributes>{NODES}<edges><edge source="a" target="b" weight="2"/></edges>'
    ),
    "hif": '{"incidences": [{"edge": 1, "node": "a"}, {"edge": 1, "node": 2}], "edges": [{"edge": 1, "weight": 2}], "nodes": [{"node": "a", "attrs": {"x": 1}}]}',
    "mtx": BANNER + "3 3 2\n1 2 1\n2 3 2.5\n",
    "npy": saved(np.save, 1 - np.eye(3)),
    "npz": saved(
        partial(sparse.save_npz, compressed=False), sparse.eye_array(3, k=1, format="csr")
    ),
    "gzip": gzip.compress(b"a,b\nb,c\n", mtime=0),
}
CORPORA = {
    **DIALECTS,
    "repository": "2 3 2\n0,1 0:1.5 2:1e2\n1 1:1\n",
    "libsvm": "+1 qid:1 1:0.5\n-1 qid:1 2:1\n",
    "annif": "some text\t<http://x/1> <http://x/2>\nmore text\thttp://x/1\n",
    "arff": ARFF + "clear,1,?,0,no,{2}\n{1 2,4 yes}\n",
    "labels": "0,1\n2\n",
    "npy": saved(np.save, np.eye(3)),
}
CASES = {
    **{f"graph {name}": (hx.load_graph, content) for name, content in GRAPHS.items()},
    **{f"corpus {name}": (hx.load_corpus, content) for name, content in CORPORA.items()},
    "groups": (partial(hx.load_graph, format="hyperedges"), "a b c\n{c, d}\n"),
    "neighbours": (partial(hx.load_graph, format="adjlist"), "a: b c\nb c\n"),
    "truth": (lambda path: hx.load_graph(EDGES, truth=path), "Id,Label,class\na,A,1\nb,B,1;2\n"),
    "features": (
        lambda path: hx.load_graph(EDGES, features=path),
        "node,age,town\na,1.5,x\nb,NA,y\n",
    ),
    "vectors": (
        lambda path: hx.load_corpus(hx.Corpus(None, np.eye(2)), vectors=path),
        "id,x,y\n0,1,2\n1,3,4\n",
    ),
    "vocabulary": (hx.load_vocabulary, "id,name,synonyms,parent\n1,dog,hound|cur,2\n2,pet,,\n"),
    "embedding": (hx.load_embedding, "2 2\na 0.1 0.2\nb 0 0.3\n"),
}
MODELS = sorted((Path(__file__).parents[1] / "fixtures").glob("v*/*.hxmc"))


def damaged(content, chance):
    pieces = WORD.findall(content.encode() if isinstance(content, str) else content)
    for _ in range(chance.randint(1, 3)):
        at, other = chance.randrange(len(pieces) + 1), chance.randrange(len(pieces) + 1)
        pieces[at : at + chance.choice([0, 1, 1, 3, 999])] = chance.choice(
            [[], [chance.choice(SCRAPS)], pieces[other : other + 4]]
        )
    return b"".join(pieces)


@contextlib.contextmanager
def capped():
    def late(*_):
        pytest.fail("The reader did not end.")

    limits, handler = resource.getrlimit(resource.RLIMIT_AS), signal.signal(signal.SIGALRM, late)
    resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + BYTES, limits[1]))
    signal.alarm(SECONDS)
    try:
        with contextlib.suppress(hx.InputError):
            yield
    finally:
        signal.alarm(0)
        signal.signal(signal.SIGALRM, handler)
        resource.setrlimit(resource.RLIMIT_AS, limits)


@pytest.mark.parametrize("name", CASES)
def test_a_damaged_input_is_read_or_refused(write, name):
    load, sample = CASES[name]
    assert load(write(sample)) is not None
    for seed in range(COPIES):
        path = write(damaged(sample, random.Random(seed)))
        with capped():
            load(path)


def test_a_damaged_workbook_or_parquet_file_is_read_or_refused(write):
    rows = "".join(CELL.format(row, column) for row in (1, 2) for column in "AB")
    assert hx.load_graph(write(with_sheet(rows))).n_nodes == 1
    # Each is read in a process of its own, which takes longer.
    for chance in map(random.Random, range(COPIES // 4)):
        for load, content in (
            (hx.load_graph, with_sheet(damaged(rows, chance).decode(errors="replace"))),
            (hx.load_graph, damaged(with_sheet(rows), chance)),
            (hx.load_corpus, damaged(as_parquet(CORPUS)[:-8], chance) + as_parquet(CORPUS)[-8:]),
        ):
            with capped():
                load(write(content))


def values_in(node):
    """Yield each place in a manifest that holds a value."""
    for key in node if isinstance(node, dict) else range(min(len(node), 3)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from values_in(node[key])


@pytest.mark.filterwarnings("ignore::hypergraph_xmc.InputWarning")
@pytest.mark.parametrize("path", MODELS, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_damaged_model_is_loaded_or_refused(write, path):
    assert hx.load(path) is not None
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    for seed in range(COPIES // 8):
        chance, changed = random.Random(f"{path.name}{seed}"), dict(members)
        if seed % 4:
            node, key = chance.choice(
                places := list(values_in(manifest := json.loads(members["model.json"])))
            )
            holder, other = chance.choice(places)
            node[key] = chance.choice(
                [None, -1, 10**12, 0.5, "x", [], {}, json.loads(json.dumps(holder[other]))]
            )
            changed["model.json"] = json.dumps(manifest)
        else:
            name = chance.choice(sorted(members))
            changed[name] = damaged(members[name][:128], chance) + members[name][128:]
        with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
            for name, content in changed.items():
                archive.writestr(name, content)
        with capped():
            hx.load(
                write(
                    stream.getvalue() if seed % 8 else damaged(stream.getvalue(), chance),
                    "model.hxmc",
                )
            )
