"""Tell a shift of the whole population from single bad parts.

For each trait, the latest recordings are ranked among the good training recordings (Mann and Whitney's statistic).
A rank is bounded, so a few parts cannot raise the alarm however bad they are; about half of them must move.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from wiperqc.features.references import level_db, top_band_db
from wiperqc.inspection.recording import DetailedInspection
from wiperqc.model.contents import Model

WINDOW = 30
FEWEST_RECENT = 15
FEWEST_REFERENCES = 8
_PRESENT = 11  # Fewer than it takes to ring, so that all of them have moved by then.
_DEVIATIONS = 3.6  # Of the mean rank, were the line as in training.
_LEAST_RANK_SHIFT = 0.25  # From 0.5. Half of the parts would have to outrank all of training.
_CLEARS_BELOW = 0.5  # Of the alarm's limit, so that it does not flicker.


@dataclass(frozen=True)
class Trait:
    """A measure that the alarm follows. Its median must move by `least_change`, however even training was."""

    title: str
    unit: str
    least_change: float
    words: tuple[str, str]  # For a fall, and for a rise.
    suspects: str
    rise_only: bool = False


TRAITS = {
    "level_db": Trait("Level", "dB", 1.0, ("quieter", "louder"), "the microphone, its gain and its position"),
    "top_band_db": Trait("Treble", "dB", 1.0, ("duller", "brighter"), "the microphone, the rubber and the wetting"),
    "cycle_s": Trait("Cycle", "s", 0.03, ("faster", "slower"), "the supply voltage and the load"),
    "score": Trait("Score", "", 0.0, ("lower", "higher"), "for a new batch of parts or a changed rig", rise_only=True),
}


@dataclass(frozen=True)
class Shift:
    """How one trait has moved.

    Attributes
    ----------
    trait : Trait
    usual, recent, present : float
        Its median in training, over the window, and over the very latest recordings.
    strength : float
        At 1 the alarm rings.
    length : int
        For how many recordings it has been so.
    """

    trait: Trait
    usual: float
    recent: float
    present: float
    strength: float
    length: int

    @property
    def is_recovering(self) -> bool:
        """Whether the latest recordings are back, more than half of the way."""
        return (self.present - self.usual) * math.copysign(1, self.recent - self.usual) < abs(
            self.recent - self.usual
        ) / 2

    @property
    def phrase(self) -> str:
        """The shift in words, such as "are 3 dB louder"."""
        change = self.present - self.usual
        word = self.trait.words[change > 0]
        return f"are {abs(change):.2g} {self.trait.unit} {word}" if self.trait.unit else f"score {word}"


def traits_of(detailed: DetailedInspection) -> dict[str, float]:
    """A valid recording's values of the `TRAITS`. All but the score are those of its first section."""
    if detailed.inspection.score is None or not (first := detailed.analyses[0]):
        return {}
    description = first.description
    values = level_db(description), top_band_db(description), description.cycle_s, detailed.inspection.score
    return {name: float(value) for name, value in zip(TRAITS, values, strict=True) if value is not None}


def usual_traits(model: Model, group: str) -> dict[str, np.ndarray]:
    """Those of the group's good training recordings, sorted. A trait that too few of them have is left out."""
    references = model.references
    members = references.good & (references.groups == (model.groups.index(group) if group else 0))
    known = {**references.measures, "score": references.scores}
    usual = {name: np.sort(known[name][members & np.isfinite(known[name])]) for name in TRAITS}
    return {name: values for name, values in usual.items() if len(values) >= max(FEWEST_REFERENCES, members.sum() / 2)}


def shifts(usual: Mapping[str, np.ndarray], window: Sequence[Mapping[str, float]]) -> list[Shift]:
    """One for each trait that can be judged yet. `window` has the latest valid recordings' traits, newest first."""
    recent = {name: np.array([traits[name] for traits in window if name in traits]) for name in usual}
    return [_shift(TRAITS[name], usual[name], recent[name]) for name in usual if len(recent[name]) >= FEWEST_RECENT]


def is_drifting(found: Sequence[Shift], was_drifting: bool) -> bool:
    """Whether the alarm should ring. One that rings already takes less to go on."""
    return any(shift.strength >= (_CLEARS_BELOW if was_drifting else 1) for shift in found)


def drift_message(found: Sequence[Shift], group: str) -> str:
    """The alarm's text: what has moved, and what to check."""
    parts, present = (
        f"parts{f' of {group}' if group else ''}",
        [each for each in moved(found) if not each.is_recovering],
    )
    if not present:
        return f"the latest {parts} are nearly as in training again."
    phrases = " and ".join(shift.phrase for shift in present)
    return f"Most of the latest {parts} {phrases} than in training. Check {present[0].trait.suspects}."


def moved(found: Sequence[Shift]) -> list[Shift]:
    """The shifts that keep an alarm ringing: those past its limit, or else the strongest."""
    return [shift for shift in found if shift.strength >= 1] or [max(found, key=lambda shift: shift.strength)]


def _shift(trait: Trait, usual: np.ndarray, recent: np.ndarray) -> Shift:
    ranks = (usual.searchsorted(recent, "left") + usual.searchsorted(recent, "right")) / (2 * len(usual))
    rank_shift = float(ranks.mean()) - 0.5
    deviation = math.sqrt((len(usual) + len(recent) + 1) / (12 * len(usual) * len(recent)))
    strength = max(rank_shift, 0 if trait.rise_only else -rank_shift) / max(_LEAST_RANK_SHIFT, _DEVIATIONS * deviation)
    before, now = float(np.median(usual)), float(np.median(recent))
    if trait.least_change:
        strength = min(strength, abs(now - before) / trait.least_change)
    # It began where the most recordings since then are in the outer third of training, and the fewest before.
    length = int(np.cumsum(np.sign(rank_shift) * (ranks - 0.5) - 1 / 6).argmax()) + 1
    return Shift(trait, before, now, float(np.median(recent[:_PRESENT])), strength, length)
