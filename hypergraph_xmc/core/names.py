"""The names of nodes, classes and labels."""

from collections import Counter
from collections.abc import Iterable

from hypergraph_xmc.runtime.errors import InputError

Names = tuple[str, ...]


def checked_names(names: Iterable[object] | None, count: int, what: str) -> Names:
    """Return `count` distinct names as text. Without names, things are numbered from 0."""
    given = () if names is None else tuple(map(str, names))
    if not given:
        return tuple(map(str, range(count)))
    if len(given) != count:
        raise InputError(f"There are {count:,} {what}s but {len(given):,} {what} names.")
    if len(set(given)) != count:
        repeated = Counter(given).most_common(1)[0][0]
        raise InputError(f"Two {what}s are both named {repeated!r}; names must differ.")
    return given


def positions_of(names: Iterable[str]) -> dict[str, int]:
    """Map each name to its position."""
    return {name: position for position, name in enumerate(names)}
