"""GML, GraphML and GEXF, through networkx."""

import re

from hypergraph_xmc.io.graphs.edges import Edges
from hypergraph_xmc.io.graphs.objects import edges_of_networkx
from hypergraph_xmc.io.tables.source import Source

_GML_OPENING = re.compile(r'(?m)^(?:[^"#\n]|"[^"]*")*?\bgraph\s*\[')


def read_gml(source: Source) -> Edges:
    """Read GML, repeated arcs included."""
    import networkx as nx

    with source.text() as stream:
        text = stream.read()
    if not re.search(r"\bmultigraph\s+1", text):  # Without it, networkx refuses repeated arcs.
        text = _GML_OPENING.sub(r"\g<0> multigraph 1 ", text, count=1)
    with source.parsing("GML"):
        return _labelled(edges_of_networkx(nx.parse_gml(text.split("\n"), label=None)), source)


def read_graphml(source: Source) -> Edges:
    """Read GraphML."""
    import networkx as nx

    with source.parsing("GraphML"), source.binary() as stream:
        return _labelled(edges_of_networkx(nx.read_graphml(stream)), source)


def read_gexf(source: Source) -> Edges:
    """Read GEXF."""
    import networkx as nx

    with source.parsing("GEXF"), source.binary() as stream:
        return _labelled(edges_of_networkx(nx.read_gexf(stream)), source)


def _labelled(edges: Edges, source: Source) -> Edges:
    """Name the nodes by their labels, if each has its own."""
    for key in ("label", "name"):
        labels = [str(label) for label in edges.attributes.get(key, {}).values()]
        if len(set(labels) - {""}) == len(edges.names):
            edges.names = labels  # The file's own ids stay in `edges.ids`.
            return edges
    if "label" in edges.attributes:
        source.note("some labels are missing or repeated, so nodes are named by their ids.")
    return edges
