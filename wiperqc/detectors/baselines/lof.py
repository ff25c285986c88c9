"""The local outlier factor (Breunig et al. 2000), from scikit-learn."""

import numpy as np
from sklearn.neighbors import LocalOutlierFactor

from wiperqc.detectors.base import estimator
from wiperqc.detectors.baselines.refitted import RefittedDetector
from wiperqc.detectors.ranges import Count


@estimator
class LOF(RefittedDetector):
    """The density of a row's `k` neighbours over its own: about 1 inside a cluster, and flagged past 1.5.

    Parameters
    ----------
    k : int, default=20
        The neighbours of a row, and at most half of the rows.

    Examples
    --------
    >>> import numpy as np
    >>> from wiperqc.detectors import LOF
    >>> good = np.random.default_rng(0).normal(size=(80, 3))
    >>> detector = LOF().fit(good)
    >>> near, far = detector.anomaly_score([[0, 0, 0], [6, 6, 6]])
    >>> bool(near < far)
    True
    """

    method = "lof"
    max_rows = 100_000

    k: Count = 20

    def _build(self, rows: np.ndarray) -> LocalOutlierFactor:
        # With nearly all rows for neighbours, every row has the same density and the factor says nothing.
        return LocalOutlierFactor(n_neighbors=min(self.k, len(rows) // 2), novelty=True).fit(rows)

    def _fit(self, rows: np.ndarray, labels: np.ndarray) -> None:
        self._fit_model(rows)
        self.threshold_ = -self._model.offset_

    def training_scores(self) -> np.ndarray:
        """Each training row's factor among the other rows."""
        return -self._model.negative_outlier_factor_

    def _score(self, rows: np.ndarray) -> np.ndarray:
        return -self._model.score_samples(rows)
