"""Put the views' held-out scores on one scale, and their soft maximum on the same scale in every group."""

from collections.abc import Sequence

import numpy as np

from wiperqc.detectors.default import constants
from wiperqc.detectors.default.plans import ViewPlan
from wiperqc.detectors.default.rise import RISE_SCALE
from wiperqc.detectors.sample import Sample, weighted_quantile
from wiperqc.scoring.fusion import Fusion, soft_maximum


def fit_fusion(view_scores: np.ndarray, sample: Sample, trusted: np.ndarray, plans: Sequence[ViewPlan]) -> Fusion:
    """`view_scores` and the mask `trusted` are (rows, views). Each view's scale comes from the rows that it trusts."""
    centers, spreads = np.empty((2, sample.group_count, len(plans)))
    for number, (plan, scores, mask) in enumerate(zip(plans, view_scores.T, trusted.T, strict=True)):
        weights = sample.weights(mask)
        centers[:, number] = _centers(scores, weights, sample)
        squares = np.square(scores - centers[sample.groups, number])
        # A rise has been weighed by its own spread already.
        spreads[:, number] = (
            RISE_SCALE if plan.levels else _spreads(squares, weights, sample, constants.USUAL_VIEW_SPREAD)
        )
    view_weights = np.array([constants.RISE_WEIGHT if plan.levels else 1.0 for plan in plans])
    offsets = 1 - view_weights  # So that all views count alike at one deviation.

    deviations = (view_scores - centers[sample.groups]) / spreads[sample.groups]
    fused = soft_maximum(view_weights * deviations + offsets, constants.SHARPNESS)[0]
    fused_scale = score_scale(fused, sample.weights(trusted.mean(axis=1) >= 0.5), sample)
    return Fusion(centers, spreads, view_weights, offsets, constants.SHARPNESS, *fused_scale)


def score_scale(scores: np.ndarray, weights: np.ndarray, sample: Sample) -> tuple[np.ndarray, np.ndarray]:
    """Each group's centre and spread of some `scores` whose usual spread is 1, among the rows with `weights`."""
    centers = _centers(scores, weights, sample)
    # Only the upper side matters to a threshold, and it is the wider one.
    upper_squares = 2 * np.square((scores - centers[sample.groups]).clip(min=0))
    return centers, _spreads(upper_squares, weights, sample, 1.0)


def _centers(scores: np.ndarray, weights: np.ndarray, sample: Sample) -> np.ndarray:
    """Each group's median, or that of all where the group has no weight."""
    by_group = (weights * (sample.groups == group) for group in range(sample.group_count))
    return np.array([weighted_quantile(scores, own if own.any() else weights, 0.5) for own in by_group])


def _spreads(squares: np.ndarray, weights: np.ndarray, sample: Sample, usual: float) -> np.ndarray:
    """Each group's root mean square, drawn toward that of all groups, which is drawn toward the `usual` one."""
    prior = constants.PRIOR_PARTS
    sums, counts = (np.bincount(sample.groups, each, sample.group_count) for each in (weights * squares, weights))
    pooled = (sums.sum() + prior * usual**2) / (counts.sum() + prior)
    return np.sqrt((sums + prior * pooled) / (counts + prior) if sample.group_count > 1 else [pooled])
