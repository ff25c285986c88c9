"""What every method shares: input checks, scaling, scikit-learn's outlier interface, and state as plain arrays."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self, dataclass_transform

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, OutlierMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from wiperqc.detectors.cross_fit import CrossFit
from wiperqc.detectors.ranges import out_of_range
from wiperqc.detectors.sample import Sample
from wiperqc.errors import WiperQCError
from wiperqc.labels import FAULTY, LABELS, NORMAL, UNLABELED


@dataclass_transform(kw_only_default=True, eq_default=False)
def estimator[T](cls: type[T]) -> type[T]:
    """Make a class's fields its hyperparameters, with the constructor that scikit-learn asks for: it only stores."""
    return dataclass(cls, kw_only=True, repr=False, eq=False)


class DetectorError(WiperQCError, ValueError):
    """Rows or hyperparameters that a method cannot work with. A ValueError too, as scikit-learn expects."""


class Detector(OutlierMixin, BaseEstimator):
    """An anomaly detector that learns from labelled and unlabelled rows.

    A method declares its hyperparameters as fields (see `estimator`) with types from `ranges`, sets the class
    variables below, and writes `_fit` and `_score`, which see scaled rows. Its fitted attributes end in `_` and hold
    numbers, numeric arrays or lists of them, so that `state` can store them.

    Attributes
    ----------
    threshold_ : float
        The `anomaly_score` above which `predict` flags a row.
    fitted_rows_ : ndarray of int
        The positions of the rows that the method learned from.
    shift_, scale_ : ndarray
        What is subtracted from each column, and what it is then divided by.
    """

    method: ClassVar[str]  # The name that users give.
    learns_from: ClassVar[tuple[str, ...]] = (NORMAL, UNLABELED)  # Rows with other labels never reach `_fit`.
    needs_normal: ClassVar[bool] = True
    max_rows: ClassVar[int | None] = None

    threshold_: float  # The paper's own, on `anomaly_score`.

    def _fit(self, rows: np.ndarray, labels: np.ndarray) -> None:
        """Learn from the rows of `learns_from`, and set `threshold_`."""
        raise NotImplementedError

    def _score(self, rows: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _scaling(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What to subtract from each column and divide it by, given the normal and unlabelled rows."""
        return rows.mean(axis=0), rows.std(axis=0)

    def fit(self, X: ArrayLike, y: object = None, *, labels: ArrayLike | None = None) -> Self:
        """Learn from training rows.

        Parameters
        ----------
        X : array-like of shape (rows, columns)
            Finite numbers.
        y : ignored
            As by every scikit-learn outlier detector.
        labels : array-like of shape (rows,), optional
            "normal", "unlabeled" or "faulty" for each row. By default, all are normal.

        Returns
        -------
        self
        """
        self.check_hyperparameters()
        rows = validate_data(self, X, dtype=np.float64)
        labels = np.full(len(rows), NORMAL) if labels is None else np.asarray(labels, dtype=str)
        self.check_labels(labels, len(rows))
        self.fitted_rows_ = np.flatnonzero(np.isin(labels, self.learns_from))
        self.shift_, spread = self._scaling(rows[labels != FAULTY])
        # A constant column has only rounding error for a spread, and dividing by that would let it outvote the rest.
        self.scale_ = np.where(spread > 1e-10 * np.abs(self.shift_), spread, 1.0)
        self._fit((rows[self.fitted_rows_] - self.shift_) / self.scale_, labels[self.fitted_rows_])
        if not np.isfinite(self.threshold_):
            raise DetectorError(f"{self.method} diverged in training; lower its learning_rate or loss weights")
        return self

    def check_hyperparameters(self) -> None:
        """Raise for the first hyperparameter that is out of its range."""
        for name, problem in out_of_range(self):
            raise DetectorError(f"{name} of {self.method} {problem}")

    def check_labels(self, labels: np.ndarray, rows: int) -> None:
        """Raise unless the method can fit `rows` rows with these labels. It takes no time, unlike `fit`."""
        if labels.shape != (rows,):
            raise DetectorError(f"got {labels.size} labels for {rows} rows; give a flat list with one label a row")
        if unknown := sorted(set(labels.tolist()) - set(LABELS)):
            raise DetectorError(f"{unknown[0]!r} is not a label; use {', '.join(LABELS)}")
        if self.needs_normal and NORMAL not in labels:
            raise DetectorError(f"{self.method} needs rows labelled normal; label some, or use knn, which needs none")
        if (count := np.sum(np.isin(labels, self.learns_from) & (labels != FAULTY))) < 2:
            raise DetectorError(
                f"{self.method} needs at least 2 {self._good_labels} rows and got {count} sample(s); add more"
            )
        self.check_size(labels)

    def check_size(self, labels: np.ndarray) -> None:
        """Raise if rows with these labels are more than the method can fit."""
        if self.max_rows is not None and (count := np.isin(labels, self.learns_from).sum()) > self.max_rows:
            raise DetectorError(
                f"{self.method} fits at most {self.max_rows:,} {self._good_labels} rows and got {count:,}; "
                "use gar-dsvdd, deep-sad or iforest, which take any number"
            )

    @property
    def _good_labels(self) -> str:
        return " or ".join(label for label in self.learns_from if label != FAULTY)

    def _scaled(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self, "threshold_")
        return (validate_data(self, X, dtype=np.float64, reset=False) - self.shift_) / self.scale_

    def anomaly_score(self, X: ArrayLike) -> np.ndarray:
        """One score for each row of `X`, higher for more anomalous. No score depends on the other rows."""
        return self._score(self._scaled(X))

    def cross_fit(self, sample: Sample, seed: int = 0) -> CrossFit:
        """Fit as `wiperqc train` does, and give every row a score from a fit that did not see it.

        The estimator itself stays unfitted. `seed` draws the folds of a method that has no `random_state` for them.
        """
        raise NotImplementedError

    def score_samples(self, X: ArrayLike) -> np.ndarray:
        """The negative of `anomaly_score`, as scikit-learn has it."""
        return -self.anomaly_score(X)

    @property
    def offset_(self) -> float:
        """The threshold on `score_samples`, as scikit-learn has it."""
        return -self.threshold_

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Negative past the threshold."""
        return self.score_samples(X) - self.offset_

    def predict(self, X: ArrayLike) -> np.ndarray:
        """-1 past the threshold, otherwise 1."""
        return np.where(self.decision_function(X) < 0, -1, 1)

    def state(self) -> dict[str, np.ndarray]:
        """All that was fitted, as numeric arrays. A list `weights_` becomes `weights_.0`, `weights_.1` and so on."""
        check_is_fitted(self, "threshold_")
        state: dict[str, np.ndarray] = {}
        for name, value in vars(self).items():
            if not name.endswith("_") or name == "feature_names_in_":
                continue
            if isinstance(value, list):
                state |= {f"{name}.{position}": np.asarray(item) for position, item in enumerate(value)}
            else:
                state[name] = np.asarray(value)
        return state

    def restore(self, state: Mapping[str, np.ndarray]) -> Self:
        """Take over the `state` of a detector with the same hyperparameters."""
        lists: dict[str, dict[int, Any]] = {}
        for key, array in state.items():
            name, _, position = key.partition(".")
            if not name.endswith("_") or name.startswith("_"):
                raise DetectorError(f"{key!r} is no part of a fitted {self.method}; train the model again")
            value = array.item() if array.ndim == 0 else array
            if position:
                lists.setdefault(name, {})[int(position)] = value
            else:
                setattr(self, name, value)
        for name, items in lists.items():
            setattr(self, name, [items[position] for position in sorted(items)])
        return self
