"""Support vector data description (Tax and Duin 2004)."""

import numpy as np

from wiperqc.detectors.baselines.kernel import KernelDetector


class SVDD(KernelDetector):
    """The smallest sphere around the labelled normals in the kernel space.

    The score is the squared distance to its centre, 1 - 2 sum_i a_i k(x_i, x) + a'Ka, and the threshold its squared
    radius. Since k(x, x) is 1 everywhere, the dual is the one-class SVM's, and so is the boundary.

    Parameters
    ----------
    nu : float, default=0.1
        The largest share of the labelled normals that may be left outside.
    gamma : float or None, default=None
        The kernel is exp(-gamma |x - y|^2) on z-scores. None takes 1 over the number of columns.
    log_score : bool, default=False
        Score by -log sum_i a_i k(x_i, x), which ranks rows alike and has no ceiling.

    Examples
    --------
    >>> import numpy as np
    >>> from wiperqc.detectors import SVDD
    >>> good = np.random.default_rng(0).normal(size=(80, 3))
    >>> detector = SVDD(nu=0.05).fit(good)
    >>> near, far = detector.anomaly_score([[0, 0, 0], [6, 6, 6]])
    >>> bool(near < far)
    True
    """

    method = "svdd"

    def _fit(self, rows: np.ndarray, labels: np.ndarray) -> None:
        below_bound = self._fit_weights(rows, labels).dual_coef_[0] < 1
        expansion = self._expansion(self.support_vectors_)
        self.center_norm_ = float(self.weights_ @ expansion)
        # Support vectors with a weight below C lie on the sphere, and the others outside it.
        self.threshold_ = float(self._score_of(expansion[below_bound].mean() if below_bound.any() else expansion.max()))

    def _published_score(self, expansion: np.ndarray) -> np.ndarray:
        return 1 - 2 * expansion + self.center_norm_
