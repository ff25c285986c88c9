"""The peak level below 500 Hz, where reversal noise lies, and the steady levels that predict it. All are in dB."""

import numpy as np

from wiperqc.acoustics.reversals import THUMP_BELOW_HZ
from wiperqc.acoustics.spectra import BAND_COUNT, decibels
from wiperqc.features.description import Description
from wiperqc.features.family import Family, extra_columns, follows_gain, octaves_of

_STEADY_BANDS = 8
_WIDTH = BAND_COUNT // _STEADY_BANDS


def _thump(description: Description) -> np.ndarray:
    low_peaks = description.band_levels.peak[description.bands.centres_hz < THUMP_BELOW_HZ]
    return decibels(np.sum(10 ** (low_peaks / 10)))


def _steady(description: Description) -> np.ndarray:
    ranked = description.band_levels.ranked
    return ranked[:, ranked.shape[1] // 2].reshape(_STEADY_BANDS, _WIDTH).mean(axis=1)


FAMILIES = (
    Family(
        name="thump",
        columns=extra_columns("thump", 1),
        compute=_thump,
        at_gain=follows_gain,
        words="thump level",
        column_words=lambda _: ["thump level"],
        is_view=False,
    ),
    Family(
        name="steady",
        columns=extra_columns("steady", _STEADY_BANDS),
        compute=_steady,
        at_gain=follows_gain,
        words="steady levels",
        column_words=octaves_of(range(_WIDTH // 2, BAND_COUNT, _WIDTH)),
        is_view=False,
    ),
)
