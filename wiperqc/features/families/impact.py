"""The spectrum of the sharpest transients, in dB. Steady background noise hardly touches it."""

import numpy as np

from wiperqc.acoustics.spectra import BAND_COUNT
from wiperqc.features.band_levels import PEAK_SHARE, by_rank, toward_the_top
from wiperqc.features.description import Description
from wiperqc.features.family import Family, extra_columns, follows_gain, octaves_of

_TRANSIENT_FRAMES = 3


def _impact(description: Description) -> np.ndarray:
    level, gap = description.band_levels.by_frame, _TRANSIENT_FRAMES
    above_both_sides = level[gap:-gap] - np.maximum(level[: -2 * gap], level[2 * gap :])
    sharpness = above_both_sides.clip(min=0) @ np.ones(BAND_COUNT, np.float32)
    return by_rank(sharpness, toward_the_top(len(sharpness), PEAK_SHARE)) @ level[gap:-gap]


FAMILIES = (
    Family(
        name="impact",
        columns=extra_columns("impact", BAND_COUNT),
        compute=_impact,
        at_gain=follows_gain,
        words="spectrum of its sharpest impacts",
        column_words=octaves_of(range(BAND_COUNT)),
    ),
)
