"""The mean power spectrum of a whole sound, and the levels in third octaves and motor orders that follow from it."""

from dataclasses import dataclass

import numpy as np

from wiperqc.acoustics.spectra import USABLE_BAND, hann, quick_size

# The bands of IEC 61260-1 in base ten, by their nominal frequencies.
# fmt: off
THIRD_OCTAVES_HZ = (
    25, 31.5, 40, 50, 63, 80, 100, 125, 160, 200, 250, 315, 400, 500, 630, 800,
    1000, 1250, 1600, 2000, 2500, 3150, 4000, 5000, 6300, 8000, 10_000, 12_500, 16_000, 20_000,
)
# fmt: on
MIDBANDS_HZ = 1000 * 10 ** (np.arange(-16, 14) / 10)
EDGE_RATIOS = 10 ** np.array([-0.05, 0.05])
# The low-pass prototype of the filters that ISO 532-1 specifies. They are 20 dB down at the next midband.
PROTOTYPE_POLES = np.array([-0.8694, -0.4347 + 0.848j, -0.4347 - 0.848j])
HIGHEST_ORDER = 100
_ORDER_SLACK = 0.04  # The motor slows by about this much on either side of its mean, within each stroke.
_FRAME_S = 2.0  # The narrowest band is 6 Hz wide.


@dataclass(frozen=True)
class PowerSpectrum:
    """The `power` at each of the evenly spaced frequencies `hz`. It sums to the sound's mean square."""

    hz: np.ndarray
    power: np.ndarray

    def third_octaves(self) -> np.ndarray:
        """The mean square in each of `THIRD_OCTAVES_HZ`, also in those that the rate cuts off."""
        hz = np.maximum(self.hz, 1e-3).astype(np.float32)
        real, paired = -PROTOTYPE_POLES[0].real, PROTOTYPE_POLES[1]
        powers = []
        for midband in MIDBANDS_HZ.tolist():
            detuning = np.square((hz / midband - midband / hz) / float(np.ptp(EDGE_RATIOS))).clip(max=1e10)
            pair = np.square(detuning - float(abs(paired)) ** 2) + 4 * float(paired.real) ** 2 * detuning
            powers.append(self.power @ ((real * abs(paired) ** 2) ** 2 / ((detuning + float(real) ** 2) * pair)))
        return np.array(powers, float)

    def orders(self, shaft_hz: float) -> np.ndarray:
        """The mean square within half an order of each order from 1, or within 4% where that is more."""
        orders = np.arange(1, HIGHEST_ORDER + 1)
        reach = np.maximum(0.5, _ORDER_SLACK * orders)
        edges_hz = shaft_hz * np.array([orders - reach, orders + reach])
        below = np.interp(edges_hz, self.hz + self.hz[1] / 2, np.cumsum(self.power, dtype=float))
        return (below[1] - below[0])[edges_hz[1] < USABLE_BAND * self.hz[-1]]


def third_octave_count(rate: int) -> int:
    """How many third octaves, from the lowest, lie whole below half of this rate."""
    return int(np.sum(MIDBANDS_HZ * EDGE_RATIOS[1] <= rate / 2))


def power_spectrum(samples: np.ndarray, rate: int) -> PowerSpectrum:
    """That of mono float32 `samples` at `rate` Hz, in which every sample counts alike, as in a meter.

    >>> tone = np.sqrt(2) * np.sin(2 * np.pi * 1000 * np.arange(48_000) / 48_000, dtype=np.float32)
    >>> round(float(power_spectrum(tone, 48_000).third_octaves()[THIRD_OCTAVES_HZ.index(1000)]), 2)
    1.0
    """
    hop = quick_size(round(_FRAME_S * rate / 2))
    window = np.sin(np.pi / 2 * hann(2 * hop))  # The squares of two that overlap by half sum to 1.
    power = np.zeros(hop + 1)
    for start in range(-hop, len(samples), hop):
        piece = samples[max(start, 0) : start + 2 * hop]
        frame = np.pad(piece, (max(-start, 0), 2 * hop - len(piece) - max(-start, 0)))
        power += np.square(np.abs(np.fft.rfft(frame * window, norm="ortho")))
    power[1:-1] *= 2
    return PowerSpectrum(np.fft.rfftfreq(2 * hop, 1 / rate), (power / len(samples)).astype(np.float32))
