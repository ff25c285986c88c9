"""What an ambient microphone tells about sound from outside.

That microphone hears the part too, but less than the part's own does. So a sound of the part can never rise further
above its quiet moments there than at the part, and a sound that does so came from outside. Gains play no role.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from wiperqc.acoustics.spans import true_spans
from wiperqc.acoustics.spectra import BAND_COUNT, WIDE_BANDS, BandSpectrogram, band_spectrogram, decibels
from wiperqc.audio.reader import Recording

NEARER_DB = 4.0  # By which a sound from outside rises further in the room than at the part.
_QUIET_QUANTILE = 0.1
_DEAD_DB = -130.0
_LEAST_RISE_DB = 8.0  # Steady noise swells by less.
_SMOOTHING_S, _ECHO_S = 0.05, 0.15
_BEFORE_S, _AFTER_S, _SHORTEST_GAP_S = 0.05, 0.1, 0.25
_REGIONS = np.repeat(np.eye(BAND_COUNT // 4, dtype=np.float32), 4, axis=0)


@dataclass(frozen=True)
class Ambience:
    """The room during one phase.

    Attributes
    ----------
    spans_s : ndarray of shape (spans, 2)
        When sound came from outside, in seconds from the start of the file.
    quiet_db : ndarray of shape (wide bands,)
        The room's level in its quiet moments.
    outside : ndarray of shape (frames, bands)
        The places of the part's spectrogram at or next to which sound came from outside.
    """

    spans_s: np.ndarray
    quiet_db: np.ndarray
    outside: np.ndarray

    @property
    def is_live(self) -> bool:
        """Whether the microphone gave any signal at all."""
        return bool(self.outside.any() or self.quiet_db.max() > _DEAD_DB)


def find_ambience(part: Recording, room: Recording) -> Ambience:
    """Compare the `part`'s microphone with that in the `room`, which covers at least the same time."""
    heard = room.between(part.offset_s, part.offset_s + part.duration_s).samples
    heard = np.pad(heard - heard.mean(), (0, max(len(part.samples) - len(heard), 0)))[: len(part.samples)]
    own, ambient = band_spectrogram(part.samples, part.rate), band_spectrogram(heard, part.rate)
    hop_s, rise_db = own.hop_s, _rise_db(ambient)
    # The part's own sound reaches the room late, and rings on there, and the room favours some frequencies.
    echo = round(_ECHO_S / hop_s)
    own_db = _highest_near(_rise_db(own), echo, 1)
    outside = (rise_db > _LEAST_RISE_DB) & (rise_db > own_db + NEARER_DB)

    # A sound that is clear at its height is followed down to where it fades.
    runs = true_spans(outside.any(axis=1) | ((rise_db > _LEAST_RISE_DB) & (rise_db > own_db)).any(axis=1))
    disturbed = np.zeros(len(outside), bool)
    for start, stop in runs:
        if outside[start:stop].any():
            disturbed[max(start - round(_BEFORE_S / hop_s), 0) : stop + round(_AFTER_S / hop_s)] = True
    for start, stop in true_spans(~disturbed) if disturbed.any() else ():
        disturbed[start:stop] = (stop - start) * hop_s < _SHORTEST_GAP_S
    spans_s = part.offset_s + (true_spans(disturbed) * hop_s).clip(max=part.duration_s)
    quiet_db = np.quantile(decibels(ambient.power @ WIDE_BANDS), _QUIET_QUANTILE, axis=0)
    return Ambience(spans_s, quiet_db, _highest_near(outside, echo, echo) @ _REGIONS.T > 0)


def _highest_near(values: np.ndarray, before: int, after: int) -> np.ndarray:
    """For each of (frames, regions), the highest value within so many frames, there or in the next regions."""
    padded = np.pad(values, ((before, after), (1, 1)), "edge")
    by_time = sliding_window_view(padded, before + after + 1, axis=0).max(axis=2)
    return sliding_window_view(by_time, 3, axis=1).max(axis=2)


def _rise_db(bands: BandSpectrogram) -> np.ndarray:
    """(frames, regions): the level above that of the quiet moments."""
    reach = round(_SMOOTHING_S / 2 / bands.hop_s)
    # The end frames are left out, as a sound that is cut off there looks like a click.
    power = np.pad(bands.power[1:-1] @ _REGIONS, ((reach + 1, reach + 1), (0, 0)), "edge")
    levels_db = decibels(sliding_window_view(power, 2 * reach + 1, axis=0).mean(axis=2))
    return levels_db - np.quantile(levels_db, _QUIET_QUANTILE, axis=0)
