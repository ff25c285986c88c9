"""The three terms of the GAR-DSVDD objective (Alhindi 2025, equations 3 to 6):

    L = lambda_u graph_loss + enclosure_loss + lambda_cp center_pull_loss

The default detector adds a fourth, for labelled faults.

Each takes `d2` (..., rows), the squared distances to the centre, and gives one loss for each leading index, so that
several models can train in one batch.
"""

import torch
from torch import Tensor


def graph_loss(d2: Tensor, neighbors: Tensor, weights: Tensor) -> Tensor:
    """(1 / n) sum_i sum_j w_ij (d2_i - d2_j)^2.

    `neighbors` and `weights` are (..., n, k), the edges out of the first n rows. Any further rows of `d2` are only
    pointed at, as a mini-batch's cached neighbours are.
    """
    n, k = neighbors.shape[-2:]
    # Unlike plain indexing, gather sums its gradients in a fixed order on any number of threads.
    d2_j = d2.gather(-1, neighbors.flatten(-2).expand(*d2.shape[:-1], n * k)).unflatten(-1, (n, k))
    d2_i = d2[..., :n, None]
    return (weights * (d2_i - d2_j) ** 2).sum((-2, -1)) / n


def enclosure_loss(d2: Tensor, labeled: Tensor, center: Tensor | None = None, beta: float = 0.0) -> Tensor:
    """The mean d2 of the rows that the mask `labeled` marks, plus beta |c|^2 where the centre is being fitted."""
    loss = _weighted_mean(d2, labeled)
    return loss if center is None else loss + beta * (center**2).sum(-1)


def center_pull_loss(d2: Tensor, unlabeled: Tensor, trust: Tensor | None = None) -> Tensor:
    """The mean d2 of the rows that the mask `unlabeled` marks; with `trust`, the mean weighted by it."""
    return _weighted_mean(d2, unlabeled if trust is None else unlabeled * trust)


def fault_push_loss(d2: Tensor, faulty: Tensor) -> Tensor:
    """The mean 1 / d2 of the rows that the mask `faulty` marks, as in Deep SAD (Ruff et al. 2020)."""
    return _weighted_mean(1 / (d2 + 1e-6), faulty)


def _weighted_mean(d2: Tensor, weights: Tensor) -> Tensor:
    """0 where no row has weight, as in a batch without labelled rows."""
    total = weights.sum(-1)
    return (weights * d2).sum(-1) / torch.where(total > 0, total, 1)
