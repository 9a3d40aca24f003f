"""Sizes beyond which input is refused, before memory is allocated for it."""

from hypergraph_xmc.runtime.errors import InputError

NODES = 100_000_000
EDGES = 1_000_000_000
EXAMPLES = 500_000_000
FEATURES = 500_000_000
LABELS = 50_000_000
CONE_LABELS = 100_000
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
LINE_CHARACTERS = 64_000_000
# A file may declare up to UNUSED + UNUSED_PER_ENTRY × (its number of entries) nodes or rows.
UNUSED, UNUSED_PER_ENTRY = 200_000, 20


def check_size(what: str, count: int, limit: int) -> None:
    """Refuse `count` of `what`, such as "nodes", if that is over `limit`."""
    if count > limit:
        raise InputError(f"{count:,} {what} is above the limit of {limit:,}.")


def check_declared_size(what: str, count: int, entries: int) -> None:
    """Refuse a file that declares far more of `what` than its entries could ever use."""
    if count > (limit := UNUSED + UNUSED_PER_ENTRY * entries):
        raise InputError(
            f"{count:,} {what} is above the limit of {limit:,} for a file with so few entries. "
            f"Correct the size, or leave out the {what} that are not used."
        )
