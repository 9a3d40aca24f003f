"""The graphs that can be loaded by name."""

import difflib
import shutil
import tempfile
from collections.abc import Callable, Collection
from contextlib import redirect_stderr
from dataclasses import dataclass
from io import StringIO
from pathlib import Path

import numpy as np

from hypergraph_xmc.io.datasets.downloads import fetch
from hypergraph_xmc.io.graphs.edges import Edges
from hypergraph_xmc.io.graphs.formats import read_graph_file
from hypergraph_xmc.io.graphs.objects import edges_of_object
from hypergraph_xmc.io.graphs.truth import read_truth, truth_of_values
from hypergraph_xmc.io.tables.source import Source
from hypergraph_xmc.runtime.errors import InputError


@dataclass(frozen=True)
class NamedGraph:
    """A named graph: its published counts, its credit, its data files and its reader."""

    nodes: int
    edges: int
    classes: int
    credit: str
    files: tuple[str, ...]
    reader: Callable[..., Edges]

    def read(self) -> Edges:
        """Fetch the files if need be, and read them."""
        return self.reader(*(Source(fetch(file)) for file in self.files))


def _classed_by(attribute: str, edges: Edges) -> Edges:
    edges.truth = truth_of_values(edges.attributes.get(attribute, {}), len(edges.names))
    return edges


def _karate() -> Edges:
    import networkx as nx

    return _classed_by("club", edges_of_object(nx.karate_club_graph(), []))


def _gml(source: Source) -> Edges:
    return _classed_by("value", read_graph_file(source))


def _linked_blogs(source: Source) -> Edges:
    """Keep the blogs that link or are linked to, as the thesis does."""
    edges = read_graph_file(source)
    linked, ends = np.unique([edges.sources, edges.targets], return_inverse=True)
    attributes = edges.attributes_of(linked.tolist())
    names = [edges.names[node] for node in linked]
    blogs = Edges(names, ends[0], ends[1], directed=True, attributes=attributes)
    return _classed_by("value", blogs)


def _with_truth(graph: Source, truth: Source) -> Edges:
    edges = read_graph_file(graph)
    edges.truth = read_truth(truth, edges.names, "table", numbered=edges.numbered)
    return edges


def _hypergraph(groups: Source, classes: Source) -> Edges:
    edges = read_graph_file(groups, "hyperedges")
    edges.truth = read_truth(classes, edges.names, "column", numbered=False)
    return edges


def _hierarchy(source: Source) -> Edges:
    edges = read_graph_file(source)
    edges.directed = True
    return edges


def _cora(*sources: Source) -> Edges:
    from torch_geometric.datasets import Planetoid

    # Planetoid writes beside its files, and the data folder may be read-only.
    with tempfile.TemporaryDirectory() as root, redirect_stderr(StringIO()):
        raw = Path(root, "Cora", "raw")
        raw.mkdir(parents=True)
        for source in sources:
            shutil.copyfile(source.path, raw / source.path.name)
        with sources[0].parsing("Planetoid data"):
            return edges_of_object(Planetoid(root, "Cora")[0], [])


def _files(folder: str, *names: str) -> tuple[str, ...]:
    return tuple(f"graphs/{folder}/{name}" for name in names)


def _hypergraph_files(folder: str) -> tuple[str, ...]:
    return f"hypergraphs/{folder}/hyperedges.txt", f"hypergraphs/{folder}/node-labels.txt"


_CORA_FILES = [
    f"ind.cora.{part}" for part in ("x", "tx", "allx", "y", "ty", "ally", "graph", "test.index")
]
_EMAIL_FILES = "email-Eu-core.txt", "email-Eu-core-department-labels.txt"

# fmt: off
GRAPHS = {
    "karate": NamedGraph(34, 78, 2, "Zachary 1977", (), _karate),
    "polblogs": NamedGraph(
        1224, 16_715, 2, "Adamic and Glance 2005",
        _files("polblogs", "polblogs.gml"), _linked_blogs),
    "polbooks": NamedGraph(
        105, 441, 3, "Krebs; Newman",
        _files("polbooks", "polbooks.gml"), _gml),
    "football": NamedGraph(
        115, 613, 12, "Girvan and Newman 2002",
        _files("football", "football.gml"), _gml),
    "dblp": NamedGraph(
        13_184, 47_937, 5, "Cavallari et al. 2017",
        _files("dblp", "Dblp.mat", "Dblp.labels"), _with_truth),
    "blogcatalog": NamedGraph(
        10_312, 333_983, 39, "Tang and Liu 2009",
        _files("blogcatalog", "blogcatalog.mat"), read_graph_file),
    "wikipedia": NamedGraph(
        4777, 92_295, 40, "Grover and Leskovec 2016",
        _files("wikipedia", "POS.mat"), read_graph_file),
    "ppi": NamedGraph(
        3890, 37_845, 50, "Grover and Leskovec 2016; BioGRID",
        _files("ppi", "Homo_sapiens.mat"), read_graph_file),
    "email-eu-core": NamedGraph(
        1005, 16_064, 42, "Yin et al. 2017",
        _files("email-eu-core", *_EMAIL_FILES), _with_truth),
    "mammals": NamedGraph(
        1180, 6540, 0, "Princeton WordNet",
        _files("wordnet_mammals", "mammal_closure.csv"), _hierarchy),
    "cora": NamedGraph(
        2708, 5278, 7, "Sen et al. 2008",
        _files("cora/raw", *_CORA_FILES), _cora),
    "high-school": NamedGraph(
        327, 5818, 9, "Mastrandrea et al. 2015; Chodrow et al. 2021",
        _hypergraph_files("high-school"), _hypergraph),
    "walmart": NamedGraph(
        88_860, 2_078_057, 11, "Amburg et al. 2020",
        _hypergraph_files("walmart"), _hypergraph),
    "flickr": NamedGraph(
        80_513, 5_899_882, 195, "Tang and Liu 2009",
        _files("flickr", "flickr.mat"), read_graph_file),
}
# fmt: on


def check_counts(name: str, published: dict[str, int], found: dict[str, int]) -> None:
    """Refuse a data set that has no checksum and differs from its published counts."""
    if found != published:
        raise InputError(
            f"The files of {name} should hold {published}, but hold {found}. Replace them, or pass "
            "their path to use them as they are."
        )


def unknown_name(name: str, known: Collection[str]) -> InputError:
    """Return the error for what is neither a file nor one of the `known` data sets."""
    if Path(name).is_dir():
        return InputError(f"{name} is a folder. Give a file in it.")
    similar = difflib.get_close_matches(name.lower(), known, n=1)
    hint = f"Did you mean {similar[0]!r}?" if similar else f"The names are: {', '.join(known)}."
    return InputError(f"{name}: no such file, and no data set of that name. {hint}")
