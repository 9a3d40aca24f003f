"""The model of communities through time: a planted partition in each slice, and a Markov chain.

As in Mucha et al. (2010), the objective is each slice's modularity plus a reward for nodes that
stay in their community. As in Pamfil et al. (2019), it is a log-likelihood, so the data decide how
much each part counts. Unlike in both, a community's members in one slice share their chances of
where to go next, under a Dirichlet prior. So moving a whole group costs little more than moving one
node, and a strong coupling does not hide a merge.
"""

import math
from typing import Any, NamedTuple, Self, cast

import numpy as np
from scipy.special import gammaln

from hypergraph_xmc.communities.time.slices import Slices
from hypergraph_xmc.data.partitions import group_sums, intersection, of_groups
from hypergraph_xmc.kernels.bisection import first_not_below
from hypergraph_xmc.kernels.jit import inline, kernel
from hypergraph_xmc.metrics.partition import inner_and_whole_degrees

# The prior is worth this many nodes.
_CONCENTRATION = 2.0
# A step is priced as if this share of the others had strayed, or no node would be the first to.
_STRAYING = 0.02
_RESTLESSNESS = np.geomspace(1e-3, 0.9, 10)


class Tally(NamedTuple):
    """Sums of rows by integer key, which are 0 for any other key."""

    keys: np.ndarray
    sums: np.ndarray

    @classmethod
    def of(cls, keys: np.ndarray, rows: np.ndarray | None = None) -> Self:
        """Sum the rows, or count the keys."""
        distinct, places = np.unique(keys, return_inverse=True)
        sums = np.bincount(places) if rows is None else group_sums(rows, places)
        return cls(np.append(distinct, -1), np.concatenate([sums, 0 * sums[:1]]))

    def at(self, keys: np.ndarray) -> np.ndarray:
        """Look some keys up."""
        if (largest := keys.max(initial=0)) < keys.size:  # Then a table is quicker than a search.
            return self._found(np.arange(largest + 1)).take(keys, axis=0)
        return self._found(keys)

    def _found(self, keys: np.ndarray) -> np.ndarray:
        places = np.searchsorted(self.keys[:-1], keys)
        return self.sums[np.where(self.keys[places] == keys, places, -1)]


class Model(NamedTuple):
    """What it costs, in nats, to describe the slices by some labels of their states.

    Attributes:
        slices: The graph.
        resolution: The scale of the communities.
        evidence: The log odds that an edge to a community adds.
        choices: The number of communities among which a node chooses.
        restlessness: The prior chance that a node chooses anew.
    """

    slices: Slices
    resolution: float
    evidence: float
    choices: float
    restlessness: float

    @classmethod
    def of(cls, slices: Slices, labels: np.ndarray, resolution: float) -> Self:
        """Fit the model to some labels, at a given scale."""
        fit = slices.fit(labels)
        choices = max(2, len(fit.totals) / (slices.times.max() + 1))
        model = cls(slices, resolution, fit.odds(slices.signed.nnz)[0], choices, 0)
        flows = model._flows(labels)
        models = (model._replace(restlessness=one) for one in _RESTLESSNESS)
        return min(models, key=lambda one: one._flow_costs(*flows[1:]).sum())

    def length(self, labels: np.ndarray, trust: float = 1.0) -> float:
        """Return the description length beyond that of no communities. Edges count by `trust`."""
        return float(self.naming_costs(labels).sum() - trust * self.slices.fit(labels).gain)

    def edge_costs(self, labels: np.ndarray) -> np.ndarray:
        """Return each state's share of the cost of the edges, up to a constant."""
        objective, cells = self.slices.objective, intersection(self.slices.times, labels)
        chances = np.sum(objective.rates * group_sums(objective.masses, cells)[cells], axis=1)
        inner = inner_and_whole_degrees(self.slices.signed, labels)[0]
        return self.evidence / 2 * (self.resolution * chances - inner)

    def naming_costs(self, labels: np.ndarray) -> np.ndarray:
        """Return each state's share of the cost of the labels, given those that came before."""
        flows, sizes, *rest = self._flows(labels)
        cohorts = intersection(self.slices.times, self.slices.before(labels) + 1)
        counts = np.bincount(cohorts)
        of_cohorts = (gammaln(counts + _CONCENTRATION) - gammaln(_CONCENTRATION)) / counts
        return (self._flow_costs(sizes, *rest) / sizes)[flows] + of_cohorts[cohorts]

    def prior(self, before: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """Return the prior's count of nodes that go from one label, or from −1, to another."""
        return cast(Any, _prior).py_func(self.restlessness, self.choices, before, labels)

    def step_costs(self, labels: np.ndarray, states: np.ndarray, options: np.ndarray) -> np.ndarray:
        """Return the cost of going from each option of the state before to each of a state's own.

        The result is states × options × options. It is predicted from the other nodes' steps.
        """
        slices, width = self.slices, max(labels.max(), options.max()) + 2
        times = slices.times.astype(np.int64)
        own_cohorts = times * width + slices.before(labels) + 1
        own_flows = own_cohorts * width + labels
        steps = _Steps(Tally.of(own_cohorts), Tally.of(own_flows), int(width))
        costs = np.empty((*options.shape, options.shape[1]), np.float32)
        odds, has_past = (float(self.restlessness), float(self.choices)), slices.has_past[states]
        _price_steps(steps, odds, own_flows[states], has_past, options.astype(np.int64), costs)
        return costs

    def _flows(self, labels: np.ndarray) -> tuple[np.ndarray, ...]:
        """Group the states by slice, label and previous label. Return those groups and facts."""
        before = self.slices.before(labels)
        flows = intersection(intersection(self.slices.times, before + 1), labels)
        return flows, np.bincount(flows), of_groups(before, flows), of_groups(labels, flows)

    def _flow_costs(self, sizes: np.ndarray, before: np.ndarray, labels: np.ndarray) -> np.ndarray:
        prior = self.prior(before, labels)
        return gammaln(prior) - gammaln(sizes + prior)


class _Steps(NamedTuple):
    """The counts of states by slice and previous label, and by their own label too.

    Each key holds these as its digits in the base `width`.
    """

    cohorts: Tally
    flows: Tally
    width: int


@inline
def _prior(restlessness: float, choices: float, before: Any, label: Any) -> Any:
    anew = restlessness + (1 - restlessness) * (before < 0)
    return _CONCENTRATION * (anew / choices + (1 - anew) * (before == label))


@inline
def _count(tally: Tally, key: int) -> int:
    place = first_not_below(tally.keys[:-1], key)
    return tally.sums[place] * (tally.keys[place] == key)


@inline
def _first_place(row: np.ndarray, place: int) -> int:
    first = 0
    while row[first] != row[place]:
        first += 1
    return first


@kernel
def _price_steps(
    steps: _Steps,
    odds: tuple[float, float],
    own_flows: np.ndarray,
    has_past: np.ndarray,
    options: np.ndarray,
    costs: np.ndarray,
) -> None:
    """Fill in `Model.step_costs`. Most of a state's options are equal, and are priced once."""
    width = steps.width
    restlessness, choices = odds
    for state, own in enumerate(own_flows):
        for place in range(options.shape[1]):
            first = _first_place(options[state - 1], place) if has_past[state] else 0
            if first < place:
                for onward in range(options.shape[1]):
                    costs[state, place, onward] = costs[state, first, onward]
                continue
            before = options[state - 1, place] if has_past[state] else -1
            cohort = own // width**2 * width + before + 1
            others = _count(steps.cohorts, cohort) - (cohort == own // width)
            for onward, label in enumerate(options[state]):
                same = _first_place(options[state], onward)
                if same < onward:
                    costs[state, place, onward] = costs[state, place, same]
                    continue
                flow = cohort * width + label
                prior = _prior(restlessness, choices, before, label) + _STRAYING * others / choices
                alike = _count(steps.flows, flow) - (flow == own) + prior
                total = others * (1 + _STRAYING) + _CONCENTRATION
                costs[state, place, onward] = math.log(total / alike)
