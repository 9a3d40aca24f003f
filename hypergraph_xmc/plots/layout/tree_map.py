"""A drawing of a forest in which no two lines cross, after Lamping, Rao and Pirolli (1995).

Each node owns an arc of the rim, which it shares out among its children. A child lies on the
geodesic from its parent to the middle of its own arc, so its descendants stay in a fan of their
own. Unlike in the paper, how far along it lies follows from its importance.
"""

import numpy as np

from hypergraph_xmc.data.taxonomy import Taxonomy
from hypergraph_xmc.geometry.protocol import Geometry
from hypergraph_xmc.plots.layout.radii import outer_radius

_RIM = 0.985
# A child lies at least this share of the way from its parent to the outermost radius.
_LEAST_STEP = 0.12
# A parent keeps this much arc on either side of its children, where a leaf's arc is 1.
_MARGIN = 0.3
_HALVINGS = 24


def tree_map(
    parents: np.ndarray, radii: np.ndarray, turns: np.ndarray, geometry: Geometry
) -> np.ndarray:
    """Return a place for each node, near its wanted radius. `turns` puts siblings in order."""
    depths = Taxonomy(parents).depths
    order = np.lexsort((turns, parents, depths))
    layers = np.split(order, np.cumsum(np.bincount(depths))[:-1])
    starts, widths = _arcs(parents, layers)
    angles = 2 * np.pi * (starts + widths / 2) / widths[layers[0]].sum()
    targets = _RIM * np.column_stack([np.cos(angles), np.sin(angles)])
    # The last row stands for the parent of the roots, which is the middle of the disk.
    places, outermost = np.zeros((len(parents) + 1, 2)), outer_radius(len(parents))
    for layer in layers:
        origins = places[parents[layer]]
        inner = np.linalg.norm(origins, axis=1)
        least = inner + _LEAST_STEP * (outermost - inner) * (parents[layer] >= 0)
        places[layer] = _reached(origins, targets[layer], radii[layer].clip(least), geometry)
    return places[:-1]


def _arcs(parents: np.ndarray, layers: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Return where each node's arc starts, and its width. Siblings stand together in a layer."""
    has_children = np.bincount(parents + 1, minlength=len(parents) + 1)[1:] > 0
    widths, starts = np.where(has_children, 2 * _MARGIN, 1.0), np.zeros(len(parents) + 1)
    for layer in layers[:0:-1]:
        np.add.at(widths, parents[layer], widths[layer])
    starts[-1] = -_MARGIN
    for layer in layers:
        before = np.cumsum(widths[layer]) - widths[layer]
        eldest = np.searchsorted(parents[layer], parents[layer])
        starts[layer] = starts[parents[layer]] + _MARGIN + before - before[eldest]
    return starts[:-1], widths


def _reached(
    origins: np.ndarray, targets: np.ndarray, radii: np.ndarray, geometry: Geometry
) -> np.ndarray:
    """Return where each geodesic from an origin to its target leaves the circle of a radius."""
    ways, shares = geometry.log_map(origins, targets), np.full((len(origins), 1), 0.5)
    for halving in range(2, _HALVINGS):
        places = geometry.exp_map(origins, shares * ways)
        shares += np.sign(radii - np.linalg.norm(places, axis=1))[:, None] / 2**halving
    return places
