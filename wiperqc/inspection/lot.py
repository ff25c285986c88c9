"""What the results of a lot come to."""

from collections.abc import Sequence

from wiperqc.inspection.result import INVALID, PASS, Inspection
from wiperqc.measurement.capability import Capability, capabilities


def lot_yield(results: Sequence[Inspection]) -> float | None:
    """The share that passed, of those that were judged. An invalid recording says nothing about its part."""
    judged = [result.verdict for result in results if result.verdict != INVALID]
    return judged.count(PASS) / len(judged) if judged else None


def lot_capabilities(results: Sequence[Inspection]) -> list[Capability]:
    """One for each limit in each section."""
    return capabilities(limit for result in results if result.verdict != INVALID for limit in result.limits)
