"""GEXF of any version, with nested nodes and mixed directions. Times are ignored."""

from typing import Any
from xml.etree.ElementTree import Element

from hypergraph_xmc.io.graphs import xml_files
from hypergraph_xmc.io.graphs.edges import Edges
from hypergraph_xmc.io.graphs.listing import Listing, named_by_labels
from hypergraph_xmc.io.graphs.wishes import Wishes
from hypergraph_xmc.io.graphs.xml_files import Attribute, required
from hypergraph_xmc.io.tables.source import Source

# Gephi uses this attribute without declaring it, and leaves out every weight of 1.
_WEIGHT = Attribute("weight", "double")
_TIMES = {"start", "end", "startopen", "endopen", "timestamp", "timestamps", "intervals"}


def read_gexf(source: Source, wishes: Wishes) -> Edges:
    """Read the graph. Of the values that an attribute takes over time, the last one counts."""
    graph = xml_files.first_graph(xml_files.read_xml(source, "GEXF"), source)
    usual = graph.get("defaultedgetype", "undirected").lower()
    listing = Listing(wishes, source.note, directed=usual == "directed")
    of_nodes, of_edges = _Declared(graph, "node"), _Declared(graph, "edge")
    is_weighted = any(
        "weight" in edge.attrib or edge.find("attvalues/attvalue[@for='weight']") is not None
        for edge in graph.iter("edge")
    )
    for element, _ in xml_files.descend(graph, ("nodes", "edges", "node")):
        if element.tag == "node":
            values = of_nodes.values(element) | _given(label=element.get("label") or None)
            listing.add_node(required(element, "id", source), values)
        elif element.tag == "edge":
            ends = required(element, "source", source), required(element, "target", source)
            values = {"weight": 1.0} if is_weighted else {}
            values |= of_edges.values(element) | _given(weight=_WEIGHT.value(element.get("weight")))
            listing.add_edge(*ends, values, is_arc=element.get("type", usual).lower() == "directed")
    if any(not _TIMES.isdisjoint(element.attrib) for element in graph.iter()):
        source.note("its times were ignored, so it has every edge, each with its last weight.")
    return named_by_labels(listing.edges(), source)


class _Declared:
    """The attributes of the nodes, or of the edges."""

    def __init__(self, graph: Element, kind: str) -> None:
        self._attributes = {"weight": _WEIGHT} | {
            one.get("id", ""): Attribute(
                one.get("title") or one.get("id", ""),
                one.get("type", "string").lower(),
                one.findtext("default"),
            )
            for group in graph.findall("attributes")
            if group.get("class", "node").lower() == kind
            for one in group.findall("attribute")
        }
        if kind == "edge":  # Gephi gives it a title, in the user's language, if it varies in time.
            self._attributes["weight"] = self._attributes["weight"]._replace(name="weight")
        self._defaults = _given(**xml_files.defaults_of(self._attributes))

    def values(self, element: Element) -> dict[str, Any]:
        values = {}
        for one in element.findall("attvalues/attvalue"):
            key = one.get("for", one.get("id", ""))  # Version 1.0 says `id`.
            attribute = self._attributes.get(key, Attribute(key))
            values[attribute.name] = attribute.value(one.get("value"))
        return self._defaults | _given(**values)


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}
