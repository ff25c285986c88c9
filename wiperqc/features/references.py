"""What training keeps of a recording besides its features: the measures that new recordings are compared with."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from wiperqc.acoustics.reversals import Reversal
from wiperqc.acoustics.spectra import BAND_COUNT, WIDE_BANDS, BandSpectrogram, decibels
from wiperqc.features.description import Description
from wiperqc.features.tracks import MEL, RMS

METER_COUNT = BAND_COUNT + WIDE_BANDS.shape[1]
TURN_BEFORE_S, TURN_AFTER_S = 0.06, 0.16

# Name: number of values. A table has them as `ref_name`, or `ref_name_00` and so on.
REFERENCE_WIDTHS = {
    "level_db": 1,
    "top_band_db": 1,
    "cycle_s": 1,
    "laeq_db": 1,
    "lafmax_db": 1,
    "reversal_db": 4,  # The lowest and highest LAFmax at end 0, then at end 1.
    "lasting_db": BAND_COUNT,
    "ceiling_db": METER_COUNT,  # The highest reading of each of the `meter_powers`.
    "stroke_ceiling_db": METER_COUNT,  # The same away from reversals.
}
_LASTING_SHARE = 0.7
_TOP_MEL_BANDS = slice(MEL.stop - 8, MEL.stop - 4)  # The highest that every resampler leaves alone.


def level_db(description: Description) -> float:
    """The median level, which follows the gain and ignores a loud event."""
    return float(decibels(np.sort(description.tracks[:, RMS])[len(description.tracks) // 2] ** 2))


def top_band_db(description: Description) -> float:
    """The usual level at the top of the band, in dB from the whole level. Lossy codecs drop that band."""
    return float(decibels(description.tracks[:, _TOP_MEL_BANDS]).mean(axis=0).min()) - level_db(description)


def lasting_db(bands: BandSpectrogram) -> np.ndarray:
    """The level that each band exceeds for most of the time, which only a lasting sound can raise."""
    power = np.sort(np.ascontiguousarray(bands.power[::2].T))
    return decibels(power[:, int((1 - _LASTING_SHARE) * power.shape[1])])


def meter_powers(bands: BandSpectrogram) -> np.ndarray:
    """(frames, METER_COUNT): every band over five frames, which suits tones, then wide bands over two, for clicks."""
    # The end frames are left out, as a sound that is cut off there looks like a click.
    power = bands.power[1:-1].take(np.arange(-3, len(bands.power) + 1), axis=0, mode="clip")
    pairs = power[1:] + power[:-1]
    return np.hstack([(pairs[:-3] + pairs[2:-1] + power[4:]) * 0.2, pairs[1:-2] @ (WIDE_BANDS / 2)])


def within_strokes(bands: BandSpectrogram, reversals: Sequence[Reversal]) -> np.ndarray:
    """Which frames are clear of the reversals. The recording's ends are not, as they can hold part of one."""
    clear = np.full(len(bands.power), bool(reversals))
    for time_s in (0, *(reversal.time_s for reversal in reversals), bands.duration_s):
        first, last = (
            max(round(edge_s / bands.hop_s), 0) for edge_s in (time_s - TURN_BEFORE_S, time_s + TURN_AFTER_S)
        )
        clear[first : last + 1] = False
    return clear


def _reversal_extremes(description: Description, reversals: Sequence[Reversal]) -> list[float]:
    extremes = []
    for end in (0, 1):
        levels = [description.levels.peak_near(reversal.time_s) for reversal in reversals if reversal.end == end]
        extremes += [min(levels, default=np.nan), max(levels, default=np.nan)]
    return extremes


def reference_values(description: Description) -> np.ndarray:
    """The values of REFERENCE_WIDTHS, in order. NaN stands for a measure that does not apply."""
    levels, bands, reversals = description.levels, description.bands, description.reversals
    meters, clear = meter_powers(bands), within_strokes(bands, reversals)
    values: list[ArrayLike] = [
        level_db(description),
        top_band_db(description),
        description.cycle_s or np.nan,
        levels.laeq_db,
        levels.lafmax_db,
        _reversal_extremes(description, reversals),
        lasting_db(bands),
        decibels(meters.max(axis=0)),
        decibels((meters[clear] if clear.any() else meters).max(axis=0)),
    ]
    return np.hstack(values, dtype=np.float32)


def reference_measures(description: Description) -> dict[str, np.ndarray]:
    """The `reference_values` by name, each as (1, width)."""
    values = np.split(reference_values(description)[None], np.cumsum([*REFERENCE_WIDTHS.values()])[:-1], axis=1)
    return dict(zip(REFERENCE_WIDTHS, values, strict=True))
