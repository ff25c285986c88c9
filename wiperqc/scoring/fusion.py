"""Several scores of a row, put on one scale and joined by a soft maximum."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Fusion:
    """Puts the views' scores on one scale, and joins them.

    Attributes
    ----------
    centers, spreads : ndarray of shape (groups, views)
        The usual score of good parts in each view, and its standard deviation.
    weights, offsets : ndarray of shape (views,)
        Each view's deviation is multiplied by the first, and the second is added.
    sharpness : float
        That of the soft maximum. Near 0 it is the mean of the views, and at infinity their maximum.
    fused_centers, fused_spreads : ndarray of shape (groups,)
        The same as `centers` and `spreads` for the soft maximum, so that one threshold is fair to all groups.
    """

    centers: np.ndarray
    spreads: np.ndarray
    weights: np.ndarray
    offsets: np.ndarray
    sharpness: float
    fused_centers: np.ndarray
    fused_spreads: np.ndarray

    def deviations(self, view_scores: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """`view_scores` (rows, views) in standard deviations above the good parts of each row's group."""
        return (view_scores - self.centers[groups]) / self.spreads[groups]

    def fuse(self, deviations: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's score, and each view's share in it. A row's shares sum to 1."""
        fused, shares = soft_maximum(self.weights * deviations + self.offsets, self.sharpness)
        return (fused - self.fused_centers[groups]) / self.fused_spreads[groups], shares


def soft_maximum(values: np.ndarray, sharpness: float) -> tuple[np.ndarray, np.ndarray]:
    """log(mean(exp(sharpness x))) / sharpness for each row x of `values`, and its derivative by each entry."""
    total = np.logaddexp.reduce(sharpness * values, axis=1)
    return (total - np.log(values.shape[1])) / sharpness, np.exp(sharpness * values - total[:, None])
