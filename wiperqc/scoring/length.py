"""Give a recording of another length the score that it would have at the training length.

A short one has biased and noisier features, by as much as the first halves of the training recordings show.
A long one is cut into windows of the training length, so that a single event is not averaged away.
"""

import math
from dataclasses import dataclass

import numpy as np

from wiperqc.scoring.calibration import Calibration

_LONGEST_WHOLE = 1.25  # Of the training length.
_OVERLAP = 0.05
_LARGEST_SHORTFALL = 3.0
_REFERENCE_RATE = 0.05
_INDEPENDENCE = 0.6  # The windows are of one part, so they are not as many separate chances of a high score.


@dataclass(frozen=True)
class LengthAllowance:
    """`half_bias` and `half_shift` are what halving a recording adds to its features and to a high good score."""

    window_s: float
    half_bias: np.ndarray
    half_shift: float
    shift_per_log_windows: float

    def windows(self, frames: int, rate: int) -> list[tuple[int, int]]:
        """The spans of samples to score."""
        size = round(self.window_s * rate)
        if frames <= _LONGEST_WHOLE * size:
            return [(0, frames)]
        count = math.ceil((frames - size) / (size * (1 - _OVERLAP))) + 1
        return [(start, start + size) for start in np.linspace(0, frames - size, count).astype(int).tolist()]

    def shortfall(self, seconds: float) -> float:
        """0 at the training length and 1 at half of it. Edge effects and sampling noise both grow like this."""
        return float(np.clip(self.window_s / seconds - 1, 0, _LARGEST_SHORTFALL))

    def combine(self, scores: np.ndarray, seconds: float) -> float:
        """A recurring fault raises the windows' mean. The worst of several windows has to allow for their number."""
        worst = scores.max() - self.shift_per_log_windows * math.log(max(seconds / self.window_s, 1))
        return float(max(scores.mean(), worst)) - self.half_shift * self.shortfall(seconds)


def fit_length(
    window_s: float, half_bias: np.ndarray, scores: np.ndarray, half_scores: np.ndarray, calibration: Calibration
) -> LengthAllowance:
    """The scores are those of the good recordings, held out."""

    def high(values: np.ndarray) -> float:
        return float(np.quantile(values, np.linspace(0.8, 0.96, 5)).mean())

    per_log = (calibration.threshold(_REFERENCE_RATE / 4) - calibration.threshold(_REFERENCE_RATE)) / math.log(4)
    return LengthAllowance(
        window_s, half_bias, max(high(half_scores) - high(scores), 0), _INDEPENDENCE * max(per_log, 0)
    )
