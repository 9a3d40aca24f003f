"""`TrackRecord`: how a tagger fared on held-out examples, and what it can promise from that."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.special import betainc, betaincinv, ndtr

from hypergraph_xmc.persistence.schema import floats, integers, mask, plain, stored

# The chance that a promise fails, and that an ordinary batch is said to have drifted.
RISK, FALSE_ALARMS = 0.1, 0.05
# No suggestion below this is ever accepted, so none needs to be kept.
_LEAST_SCORE = 0.1
_MOST_CUTS, _FEWEST_FOR_DRIFT = 400, 20
_LOW_SHARE = 0.1
_GROWTHS = 2 ** np.arange(0.25, 10, 0.25)


class _Cuts(NamedTuple):
    """Descending thresholds, and the suggestions that reach each.

    An example's suggestions may be right or wrong together. So `sizes` counts them as if they
    always were, by the effective sample size of Kish (1965).
    """

    thresholds: np.ndarray
    sizes: np.ndarray
    expected: np.ndarray
    observed: np.ndarray

    def p_values(self, shares: np.ndarray, precision: float, growth: float = 1) -> np.ndarray:
        """Return the binomial chance of so many right ones, if the true share were `precision`."""
        sizes = growth * self.sizes
        return betainc((sizes * shares).clip(1e-9), sizes * (1 - shares) + 1, precision)


@stored(
    "track-record",
    scores=floats("suggestions"),
    right=mask("suggestions"),
    places=integers("suggestions", below="suggestions"),
    supports=floats("texts"),
    n_examples=plain(int),
)
@dataclass(frozen=True, eq=False)
class TrackRecord:
    """The scores of examples that the model had not learned from. It holds no text and no label.

    Attributes:
        scores, right: The score of each suggestion, in descending order, and whether it was right.
        places: Its rank among its example's suggestions, from 0.
        supports: The `Ranking.supports` of typical examples, in ascending order.
        n_examples: The number of examples.
    """

    scores: np.ndarray
    right: np.ndarray
    places: np.ndarray
    supports: np.ndarray
    n_examples: int

    @classmethod
    def of(
        cls,
        scores: np.ndarray,
        right: np.ndarray,
        examples: np.ndarray,
        supports: np.ndarray,
        *,
        is_exclusive: bool,
    ) -> Self:
        """Record some candidates, given each one's example and each example's support."""
        kept = np.flatnonzero(scores >= _LEAST_SCORE)
        kept = kept[np.lexsort((-scores[kept], examples[kept]))]
        places = np.arange(len(kept)) - np.searchsorted(examples[kept], examples[kept])
        if is_exclusive:
            kept, places = kept[places == 0], places[places == 0]
        columns = scores[kept].astype(np.float32), right[kept], places.astype(np.int32)
        return cls._sorted(*columns, supports.astype(np.float32), len(supports))

    @classmethod
    def empty(cls) -> Self:
        """Return the record of a model that has seen no example."""
        none = np.empty(0, np.float32)
        return cls(none, none.astype(bool), none.astype(np.int32), none, 0)

    @classmethod
    def _sorted(
        cls, scores: np.ndarray, right: np.ndarray, places: np.ndarray, own: np.ndarray, count: int
    ) -> Self:
        order = np.lexsort((places, -scores))
        supports = np.sort(own[np.isfinite(own)])
        return cls(scores[order], right[order], places[order], supports, count)

    def extended(self, batch: Self) -> Self:
        """Add the record of a later batch.

        A batch that was picked for being hard would hide later drift, so its supports are left out.
        """
        is_typical = self.drift(batch.supports) > FALSE_ALARMS
        return self._sorted(
            np.append(self.scores, batch.scores),
            np.append(self.right, batch.right),
            np.append(self.places, batch.places),
            np.append(self.supports, batch.supports[: None if is_typical else 0]),
            self.n_examples + batch.n_examples,
        )

    @cached_property
    def _cuts(self) -> _Cuts:
        ends = np.flatnonzero(np.diff(self.scores, append=-1))
        ends = ends[:: -1 - len(ends) // _MOST_CUTS][::-1]
        counts, squares = ends + 1.0, np.cumsum(2 * self.places + 1)[ends]
        expected, observed = (
            np.cumsum(one, dtype=float)[ends] for one in (self.scores, self.right)
        )
        return _Cuts(self.scores[ends], counts**2 / squares, expected / counts, observed / counts)

    def threshold(self, precision: float) -> float | None:
        """Return the lowest score from which this precision can be promised, if there is one.

        This is Learn-then-Test (Angelopoulos et al., 2021) with a fixed sequence: thresholds are
        tested from high to low, until one fails. The highest have too few suggestions to pass, so
        the sequence starts where the scores alone, without the outcomes, expect the clearest pass.
        """
        if not len((cuts := self._cuts).thresholds):
            return None
        start = int(cuts.p_values(cuts.expected, precision).argmin())
        passes = cuts.p_values(cuts.observed, precision)[start:] <= RISK
        count = int(np.append(passes, False).argmin())
        return float(cuts.thresholds[start + count - 1]) if count else None

    def highest_precision(self) -> float | None:
        """Return the highest whole percentage that can be promised, as a share."""
        cuts = self._cuts
        right = (cuts.sizes * cuts.observed).clip(1e-9)
        most = betaincinv(right, cuts.sizes - right + 1, RISK).max(initial=0)
        shares = (percent / 100 for percent in range(int(100 * most), 0, -1))
        return next((share for share in shares if self.threshold(share) is not None), None)

    def growth_for(self, precision: float) -> float:
        """Estimate how many times as many held-out examples would allow a promise.

        If no threshold is precise enough, it is what flawless suggestions would take, or else 2.
        """
        cuts = self._cuts
        shares = np.minimum(cuts.expected, cuts.observed)
        for growth in _GROWTHS.tolist():
            if np.any(cuts.p_values(shares, precision, growth) <= RISK):
                return growth
        return max(2, np.log(RISK) / np.log(precision) / max(1, self.n_examples))

    def typicality(self, supports: np.ndarray) -> np.ndarray:
        """Return the share of held-out examples that had no more support: a conformal p-value."""
        below = np.searchsorted(self.supports, supports, "right")
        return (below + 1) / (len(self.supports) + 1)

    def drift(self, supports: np.ndarray) -> float:
        """Return the p-value of a batch having no less support than the held-out examples.

        It is a rank test. New subjects gather at the lowest ranks, so those weigh most.
        """
        own = supports[np.isfinite(supports)]
        if min(len(own), len(self.supports)) < _FEWEST_FOR_DRIFT:
            return 1.0
        both = np.sort(np.append(self.supports, own))

        def surprises(values: np.ndarray) -> np.ndarray:
            ranks = np.searchsorted(both, values) + np.searchsorted(both, values, "right")
            return np.exp(-ranks / (2 * len(both)) / _LOW_SHARE)

        usual = surprises(both)
        spread = usual.std() * np.sqrt(1 / len(own) - 1 / len(both))
        return float(ndtr((usual.mean() - surprises(own).mean()) / spread)) if spread else 1.0
