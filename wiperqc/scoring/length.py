"""The score of a recording of any length, on the scale of the training length T.

A recording of t seconds is cut into windows of length T, if it is longer. With s their scores,

    score = max(mean(s), max(s) - a log(t / T)) - b (T / t - 1)

The first correction applies to long recordings, whose worst window is the worst of several. The second applies to
short ones, whose features are noisier. Training measures a and b, and gives its own recordings this score too.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

_LONGEST_WHOLE = 1.25  # Of the training length. Up to this, a recording is one window.
_OVERLAP = 0.05  # So that an event on the edge of one window lies whole in the next.
_LARGEST_SHORTFALL = 3.0  # That of the shortest usable recording.


@dataclass(frozen=True)
class LengthAllowance:
    """What training found out about other lengths.

    Attributes
    ----------
    window_s : float
        T, the usual length in training.
    half_bias : ndarray of shape (columns,)
        What halving a recording adds to its features.
    half_shift : float
        b: what halving adds to a high score of a good part, once that bias is taken off.
    shift_per_log_windows : float
        a: what the worst of e times as many windows adds to it.
    """

    window_s: float
    half_bias: np.ndarray
    half_shift: float = 0.0
    shift_per_log_windows: float = 0.0

    def windows(self, frames: int, rate: int) -> list[tuple[int, int]]:
        """The spans of samples to score, for a recording of so many samples at `rate` Hz."""
        size = round(self.window_s * rate)
        if frames <= _LONGEST_WHOLE * size:
            return [(0, frames)]
        count = math.ceil((frames - size) / (size * (1 - _OVERLAP))) + 1
        return [(start, start + size) for start in np.linspace(0, frames - size, count).astype(int).tolist()]

    def unbiased(self, rows: np.ndarray, seconds: ArrayLike) -> np.ndarray:
        """The features that `rows` would have at the training length. `seconds` is one length, or one for each row."""
        shortfall = self._shortfall(seconds)
        return rows - (shortfall[..., None] * self.half_bias).astype(rows.dtype) if shortfall.any() else rows

    def recording_scores(self, window_scores: np.ndarray, seconds: ArrayLike) -> np.ndarray:
        """From (..., windows) to one score for each recording of that length.

        A recurring fault raises the windows' mean, and a single event their maximum.
        """
        log_windows = np.log(np.maximum(np.divide(seconds, self.window_s), 1))
        worst = window_scores.max(axis=-1) - self.shift_per_log_windows * log_windows
        return np.maximum(window_scores.mean(axis=-1), worst) - self.half_shift * self._shortfall(seconds)

    def _shortfall(self, seconds: ArrayLike) -> np.ndarray:
        """0 at the training length and 1 at half of it. Edge effects and sampling noise both grow like this."""
        return np.asarray(np.clip(np.divide(self.window_s, seconds, dtype=float) - 1, 0, _LARGEST_SHORTFALL))
