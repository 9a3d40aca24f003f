"""Writing GEXF and GraphML row by row. Networkx builds the whole document in memory first."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np

# For each attribute its values, with None where one is missing.
Columns = dict[str, list[Any]]

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_ENTITIES = str.maketrans({sign: f"&#{ord(sign)};" for sign in '&<>"\t\n\r'})
_TYPES = {bool: "boolean", int: "long", float: "double"}
_INFINITIES = {"inf": "INF", "-inf": "-INF"}
_DECLARATION = '<?xml version="1.0" encoding="utf-8"?>\n'


class Network(NamedTuple):
    """Nodes and edges with their attributes. `ends` holds pairs of positions in `ids`."""

    ids: Sequence[Any]
    nodes: Columns
    ends: np.ndarray
    edges: Columns
    directed: bool

    @property
    def kind(self) -> str:
        """What both formats call the kind of its edges."""
        return "directed" if self.directed else "undirected"

    def named(self) -> tuple[list[str], Iterator[str], Iterator[str]]:
        """Return the ids of the nodes, of the edges' sources, and of their targets."""
        ids = list(map(_text, self.ids))
        ids = ids if len(set(ids)) == len(ids) else list(map(str, range(len(ids))))
        sources, targets = (map(ids.__getitem__, side.tolist()) for side in self.ends.T)
        return ids, sources, targets


def graphml(network: Network) -> Iterator[str]:
    """Yield the lines of a GraphML file."""
    yield _DECLARATION + '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
    for owner, columns in ("node", network.nodes), ("edge", network.edges):
        for at, (name, kind) in enumerate(_declared(columns)):
            key = f'id="{owner[0]}{at}" for="{owner}"'
            yield f'<key {key} attr.name="{name}" attr.type="{kind}"/>\n'
    yield f'<graph edgedefault="{network.kind}">\n'
    ids, sources, targets = network.named()
    for node, data in zip(ids, _rows(network.nodes, '<data key="n{}">', "</data>"), strict=False):
        yield f'<node id="{node}">{data}</node>\n'
    rows = _rows(network.edges, '<data key="e{}">', "</data>")
    for source, target, data in zip(sources, targets, rows, strict=False):
        yield f'<edge source="{source}" target="{target}">{data}</edge>\n'
    yield "</graph>\n</graphml>\n"


def gexf(network: Network, look: Columns) -> Iterator[str]:
    """Yield the lines of a GEXF file. `look` has the nodes' x, y, size, r, g and b."""
    nodes, edges = dict(network.nodes), dict(network.edges)
    labels, weights, edge_labels = nodes.pop("label"), edges.pop("weight"), edges.pop("label", None)
    space = "http://www.gexf.net/1.2draft"
    yield _DECLARATION + f'<gexf xmlns="{space}" xmlns:viz="{space}/viz" version="1.2">\n'
    yield f'<graph defaultedgetype="{network.kind}" mode="static">\n'
    for owner, columns in ("node", nodes), ("edge", edges):
        lines = (
            f'<attribute id="{at}" title="{name}" type="{kind}"/>\n'
            for at, (name, kind) in enumerate(_declared(columns))
        )
        yield f'<attributes class="{owner}">\n{"".join(lines)}</attributes>\n' * bool(columns)

    def values(columns: Columns) -> Iterator[str]:
        rows = _rows(columns, '<attvalue for="{}" value="', '"/>')
        return (row and f"<attvalues>{row}</attvalues>" for row in rows)

    ids, sources, targets = network.named()
    yield "<nodes>\n"
    for node, label, data, x, y, size, r, g, b in zip(
        ids, labels, values(nodes), *look.values(), strict=False
    ):
        yield (
            f'<node id="{node}" label="{_text(label)}">{data}<viz:color r="{r}" g="{g}" b="{b}"/>'
            f'<viz:position x="{x}" y="{y}" z="0.0"/><viz:size value="{size}"/></node>\n'
        )
    yield "</nodes>\n<edges>\n"
    named = _rows({} if edge_labels is None else {"label": edge_labels}, ' label="', '"')
    for at, (source, target, weight, label, data) in enumerate(
        zip(sources, targets, weights, named, values(edges), strict=False)
    ):
        ends = f'source="{source}" target="{target}"'
        yield f'<edge id="{at}" {ends} weight="{weight}"{label}>{data}</edge>\n'
    yield "</edges>\n</graph>\n</gexf>\n"


def _declared(columns: Columns) -> Iterator[tuple[str, str]]:
    for name, column in columns.items():
        kinds = {*map(type, column)} - {type(None)}
        yield _text(name), _TYPES.get(kinds.pop(), "string") if len(kinds) == 1 else "string"


def _rows(columns: Columns, before: str, after: str) -> Iterable[str]:
    """Return each row's values as one string. `before` gets the number of the column."""

    def cells(at: int, column: list[Any]) -> Iterator[str]:
        start = before.format(at)
        return ("" if cell is None else f"{start}{_text(cell)}{after}" for cell in column)

    parts = [cells(*numbered) for numbered in enumerate(columns.values())]
    return map("".join, zip(*parts, strict=True)) if parts else repeat("")


def _text(value: Any) -> str:
    """Join lists, which neither format has, and spell out the characters that XML forbids."""
    if type(value) in _TYPES:
        return _INFINITIES.get(text := str(value).lower(), text)
    text = ";".join(map(str, value)) if isinstance(value, list) else str(value)
    return _NOT_IN_XML.sub(lambda found: repr(found[0])[1:-1], text).translate(_ENTITIES)
