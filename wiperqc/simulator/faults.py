"""The faults. Each draws what is fixed for the part (pitch, place in the stroke), then its events.

A reversal fault's excess is over the same part's own thump. Any other's is the rise that it causes in its band,
over the good sound at that moment or the good sound's average, whichever is louder, so that it is always audible.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import scipy.fft

from wiperqc.errors import WiperQCError
from wiperqc.simulator.healthy import shaft_turns
from wiperqc.simulator.motion import Motion
from wiperqc.simulator.part import Part
from wiperqc.simulator.synthesis import USABLE_SHARE_OF_RATE, amplitude, fade, mix_in, ring, tones, wander

EXCESS_RANGES_DB = {"reversal": (3, 12), "squeal": (6, 18), "chatter": (4, 12), "tick": (5, 14), "whine": (6, 15)}
FAULT_KINDS = tuple(EXCESS_RANGES_DB)
EDGE_S = 0.05  # Events that count keep this far from the recording's ends.
HEARING_S = 0.03  # A click's level is taken over at least this long.


@dataclass(frozen=True)
class Event:
    """A sound that the simulator added.

    Attributes
    ----------
    start_s, end_s : float
        In seconds from the start of the recording.
    low_hz, high_hz : float
        The edges of its band.
    kind : {"reversal", "squeal", "chatter", "tick", "other"}
        What an inspection should call it. A whine is `other`.

    Examples
    --------
    >>> from wiperqc.simulator import simulate_recording
    >>> (event,) = simulate_recording(0, fault="squeal", once=True, seconds=3, rate=8000).truth.events
    >>> event.kind, 0 < event.start_s < event.end_s < 3
    ('squeal', True)
    """

    start_s: float
    end_s: float
    low_hz: float
    high_hz: float
    kind: str


@dataclass(frozen=True)
class Burst:
    """A sound to add at its event's start."""

    event: Event
    sound: np.ndarray


@dataclass(frozen=True)
class Take:
    """A good part's recording, and the fault that is to be added to it."""

    part: Part
    motion: Motion
    samples: np.ndarray
    thumps: list[np.ndarray]
    excess_db: float
    once: bool
    rng: np.random.Generator

    def choose(self, starts_s: np.ndarray, length_s: float, *, chance: float = 1.0, one_side: bool) -> np.ndarray:
        """Pick at least one stroke whose event fits the recording; with `one_side`, all of one direction."""
        strokes = np.flatnonzero((starts_s > EDGE_S) & (starts_s + length_s < self.motion.seconds - EDGE_S))
        if not len(strokes):
            raise WiperQCError(f"Cannot fit the fault into {self.motion.seconds:g} s: simulate a whole cycle or more.")
        certain = self.rng.choice(strokes)
        if self.once:
            return np.array([certain])
        if one_side:
            strokes = strokes[strokes % 2 == certain % 2]
        return strokes[(self.rng.random(len(strokes)) < chance) | (strokes == certain)]

    def at_excess(self, events: list[Event], sounds: list[np.ndarray]) -> list[Burst]:
        """Scale sounds, which share one band, to the excess."""
        rate, band = self.motion.rate, (events[0].low_hz, events[0].high_hz)
        average = _band_energy(self.samples, rate, *band) / len(self.samples)
        bursts = []
        for event, sound in zip(events, sounds, strict=True):
            start, count = round(event.start_s * rate), round(max(event.end_s - event.start_s, HEARING_S) * rate)
            good = max(_band_energy(self.samples[start : start + count], rate, *band), average * count)
            wanted = good * (10 ** (self.excess_db / 10) - 1)
            bursts.append(Burst(event, sound * np.sqrt(wanted / _band_energy(sound, rate, *band))))
        return bursts


def _band_energy(samples: np.ndarray, rate: int, low_hz: float, high_hz: float) -> float:
    size = scipy.fft.next_fast_len(max(len(samples), rate // 10), real=True)
    band = scipy.fft.rfft(samples, size)[round(low_hz * size / rate) : round(high_hz * size / rate) + 1]
    return float(2 * np.vdot(band, band).real / size)


def _reversal(take: Take) -> list[Burst]:
    part, motion = take.part, take.motion
    length_s = 3 * part.thump_decay_s
    band = 0.7 * float(part.thump_modes_hz.min()), 1.15 * float(part.thump_modes_hz.max())
    bursts = []
    for stroke in take.choose(motion.arrivals_s, length_s, one_side=take.rng.random() < 0.6):
        start_s = float(motion.arrivals_s[stroke])
        extra = take.thumps[stroke] * (amplitude(take.excess_db) - 1)
        bursts.append(Burst(Event(start_s, start_s + length_s, *band, "reversal"), extra))
    return bursts


def _squeal(take: Take) -> list[Burst]:
    rng, rate = take.rng, take.motion.rate
    pitch_hz = rng.uniform(900, 1150) if rng.random() < 0.5 else rng.uniform(2000, 2500)
    harmonics_db = np.array([0, rng.uniform(-14, -6), rng.uniform(-24, -12)])
    typical_s = rng.uniform(0.07, 0.3)
    # Rubber sticks where it slides slowly: mostly just after a turn or just before one.
    place = rng.choice([0.06, 0.75, rng.uniform(0.2, 0.6)], p=[0.45, 0.35, 0.2])
    starts_s = take.motion.times_at(place + rng.uniform(-0.03, 0.03, len(take.motion.starts_s)))
    events, sounds = [], []
    for start_s in starts_s[take.choose(starts_s, 1.3 * typical_s, chance=0.6, one_side=rng.random() < 0.6)].tolist():
        count = round(typical_s * rng.uniform(0.75, 1.3) * rate)
        glide = np.linspace(-1, 1, count) * rng.uniform(-0.03, 0.03) + 0.005 * wander(count, rate, 40, rng)
        turns = np.cumsum(pitch_hz * (rng.uniform(0.98, 1.02) + glide)) / rate
        sounds.append(tones(turns, np.arange(1, 4), harmonics_db, rate) * fade(count, 0.2))
        events.append(Event(start_s, start_s + count / rate, 0.89 * pitch_hz, 1.12 * pitch_hz, "squeal"))
    return take.at_excess(events, sounds)


def _chatter(take: Take) -> list[Burst]:
    rng, motion, rate = take.rng, take.motion, take.motion.rate
    stroke_s = 30 / take.part.cycles_per_minute
    length_s = rng.uniform(0.2, min(0.6, 0.75 * stroke_s))
    impacts_per_s = np.exp(rng.uniform(np.log(max(10, 4 / length_s)), np.log(100)))
    modes_hz = np.array([180, 330, 600, 1050]) * rng.uniform(0.75, 1.25, 4)
    impact = ring(modes_hz, rng.normal(0, 3, 4), rng.uniform(0.003, 0.006), rate)
    starts_s = motion.times_at(rng.uniform(0.1, 0.9 - length_s / stroke_s) + rng.normal(0, 0.015, len(motion.starts_s)))
    band = 0.7 * float(modes_hz[0]), 1.2 * float(modes_hz[-1])
    events, sounds = [], []
    for start_s in starts_s[take.choose(starts_s, length_s, chance=0.8, one_side=rng.random() < 0.7)].tolist():
        train = np.zeros(round(length_s * rate))
        for beat in range(int(length_s * impacts_per_s) + 1):
            mix_in(train, impact * amplitude(rng.normal(0, 1.5)), (beat + rng.uniform(0, 0.08)) / impacts_per_s, rate)
        sounds.append(train * fade(len(train), 0.1))
        events.append(Event(start_s, start_s + length_s, *band, "chatter"))
    return take.at_excess(events, sounds)


def _tick(take: Take) -> list[Burst]:
    rng, motion, rate = take.rng, take.motion, take.motion.rate
    top_hz = min(rng.uniform(3000, 7000), 0.85 * USABLE_SHARE_OF_RATE * rate)
    modes_hz = top_hz * np.array([0.3, 0.45, 0.6, 0.8, 1]) * rng.uniform(0.92, 1, 5)
    band = 0.8 * float(modes_hz[0]), 1.14 * top_hz
    on_shaft = rng.random() < 0.25 and not take.once
    length_s = np.exp(rng.uniform(np.log(0.001), np.log(0.005 if on_shaft else 0.03)))
    click = ring(modes_hz, rng.normal(0, 3, 5), length_s / 3, rate)
    if on_shaft:
        train = np.zeros(len(take.samples))
        for sample in np.flatnonzero(np.diff(np.floor(shaft_turns(take.part, motion))) > 0):
            mix_in(train, click * amplitude(rng.normal(0, 1.5)), sample / rate, rate)
        return _throughout(take, train, Event(0.0, motion.seconds, *band, "tick"))
    starts_s = motion.times_at(rng.uniform(0.1, 0.9))
    chosen_s = starts_s[take.choose(starts_s, length_s, one_side=True)].tolist()
    events = [Event(start_s, start_s + float(length_s), *band, "tick") for start_s in chosen_s]
    return take.at_excess(events, [click] * len(events))


def _whine(take: Take) -> list[Burst]:
    rng, motion, rate = take.rng, take.motion, take.motion.rate
    pitch_hz = min(float(np.exp(rng.uniform(np.log(1500), np.log(7000)))), 0.9 * USABLE_SHARE_OF_RATE * rate)
    band = 0.94 * pitch_hz, 1.06 * pitch_hz
    turns = np.cumsum(1 + 0.002 * wander(len(take.samples), rate, 3, rng), dtype=float) * (pitch_hz / rate)
    tone = tones(turns, np.array([1, 2]), np.array([0, rng.uniform(-25, -12)]), rate)
    if not take.once:
        return _throughout(take, tone * motion.running, Event(0.0, motion.seconds, *band, "other"))
    length_s, starts_s = 0.5, motion.times_at(0.1)
    start_s = float(starts_s[take.choose(starts_s, length_s, one_side=True)[0]])
    count = round(length_s * rate)
    return take.at_excess([Event(start_s, start_s + length_s, *band, "other")], [tone[:count] * fade(count, 0.2)])


def _throughout(take: Take, sound: np.ndarray, event: Event) -> list[Burst]:
    if not sound.any():
        raise WiperQCError(f"The motor rests for all {event.end_s:g} s: simulate a whole cycle or more.")
    return take.at_excess([event], [sound])


FAULTS: dict[str, Callable[[Take], list[Burst]]] = {
    "reversal": _reversal,
    "squeal": _squeal,
    "chatter": _chatter,
    "tick": _tick,
    "whine": _whine,
}
