"""DROCC: deep robust one-class classification (Goyal et al., ICML 2020)."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize, softplus

from wiperqc.detectors.base import estimator
from wiperqc.detectors.baselines.deep import DeepDetector
from wiperqc.detectors.descent import Objective, random_biases, random_weights, seeded_generator, to_arrays, to_tensor
from wiperqc.detectors.ranges import CountOrZero, Positive, PositiveOrNone, Proportion
from wiperqc.labels import NORMAL
from wiperqc.scoring.encoder import encode


def hardest_perturbations(
    logit: Callable[[Tensor], Tensor], rows: Tensor, radius: float, steps: int, rate: float, generator: torch.Generator
) -> Tensor:
    """For each row x, an h with radius <= |h| <= 2 radius at which x + h looks most normal, by projected ascent.

    Each step is `rate` radii long. The cross-entropy of calling x + h anomalous rises as its `logit` falls, so their
    unit gradients are opposite. The logit's is followed, since it does not vanish where the classifier is sure.
    """

    def into_shell(h: Tensor) -> Tensor:
        return normalize(h) * h.norm(dim=1, keepdim=True).clip(radius, 2 * radius)

    h = into_shell(torch.randn(rows.shape, generator=generator))
    for _ in range(steps):
        (gradient,) = torch.autograd.grad(logit(rows + h.requires_grad_()).sum(), h)
        h = into_shell(h.detach() - rate * radius * normalize(gradient))
    return h


@estimator
class DROCC(DeepDetector):
    """A classifier that calls each labelled normal x normal, and after `warm_up` epochs the hardest x + h anomalous.

    The score is its logit for anomalous, and the threshold the `quantile` of the labelled normals' scores.

    Parameters
    ----------
    radius : float or None, default=None
        The least length of h, in z-scores. None takes half the root of the number of columns.
    mu : float, default=1
        The weight of the perturbed rows in the loss.
    ascent_steps : int, default=10
        The steps of the search for h. A long search ends on other normal rows, and the classifier learns nothing.
    ascent_rate : float, default=0.05
        The length of each step, in radii.
    warm_up : int, default=10
        The epochs before any row is perturbed.
    quantile : float, default=0.95
        The share of the labelled normals that score below the threshold.
    hidden : list of int, default=(64, 64)
        The widths of the hidden layers.
    epochs, batch_size : int, default=120 and 128
        The passes over the rows, and the rows in each step.
    learning_rate, weight_decay : float, default=0.0005 and 0.00001
        Those of AdamW.
    random_state : int or None, default=0
        The same seed gives the same fit.

    Examples
    --------
    >>> import numpy as np
    >>> from wiperqc.detectors import DROCC
    >>> good = np.random.default_rng(0).normal(size=(80, 3))
    >>> detector = DROCC(epochs=20).fit(good)
    >>> int(np.sum(detector.predict(good) == -1))  # The 5% above the quantile.
    4
    """

    method = "drocc"
    learns_from = (NORMAL,)
    max_rows = 20_000  # Each step holds a gradient ascent of its own.

    radius: PositiveOrNone = None
    mu: Positive = 1.0
    ascent_steps: CountOrZero = 10
    ascent_rate: Positive = 0.05
    warm_up: CountOrZero = 10
    quantile: Proportion = 0.95

    def _fit(self, rows: np.ndarray, labels: np.ndarray) -> None:
        generator = seeded_generator(self.random_state)
        widths = [rows.shape[1], *self.hidden, 1]
        weights, biases = random_weights(widths, generator), random_biases(widths, generator)
        inputs, radius = to_tensor(rows), self.radius or rows.shape[1] ** 0.5 / 2
        warming_up = True

        def end_warm_up(epoch: int) -> None:
            nonlocal warming_up
            warming_up = epoch < self.warm_up

        def logit(x: Tensor) -> Tensor:
            return encode(x, weights, biases)

        def loss(batch: Tensor) -> Tensor:
            x = inputs[batch]
            # The cross-entropy is softplus(logit) for a normal row and softplus(-logit) for an anomalous one.
            normal_loss = softplus(logit(x)).mean()
            if warming_up:
                return normal_loss
            h = hardest_perturbations(logit, x, radius, self.ascent_steps, self.ascent_rate, generator)
            return normal_loss + self.mu * softplus(-logit(x + h)).mean()

        self._train(Objective(weights + biases, loss), rows=len(rows), generator=generator, before_epoch=end_warm_up)
        self.weights_, self.biases_ = to_arrays(weights), to_arrays(biases)
        self.threshold_ = float(np.quantile(self._score(rows), self.quantile))

    def _score(self, rows: np.ndarray) -> np.ndarray:
        return encode(rows, self.weights_, self.biases_)[:, 0]
