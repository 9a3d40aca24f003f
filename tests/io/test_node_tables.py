import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import hypergraph_xmc as hx

EDGES = [("ann", "bob"), ("bob", "007")]
COLUMNS = {"age": [31, np.nan, -2.5], "town": ["São Paulo", "NA", None]}


def assert_columns(table):
    assert list(table) == list(COLUMNS)
    np.testing.assert_array_equal(table["age"], COLUMNS["age"])
    assert table["town"].tolist() == COLUMNS["town"]


@pytest.mark.parametrize(
    "text",
    [
        "node,age,town\n007,-2.5,\nbob,,NA\nann,31,São Paulo\n",
        "\ufeffStaff list\r\nwho;age;town\r\nann;31;São Paulo\r\n\r\nbob;n/a;NA\r\n007;-2,5\r\n",
        ",id,age,town\n0,ann,31.0,São Paulo\n1,bob,NaN,NA\n2,007,-2.5,\n",
        "Who,,Where\nid,age,town\nann,３１,São Paulo\nbob,#DIV/0!,NA\n007,-2.5\n",
        "age\tname\ttown\n31\tann\tSão Paulo\n\tbob\tNA\n−2.5\t007\t\n",
    ],
)
def test_a_table_is_typed_and_matched_by_name(write, text):
    graph = hx.load_graph(EDGES, features=write(text), nodes=write(text))
    assert_columns(graph.features.table)
    assert_columns(graph.attributes)
    assert graph.described_by == ("age", "town")
    assert graph.notes[-1].endswith("taken as typical: 2.")


def test_frames_mappings_and_attributes_give_the_same_table():
    frame = pd.DataFrame(COLUMNS, ["ann", "bob", "007"])
    network = nx.Graph(EDGES)
    nx.set_node_attributes(network, frame.to_dict("index"))
    for given in (frame[::-1], frame.reset_index(), frame.to_dict("index"), "age,town", [*COLUMNS]):
        assert_columns(hx.load_graph(network, features=given).features.table)
    assert hx.load_graph(network).features is None


def test_unknown_and_lacking_nodes_are_counted(write):
    graph = hx.load_graph(EDGES, features=write("ann,1\nzed,2\nzoe,3\n"))
    assert graph.features.known.tolist() == [True, False, False]
    assert "such as 'zed', ignored: 2." in graph.notes[0]
    assert graph.notes[1] == "Nodes without features, such as 'bob': 2."


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,a\nann,1\nann,2\n", "line 3: the node 'ann' has a row already, on line 2"),
        ("id,a\nann,1\nbob,2,3\n", "line 3: has 3 cells"),
        ("id,a\nann,1\n,2\n", "line 3: names no node"),
        ("id;a\nann;1,234\nbob;5\n", "line 2: the comma in the number '1,234'"),
        ("id,a\nzed,1\n", "for no node of the graph"),
        ("id,a,a\nann,1,2\n", "two columns headed 'a'"),
        ("ann\nbob\n", "only one column"),
        ("id,a\n", "no rows below"),
    ],
)
def test_a_faulty_table_is_explained(write, text, message):
    with pytest.raises(hx.InputError, match=message):
        hx.load_graph(EDGES, features=write(text))


def test_codes_stay_text_and_a_stray_word_among_numbers_is_noted(write):
    rows = "".join(f"{node},0{node},{node if node else 'ten'}\n" for node in range(20))
    graph = hx.load_graph(nx.path_graph(20), features=write("id,zip,size\n" + rows))
    assert graph.features.table["zip"][7] == "07"
    assert graph.features.table["size"][7] == 7
    assert "'ten' on line 2" in graph.notes[0]


def test_spaces_between_thousands_are_read_and_numbers_turned_text_are_noted(write):
    graph = hx.load_graph(EDGES, nodes=write("id;pay\nann;1\xa0200,5\nbob;13\u202f000\n007;9\n"))
    assert graph.attributes["pay"].tolist() == [1200.5, 13000, 9]
    graph = hx.load_graph(EDGES, nodes=write("id,pay\nann,1\nbob,about 2\n007,3\n"))
    assert "read as text, because of cells such as 'about 2' on line 3" in graph.notes[0]


def test_row_i_of_a_matrix_is_node_i(tmp_path):
    matrix = np.arange(12.0).reshape(6, 2)
    np.save(tmp_path / "x.npy", matrix)
    np.savez(tmp_path / "named.npz", x=matrix, y=matrix[0])
    sparse.save_npz(tmp_path / "x.npz", sparse.csc_array(matrix))
    for given in (matrix, tmp_path / "x.npy", tmp_path / "x.npz", tmp_path / "named.npz"):
        graph = hx.load_graph(nx.Graph([(5, 0), (0, 3)]), features=given)
        assert graph.features.matrix.toarray()[:, 0].tolist() == [10, 0, 6]
    from_one = hx.load_graph(nx.Graph([(3, 1), (1, 2)]), features=matrix[:3])
    assert from_one.features.matrix.toarray()[:, 0].tolist() == [4, 0, 2]
    with pytest.raises(hx.InputError, match="6 rows for 3 nodes"):
        hx.load_graph(EDGES, features=matrix)


def test_the_x_of_a_data_is_used_only_when_asked_for():
    torch = pytest.importorskip("torch")
    data = hx.to_torch_geometric(hx.load_graph("karate"))
    plain = hx.WalkEmbedding(num_walks=2, random_state=0).fit_transform(data)
    data.x = torch.nn.functional.one_hot(data.y).float()
    assert 'features="x"' in hx.load_graph(data).notes[0]
    assert not hx.load_graph(data, features=False).notes
    model = hx.WalkEmbedding(num_walks=2, random_state=0)
    with pytest.warns(hx.InputWarning, match='features="x"'):
        assert np.array_equal(model.fit_transform(data), plain)
    assert model.fit(data, features="x").likeness_.nnz
