"""Inspect one recording: its health against training, its score, the verdict and the explanation."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from wiperqc.acoustics.levels import REFERENCE_PASCALS
from wiperqc.audio.reader import ReadSettings, Recording, file_sha256, read_array, read_file
from wiperqc.errors import InvalidRecording
from wiperqc.explain.attribution import attribute
from wiperqc.explain.events import find_events
from wiperqc.explain.excess import Excess, measure_excess
from wiperqc.explain.reasons import as_sentence, event_reason, score_reason
from wiperqc.explain.reversal_levels import good_ranges, reversal_levels
from wiperqc.features.catalog import feature_values, with_gain
from wiperqc.features.description import Description, describe, excerpt
from wiperqc.features.references import reference_measures
from wiperqc.files import printable
from wiperqc.health.norms import Vitals
from wiperqc.inspection.conditions import Conditions, check_conditions
from wiperqc.inspection.precedents import with_precedents
from wiperqc.inspection.result import FAIL, INVALID, PASS, Inspection
from wiperqc.model.contents import Acoustics, Model, References
from wiperqc.scoring.breakdown import AttentionHead

_MOST_BYTES_HASHED = 2**28  # Of a file that could not be read. Its refusal should be quick.


@dataclass(frozen=True)
class AnalyzedRecording:
    """What a valid recording's verdict was made from, so that a report need not compute any of it again.

    Attributes
    ----------
    recording : Recording
        The samples.
    description : Description
        Their frames, levels and reversals.
    group : int
        The number of the group that it was judged in.
    row : ndarray
        The features of its worst window.
    heads : list of AttentionHead
        That window's attention heads.
    references : References
        The model's training rows.
    """

    recording: Recording
    description: Description
    group: int
    row: np.ndarray
    heads: list[AttentionHead]
    references: References

    @cached_property
    def excess(self) -> Excess:
        """Where it stands above good parts, in time and frequency."""
        return measure_excess(self.references, self.group, self.description.bands, self.description.reversals)


@dataclass(frozen=True)
class DetailedInspection:
    """An `Inspection`, with the `analysis` behind it. That is None for an invalid recording or a table's row."""

    inspection: Inspection
    analysis: AnalyzedRecording | None


def inspect_file(model: Model, path: Path, conditions: Conditions, name: str | None = None) -> DetailedInspection:
    """Inspect a file, which the result calls `name`, or else by its path.

    An unusable recording gets the verdict `invalid`. Only conditions that do not suit the model raise an error.
    """
    detailed = _inspect(model, name or printable(str(path)), lambda settings: read_file(path, settings), conditions)
    if detailed.inspection.sha256 is None:
        with suppress(OSError):
            if path.stat().st_size <= _MOST_BYTES_HASHED:
                return DetailedInspection(replace(detailed.inspection, sha256=file_sha256(path)), None)
    return detailed


def inspect_array(
    model: Model, samples: np.ndarray, rate: int, conditions: Conditions, name: str
) -> DetailedInspection:
    """Like `inspect_file`, for `samples` at `rate` Hz."""
    return _inspect(model, name, lambda settings: read_array(samples, rate, settings), conditions)


def level_scale(acoustics: Acoustics) -> tuple[str, float]:
    """The unit of reported levels, and the decibels to add to a level re an RMS of 1 to get there."""
    return ("dB SPL", -20 * math.log10(REFERENCE_PASCALS)) if acoustics.settings.pascals_per_unit else ("dBFS", 0.0)


def _inspect(
    model: Model, name: str, read: Callable[[ReadSettings], Recording], conditions: Conditions
) -> DetailedInspection:
    settings, group, values = check_conditions(model, conditions)
    blank = replace(
        Inspection(name, None, model.id, INVALID, None, model.threshold, model.fail_threshold),
        channel=settings.channel,
        analysis_rate_hz=settings.rate,
        pascals_per_unit=settings.pascals_per_unit,
    )
    try:
        recording = read(settings)
        blank = replace(blank, sha256=recording.sha256, duration_s=recording.duration_s)
        return _judge(model, recording, group, values, blank)
    except InvalidRecording as error:
        return DetailedInspection(replace(blank, reason=as_sentence(str(error))), None)


def _judge(
    model: Model, recording: Recording, group: int | None, values: list[float], blank: Inspection
) -> DetailedInspection:
    assert model.acoustics
    acoustics, seconds = model.acoustics, recording.duration_s
    description = describe(recording.samples, recording.rate, acoustics.banks)
    features = [feature_values(window, model.families) for window in _windows(acoustics, recording, description)]

    def rows_of(windows: list[np.ndarray]) -> np.ndarray:
        return acoustics.length.unbiased(np.array([np.r_[window, values] for window in windows]), seconds)

    rows = rows_of(features)
    group = int(np.bincount(model.scorer.nearest_groups(rows)).argmax()) if group is None else group
    groups, norms, vitals = np.full(len(rows), group), acoustics.norms[group], Vitals.of(recording, description)
    _refuse(norms.problem(vitals))
    breakdown = model.row_scorer.break_down(rows, groups)
    score = float(acoustics.length.recording_scores(breakdown.scores, seconds))

    def verdict_at_gain(gain_db: float) -> str:
        scaled = rows_of([with_gain(window, gain_db, model.families) for window in features])
        return model.verdict(float(acoustics.length.recording_scores(model.row_scorer.score(scaled, groups), seconds)))

    unit, offset_db = level_scale(acoustics)
    laeq, lafmax = description.levels.laeq_db + offset_db, description.levels.lafmax_db + offset_db
    past_limit = _past_limit(acoustics, laeq, lafmax, unit)
    if not past_limit:
        _refuse(norms.gain_problem(vitals, verdict_at_gain) or norms.codec_problem(vitals, model.verdict(score)))

    worst = int(breakdown.scores.argmax())
    analysis = AnalyzedRecording(recording, description, group, rows[worst], breakdown.heads(worst), model.references)
    neighbors, heads = attribute(model, analysis.heads)
    inspection = replace(
        blank,
        verdict=model.verdict(score),
        score=score,
        probability=model.probability(score),
        group=model.groups[group] if model.groups else None,
        cycles_per_minute=60 / description.cycle_s if description.cycle_s else None,
        level_unit=unit,
        laeq_db=laeq,
        lafmax_db=lafmax,
        reversals=reversal_levels(description.reversals, description.levels, recording.offset_s, offset_db),
        reversal_ranges=good_ranges(model.references, group, offset_db),
        neighbor_role=analysis.heads[0].role,
        heads=heads,
        neighbors=neighbors,
    )
    if model.known_faults or model.limit_samples:
        measures = partial(reference_measures, description)
        inspection = with_precedents(model, inspection, rows, breakdown.scores, breakdown.cues, group, measures)
    if past_limit:
        inspection = replace(inspection, verdict=FAIL, reason=past_limit)
    return DetailedInspection(inspection if inspection.verdict == PASS else _explained(inspection, analysis), analysis)


def _refuse(problem: str | None) -> None:
    if problem:
        raise InvalidRecording(problem)


def _explained(inspection: Inspection, analysis: AnalyzedRecording) -> Inspection:
    """The inspection with its events, and with a reason if no limit has given one."""
    recording, description, heads = analysis.recording, analysis.description, inspection.scoring_heads
    events = find_events(analysis.excess, recording, description.bands, description.reversals)
    inspection = replace(inspection, events=events)
    reason = inspection.reason or event_reason(inspection, recording.offset_s, heads)
    return replace(inspection, reason=reason or score_reason(inspection.score or 0, inspection.threshold, heads))


def _windows(acoustics: Acoustics, recording: Recording, whole: Description) -> Iterator[Description]:
    spans = acoustics.length.windows(len(recording.samples), recording.rate)
    if len(spans) == 1:
        return iter([whole])
    return (excerpt(whole, recording.samples, start, stop, acoustics.banks) for start, stop in spans)


def _past_limit(acoustics: Acoustics, laeq: float, lafmax: float, unit: str) -> str | None:
    for name, level, limit in (
        ("LAeq", laeq, acoustics.limits.laeq_db),
        ("LAFmax", lafmax, acoustics.limits.lafmax_db),
    ):
        if limit is not None and level > limit:
            return f"Its {name} of {level:.1f} {unit} is above the limit of {limit:g} {unit}."
    return None
