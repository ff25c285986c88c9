"""What goes into judging one section of a recording, and what comes of it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from wiperqc.inspection.analysis import AnalyzedRecording
from wiperqc.inspection.result import PASS, Inspection
from wiperqc.measurement.limits import LimitResult


@dataclass(frozen=True)
class Brief:
    """What is known of a section besides its samples.

    Attributes
    ----------
    blank : Inspection
        The result to fill in.
    group : int or None
        The number of its group, or None for the nearest.
    values : list of float
        Those of the label-sheet columns that the model was trained with.
    limits : callable
        From a group's name to how the section stands to the limits there.
    """

    blank: Inspection
    group: int | None
    values: list[float]
    limits: Callable[[str | None], list[LimitResult]]


@dataclass(frozen=True)
class Judgement:
    """One section's result. Finding the cause takes longer than the score, so `explain` is left for later."""

    inspection: Inspection
    analysis: AnalyzedRecording | None = None
    explain: Callable[[Inspection], Inspection] | None = None

    def explained(self) -> Inspection:
        """The result with its events, cause and reason, unless it passes."""
        return self.explain(self.inspection) if self.explain and self.inspection.verdict != PASS else self.inspection

    def with_result(self, **changes: Any) -> Judgement:
        """The same, with these attributes of its `inspection` changed."""
        return replace(self, inspection=replace(self.inspection, **changes))
