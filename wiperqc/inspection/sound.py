"""Judge one section of sound: its health against training, its score and its verdict."""

from dataclasses import replace
from functools import partial

import numpy as np

from wiperqc.audio.reader import Recording
from wiperqc.errors import InvalidRecording, as_sentence
from wiperqc.explain.attribution import attribute
from wiperqc.explain.reversal_levels import good_ranges, reversal_levels
from wiperqc.features.catalog import feature_values, with_gain
from wiperqc.features.description import Description, describe, excerpt
from wiperqc.features.references import reference_measures
from wiperqc.health.norms import Vitals, early_end
from wiperqc.inspection.analysis import AnalyzedRecording, WorstWindow
from wiperqc.inspection.explanation import explained
from wiperqc.inspection.judgement import Brief, Judgement
from wiperqc.inspection.precedents import with_precedents
from wiperqc.inspection.result import PASS, REVIEW, Window
from wiperqc.measurement.figures import level_unit
from wiperqc.measurement.meter import level_offset_db
from wiperqc.model.contents import Acoustics, Model

_ADDED_DEVIATIONS = 5.0


def level_scale(acoustics: Acoustics) -> tuple[str, float]:
    """The unit of reported levels, and the decibels to add to a level re an RMS of 1 to get there."""
    return level_unit(acoustics.is_calibrated), level_offset_db(acoustics.is_calibrated)


def judge_sound(model: Model, recording: Recording, brief: Brief) -> Judgement:
    """`model` is that of the section. Raise InvalidRecording for an unusable one."""
    assert model.acoustics
    acoustics, seconds = model.acoustics, recording.duration_s
    description = describe(recording.samples, recording.rate, acoustics.banks)
    spans = acoustics.length.windows(len(recording.samples), recording.rate)
    window = partial(_window, acoustics, recording, description)
    features = [feature_values(window(span), model.families) for span in spans]

    def rows_of(windows: list[np.ndarray]) -> np.ndarray:
        return acoustics.length.unbiased(np.array([np.r_[each, brief.values] for each in windows]), seconds)

    rows = rows_of(features)
    group = int(np.bincount(model.scorer.nearest_groups(rows)).argmax()) if brief.group is None else brief.group
    groups, norms, vitals = np.full(len(rows), group), acoustics.norms[group], Vitals.of(recording, description)
    _refuse(norms.signal_problem(vitals))
    breakdown = model.row_scorer.break_down(rows, groups)
    score = float(acoustics.length.recording_scores(breakdown.scores, seconds))

    def verdict_at_gain(gain_db: float) -> str:
        scaled = rows_of([with_gain(each, gain_db, model.families) for each in features])
        return model.verdict(float(acoustics.length.recording_scores(model.row_scorer.score(scaled, groups), seconds)))

    unit, offset_db = level_scale(acoustics)
    laeq, lafmax = description.levels.laeq_db + offset_db, description.levels.lafmax_db + offset_db
    group_name, doubt = model.groups[group] if model.groups else None, None
    # A part that is too loud for its limit fails, even if the gain may be the cause.
    is_too_loud = any(each.is_above and each.name != "cycles_per_minute" for each in brief.limits(group_name))
    band_problem = norms.band_problem(vitals)
    if not is_too_loud and not band_problem:
        # With a calibration, a higher level is a louder part.
        is_loud = acoustics.is_calibrated and vitals.level_db > norms.gain.median_db
        doubt = None if is_loud else norms.gain_problem(vitals, verdict_at_gain)
        _refuse(None if norms.gain.may_be_the_part(vitals.level_db) else doubt)

    worst = int(breakdown.scores.argmax())
    worst_window = WorstWindow(*spans[worst], window(spans[worst]), float(breakdown.scores[worst]))
    analysis = AnalyzedRecording(
        recording, description, group, worst_window, rows[worst], breakdown.heads(worst), model.references
    )
    if band_problem:
        # A lost band can raise the score, but adds no sound.
        _refuse(None if model.verdict(score) != PASS and analysis.excess.clearest > _ADDED_DEVIATIONS else band_problem)
        doubt = f"it stands above good parts, but {band_problem}"
    else:
        _refuse(None if is_too_loud else norms.codec_problem(vitals, model.verdict(score)))
    neighbors, heads = attribute(model, analysis.heads)
    inspection = replace(
        brief.blank,
        verdict=model.verdict(score),
        score=score,
        probability=model.probability(score),
        group=group_name,
        better_group=_better_group(model, rows, seconds) if score > model.fail_threshold else None,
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
    if doubt:
        inspection = replace(inspection, verdict=REVIEW, reason=as_sentence(doubt))
    if inspection.verdict == PASS:
        _refuse(early_end(recording, acoustics.length.window_s))

    def score_of(samples: np.ndarray) -> float:
        changed = feature_values(describe(samples, recording.rate, acoustics.banks), model.families)
        return float(model.row_scorer.score(rows_of([changed]), groups[:1])[0])

    return Judgement(inspection, analysis, partial(explained, model, analysis=analysis, score_of=score_of))


def _better_group(model: Model, rows: np.ndarray, seconds: float) -> str | None:
    """For a part that fails in its own group: the one in which it scores lowest, if it passes there."""
    assert model.acoustics
    if len(model.groups) < 2:
        return None
    by_group = np.array([model.row_scorer.score(rows, np.full(len(rows), group)) for group in range(len(model.groups))])
    scores = model.acoustics.length.recording_scores(by_group, seconds)
    return model.groups[scores.argmin()] if scores.min() <= model.threshold else None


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
