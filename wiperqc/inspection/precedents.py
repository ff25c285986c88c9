"""What the expert's examples say of a part: the limit sample that decides its verdict, and the fault it is like."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from wiperqc.inspection.result import PASS, Inspection, Resemblance
from wiperqc.model.contents import Model


def with_precedents(
    model: Model,
    inspection: Inspection,
    rows: np.ndarray,
    scores: np.ndarray,
    cues: np.ndarray,
    group: int,
    measures: Callable[[], Mapping[str, np.ndarray]] = dict,
) -> Inspection:
    """Apply the limit samples to an inspection that was judged by its score alone, and name its fault.

    `rows`, `scores` and `cues` are those of its windows. `measures` gives a recording's `ref_` measures, as one row.
    """
    if model.limit_samples:
        excess_db = model.references.highest_excess_db(measures(), np.array([group]))
        inspection = _bound(model, inspection, scores, cues, np.full(len(rows), group), excess_db.repeat(len(rows)))
    if not model.known_faults or inspection.verdict == PASS:
        return inspection
    worst, references = scores.argmax(), model.references
    if (like := model.known_faults.most_like(rows[worst], group, cues[worst])) is None:
        return inspection
    return replace(inspection, resembles=Resemblance(references.faults[like] or None, references.files[like], like))


def _bound(
    model: Model,
    inspection: Inspection,
    scores: np.ndarray,
    cues: np.ndarray,
    groups: np.ndarray,
    excess_db: np.ndarray,
) -> Inspection:
    """A limit sample moves the score just across the threshold, so that score and verdict always agree."""
    assert model.limit_samples
    limits, signs, worst = model.limit_samples, model.scorer.signs(cues, groups, excess_db), scores.argmax()
    excuses, rejects = limits.excuses(signs), limits.rejects(signs)[worst]
    # Each window that stands out needs an excuse, or an accepted tick would hide a fainter squeal elsewhere.
    is_excused = excuses[worst].any() and excuses[scores > model.threshold].any(axis=1).all()
    if inspection.verdict != PASS and is_excused:
        file = limits.samples[excuses[worst].argmax()].file
        score, reason = model.threshold, f"It stands out, but no more than the accepted limit sample {file}."
    elif inspection.verdict == PASS and rejects.any() and not is_excused:
        file = limits.samples[rejects.argmax()].file
        score = model.threshold + 0.01 * model.calibration.spread
        reason = f"It is at least as bad as the rejected limit sample {file}."
    else:
        return inspection
    verdict, probability = model.verdict(score), model.probability(score)
    return replace(inspection, score=score, verdict=verdict, probability=probability, reason=reason, limit_sample=file)
