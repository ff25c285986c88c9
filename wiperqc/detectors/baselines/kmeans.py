"""Distance to the nearest of scikit-learn's k-means centres."""

import numpy as np
from sklearn.cluster import KMeans

from wiperqc.detectors.base import estimator
from wiperqc.detectors.baselines.base import BaselineDetector
from wiperqc.detectors.ranges import Count, Proportion, Seed
from wiperqc.scoring.neighbors import nearest_neighbors


@estimator
class KMeansDistance(BaselineDetector):
    """Scores a row by the distance, in z-scores, to the nearest k-means centre.

    Parameters
    ----------
    k : int, default=8
        The number of centres. There is at most one for two distinct rows.
    quantile : float, default=0.95
        The share of the training rows that score below the threshold.
    random_state : int or None, default=0
        The same seed gives the same centres.

    Examples
    --------
    >>> import numpy as np
    >>> from wiperqc.detectors import KMeansDistance
    >>> good = np.random.default_rng(0).normal(size=(80, 3))
    >>> detector = KMeansDistance(k=2).fit(good)
    >>> near, far = detector.anomaly_score([[0, 0, 0], [6, 6, 6]])
    >>> bool(near < far)
    True
    """

    method = "kmeans"
    needs_normal = False

    k: Count = 8
    quantile: Proportion = 0.95
    random_state: Seed = 0

    def _fit(self, rows: np.ndarray, labels: np.ndarray) -> None:
        # With a centre for each row, every training distance and the threshold would be 0.
        clusters = min(self.k, max(1, len(np.unique(rows, axis=0)) // 2))
        self.centers_ = KMeans(clusters, n_init=3, random_state=self.random_state).fit(rows).cluster_centers_
        self.threshold_ = float(np.quantile(self._score(rows), self.quantile))

    def _score(self, rows: np.ndarray) -> np.ndarray:
        return nearest_neighbors(rows, self.centers_, 1).distances[:, 0]
