"""Whiten a view's columns by the covariance of its trusted rows, and undo each part's own say in that.

With z a row's z-scores and s the shrinkage, distances are measured in the metric C^-1, where

    C = (1 - s) mean(z z') + s I

Each part counts once in that mean, however many takes it has.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_triangular

from wiperqc.detectors.default.plans import ViewPlan
from wiperqc.detectors.sample import Sample, group_means
from wiperqc.scoring.view import Encoder


@dataclass(frozen=True)
class HeldOut:
    """Each row's squared distances to some members and to the centre, and its `Reading.surprises`."""

    to_members: np.ndarray
    to_center: np.ndarray
    surprises: np.ndarray


@dataclass(frozen=True)
class Whitening:
    """An encoder that only whitens, with what it was fitted to. Each array has an entry for every row of the sample.

    Attributes
    ----------
    encoder : Encoder
    sample : Sample
    shrinkage : float
    weights : ndarray of shape (rows,)
        0 for a row that was not fitted. Those of one part sum to 1.
    scales : ndarray of shape (columns,)
        The columns' standard deviations.
    z_scores, latents : ndarray of shape (rows, columns)
        The rows before and after decorrelation.
    """

    encoder: Encoder
    sample: Sample
    shrinkage: float
    weights: np.ndarray
    scales: np.ndarray
    z_scores: np.ndarray
    latents: np.ndarray

    def held_out(self, members: np.ndarray) -> HeldOut:
        """Where each row would lie, beside the rows at the positions `members`, had its own part not been fitted.

        Taking a part out of the covariance stretches the space along that part's rows, by Woodbury's identity.
        Taking it out of the column scales stretches each column, which is worked out to the first order.
        """
        count, shrinkage, others = self.weights.sum(), self.shrinkage, self.latents[members]
        in_group = np.bincount(self.sample.groups, self.weights)[self.sample.groups]
        to_members, to_center = squared_distances(self.latents, others), np.square(self.latents).sum(axis=1)
        decorrelation = self.encoder.whitening.T * self.scales
        gradients, precisions = self.latents @ decorrelation, np.square(decorrelation).sum(axis=0)
        for takes in _fitted_parts(self.sample.parts, self.weights):
            weights, latents = self.weights[takes][..., None], self.latents[takes]
            # Without the part, its group's mean also moves away from it.
            recoil = 1 / np.maximum(in_group[takes[:, :1, None]] - 1, 1)
            removed, removed_z = (
                np.sqrt(weights / count) * (rows + (np.sqrt(1 + recoil) - 1) * (weights.mT @ rows))
                for rows in (latents, self.z_scores[takes])
            )
            rest = np.eye(takes.shape[1]) / (1 - shrinkage) - removed @ removed.mT
            stretch = np.linalg.solve(np.linalg.cholesky(rest), removed)
            offsets = latents + recoil * (weights.mT @ latents)
            along = offsets @ stretch.mT
            to_members[takes] += squared_distances(latents @ stretch.mT, (stretch @ others.T).mT)
            to_center[takes] = np.square(offsets).sum(axis=2) + np.square(along).sum(axis=2)

            by_column = (offsets + along @ stretch) @ decorrelation
            variance_left = np.maximum(1 - np.square(removed_z).sum(axis=1, keepdims=True), 1 / count**2)
            rescaled = shrinkage * np.vecdot(np.square(by_column), 1 / variance_left - 1)
            to_members[takes] = (to_members[takes] + rescaled[..., None]) * (count - 1) / count
            to_center[takes] = (to_center[takes] + rescaled) * (count - 1) / count
            narrowed = np.maximum(1 - shrinkage * precisions * (1 - variance_left), variance_left)
            gradients[takes] = by_column / narrowed * (count - 1) / count
        return HeldOut(to_members, to_center, gradients / self.scales)


def fit_whitening(sample: Sample, fitted: np.ndarray, plan: ViewPlan, shrinkage: float) -> Whitening:
    """Fit to the rows that the mask `fitted` marks. Each group has its own centre, and all share the covariance."""
    values, weights = sample.rows[:, plan.columns], sample.weights(fitted)
    origins = group_means(values, sample.groups, sample.group_count, weights)
    offsets, shares = values - origins[sample.groups], weights[fitted] / weights.sum()
    scales = np.sqrt(shares @ np.square(offsets[fitted]) + np.square(sample.resolution[plan.columns]))
    z_scores = offsets / scales
    scatter = z_scores[fitted].T * shares @ z_scores[fitted]
    # Whatever the rows leave of each column's variance is rounding, which is unrelated to the other columns.
    covariance = (1 - shrinkage) * scatter + np.diag(1 - (1 - shrinkage) * scatter.diagonal())
    if plan.harmless is not None:
        covariance += (plan.harmless / scales).T @ (plan.harmless / scales)
    decorrelation = solve_triangular(np.linalg.cholesky(covariance), np.eye(len(scales)), lower=True).T
    encoder = Encoder(np.array(plan.columns), origins, decorrelation / scales[:, None], [])
    return Whitening(encoder, sample, shrinkage, weights, scales, z_scores, z_scores @ decorrelation)


def squared_distances(rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Between (..., n, size) and (..., m, size), as (..., n, m)."""
    squares = np.square(rows).sum(axis=-1)[..., None] + np.square(others).sum(axis=-1)[..., None, :]
    return (squares - 2 * rows @ others.mT).clip(min=0)


def _fitted_parts(parts: np.ndarray, weights: np.ndarray) -> list[np.ndarray]:
    """The rows of the parts that were fitted, as one array (parts, takes) for each number of takes."""
    rows = np.flatnonzero(np.bincount(parts, weights)[parts] > 0)
    rows = rows[np.argsort(parts[rows], kind="stable")]
    takes = np.bincount(parts)[parts[rows]]
    return [rows[takes == count].reshape(-1, count) for count in np.unique(takes)]
