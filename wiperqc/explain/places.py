"""A place in time and frequency that a score can be blamed on, and the recording with such places undone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wiperqc.acoustics.spectra import band_frame_size, hann


@dataclass(frozen=True)
class Place:
    """Where a recording differs from good parts.

    Attributes
    ----------
    start_s, end_s : float
        In seconds from the start of the file.
    low_hz, high_hz : float
        The edges of its band.
    excess_db : float
        How far it stands above good parts there. It is negative where sound is missing.

    Examples
    --------
    >>> Place(1.0, 1.2, 2000, 2450, 9.0).overlaps(Place(0.0, 6.0, 2400, 3000, -4.0))
    True
    """

    start_s: float
    end_s: float
    low_hz: float
    high_hz: float
    excess_db: float

    def overlaps(self, other: Place) -> bool:
        """Whether the two share some band at some time."""
        shares_band = self.low_hz < other.high_hz and other.low_hz < self.high_hz
        return shares_band and self.start_s < other.end_s and other.start_s < self.end_s


def undone(samples: np.ndarray, rate: int, start_s: float, places: Sequence[Place]) -> np.ndarray:
    """The `samples`, which begin at `start_s`, with each place turned down or up by its excess."""
    size = band_frame_size(rate)
    hop, window = size // 2, np.sqrt(hann(size))
    halves = np.pad(samples, (hop, hop + -len(samples) % hop)).reshape(-1, hop)
    gains = np.ones((len(halves) - 1, hop + 1), np.float32)
    for place in places:
        first, last = (round((time_s - start_s) * rate / hop) for time_s in (place.start_s, place.end_s))
        low, high = (round(hz * size / rate) for hz in (place.low_hz, place.high_hz))
        gains[max(first, 0) : max(last + 1, 0), low : high + 1] = 10 ** (-place.excess_db / 20)
    changed = np.flatnonzero((gains != 1).any(axis=1))
    spectra = np.fft.rfft(np.hstack([halves[changed], halves[changed + 1]]) * window, norm="ortho")
    changes = np.fft.irfft(spectra * (gains[changed] - 1), norm="ortho") * window
    halves[changed] += changes[:, :hop]
    halves[changed + 1] += changes[:, hop:]
    return halves.ravel()[hop : hop + len(samples)]


def rounded_hz(hz: float) -> float:
    """With no more figures than the bands can tell.

    >>> rounded_hz(437.2), rounded_hz(2816.0)
    (440.0, 2820.0)
    """
    return float(f"{hz:.2g}" if hz < 1000 else f"{hz:.3g}")
