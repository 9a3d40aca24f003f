"""Embeddings as text: a table such as `embedding.csv`, or word2vec's format."""

import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote, unquote

import numpy as np

from hypergraph_xmc.data.coordinates import Coordinates
from hypergraph_xmc.data.embedding import Embedding
from hypergraph_xmc.io.tables.source import Source
from hypergraph_xmc.io.tables.spreadsheets import as_typed
from hypergraph_xmc.io.tables.table import Row, Table
from hypergraph_xmc.runtime.files import PathLike
from hypergraph_xmc.runtime.publishing import writing

# White space, and a percent sign that would be mistaken for an escape.
_ESCAPED = re.compile(r"\s|%(?=[0-9A-Fa-f]{2})")
# The last word of a heading, which in Mercator's files are Inf.Hyp.Rad. and Inf.Theta.
_POLAR = ("radius", "rad", "r"), ("angle", "theta", "phi", "θ", "φ")
# Anything wider is in degrees.
_WIDEST_ANGLE = 4 * np.pi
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
    shape = _SHAPE.fullmatch(next(source.lines(), (1, ""))[1])
    header, rows = ([], list(_word2vec_rows(source))) if shape else _table_rows(source)
    if shape and len(rows) != int(shape[1]):
        raise source.error(f"announces {int(shape[1]):,} points, but holds {len(rows):,}.", 1)
    if not rows or len(rows[0].cells) < 2:
        raise source.error("needs a name and its coordinates on each row.")
    width = int(shape[2]) if shape else len(rows[0].cells) - 1
    points = np.array([_coordinates(source, row, width) for row in rows])
    names, polar = tuple(row.cells[0] for row in rows), _polar_columns(header[-width:])
    if polar and (geometry != "poincare" or np.abs(points[:, polar[1]]).max() > _WIDEST_ANGLE):
        raise source.error(
            "has a radius and an angle. These must be in the hyperbolic plane, and in radians."
        )
    with source.parsing("coordinates"):
        if polar:
            return Coordinates(points[:, polar[0]], points[:, polar[1]], names)
        return Embedding(points, names, geometry)


def _polar_columns(headings: list[str]) -> tuple[int, int] | None:
    """Return the columns of the radius and of the angle, if the headings name both."""
    words = [re.findall(r"[^\W_]+", heading.casefold()) or [""] for heading in headings]
    found = [[at for at, own in enumerate(words) if own[-1] in names] for names in _POLAR]
    return (found[0][0], found[1][0]) if all(found) else None


def _word2vec_rows(source: Source) -> Iterator[Row]:
    for line, text in source.lines():
        if line > 1 and text.strip():
            name, _, coordinates = text.partition(" ")
            yield Row(line, [unquote(name), *coordinates.split()])


def _table_rows(source: Source) -> tuple[list[str], list[Row]]:
    """Return the last row before the numbers, which is any header, and the rows of numbers."""
    header, rows = list[str](), list[Row]()
    # Comments are not skipped, since a name may start with `#`. Instead, all rows before the first
    # numbers are.
    for line, (name, *cells) in Table(source, comments=False, headings=("x1", "radius")).rows():
        # Pandas heads unnamed columns 0, 1, 2, ….
        numbered = cells == [str(axis) for axis in range(max(2, len(cells)))]
        numbered &= _polar_columns(header) is None
        if rows or (any(_number(cell) is not None for cell in cells) and not numbered):
            rows.append(Row(line, [as_typed(name), *cells]))
        else:
            header = [name, *cells]
    return header, rows


def _number(cell: str) -> float | None:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return None


def _coordinates(source: Source, row: Row, width: int) -> np.ndarray:
    point = np.array([_number(cell) for cell in row.cells[1:]], float)
    expected = f"should hold a name and {width} finite numbers"
    if len(point) != width:
        raise source.error(f"{expected}, but holds {len(point)}.", row.line)
    if not (finite := np.isfinite(point)).all():
        raise source.error(f"{expected}, but holds {row.cells[1 + finite.argmin()]!r}.", row.line)
    return point
