"""Judge one section of a slow channel, such as the motor's current, as a row of a few measurements."""

from dataclasses import replace

import numpy as np

from wiperqc.audio.reader import Recording
from wiperqc.explain.attribution import attribute
from wiperqc.features.slow import SLOW_COLUMNS, slow_values
from wiperqc.inspection.judgement import Brief, Judgement
from wiperqc.inspection.precedents import with_precedents
from wiperqc.inspection.result import PASS
from wiperqc.model.contents import Model

_ORDINARY_DEVIATIONS = 2.0
_WORDS = {"lowest": "lowest value", "highest": "highest value"}


def judge_slow(model: Model, recording: Recording, brief: Brief) -> Judgement:
    """`model` is that of the section."""
    rows = slow_values(recording.samples, recording.rate)[None].astype(float)
    groups = model.scorer.nearest_groups(rows) if brief.group is None else np.array([brief.group])
    breakdown = model.row_scorer.break_down(rows, groups)
    score, attention = float(breakdown.scores[0]), breakdown.heads(0)
    neighbors, heads = attribute(model, attention)
    inspection = replace(
        brief.blank,
        verdict=model.verdict(score),
        score=score,
        reason=None if model.verdict(score) == PASS else _reason(model, rows[0], int(groups[0])),
        probability=model.probability(score),
        group=model.groups[groups[0]] if model.groups else None,
        neighbor_role=attention[0].role,
        heads=heads,
        neighbors=neighbors,
    )
    if model.known_faults or model.limit_samples:
        inspection = with_precedents(model, inspection, rows, breakdown.scores, breakdown.cues, int(groups[0]))
    return Judgement(inspection)


def _reason(model: Model, values: np.ndarray, group: int) -> str:
    """Names the value that lies furthest out, in the spread that good parts have in it."""
    encoder = model.scorer.views[0].encoder
    usual, spreads = encoder.origins[group], np.linalg.norm(np.linalg.pinv(encoder.whitening), axis=0)
    deviations = np.abs(values - usual) / spreads
    if deviations.max() < _ORDINARY_DEVIATIONS:
        return "Its mean, its extremes and its ripple are each ordinary, but do not go together as in good parts."
    # Where the whole signal has moved, its mean says so best.
    column = int((deviations >= 0.7 * deviations.max()).argmax())
    name = SLOW_COLUMNS[column]
    return f"Its {_WORDS.get(name, name)} is {values[column]:.3g}, where good parts have about {usual[column]:.3g}."
