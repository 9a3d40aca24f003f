"""Embeddings as text: a table such as `embedding.csv`, or word2vec's format."""

import re
from pathlib import Path
from urllib.parse import quote, unquote

import numpy as np

from hypergraph_xmc.data.coordinates import Coordinates
from hypergraph_xmc.data.embedding import Embedding
from hypergraph_xmc.io.tables.cells import NUMBERS
from hypergraph_xmc.io.tables.grids import Dialect
from hypergraph_xmc.io.tables.source import Source
from hypergraph_xmc.io.tables.spreadsheets import as_typed
from hypergraph_xmc.io.tables.table import Table, open_table, table_of_columns
from hypergraph_xmc.runtime.files import PathLike
from hypergraph_xmc.runtime.publishing import writing

# White space, and a percent sign that would be mistaken for an escape.
_ESCAPED = re.compile(r"\s|%(?=[0-9A-Fa-f]{2})")
# The last word of a heading, which in Mercator's files are Inf.Hyp.Rad. and Inf.Theta.
_POLAR = ("radius", "rad", "r"), ("angle", "theta", "phi", "θ", "φ")
# Anything wider is in degrees.
_WIDEST_ANGLE = 4 * np.pi
_NAMES = "node", "label", "name", "vertex", "id"
_SHAPE = re.compile(r"\s*(\d{1,18}) +(\d{1,18})\s*")


def save_word2vec(embedding: Embedding, path: PathLike, *, overwrite: bool = False) -> None:
    """Write word2vec text, which gensim's `PoincareKeyedVectors` reads. Spaces become `%20`.

    A file that this package did not write is replaced only with `overwrite=True`.
    """
    with (
        writing(path, overwrite=overwrite) as temporary,
        temporary.open("w", encoding="utf-8", newline="") as stream,
    ):
        print(*embedding.shape, file=stream)
        for name, point in zip(embedding.names, embedding.points, strict=True):
            print(_ESCAPED.sub(lambda found: quote(found[0]), name), *point.tolist(), file=stream)


def load_embedding(
    path: PathLike, *, geometry: str = "poincare", encoding: str = "utf-8"
) -> Embedding:
    """Read word2vec text, or a table with a name and then the coordinates on each row.

    Columns that are headed radius and angle are polar coordinates in the hyperbolic plane.
    """
    points = load_points(path, geometry=geometry, encoding=encoding)
    return points.embedding if isinstance(points, Coordinates) else points


def load_points(path: PathLike, *, geometry: str, encoding: str) -> Embedding | Coordinates:
    """Do the same as `load_embedding`, but keep polar coordinates as they are."""
    source = Source(Path(path), encoding)
    shape = None if source.is_packed else _SHAPE.fullmatch(next(source.lines(), (1, ""))[1])
    table = (
        _word2vec_table(source, *map(int, shape.groups()))
        if shape
        else open_table(source, _DIALECT)
    )
    # A row's name comes first, unless the first column only numbers the rows.
    worded = [at for at in table.places if table.kinds[at] not in NUMBERS]
    key = next(iter(table.headed(_NAMES) + (worded if table.is_headed else [])), 0)
    polar = _polar_columns(table.headings)
    places = polar or [
        at for at in table.places if at != key and not (table.is_headed and at in worded)
    ]
    table.tell({"name": key, "coordinates": places})
    column, points = table.matrix([key], places, float)
    names = tuple(table.read([0])[0].cells if shape else map(as_typed, column.cells))
    if polar and (geometry != "poincare" or np.abs(points[:, 1]).max() > _WIDEST_ANGLE):
        raise source.error(
            "has a radius and an angle. These must be in the hyperbolic plane, and in radians."
        )
    with source.parsing("coordinates"):
        return (
            Coordinates(points[:, 0], points[:, 1], names)
            if polar
            else Embedding(points, names, geometry)
        )


def _polar_columns(headings: list[str]) -> list[int]:
    """Return the columns of the radius and of the angle, if the headings name both."""
    words = [re.findall(r"[^\W_]+", heading.casefold()) or [""] for heading in headings]
    found = [[at for at, own in enumerate(words) if own[-1] in names] for names in _POLAR]
    return [own[0] for own in found] if all(found) else []


_DIALECT = Dialect(lambda cells: "x1" in cells[1:] or bool(_polar_columns(cells)), free_text=True)


def _word2vec_table(source: Source, count: int, width: int) -> Table:
    lines = [
        (line, text.partition(" ")) for line, text in source.lines() if line > 1 and text.strip()
    ]
    rows = [[unquote(name), *numbers.split()] for _, (name, _, numbers) in lines]
    if len(rows) != count or not count:
        raise source.error(f"announces {count:,} points, but holds {len(rows):,}.", 1)
    for (line, _), cells in zip(lines, rows, strict=True):
        if len(cells) != width + 1:
            raise source.error(
                f"should hold a name and {width} numbers, but holds {len(cells) - 1}.", line
            )
    columns = [("", cells) for cells in zip(*rows, strict=True)]
    return table_of_columns(source, columns, [line for line, _ in lines])
