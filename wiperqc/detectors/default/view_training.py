"""Train the encoders of one view with the GAR-DSVDD objective, for all folds in one batch."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from wiperqc.detectors.default.views import with_weights
from wiperqc.detectors.descent import Objective, random_weights, to_arrays, to_tensor, train
from wiperqc.detectors.gar_loss import center_pull_loss, enclosure_loss, fault_push_loss, graph_loss
from wiperqc.detectors.sample import Sample
from wiperqc.scoring.encoder import squared_distance
from wiperqc.scoring.view import View, residual_encode


@dataclass(frozen=True)
class Schedule:
    """The hyperparameters of `GarDSVDD` that concern training."""

    lambda_u: float
    lambda_cp: float
    lambda_f: float
    hidden: Sequence[int]
    epochs: int
    refresh_every: int
    learning_rate: float
    weight_decay: float


def train_views(
    views: list[View], pushed: Sequence[np.ndarray], sample: Sample, schedule: Schedule, generator: torch.Generator
) -> tuple[list[View], np.ndarray]:
    """The trained views, and the last one's enclosure, graph and centre-pull loss in each epoch.

    The encoder has no biases and starts as the identity, and the centre stays where whitening put it, so a short
    run cannot collapse the space. Only a view's members are pulled in. `pushed` has a mask for each view, of the
    labelled faults to push out.
    """
    if not schedule.epochs:
        return views, np.zeros((0, 3))
    views = list(views)
    inputs = to_tensor(np.stack([view.encoder.whiten(sample.rows, sample.groups) for view in views]))
    trust = to_tensor(np.stack([np.isin(np.arange(len(sample)), view.graph.members) for view in views]))
    normal, center, width = torch.from_numpy(sample.normal), torch.zeros(1), inputs.shape[-1]
    usual_d2 = (squared_distance(inputs, center) * trust).sum(-1, keepdim=True) / trust.sum(-1, keepdim=True) + 1e-12
    faults = torch.from_numpy(np.stack(pushed))
    widths = [width, *schedule.hidden]
    layers = [*random_weights(widths, generator), torch.zeros(widths[-1], width)]
    parameters = [layer.repeat(len(views), 1, 1) for layer in layers]
    neighbors = torch.zeros((*trust.shape, views[0].graph.settings.k), dtype=torch.long)
    edge_weights = torch.zeros(neighbors.shape)
    losses = []

    def take_weights() -> None:
        for fold, view in enumerate(views):
            views[fold] = with_weights(view, to_arrays(weight[fold] for weight in parameters), sample)

    def refresh(epoch: int) -> None:
        if epoch % schedule.refresh_every:
            return
        if epoch:
            take_weights()
        for fold, graph in enumerate(view.graph for view in views):
            units = sample.units[graph.members]
            found, attention = graph.attend(graph.latents, graph.groups, (units, units))
            edges = fold, graph.members, slice(found.indices.shape[1])
            neighbors[edges] = torch.from_numpy(graph.members[found.indices])
            edge_weights[edges] = to_tensor(attention.weights)

    def loss(_: Tensor) -> Tensor:
        d2 = squared_distance(residual_encode(inputs, parameters), center) / usual_d2
        enclosure = enclosure_loss(d2, normal * trust)
        graph = graph_loss(d2, neighbors, edge_weights)
        pull = center_pull_loss(d2, ~normal, trust)
        losses.append([term[-1].item() for term in (enclosure, graph, pull)])
        push = fault_push_loss(d2, faults)
        return (enclosure + schedule.lambda_u * graph + schedule.lambda_cp * pull + schedule.lambda_f * push).sum()

    train(
        Objective(parameters, loss),
        rows=len(sample),
        epochs=schedule.epochs,
        learning_rate=schedule.learning_rate,
        weight_decay=schedule.weight_decay,
        before_epoch=refresh,
    )
    take_weights()
    return views, np.array(losses)
