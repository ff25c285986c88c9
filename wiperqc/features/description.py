"""A recording's frames, from which every descriptor is computed."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from wiperqc.acoustics.cycles import find_cycle
from wiperqc.acoustics.levels import HOP, Levels, levels_from_frames
from wiperqc.acoustics.reversals import Reversal, find_reversals
from wiperqc.acoustics.spectra import BandSpectrogram, band_spectrogram
from wiperqc.features.band_levels import BandLevels
from wiperqc.features.banks import FilterBanks
from wiperqc.features.tracks import A_WEIGHTED, frame_tracks

_EDGE_FRAMES = 2  # At each end, these reach past the sound.
_FEWEST_BAND_FRAMES = 10


@dataclass(frozen=True)
class Description:
    """A recording's frames. What is pooled from them is computed when it is first asked for.

    Attributes
    ----------
    rate : int
        The analysis rate in Hz.
    tracks : ndarray of shape (frames, tracks)
        The result of `frame_tracks`.
    bands : BandSpectrogram
        The power in 48 bands, in frames of about 32 ms.
    """

    rate: int
    tracks: np.ndarray
    bands: BandSpectrogram

    @cached_property
    def band_levels(self) -> BandLevels:
        """The band spectrogram in dB, with the statistics that families share."""
        return BandLevels(self.bands)

    @cached_property
    def levels(self) -> Levels:
        """The A-weighted levels."""
        return levels_from_frames(self.tracks[:, A_WEIGHTED], self.rate)

    @cached_property
    def cycle_s(self) -> float | None:
        """The period of the wipe in seconds, or None if the sound has no cycle."""
        return find_cycle(self.bands)

    @cached_property
    def reversals(self) -> list[Reversal]:
        """The moments at which the blade turns. A sound without a cycle has none."""
        return find_reversals(self.bands, self.cycle_s) if self.cycle_s else []


def describe(samples: np.ndarray, rate: int, banks: FilterBanks) -> Description:
    """Cut mono float32 `samples` at `rate` Hz into frames, with the filter `banks` of that rate."""
    return Description(rate, frame_tracks(samples, rate, banks), band_spectrogram(samples, rate))


def excerpt(whole: Description, samples: np.ndarray, start: int, stop: int, banks: FilterBanks) -> Description:
    """Describe `samples[start:stop]` as a recording of its own, reusing all frames of `whole` but those at its ends.

    `start` is rounded down to a frame.
    """
    rate, first, count = whole.rate, start // HOP, (stop - start) // HOP
    if count < 4 * _EDGE_FRAMES:
        return whole
    piece = samples[first * HOP :][: stop - start]
    tracks = whole.tracks[first : first + count + 1].copy()
    if first:
        tracks[:_EDGE_FRAMES] = frame_tracks(piece[: 2 * _EDGE_FRAMES * HOP], rate, banks)[:_EDGE_FRAMES]
    tracks[-_EDGE_FRAMES:] = frame_tracks(piece[(count - 2 * _EDGE_FRAMES) * HOP :], rate, banks)[-_EDGE_FRAMES:]
    first_band, band_count = (round(frames * HOP / rate / whole.bands.hop_s) for frames in (first, count))
    power = whole.bands.power[first_band:][: max(band_count + 1, _FEWEST_BAND_FRAMES)]
    return Description(rate, tracks, replace(whole.bands, power=power))
