"""The one-class support vector machine (Schölkopf et al. 2001)."""

import numpy as np

from wiperqc.detectors.baselines.kernel import KernelDetector


class OCSVM(KernelDetector):
    """Separates the labelled normals from the origin by a plane in the kernel space.

    The score is rho - sum_i a_i k(x_i, x), which is 0 on the plane.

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
    >>> from wiperqc.detectors import OCSVM
    >>> good = np.random.default_rng(0).normal(size=(80, 3))
    >>> detector = OCSVM(nu=0.05).fit(good)
    >>> near, far = detector.anomaly_score([[0, 0, 0], [6, 6, 6]])
    >>> bool(near < far)
    True
    """

    method = "ocsvm"

    def _fit(self, rows: np.ndarray, labels: np.ndarray) -> None:
        solver = self._fit_weights(rows, labels)
        self.rho_ = float(solver.offset_[0] / solver.dual_coef_.sum())
        self.threshold_ = float(self._score_of(np.asarray(self.rho_)))

    def _published_score(self, expansion: np.ndarray) -> np.ndarray:
        return self.rho_ - expansion
