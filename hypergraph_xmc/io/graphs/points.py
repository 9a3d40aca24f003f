"""Points as a graph: the rows of a table or a matrix, or the cells of an AnnData object."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from hypergraph_xmc.data.matrices import canonical
from hypergraph_xmc.io.graphs.edges import Edges, GraphOptions, edges_of_matrix
from hypergraph_xmc.io.graphs.node_tables import NODE_HEADINGS, checked_nodes, typed_column
from hypergraph_xmc.io.graphs.truth import CLASS_HEADINGS, LESSER_HEADINGS
from hypergraph_xmc.io.tables.arrays import holds_arrays, read_variables
from hypergraph_xmc.io.tables.cells import NUMBERS
from hypergraph_xmc.io.tables.grids import Dialect
from hypergraph_xmc.io.tables.source import Source
from hypergraph_xmc.io.tables.table import Table, is_frame, open_table, table_of_frame
from hypergraph_xmc.parallel.pool import open_pool
from hypergraph_xmc.runtime import limits
from hypergraph_xmc.runtime.checks import check_integer
from hypergraph_xmc.runtime.errors import InputError

_NEIGHBOURS, _MOST_NEIGHBOURS = 15, 1000
# A column whose spread is this many times every other's decides the distances alone.
_DOMINANT = 20


def read_points(source: Source, options: GraphOptions) -> Edges:
    """Read a point from each row of a table, or of the one matrix in a NumPy or MATLAB file."""
    if source.format_by_signature() == "h5ad":
        return read_anndata(source, options)
    if not holds_arrays(source):
        return _edges_of_table(open_table(source, Dialect(), options.header), options)
    matrices = [one for one in read_variables(source).values() if np.ndim(one) == 2]
    if len(matrices) != 1:
        raise source.error("should hold one matrix, with a point in each row.")
    return edges_of_points(matrices[0], options, source.notes)


def edges_of_points(
    points: Any, options: GraphOptions, notes: list[str], names: Sequence[str] | None = None
) -> Edges:
    """Link each row of a matrix or a DataFrame to its nearest. Mutual neighbours weigh twice."""
    from hypergraph_xmc.search.nearest_graph import COMPONENTS, nearest_others, principal_components

    if is_frame(points):
        return _edges_of_table(table_of_frame(points, notes), options)
    points = _checked(points)
    size, width = points.shape
    wanted = _NEIGHBOURS if options.neighbors is None else options.neighbors
    count = min(check_integer("neighbors", wanted, 1, _MOST_NEIGHBOURS), size - 1)
    limits.check_size("edges", size * count, limits.EDGES)
    if width > 2 * COMPONENTS and size > 2:
        points = principal_components(points / (abs(points).max() or 1))
        notes.append(
            f"The {width:,} columns were reduced to {points.shape[1]} principal components."
        )
    with open_pool(None) as pool:
        found = nearest_others(points.toarray() if sparse.issparse(points) else points, count, pool)
    notes.append(f"Each point was linked to its {count:,} nearest. --neighbors changes that.")
    ends = np.arange(size).repeat(count), found.ravel()
    links = sparse.coo_array((np.ones(found.size), ends), (size, size))
    edges = edges_of_matrix(sparse.triu(links + links.T), names)
    return edges if names else replace(edges, ids=range(size))


def _checked(points: Any) -> Any:
    if sparse.issparse(points):
        limits.check_declared_size("rows or columns", max(points.shape), points.nnz)
        points = canonical(points, np.float64, "points")
    else:
        try:
            points = np.asarray(points, np.float64)
        except (TypeError, ValueError) as error:
            raise InputError(f"The points must be a matrix of numbers: {error}.") from error
        for row, *_ in np.argwhere(~np.isfinite(np.atleast_1d(points)))[:1]:
            raise InputError(f"Point {row:,}, counted from 0, holds NaN or an infinite number.")
    if points.ndim != 2 or points.shape[0] < 2 or not points.shape[1]:
        raise InputError(f"The points need two rows or more, but have the shape {points.shape}.")
    return points


def _edges_of_table(table: Table, options: GraphOptions) -> Edges:
    """Take the numbers as coordinates. Names, classes and other words only describe the points."""
    places = range(len(table.headings)) if table.has_row_names else table.places
    worded = [at for at in places if table.kinds[at] not in (*NUMBERS, "empty")]
    distinct = (at for at in worded if at == 0 and len({*table.sample[0]}) == len(table.head))
    key = [*[0] * table.has_row_names, *table.headed(NODE_HEADINGS), *distinct][:1]
    truths = [at for at in places if table.headings[at] == options.truth]
    described = {*worded, *truths, *table.headed((*CLASS_HEADINGS, *LESSER_HEADINGS))} - {*key}
    numeric = [at for at in places if at not in described and at not in key]
    table.tell({"name": key, "coordinates": numeric, "attributes": sorted(described)})
    first, points = table.matrix(key, numeric, np.float64)
    spreads = (points / (np.abs(points).max() or 1)).std(axis=0)
    if len(spreads) > 1 and spreads.max() > _DOMINANT * np.sort(spreads)[-2]:
        table.source.note(
            f"its column {table.name(numeric[spreads.argmax()])} varies far more than the others, "
            "and so decides which points are near. If that is not meant, scale the columns."
        )
    names = checked_nodes(table.source, first) if key else None
    edges = edges_of_points(points, options, table.source.notes, names)
    for at, column in zip(sorted(described), table.read(sorted(described)), strict=True):
        cells = np.asarray(typed_column(table, column), object).tolist()
        edges.attributes[table.headings[at] or f"column {at + 1}"] = dict(enumerate(cells))
    return edges


def read_anndata(source: Source, options: GraphOptions) -> Edges:
    """Read an `.h5ad` file. Its matrix of genes stays on disk unless it is needed."""
    try:
        import anndata
    except ImportError as error:
        raise source.error(
            'needs the package anndata. In a clone of hypergraph_xmc, run: pip install ".[anndata]"'
        ) from error
    with warnings.catch_warnings(action="ignore"):
        cells = anndata.read_h5ad(source.path, backed="r")
    try:
        return edges_of_anndata(cells, options, source.notes)
    finally:
        cells.file.close()


def edges_of_anndata(cells: Any, options: GraphOptions, notes: list[str]) -> Edges:
    """Take the cells' own neighbour graph, or else link them by their components or their genes."""
    names = list(map(str, cells.obs_names))
    if len({*names}) < len(names):
        raise InputError("Some cells share a name. Call obs_names_make_unique() first.")
    if options.neighbors is None and "connectivities" in cells.obsp:
        notes.append("The graph is the cells' own, from obsp['connectivities'].")
        edges = edges_of_matrix(cells.obsp["connectivities"], names)
    elif "X_pca" in cells.obsm:
        notes.append("The points are the cells' components, from obsm['X_pca'].")
        edges = edges_of_points(np.asarray(cells.obsm["X_pca"]), options, notes, names)
    else:
        edges = edges_of_points(_expression(cells), options, notes, names)
    for name, column in cells.obs.items():
        values = enumerate(zip(column.tolist(), column.isna().tolist(), strict=True))
        edges.attributes[str(name)] = {row: value for row, (value, lacks) in values if not lacks}
    return edges


def _expression(cells: Any) -> Any:
    if cells.X is None:
        raise InputError("The cells have no neighbour graph, no obsm['X_pca'] and no X.")
    matrix = cells.X[:] if cells.isbacked else cells.X
    values = matrix.data if sparse.issparse(matrix) else np.asarray(matrix)
    if values.size and values.min() >= 0 and values.max() > 1 and not np.any(values % 1):
        raise InputError(
            "X holds raw counts, in which the depth of sequencing decides which cells are near. "
            "Run scanpy's normalize_total, log1p and pca first."
        )
    return matrix
