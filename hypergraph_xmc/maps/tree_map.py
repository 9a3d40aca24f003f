"""A drawing of a forest in which no two lines cross, after Lamping, Rao and Pirolli (1995).

Each node owns an arc of the rim, which it divides among its children. A child lies on the geodesic
from its parent to the middle of its own arc, so its descendants stay within a wedge (fan) of their
own. Unlike in the paper, a child's distance along that geodesic depends on its importance.
"""

import numpy as np

from hypergraph_xmc.data.taxonomy import Taxonomy
from hypergraph_xmc.geometry.protocol import Geometry
from hypergraph_xmc.maps.radii import outer_radius

_RIM = 0.985
# A child lies between these shares of the way from its parent to the farthest that it may go.
_LEAST_STEP, _LONGEST_STEP = 0.12, 0.97
# A parent's arc has this margin on each side of its children's, in units of a leaf's arc.
_MARGIN = 0.3
_HALVINGS = 24


def tree_map(
    parents: np.ndarray, radii: np.ndarray, turns: np.ndarray, geometry: Geometry
) -> np.ndarray:
    """Return a place for each node, near its wanted radius. `turns` puts siblings in order."""
    parents, middle = _balanced(parents, turns)
    layers = _layers(parents, turns)
    starts, widths = _arcs(parents, layers)
    unit = 2 * np.pi / widths[layers[0]].sum()
    ends, targets = _on_rim(unit * starts), _on_rim(unit * (starts + widths / 2))
    # Each half of a fan is convex as long as its node does not pass the geodesic across that half.
    across = geometry.exp_map(ends, geometry.log_map(ends, targets) / 2)
    limits = np.linalg.norm(across, axis=1).clip(0, outer_radius(len(parents)))
    # The last row stands for the parent of the roots, which is the middle of the disk.
    places = np.zeros((len(parents) + 1, 2))
    # A long chain of descendants needs shorter steps, or it would pile up at the end.
    steps = np.minimum(_LEAST_STEP, 1 / (2 + _heights(parents, layers))) * (parents >= 0)
    for layer in layers[1:] if middle >= 0 else layers:
        origins = places[parents[layer]]
        inner = np.linalg.norm(origins, axis=1)
        room = limits[layer] - inner
        wanted = inner + (radii[layer] - inner).clip(steps[layer] * room, _LONGEST_STEP * room)
        places[layer] = _reached(origins, targets[layer], wanted, geometry)
    return places[:-1]


def _on_rim(angles: np.ndarray) -> np.ndarray:
    return _RIM * np.column_stack([np.cos(angles), np.sin(angles)])


def _layers(parents: np.ndarray, turns: np.ndarray) -> list[np.ndarray]:
    """Return the nodes of each depth, with siblings together and in order."""
    depths = Taxonomy(parents).depths
    return np.split(np.lexsort((turns, parents, depths)), np.cumsum(np.bincount(depths))[:-1])


def _balanced(parents: np.ndarray, turns: np.ndarray) -> tuple[np.ndarray, int]:
    """Re-root the forest at the deepest node whose arc is over half of the rim.

    Returns the new parents and that node, or −1 if there is none. A fan wider than half of the rim
    would wrap around the lines that lead to it.
    """
    layers = _layers(parents, turns)
    order, widths = np.concatenate(layers), _arcs(parents, layers)[1]
    trunk = order[widths[order] > widths[layers[0]].sum() / 2]
    if not len(trunk):
        return parents, -1
    turned = np.where(parents < 0, trunk[0], parents)
    turned[trunk] = [*trunk[1:], -1]
    return turned, trunk[-1]


def _heights(parents: np.ndarray, layers: list[np.ndarray]) -> np.ndarray:
    heights = np.zeros(len(parents), int)
    for layer in layers[:0:-1]:
        np.maximum.at(heights, parents[layer], heights[layer] + 1)
    return heights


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
    """Return where each geodesic from an origin to its target reaches the given radius."""
    ways, shares = geometry.log_map(origins, targets), np.full((len(origins), 1), 0.5)
    for halving in range(2, _HALVINGS):
        places = geometry.exp_map(origins, shares * ways)
        shares += np.sign(radii - np.linalg.norm(places, axis=1))[:, None] / 2**halving
    return places
