"""Soft-boundary Deep SVDD (Ruff et al., ICML 2018)."""

import numpy as np
from torch import Tensor

from wiperqc.detectors.base import estimator
from wiperqc.detectors.baselines.sphere import SphereDetector
from wiperqc.detectors.ranges import CountOrZero, Fraction
from wiperqc.labels import NORMAL


def soft_boundary_loss(d2: Tensor, r2: float, nu: float) -> Tensor:
    """R2 + mean(max(0, d2 - R2)) / nu."""
    return r2 + (d2 - r2).clip(min=0).mean() / nu


@estimator
class SoftDeepSVDD(SphereDetector):
    """Pulls in only the labelled normals outside a sphere, whose squared radius R2 is the threshold.

    R2 is 0 for `warm_up` epochs, and from then on is reset each epoch so that a share `nu` lies outside.

    Parameters
    ----------
    nu : float, default=0.1
        The share of the labelled normals outside the sphere.
    warm_up : int, default=10
        The epochs before the radius is first set.
    latent : int, default=16
        The size of the latent space.
    hidden : list of int, default=(64, 64)
        The widths of the hidden layers.
    epochs, batch_size : int, default=120 and 128
        The passes over the rows, and the rows in each step.
    learning_rate, weight_decay : float, default=0.0005 and 0.00001
        Those of AdamW.
    random_state : int or None, default=0
        The same seed gives the same fit.

    Examples
    --------
    >>> import numpy as np
    >>> from wiperqc.detectors import SoftDeepSVDD
    >>> good = np.random.default_rng(0).normal(size=(80, 3))
    >>> detector = SoftDeepSVDD(epochs=20).fit(good)
    >>> near, far = detector.anomaly_score([[0, 0, 0], [6, 6, 6]])
    >>> bool(near < far)
    True
    """

    method = "deep-svdd-soft"
    learns_from = (NORMAL,)

    nu: Fraction = 0.1
    warm_up: CountOrZero = 10

    def _fit(self, rows: np.ndarray, labels: np.ndarray) -> None:
        r2 = 0.0

        def reset_radius(epoch: int, d2: Tensor) -> None:
            nonlocal r2
            if epoch >= self.warm_up:
                r2 = d2.quantile(1 - self.nu).item()

        self._fit_sphere(rows, labels, lambda d2, _: soft_boundary_loss(d2, r2, self.nu), reset_radius)
        self.threshold_ = float(np.quantile(self._score(rows), 1 - self.nu))
