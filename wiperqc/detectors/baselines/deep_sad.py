"""Deep SAD (Ruff et al., ICLR 2020), which also learns from labelled faults."""

import numpy as np
import torch
from torch import Tensor

from wiperqc.detectors.base import estimator
from wiperqc.detectors.baselines.sphere import SphereDetector
from wiperqc.detectors.ranges import Positive, Proportion
from wiperqc.labels import FAULTY, LABELS, NORMAL, UNLABELED


def deep_sad_loss(d2: Tensor, normal: Tensor, faulty: Tensor, eta: float) -> Tensor:
    """The mean of d2 for unlabelled rows, eta d2 for normal ones and eta / d2 for faulty ones."""
    return torch.where(faulty, eta / (d2 + 1e-6), torch.where(normal, eta * d2, d2)).mean()


@estimator
class DeepSAD(SphereDetector):
    """Pulls normal and unlabelled rows to the centre and pushes faulty ones away.

    The threshold is the `quantile` of the labelled normals' d2, or of the unlabelled rows' where there are none.

    Parameters
    ----------
    eta : float, default=1
        The weight of labelled rows in the loss.
    quantile : float, default=0.95
        The share of those rows that score below the threshold.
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
    >>> from wiperqc.detectors import DeepSAD
    >>> good = np.random.default_rng(0).normal(size=(80, 3))
    >>> detector = DeepSAD(epochs=10).fit(good)
    >>> near, far = detector.anomaly_score([[0, 0, 0], [6, 6, 6]])
    >>> bool(near < far)
    True
    """

    method = "deep-sad"
    learns_from = LABELS
    needs_normal = False

    eta: Positive = 1.0
    quantile: Proportion = 0.95

    def _fit(self, rows: np.ndarray, labels: np.ndarray) -> None:
        normal, faulty = torch.from_numpy(labels == NORMAL), torch.from_numpy(labels == FAULTY)
        self._fit_sphere(rows, labels, lambda d2, batch: deep_sad_loss(d2, normal[batch], faulty[batch], self.eta))
        reference = rows[labels == (NORMAL if NORMAL in labels else UNLABELED)]
        self.threshold_ = float(np.quantile(self._score(reference), self.quantile))
