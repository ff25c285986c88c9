"""Find what made a score, by experiment: undo a lead in the sound, and score the sound again."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from wiperqc.explain.leads import Lead
from wiperqc.explain.places import Place

# Shares of the score's lead over good parts.
_LEAST_RELIEF = 0.2  # That a cause must take away.
_FURTHER_RELIEF = 0.05  # That a second lead must add to it.
_ENOUGH_RELIEF = 0.4  # At which the search ends, since each trial costs as much as the verdict.
# A score grows with the logarithm of a fault, so most of a gross one can go while most of the score stays.
_LEAST_DEVIATIONS = 2.0


@dataclass(frozen=True)
class Cause:
    """The `lead` that matters most, all `places` to blame with its own first, and the `relief` that they give."""

    lead: Lead
    places: list[Place]
    relief: float


def find_cause(leads: Iterable[Lead], relief_of: Callable[[Sequence[Place]], float], deviations: float) -> Cause | None:
    """None if no lead is to blame for a score that lies so many `deviations` above good parts.

    `relief_of` gives the share of those that undoing some places takes away.
    """
    trials = []
    for lead in (lead for lead in leads if lead.places):
        trials.append(Cause(lead, lead.places, relief_of(lead.places)))
        if trials[-1].relief >= _ENOUGH_RELIEF:
            return trials[-1]
    if not trials:
        return None
    best, *others = sorted(trials, key=lambda trial: -trial.relief)
    for other in others:
        added = [place for place in other.places if not any(map(place.overlaps, best.places))]
        if added and other.relief > 0 and best.relief < _ENOUGH_RELIEF:
            relief = relief_of(places := best.places + added)
            best = Cause(best.lead, places, relief) if relief >= best.relief + _FURTHER_RELIEF else best
    return best if best.relief >= min(_LEAST_RELIEF, _LEAST_DEVIATIONS / deviations) else None
