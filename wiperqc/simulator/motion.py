"""How the blade moves. Stroke k leaves end k % 2, and a reversal is the moment at which a stroke arrives."""

from dataclasses import dataclass

import numpy as np

from wiperqc.simulator.part import Part

STROKE_JITTER = 0.006
SUPPLY_DRIFT = 0.01


@dataclass(frozen=True)
class Motion:
    """The strokes reach past both ends of the recording; `progress` counts strokes, sample by sample."""

    starts_s: np.ndarray
    arrivals_s: np.ndarray
    progress: np.ndarray
    running: np.ndarray  # 1 while the motor turns and 0 in a pause, sample by sample.
    rate: int

    @property
    def seconds(self) -> float:
        """The length of the recording."""
        return len(self.progress) / self.rate

    @property
    def arrival_ends(self) -> np.ndarray:
        """The end of the wipe, 0 or 1, at which each stroke arrives."""
        return (np.arange(len(self.arrivals_s)) + 1) % 2

    @property
    def cycles_per_minute(self) -> float:
        """The mean rate, pauses included."""
        return float(60 / np.mean(self.arrivals_s[2:] - self.arrivals_s[:-2]))

    def times_at(self, share_of_stroke: float | np.ndarray) -> np.ndarray:
        """When each stroke is that far along."""
        return self.starts_s + share_of_stroke * (self.arrivals_s - self.starts_s)


def draw_motion(part: Part, seconds: float, rate: int, rng: np.random.Generator) -> Motion:
    """The strokes of one take, from a random place in the cycle, with a little jitter and drift."""
    wipe_s = 60 / part.cycles_per_minute
    period_s = wipe_s + part.pause_s
    lead_in_s, drift_phase, drift_cycles = rng.uniform([0.3, 0, 15], [0.3 + period_s, 2 * np.pi, 40])
    strokes = np.arange(2 * int(1.05 * seconds / period_s + 3))
    returning = strokes % 2 == 1
    drift = SUPPLY_DRIFT * np.sin(np.pi * strokes / drift_cycles + drift_phase)
    durations = wipe_s * np.where(returning, 1 - part.outward_share, part.outward_share)
    durations *= 1 + drift + rng.normal(0, STROKE_JITTER, len(strokes))
    pauses = part.pause_s * returning
    arrivals = np.cumsum(durations + pauses) - pauses - lead_in_s
    starts = arrivals - durations

    times = np.arange(round(seconds * rate)) / rate
    progress = np.interp(times, np.c_[starts, arrivals].ravel(), np.c_[strokes, strokes + 1].ravel())
    running = np.ones(len(times))
    if part.pause_s:
        ramp_s = 0.05
        corners = np.c_[starts[::2], starts[::2] + ramp_s, arrivals[1::2] - ramp_s, arrivals[1::2]]
        running = np.interp(times, corners.ravel(), np.tile([0, 1, 1, 0], len(corners)))
    return Motion(starts, arrivals, progress, running.astype(np.float32), rate)
