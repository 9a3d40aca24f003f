"""Finding labels whose names are one slip of the keyboard apart."""

import re
from collections import defaultdict
from collections.abc import Iterator

from hypergraph_xmc.data.names import Names, composed

# Shorter words that differ in one letter are mostly different words.
_FEWEST_LETTERS = 5


def spelt_alike(names: Names, others: Names) -> Iterator[tuple[int, int]]:
    """Yield the positions of names and of others that are nearly the same.

    They may differ in case, spaces, hyphens and underscores, and in one letter or two that are
    swapped. Digits and other signs must agree, since codes differ in little else.

    Example:
        >>> list(spelt_alike(("Card-arival", "I10.1"), ("I10.2", "card_arrival")))
        [(0, 1)]
    """
    keys, places = list(map(_folded, names)), defaultdict(set)
    for at, key in enumerate(keys):
        for shorter in _deletions(key):
            places[shorter].add(at)
    # One slip leaves either the start or the end as it was, which rules out most names quickly.
    starts, ends = {key[:2] for key in keys}, {key[-2:] for key in keys}
    for other, key in enumerate(map(_folded, others)):
        if key[:2] in starts or key[-2:] in ends:
            found = {at for shorter in _deletions(key) for at in places.get(shorter, ())}
            yield from ((at, other) for at in sorted(found) if _is_one_slip(keys[at], key))


def _folded(name: str) -> str:
    return re.sub(r"[-_\s]+", "", composed(name).casefold())


def _deletions(key: str) -> set[str]:
    # URIs and codes hold digits or slashes, and their letters need not spell anything.
    if len(key) < _FEWEST_LETTERS or len(key) > 100 or re.search(r"[\d/]", key):
        return {key}
    return {key, *(key[:at] + key[at + 1 :] for at, own in enumerate(key) if own.isalpha())}


def _is_one_slip(first: str, second: str) -> bool:
    """Given that a deletion from each makes them equal, rule out a letter that moved far."""
    if len(first) != len(second):
        return True
    differing = [at for at in range(len(first)) if first[at] != second[at]]
    if len(differing) == 2 and differing[1] == differing[0] + 1:
        return sorted(first) == sorted(second)
    return len(differing) < 2
