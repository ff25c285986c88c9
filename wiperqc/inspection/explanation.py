"""Say why a recording did not pass: its events, the places that made its score, and the sentence about those."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from wiperqc.explain.causes import Cause, find_cause
from wiperqc.explain.event_kinds import LONGEST_IN_A_STROKE_S, OTHER
from wiperqc.explain.events import Event
from wiperqc.explain.leads import Around, Lead, burst_lead, click_lead, event_leads, lasting_leads, peak_leads
from wiperqc.explain.motion import speed_reason, stall_reason
from wiperqc.explain.places import Place, undone
from wiperqc.explain.reasons import lead_reason, score_reason
from wiperqc.features.references import within_strokes
from wiperqc.inspection.analysis import AnalyzedRecording
from wiperqc.inspection.result import Inspection
from wiperqc.model.contents import Model


def explained(
    model: Model, inspection: Inspection, analysis: AnalyzedRecording, score_of: Callable[[np.ndarray], float]
) -> Inspection:
    """The inspection with its events, and with a cause and a reason unless a limit has given one.

    `score_of` scores other samples in place of those of the worst window.
    """
    # What fills a disturbed stretch is a copy, and so is any event in it.
    events = [
        event
        for event in analysis.events
        if not any(span.start_s <= event.start_s and event.end_s <= span.end_s for span in inspection.disturbed)
    ]
    inspection = replace(inspection, events=events)
    if inspection.reason:
        return inspection
    cause = _cause(model, inspection, analysis, score_of)
    # A change of speed moves every tone and thump. Some of those can be undone, and are still not what is wrong.
    if not (cause and cause.relief > 0.9) and (reason := _motion_reason(analysis)):
        return replace(inspection, reason=reason)
    if cause is None:
        worst = max(inspection.timeline, key=lambda window: window.score) if inspection.timeline else None
        reason = score_reason(inspection, inspection.scoring_heads, worst)
        return replace(inspection, reason=reason)
    reason = lead_reason(cause.lead, inspection, analysis.recording.offset_s)
    return replace(inspection, cause=cause.places, reason=reason)


def _motion_reason(analysis: AnalyzedRecording) -> str | None:
    facts = analysis.references, analysis.group, analysis.description
    return stall_reason(*facts, analysis.recording.offset_s) or speed_reason(*facts)


def _cause(
    model: Model, inspection: Inspection, analysis: AnalyzedRecording, score_of: Callable[[np.ndarray], float]
) -> Cause | None:
    recording, worst = analysis.recording, analysis.worst
    samples, stretch = recording.samples[worst.start : worst.stop], analysis.stretch
    lead = max(worst.score - float(np.median(model.calibration.good_scores)), 1e-9)

    def relief_of(places: Sequence[Place]) -> float:
        return (worst.score - score_of(undone(samples, recording.rate, stretch.start_s, places))) / lead

    leads = _leads(analysis.events, analysis, _around(inspection, analysis))
    return find_cause(leads, relief_of, lead / model.calibration.spread)


def _leads(events: Sequence[Event], analysis: AnalyzedRecording, around: Around) -> Iterator[Lead]:
    """The likeliest first."""
    for lead in event_leads(events, analysis.stretch):
        yield lead
        if short := [event for event in lead.events if event.end_s - event.start_s <= LONGEST_IN_A_STROKE_S]:
            yield burst_lead(short, analysis.description.bands, analysis.excess, analysis.recording.offset_s)
    yield from lasting_leads(analysis.stretch, around)
    worst = analysis.worst.description
    strokes = within_strokes(worst.bands, worst.reversals) | (not worst.reversals)
    trains = [event for event in events if event.kind != OTHER and event.end_s - event.start_s > LONGEST_IN_A_STROKE_S]
    yield click_lead(analysis.stretch, strokes, trains)
    yield from peak_leads(analysis.stretch)


def _around(inspection: Inspection, analysis: AnalyzedRecording) -> Around:
    """The worst stretch, with the windows next to it that are past the threshold too."""
    start_s, end_s, bands = analysis.stretch.start_s, analysis.stretch.end_s, analysis.description.bands
    bad = [window for window in inspection.timeline if window.score > inspection.threshold]
    for window in (*bad, *reversed(bad)):
        if window.start_s <= end_s and window.end_s >= start_s:
            start_s, end_s = min(start_s, window.start_s), max(end_s, window.end_s)
    first, last = (round((time_s - analysis.recording.offset_s) / bands.hop_s) for time_s in (start_s, end_s))
    return Around(start_s, end_s, bands.power[first : last + 1])
