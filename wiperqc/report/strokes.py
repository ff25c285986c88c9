"""The strokes of two recordings, numbered alike, so that a player can go from one to the same place in the other."""

from collections.abc import Sequence

import numpy as np

from wiperqc.acoustics.reversals import Reversal

_CLEARLY_UNEVEN = 0.02  # By this share, the two strokes of a cycle differ in length beyond the error of timing them.


def ends_are_swapped(own: Sequence[Reversal], other: Sequence[Reversal]) -> bool:
    """Whether end 0 of the one is end 1 of the other.

    The ends are numbered by their thumps, which a fault can reverse. The linkage makes one stroke take longer than
    the other, which no noise changes.
    """
    return _unevenness(own) * _unevenness(other) < -(_CLEARLY_UNEVEN**2)


def strokes(reversals: Sequence[Reversal]) -> list[tuple[int, float, float]]:
    """The end that each stroke leaves, and when it starts and stops. One more cycle is added on each side."""
    if len(reversals) < 2:
        return []
    times_s = np.array([reversal.time_s for reversal in reversals])
    cycle_s = np.median(times_s[2:] - times_s[:-2]) if len(times_s) > 2 else 2 * np.ptp(times_s)
    edges_s = np.r_[times_s[:2] - cycle_s, times_s, times_s[-2:] + cycle_s].round(3).tolist()
    return [((reversals[0].end + n) % 2, edges_s[n], edges_s[n + 1]) for n in range(len(edges_s) - 1)]


def _unevenness(reversals: Sequence[Reversal]) -> float:
    """The logarithm of how much longer the strokes from end 0 are than the others."""
    if len(reversals) < 3:
        return 0.0
    lengths_s, ends = np.diff([each.time_s for each in reversals]), np.array([each.end for each in reversals[:-1]])
    return float(np.log(np.median(lengths_s[ends == 0]) / np.median(lengths_s[ends == 1])))
