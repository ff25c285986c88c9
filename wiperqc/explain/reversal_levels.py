"""The A-weighted level of each reversal, and the range that good parts have at each end of the wipe."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wiperqc.acoustics.levels import Levels
from wiperqc.acoustics.reversals import Reversal
from wiperqc.model.references import References

END_NAMES = "heavier end", "lighter end"
_OUTSIDE_SHARE = 0.05


@dataclass(frozen=True)
class ReversalLevel:
    """One reversal of the blade.

    Attributes
    ----------
    time_s : float
        In seconds from the start of the file.
    end : int
        0 for the end of the wipe with the heavier thumps, and 1 for the other.
    lafmax_db : float
        Its highest fast A-weighted level, in the result's `level_unit`.

    Examples
    --------
    >>> import wiperqc
    >>> from wiperqc.simulator import simulate_recording
    >>> good = [simulate_recording(seed, seconds=3, rate=8000).samples for seed in range(12)]
    >>> model = wiperqc.train(wiperqc.extract(good, sample_rate=8000, labels=["normal"] * 12))
    >>> squeal = simulate_recording(99, fault="squeal", excess_db=25, seconds=3, rate=8000)
    >>> result = wiperqc.inspect(squeal.samples, model, sample_rate=8000)
    >>> sorted({turn.end for turn in result.reversals})
    [0, 1]
    """

    time_s: float
    end: int
    lafmax_db: float


@dataclass(frozen=True)
class GoodRange:
    """The levels that good parts' reversals have at one end. One recording in twenty is beyond each side.

    Attributes
    ----------
    end : int
        As in `ReversalLevel`.
    low_db, high_db : float
        LAFmax, in the result's `level_unit`.

    Examples
    --------
    >>> import wiperqc
    >>> from wiperqc.simulator import simulate_recording
    >>> good = [simulate_recording(seed, seconds=3, rate=8000).samples for seed in range(12)]
    >>> model = wiperqc.train(wiperqc.extract(good, sample_rate=8000, labels=["normal"] * 12))
    >>> squeal = simulate_recording(99, fault="squeal", excess_db=25, seconds=3, rate=8000)
    >>> result = wiperqc.inspect(squeal.samples, model, sample_rate=8000)
    >>> [good.low_db < good.high_db for good in result.reversal_ranges]
    [True, True]
    """

    end: int
    low_db: float
    high_db: float


def reversal_levels(
    reversals: Sequence[Reversal], levels: Levels, offset_s: float, offset_db: float
) -> list[ReversalLevel]:
    """The level of each reversal. `offset_s` is added to their times, and `offset_db` to their levels."""
    return [
        ReversalLevel(round(offset_s + each.time_s, 3), each.end, round(levels.peak_near(each.time_s) + offset_db, 2))
        for each in reversals
    ]


def good_ranges(references: References, group: int, offset_db: float) -> list[GoodRange]:
    """One for each end, or none if most good recordings show no cycle."""
    extremes = references.measures["reversal_db"][references.good_in(group)]
    cyclic = np.sort(extremes[np.isfinite(extremes).all(axis=1)], axis=0)
    if 2 * len(cyclic) <= len(extremes):
        return []
    outside = int(_OUTSIDE_SHARE * len(cyclic))
    ends = zip(cyclic[outside, ::2].tolist(), cyclic[-1 - outside, 1::2].tolist(), strict=True)
    return [
        GoodRange(end, round(low + offset_db, 2), round(high + offset_db, 2)) for end, (low, high) in enumerate(ends)
    ]
