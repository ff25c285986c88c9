"""Inspect one recording: its health against training, its score, the verdict and the explanation."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from wiperqc.acoustics.levels import REFERENCE_PASCALS
from wiperqc.acoustics.running import running_part
from wiperqc.audio.reader import ReadSettings, Recording, file_sha256, read_array, read_file
from wiperqc.errors import InvalidRecording
from wiperqc.explain.attribution import attribute
from wiperqc.explain.reasons import as_sentence
from wiperqc.explain.reversal_levels import good_ranges, reversal_levels
from wiperqc.features.catalog import feature_values, with_gain
from wiperqc.features.description import Description, describe, excerpt
from wiperqc.features.references import reference_measures
from wiperqc.files import printable
from wiperqc.health.norms import Vitals, early_end
from wiperqc.inspection.analysis import AnalyzedRecording, WorstWindow
from wiperqc.inspection.conditions import Conditions, check_conditions
from wiperqc.inspection.explanation import explained
from wiperqc.inspection.precedents import with_precedents
from wiperqc.inspection.result import FAIL, INVALID, PASS, Inspection, Window
from wiperqc.model.contents import Acoustics, Model

_MOST_BYTES_HASHED = 2**28  # Of a file that could not be read. Its refusal should be quick.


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
            if path.is_file() and path.stat().st_size <= _MOST_BYTES_HASHED:
                return DetailedInspection(replace(detailed.inspection, sha256=file_sha256(path)), None)
    return detailed


def inspect_array(
    model: Model, samples: np.ndarray, rate: int, conditions: Conditions, name: str
) -> DetailedInspection:
    """Like `inspect_file`, for `samples` at `rate` Hz."""
    return _inspect(model, name, lambda settings: read_array(samples, rate, settings), conditions)


def inspect_recording(model: Model, recording: Recording, conditions: Conditions) -> DetailedInspection:
    """Like `inspect_file`, for a recording that has been read with the model's settings."""
    return _inspect(model, "", lambda _: recording, conditions)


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
        recording = running_part(read(settings))
        blank = replace(blank, sha256=recording.sha256, start_s=recording.offset_s, duration_s=recording.duration_s)
        return _judge(model, recording, group, values, blank)
    except InvalidRecording as error:
        return DetailedInspection(replace(blank, reason=as_sentence(str(error))), None)


def _judge(
    model: Model, recording: Recording, group: int | None, values: list[float], blank: Inspection
) -> DetailedInspection:
    assert model.acoustics
    acoustics, seconds = model.acoustics, recording.duration_s
    description = describe(recording.samples, recording.rate, acoustics.banks)
    spans = acoustics.length.windows(len(recording.samples), recording.rate)
    window = partial(_window, acoustics, recording, description)
    features = [feature_values(window(span), model.families) for span in spans]

    def rows_of(windows: list[np.ndarray]) -> np.ndarray:
        return acoustics.length.unbiased(np.array([np.r_[each, values] for each in windows]), seconds)

    rows = rows_of(features)
    group = int(np.bincount(model.scorer.nearest_groups(rows)).argmax()) if group is None else group
    groups, norms, vitals = np.full(len(rows), group), acoustics.norms[group], Vitals.of(recording, description)
    _refuse(norms.problem(vitals))
    breakdown = model.row_scorer.break_down(rows, groups)
    score = float(acoustics.length.recording_scores(breakdown.scores, seconds))

    def verdict_at_gain(gain_db: float) -> str:
        scaled = rows_of([with_gain(each, gain_db, model.families) for each in features])
        return model.verdict(float(acoustics.length.recording_scores(model.row_scorer.score(scaled, groups), seconds)))

    unit, offset_db = level_scale(acoustics)
    laeq, lafmax = description.levels.laeq_db + offset_db, description.levels.lafmax_db + offset_db
    past_limit = _past_limit(acoustics, laeq, lafmax, unit)
    if not past_limit:
        # With a calibration, a higher level is a louder part.
        is_loud = acoustics.settings.pascals_per_unit and vitals.level_db > norms.gain.median_db
        _refuse(None if is_loud else norms.gain_problem(vitals, verdict_at_gain))
        _refuse(norms.codec_problem(vitals, model.verdict(score)))

    worst = int(breakdown.scores.argmax())
    worst_window = WorstWindow(*spans[worst], window(spans[worst]), float(breakdown.scores[worst]))
    analysis = AnalyzedRecording(
        recording, description, group, worst_window, rows[worst], breakdown.heads(worst), model.references
    )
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
        timeline=_timeline(recording, spans, breakdown.scores),
        heads=heads,
        neighbors=neighbors,
    )
    if model.known_faults or model.limit_samples:
        measures = partial(reference_measures, description)
        inspection = with_precedents(model, inspection, rows, breakdown.scores, breakdown.cues, group, measures)
    if past_limit:
        inspection = replace(inspection, verdict=FAIL, reason=past_limit)
    if inspection.verdict == PASS:
        _refuse(early_end(recording, acoustics.length.window_s))
        return DetailedInspection(inspection, analysis)

    def score_of(samples: np.ndarray) -> float:
        changed = feature_values(describe(samples, recording.rate, acoustics.banks), model.families)
        return float(model.row_scorer.score(rows_of([changed]), groups[:1])[0])

    return DetailedInspection(explained(model, inspection, analysis, score_of), analysis)


def _refuse(problem: str | None) -> None:
    if problem:
        raise InvalidRecording(problem)


def _window(acoustics: Acoustics, recording: Recording, whole: Description, span: tuple[int, int]) -> Description:
    is_whole = span == (0, len(recording.samples))
    return whole if is_whole else excerpt(whole, recording.samples, *span, acoustics.banks)


def _timeline(recording: Recording, spans: list[tuple[int, int]], scores: np.ndarray) -> list[Window]:
    times_s = (recording.offset_s + np.divide(spans, recording.rate)).round(3).tolist()
    windows = [Window(start_s, end_s, float(score)) for (start_s, end_s), score in zip(times_s, scores, strict=True)]
    return windows if len(windows) > 1 else []


def _past_limit(acoustics: Acoustics, laeq: float, lafmax: float, unit: str) -> str | None:
    for name, (level, limit) in acoustics.limits.passed(laeq, lafmax).items():
        return f"Its {name} of {level:.1f} {unit} is above the limit of {limit:g} {unit}."
    return None
