"""Bind a trained model to its limit samples, and find out what that costs and which of them disagree."""

from dataclasses import astuple, replace

import numpy as np

from wiperqc.dataset.columns import Dataset, fill_missing
from wiperqc.labels import FAULTY, NORMAL
from wiperqc.model.contents import Model
from wiperqc.model.summary import Contradiction
from wiperqc.scoring.limit_samples import LimitSample, LimitSamples, Signs


def with_limit_samples(model: Model, accepted: Dataset, data: Dataset, kept: np.ndarray, cues: np.ndarray) -> Model:
    """Bind one section to the `accepted` limit samples, and to the rejected ones among its training `data`.

    `kept` has the positions of the references in that data, and `cues` their held-out cues.
    """
    if not len(marked := accepted.joined(data[data.limits])):
        return model
    references, is_accepted, faults = model.references, marked.labels == NORMAL, data[kept[data.labels[kept] == FAULTY]]
    excess_db = references.highest_excess_db(references.measures, references.groups)
    held_out, signs = model.scorer.signs(cues, references.groups, excess_db), _signs(model, marked)
    sizes = dict(zip(references.files, held_out.sizes, strict=True))
    described = zip(marked.files, marked.hashes, marked.faults, is_accepted.tolist(), strict=True)
    samples = [LimitSample(*each) for each in described]
    limits = LimitSamples(samples, signs, np.array([sizes.get(file, np.inf) for file in marked.files]))

    overruled = limits.overrules(signs) & is_accepted[:, None]
    pairs = {(marked.files[one], marked.files[other]) for one, other in np.argwhere(overruled)}
    if len(faults):
        covered = np.argwhere(limits.covers(_signs(model, faults)))
        pairs |= {(marked.files[sample], faults.files[fault]) for fault, sample in covered}
    flagged = references.good & limits.rejects(held_out).any(axis=1) & ~limits.excuses(held_out).any(axis=1)
    summary = replace(
        model.summary,
        contradictions=[Contradiction(*pair) for pair in sorted(pairs | {*map(astuple, model.summary.contradictions)})],
        past_limit_scores=sorted({*references.scores[flagged].tolist(), *model.summary.past_limit_scores}),
    )
    return replace(model, limit_samples=limits, summary=summary)


def _signs(model: Model, data: Dataset) -> Signs:
    """Those that inspection finds."""
    rows, scorer = fill_missing(data.values, model.medians), model.scorer
    if model.acoustics:
        rows = model.acoustics.length.unbiased(rows, data.measures["duration_s"])
    groups = scorer.groups_of(rows, model.groups, [*data.groups], None)
    excess_db = model.references.highest_excess_db(data.measures, groups)
    return scorer.signs(scorer.break_down(rows, groups).cues, groups, excess_db)
