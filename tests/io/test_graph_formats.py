import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.io
from scipy import sparse

import hypergraph_xmc as hx
from tests.samples import edge_weights

WRITERS = {
    "gml": nx.write_gml,
    "graphml": nx.write_graphml,
    "gexf": nx.write_gexf,
    "net": nx.write_pajek,
    "gml.gz": nx.write_gml,
}
MATRIX_WRITERS = {
    "txt": lambda path, matrix: np.savetxt(path, matrix.toarray()),
    "csv": lambda path, matrix: pd.DataFrame(matrix.toarray()).to_csv(path),
    "mtx": scipy.io.mmwrite,
    "mat": lambda path, matrix: scipy.io.savemat(path, {"anything": matrix}),
    "npz": sparse.save_npz,
}


def random_network(seed, directed=False):
    network = nx.gnm_random_graph(12, 20, seed=seed, directed=directed)
    network.add_node(12)
    weights = np.random.default_rng(seed).integers(1, 9, 20) / 4
    nx.set_edge_attributes(
        network, dict(zip(network.edges, weights.tolist(), strict=True)), "weight"
    )
    return network


@pytest.mark.parametrize("suffix", WRITERS)
@pytest.mark.parametrize("seed", range(4))
def test_what_networkx_writes_reads_back(suffix, seed):
    network = nx.relabel_nodes(random_network(seed, seed % 2), lambda node: f"São {node:02}")
    WRITERS[suffix](network, f"graph.{suffix}")
    graph = hx.load_graph(f"graph.{suffix}")
    assert (graph.names, graph.directed) == (tuple(network), seed % 2)
    assert edge_weights(graph) == nx.get_edge_attributes(network, "weight")


@pytest.mark.parametrize("suffix", MATRIX_WRITERS)
@pytest.mark.parametrize("seed", range(3))
def test_matrices_read_back(suffix, seed):
    matrix = nx.to_scipy_sparse_array(random_network(seed))
    MATRIX_WRITERS[suffix](f"graph.{suffix}", matrix)
    assert np.array_equal(hx.load_graph(f"graph.{suffix}").adjacency.toarray(), matrix.toarray())


@pytest.mark.parametrize("seed", range(3))
def test_adjacency_lists_read_back(seed):
    network = random_network(seed)
    nx.write_adjlist(network, "graph.adjlist")
    assert np.array_equal(
        hx.load_graph("graph.adjlist").adjacency.toarray(), nx.to_numpy_array(network, weight=None)
    )


@pytest.mark.parametrize(
    ("content", "edges"),
    [
        ("0 1 0\n1 0 1\n0 1 0\n", {("0", "1"): 1, ("1", "2"): 1}),
        ("1 2 5\n2 3 6\n3 1 7\n", {("1", "2"): 5, ("2", "3"): 6, ("1", "3"): 7}),
        ("0 1\n1 2\n", {("0", "1"): 1, ("1", "2"): 1}),
        (";a;b\na;0;0,5\nb;0,5;0\n", {("a", "b"): 0.5}),
        (
            '% note\n*Vertices 3\n1 "a b" 0.1 0.2\n*Edgeslist\n1 2 3\n',
            {("2", "a b"): 1, ("3", "a b"): 1},
        ),
        ("*Vertices 2\n*Arcs\n1 2 3 c Blue\n", {("1", "2"): 3}),
        ("*Vertices 2\n*Matrix\n0 2\n0 0\n", {("1", "2"): 2}),
        (
            "graph [ directed 1 node [ id 1 ] node [ id 2 ] edge [ source 1 target 2 ] edge [ source 1 target 2 ] ]",
            {("1", "2"): 2},
        ),
    ],
)
def test_the_format_is_told_from_the_content(write, content, edges):
    assert edge_weights(hx.load_graph(write(content))) == edges


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (
            "a.mtx",
            "%%MatrixMarket matrix coordinate real general\n1000000000000 1000000000000 1\n1 2 1\n",
            "limit",
        ),
        ("a.mtx", "%%MatrixMarket matrix coordinate real general\n2 2 1\n1 2 inf\n", "weight inf"),
        ("a.mtx", "%%MatrixMarket matrix coordinate real general\n2 3 1\n1 2 1\n", "square"),
        ("a.net", "*Vertices 1000000000000\n", "limit"),
        ("a.net", "*Vertices 2\n*Edges\n1 3\n", "line 3"),
        ("a.xlsx", "PK\0", "not a valid workbook"),
        *(
            (f"a.{suffix}", "<graph [", "not valid")
            for suffix in ("gml", "graphml", "gexf", "mat", "npz", "mtx")
        ),
    ],
)
def test_broken_files_are_refused(write, name, content, message):
    with pytest.raises(hx.InputError, match=f"{name}.*{message}"):
        hx.load_graph(write(content, name))


@pytest.mark.parametrize("convert", [hx.to_networkx, hx.to_torch_geometric])
def test_other_libraries_round_trip(convert):
    pytest.importorskip(convert.__name__.removeprefix("to_"))
    graph = hx.load_graph("karate")
    back = hx.load_graph(convert(graph), truth="classes" if convert is hx.to_networkx else None)
    assert edge_weights(back) == edge_weights(graph)
    assert (back.truth.membership != graph.truth.membership).nnz == 0


@pytest.mark.parametrize(
    "convert",
    [
        nx.to_pandas_edgelist,
        nx.to_pandas_adjacency,
        nx.to_numpy_array,
        nx.to_scipy_sparse_array,
        nx.MultiDiGraph,
        lambda network: list(network.edges(data="weight")),
    ],
)
def test_objects_in_memory(convert):
    network = nx.karate_club_graph()
    assert edge_weights(hx.load_graph(convert(network), directed=False)) == edge_weights(
        hx.load_graph("karate")
    )


@pytest.mark.parametrize(
    ("thing", "message"),
    [
        (nx.Graph([(1, "1")]), "both named"),
        (pd.DataFrame({"source": ["a", None], "target": ["b", "c"]}), "row 1: lacks an end"),
        ([("a", "b", np.nan)], "weight nan"),
        (np.ones((5, 2)), "square"),
        (3, "not a graph"),
    ],
)
def test_unusable_objects_are_refused(thing, message):
    with pytest.raises(hx.InputError, match=message):
        hx.load_graph(thing)
