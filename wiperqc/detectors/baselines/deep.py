"""What the deep methods share besides the training loop: their common hyperparameters."""

from collections.abc import Callable

import torch

from wiperqc.detectors.base import estimator
from wiperqc.detectors.baselines.base import BaselineDetector
from wiperqc.detectors.descent import Objective, train
from wiperqc.detectors.ranges import Count, CountOrZero, NonNegative, Positive, Seed, Widths


@estimator
class DeepDetector(BaselineDetector):
    """A detector with a perceptron, fitted by AdamW. The defaults are those of the GAR-DSVDD paper's comparison."""

    keeps_fold_fits = True

    hidden: Widths = (64, 64)
    epochs: CountOrZero = 120
    batch_size: Count = 128
    learning_rate: Positive = 5e-4
    weight_decay: NonNegative = 1e-5
    random_state: Seed = 0

    def _train(
        self,
        *objectives: Objective,
        rows: int,
        generator: torch.Generator,
        before_epoch: Callable[[int], None] | None = None,
    ) -> None:
        train(
            *objectives,
            rows=rows,
            epochs=self.epochs,
            learning_rate=self.learning_rate,
            weight_decay=self.weight_decay,
            batch_size=self.batch_size,
            generator=generator,
            before_epoch=before_epoch,
        )
