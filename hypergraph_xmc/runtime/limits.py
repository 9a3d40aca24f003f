"""Sizes beyond which input is refused, before memory is allocated for it."""

from hypergraph_xmc.runtime.errors import InputError

NODES = 100_000_000
EDGES = 1_000_000_000
EXAMPLES = 500_000_000
FEATURES = 500_000_000
LABELS = 50_000_000
DIMENSIONS = 1024
WALKS_PER_NODE = 100_000
SAMPLES_PER_NODE = 10_000_000
WALK_LENGTH = 10_000
WINDOW = 1000
NEGATIVES = 1000
MEMBERS = 1000
COUNT = 1_000_000
THREADS = 4096
DENSE_CELLS = 2_000_000_000


def check_size(what: str, count: int, limit: int) -> None:
    """Refuse `count` of `what`, such as "nodes", if that is over `limit`."""
    if count > limit:
        raise InputError(f"{count:,} {what} is above the limit of {limit:,}.")
