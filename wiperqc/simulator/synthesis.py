"""Building blocks of sound. A sound is the same at every sample rate, less what lies above half the rate."""

from collections.abc import Callable

import numpy as np
import scipy.fft

AUDIBLE_HZ = np.geomspace(10, 20_000, 400)
USABLE_SHARE_OF_RATE = 0.45


def amplitude(level_db: float | np.ndarray) -> np.ndarray:
    """The factor on samples that changes their level by `level_db`."""
    return np.power(10, level_db / 20, dtype=np.float32)


def hump(hz: np.ndarray, centre_hz: float, quality: float) -> np.ndarray:
    """A resonance's power response, 1 at its centre."""
    return 1 / (1 + (quality * (hz / centre_hz - centre_hz / hz)) ** 2)


def noise(density: Callable[[np.ndarray], np.ndarray], count: int, rate: int, rng: np.random.Generator) -> np.ndarray:
    """Gaussian noise with the given spectral shape and an RMS of 1 over the audible band."""
    shape = density(AUDIBLE_HZ)
    shape = shape / np.trapezoid(shape, AUDIBLE_HZ)
    size = scipy.fft.next_fast_len(count, real=True)
    gains = np.interp(scipy.fft.rfftfreq(size, 1 / rate), AUDIBLE_HZ, np.sqrt(shape * rate * size / 4), left=0)
    spectrum = rng.standard_normal(2 * len(gains), dtype=np.float32).view(np.complex64)
    return scipy.fft.irfft(spectrum * gains.astype(np.float32), size)[:count]


def wander(count: int, rate: int, changes_per_s: float, rng: np.random.Generator) -> np.ndarray:
    """A slow random curve with a deviation of about 1."""
    knots = rng.standard_normal(int(count / rate * changes_per_s) + 2)
    return np.interp(np.arange(count) * (changes_per_s / rate), np.arange(len(knots)), knots).astype(np.float32)


def tones(turns: np.ndarray, orders: np.ndarray, levels_db: np.ndarray, rate: int) -> np.ndarray:
    """Multiples of one phase, which is counted in turns. Those that would alias are left out."""
    angle = (2 * np.pi * (turns % 1)).astype(np.float32)
    audible = orders * np.diff(turns).max() < USABLE_SHARE_OF_RATE
    total = np.zeros_like(angle)
    for order, level_db in zip(orders[audible].tolist(), levels_db[audible], strict=True):
        total += amplitude(level_db + 3) * np.sin(order * angle + order**2)
    return total


def ring(modes_hz: np.ndarray, modes_db: np.ndarray, decay_s: float, rate: int) -> np.ndarray:
    """A structure's answer to one blow, with an RMS of 1 over its first two decay times."""
    times = np.arange(round(8 * decay_s * rate)) / rate
    decays = decay_s * np.sqrt(modes_hz.mean() / modes_hz)
    modes = np.sin(2 * np.pi * np.outer(times, modes_hz)) * np.exp(-np.outer(times, 1 / decays))
    sound = modes @ amplitude(modes_db) * -np.expm1(-times / (0.1 * decay_s))
    return sound / np.sqrt(np.mean(sound[: len(sound) // 4] ** 2))


def fade(count: int, share: float) -> np.ndarray:
    """An envelope that takes `share` of its length to rise, and the same to fall."""
    position = np.linspace(0, 1, count)
    return np.sin(np.pi / 2 * np.minimum(np.minimum(position, 1 - position) / share, 1)) ** 2


def mix_in(samples: np.ndarray, sound: np.ndarray, start_s: float, rate: int) -> None:
    """Add whatever part of `sound` falls within `samples`."""
    start = round(start_s * rate)
    first, last = max(start, 0), min(start + len(sound), len(samples))
    if first < last:
        samples[first:last] += sound[first - start : last - start]
