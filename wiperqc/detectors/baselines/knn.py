"""Distance to the k-th nearest neighbour, from scikit-learn."""

import numpy as np
from sklearn.neighbors import NearestNeighbors

from wiperqc.detectors.base import estimator
from wiperqc.detectors.baselines.refitted import RefittedDetector
from wiperqc.detectors.ranges import Count, Proportion


@estimator
class KNN(RefittedDetector):
    """Scores a row by the distance to its k-th nearest training row. No training row counts itself for the threshold.

    Parameters
    ----------
    k : int, default=5
        Which neighbour's distance, in z-scores, is the score.
    quantile : float, default=0.95
        The share of the training rows that score below the threshold.

    Examples
    --------
    >>> import numpy as np
    >>> from wiperqc.detectors import KNN
    >>> good = np.random.default_rng(0).normal(size=(80, 3))
    >>> detector = KNN(k=3).fit(good)
    >>> near, far = detector.anomaly_score([[0, 0, 0], [6, 6, 6]])
    >>> bool(near < far)
    True
    """

    method = "knn"
    max_rows = 100_000

    k: Count = 5
    quantile: Proportion = 0.95

    def _build(self, rows: np.ndarray) -> NearestNeighbors:
        return NearestNeighbors(n_neighbors=min(self.k, len(rows) - 1)).fit(rows)

    def _fit(self, rows: np.ndarray, labels: np.ndarray) -> None:
        self._fit_model(rows)
        distances, _ = self._model.kneighbors()
        self.distances_ = distances[:, -1]
        self.threshold_ = float(np.quantile(self.distances_, self.quantile))

    def training_scores(self) -> np.ndarray:
        """Each training row's distance to its k-th nearest other row."""
        return self.distances_

    def _score(self, rows: np.ndarray) -> np.ndarray:
        distances, _ = self._model.kneighbors(rows)
        return distances[:, -1]
