"""A drawing of a forest in which no two lines cross, after Lamping, Rao and Pirolli (1995).

Each node owns an arc of the rim, which it divides among its children. A child lies on the geodesic
from its parent to the middle of its own arc, so its descendants stay within a wedge (fan) of their
own. Unlike in the paper, a child's distance along that geodesic depends on its importance.

Siblings are ordered by their communities, so that each community covers one part of the disk.
"""

import numpy as np
from scipy.sparse import csr_array

from hypergraph_xmc.data.label_tree import Taxonomy
from hypergraph_xmc.data.partitions import by_size
from hypergraph_xmc.geometry.protocol import Geometry
from hypergraph_xmc.maps.radii import outer_radius
from hypergraph_xmc.maps.tsne import edge_affinities
from hypergraph_xmc.partitioning.moves import louvain
from hypergraph_xmc.partitioning.network import Network
from hypergraph_xmc.partitioning.objective import Objective

_RIM = 0.985
# A child lies between these shares of the way from its parent to the farthest that it may go.
_LEAST_STEP, _LONGEST_STEP = 0.12, 0.97
# A parent's arc has this margin on each side of its children's, in units of a leaf's arc.
_MARGIN = 0.3
_HALVINGS = 24
# The resolution is lowered until the communities are few enough to tell their colours apart.
_MOST_COMMUNITIES = 18
_RESOLUTIONS = 1.0, 0.7, 0.5, 0.35, 0.25, 0.15, 0.1
_SLIGHTEST_SHARE = 0.005
_FAMILY_WEIGHT = 2.5


def tree_map(
    parents: np.ndarray, radii: np.ndarray, ranks: np.ndarray, geometry: Geometry
) -> np.ndarray:
    """Return a place for each node, near its wanted radius. `ranks` puts siblings in order."""
    parents, middle = _balanced(parents, ranks)
    layers = _layers(parents, ranks)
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


def _layers(parents: np.ndarray, ranks: np.ndarray) -> list[np.ndarray]:
    """Return the nodes of each depth, with siblings together and in order."""
    depths = Taxonomy(parents).depths
    return np.split(np.lexsort((ranks, parents, depths)), np.cumsum(np.bincount(depths))[:-1])


def _balanced(parents: np.ndarray, ranks: np.ndarray) -> tuple[np.ndarray, int]:
    """Re-root the forest at the deepest node whose arc is over half of the rim.

    Returns the new parents and that node, or −1 if there is none. A fan wider than half of the rim
    would wrap around the lines that lead to it.
    """
    layers = _layers(parents, ranks)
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


def label_communities(affinities: csr_array, families: np.ndarray) -> np.ndarray:
    """Cluster labels by modularity, on a graph of their neighbours, parents and children."""
    size, random = affinities.shape[0], np.random.default_rng(0)
    network = Network.of(affinities + _FAMILY_WEIGHT * edge_affinities(families, size))
    for resolution in _RESOLUTIONS:
        groups = by_size(louvain(network, Objective.modularity(network).at(resolution), random))
        if np.sum(np.bincount(groups) > _SLIGHTEST_SHARE * size) <= _MOST_COMMUNITIES:
            break
    return groups


def circular_order(places: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Put the points of a map in a circular order that keeps each group together."""
    directions = places @ [1, 1j]
    middles = np.bincount(groups, directions.real) + 1j * np.bincount(groups, directions.imag)
    within = np.angle(directions * middles[groups].conj())
    return np.argsort(np.lexsort((within, groups, np.angle(middles)[groups])))


def uncrossed(ends: np.ndarray, geometry: Geometry) -> np.ndarray:
    """Tell which geodesics to draw so that none crosses another. Earlier ones come first."""
    # In Klein's model of the disk, geodesics are straight.
    straight = geometry.straightened(ends) @ [1, 1j]
    kept = np.zeros(len(ends), bool)
    for line, (start, end) in enumerate(straight):
        firsts, lasts = straight[:line][kept[:line]].T
        crosses = _parts(start, end, firsts, lasts) & _parts(firsts, lasts, start, end)
        kept[line] = not crosses.any()
    return kept


def _parts(start: np.ndarray, end: np.ndarray, one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Tell whether two points lie on different sides of a line. Shared ends lie on neither."""
    turn = np.conj(end - start)
    is_shared = (one == start) | (one == end) | (other == start) | (other == end)
    return ((turn * (one - start)).imag * (turn * (other - start)).imag < 0) & ~is_shared
