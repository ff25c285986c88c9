"""One-class Deep SVDD (Ruff et al., ICML 2018)."""

import numpy as np

from wiperqc.detectors.base import estimator
from wiperqc.detectors.baselines.sphere import SphereDetector
from wiperqc.detectors.ranges import Proportion
from wiperqc.labels import NORMAL


@estimator
class DeepSVDD(SphereDetector):
    """Minimises the mean d2 of the labelled normals. The threshold is the `quantile` of their d2.

    Parameters
    ----------
    quantile : float, default=0.95
        The share of the labelled normals that score below the threshold.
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
    >>> from wiperqc.detectors import DeepSVDD
    >>> good = np.random.default_rng(0).normal(size=(80, 3))
    >>> detector = DeepSVDD(epochs=10).fit(good)
    >>> near, far = detector.anomaly_score([[0, 0, 0], [6, 6, 6]])
    >>> bool(near < far)
    True
    """

    method = "deep-svdd"
    learns_from = (NORMAL,)

    quantile: Proportion = 0.95

    def _fit(self, rows: np.ndarray, labels: np.ndarray) -> None:
        self._fit_sphere(rows, labels, lambda d2, _: d2.mean())
        self.threshold_ = float(np.quantile(self._score(rows), self.quantile))
