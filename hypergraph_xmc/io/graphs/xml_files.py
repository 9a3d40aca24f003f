"""GraphML and GEXF, with nested graphs, mixed directions and typed attributes."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

import numpy as np

from hypergraph_xmc.io.graphs.attributes import EdgeCollector, named_by_labels
from hypergraph_xmc.io.graphs.edges import Edges, GraphOptions, as_weights, check_weights
from hypergraph_xmc.io.graphs.hypergraphs import with_hyperedges
from hypergraph_xmc.io.tables.source import Source
from hypergraph_xmc.runtime.errors import check_memory

_LINE = "line of the file"
_WHOLE = "int", "integer", "long", "short", "byte", "biginteger"
_REAL = "float", "double", "bigdecimal"
_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}
Group = tuple[list[int], Any]
_YED_LABELS = "NodeLabel", "EdgeLabel", "Label.Text"
_GEXF_TIMES = {"start", "end", "startopen", "endopen", "timestamp", "timestamps", "intervals"}


class Attribute(NamedTuple):
    """An attribute as a file declares it."""

    name: str
    kind: str = "string"
    default: str | None = None

    def value(self, text: str | None) -> Any:
        """Return a typed value. One that does not fit its type stays text, as it may be unused."""
        if not text or not text.strip():
            return None
        if self.kind.startswith("list"):
            item = self._replace(kind=self.kind.removeprefix("list"))
            parts = re.split(r"[|,;]", text.strip().removeprefix("[").removesuffix("]"))
            return [item.value(part.strip().strip("\"'")) for part in parts if part.strip()]
        if self.kind == "boolean":
            return _BOOLEANS.get(text.strip().lower(), text)
        try:
            if self.kind in _WHOLE and text.strip().lstrip("-").isdigit():
                return int(text)
            if self.kind not in _WHOLE + _REAL:
                return text
            # Graph-tool writes its floats in hexadecimal.
            return float.fromhex(text) if "0x" in text else float(text)
        except (ValueError, OverflowError):
            return text


def _defaults_of(attributes: dict[str, Attribute]) -> dict[str, Any]:
    """Return the values that an element has unless it gives its own."""
    return {one.name: one.value(one.default) for one in attributes.values()}


def _read_xml(source: Source, kind: str) -> Element:
    """Return the root, with tags that have no namespace, since writers disagree on those."""
    # The file's own encoding declaration overrides the option, which applies to all inputs.
    is_named = source.codec != "utf-8-sig" and b"encoding" not in source.opening[:100]
    builder = TreeBuilder()
    parser = expat.ParserCreate("utf-8" if is_named else None)

    def start(tag: str, given: dict[str, str]) -> None:
        builder.start(tag.rpartition(":")[2], given | {_LINE: str(parser.CurrentLineNumber)})

    def refuse_entity(*_: Any) -> None:
        raise source.error("defines an XML entity, which is not read.", parser.CurrentLineNumber)

    parser.buffer_text = True
    parser.StartElementHandler, parser.CharacterDataHandler = start, builder.data
    parser.EndElementHandler = lambda tag: builder.end(tag.rpartition(":")[2])
    parser.EntityDeclHandler = refuse_entity
    try:
        with source.text() if is_named else source.binary() as stream:
            parser.Parse(stream.read().lstrip(), True)
    except expat.ExpatError as error:
        check_memory(error)
        problem = f"is not valid {kind}: {expat.ErrorString(error.code)}."
        raise source.error(problem, error.lineno) from error
    return builder.close()


def _first_graph(root: Element, source: Source) -> Element:
    """Return the file's first graph, with a note if there are more."""
    graphs = root.findall("graph")
    if not graphs:
        raise source.error(f"has no <graph> within its <{root.tag}>.")
    if len(graphs) > 1:
        source.note(
            f"only its first graph was read, and not the one on line {_line_of(graphs[1])}."
        )
    return graphs[0]


def _descend(graph: Element, containers: tuple[str, ...]) -> Iterator[tuple[Element, Element]]:
    """Yield each element with its parent, in the file's order, looking only into `containers`."""
    stack = [(child, graph) for child in reversed(graph)]
    while stack:
        element, parent = stack.pop()
        yield element, parent
        if element.tag in containers:
            stack += ((child, element) for child in reversed(element))


def _line_of(element: Element) -> int:
    """Return the line on which an element begins."""
    return int(element.attrib[_LINE])


def _required(element: Element, name: str, source: Source) -> str:
    """Return a required XML attribute, such as an edge's source, or raise an error."""
    if (value := element.get(name)) is None:
        raise source.error(f"this <{element.tag}> has no {name}.", _line_of(element))
    return value


def read_graphml(source: Source, options: GraphOptions) -> Edges:
    """Read GraphML's first graph. Nested graphs are flattened, and their enclosing nodes kept."""
    root = _read_xml(source, "GraphML")
    graph, keys = _first_graph(root, source), _GraphmlAttributes(root)
    directed = {graph: graph.get("edgedefault") == "directed"}
    collector, hyperedges = EdgeCollector(options, source.note, directed=directed[graph]), []
    for element, parent in _descend(graph, ("graph", "node", "edge", "hyperedge")):
        directed[element] = directed[parent]
        if element.tag == "graph" and "edgedefault" in element.attrib:
            directed[element] = element.get("edgedefault") == "directed"
        elif element.tag == "node":
            collector.add_node(_required(element, "id", source), keys.values(element))
        elif element.tag == "edge":
            ends = _required(element, "source", source), _required(element, "target", source)
            is_arc = element.get("directed", str(directed[parent])).lower() in ("true", "1")
            collector.add_edge(*ends, keys.values(element), is_arc=is_arc)
        elif element.tag == "hyperedge":
            hyperedges.append(element)
    groups = [
        (
            [collector.position(_required(end, "node", source)) for end in one.findall("endpoint")],
            keys.values(one).get("weight") if options.weighted else None,
        )
        for one in hyperedges
    ]
    edges = named_by_labels(collector.edges(), source)
    return _as_hypergraph(edges, groups, source) if groups else edges


class _GraphmlAttributes:
    """The declared attributes. One that is not declared, or has no name, is called by its id."""

    def __init__(self, root: Element) -> None:
        self._declared: dict[str, dict[str, Attribute]] = {"node": {}, "edge": {}, "hyperedge": {}}
        for key in root.findall("key"):
            name, kind = key.get("attr.name", key.get("id", "")), key.get("attr.type", "string")
            for tag, declared in self._declared.items():
                if key.get("for", "all") in (tag, "all"):
                    declared[key.get("id", "")] = Attribute(name, kind, key.findtext("default"))
        self._defaults = {tag: _defaults_of(own) for tag, own in self._declared.items()}

    def values(self, element: Element) -> dict[str, Any]:
        values = self._defaults[element.tag].copy()
        for data in element.findall("data"):
            key = data.get("key", "")
            attribute = self._declared[element.tag].get(key, Attribute(key))
            if len(data):  # Nested elements are yEd's drawing data, which contains the label.
                texts = (one.text for one in data.iter() if one.tag in _YED_LABELS)
                label = next(filter(None, texts), "").strip()
                values["label"] = values.get("label") or label or None
            elif (value := attribute.value(data.text)) is not None:
                values[attribute.name] = value
        return values


def _as_hypergraph(edges: Edges, groups: list[Group], source: Source) -> Edges:
    """Return a hypergraph in which each ordinary edge is a hyperedge of two nodes."""
    pairs = np.column_stack([edges.sources, edges.targets])
    sizes = [2] * len(pairs) + [len(members) for members, _ in groups]
    members = np.array([*pairs.ravel(), *(node for nodes, _ in groups for node in nodes)], int)
    weights = np.ones(len(pairs)) if edges.weights is None else edges.weights
    check_weights(edges, weights)
    own = as_weights([1 if weight is None else weight for _, weight in groups])
    if not np.all((own >= 0) & np.isfinite(own)):
        raise source.error("has a hyperedge whose weight is not a finite number of 0 or more.")
    numbers, edges.sides = np.repeat(np.arange(len(sizes)), sizes), None
    return with_hyperedges(edges, numbers, members, np.append(weights, own), source.notes)


# Gephi uses this attribute without declaring it, and leaves out every weight of 1.
_WEIGHT = Attribute("weight", "double")


def read_gexf(source: Source, options: GraphOptions) -> Edges:
    """Read GEXF of any version. If an attribute changes over time, its last value counts."""
    graph = _first_graph(_read_xml(source, "GEXF"), source)
    usual = graph.get("defaultedgetype", "undirected").lower()
    collector = EdgeCollector(options, source.note, directed=usual == "directed")
    of_nodes, of_edges = _GexfAttributes(graph, "node"), _GexfAttributes(graph, "edge")
    is_weighted = any(
        "weight" in edge.attrib or edge.find("attvalues/attvalue[@for='weight']") is not None
        for edge in graph.iter("edge")
    )
    for element, _ in _descend(graph, ("nodes", "edges", "node")):
        if element.tag == "node":
            values = of_nodes.values(element) | _given(label=element.get("label") or None)
            collector.add_node(_required(element, "id", source), values)
        elif element.tag == "edge":
            ends = _required(element, "source", source), _required(element, "target", source)
            values = {"weight": 1.0} if is_weighted else {}
            values |= of_edges.values(element) | _given(weight=_WEIGHT.value(element.get("weight")))
            collector.add_edge(
                *ends, values, is_arc=element.get("type", usual).lower() == "directed"
            )
    if any(not _GEXF_TIMES.isdisjoint(element.attrib) for element in graph.iter()):
        source.note("its times were ignored, so it has every edge, each with its last weight.")
    return named_by_labels(collector.edges(), source)


class _GexfAttributes:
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
        if kind == "edge":  # Gephi translates its title if it varies in time.
            self._attributes["weight"] = self._attributes["weight"]._replace(name="weight")
        self._defaults = _given(**_defaults_of(self._attributes))

    def values(self, element: Element) -> dict[str, Any]:
        values = {}
        for one in element.findall("attvalues/attvalue"):
            key = one.get("for", one.get("id", ""))  # Version 1.0 says `id`.
            attribute = self._attributes.get(key, Attribute(key))
            values[attribute.name] = attribute.value(one.get("value"))
        return self._defaults | _given(**values)


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}
