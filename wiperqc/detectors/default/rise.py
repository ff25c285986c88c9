"""Fit how far some levels stand above what other levels predict, such as a thump above the running sound.

If good parts' residual r has the spread s, the log-likelihood ratio of a fault that adds a few dB grows as r / s^2.
So the rise counts for much on a machine that keeps the level, and for nothing on one where it wanders.
"""

import numpy as np

from wiperqc.detectors.default import constants
from wiperqc.detectors.default.plans import ViewPlan
from wiperqc.detectors.sample import Sample, group_means
from wiperqc.scoring.view import Rise

# A rise is scaled up by this before it joins its view's log distance, and down again in the fusion. The distance is
# then a small part of the view's score, but still a part, so the neighbours' weights stay true.
RISE_SCALE = 6.0


def fit_rise(sample: Sample, trusted: np.ndarray, plan: ViewPlan) -> tuple[Rise, np.ndarray]:
    """Ridge regression of the plan's levels on its other columns. Also gives each row's held-out value of the rise."""
    values, weights, parts = sample.rows[:, plan.columns], sample.weights(trusted), sample.parts
    origins = group_means(values, sample.groups, sample.group_count, weights)
    centred = values - origins[sample.groups]
    levels, predictors = np.split(centred, [plan.levels], axis=1)
    products = predictors.T * weights @ predictors
    ridge = constants.RIDGE * products.trace() / max(len(products), 1) + 1e-9
    solver = np.linalg.solve(products + ridge * np.eye(len(products)), predictors.T * weights)
    coefficients = np.vstack([np.eye(plan.levels), -solver @ levels])

    in_group = np.maximum(np.bincount(sample.groups, weights)[sample.groups], 2)
    leverage = np.bincount(parts, np.vecdot(predictors, solver.T) + weights / in_group)[parts]
    residuals = centred @ coefficients / np.maximum(1 - leverage, 1 / weights.sum())[:, None]
    variances = (weights @ np.square(residuals) + constants.UNSEEN_VARIANCE_DB2) / weights.sum()
    slopes = RISE_SCALE * constants.LEAST_SPREAD_DB / np.maximum(variances, constants.LEAST_SPREAD_DB**2)
    rise = Rise(np.array(plan.columns), coefficients * slopes, origins @ coefficients * slopes, [-np.inf, np.inf])
    return rise, (residuals * slopes).max(axis=1)
