"""State for scikit-learn models that only pickle could store: keep their rows, and fit them again on restoring."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from wiperqc.detectors.base import DetectorError
from wiperqc.detectors.baselines.base import BaselineDetector

CHECKED_ROWS = 8


class RefittedDetector(BaselineDetector):
    """A method writes `_build`, calls `_fit_model` from its `_fit`, and scores with `_model`."""

    needs_normal = False

    def _build(self, rows: np.ndarray) -> Any:
        """A fitted scikit-learn model: the same one for the same rows and state."""
        raise NotImplementedError

    def _fit_model(self, rows: np.ndarray) -> None:
        self.rows_ = rows
        self._model = self._build(rows)
        self.checked_scores_ = self._score(rows[:CHECKED_ROWS])

    def restore(self, state: Mapping[str, np.ndarray]) -> Self:
        """Fit the stored rows again, and raise if the scores have changed since."""
        super().restore(state)
        stored = self.checked_scores_
        self._fit_model(self.rows_)
        if not np.allclose(self.checked_scores_, stored, atol=1e-5):
            raise DetectorError(
                f"{self.method} no longer gives the scores that it gave in training, "
                "perhaps because scikit-learn has changed; train the model again"
            )
        return self
