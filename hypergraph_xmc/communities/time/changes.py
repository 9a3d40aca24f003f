"""Passing the ids of communities on from one slice to the next, and listing the changes."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hypergraph_xmc.data.partitions import intersection, leaders, of_groups, renumbered
from hypergraph_xmc.persistence.schema import maybe, optional, plain, stored

# A group inherits an old community's id only if that community's nodes make up enough of it: this
# fraction of the share that old nodes have in the whole graph.
LEAST_SHARE = 0.2


@stored(
    "change",
    event=plain(str),
    community=plain(int),
    other=maybe(plain(int)),
    size=plain(int),
    time=optional(maybe(plain(str))),
)
@dataclass(frozen=True)
class Change:
    """A change to the communities: a birth, a death, a split or a merge.

    Attributes:
        event: Which of the four it is.
        community: The id that appears in a birth or a split, or vanishes in a death or a merge.
        other: The community that it split from or merged into, or else None.
        size: The community's number of nodes when it appeared, or before it vanished.
        time: In a timeline, the first slice in which the change shows.
    """

    event: str
    community: int
    other: int | None
    size: int
    time: str | None = None


class Plurality(NamedTuple):
    """For each group, the value that most of its members have or else −1, and how many have it."""

    values: np.ndarray
    counts: np.ndarray

    @classmethod
    def of(cls, groups: np.ndarray, values: np.ndarray) -> "Plurality":
        """Count the values, of which −1 stands for none."""
        cells = intersection(groups, values + 1)
        own = of_groups(values, cells)
        counts = np.bincount(cells) * (own >= 0)
        best = leaders(of_groups(groups, cells), counts)
        return cls(own[best], counts[best])


def inherited_ids(
    before: np.ndarray, groups: np.ndarray, next_id: int, given: np.ndarray | None = None
) -> np.ndarray:
    """Return the id of each group: that of an old community that mostly went to it, or a new one.

    Args:
        before: The id that each node had, or −1 if it is new.
        groups: Each node's group now.
        next_id: The first id that has never been used.
        given: The ids that some groups have already, and −1 for the others.
    """
    sizes, stayed = np.bincount(groups), before >= 0
    ids = np.full(len(sizes), -1) if given is None else given.copy()
    if (is_free := stayed & ~np.isin(before, ids) & (ids[groups] < 0)).any():
        olds, places = np.unique(before[is_free], return_inverse=True)
        heirs, counts = Plurality.of(places, groups[is_free])
        # If several old communities went mostly to one group, the one that sent most keeps its id.
        kept = leaders(renumbered(heirs), counts)
        kept = kept[counts[kept] >= LEAST_SHARE * stayed.mean() * sizes[heirs[kept]]]
        ids[heirs[kept]] = olds[kept]
    fresh = np.flatnonzero(ids < 0)
    ids[fresh[np.argsort(-sizes[fresh], kind="stable")]] = next_id + np.arange(len(fresh))
    return ids


def changes_of(
    times: np.ndarray, ids: np.ndarray, before: np.ndarray, after: np.ndarray
) -> list[tuple[int, Change]]:
    """Return each change with its slice, in order.

    Each state has a slice, an id, and the ids of its node's previous and next states, or −1. A
    community that is silent for a while, and comes back with the same members, has not changed.
    """
    cells = intersection(ids, times)
    own, when, sizes = of_groups(ids, cells), of_groups(times, cells), np.bincount(cells)
    found = []
    kinds = ("birth", "split", before, 1), ("death", "merge", after, -1)
    for alone, with_other, others, step in kinds:
        others, counts = Plurality.of(cells, others)
        recurs = np.diff(own, prepend=-1, append=-1)[(step < 0) :][: len(own)] == 0
        has_left = (np.roll(when, step) != when - step) & (others != own) & (others >= 0)
        is_inside = when != (0 if step > 0 else times.max())
        for at in np.flatnonzero(is_inside & (~recurs | has_left)):
            other = int(others[at]) if 2 * counts[at] >= sizes[at] else None
            event = alone if other is None else with_other
            found.append(
                (int(when[at]) + (step < 0), Change(event, int(own[at]), other, int(sizes[at])))
            )
    return sorted(found, key=lambda pair: pair[0])
