"""What the kernel methods share: one dual problem over the labelled normals, and its Gaussian kernel expansion."""

from typing import ClassVar, Self

import numpy as np
from sklearn.base import clone
from sklearn.metrics import pairwise_distances_chunked
from sklearn.svm import OneClassSVM

from wiperqc.detectors.base import estimator
from wiperqc.detectors.baselines.base import BaselineDetector
from wiperqc.detectors.ranges import Fraction, PositiveOrNone, Switch
from wiperqc.labels import NORMAL

TOLERANCE = 1e-6  # Gaussian kernels of many columns are small, and the solver's usual 1e-3 is coarse beside them.


@estimator
class KernelDetector(BaselineDetector):
    """With k(x, y) = exp(-gamma |x - y|^2), minimises a'Ka over weights that sum to 1 and are at most C = 1 / (nu n).

    `nu` bounds the share of the n labelled normals left outside. `gamma` None takes 1 over the number of columns.
    With `log_score` the score is -log sum_i a_i k(x_i, x), which ranks rows alike and has the same boundary.
    """

    learns_from: ClassVar[tuple[str, ...]] = (NORMAL,)
    max_rows: ClassVar[int | None] = 20_000

    nu: Fraction = 0.1
    gamma: PositiveOrNone = None
    log_score: Switch = False

    def for_held_out_scores(self) -> Self:
        """The same method with `log_score`."""
        # The published scores have a ceiling that moves with the number of rows, and a threshold can land above it.
        return clone(self).set_params(log_score=True)

    def _published_score(self, expansion: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _score_of(self, expansion: np.ndarray) -> np.ndarray:
        if self.log_score:
            return -np.log(np.maximum(expansion, np.finfo(float).tiny))
        return self._published_score(expansion)

    def _score(self, rows: np.ndarray) -> np.ndarray:
        return self._score_of(self._expansion(rows))

    def _solve(self, rows: np.ndarray, labels: np.ndarray) -> OneClassSVM:
        return OneClassSVM(nu=self.nu, gamma=self.gamma_, tol=TOLERANCE).fit(rows)

    def _fit_weights(self, rows: np.ndarray, labels: np.ndarray) -> OneClassSVM:
        """Keep the support vectors and their weights a, and give the solver, in which a weight of C counts as 1."""
        self.gamma_ = self.gamma or 1 / rows.shape[1]
        solver = self._solve(rows, labels)
        self.support_vectors_ = rows[labels == NORMAL][solver.support_]
        self.weights_ = solver.dual_coef_[0] / solver.dual_coef_.sum()
        return solver

    def _expansion(self, rows: np.ndarray) -> np.ndarray:
        """sum_i a_i k(x_i, x) for each row x."""
        blocks = pairwise_distances_chunked(
            rows,
            self.support_vectors_,
            reduce_func=lambda squares, _: np.exp(-self.gamma_ * squares) @ self.weights_,
            working_memory=32,
            squared=True,
        )
        return np.concatenate(list(blocks))
