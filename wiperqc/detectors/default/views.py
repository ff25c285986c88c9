"""Fit the parts of one view that need no gradient: its whitening, its graph and its rise."""

from dataclasses import dataclass, replace

import numpy as np

from wiperqc.detectors.sample import Sample, group_means
from wiperqc.scoring.view import Encoder, Graph, GraphSettings, Rise, View, nearest_in_group

_NOISE_NEIGHBORS = 3
_BOUNDARY_QUANTILE = 0.9
_NOISY_VARIANCE = 3.0
FEW_COLUMNS, _FLOOR_SHARE = 8, 0.12
_RIDGE_DB2 = 50.0
_SMALLEST_RISE_DB = 0.5


@dataclass(frozen=True)
class ViewPlan:
    """A view's columns, which with `levels` are sound levels in dB.

    In `rise`, the first column is a level in dB and the others are levels that predict it. Each row of `harmless` is
    a change of the view's columns that says nothing about the part, and should hardly count. The view's `noisy`
    columns vary mostly by chance, and count less. `lead` is the view's head start over the others, in deviations.
    """

    name: str
    columns: list[int]
    levels: bool = False
    rise: list[int] | None = None
    harmless: np.ndarray | None = None
    noisy: slice | None = None
    lead: float = 0.0


def fit_encoder(sample: Sample, plan: ViewPlan, shrinkage: float) -> Encoder:
    """Whiten by the differences between neighbours.

    The covariance of all rows would also shrink the gaps between variants of a part, and the gap to hidden faults.
    """
    values = sample.rows[:, plan.columns]
    origins = group_means(values, sample.groups, sample.group_count)
    centred = values - origins[sample.groups]
    freedom = max(len(np.unique(sample.units)) - 1, 1)
    scaled = centred / _scales(centred, values, freedom)
    ids = (sample.units, sample.units)
    found = nearest_in_group(scaled, sample.groups, scaled, sample.groups, _NOISE_NEIGHBORS, ids)
    differences = (centred[:, None] - centred[found.indices])[np.isfinite(found.distances)]
    scales = _scales(differences, values, freedom)
    differences /= scales
    covariance = (1 - shrinkage) * differences.T @ differences / len(differences) + shrinkage * np.eye(len(scales))
    if plan.harmless is not None:
        covariance += (plan.harmless / scales).T @ (plan.harmless / scales)
    if plan.noisy:
        np.einsum("ii->i", covariance)[plan.noisy] += _NOISY_VARIANCE
    whitening = np.linalg.inv(np.linalg.cholesky(covariance)).T / scales[:, None] / np.sqrt(len(scales))
    # Neighbours come closer as rows are added. Unless that is undone, a fold's scores lie below the final ones.
    # With many columns, the rows that fitted the whitening would understate its scale, so it is taken before that.
    spread = centred @ whitening * np.sqrt(len(scales)) if len(scales) < FEW_COLUMNS else centred / scales
    whitening /= np.sqrt(np.mean(np.square(spread))) or 1.0
    return Encoder(np.array(plan.columns), origins, whitening, [])


def _scales(offsets: np.ndarray, values: np.ndarray, freedom: int) -> np.ndarray:
    """Each column's RMS. With few rows one can be tiny by chance, so it is raised toward that of the columns around."""
    variance = np.square(offsets).mean(axis=0)
    around = np.median(np.lib.stride_tricks.sliding_window_view(np.pad(variance, 3, "symmetric"), 7), axis=1)
    scales = np.sqrt(around.clip(variance, variance * np.exp(12 / freedom)))
    # A column that neighbours share exactly, such as a switch, is measured against all rows.
    scales = np.maximum(scales, 0.02 * values.std(axis=0))
    return np.where(scales > 1e-7 * np.abs(values[0]), scales, 1.0)


def _build_graph(trusted: Sample, members: np.ndarray, encoder: Encoder, settings: GraphSettings) -> Graph:
    latents, groups = encoder(trusted.rows, trusted.groups), trusted.groups
    nearest = nearest_in_group(latents, groups, latents, groups, 1, (trusted.units, trusted.units))
    sigma = float(np.median(nearest.distances)) or 1.0
    d2 = np.square(latents).sum(axis=1)
    # With few columns many rows lie almost on the centre, and their logarithms would pass for the spread of good rows.
    floor = max(FEW_COLUMNS / latents.shape[1] - 1, 0) * _FLOOR_SHARE * float(d2.mean()) + 1e-9
    radius = np.log(d2 + floor)
    overshoot = np.where(trusted.normal, 0, radius - np.quantile(radius, _BOUNDARY_QUANTILE))
    return Graph(settings, sigma, floor, members, latents.astype(np.float32), groups, overshoot)


def _fit_rise(sample: Sample, columns: list[int]) -> Rise:
    """Ridge regression of the level on its predictors, repeated without the rows that stand out above it."""
    values, usual = sample.rows[:, columns], np.ones(len(sample), bool)
    for _ in range(3):
        origins = group_means(values[usual], sample.groups[usual], sample.group_count)
        centred = values - origins[sample.groups]
        level, predictors = centred[usual, 0], centred[usual, 1:]
        penalised = predictors.T @ predictors + _RIDGE_DB2 * np.eye(len(columns) - 1)
        coefficients = np.r_[1, -np.linalg.solve(penalised, predictors.T @ level)]
        residuals = centred @ coefficients
        spread = max(residuals[usual].std() * np.sqrt(1 + 4 / usual.sum()), _SMALLEST_RISE_DB)
        usual = sample.normal | (residuals < 2 * spread)
    return Rise(np.array(columns), coefficients / spread, origins @ coefficients / spread)


def fit_view(sample: Sample, members: np.ndarray, plan: ViewPlan, settings: GraphSettings, shrinkage: float) -> View:
    """The view of the rows at `members`, with an encoder that only whitens."""
    trusted = sample[members]
    encoder = fit_encoder(trusted, plan, shrinkage)
    rise = _fit_rise(trusted, plan.rise) if plan.rise else None
    return View(encoder, _build_graph(trusted, members, encoder, settings), rise)


def with_weights(view: View, weights: list[np.ndarray], sample: Sample) -> View:
    """The view with other encoder weights, and the graph that they give."""
    old, encoder = view.graph, replace(view.encoder, weights=weights)
    return View(encoder, _build_graph(sample[old.members], old.members, encoder, old.settings), view.rise)
