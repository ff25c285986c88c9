"""Fit the default detector: choose the trusted rows, fit and train the views, and score every row held out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch

from wiperqc.detectors.base import DetectorError
from wiperqc.detectors.cross_fit import CrossFit
from wiperqc.detectors.default import constants
from wiperqc.detectors.default.fusion import fit_fusion
from wiperqc.detectors.default.held_out import train_held_out
from wiperqc.detectors.default.hidden_faults import fault_chances, has_credible_faults, suspects
from wiperqc.detectors.default.plans import ViewPlan
from wiperqc.detectors.default.teaching import Evidence, fit_cues, fit_lessons
from wiperqc.detectors.default.trust import grow_trust
from wiperqc.detectors.default.view_training import Schedule
from wiperqc.detectors.default.views import FittedView, fit_view
from wiperqc.detectors.sample import FEWEST_PARTS, Sample, assign_folds, join_copies, representative_rows
from wiperqc.scoring.cues import Reading
from wiperqc.scoring.scorer import Scorer
from wiperqc.scoring.view import GraphSettings, View


@dataclass(frozen=True)
class Recipe:
    """The hyperparameters of `GarDSVDD`, by what they concern."""

    graph: GraphSettings
    shrinkage: float
    schedule: Schedule
    max_references: int


def fit_default(sample: Sample, plans: Sequence[ViewPlan], recipe: Recipe, generator: torch.Generator) -> CrossFit:
    """Fit to at most `recipe.max_references` rows. Any others are held out as they are, and still set the threshold."""
    rng = np.random.default_rng(generator.initial_seed())
    chosen = representative_rows(sample, recipe.max_references, rng)
    rows = sample.rows[chosen].astype(float)
    joined = join_copies(rows, sample.units[chosen], sample.normal[chosen])
    fitted = replace(sample[chosen], rows=_unrounded(rows, len(np.unique(joined))), units=joined)
    if len(np.unique(fitted.units[~fitted.faulty])) < FEWEST_PARTS:
        raise DetectorError(
            f"the good rows are all copies or takes of one part or two; it takes {FEWEST_PARTS}, so add some"
        )

    def fit(trusted: np.ndarray, plan: ViewPlan, chances: np.ndarray | None = None) -> FittedView:
        return fit_view(fitted, trusted, plan, recipe.graph, recipe.shrinkage, chances)

    trust, folds = grow_trust(fitted, plans, fit), assign_folds(fitted, rng)
    trusted, chances = trust.trusted, None
    if fitted.faulty.any() and fitted.pool.any():
        trusted, chances = _clean_pool(fitted, trusted, plans, fit)
    views = [
        train_held_out(fitted, mask, folds, partial(fit, plan=plan, chances=chances), recipe.schedule, generator)
        for mask, plan in zip(trusted.T, plans, strict=True)
    ]
    readings, half_readings = [each.reading for each in views], [each.half_reading for each in views]
    joined_views = _join(fitted, trusted, plans, [each.view for each in views], readings)
    scorer, others = joined_views.scorer, np.setdiff1d(np.arange(len(sample)), chosen)

    def all_scores(held_out: np.ndarray, table: np.ndarray) -> np.ndarray:
        scores = np.empty(len(sample))
        scores[chosen] = held_out
        scores[others] = scorer.score(table[others], sample.groups[others])
        return scores

    scores, half_scores = all_scores(joined_views.scores, sample.rows), None
    if sample.halves is not None:
        halving = scorer.fuse(half_readings, fitted.groups)[0] - scorer.fuse(readings, fitted.groups)[0]
        half_scores = all_scores(joined_views.scores + halving, sample.halves)
    unvouched, units = np.zeros(len(sample), bool), sample.units.copy()
    unvouched[chosen] = trust.unvouched
    # Copies are only sought among the chosen rows, and take the number of their first row's unit.
    units[chosen] = units[chosen][np.unique(fitted.units, return_index=True)[1]][fitted.units]
    suspect = suspects(scores, replace(sample, units=units)) | unvouched
    return CrossFit(
        scorer=scorer,
        references=chosen,
        scores=scores,
        half_scores=half_scores,
        units=units,
        suspect=suspect,
        unvouched=unvouched,
        has_wide_tail=_is_scattered(scorer, fitted[(suspect & sample.normal)[chosen]]),
        losses=np.mean([each.losses for each in views], axis=0),
        cues=joined_views.cues,
    )


@dataclass(frozen=True)
class _JoinedViews:
    """A scorer, with the held-out scores and cues of the rows that it was fitted to."""

    scorer: Scorer
    scores: np.ndarray
    cues: np.ndarray


def _join(
    sample: Sample, trusted: np.ndarray, plans: Sequence[ViewPlan], views: list[View], readings: list[Reading]
) -> _JoinedViews:
    """Put the views on one scale, and add what the labelled faults teach."""
    view_scores = np.column_stack([each.scores for each in readings])
    fusion = fit_fusion(view_scores, sample, trusted, plans)
    deviations = fusion.deviations(view_scores, sample.groups)
    scores, lessons = fusion.fuse(deviations, sample.groups)[0], None
    good = sample.weights(trusted.mean(axis=1) >= 0.5)
    cues, own_cues = fit_cues(deviations, readings, plans, good, sample)
    if sample.faulty.any():
        lessons, scores = fit_lessons(Evidence(sample, views, readings, scores, own_cues, cues.worth, good))
    return _JoinedViews(Scorer([plan.name for plan in plans], views, fusion, False, cues, lessons), scores, own_cues)


def _clean_pool(
    sample: Sample, trusted: np.ndarray, plans: Sequence[ViewPlan], fit: Callable[[np.ndarray, ViewPlan], FittedView]
) -> tuple[np.ndarray, np.ndarray | None]:
    """Take a first lesson, and stop trusting the pool rows that it gives away. Also gives their `fault_chances`."""
    drafts = [fit(mask, plan) for mask, plan in zip(trusted.T, plans, strict=True)]
    scores = _join(sample, trusted, plans, [each.view for each in drafts], [each.reading() for each in drafts]).scores
    if not has_credible_faults(scores, sample):
        return trusted, None
    chances = fault_chances(scores, sample)
    cleaned = trusted & ~((chances > constants.LIKELY_FAULT) & (scores > constants.SUSPECT))[:, None]
    has_enough = [len(np.unique(sample.parts[mask])) >= FEWEST_PARTS for mask in cleaned.T]
    return np.where(has_enough, cleaned, trusted), chances


def _unrounded(rows: np.ndarray, part_count: int) -> np.ndarray:
    """Dither coarsely rounded columns by their step. Tied rows lie at no distance, so one step would look huge."""
    steps = np.zeros(rows.shape[1])
    for number, column in enumerate(rows.T):
        values = np.unique(column)
        if 1 < len(values) <= part_count / 2:
            steps[number] = np.diff(values).min()
    return rows + steps * np.random.default_rng(0).triangular(-1, 0, 1, rows.shape)


def _is_scattered(scorer: Scorer, odd: Sample) -> bool:
    """Whether these odd rows lie all around the good ones, as a wide tail does. Faults point a few ways only.

    The squared length of the mean direction is 1 if all agree, and about 1 / n for n unrelated ones.
    """
    if not len(odd):
        return False
    found, weights = scorer.break_down(odd.rows, odd.groups), odd.weights(np.ones(len(odd), bool))
    directions = (each.latents / np.linalg.norm(each.latents, axis=1, keepdims=True) for each in found.by_view)
    agreement = [np.square(weights @ each / weights.sum()).sum() for each in directions]
    return bool(weights @ found.shares @ agreement / weights.sum() < constants.SCATTER)
