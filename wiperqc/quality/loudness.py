"""Zwicker's stationary loudness in a free field (ISO 532-1), and the sharpness that follows from it (DIN 45692).

Third octaves are gathered into 20 critical bands, each with a core loudness. A loud band also masks those above it,
along a slope. The loudness in sone is the area under that pattern, over the scale from 0 to 24 Bark.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit

from wiperqc.acoustics.levels import REFERENCE_PASCALS
from wiperqc.quality import loudness_tables as tables

THIRD_OCTAVES, CORES = len(tables.CRITICAL_BANDS), len(tables.QUIET_DB)
BARKS = np.arange(1, 241) / 10
MOST_CORNERS = 400
_LOW_GAINS = 10 ** (tables.LOW_CORRECTIONS_DB / 10)
_LOW_TOPS = REFERENCE_PASCALS**2 * 10 ** ((tables.RANGE_TOPS_DB[:, None] - tables.LOW_CORRECTIONS_DB) / 10)
_OVER_QUIET = 10 ** (-(tables.EAR_DB + tables.QUIET_DB) / 10) / REFERENCE_PASCALS**2
_WIDTH_GAINS = 10 ** (-tables.WIDTH_DB / 10)
_SCALES = 0.0635 * 10 ** (0.025 * tables.QUIET_DB)
_BANDS, _TOPS, _FLOORS, _SLOPES = tables.CRITICAL_BANDS, tables.TOPS_BARK, tables.SLOPE_FLOORS, tables.SLOPES


@dataclass(frozen=True)
class Loudness:
    """The total in `sone`, and the `specific` loudness in sone per Bark at each of `BARKS`."""

    sone: float
    specific: np.ndarray

    @property
    def sharpness_acum(self) -> float:
        """The centre of the pattern, in which all above 15.8 Bark weighs more. 0 for what cannot be heard."""
        weights = 0.15 * np.exp(0.42 * np.maximum(BARKS - 15.8, 0)) + 0.85
        return float(0.11 * np.sum(self.specific * weights * BARKS) * BARKS[0] / self.sone) if self.sone else 0.0


def stationary_loudness(third_octaves: np.ndarray) -> Loudness:
    """From the mean square pressure in each third octave from 25 Hz up, in pascals squared."""
    cores, corners = np.empty(CORES), np.empty((MOST_CORNERS, 2))
    core_loudness(third_octaves[:THIRD_OCTAVES].astype(float), cores)
    sone, count = masked_area(cores, corners)
    # The pattern steps up at a band's lower edge, which belongs to the band below.
    return Loudness(sone, np.interp(BARKS - 1e-6, corners[:count, 0], corners[:count, 1]))


@njit(cache=True, fastmath=True, error_model="numpy")
def core_loudness(powers: np.ndarray, cores: np.ndarray) -> None:
    """Fill `cores` with each critical band's specific loudness, from the third octaves' `powers`."""
    cores[:] = 0
    for third in range(THIRD_OCTAVES):
        gain = 1.0
        if third < _LOW_TOPS.shape[1]:
            level = 0
            while level < len(_LOW_TOPS) - 1 and powers[third] > _LOW_TOPS[level, third]:
                level += 1
            gain = _LOW_GAINS[level, third]
        cores[_BANDS[third]] += gain * powers[third]
    for band in range(CORES):
        excitation = cores[band] * _OVER_QUIET[band]
        loudness = _SCALES[band] * (np.sqrt(np.sqrt(0.75 + 0.25 * excitation * _WIDTH_GAINS[band])) - 1)
        cores[band] = max(loudness, 0) if excitation > 1 else 0
    cores[0] *= min(0.4 + 0.32 * cores[0] ** 0.2, 1)  # The threshold falls steeply within the lowest band.


@njit(cache=True, fastmath=True, error_model="numpy")
def masked_area(cores: np.ndarray, corners: np.ndarray) -> tuple[float, int]:
    """The area under the pattern of the `cores` and their slopes, and how many (Bark, height) `corners` it wrote."""
    area, bark, height, count, step = 0.0, 0.0, 0.0, 0, 0
    for band in range(CORES + 1):
        core, top = cores[band] if band < CORES else 0.0, _TOPS[band]
        while height > core and bark < top:
            while height <= _FLOORS[step]:
                step += 1
            slope, floor = _SLOPES[step, min(band, _SLOPES.shape[1]) - 1], max(_FLOORS[step], core)
            end, lower = bark + (height - floor) / slope, floor
            if end > top:
                end, lower = top, height - (top - bark) * slope
            area += (end - bark) * (height + lower) / 2
            bark, height = end, lower
            corners[count, 0], corners[count, 1] = bark, height
            count += 1
        if bark < top:
            area += (top - bark) * core
            corners[count, 0], corners[count + 1, 0] = bark, top
            corners[count, 1] = corners[count + 1, 1] = core
            bark, height, count, step = top, core, count + 2, 0
    return area, count
