"""Fit the default detector: choose the trusted rows, fit and train the views, and score every row held out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch

from wiperqc.detectors.base import DetectorError
from wiperqc.detectors.cross_fit import CrossFit
from wiperqc.detectors.default import constants
from wiperqc.detectors.default.fusion import fit_fusion
from wiperqc.detectors.default.plans import ViewPlan
from wiperqc.detectors.default.trust import grow_trust
from wiperqc.detectors.default.view_training import Schedule, train_views
from wiperqc.detectors.default.views import FittedView, fit_view
from wiperqc.detectors.sample import FEWEST_PARTS, Sample, assign_folds, join_copies, representative_rows
from wiperqc.scoring.scorer import Scorer
from wiperqc.scoring.view import GraphSettings, View


@dataclass(frozen=True)
class Recipe:
    """The hyperparameters of `GarDSVDD`, by what they concern."""

    graph: GraphSettings
    shrinkage: float
    schedule: Schedule
    max_references: int


@dataclass(frozen=True)
class _TrainedView:
    """A view with the held-out scores of the training rows and of their halves, and its losses by epoch."""

    view: View
    scores: np.ndarray
    half_scores: np.ndarray
    losses: np.ndarray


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

    def fit(trusted: np.ndarray, plan: ViewPlan) -> FittedView:
        return fit_view(fitted, trusted, plan, recipe.graph, recipe.shrinkage)

    trust, folds = grow_trust(fitted, plans, fit), assign_folds(fitted, rng)
    views = [
        _train(fitted, trusted, folds, plan, recipe, generator)
        for trusted, plan in zip(trust.trusted.T, plans, strict=True)
    ]
    view_scores = np.column_stack([each.scores for each in views])
    fusion = fit_fusion(view_scores, fitted, trust.trusted, plans)
    scorer = Scorer([plan.name for plan in plans], [each.view for each in views], fusion, found_variants=False)
    others = np.setdiff1d(np.arange(len(sample)), chosen)

    def all_scores(held_out: np.ndarray, table: np.ndarray) -> np.ndarray:
        scores = np.empty(len(sample))
        scores[chosen] = fusion.fuse(fusion.deviations(held_out, fitted.groups), fitted.groups)[0]
        scores[others] = scorer.score(table[others], sample.groups[others])
        return scores

    scores, unvouched, units = all_scores(view_scores, sample.rows), np.zeros(len(sample), bool), sample.units.copy()
    unvouched[chosen] = trust.unvouched
    # Copies are only sought among the chosen rows, and take the number of their first row's unit.
    units[chosen] = units[chosen][np.unique(fitted.units, return_index=True)[1]][fitted.units]
    suspect = ~sample.faulty & (scores > constants.SUSPECT) | unvouched
    half_view_scores = np.column_stack([each.half_scores for each in views])
    return CrossFit(
        scorer=scorer,
        references=chosen,
        scores=scores,
        half_scores=None if sample.halves is None else all_scores(half_view_scores, sample.halves),
        units=units,
        suspect=suspect,
        unvouched=unvouched,
        has_wide_tail=_is_scattered(scorer, fitted[(suspect & sample.normal)[chosen]]),
        losses=np.mean([each.losses for each in views], axis=0),
    )


def _unrounded(rows: np.ndarray, part_count: int) -> np.ndarray:
    """Dither coarsely rounded columns by their step. Tied rows lie at no distance, so one step would look huge."""
    steps = np.zeros(rows.shape[1])
    for number, column in enumerate(rows.T):
        values = np.unique(column)
        if 1 < len(values) <= part_count / 2:
            steps[number] = np.diff(values).min()
    return rows + steps * np.random.default_rng(0).triangular(-1, 0, 1, rows.shape)


def _train(
    sample: Sample, trusted: np.ndarray, folds: np.ndarray, plan: ViewPlan, recipe: Recipe, generator: torch.Generator
) -> _TrainedView:
    """Held-out scores have a closed form only for a view that is untrained, and for the rows themselves.

    So what training changes in a score, and what halving the recording does, is measured on folds and added to them.
    """
    whole = fit_view(sample, trusted, plan, recipe.graph, recipe.shrinkage)
    scores, half_scores = whole.scores.copy(), whole.scores.copy()
    is_needed = recipe.schedule.epochs > 0 or sample.halves is not None
    held_out = [folds == fold for fold in range(folds.max() + 1) if is_needed]
    held_out = [held for held in held_out if len(np.unique(sample.parts[trusted & ~held])) > 1]
    untrained = [fit_view(sample, trusted & ~held, plan, recipe.graph, recipe.shrinkage).view for held in held_out]
    (*trained, view), losses = train_views([*untrained, whole.view], sample, recipe.schedule, generator)
    for held, before, after in zip(held_out, untrained, trained, strict=True):
        rows, groups = sample.rows[held], sample.groups[held]
        base = before.assess(rows, groups).scores
        scores[held] += after.assess(rows, groups).scores - base
        if sample.halves is not None:
            half_scores[held] += after.assess(sample.halves[held], groups).scores - base
    return _TrainedView(view, scores, half_scores, losses)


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
