"""How quickly the sound's level changes, and whether its bands change together. None of this depends on the gain."""

from functools import lru_cache

import numpy as np

from wiperqc.acoustics.spectra import BAND_COUNT, quick_size
from wiperqc.features.description import Description
from wiperqc.features.family import Family, extra_columns, ignores_gain, octaves_of

_REGIONS = 8  # Of the spectrum, each with the same number of bands.
_WIDTH = BAND_COUNT // _REGIONS
_RATES, _RATES_BY_REGION = 16, 6  # From 1 Hz to half the frame rate, evenly on a logarithmic scale.
_SHORTEST_FFT = 256  # Frames. A short recording is padded, so that each rate has a bin.
_PAIRS = np.triu_indices(_REGIONS, 1)


def _by_region(description: Description) -> np.ndarray:
    """(regions, frames): the level in dB."""
    level = description.band_levels.by_frame
    return (level.reshape(-1, _WIDTH) @ np.full(_WIDTH, 1 / _WIDTH, np.float32)).reshape(-1, _REGIONS).T


def _modulation(description: Description, rates: int) -> np.ndarray:
    """(rates, regions): the power density of the level's changes around each rate."""
    level = _by_region(description)
    size = quick_size(max(level.shape[1], _SHORTEST_FFT))
    spectrum = np.fft.rfft((level - level.mean(axis=1, keepdims=True)) * np.hanning(level.shape[1]), size)
    return _triangles(size, description.bands.hop_s, rates) @ np.abs(spectrum.T[1:]) ** 2 / level.shape[1]


@lru_cache(maxsize=16)
def _triangles(size: int, hop_s: float, count: int) -> np.ndarray:
    centres, step = np.linspace(0, np.log(0.5 / hop_s), count, retstep=True)
    triangles = np.maximum(1 - np.abs(np.log(np.fft.rfftfreq(size, hop_s)[1:]) - centres[:, None]) / step, 0)
    return triangles / triangles.sum(axis=1, keepdims=True)


def _coupling(description: Description) -> np.ndarray:
    """The correlation between each two regions' changes over two frames, stretched by Fisher's transform."""
    level = _by_region(description)
    change = level[:, 2:] - level[:, :-2]
    change = (change - change.mean(axis=1, keepdims=True)) / (change.std(axis=1, keepdims=True) + 1e-6)
    return np.arctanh(0.99 * (change @ change.T / change.shape[1])[_PAIRS])


FAMILIES = (
    Family(
        name="rhythm",
        columns=extra_columns("rhythm", _RATES),
        compute=lambda description: np.log(_modulation(description, _RATES).mean(axis=1) + 1e-6),
        at_gain=ignores_gain,
        words="rhythm of the whole sound",
        column_words=lambda _: ["slow changes of level"] * (_RATES // 2) + ["quick changes of level"] * (_RATES // 2),
    ),
    Family(
        name="flutter",
        columns=extra_columns("flutter", _RATES_BY_REGION * _REGIONS),
        compute=lambda description: np.log(_modulation(description, _RATES_BY_REGION) + 1e-6),
        at_gain=ignores_gain,
        words="fluctuation of its bands",
        column_words=octaves_of([*range(_WIDTH // 2, BAND_COUNT, _WIDTH)] * _RATES_BY_REGION),
    ),
    Family(
        name="coupling",
        columns=extra_columns("coupling", len(_PAIRS[0])),
        compute=_coupling,
        at_gain=ignores_gain,
        words="way its bands move together",
        column_words=lambda _: ["likeness of the bands' changes"] * len(_PAIRS[0]),
    ),
)
