"""What Deep SVDD and its relatives share: an encoder without biases and a fixed centre, both against collapse."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from wiperqc.detectors.base import estimator
from wiperqc.detectors.baselines.deep import DeepDetector
from wiperqc.detectors.descent import Objective, random_weights, seeded_generator, to_arrays, to_tensor
from wiperqc.detectors.ranges import Count
from wiperqc.labels import FAULTY
from wiperqc.scoring.encoder import encode, squared_distance

MIN_CENTER_COORDINATE = 0.1  # Weights of 0 would reach a centre at the origin from any input.


@estimator
class SphereDetector(DeepDetector):
    """Scores a row by d2, its squared distance to the centre in the latent space."""

    latent: Count = 16

    def _fit_sphere(
        self,
        rows: np.ndarray,
        labels: np.ndarray,
        loss: Callable[[Tensor, Tensor], Tensor],
        before_epoch: Callable[[int, Tensor], None] | None = None,
    ) -> None:
        """Minimise `loss(d2 of a batch, batch)`. `before_epoch` gets the epoch and every row's d2."""
        generator = seeded_generator(self.random_state)
        inputs = to_tensor(rows)
        weights = random_weights([rows.shape[1], *self.hidden, self.latent], generator)
        mean = encode(inputs[torch.from_numpy(labels != FAULTY)], weights).mean(0)
        center = mean.abs().clip(min=MIN_CENTER_COORDINATE).copysign(mean)

        def d2(some_inputs: Tensor) -> Tensor:
            return squared_distance(encode(some_inputs, weights), center)

        self._train(
            Objective(weights, lambda batch: loss(d2(inputs.index_select(0, batch)), batch)),
            rows=len(rows),
            generator=generator,
            before_epoch=None if before_epoch is None else lambda epoch: before_epoch(epoch, d2(inputs)),
        )
        self.weights_, self.center_ = to_arrays(weights), center.numpy()

    def _score(self, rows: np.ndarray) -> np.ndarray:
        return squared_distance(encode(rows, self.weights_), self.center_)
