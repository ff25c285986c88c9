"""Thresholds from the held-out scores of good parts.

A threshold is a smooth quantile of those scores (Harrell and Davis, 1982), so no single part decides it. Beyond the
rarest rate that they can show, their tail is taken to fall exponentially. Every part counts once, however many takes
it has. No labelled normal is dropped: one that looks faulty keeps its rank, and only its score is capped.
"""

import math
from dataclasses import dataclass

import numpy as np
lazy from scipy.special import betainc, betaincinv, stdtrit

from wiperqc.labels import NORMAL, UNLABELED

ENOUGH_LABELS = 19  # From this many labelled good parts on, they alone set the threshold.
_FEWEST_FOR_QUANTILES = 12
_RAREST_RANK = 1.5  # From the top. A quantile further out would be the highest score, whatever the rate.
_USUAL_RATE = 0.05
_TAIL_START = 0.4  # The share of good parts over which the slope of the tail is measured.


@dataclass(frozen=True)
class Calibration:
    """The held-out scores that set a model's thresholds.

    Attributes
    ----------
    normal_scores, normal_weights : ndarray
        Those of the labelled normals in rising order, with weights that sum to 1 for each part.
    good_scores, good_weights : ndarray
        The same for the labelled normals together with the pool rows that are not suspect.
    ceiling : float
        The highest score of a row that is not suspect. Higher ones count as this.
    has_wide_tail : bool
        Whether the labelled normals above the ceiling look like good parts. Then a rate below the usual one makes room
        for them. Otherwise they are taken for wrong labels, which must not raise the threshold to their own scores.
    left_out_units : int
        The parts of the pool that were left out as suspects.
    """

    normal_scores: np.ndarray
    normal_weights: np.ndarray
    good_scores: np.ndarray
    good_weights: np.ndarray
    ceiling: float
    has_wide_tail: bool
    left_out_units: int

    @property
    def normal_units(self) -> int:
        """How many different parts are labelled normal."""
        return round(self.normal_weights.sum())

    @property
    def good_units(self) -> int:
        """How many different parts are labelled normal or look good."""
        return round(self.good_weights.sum())

    @property
    def spread(self) -> float:
        """The standard deviation of good parts' scores."""
        return float(self.good_scores.clip(max=self.ceiling).std()) or 1.0

    @property
    def rests_on_labels(self) -> bool:
        """Whether the labelled normals alone set the threshold. If they are too few, the pool joins them."""
        return self.normal_units >= ENOUGH_LABELS

    def threshold(self, rate: float) -> float:
        """The score that a new good part exceeds with the probability `rate`."""

        scores, weights = self._sample
        capped, count = scores.clip(max=self.ceiling), round(weights.sum())
        if count < _FEWEST_FOR_QUANTILES:
            mean = np.average(capped, weights=weights)
            variance = weights @ np.square(capped - mean) / max(count - 1, 1)
            return float(mean + stdtrit(max(count - 1, 1), 1 - rate) * math.sqrt(variance * (1 + 1 / count)))
        seen = max(rate, _RAREST_RANK / (count + 1))
        believed = scores if self.has_wide_tail and rate < _USUAL_RATE else capped
        return _upper_quantile(believed, weights, seen) + self.tail_slope * math.log(seen / rate)

    @property
    def tail_slope(self) -> float:
        """How much further out a threshold lies for each factor e by which its rate is lower."""
        scores, weights = self._sample
        rare = min(max(_USUAL_RATE, _RAREST_RANK / (weights.sum() + 1)), _TAIL_START / 2)
        low, high = (_upper_quantile(scores.clip(max=self.ceiling), weights, rate) for rate in (_TAIL_START, rare))
        return (high - low) / math.log(_TAIL_START / rare)

    def expected_rate(self, rate: float) -> tuple[float, float, float]:
        """The false-alarm rate to expect, and the range that holds it nine times in ten.

        It is above `rate` where more of the labelled normals than that look faulty, since those may be good after all.
        """

        scores, weights = self._sample
        places = weights.sum() + 1
        above = max(rate * places, weights[scores > max(self.ceiling, self.threshold(rate))].sum())
        low, high = betaincinv(above, places - above, (0.05, 0.95))
        return float(above / places), float(low), float(high)

    def rate_with_suspects(self, rate: float) -> float:
        """The false-alarm rate, should the pool's suspects all be good parts."""
        count = self.good_units
        return (self.expected_rate(rate)[0] * count + self.left_out_units) / (count + self.left_out_units)

    @property
    def _sample(self) -> tuple[np.ndarray, np.ndarray]:
        if self.rests_on_labels:
            return self.normal_scores, self.normal_weights
        return self.good_scores, self.good_weights


def calibrate(
    scores: np.ndarray, labels: np.ndarray, suspect: np.ndarray, units: np.ndarray, has_wide_tail: bool = False
) -> Calibration:
    """Collect the held-out `scores` of the rows that count as normal, and of the unlabeled that are not `suspect`."""
    normal, pool = labels == NORMAL, labels == UNLABELED
    good = normal | pool & ~suspect

    def by_score(chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        _, unit_of, takes = np.unique(units[chosen], return_inverse=True, return_counts=True)
        order = np.argsort(scores[chosen], kind="stable")
        return scores[chosen][order], 1 / takes[unit_of][order]

    ceiling = float(scores[good & ~suspect].max(initial=scores.min()))
    return Calibration(*by_score(normal), *by_score(good), ceiling, has_wide_tail, len(set(units[pool & suspect])))


def _upper_quantile(rising: np.ndarray, weights: np.ndarray, rate: float) -> float:
    """Each score counts by the probability that the true quantile lies at its rank."""

    places, below = weights.sum() + 1, (np.r_[0, np.cumsum(weights)] / weights.sum()).clip(max=1)
    return float(np.diff(betainc(places * (1 - rate), places * rate, below)) @ rising)
