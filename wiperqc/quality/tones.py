"""The tone-to-noise ratio of ECMA-418-1: a tone's power over that of the noise in the critical band around it."""

from dataclasses import dataclass

import numpy as np

from wiperqc.acoustics.spans import true_spans
from wiperqc.acoustics.spectra import USABLE_BAND, decibels, magnitude_blocks, quick_size

LOWEST_HZ, HIGHEST_HZ = 89.1, 11_200
_RESOLUTION_HZ = 1.0
_FEWEST_FRAMES = 8  # With fewer, noise alone has peaks like tones.
_MAIN_LOBE = 2  # Bins on each side of a tone.
_WIDEST_TONE = 0.15  # Of the critical band.
_SKIRT_RATIO, _TONE_RATIO = 2.0, 4.0  # Over the noise's median in a bin.
_MOST_TRIED = 30


@dataclass(frozen=True)
class Tone:
    """A tone at `hz`, whose tone-to-noise ratio is `ratio_db`."""

    hz: float
    ratio_db: float

    @property
    def is_prominent(self) -> bool:
        """Whether it meets the standard's criterion, which is 8 dB from 1 kHz up and more below."""
        return bool(self.ratio_db >= 8 + 8.33 * max(np.log10(1000 / self.hz), 0))


def clearest_tone(samples: np.ndarray, rate: int) -> Tone:
    """The tone with the highest ratio. In a sound without tones that is some peak, with a ratio far below 0 dB.

    >>> sound = np.random.default_rng(0).normal(0, 1, 160_000) + np.sin(2 * np.pi * 2000 * np.arange(160_000) / 16_000)
    >>> tone = clearest_tone(sound.astype(np.float32), 16_000)
    >>> round(tone.hz), round(tone.ratio_db), tone.is_prominent
    (2000, 11, True)
    """
    size = quick_size(min(round(rate / _RESOLUTION_HZ / 1.5), 2 * len(samples) // _FEWEST_FRAMES))
    # The outermost frames reach past the sound, and would smear each tone.
    last, power = len(samples) // (size // 2) - 1, np.zeros(size // 2 + 1)
    for frames, magnitudes in magnitude_blocks(samples, size, size // 2):
        power += np.square(magnitudes[max(1 - frames.start, 0) : max(last + 1 - frames.start, 0)]).sum(axis=0)
    hz, below = np.fft.rfftfreq(size, 1 / rate), np.r_[0, np.cumsum(power)]
    in_range = (hz[1:-1] >= LOWEST_HZ) & (hz[1:-1] <= min(HIGHEST_HZ, USABLE_BAND * rate / 2))
    peaks = 1 + np.flatnonzero(in_range & (power[1:-1] >= power[:-2]) & (power[1:-1] >= power[2:]))
    if not len(peaks):
        return Tone(LOWEST_HZ, float(decibels(np.zeros(()))))
    low, high = np.searchsorted(hz, _critical_band(hz[peaks]))
    shares = (below[peaks + 2] - below[peaks - 1]) / (below[high] - below[low] + 1e-30)
    tried = peaks[np.argsort(-shares)[:_MOST_TRIED]]
    return max((_tone(hz, power, peak) for peak in tried), key=lambda tone: tone.ratio_db)


def _critical_band(hz: np.ndarray) -> np.ndarray:
    """Its two edges: arithmetically centred up to 500 Hz, and geometrically above."""
    width = 25 + 75 * (1 + 1.4 * np.square(hz / 1000)) ** 0.69
    low = np.where(hz <= 500, hz, np.hypot(width / 2, hz)) - width / 2
    return np.array([low, low + width])


def _tone(hz: np.ndarray, power: np.ndarray, peak: int) -> Tone:
    """A second tone counts with the first if it is too near to be heard apart, and otherwise not as noise."""
    edges_hz = _critical_band(hz[peak])
    low, high = np.searchsorted(hz, edges_hz)
    band, places, noise = power[low:high], np.arange(low, high), np.median(power[low:high])
    widest = max(_WIDEST_TONE * len(band), 2 * _MAIN_LOBE + 1)
    proximity_hz = 21 * 10 ** (1.2 * abs(np.log10(hz[peak] / 212)) ** 1.8) if hz[peak] < 1000 else np.inf
    own = np.abs(places - peak) <= min(_MAIN_LOBE, len(band) // 4)
    others = np.zeros(len(band), bool)
    for start, stop in true_spans(band > _SKIRT_RATIO * noise):
        top = start + band[start:stop].argmax()
        run = (places >= low + start) & (places < low + stop) & (np.abs(places - low - top) <= widest / 2)
        if start <= peak - low < stop:
            own |= run
        elif band[top] > _TONE_RATIO * noise and stop - start <= widest:
            (own if abs(hz[low + top] - hz[peak]) < proximity_hz else others)[run] = True
    rest = band[~own & ~others]
    noise_power = (rest.mean() if len(rest) else noise) * np.ptp(edges_hz) / hz[1]
    return Tone(float(hz[peak]), float(decibels(band[own].sum() / (noise_power + 1e-30))))
