import pytest

import hypergraph_xmc as hx
from hypergraph_xmc.io.graphs.pairs import UNKNOWN, load_pairs

NAMES = "ann", "Bo Li", "007", "7", "Zoë", "=x", "source", "target"
GRAPH = hx.Graph(hx.load_graph([(node, node + 1) for node in range(7)]).adjacency, NAMES)


@pytest.mark.parametrize(
    "text",
    [
        "Bo Li,ann\n007,7\nBo Li,ann\n",
        "from,to\nBo Li,ann\n007,7\nBo Li,ann",
        "\ufeffnode1;node2\r\nBo Li;ann\r\n\r\n007;7\r\nBo Li;ann\r\n",
        '# To check\n"Bo Li" ann\n007 7\n"Bo Li" ann\n',
        "Bo Li\tann\t1\n007\t7\t0\nBo Li\tann\tmaybe\n",
        "Pairs to check\n\nBo Li,ann\n007,7\nBo Li,ann\n",
        "id,To,From,label\n1,ann,Bo Li,\n2,7,007,x\nid,To,From,label\n3,ann,Bo Li,y\n",
        ",u,v\n0,Bo Li,ann\n1,007,7.0\n2,Bo Li,ann\n",
    ],
)
def test_order_and_repeats_are_kept_in_any_layout(write, text):
    pairs = load_pairs(write(text), GRAPH)
    assert (pairs.nodes.tolist(), pairs.unknown_note) == ([[1, 0], [2, 3], [1, 0]], "")


def test_names_are_found_as_other_programs_write_them(write):
    pairs = load_pairs(write("Zoe\u0308,'=x\n7.000e+00,7.5\n"), GRAPH)
    assert pairs.nodes.tolist() == [[4, 5], [3, UNKNOWN]]


def test_a_first_row_of_known_nodes_is_a_pair_even_if_it_looks_like_a_header(write):
    assert load_pairs(write("source,target\nann,7\n"), GRAPH).nodes.tolist() == [[6, 7], [0, 3]]


def test_words_above_numbers_are_no_header_if_they_are_nodes(write):
    pairs = load_pairs(write("eve,joe\nann,Zoë\n007,7\n"), GRAPH)
    assert pairs.nodes.tolist() == [[UNKNOWN, UNKNOWN], [0, 4], [2, 3]]


def test_unknown_nodes_keep_their_rows_and_are_counted(write):
    pairs = load_pairs(write("eve,joe\n\nann,7\nann,eve\n", "asked.csv"), GRAPH)
    assert pairs.names == [("eve", "joe"), ("ann", "7"), ("ann", "eve")]
    assert pairs.nodes.tolist() == [[UNKNOWN, UNKNOWN], [0, 3], [0, UNKNOWN]]
    assert pairs.unknown_note.endswith(": 2. The first such node is 'eve', in asked.csv, line 1.")


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("ann,7\n007,7\n7\n", "line 3: lacks one of the two nodes"),
        ("ann,7\n,7\n", "line 2: lacks one"),
        ("ann\n007,7\nann,7\n", "line 1: lacks one"),
        ("from,to\neve,ann\njoe,7\n", "line 2: neither this pair nor a later one.*'ann'"),
        ("from,to\n", "line 1: has a header but no"),
        ("", "line 1: is empty"),
    ],
)
def test_errors_name_the_line(write, text, problem):
    with pytest.raises(hx.InputError, match=problem):
        load_pairs(write(text), GRAPH)


@pytest.mark.parametrize("text", ["1,2\n", "user,film\n1,2\n", "film,user\n2,1\n", "user:1,film:2"])
def test_the_columns_tell_apart_the_namesakes_in_a_two_mode_network(write, text):
    graph = hx.load_graph(write("user,film\n1,1\n2,1\n2,2\n", "seen.csv"), two_mode=True)
    (pair,) = load_pairs(write(text), graph).nodes
    assert {graph.names[node] for node in pair} == {"user:1", "film:2"}
