"""`Ladder`: candidate partitions from fine to coarse, and the one criterion that ranks them.

A rung holds one partition from each search of an ensemble, all at the same scale. Those of the
plain searches are the candidates. A candidate's stability s is its mean adjusted Rand index with
the rest of its rung, and its weight is (Q s²)², where Q is its modularity. The support of a
partition is its weighted mean index with all candidates. If the weights say how likely each
candidate is to be right, then the partition of greatest support has the least expected loss.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.random import Generator

from hypergraph_xmc.communities.consensus import agreements
from hypergraph_xmc.communities.ensemble import Ensemble, Partition
from hypergraph_xmc.partitioning.planted import PlantedPartition

# Partitions are compared on a sample of this many nodes.
_COMPARED_NODES = 10_000
# Supports this close change places from seed to seed, so the description length decides, if it
# differs by more than these nats. They make odds of 150 to 1.
TIE, _DECISIVE = 0.03, 5
# A candidate with less than this share of the greatest weight is not worth a user's attention.
WORTHY = 0.2
# Beyond this, stability earns no more weight. Otherwise cutting off a few loose parts, which never
# fails, would outweigh a clear division of the rest.
STABLE_ENOUGH = 0.85
# A candidate fades if it has less than this share of the best modularity. It only cuts off specks,
# which is stable however blurred the real communities are.
_SLIGHT = 1 / 3
# The merge trees share one embedding, so their agreement proves less than that of searches.
_WEIGHT_OF_POINTS = 0.25


class Candidate(NamedTuple):
    """A partition with its evidence. `rung` is the place of its rung on the ladder."""

    partition: Partition
    rung: int
    fit: PlantedPartition
    stability: float
    is_from_points: bool

    @property
    def communities(self) -> int:
        """The number of communities."""
        return len(self.fit.totals)

    @property
    def is_stable(self) -> bool:
        """Whether independent searches of the edges find nearly this partition."""
        return self.stability >= STABLE_ENOUGH and not self.is_from_points

    @property
    def weight(self) -> float:
        """How much the candidate counts. Trivial partitions are stable, but have no modularity."""
        merit = max(self.fit.modularity, 0) * min(max(self.stability, 0), STABLE_ENOUGH) ** 2
        return merit**2 * (_WEIGHT_OF_POINTS if self.is_from_points else 1)


@dataclass(frozen=True)
class Ladder:
    """The rungs and their candidates. Each row of `samples` is a candidate on the `sample`."""

    ensemble: Ensemble
    sample: np.ndarray
    rungs: list[Sequence[Partition]]
    candidates: list[Candidate]
    samples: np.ndarray

    @classmethod
    def of(cls, ensemble: Ensemble, random: Generator) -> Self:
        """Return the ladder of an ensemble's own partitions, and of the components."""
        size = ensemble.network.size
        sample = np.sort(random.choice(size, min(size, _COMPARED_NODES), replace=False))
        empty = cls(ensemble, sample, [], [], np.empty((0, len(sample)), np.int32))
        return empty.with_rungs(ensemble.rungs())

    def with_rungs(self, rungs: Iterable[Sequence[Partition]], from_points: bool = False) -> Self:
        """Return the ladder with further rungs."""
        all_rungs, candidates, samples = [*self.rungs], [*self.candidates], [self.samples]
        plain = len(self.ensemble.searches) // 2
        for rung in rungs:
            sampled = self._sampled(rung)
            stabilities = (agreements(sampled[:plain], sampled).sum(axis=1) - 1) / (len(rung) - 1)
            for one, search, stability in zip(
                rung, self.ensemble.searches, stabilities, strict=False
            ):
                fit = PlantedPartition.of(search.network, one.communities)
                candidates.append(
                    Candidate(one, len(all_rungs), fit, float(stability), from_points)
                )
            all_rungs.append(rung)
            samples.append(sampled[:plain])
        return type(self)(self.ensemble, self.sample, all_rungs, candidates, np.vstack(samples))

    @cached_property
    def weights(self) -> np.ndarray:
        """The candidates' weights, which sum to 1."""
        modularities = np.array([one.fit.modularity for one in self.candidates]).clip(1e-12)
        fading = (modularities / (_SLIGHT * modularities.max())).clip(max=1) ** 4
        weights = fading * [one.weight for one in self.candidates] + 1e-300
        return weights / weights.sum()

    def supports(self, partitions: Sequence[np.ndarray]) -> np.ndarray:
        """Return the support of some partitions of the nodes."""
        samples = np.array([labels[self.sample] for labels in partitions])
        return agreements(samples, self.samples) @ self.weights

    @cached_property
    def ranked(self) -> list[Candidate]:
        """The candidates by decreasing support, but led by the shortest stable one that ties."""
        supports = self._supports
        first, *others = (self.candidates[at] for at in np.argsort(-supports, kind="stable"))
        tied = others[: np.sum(supports >= supports.max() - TIE) - 1]
        shorter = (one for one in tied if one.fit.saving > first.fit.saving + _DECISIVE)
        stable = (one for one in shorter if one.is_stable)
        best = max(stable, key=lambda one: one.fit.saving, default=first)
        return [best, *(one for one in (first, *others) if one is not best)]

    @property
    def rivals(self) -> tuple[np.ndarray, ...]:
        """The candidates that another seed might have ranked first: one for each search at most."""
        close = np.sum(self._supports >= self._supports.max() - 2 * TIE)
        return tuple(one.partition.labels for one in self.ranked[1:close][: len(self.rungs[0])])

    @cached_property
    def _supports(self) -> np.ndarray:
        return agreements(self.samples, self.samples) @ self.weights

    @cached_property
    def shortest(self) -> Candidate:
        """The candidate that gives the edges their shortest description."""
        return max(self.candidates, key=lambda candidate: candidate.fit.saving)

    def nearest_rung(self, labels: np.ndarray) -> tuple[Sequence[Partition], float]:
        """Return the rung that agrees best with a partition, and their mean agreement."""
        own = labels[None, self.sample]
        means = [agreements(own, self._sampled(rung)).mean() for rung in self.rungs]
        return self.rungs[np.argmax(means)], float(max(means))

    def _sampled(self, rung: Sequence[Partition]) -> np.ndarray:
        return np.array([one.at(self.sample) for one in rung], np.int32)
