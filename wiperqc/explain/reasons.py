"""The one sentence that says why a part did not pass."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

import numpy as np

from wiperqc.explain.attribution import Head
from wiperqc.explain.drivers import Driver
from wiperqc.explain.event_kinds import LONGEST_IN_A_STROKE_S
from wiperqc.explain.events import MOST_EVENTS, Event
from wiperqc.explain.leads import Lead
from wiperqc.explain.places import Place
from wiperqc.explain.reversal_levels import ReversalLevel
from wiperqc.features.catalog import FAMILIES

VIEW_WORDS = {family.name: family.words for family in FAMILIES} | {
    "sheet": "values from the label sheet",
    "columns": "values in the table",
}
_LASTING_NAMES = {"whine": "A whine", "tick": "Ticking", "chatter": "Chatter", "sound": "A lasting sound"}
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


class Span(Protocol):
    """Some time in a file."""

    @property
    def start_s(self) -> float:
        """From the start of the file."""

    @property
    def end_s(self) -> float:
        """From the start of the file."""


def score_reason(result: Timeline, heads: Sequence[Head], worst: Span | None) -> str:
    """The sentence for a flagged part with no place to blame. It names the first head, and the `worst` time."""
    when = f" from {worst.start_s:.0f} to {worst.end_s:.0f} s" if worst else ""
    where = f", most of all in the {VIEW_WORDS[heads[0].name]}" if heads and heads[0].name in VIEW_WORDS else ""
    where += f" ({driver_words(heads[0].drivers[0])})" if where and heads[0].drivers else ""
    heard = [each for each in result.events if not worst or (each.start_s < worst.end_s and each.end_s > worst.start_s)]
    if not heard:
        return f"It differs from good parts{when}{where}, with no one place to blame."
    name = heard[0].sound
    sound = f"{name if name == 'chatter' else f'a {name}'} at {band_words(heard[0])}"
    return f"It differs from good parts{when}{where}; {sound} stands out, but does not account for that."


def lead_reason(lead: Lead, result: Timeline, offset_s: float) -> str:
    """The sentence for the lead that made the score. The sound starts at `offset_s`."""
    worst = lead.events[0] if lead.events else _widened(lead)
    side = "above" if worst.excess_db > 0 else "below"
    how_far = f"{max(abs(worst.excess_db), 1):.0f} dB {side} good parts at {band_words(worst)}"
    if lead.form == "peaks":
        return f"Its loudest moments, such as at {worst.start_s:.2f} s, are {how_far}."
    if lead.form == "clicks" and not lead.events:
        return f"Clicks at {band_words(worst)}, as at {worst.start_s:.2f} s, stand out by {worst.excess_db:.0f} dB."
    sound = lead.events[0].sound if lead.events else "whine" if lead.form == "whine" else "sound"
    if lead.events and worst.end_s - worst.start_s <= LONGEST_IN_A_STROKE_S:
        name = "A sound" if sound == "sound" else sound.capitalize()
        sound_s = offset_s, offset_s + (result.duration_s or 0)
        return f"{name} at {worst.start_s:.2f} s is {how_far}{_how_often(lead.events, result, sound_s)}."
    when = f"from {worst.start_s:.0f} to {worst.end_s:.0f} s"
    when = "throughout the recording" if is_throughout(worst, result) else when
    return f"{f'{_LASTING_NAMES[sound]} is' if worst.excess_db > 0 else 'It is too quiet:'} {how_far}, {when}."


def pass_reason(score: float, threshold: float) -> str:
    """The sentence for a part that passes, which only a report shows."""
    return f"It is like the good parts: its score of {score:.3g} is within the threshold of {threshold:.3g}."


def is_throughout(event: Span, result: Timeline) -> bool:
    """Whether the event lasts as long as the sound."""
    return event.end_s - event.start_s > 0.99 * (result.duration_s or 0)


def time_words(event: Span, result: Timeline) -> str:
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


def band_words(event: Place) -> str:
    """The event's band.

    >>> band_words(Place(1.0, 1.2, 2000, 2450, 9.0))
    '2.0-2.5 kHz'
    """
    if event.low_hz >= 1000:
        return f"{event.low_hz / 1000:.1f}-{event.high_hz / 1000:.1f} kHz"
    return f"{event.low_hz:.0f}-{event.high_hz:.0f} Hz"


def _widened(lead: Lead) -> Place:
    """The first place, over all bands of the lead that adjoin it. A whine has just its own."""
    worst = lead.places[0]
    for place in [] if lead.form == "whine" else lead.places * 2:
        if place.low_hz <= worst.high_hz and worst.low_hz <= place.high_hz and place.excess_db / worst.excess_db > 0.5:
            worst = replace(worst, low_hz=min(worst.low_hz, place.low_hz), high_hz=max(worst.high_hz, place.high_hz))
    return worst


def _how_often(alike: Sequence[Event], result: Timeline, sound_s: tuple[float, float]) -> str:
    worst, at_least = alike[0], "at least " * (len(result.events) == MOST_EVENTS)
    alike_s = np.array([event.start_s for event in alike])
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
