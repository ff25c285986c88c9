"""Which rows may stand for good parts.

Trust grows outward from the labelled normals, and never from the majority, since half of a pool may be faulty. Each
round fits the views to the rows trusted so far, and then trusts more of those that score lowest.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import bdtr

from wiperqc.detectors.default import constants
from wiperqc.detectors.default.fusion import fit_fusion
from wiperqc.detectors.default.plans import ViewPlan
from wiperqc.detectors.default.rise import RISE_SCALE, fit_rise
from wiperqc.detectors.default.views import FittedView, barred_pairs, distance_floor
from wiperqc.detectors.default.whitening import fit_whitening, squared_distances
from wiperqc.detectors.sample import Sample, group_means, weighted_quantile
from wiperqc.scoring.fusion import soft_maximum

FitView = Callable[[np.ndarray, ViewPlan], FittedView]  # From the mask of trusted rows.


@dataclass(frozen=True)
class Trust:
    """`trusted` is a mask of (rows, views). `unvouched` marks a faction of the pool that lies beyond the labels."""

    trusted: np.ndarray
    unvouched: np.ndarray


def grow_trust(sample: Sample, plans: Sequence[ViewPlan], fit: FitView) -> Trust:
    """Choose each view's members among the normal and unlabelled rows."""
    seeds = _seeds(sample, plans[0])
    from_labels = np.column_stack([_from_labels(sample, seeds, plan) for plan in plans])
    pool = sample.pool & ~seeds
    unvouched = _faction(from_labels > constants.DOUBTFUL, seeds, pool, sample)
    pool &= ~unvouched
    weights = sample.weights(pool)
    within_reach = weights @ (from_labels < constants.DOUBTFUL) / max(weights.sum(), 1)
    shares = within_reach.clip(max=constants.TRUSTED_SHARE)

    # Wrong labels hide each other, so the oddest of many labels sit out until the others have judged them.
    kept = _lowest(_fused(from_labels), seeds, constants.SEED_SHARE + 1 / seeds.sum(), sample)
    trusted = kept[:, None] | _least_doubted(from_labels, pool, constants.FIRST_SHARE * shares, sample)
    for growth in (1 + constants.FIRST_SHARE) / 2, 1, 1:
        view_scores = np.column_stack([fit(mask, plan).scores for mask, plan in zip(trusted.T, plans, strict=True)])
        fusion = fit_fusion(view_scores, sample, trusted, plans)
        deviations = fusion.deviations(view_scores, sample.groups)
        scores = fusion.fuse(deviations, sample.groups)[0]
        if growth < 1:
            kept = _lowest(scores, seeds, constants.SECOND_SEED_SHARE + 1 / seeds.sum(), sample)
        else:
            kept = seeds & (scores <= constants.SUSPECT) | _lowest(scores, seeds, 0.5, sample)
        weighed = fusion.weights * deviations + fusion.offsets
        blend = constants.REACH_WEIGHT * from_labels + (1 - constants.REACH_WEIGHT) * weighed
        trusted = kept[:, None] | _least_doubted(blend, pool, growth * shares, sample)
    return Trust(trusted, unvouched)


def _least_doubted(deviations: np.ndarray, pool: np.ndarray, shares: np.ndarray, sample: Sample) -> np.ndarray:
    """(rows, views): up to each view's share of the pool. A view has the same say as all views together."""
    doubts = (deviations + _fused(deviations)[:, None]) / 2
    lowest = [_lowest(doubt, pool, share, sample) for doubt, share in zip(doubts.T, shares, strict=True)]
    return np.column_stack(lowest) & (doubts < constants.DOUBTFUL)


def _fused(deviations: np.ndarray) -> np.ndarray:
    return soft_maximum(deviations, constants.SHARPNESS)[0]


def _lowest(scores: np.ndarray, among: np.ndarray, share: float, sample: Sample) -> np.ndarray:
    """Mark that share of the parts `among` with the lowest scores, in each group apart, and two where there are two."""
    chosen, weights = np.zeros(len(scores), bool), sample.weights(among)
    for group in np.unique(sample.groups[among]):
        rows = np.flatnonzero(among & (sample.groups == group))
        rows = rows[np.argsort(scores[rows], kind="stable")]
        before = np.cumsum(weights[rows]) - weights[rows]
        chosen[rows] = before < max(share * weights[rows].sum(), 2) - 1e-9
    return chosen


def _seeds(sample: Sample, plan: ViewPlan) -> np.ndarray:
    """The labelled normals. In a group with fewer than two, the half of the pool nearest to them or to its middle."""
    seeds, usable = sample.normal, ~sample.faulty
    few = np.bincount(sample.groups, sample.weights(seeds), sample.group_count)[sample.groups] < 1.5
    if not few.any():
        return seeds
    latents = fit_whitening(sample, usable, plan, constants.REACH_SHRINKAGE).latents
    labelled = np.isin(sample.groups, sample.groups[seeds])
    starts = group_means(latents, sample.groups, sample.group_count, sample.weights(np.where(labelled, seeds, usable)))
    return seeds | _lowest(np.square(latents - starts[sample.groups]).sum(axis=1), usable & few, 0.5, sample)


def _from_labels(sample: Sample, seeds: np.ndarray, plan: ViewPlan) -> np.ndarray:
    """Each row's distance from the labels alone, on a scale where `DOUBTFUL` is the edge of their reach.

    Hidden faults are near each other, so the distance to other rows of the pool would not expose them.
    """
    weights = sample.weights(seeds)
    if plan.levels:
        scores = constants.RISE_WEIGHT * fit_rise(sample, seeds, plan)[1] / RISE_SCALE
    else:
        latents = fit_whitening(sample, ~sample.faulty, plan, constants.REACH_SHRINKAGE).latents
        latents = latents - group_means(latents, sample.groups, sample.group_count, weights)[sample.groups]
        barred = barred_pairs(sample, np.flatnonzero(seeds))
        to_nearest = np.where(barred, np.inf, squared_distances(latents, latents[seeds])).min(axis=1)
        # A label draws the labels' mean toward itself.
        count = np.maximum(np.bincount(sample.groups, weights)[sample.groups], 2)
        to_mean = np.square(latents).sum(axis=1) * np.where(seeds, count / (count - 1), 1) ** 2
        floor = distance_floor(latents.shape[1])
        scores = constants.DOUBTFUL * np.log(to_nearest + to_mean + floor) / np.log(constants.REACH)
    return scores - weighted_quantile(scores, weights, 0.5)


def _faction(beyond: np.ndarray, seeds: np.ndarray, pool: np.ndarray, sample: Sample) -> np.ndarray:
    """The pool rows beyond reach in one view, if they are too many to be a good variant on which no label fell.

    `beyond` is a mask of (rows, views). The test is binomial: were those rows good, labels would be beyond as often.
    """
    if not pool.any():
        return pool
    label_weights, pool_weights = sample.weights(seeds), sample.weights(pool)
    shares = (pool_weights @ beyond / pool_weights.sum()).clip(max=1)
    chances = bdtr((label_weights @ beyond).round(), round(label_weights.sum()), shares)
    return pool & beyond[:, chances.argmin()] & (chances.min() < constants.FACTION_CHANCE)
