"""Hold one section to the specification."""

from dataclasses import dataclass
from functools import cached_property

from wiperqc.acoustics.sections import Signal
from wiperqc.audio.settings import ReadSettings
from wiperqc.errors import InvalidRecording
from wiperqc.inspection.judgement import Judgement
from wiperqc.inspection.result import FAIL, PASS, REVIEW
from wiperqc.measurement.limits import LimitResult, check_limits, limits_in
from wiperqc.measurement.meter import Meter, measuring_rate
from wiperqc.model.contents import Model

_IN_RESULTS = "laeq_db", "lafmax_db", "cycles_per_minute"


@dataclass(frozen=True)
class SectionLimits:
    """The `model`'s limits on one `signal`, of a recording that was read with these `settings`."""

    model: Model
    settings: ReadSettings
    signal: Signal

    def results(self, group: str | None) -> list[LimitResult]:
        """How it stands to those that hold in this group."""
        limits = limits_in(self.model.limits, self.settings, self.signal.section, group)
        return check_limits(limits, self._meter, self.signal.section) if limits else []

    def apply(self, judged: Judgement) -> Judgement:
        """Past a limit, a part fails. One that lacks a limited figure, such as a wipe rate, does not pass."""
        results = self.results(judged.inspection.group)
        # These were measured at the file's own rate, so they are the better figures.
        better = {each.name: each.value for each in results if each.name in _IN_RESULTS}
        judged = judged.with_result(limits=results, **better)
        if past := [each for each in results if each.is_past]:
            if self.signal.patches is None:
                raise InvalidRecording("noise from outside leaves too little to measure; repeat the test")
            return judged.with_result(verdict=FAIL, reason=_reason(past))
        if judged.inspection.verdict == PASS and (unknown := [each for each in results if each.value is None]):
            cause = "its sample rate is too low" if unknown[0].name.startswith("third_") else "no wipe cycle was found"
            return judged.with_result(verdict=REVIEW, reason=f"Its {unknown[0].title} has a limit, but {cause}.")
        return judged

    @cached_property
    def _meter(self) -> Meter:
        signal, is_slow = self.signal, self.signal.section.is_slow
        recording = signal.recording if is_slow else signal.at_rate(measuring_rate(signal.recording.file_rate))
        return Meter(recording, signal.settings.pascals_per_unit is not None, is_slow)


def _reason(past: list[LimitResult]) -> str:
    first, more = past[0], len(past) - 1
    side, bound = ("above", first.max) if first.is_above else ("below", first.min)
    value, limit = (f"{number} {first.unit}".strip() for number in (first.shown(first.value), f"{bound:g}"))
    others = f", and it is past {more} more limit{'s' * (more > 1)}" * bool(more)
    return f"Its {first.title} of {value} is {side} the limit of {limit}{others}."
