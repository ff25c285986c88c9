"""Tell a recording made at the wrong gain, or in other units, from a part that is loud."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from wiperqc.audio.profile import shape_distances

_LEAST_MARGIN_DB = 2.0
_FEW_RECORDINGS_DB = 12.0  # Divided by their number, since few recordings show only part of the range.
_ONE_SET_UP_DB = 7.0  # Good parts of one shape, at one gain, lie this close together.
_IMPLAUSIBLE_GAIN_DB = 10.0  # No fault changes all of a sound by this much and leaves its shape.
_PARTS_OWN_DB = 6.5  # Real parts of the usual shape, good and faulty, do lie this far from the rest.
_LEAST_SHAPE_DB = 1.0
_SHAPE_PER_GAIN = 0.08  # The larger the shift, the less a small change of shape can account for it.
_MOST_PROFILES = 200
_ADVICE = "record at the usual gain, or calibrate"


@dataclass(frozen=True)
class GainNorm:
    """Levels from `lowest_db` to `highest_db` are ordinary, and so are shapes within `shape_db` of a profile."""

    lowest_db: float
    median_db: float
    highest_db: float
    profiles: np.ndarray
    shape_db: float

    def may_be_the_part(self, level: float) -> bool:
        """Whether this level in dB is so near to the usual one that a `problem` with it is only a doubt."""
        return abs(level - self.median_db) < _PARTS_OWN_DB

    def problem(
        self, level: float, profile: np.ndarray, verdict_at_gain: Callable[[float], str] | None = None
    ) -> str | None:
        """The cause and the fix, if a wrong gain explains this `level` in dB.

        `verdict_at_gain` gives the part's verdict after a change of gain in dB. A small error of gain is no reason to
        record again where the verdict is the same with and without it.
        """
        if self.lowest_db <= level <= self.highest_db:
            return None
        error = float(level - self.median_db)
        if shape_distances(profile, self.profiles).min() > self.shape_db + _SHAPE_PER_GAIN * abs(error):
            return None
        if verdict_at_gain and abs(error) < _IMPLAUSIBLE_GAIN_DB and verdict_at_gain(-error) == verdict_at_gain(0):
            return None
        how_far = f"its level is {abs(error):.0f} dB {'above' if error > 0 else 'below'} the training recordings"
        if self.may_be_the_part(level):
            return f"{how_far} but its sound matches good parts, so check the gain; if that is right, it is the part"
        return f"{how_far} but its sound matches good parts, which points to gain or units; {_ADVICE}"


def fit_gain_norm(levels: np.ndarray, profiles: np.ndarray) -> GainNorm:
    """The norm of good recordings with these `levels` in dB and `profiles` (see `level_profile`)."""
    shape_db = _shape_spread(profiles)
    lowest, highest = _ordinary_range(levels, shape_db)
    return GainNorm(lowest, float(np.median(levels)), highest, _some(profiles), shape_db)


def ordinary_levels(levels: np.ndarray, profiles: np.ndarray, normal: np.ndarray) -> np.ndarray:
    """Mark the levels that are joined without a gap to the bulk, or to the median of those marked `normal`."""
    lower, upper = np.quantile(levels, [0.25, 0.75], method="nearest")
    lowest, highest = lower - 1.5 * (upper - lower), upper + 1.5 * (upper - lower)  # Tukey's fences.
    if normal.any():
        vouched = np.quantile(levels[normal], 0.5, method="nearest")
        lowest, highest = min(lowest, vouched), max(highest, vouched)
    ordinary, shape_db = np.zeros(len(levels), bool), _shape_spread(profiles)
    while ((reached := (lowest <= levels) & (levels <= highest)) & ~ordinary).any():
        ordinary |= reached
        lowest, highest = _ordinary_range(levels[ordinary], shape_db)
    return ordinary


def _some(profiles: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(profiles[:: -(-len(profiles) // _MOST_PROFILES)])


def _shape_spread(profiles: np.ndarray) -> float:
    """How far a profile can be from the nearest other one."""
    kept = _some(profiles)
    nearest = [np.sort(shape_distances(profile, kept))[:2].max() for profile in kept]
    return max(float(np.quantile(nearest, 0.9)), _LEAST_SHAPE_DB)


def _ordinary_range(levels: np.ndarray, shape_db: float) -> tuple[float, float]:
    """The more that good recordings differ, in level and in shape, the less a level says about the gain."""
    low, high = np.quantile(levels, [0.02, 0.98], method="nearest").tolist()  # Extremes would widen with every row.
    variety = max(high - low - _ONE_SET_UP_DB / shape_db, 0)
    margin = _LEAST_MARGIN_DB + _FEW_RECORDINGS_DB / len(levels) + 3 * variety
    return low - margin, high + margin
