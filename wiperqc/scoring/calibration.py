"""Thresholds from the held-out scores of good rows.

With enough labelled normals, the threshold is one of their scores, and the rate holds whatever their distribution
(split conformal prediction). With fewer, the pool rows that are not suspect join them and the rate is an estimate.
"""

import math
from dataclasses import dataclass

import numpy as np

from wiperqc.labels import NORMAL, UNLABELED

# Dropping the pool's suspects also drops about this share of its good rows, all from the tail.
_GOOD_SHARE_CUT = 0.01
_FEWEST_FOR_QUANTILES = 12
_TRUSTED_RANK = 3  # From the top. Any higher score may be a hidden fault, or luck.
_USUAL_RATE = 0.05


def units_for_guarantee(rate: float) -> int:
    """How many labelled good parts it takes to guarantee a false-alarm rate.

    Fewer would do for a rate above the usual one, but so few scores make a threshold that is mostly luck.
    """
    return math.ceil(1 / min(rate, _USUAL_RATE) - 1e-9) - 1


@dataclass(frozen=True)
class Calibration:
    """Sorted held-out scores, and how many separate parts they come from."""

    normal_scores: np.ndarray
    normal_units: int
    good_scores: np.ndarray  # The labelled normals and the pool, without suspects.
    good_units: int

    def is_guaranteed(self, rate: float) -> bool:
        """Whether there are enough labelled good parts for a conformal threshold at this rate."""
        return self.normal_units >= units_for_guarantee(rate)

    def threshold(self, rate: float) -> float:
        """The score that a new good part passes with probability `rate`."""
        if self.is_guaranteed(rate):
            return self._conformal(rate)
        if self.is_guaranteed(_USUAL_RATE):
            return self._conformal(1 / (self.normal_units + 1)) + self._beyond(1 / (self.normal_units + 1), rate)
        return self._estimate(rate)

    def expected_rate(self, rate: float) -> tuple[float, float, float]:
        """The false-alarm rate to expect, and the range that holds it nine times in ten."""
        from scipy.special import betaincinv

        count = self.normal_units if self.is_guaranteed(rate) else self.good_units
        above = math.floor(rate * (count + 1) + 1e-9) if self.is_guaranteed(rate) else rate * (count + 1)
        low, high = betaincinv(above, count + 1 - above, (0.05, 0.95))
        return above / (count + 1), float(low), float(high)

    def _conformal(self, rate: float) -> float:
        rank = math.ceil((self.normal_units + 1) * (1 - rate) - 1e-9)
        return float(self.normal_scores[math.ceil(rank * len(self.normal_scores) / self.normal_units - 1e-9) - 1])

    def _estimate(self, rate: float) -> float:
        if self.good_units < _FEWEST_FOR_QUANTILES:
            from scipy.special import stdtrit

            factor = stdtrit(max(self.good_units - 1, 1), 1 - rate) * math.sqrt(1 + 1 / self.good_units)
            return float(self.good_scores.mean() + factor * self.good_scores.std(ddof=1))
        seen = max(rate, self._rarest_seen)
        return self._quantile(seen) + self._beyond(seen, rate)

    @property
    def _rarest_seen(self) -> float:
        return max(_USUAL_RATE, _TRUSTED_RANK / (self.good_units + 1))

    def _quantile(self, rate: float) -> float:
        cut = _GOOD_SHARE_CUT * (1 - len(self.normal_scores) / len(self.good_scores))
        return float(np.quantile(self.good_scores, 1 - rate + cut, method="weibull"))

    def _beyond(self, seen: float, rate: float) -> float:
        """How much further out `rate` lies than `seen`, if the tail goes on falling exponentially."""
        per_log = (self._quantile(self._rarest_seen) - self._quantile(0.4)) / math.log(0.4 / self._rarest_seen)
        return per_log * math.log(seen / rate)


def calibrate(scores: np.ndarray, labels: np.ndarray, suspect: np.ndarray, units: np.ndarray) -> Calibration:
    """Collect the held-out `scores` of the rows that count as normal or unlabeled and are not `suspect`."""
    good = np.isin(labels, (NORMAL, UNLABELED)) & ~suspect
    normal = good & (labels == NORMAL)
    return Calibration(np.sort(scores[normal]), len(set(units[normal])), np.sort(scores[good]), len(set(units[good])))
