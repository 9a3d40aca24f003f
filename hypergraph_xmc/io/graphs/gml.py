"""A GML reader. Networkx's is not used because it reads `1e-05` as 1."""

import html
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from hypergraph_xmc.io.graphs.attributes import EdgeCollector, named_by_labels
from hypergraph_xmc.io.graphs.edges import Edges, GraphOptions
from hypergraph_xmc.io.tables.source import FileError, Source

_TOKEN = re.compile(r'#.*|("[^"]*"|[\[\]"]|[^\s\[\]"]+)')
# GML has no backslash escapes, but some writers put one before a quote within a line.
_ESCAPED_QUOTE = re.compile(r'\\"(?![ \t]*(?:\]|$))', re.M)
_ENTITY = re.compile(r"&#?\w{1,30};")
_NUMBER = re.compile(r"[-+]?((\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?|inf(inity)?|nan)", re.I | re.A)
_WHOLE = re.compile(r"[-+]?[0-9]{1,40}")
_FLAGS = {"1": True, "true": True, "0": False, "false": False}
# Networkx writes a list by repeating its key, and starts with this marker if the list could be
# mistaken for a single value.
_LIST_START = "_networkx_list_start"


class _Block(NamedTuple):
    """The pairs between two brackets, and where in the text they begin."""

    pairs: list[tuple[str, Any]]
    start: int

    def blocks(self, key: str) -> list["_Block"]:
        return [one for name, one in self.pairs if name.lower() == key and isinstance(one, _Block)]

    def values(self) -> dict[str, Any]:
        """Return the plain values. Those of a repeated key make a list."""
        lists: dict[str, list[Any]] = {}
        for name, value in self.pairs:
            if not isinstance(value, _Block):
                lists.setdefault(name, []).append(value)
        return {
            name: items[0] if len(items) == 1 else [one for one in items if one != _LIST_START]
            for name, items in lists.items()
        }


def read_gml(source: Source, options: GraphOptions) -> Edges:
    """Read the first graph."""
    with source.text() as stream:
        file = _File(stream.read(), source)
    try:
        whole = file.parse()
    except FileError:
        whole = (file := _File(_ESCAPED_QUOTE.sub("&quot;", file.text), source)).parse()
    if not (graphs := whole.blocks("graph")):
        raise source.error("is not valid GML: it has no 'graph [ ... ]'.")
    graph, *others = graphs
    if others:
        line = file.line(others[0].start)
        source.note(f"only its first graph was read, and not the one on line {line}.")
    directed = _FLAGS.get(str(graph.values().get("directed")).lower(), False)
    collector = EdgeCollector(options, source.note, directed=directed)
    for node in graph.blocks("node"):
        values = node.values()
        if (name := file.id_in(values, "id", node)) in collector:
            raise source.error(f"two nodes have the id {name!r}.", file.line(node.start))
        collector.add_node(name, values)
    for edge in graph.blocks("edge"):
        values = edge.values()
        ends = file.id_in(values, "source", edge), file.id_in(values, "target", edge)
        if unknown := [end for end in ends if end not in collector]:
            raise source.error(f"no node has the id {unknown[0]!r}.", file.line(edge.start))
        # Gephi says of each edge whether it is directed, if they differ.
        is_arc = _FLAGS.get(str(values.pop("directed", None)).lower(), directed)
        collector.add_edge(*ends, values, is_arc=is_arc)
    return named_by_labels(collector.edges(), source)


class _File(NamedTuple):
    text: str
    source: Source

    def line(self, start: int) -> int:
        return self.text.count("\n", 0, start) + 1

    def fault(self, problem: str, start: int) -> Exception:
        return self.source.error(f"is not valid GML: {problem}.", self.line(start))

    def id_in(self, values: dict[str, Any], key: str, block: _Block) -> int | str:
        """Take an id out of a block's values. `1` and `"1"` are the same."""
        value = values.pop(key, None)
        if value is None or isinstance(value, list):
            raise self.fault(f"this block needs one {key}", block.start)
        return (
            int(value) if _WHOLE.fullmatch(str(value)) and str(int(value)) == str(value) else value
        )

    def parse(self) -> _Block:
        """Return the whole file as one block."""
        open_blocks, tokens = [_Block([], 0)], self._tokens()
        for key, start in tokens:
            if key == "]" and len(open_blocks) > 1:
                open_blocks.pop()
                continue
            if key[0] in '[]"' or key[-1] == "\\":
                raise self.fault(f"a key was expected, not {key[:40]!r}", start)
            token, _ = next(tokens, ("]", 0))
            if token == "]":
                raise self.fault(f"the key {key[:40]!r} has no value", start)
            value = _Block([], start) if token == "[" else _value(token)
            open_blocks[-1].pairs.append((key, value))
            if isinstance(value, _Block):
                open_blocks.append(value)
        if len(open_blocks) > 1:
            raise self.fault("a bracket is opened and never closed", open_blocks[-1].start)
        return open_blocks[0]

    def _tokens(self) -> Iterator[tuple[str, int]]:
        for found in _TOKEN.finditer(self.text):
            if found[1] == '"':
                raise self.fault("a quote is opened and never closed", found.start())
            if found[1]:
                yield found[1], found.start()


def unescaped(text: str) -> str:
    """Replace entities such as `&#233;`, and leave any other `&` alone."""
    return _ENTITY.sub(lambda found: html.unescape(found[0]), text)


def _value(token: str) -> Any:
    if token[0] == '"':
        return unescaped(token[1:-1])
    if _WHOLE.fullmatch(token):
        return int(token)
    return float(token) if _NUMBER.fullmatch(token) else token
