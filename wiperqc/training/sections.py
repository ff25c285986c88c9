"""Fit a detector to each channel in each phase, and join their held-out scores into one for each part.

The thresholds come from the joined scores, so the false-alarm rate holds for the part, however many sections it has.
"""

from dataclasses import dataclass, replace

import numpy as np

from wiperqc.dataset.columns import Dataset
from wiperqc.detectors.base import Detector
from wiperqc.detectors.cross_fit import CrossFit
from wiperqc.detectors.preparation import TableLayout, prepare_sample
from wiperqc.detectors.sample import Sample
from wiperqc.labels import FAULTY, UNLABELED
from wiperqc.scoring.length import LengthAllowance
from wiperqc.training.length import fit_with_lengths
lazy from wiperqc.detectors.default.hidden_faults import suspects

_CLEAR_QUANTILE = 0.99  # Of good parts' joined scores.


@dataclass(frozen=True)
class FittedSection:
    """One section's rows, with the labels that hold there, and what was fitted to them."""

    data: Dataset
    sample: Sample
    layout: TableLayout
    fit: CrossFit
    length: LengthAllowance | None


def fit_sections(detector: Detector, data: Dataset, seed: int) -> tuple[list[FittedSection], CrossFit]:
    """The sections, and the first one's fit with the scores and suspects of whole parts."""
    if not data.others:
        return [only := _fit(detector, data, seed)], only.fit
    sections = [_on_one_scale(_fit(detector, each, seed)) for each in data.sections]
    # A label says that a part is faulty, and not where. Taught as a fault, its healthy sections would flag good parts.
    scores, faulty = np.array([each.fit.scores for each in sections]), data.labels == FAULTY
    highest, good = scores.max(axis=0), ~faulty & ~_joined(sections, data).suspect
    least = np.minimum(highest, np.maximum(np.quantile(highest[good], _CLEAR_QUANTILE), highest / 2))
    for number, looks_good in enumerate(faulty & (scores < least)):
        if looks_good.any():
            own = sections[number].data
            own = replace(own, labels=np.where(looks_good, UNLABELED, own.labels), limits=own.limits & ~looks_good)
            sections[number] = _on_one_scale(_fit(detector, own, seed))
    return sections, _joined(sections, data)


def _fit(detector: Detector, data: Dataset, seed: int) -> FittedSection:
    detector.check_size(data.labels)
    sample, layout = prepare_sample(data)
    if data.settings:
        return FittedSection(data, sample, layout, *fit_with_lengths(detector, data, sample, seed))
    return FittedSection(data, sample, layout, detector.cross_fit(sample, seed), None)


def _on_one_scale(section: FittedSection) -> FittedSection:
    """With scores in deviations above good parts, as the default detector's are anyway."""
    fit, length = section.fit, section.length
    if fit.baseline is None:
        return section
    good = fit.scores[~section.sample.faulty & ~fit.suspect]
    center, spread = float(good.mean()), float(good.std()) or 1.0
    baseline = replace(fit.baseline, center=center, spread=spread)
    fit = replace(fit, scores=(fit.scores - center) / spread, baseline=baseline, own_threshold=None)
    if length:
        shifts = length.half_shift / spread, length.shift_per_log_windows / spread
        length = LengthAllowance(length.window_s, length.half_bias, *shifts)
    return replace(section, fit=fit, length=length)


def _joined(sections: list[FittedSection], data: Dataset) -> CrossFit:
    first, fits, faulty = sections[0], [each.fit for each in sections], data.labels == FAULTY
    scores = np.max([fit.scores for fit in fits], axis=0)
    unvouched = np.any([fit.unvouched for fit in fits], axis=0) & ~faulty
    labels = np.where(faulty, FAULTY, first.sample.labels)
    suspect = np.any([fit.suspect for fit in fits], axis=0) & ~faulty
    if first.fit.baseline is None:
        suspect = suspects(scores, replace(first.sample, labels=labels, units=first.fit.units)) | unvouched
    has_wide_tail = any(fit.has_wide_tail for fit in fits)
    return replace(first.fit, scores=scores, suspect=suspect, unvouched=unvouched, has_wide_tail=has_wide_tail)
