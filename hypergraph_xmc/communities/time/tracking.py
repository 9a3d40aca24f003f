"""Improving the labels of all slices: by the paths of single nodes, and by moves of groups."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array

from hypergraph_xmc.communities.consensus import translated
from hypergraph_xmc.communities.time.model import Model, Tally
from hypergraph_xmc.communities.time.slices import Slices
from hypergraph_xmc.data.matrices import entries_where, entry_rows
from hypergraph_xmc.data.partitions import (
    intersection,
    joined,
    leaders,
    of_groups,
    one_hot,
    renumbered,
)
from hypergraph_xmc.kernels.jit import kernel
from hypergraph_xmc.partitioning.moves import louvain, searched
from hypergraph_xmc.partitioning.network import Network
from hypergraph_xmc.partitioning.objective import Objective

_MOST_ROUNDS, _SWEEPS = 6, 6
# A search ends when a round saves fewer nats than this per state.
_LEAST_PROGRESS = 0.002
# Each width of the windows is this many times the next.
_NARROWING = 3
# A group of at least this share of its community may make its move a slice earlier or later.
_GROUP = 0.2
# Against a fixed first slice, a move must gain this many times what it would have gained there.
# What was as good a move before is no change, but another choice of scale.
_MARGIN = 2
# The nats that it costs to have a label that no other node in the slice has.
_PRICE_OF_SOLITUDE = 5


def windows_of(slices: Slices) -> Iterator[np.ndarray]:
    """Yield each state's window of consecutive slices, from one for all down to one for each."""
    count, windows = slices.times.max() + 1, 1
    while windows * np.sqrt(_NARROWING) < count:
        yield slices.times.astype(np.int64) * windows // count
        windows *= _NARROWING
    yield slices.times


def found_anew(
    slices: Slices, windows: np.ndarray, resolution: float, random: Generator
) -> np.ndarray:
    """Search the summed edges of each window on their own."""
    groups = intersection(slices.nodes, windows)
    return louvain(*_summed(slices, groups, windows, resolution), random)[groups]


def tracked(
    slices: Slices, labels: np.ndarray, resolution: float, random: Generator, *, anchored: bool
) -> np.ndarray:
    """Improve the labels of the states. If `anchored`, the first of two slices stays as it is."""
    lengths = [np.inf]
    for turn in range(_MOST_ROUNDS):
        model = Model.of(slices, labels, resolution)
        lengths.append(model.length(labels))
        if lengths[-2] - lengths[-1] < _LEAST_PROGRESS * len(labels):
            break
        search = _Search(model, anchored, random)
        labels = search.moved_groups(search.moved_nodes(labels), anew=not (turn or anchored))
    return search.moved_nodes(labels)


def _summed(
    slices: Slices, groups: np.ndarray, windows: np.ndarray, resolution: float
) -> tuple[Network, Objective]:
    """Return the network of some groups of states, each of which lies within one window."""
    network = slices.network.contracted(groups)
    return network, Objective.modularity(network, of_groups(windows, groups)).at(resolution)


class _Search(NamedTuple):
    model: Model
    anchored: bool
    random: Generator

    def moved_groups(self, labels: np.ndarray, *, anew: bool) -> np.ndarray:
        """Try splits and merges over windows of every width, and then at neighbouring times."""
        slices, resolution = self.model.slices, self.model.resolution
        for windows in [slices.times] if self.anchored else windows_of(slices):
            if anew and windows.any():
                found = found_anew(slices, windows, resolution, self.random)
                labels = self._accepted(labels, labels.max() + 1 + found, windows)
            labels = self._accepted(labels, self._split(labels, windows), windows)
            for _ in range(_SWEEPS):
                labels, earlier = (
                    self._accepted(labels, self._merged(labels, windows), windows),
                    labels,
                )
                if labels is earlier:
                    break
        for _ in range(0 if self.anchored else _SWEEPS):
            earlier = labels
            for shifted in (slices.before, slices.after):
                for least in (_GROUP, 0):
                    other = self._of_groups(labels, shifted(labels, labels), least)
                    labels = self._accepted(labels, other, slices.times)
            if labels is earlier:
                break
        return labels

    def _split(self, labels: np.ndarray, windows: np.ndarray) -> np.ndarray:
        """Search within each community. Its largest piece keeps the label."""
        slices = self.model.slices
        groups = intersection(intersection(slices.nodes, windows), labels)
        network, objective = _summed(slices, groups, windows, self.model.resolution)
        cells = intersection(windows, labels)
        whole = of_groups(cells, groups)
        pieces = searched(network.within(whole), objective, self.random, whole)[groups]
        is_main = translated(cells, pieces)[1]
        # Loose nodes would make every split dear, and they move by themselves.
        is_loose = np.bincount(of_groups(pieces, groups))[pieces] < 3
        return np.where(is_main | is_loose, labels, labels.max() + 1 + pieces)

    def _merged(self, labels: np.ndarray, windows: np.ndarray) -> np.ndarray:
        """Join communities to a larger one that gains by it, and that stays as it is."""
        cells = intersection(windows, labels)
        network, objective = _summed(self.model.slices, cells, windows, self.model.resolution)
        ties = network.signed.tocoo()
        chances = np.sum(objective.rates[ties.row] * objective.masses[ties.col], axis=1)
        is_useful = ties.data > chances
        rows, columns = ties.row[is_useful], ties.col[is_useful]
        hosts, sizes = np.arange(network.size), np.bincount(cells)
        if len(rows):
            # Random factors keep a merge that is refused from blocking the next best.
            gains = (ties.data - chances)[is_useful]
            draws = self.random.exponential(size=network.size)
            best = leaders(renumbered(rows), gains * draws[rows] * draws[columns])
            partners = hosts.copy()
            partners[rows[best]] = columns[best]
            is_smaller = sizes + hosts / network.size < (sizes + hosts / network.size)[partners]
            hosts = np.where((partners[partners] == hosts) & is_smaller, partners, hosts)
        return of_groups(labels, cells)[hosts[cells]]

    def _of_groups(self, labels: np.ndarray, other: np.ndarray, least: float) -> np.ndarray:
        """Take the `other` labels where at least this share of a community gets the same."""
        cells = intersection(self.model.slices.times, labels)
        flows = intersection(cells, other)
        return np.where(
            np.bincount(flows)[flows] >= least * np.bincount(cells)[cells], other, labels
        )

    def _accepted(self, labels: np.ndarray, other: np.ndarray, windows: np.ndarray) -> np.ndarray:
        """Take the `other` labels in each region where that shortens the description.

        A region is a set of communities in one window that exchange nodes. Even and odd windows
        take turns, so that each is judged beside neighbours that stay as they are.
        """
        model, slices, costs, is_changed = self.model, self.model.slices, None, False
        for parity in (1,) if self.anchored else (0, 1):
            is_open = windows % 2 == parity
            if np.array_equal(trial := np.where(is_open, other, labels), labels):
                continue
            cells = intersection(np.tile(windows, 2), np.append(labels, trial)).reshape(2, -1)
            regions = joined(cells.max() + 1, cells.T)[cells[0]]
            # What a step out of a window costs depends on the region that it leaves.
            payers = np.where(is_open, regions, slices.before(regions, regions))
            costs = costs or (model.edge_costs(labels), model.naming_costs(labels))
            gains = np.bincount(regions, costs[0] - model.edge_costs(trial))
            gains += np.bincount(payers, costs[1] - model.naming_costs(trial), len(gains))
            if self.anchored:
                then = costs[0] - model.edge_costs(
                    np.where(is_open, labels, slices.after(trial, labels))
                )
                gains -= _MARGIN * np.bincount(
                    slices.after(regions, regions), then, len(gains)
                ).clip(0)
            if (is_taken := (gains[regions] > 1e-6) & (trial != labels)).any():
                labels, costs, is_changed = np.where(is_taken, trial, labels), None, True
        return renumbered(labels) if is_changed else labels

    def moved_nodes(self, labels: np.ndarray) -> np.ndarray:
        """Give nodes their likeliest paths through the slices (Viterbi, 1967)."""
        slices, calm = self.model.slices, 0
        for sweep in range(_SWEEPS):
            # Neighbours that moved together could swap places for ever, so the halves take turns.
            if sweep % 2 == 0:
                halves = self.random.integers(2, size=slices.nodes.max() + 1)[slices.nodes]
            states = np.flatnonzero(halves == sweep % 2)
            if not len(states):
                continue
            options, gains = self._options(labels, states)
            steps = self.model.step_costs(labels, states, options)
            chosen = np.empty(len(states), np.int64)
            _cheapest_paths(-gains, steps, slices.has_past[states], chosen)
            labels = labels.copy()
            labels[states] = options[np.arange(len(states)), chosen]
            calm = 0 if chosen.any() else calm + 1
            if calm >= 2 and sweep % 2:
                break
        return labels

    def _options(self, labels: np.ndarray, states: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return a few labels for each state, its own first, and what its edges gain by each."""
        model, slices, own = self.model, self.model.slices, labels[states]
        ties = csr_array(slices.signed[states] @ one_hot(labels, labels.max() + 1).T)
        nodes, times = slices.nodes[states], slices.times[states]
        spans = nodes, intersection(nodes, times // _NARROWING), np.arange(len(states))
        rivals = (_strongest_other(ties, own, renumbered(span)) for span in spans)
        beside = (shifted(labels, labels)[states] for shifted in (slices.before, slices.after))
        options = np.stack([own, *beside, *rivals], axis=1)
        objective, width = slices.objective, labels.max() + 1
        masses = Tally.of(slices.times.astype(np.int64) * width + labels, objective.masses)

        def gains_of(options: np.ndarray) -> np.ndarray:
            others = masses.at(times[:, None].astype(np.int64) * width + options)
            others -= (options == own[:, None])[..., None] * objective.masses[states, None]
            chances = np.sum(objective.rates[states, None] * others, axis=2)
            held = ties[np.arange(len(states)).repeat(options.shape[1]), options.ravel()]
            gains = model.evidence * (held.reshape(options.shape) - model.resolution * chances)
            gains -= _PRICE_OF_SOLITUDE * (others[..., 0] < 1e-6)
            return gains - gains[:, :1]

        if not self.anchored:
            return options, gains_of(options)
        is_fixed = (times == 0)[:, None]
        then = gains_of(np.column_stack([own, np.roll(options, -1, axis=0)]))[:, 1:]
        handicaps = _MARGIN * np.roll(then, 1, axis=0).clip(0) * slices.has_past[states, None]
        options = np.where(is_fixed, own[:, None], options)
        return options, gains_of(options) - handicaps


def _strongest_other(ties: csr_array, own: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """Return the label, other than a state's own, that its span of states has most weight to."""
    is_other = ties.indices != own[entry_rows(ties)]
    sums = csr_array(one_hot(spans, spans.max() + 1) @ entries_where(ties, is_other))
    best = np.full(sums.shape[0], -1)
    if sums.nnz:
        rows = entry_rows(sums)
        strongest = leaders(renumbered(rows), sums.data)
        best[rows[strongest]] = sums.indices[strongest]
    return np.where(best[spans] < 0, own, best[spans])


@kernel
def _cheapest_paths(
    costs: np.ndarray, steps: np.ndarray, has_past: np.ndarray, chosen: np.ndarray
) -> None:
    """Choose an option for each state. The `costs` become those of the best path on from each."""
    count, width = costs.shape
    for state in range(count - 1, 0, -1):
        for option in range(width if has_past[state] else 0):
            least = np.inf
            for onward in range(width):
                least = min(least, steps[state, option, onward] + costs[state, onward])
            costs[state - 1, option] += least
    for state in range(count):
        step, best = steps[state, chosen[state - 1] if has_past[state] else 0], 0
        for option in range(1, width):
            if step[option] + costs[state, option] < step[best] + costs[state, best] - 1e-4:
                best = option
        chosen[state] = best
