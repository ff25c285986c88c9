"""Whether what stands out in a wiper's sound belongs to the wipe, or may have strayed in from outside.

A part's own fault lasts throughout, or returns at the same place in the cycle. Speech, a door or a beeper does neither.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from wiperqc.acoustics.cycles import find_cycle
from wiperqc.acoustics.spans import true_spans
from wiperqc.acoustics.spectra import BAND_COUNT, BandSpectrogram, quick_size
from wiperqc.explain.excess import Excess

_LEAST_DEVIATIONS = 2.0
_SHARE_OF_CLEAREST = 1 / 3
_SMOOTHING_S = 0.08  # A squeal's place in the stroke varies by about this much.
_SPEED_SLACK, _OWN_SLACK = 0.08, 0.01
_JITTER_S = 0.03
_MOST_CYCLES_APART = 3  # Further apart, the wipe has drifted.
_LEAST_LIKENESS = 0.25
_CLEAR_PEAK = 0.5  # Of the highest.
_STEADY_SHARE = 0.65  # Of its mean, in the cycle that has least of it.


@dataclass(frozen=True)
class Wipe:
    """A sound's `bands` and their `excess`, with the cycle that was found in it and those of good parts, in seconds."""

    bands: BandSpectrogram
    excess: Excess
    cycle_s: float | None
    good_cycles_s: np.ndarray


def is_stray(wipe: Wipe) -> bool:
    """Whether passing sounds stand out most, and are neither in every cycle alike nor in step with the wipe."""
    excess = wipe.excess
    clearest = excess.passing_deviations.max()
    if clearest <= max(_LEAST_DEVIATIONS, excess.lasting_deviations.max()) or not len(wipe.good_cycles_s):
        return False
    clear = excess.passing_deviations > max(_LEAST_DEVIATIONS, _SHARE_OF_CLEAREST * clearest)
    shortest_s, longest_s = _cycle_range(wipe, clear)
    likeness, lags_s = _likeness(excess.passing_db * clear, wipe.bands.hop_s), np.arange(len(clear)) * wipe.bands.hop_s

    def is_near(lag_s: np.ndarray, cycles: np.ndarray) -> np.ndarray:
        earliest_s, latest_s = cycles[:, None] * shortest_s - _JITTER_S, cycles[:, None] * longest_s + _JITTER_S
        return ((lag_s >= earliest_s) & (lag_s <= latest_s)).any(axis=0)

    repeats = likeness * (np.minimum.accumulate(likeness) <= 0) * (lags_s < (_MOST_CYCLES_APART + 0.2) * longest_s)
    if repeats.max() > _LEAST_LIKENESS:  # It has a rhythm, which is the wipe's or its own.
        # A rhythm that is only close to the wipe's slips out of step over several cycles.
        peaks = [
            start + repeats[start:stop].argmax() for start, stop in true_spans(repeats > _CLEAR_PEAK * repeats.max())
        ]
        cycles = np.arange(1, _MOST_CYCLES_APART + 1)
        is_in_step = is_near(lags_s[peaks], np.r_[cycles - 0.5, cycles]).all()
        return not (is_in_step and repeats[is_near(lags_s, cycles)].max(initial=0) > _LEAST_LIKENESS / 2)
    pieces = np.array_split(excess.passing_db.clip(min=0) * clear.any(axis=0), max(int(lags_s[-1] / longest_s), 2))
    by_cycle = np.array([piece.mean(axis=0) for piece in pieces])
    return bool(by_cycle.min(axis=0).sum() < _STEADY_SHARE * by_cycle.mean(axis=0).sum())


def _cycle_range(wipe: Wipe, clear: np.ndarray) -> np.ndarray:
    """In seconds. A beeper can mislead the finder, so the bands without `clear` excess are asked first."""
    usual_s = np.quantile(wipe.good_cycles_s, (0.05, 0.95)) * [1 - _SPEED_SLACK, 1 + _SPEED_SLACK]
    power, is_raised = wipe.bands.power, np.convolve(clear[:, :BAND_COUNT].any(axis=0), np.ones(3), "same") > 0
    for cycle_s in find_cycle(replace(wipe.bands, power=np.where(is_raised, power.min(axis=0), power))), wipe.cycle_s:
        if cycle_s and usual_s[0] <= cycle_s <= usual_s[1]:
            return np.multiply(cycle_s, [1 - _OWN_SLACK, 1 + _OWN_SLACK])
    return usual_s


def _likeness(excess_db: np.ndarray, hop_s: float) -> np.ndarray:
    """The autocorrelation of (frames, meters), by lag."""
    reach = round(_SMOOTHING_S / hop_s / 2)
    spread = sliding_window_view(np.pad(excess_db, ((reach, reach), (0, 0))), 2 * reach + 1, axis=0).max(axis=2)
    size = quick_size(2 * len(spread))
    power = np.square(np.abs(np.fft.rfft(spread - spread.mean(axis=0), size, axis=0))).sum(axis=1)
    products = np.fft.irfft(power, size)[: len(spread)]
    return products / (products[0] + 1e-9)
