"""The one sentence that says why a part did not pass."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from wiperqc.explain.attribution import Head
from wiperqc.explain.drivers import Driver
from wiperqc.explain.event_kinds import OTHER
from wiperqc.explain.events import MOST_EVENTS, Event
from wiperqc.explain.reversal_levels import ReversalLevel
from wiperqc.features.catalog import FAMILIES

VIEW_WORDS = {family.name: family.words for family in FAMILIES} | {
    "sheet": "values from the label sheet",
    "columns": "values in the table",
}
_TELLING_DB = 2.5  # A fainter event is listed, but is not given as the cause.
_TELLING_DEVIATIONS = 3.0
_TELLING_SHARE = 0.15
_TURN_SLACK_S = 0.1


class Timeline(Protocol):
    """What a sentence needs to know of a result: what happens when, and how long the sound is."""

    @property
    def events(self) -> list[Event]:
        """Worst first."""

    @property
    def reversals(self) -> list[ReversalLevel]:
        """In order of time."""

    @property
    def duration_s(self) -> float | None:
        """The length of the sound."""

    @property
    def cycles_per_minute(self) -> float | None:
        """None where the sound has no cycle."""


def score_reason(score: float, threshold: float, heads: Sequence[Head]) -> str:
    """The sentence for a flagged part that no event explains. It names the first of the `heads`."""
    where = f", most of all in the {VIEW_WORDS[heads[0].name]}" if heads and heads[0].name in VIEW_WORDS else ""
    where += f" ({driver_words(heads[0].drivers[0])})" if where and heads[0].drivers else ""
    return f"It differs from good parts{where}: its score of {score:.3g} is past the threshold of {threshold:.3g}."


def event_reason(result: Timeline, offset_s: float, heads: Sequence[Head]) -> str | None:
    """Describe the worst event, if it can explain the score that `heads` gave. The sound starts at `offset_s`."""
    if not result.events or result.events[0].excess_db < _TELLING_DB or not _drives(result.events[0], heads):
        return None
    worst, sound_s = result.events[0], (offset_s, offset_s + (result.duration_s or 0))
    how_far = f"{worst.excess_db:.0f} dB above good parts at {band_words(worst)}"
    if is_throughout(worst, result):
        return f"{'A lasting sound' if worst.kind == OTHER else 'Ticking'} is {how_far}, throughout the recording."
    name = "A sound" if worst.kind == OTHER else worst.kind.capitalize()
    return f"{name} at {worst.start_s:.2f} s is {how_far}{_how_often(result, sound_s)}."


def pass_reason(score: float, threshold: float) -> str:
    """The sentence for a part that passes, which only a report shows."""
    return f"It is like the good parts: its score of {score:.3g} is within the threshold of {threshold:.3g}."


def is_throughout(event: Event, result: Timeline) -> bool:
    """Whether the event lasts as long as the sound."""
    return event.end_s - event.start_s > 0.99 * (result.duration_s or 0)


def time_words(event: Event, result: Timeline) -> str:
    """When the event happens, such as "1.20-1.35 s" or "throughout"."""
    return "throughout" if is_throughout(event, result) else f"{event.start_s:.2f}-{event.end_s:.2f} s"


def view_words(head: Head) -> str:
    """What the head measures, in a reader's words."""
    return VIEW_WORDS.get(head.name, head.name)


def driver_words(driver: Driver) -> str:
    """The driver with its direction.

    >>> driver_words(Driver("180-355 Hz", 0.9, "higher"))
    'higher at 180-355 Hz'
    """
    at = "at " * (driver.name[:1].isdigit() and driver.name.endswith("Hz"))
    return f"{driver.direction} {at}{driver.name}" if driver.direction else driver.name


def band_words(event: Event) -> str:
    """The event's band.

    >>> band_words(Event(1.0, 1.2, 2000, 2450, 9.0, "squeal"))
    '2.0-2.5 kHz'
    """
    if event.low_hz >= 1000:
        return f"{event.low_hz / 1000:.1f}-{event.high_hz / 1000:.1f} kHz"
    return f"{event.low_hz:.0f}-{event.high_hz:.0f} Hz"


def as_sentence(message: str) -> str:
    """An error's message with a capital and a full stop."""
    return f"{message[0].upper()}{message[1:]}."


def _drives(event: Event, heads: Sequence[Head]) -> bool:
    """Whether the event lies in a band that the score comes from. A room's noise can stand out in another."""
    telling = [head for head in heads if head is heads[0] or (head.deviation or 0) > _TELLING_DEVIATIONS]
    drivers = [driver for head in telling for driver in head.drivers if driver.share > _TELLING_SHARE]
    return not drivers or any(driver.touches(event.low_hz, event.high_hz) for driver in drivers)


def _how_often(result: Timeline, sound_s: tuple[float, float]) -> str:
    worst, at_least = result.events[0], "at least " * (len(result.events) == MOST_EVENTS)
    alike_s = np.array([event.start_s for event in result.events if event.kind == worst.kind])
    if len(result.reversals) < 2 or not result.cycles_per_minute:
        return f", with {at_least}{len(alike_s) - 1} more like it" if len(alike_s) > 1 else ""
    # The moments at which the wipe is where it was at the worst event.
    before = [turn for turn in result.reversals if turn.time_s < worst.start_s + _TURN_SLACK_S] or result.reversals[:1]
    turns_s = [turn.time_s for turn in result.reversals if turn.end == before[-1].end]
    cycle_s = 60 / result.cycles_per_minute
    moments_s = np.r_[turns_s[0] - cycle_s, turns_s, turns_s[-1] + cycle_s] + worst.start_s - before[-1].time_s
    moments_s = moments_s[(moments_s > sound_s[0] - 1e-3) & (moments_s < sound_s[1])]
    cycles = np.searchsorted(moments_s - cycle_s / 4, alike_s).clip(min=1)
    return f", on {at_least}{len(set(cycles.tolist()))} of {len(moments_s)} cycles"
