"""What is being recorded: a variant's nominal design, and one part made to it.

Levels are in dB re full scale, before the take's gain. Pairs are indexed by the end of the wipe.
"""

from dataclasses import dataclass

import numpy as np

from wiperqc.errors import WiperQCError

RESONANCE_SPREAD = 0.10
REFERENCE_CYCLES_PER_MINUTE = 45.0


@dataclass(frozen=True)
class Variant:
    """The design and the operating point that simulated parts are made to.

    Parameters
    ----------
    cycles_per_minute : float, default=45
        The speed while wiping, from 20 to 85.
    wet : bool, default=True
        The state of the glass.
    part_number : int, default=0
        Picks the design: its resonances, its gear and the orders of its motor.
    level_db : float, default=0
        Added to the whole sound, from -40 to 10.
    pause_s : float, default=0
        The rest after each cycle, up to 30 s.

    Examples
    --------
    >>> from wiperqc.simulator import Variant, simulate_recording
    >>> fast = simulate_recording(0, variant=Variant(cycles_per_minute=65, wet=False), seconds=3, rate=8000)
    >>> 60 < fast.truth.cycles_per_minute < 70
    True
    """

    cycles_per_minute: float = REFERENCE_CYCLES_PER_MINUTE
    wet: bool = True
    part_number: int = 0
    level_db: float = 0.0
    pause_s: float = 0.0

    def __post_init__(self) -> None:
        ranges = {"cycles_per_minute": (20, 85), "part_number": (0, 10**9), "level_db": (-40, 10), "pause_s": (0, 30)}
        for name, (low, high) in ranges.items():
            if not low <= getattr(self, name) <= high:
                raise WiperQCError(f"Cannot simulate {name} = {getattr(self, name)}: choose from {low} to {high}.")


@dataclass(frozen=True)
class Part:
    """One simulated wiper: the values of its design, with its own departures from them."""

    cycles_per_minute: float
    pause_s: float
    outward_share: float  # Of the wiping time, the share that the stroke from end 0 takes.
    wetness: float
    gain_db: float
    thump_db: np.ndarray
    thump_modes_hz: np.ndarray  # (ends, modes)
    thump_modes_db: np.ndarray  # (ends, modes)
    thump_decay_s: float
    gear_ratio: float
    sag: float  # The motor's relative loss of speed under load.
    orders: np.ndarray
    orders_db: np.ndarray
    motor_db: float
    housing_hz: np.ndarray
    rubber_hz: float
    hiss_db: float
    return_hiss_db: float
    room_db: float


def draw_part(variant: Variant, rng: np.random.Generator) -> Part:
    """Nominal values come from the part number, and one part's departures from them from `rng`."""
    design = np.random.default_rng([variant.part_number, 1])

    def resonances(typical_hz: list[float]) -> np.ndarray:
        nominal = np.array(typical_hz) * design.uniform(0.8, 1.2, len(typical_hz))
        return nominal * rng.uniform(1 - RESONANCE_SPREAD, 1 + RESONANCE_SPREAD, len(typical_hz))

    speed = variant.cycles_per_minute * rng.uniform(0.96, 1.04)
    speed_db = 20 * np.log10(speed / REFERENCE_CYCLES_PER_MINUTE)
    wetness = rng.uniform(0.6, 1.0) if variant.wet else rng.uniform(0.0, 0.25)
    slots = design.choice([8, 10, 12])
    orders = np.array([1, 2, 3, 4, slots, 2 * slots, 3 * slots, 4 * slots, 6 * slots])
    ends_db = np.array([0, -design.uniform(1.5, 3.5)]) + rng.normal(0, 0.5, 2)
    return Part(
        cycles_per_minute=speed,
        pause_s=variant.pause_s,
        outward_share=0.5 + design.uniform(-0.02, 0.02) + rng.normal(0, 0.004),
        wetness=wetness,
        gain_db=variant.level_db + rng.normal(0, 1.0),
        thump_db=-39 + 0.6 * speed_db + rng.normal(0, 0.7) + ends_db,
        thump_modes_hz=resonances([95, 160, 250, 370]) * design.uniform(0.95, 1.05, (2, 1)),
        thump_modes_db=np.array([0, 0, -2, -5]) + design.normal(0, 2, (2, 4)) + rng.normal(0, 1, (2, 4)),
        thump_decay_s=design.uniform(0.018, 0.026) * rng.uniform(0.88, 1.12),
        gear_ratio=float(design.integers(45, 56)),
        sag=(0.08 - 0.04 * wetness) * rng.uniform(0.8, 1.2),
        orders=orders,
        orders_db=np.array([-4, -3, -7, -10, 0, -4, -9, -13, -18]) + design.normal(0, 2, 9) + rng.normal(0, 1.5, 9),
        motor_db=-53 + 0.7 * speed_db + rng.normal(0, 1.0),
        housing_hz=resonances([620, 1500, 3300]),
        rubber_hz=float(resonances([1300])[0]),
        hiss_db=-47 + 0.8 * speed_db - 4 * wetness + rng.normal(0, 1.0),
        return_hiss_db=design.uniform(-2.5, 2.5) + rng.normal(0, 0.5),
        room_db=-63 + rng.normal(0, 1.5),
    )
