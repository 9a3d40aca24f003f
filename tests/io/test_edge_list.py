import bz2
import csv
import gzip
import io
import lzma
import unicodedata

import numpy as np
import pytest

import hypergraph_xmc as hx
from hypergraph_xmc.io.graphs import edge_list
from hypergraph_xmc.io.tables import source
from tests.samples import edge_weights

CLEAN = "source,target,weight\nalice,007,1.5\n007,NA,2\nNA,alice,0.25\n"
EDGES = {("007", "alice"): 1.5, ("007", "NA"): 2, ("NA", "alice"): 0.25}
BARE = CLEAN.partition("\n")[2]

SAVED_AS = {
    "clean": CLEAN,
    "no header": BARE,
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "spaces": BARE.replace(",", "   "),
    "spaces and decimal commas": BARE.replace(",", " ").replace(".", ","),
    "tabs mixed with spaces": "alice\t007 1.5\n007\tNA\t2\nNA alice 0.25\n",
    "spaces after commas": CLEAN.replace(",", ", "),
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "bare CR": CLEAN.replace("\n", "\r"),
    "comments and blank rows": "# a, b\n% c\n\n" + CLEAN.replace("2\n", "2\n,,\n\n# d\n"),
    "comment after an edge": BARE.replace(",", " ").replace("2\n", "2 # close\n"),
    "title": "My friends, 2020\n\n" + CLEAN,
    "title without header": "My friends\n" + BARE,
    "Excel's hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "other order and extra columns": "Weight,Id,TARGET,Source\n1.5,1,007,alice\n2,2,NA,007\n.25,3,alice,NA\n",
    "pandas index": ",u,v,weight\n0,alice,007,1.5\n1,007,NA,2\n2,NA,alice,0.25\n",
    "unknown headings": "who,whom,count\n" + BARE,
    "quoted": '"source","target","weight"\n"alice","007","1,5"\n"007","NA","2"\n"NA","alice","0,25"\n',
    "two files joined": CLEAN.replace("2\n", "2\nsource,target,weight\n"),
    "in two parts and with a loop": CLEAN.replace("1.5", "0.5") + "007,alice,1\nNA,NA,9\n",
    "networkx": "alice 007 {'weight': 1.5, 'a': 1}\n007 NA {'weight': 2}\nNA alice {'weight': 0.25}\n",
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_every_form_gives_the_same_graph(write, form):
    graph = hx.load_graph(write(SAVED_AS[form]))
    assert graph.names == ("alice", "007", "NA")
    assert edge_weights(graph) == EDGES


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_compressed_files(write, suffix, module):
    packed = module.compress(CLEAN.encode())
    assert edge_weights(hx.load_graph(write(packed, f"edges.csv.{suffix}"))) == EDGES
    with pytest.raises(hx.InputError, match="cannot be read"):
        hx.load_graph(write(packed[:-12], f"cut.csv.{suffix}"))


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ("1.0 1\n01 null\n", ("1.0", "1", "01", "null")),
        ("10 2\n1000000000000 2\n", ("2", "10", "1000000000000")),
        ("C#,São Paulo\nSão Paulo,a b\n", ("C#", "São Paulo", "a b")),
        ('"New York" Rome\nRome "#tag"\n', ("New York", "Rome", "#tag")),
        ("a,b\nb,c\n", ("a", "b", "c")),
        ("node1 node2\nnode2 node3\n", ("node1", "node2", "node3")),
        ("start,end\nend,middle\n", ("start", "end", "middle")),
        ("protein1 protein2\nTP53 MDM2\n", ("TP53", "MDM2")),
        ("left,right\n1,2\n", ("1", "2")),
        ("é,a\n" + unicodedata.normalize("NFD", "é,b\n") + "a,b\n", ("é", "a", "b")),
    ],
)
def test_names_are_kept_and_headers_are_not(write, content, names):
    assert hx.load_graph(write(content)).names == names


def test_a_doubtful_header_is_asked_about_and_doubtful_names_are_noted(write):
    path = write("cat,dog\na,b\nb,c\n#python,a\nA,c\n")
    with pytest.raises(hx.InputError, match=r"(?s)may be a header.*--header\n  --no-header"):
        hx.load_graph(path)
    graph = hx.load_graph(path, header=True)
    assert all(words in " ".join(graph.notes) for words in ("'#python", "'a' and 'A'"))
    assert graph.names == ("a", "b", "c", "A")


def test_what_was_merged_is_counted(write):
    graph = hx.load_graph(write("a b 1\nb a 4\na b 2\nc c 1\nb d 0\n"))
    assert (edge_weights(graph), graph.n_nodes) == ({("a", "b"): 7}, 4)
    assert [note[-2] for note in graph.notes] == ["1", "1", "2"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a b 1\nb c inf\n", "line 2: the weight 'inf'"),
        ("# note\na b nan\nb c 1\n", "line 2: the weight 'nan'"),
        ("source,target,weight\na,b,heavy\n", "line 2: the weight 'heavy'"),
        ("a;b;1,234\nb;c;2\n", "line 1: .* decimals or thousands"),
        ("a;b;1,5\nb;c;1.234\n", "line 1: .* decimal comma"),
        ("source,target,weight\na,b,0,5\n", "line 2: has 4"),
        ("1 2\n2 3 4 5\n", "line 2: .*--format adjlist"),
        ("a,b\nb,\nb,c\n", "line 2: lacks an end"),
        ('a,b\nb,"c\nc,d\n', "line 2: a quote"),
        ("source,weight\na,1\n", "needs a source and a target"),
        ("source,target\n", "line 1: .* no edges"),
        ("", "line 1: is empty"),
        ("é,b\n".encode("cp1252"), "--encoding"),
        ("a,b\n".encode("utf-16-le"), "--encoding"),
    ],
)
def test_errors_name_the_file_and_line(write, content, message):
    with pytest.raises(hx.InputError, match=rf"input\.txt.*{message}"):
        hx.load_graph(write(content))


def test_options(write):
    path = write("é,b,5\nb,é,2\n".encode("utf-16"))
    graph = hx.load_graph(path, encoding="utf-16", weighted=False, directed=True)
    assert edge_weights(graph) == {("é", "b"): 1, ("b", "é"): 1}


@pytest.mark.parametrize("seed", range(20))
def test_what_the_csv_module_writes_reads_back(write, seed):
    random = np.random.default_rng(seed)
    names = [f"n{at}" + "".join(random.choice(list("a0é,;\"' #|\t"), 3)) + "." for at in range(9)]
    pairs = {tuple(sorted(map(str, random.choice(names, 2, replace=False)))) for _ in range(20)}
    edges = {pair: random.random() for pair in sorted(pairs)}
    text = io.StringIO()
    writer = csv.writer(text, delimiter=",;\t"[seed % 3], quoting=seed % 2)
    writer.writerows([("source", "target", "weight"), *((*pair, edges[pair]) for pair in edges)])
    assert edge_weights(hx.load_graph(write(text.getvalue()))) == edges


def graph_or_message(path):
    try:
        graph = hx.load_graph(path)
    except hx.InputError as error:
        return str(error)
    return graph.names, edge_weights(graph)


@pytest.mark.parametrize(
    "odd", [None, "007", "+7", "-0", "7.0", "1e3", "x", "", "# 1", " 7", "7\xa0", "é", "9" * 25]
)
@pytest.mark.parametrize("delimiter", [" ", ",", "\t"])
@pytest.mark.parametrize("largest", [50, 10**12])
def test_plain_lines_read_as_rewritten_ones_do(write, monkeypatch, odd, delimiter, largest):
    random = np.random.default_rng(0)
    rows = [
        [*map(str, random.integers(largest, size=2)), repr(random.random())] for _ in range(300)
    ]
    rows[250][0] = rows[250][0] if odd is None else odd
    text = "# comment\n" + "\n".join(map(delimiter.join, rows))
    rewritten = graph_or_message(write(text + "\n# comment"))
    monkeypatch.setattr("hypergraph_xmc.io.graphs.edges._EDGES_PER_THREAD", 10)
    monkeypatch.setattr(source, "_BLOCK_CHARACTERS", 900)
    if odd not in ("", "# 1", " 7", "7\xa0"):
        monkeypatch.delattr(edge_list, "_read")
    assert graph_or_message(write(text)) == rewritten


@pytest.mark.parametrize(
    "odd", ["5.", ".5", "007", "0", "2e3", "1e-0x", "1" * 17, ".", "1.2.3", "-1", "1_0", "x"]
)
def test_plain_weights_read_as_rewritten_ones_do(write, monkeypatch, odd):
    random = np.random.default_rng(0)
    weights = [f"{random.random() * 10 ** (row % 7):.{row % 9}f}" for row in range(300)]
    weights[250] = odd
    text = "".join(f"{row},{row + 1},{weight}\n" for row, weight in enumerate(weights))
    rewritten = graph_or_message(write(text + "# comment"))
    monkeypatch.setattr(source, "_BLOCK_CHARACTERS", 900)
    if not isinstance(rewritten, str):
        monkeypatch.delattr(edge_list, "_read")
    assert graph_or_message(write(text)) == rewritten


def test_the_kernel_rounds_long_weights_exactly(write, monkeypatch):
    weights = (10 ** np.random.default_rng(0).uniform(-8, 12, 20_000)).tolist()
    path = write("".join(f"{row},{row + 1},{weight}\n" for row, weight in enumerate(weights)))
    monkeypatch.delattr(np, "loadtxt")
    assert hx.load_graph(path, directed=True).adjacency.data.tolist() == weights


def test_a_quoted_name_may_span_lines(write):
    assert hx.load_graph(write('a,"b\r\nc"\nd,a\n')).names == ("a", "b\nc", "d")


def test_a_large_file_gets_the_notes_of_a_small_one(write):
    graph = hx.load_graph(write("alice bob\n" * 150_000 + "Alice bob\n"))
    assert "'alice' and 'Alice'" in graph.notes[0]
