"""The isolation forest (Liu et al. 2008), from scikit-learn."""

from typing import Annotated

import numpy as np
from pydantic import Field
from sklearn.ensemble import IsolationForest
from sklearn.utils import check_random_state

from wiperqc.detectors.base import estimator
from wiperqc.detectors.baselines.refitted import RefittedDetector
from wiperqc.detectors.ranges import Count, Seed


@estimator
class IForest(RefittedDetector):
    """Scores a row by how few random cuts isolate it, from 0 to 1. The threshold is 0.5.

    Parameters
    ----------
    trees : int, default=100
        How many trees are grown.
    samples : int, default=256
        The rows that each tree is grown on.
    random_state : int or None, default=0
        The same seed gives the same forest.

    Examples
    --------
    >>> import numpy as np
    >>> from wiperqc.detectors import IForest
    >>> good = np.random.default_rng(0).normal(size=(80, 3))
    >>> detector = IForest().fit(good)
    >>> near, far = detector.anomaly_score([[0, 0, 0], [6, 6, 6]])
    >>> bool(near < far)
    True
    """

    method = "iforest"

    trees: Count = 100
    samples: Annotated[int, Field(ge=2, description="a whole number from 2 up")] = 256
    random_state: Seed = 0

    def _build(self, rows: np.ndarray) -> IsolationForest:
        samples = min(self.samples, len(rows))
        return IsolationForest(n_estimators=self.trees, max_samples=samples, random_state=self.seed_).fit(rows)

    def _fit(self, rows: np.ndarray, labels: np.ndarray) -> None:
        # Kept, so that a forest without a random_state also grows again as it was.
        self.seed_ = int(check_random_state(self.random_state).randint(2**31))
        self._fit_model(rows)
        self.threshold_ = -self._model.offset_

    def _score(self, rows: np.ndarray) -> np.ndarray:
        return -self._model.score_samples(rows)
