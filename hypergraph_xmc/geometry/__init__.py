"""The Poincaré ball and its flat twin. The public functions are those of the ball."""

from hypergraph_xmc.geometry.ball import (
    distance,
    exp_map,
    log_map,
    mobius_add,
    pairwise_distance,
    transport,
)
from hypergraph_xmc.geometry.barycenters import barycenter
from hypergraph_xmc.geometry.gaussian import log_normaliser

__all__ = [
    "barycenter",
    "distance",
    "exp_map",
    "log_map",
    "log_normaliser",
    "mobius_add",
    "pairwise_distance",
    "transport",
]
