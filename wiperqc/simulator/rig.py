"""A run on a test rig: a slow phase and then a fast one, taken by four sensors."""

from dataclasses import replace

import numpy as np

from wiperqc.errors import WiperQCError
from wiperqc.simulator.healthy import shaft_turns
from wiperqc.simulator.motion import Motion
from wiperqc.simulator.part import Part, Variant
from wiperqc.simulator.recording import DEFAULT_VARIANT, SimulatedRecording, Truth, check_settings, simulate_sensor
from wiperqc.simulator.synthesis import amplitude, hump, noise

MICROPHONE, ACCELEROMETER, CURRENT, AMBIENT = 1, 2, 3, 4
PHASES = "slow", "fast"
DRAG = "drag"  # The fault of the current's channel.
_FAST_SHARE, _FASTEST = 1.4, 85
_DRAG_RANGE_DB = (1.0, 2.5)
_LEAK_DB, _LEAK_DELAY_S, _ROOM_DB = -18, 0.006, -63
_JOIN_S = 0.02


def simulate_rig(
    seed: int,
    *,
    fault: str | None = None,
    phase: str = "slow",
    channel: int = MICROPHONE,
    seconds: float = 12.0,
    rate: int = 32_000,
    variant: Variant = DEFAULT_VARIANT,
) -> SimulatedRecording:
    """Simulate one wiper that runs slow for half of the time, and then 1.4 times as fast.

    The channels are a microphone, an accelerometer on the motor, the motor's current and a microphone in the room.

    Parameters
    ----------
    seed : int
        Picks the part and the take, from 0 up.
    fault : str, optional
        One of `FAULT_KINDS`, or "drag", which only raises the current. By default the part is good.
    phase : {"slow", "fast"}, default="slow"
        The phase that has the fault.
    channel : {1, 2}, default=1
        The channel that has it, unless it is drag.
    seconds : float, default=12
        The length of both phases together.
    rate : int, default=32000
        The sample rate in Hz.
    variant : Variant, optional
        The design, and the operating point of the slow phase.

    Returns
    -------
    SimulatedRecording

    Examples
    --------
    >>> from wiperqc.simulator import simulate_rig
    >>> run = simulate_rig(0, fault="tick", phase="fast", channel=2, seconds=6, rate=8000)
    >>> run.samples.shape, run.truth.events[0].start_s >= 3
    ((48000, 4), True)
    """
    check_settings(seed, () if fault in (None, DRAG) else (str(fault),), seconds, rate)
    if phase not in PHASES or channel not in (MICROPHONE, ACCELEROMETER):
        raise WiperQCError("Cannot simulate that place: choose the phase slow or fast, and the channel 1 or 2.")
    channel = CURRENT if fault == DRAG else channel
    fast = replace(variant, cycles_per_minute=min(_FAST_SHARE * variant.cycles_per_minute, _FASTEST))
    (first, slow_truth), (second, fast_truth) = (
        _phase(seed, {channel: fault} if name == phase else {}, seconds / 2, rate, speed)
        for name, speed in zip(PHASES, (variant, fast), strict=True)
    )
    # The blade's place jumps at the change of speed. A dip there keeps that from clicking.
    count = round(_JOIN_S * rate)
    dip = np.where(np.arange(1, 5) == CURRENT, 1, np.sin(np.linspace(0, np.pi / 2, count))[:, None])
    first[-count:] *= dip[::-1]
    second[:count] *= dip
    later_s, faulty = seconds / 2, slow_truth if phase == "slow" else fast_truth
    turns = (replace(turn, time_s=turn.time_s + later_s) for turn in fast_truth.reversals)
    events = (replace(each, start_s=each.start_s + later_s, end_s=each.end_s + later_s) for each in fast_truth.events)
    truth = replace(
        slow_truth,
        fault=fault,
        excess_db=faulty.excess_db,
        reversals=(*slow_truth.reversals, *turns),
        events=(*slow_truth.events, *events),
        phase=phase if fault else None,
        channel=channel if fault else None,
    )
    return SimulatedRecording(np.concatenate([first, second]), rate, truth)


def _phase(
    seed: int, faults: dict[int, str | None], seconds: float, rate: int, variant: Variant
) -> tuple[np.ndarray, Truth]:
    """(frames, channels) at one speed, with the `faults` by channel."""
    heard, part, motion = simulate_sensor(seed, lambda part: part, faults.get(MICROPHONE), seconds, rate, variant)
    felt = simulate_sensor(seed, _on_the_motor, faults.get(ACCELEROMETER), seconds, rate, variant)[0]
    rng = np.random.default_rng([seed, CURRENT])
    spread_db, drag_db = rng.normal(0, 0.2), rng.uniform(*_DRAG_RANGE_DB)
    current = _current(part, motion, rng) * amplitude(spread_db + drag_db * bool(faults.get(CURRENT)))
    room = amplitude(_ROOM_DB) * noise(lambda hz: hump(hz, 60, 0.7) + 3e-3, len(current), rate, rng)
    ambient = room + amplitude(_LEAK_DB) * np.roll(heard.samples, round(_LEAK_DELAY_S * rate))
    truth = felt.truth if faults.get(ACCELEROMETER) else heard.truth
    channels = np.column_stack([heard.samples, felt.samples, current, ambient]).astype(np.float32)
    return channels, replace(truth, excess_db=drag_db) if faults.get(CURRENT) else truth


def _on_the_motor(part: Part) -> Part:
    """The part as an accelerometer feels it: much of the motor, and little of the blade or the room."""
    return replace(part, motor_db=part.motor_db + 12, hiss_db=part.hiss_db - 12, room_db=part.room_db - 10)


def _current(part: Part, motion: Motion, rng: np.random.Generator) -> np.ndarray:
    """It follows the load, which is highest at mid-stroke and on dry glass, with a ripple from the commutator."""
    load = (1.1 - 0.2 * part.wetness) * np.abs(np.sin(np.pi * motion.progress))
    ripple = np.sin(2 * np.pi * part.orders[4] * shaft_turns(part, motion))
    return motion.running * (0.2 + 0.1 * load + 0.005 * ripple) + rng.normal(0, 0.001, len(load))
