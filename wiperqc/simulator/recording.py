"""One simulated recording and the truth about it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from wiperqc.errors import WiperQCError
from wiperqc.simulator import healthy
from wiperqc.simulator.faults import EXCESS_RANGES_DB, FAULT_KINDS, FAULTS, Event, Take
from wiperqc.simulator.motion import Motion, draw_motion
from wiperqc.simulator.part import Part, Variant, draw_part
from wiperqc.simulator.synthesis import amplitude, mix_in

DEFAULT_VARIANT = Variant()
SECONDS_RANGE = (0.1, 1800)
RATE_RANGE = (8000, 192_000)


@dataclass(frozen=True)
class TrueReversal:
    """End 0 is where the blade parks. It is the louder end of a good part."""

    time_s: float
    end: int


@dataclass(frozen=True)
class Truth:
    """What is in a simulated recording.

    Attributes
    ----------
    fault : str or None
        One of `FAULT_KINDS`, or None for a good part.
    excess_db : float or None
        How far the fault stands above the good sound.
    cycles_per_minute : float
        Whole wipes, pauses included.
    reversals : tuple of TrueReversal
        The time in seconds and the end of each.
    events : tuple of Event
        The sounds of the fault.
    phase, channel : str or None, and int or None
        Where the fault is in a run of `simulate_rig`. There the rate of cycles is that of the first phase.

    Examples
    --------
    >>> from wiperqc.simulator import simulate_recording
    >>> truth = simulate_recording(0, fault="tick", excess_db=9, seconds=3, rate=8000).truth
    >>> truth.fault, truth.excess_db
    ('tick', 9)
    """

    fault: str | None
    excess_db: float | None
    cycles_per_minute: float  # Pauses included.
    reversals: tuple[TrueReversal, ...]
    events: tuple[Event, ...]
    phase: str | None = None
    channel: int | None = None


@dataclass(frozen=True)
class SimulatedRecording:
    """The result of `simulate_recording`.

    Attributes
    ----------
    samples : ndarray of shape (frames,)
        Float32, with full scale at 1. From `simulate_rig` it is (frames, channels).
    rate : int
        The sample rate in Hz.
    truth : Truth
        What is in it.

    Examples
    --------
    >>> from wiperqc.simulator import simulate_recording
    >>> recording = simulate_recording(0, seconds=3, rate=8000)
    >>> len(recording.samples) / recording.rate
    3.0
    """

    samples: np.ndarray
    rate: int
    truth: Truth


def check_settings(seed: int, faults: tuple[str, ...], seconds: float, rate: int) -> None:
    """Raise for a seed, a fault, a length or a rate that cannot be simulated."""
    if seed < 0:
        raise WiperQCError(f"Cannot simulate with the seed {seed}: choose 0 or more.")
    for fault in faults:
        if fault not in FAULT_KINDS:
            raise WiperQCError(f"Cannot simulate the fault {fault!r}: choose from {', '.join(FAULT_KINDS)}.")
    for value, unit, (low, high) in ((seconds, "s", SECONDS_RANGE), (rate, "Hz", RATE_RANGE)):
        if not low <= value <= high:
            raise WiperQCError(f"Cannot simulate {value:g} {unit}: choose from {low} to {high} {unit}.")


def simulate_recording(
    seed: int,
    *,
    fault: str | None = None,
    seconds: float = 8.0,
    rate: int = 32_000,
    variant: Variant = DEFAULT_VARIANT,
    excess_db: float | None = None,
    once: bool = False,
) -> SimulatedRecording:
    """Simulate one recording of one wiper. A fault adds to the good sound, and changes nothing else.

    Parameters
    ----------
    seed : int
        Picks the part and the take, from 0 up.
    fault : str, optional
        One of `FAULT_KINDS`. By default the part is good.
    seconds : float, default=8
        The length, from 0.1 to 1800.
    rate : int, default=32000
        The sample rate, from 8000 to 192000 Hz.
    variant : Variant, optional
        The design and the operating point.
    excess_db : float, optional
        How far the fault stands above the good sound, up to 40. By default it is drawn at random.
    once : bool, default=False
        Make exactly one short event.

    Returns
    -------
    SimulatedRecording

    Examples
    --------
    >>> from wiperqc.simulator import simulate_recording
    >>> good, bad = (simulate_recording(7, fault=fault, seconds=3, rate=8000) for fault in (None, "chatter"))
    >>> good.truth.events, bad.truth.events[0].kind
    ((), 'chatter')
    """
    check_settings(seed, () if fault is None else (fault,), seconds, rate)
    if excess_db is not None and not 0 < excess_db <= 40:
        raise WiperQCError(f"Cannot simulate an excess of {excess_db:g} dB: choose above 0 and up to 40 dB.")
    return simulate_sensor(seed, lambda part: part, fault, seconds, rate, variant, excess_db, once)[0]


def simulate_sensor(
    seed: int,
    sensed: Callable[[Part], Part],
    fault: str | None,
    seconds: float,
    rate: int,
    variant: Variant,
    excess_db: float | None = None,
    once: bool = False,
) -> tuple[SimulatedRecording, Part, Motion]:
    """Like `simulate_recording`, of the part as it is `sensed`. Also gives that part, and how it moved."""
    # A stream for each job keeps the part the same whatever the length, the rate and the fault.
    part_rng, motion_rng, thump_rng, noise_rng, fault_rng = np.random.default_rng(seed).spawn(5)
    part = sensed(draw_part(variant, part_rng))
    motion = draw_motion(part, seconds, rate, motion_rng)
    thumps = healthy.thumps(part, motion, thump_rng)
    samples = healthy.running_sound(part, motion, noise_rng)
    for thump, time_s in zip(thumps, motion.arrivals_s, strict=True):
        mix_in(samples, thump, time_s, rate)

    bursts = []
    if fault is None:
        excess_db = None
    else:
        drawn_db = fault_rng.uniform(*EXCESS_RANGES_DB[fault])
        excess_db = drawn_db if excess_db is None else excess_db
        bursts = FAULTS[fault](Take(part, motion, samples, thumps, excess_db, once, fault_rng))
    for burst in bursts:
        mix_in(samples, burst.sound, burst.event.start_s, rate)

    arrivals = zip(motion.arrivals_s.tolist(), motion.arrival_ends.tolist(), strict=True)
    reversals = tuple(TrueReversal(time_s, end) for time_s, end in arrivals if 0 <= time_s < seconds)
    truth = Truth(fault, excess_db, motion.cycles_per_minute, reversals, tuple(burst.event for burst in bursts))
    return SimulatedRecording(samples * amplitude(part.gain_db), rate, truth), part, motion
