"""Caveats about a fit's communities, as sentences for the user."""

import numpy as np

from hypergraph_xmc.data.graph import Graph
from hypergraph_xmc.data.partitions import of_groups
from hypergraph_xmc.partitioning.network import Network

_LISTED = 5
_NOISE = (
    "This graph has no significant communities: a random graph with the same degrees can be "
    "divided as well. Do not read meaning into any division of it."
)
_CONTINUUM = (
    "This graph is a continuum, like a grid, a road map or one cloud of points. Its communities "
    "are regions of it, and their borders are arbitrary: another search draws them elsewhere."
)
_USELESS_FEATURES = (
    "The features were not used: neighbours agree in them no more than any two nodes do."
)
_OF_SLICES = (
    "The slices are too sparse to show communities of their own, so each has the overall ones.",
    "That is the verdict on all times together. The slices do have significant communities, which "
    "change too much to show in their sum.",
)
EVENED_WEIGHTS = (
    "The weights were evened out by raising them to the power {:g}, because the communities are "
    "clearer so. Set --weight-power (weight_power in Python) to 1 to take them as they are."
)


def on_communities(
    graph: Graph, labels: np.ndarray, significant: bool, continuum: bool
) -> list[str]:
    """Return remarks if the communities are chance or arbitrary, or if some are not connected."""
    remarks = [_NOISE] * (not significant) + [_CONTINUUM] * continuum
    owners = of_groups(labels, Network.of(graph.undirected().adjacency).pieces(labels))
    counts = np.bincount(owners[owners >= 0])
    if len(broken := np.flatnonzero(counts > 1)):
        listed = ", ".join(f"{number} ({counts[number]:,} pieces)" for number in broken[:_LISTED])
        more = f", and {len(broken) - _LISTED:,} more" * (len(broken) > _LISTED)
        remarks.append(
            f"These communities are not connected: {listed}{more}. That happens when the graph has "
            "more separate parts than there is room for, or when points alone assign the nodes."
        )
    return remarks


def on_features(graph: Graph, likeness: object) -> list[str]:
    """Return a remark if the graph has features, and no edges of `likeness` came of them."""
    return [_USELESS_FEATURES] * (graph.features is not None and likeness is None)


def on_signs(graph: Graph) -> list[str]:
    """Return a remark if some nodes have only negative ties."""
    if (repulsion := graph.undirected().repulsion) is None:
        return []
    loners = np.count_nonzero((np.diff(repulsion.indptr) > 0) & ~graph.linked)
    return [f"Nodes with only negative ties, which get community −1: {loners:,}."] if loners else []


def on_slices(in_slices: bool, overall: bool) -> list[str]:
    """Return a remark if the communities are significant only in the slices, or only overall."""
    return [] if in_slices == overall else [_OF_SLICES[in_slices]]
