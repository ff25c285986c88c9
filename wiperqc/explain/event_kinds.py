"""Name an event by its physics: its length, pitch and tonality, whether it beats, and its place in the wipe."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from wiperqc.acoustics.reversals import THUMP_BELOW_HZ
from wiperqc.acoustics.spectra import quick_size
from wiperqc.audio.reader import Recording

REVERSAL, SQUEAL, CHATTER, TICK, OTHER = "reversal", "squeal", "chatter", "tick", "other"
LONGEST_IN_A_STROKE_S = 1.5
IMPACTS_PER_S = (9, 125)

_LONGEST_CLICK_S = 0.04
_SHORTEST_CHATTER_S = 0.1
_LONGEST_THUMP_S = 0.3
_LOWEST_SQUEAL_HZ = 650
HIGHEST_THUMP_HZ = 900
_LOWEST_TICK_HZ = 1200
_LISTENING_S = 0.5
_LEAST_WIDTH_HZ = 800  # The envelope of a narrower band of noise swells and fades by chance.
_RUMBLE_HZ = 60
_ENVELOPE_HZ = (6, 250)  # Slower is the stroke's own swell, and faster is the beating of resonances.
_LEAST_BEAT = 0.3


@dataclass(frozen=True)
class Shape:
    """What the spectrogram shows of an event. Times count from the first sample.

    `core_s` is how long it stays near its peak, and `steady` says that it is there in the quiet moments too.
    """

    start_s: float
    end_s: float
    core_s: float
    low_hz: float
    high_hz: float
    loudest_hz: float
    excess_db: float
    tonal: bool
    steady: bool = False
    at_turn: bool = False


def name_kind(shape: Shape, beats: Callable[[Shape], bool]) -> str:
    """The event's kind. `beats` says whether it is a train of impacts, which is slow to find out."""
    seconds, low = shape.end_s - shape.start_s, shape.loudest_hz < HIGHEST_THUMP_HZ
    if shape.steady or seconds > LONGEST_IN_A_STROKE_S:
        bright = shape.high_hz > _LOWEST_TICK_HZ
        # A motor's low orders beat too, and are no impacts.
        if shape.tonal or (shape.steady and not bright) or not beats(shape):
            return OTHER
        return CHATTER if shape.low_hz < THUMP_BELOW_HZ and shape.loudest_hz < _LOWEST_TICK_HZ else TICK
    if shape.tonal and shape.loudest_hz > _LOWEST_SQUEAL_HZ and shape.core_s > _LONGEST_CLICK_S:
        return SQUEAL
    if seconds >= _SHORTEST_CHATTER_S and beats(shape):
        return CHATTER
    if shape.at_turn and low and seconds <= _LONGEST_THUMP_S:
        return REVERSAL
    return TICK if shape.core_s < _SHORTEST_CHATTER_S else OTHER


def name_sound(shape: Shape, kind: str) -> str:
    """The word for an event of this kind."""
    if kind != OTHER:
        return kind
    return "whine" if shape.tonal and shape.end_s - shape.start_s > LONGEST_IN_A_STROKE_S else "sound"


def has_beat(recording: Recording, shape: Shape) -> bool:
    """Whether the envelope of the event's band falls and comes back at a rate of impacts."""
    rate, middle_s = recording.rate, (shape.start_s + shape.end_s) / 2
    reach_s = min(middle_s - shape.start_s, _LISTENING_S / 2)
    piece = recording.samples[round((middle_s - reach_s) * rate) : round((middle_s + reach_s) * rate)]
    size = quick_size(len(piece))
    low_hz = max(min(shape.low_hz, shape.high_hz - _LEAST_WIDTH_HZ), _RUMBLE_HZ)
    high_hz = max(shape.high_hz, low_hz + _LEAST_WIDTH_HZ)
    band = np.fft.rfft(piece, size)[round(low_hz * size / rate) : round(high_hz * size / rate)]
    envelope = np.abs(np.fft.ifft(band.astype(complex), quick_size(2 * len(band))))
    power = np.abs(np.fft.rfft(envelope - envelope.mean(), 2 * len(envelope))) ** 2
    hz = np.arange(len(power)) * rate / (2 * size)
    likeness = np.fft.irfft(power * ((hz > _ENVELOPE_HZ[0]) & (hz < _ENVELOPE_HZ[1])))
    longest, shortest = (round(len(envelope) * rate / size / per_s) for per_s in IMPACTS_PER_S)
    likeness = likeness[: min(longest, len(envelope) // 2) + 1]
    recovered = likeness - np.minimum.accumulate(likeness).clip(min=0)
    return bool(recovered[shortest:].max(initial=0) > _LEAST_BEAT * likeness[0])
