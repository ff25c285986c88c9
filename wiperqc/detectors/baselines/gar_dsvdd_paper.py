"""GAR-DSVDD as published (Alhindi, Mathematics 13(23) 3876, 2025), with the settings of its wiper study."""

from typing import Annotated

import numpy as np
import torch
from numpy.typing import ArrayLike
from pydantic import Field
from torch import Tensor

from wiperqc.detectors.base import estimator
from wiperqc.detectors.baselines.deep import DeepDetector
from wiperqc.detectors.descent import Objective, random_biases, random_weights, seeded_generator, to_arrays, to_tensor
from wiperqc.detectors.gar_loss import center_pull_loss, enclosure_loss, graph_loss
from wiperqc.detectors.ranges import Count, NonNegative, Positive, Proportion
from wiperqc.labels import NORMAL
from wiperqc.scoring.attention import Attention, blend_attention, gaussian_affinity, projected_similarity
from wiperqc.scoring.breakdown import AttentionHead
from wiperqc.scoring.encoder import encode, squared_distance
from wiperqc.scoring.neighbors import Neighbors, nearest_neighbors, nearest_others


@estimator
class GarDSVDDPaper(DeepDetector):
    """Deep SVDD whose distances are smoothed along an attention-weighted graph of normal and unlabelled rows.

    The score is d2, the squared distance to the centre, and the threshold is the paper's margin m: the `quantile` of
    the labelled normals' d2. The paper's f is their difference. As published, the encoder has biases, the centre
    moves, and the attention projections stay as they were drawn.

    Parameters
    ----------
    k : int, default=3
        The neighbours of a row.
    lambda_u, lambda_cp, beta : float, default=8, 1000 and 0.001
        The weights of the graph term, the centre pull and the centre's norm in the loss.
    mu : float, default=0.7
        The share of attention in its blend with the Gaussian affinity.
    gamma : float, default=0.5
        The penalty on an edge, for each end's d2 past the threshold.
    temperature : float, default=1
        That of the attention's softmax.
    heads, attention_width : int, default=8 and 32
        The number and size of the attention heads.
    refresh_every : int, default=5
        The epochs between rebuilds of the graph.
    quantile : float, default=0.95
        The share of the labelled normals that score below the threshold.
    latent : int, default=16
        The size of the latent space.
    hidden : list of int, default=(64, 64)
        The widths of the hidden layers.
    epochs, batch_size : int, default=120 and 2048
        The passes over the rows, and the rows in each step.
    learning_rate, weight_decay : float, default=0.0005 and 0.00001
        Those of AdamW.
    random_state : int or None, default=0
        The same seed gives the same fit.

    Examples
    --------
    >>> import numpy as np
    >>> from wiperqc.detectors import GarDSVDDPaper
    >>> good = np.random.default_rng(0).normal(size=(80, 3))
    >>> detector = GarDSVDDPaper(epochs=10).fit(good)
    >>> near, far = detector.anomaly_score([[0, 0, 0], [6, 6, 6]])
    >>> bool(near < far)
    True
    """

    method = "gar-dsvdd-paper"
    keeps_own_threshold = True
    keeps_fold_fits = False
    max_rows = 50_000  # Each refresh of the graph compares all pairs.

    k: Count = 3
    lambda_u: NonNegative = 8.0
    lambda_cp: NonNegative = 1000.0
    beta: NonNegative = 0.001
    mu: Proportion = 0.7
    gamma: NonNegative = 0.5
    temperature: Positive = 1.0
    heads: Count = 8
    attention_width: Count = 32
    refresh_every: Count = 5
    quantile: Proportion = 0.95
    latent: Count = 16
    # Batches are evened out, and each must keep the two rows that an edge takes.
    batch_size: Annotated[int, Field(ge=3, description="a whole number from 3 up")] = 2048

    def _fit(self, rows: np.ndarray, labels: np.ndarray) -> None:
        generator = seeded_generator(self.random_state)
        widths = [rows.shape[1], *self.hidden, self.latent]
        weights, biases = random_weights(widths, generator), random_biases(widths, generator)
        heads = [random_weights([self.latent, self.attention_width], generator)[0] for _ in range(2 * self.heads)]
        self.query_projection_, self.value_projection_ = np.split(np.stack(to_arrays(heads)), 2)
        inputs, normal = to_tensor(rows), torch.from_numpy(labels == NORMAL)
        center = encode(inputs[normal], weights, biases).mean(0)
        neighbors, edge_weights = np.empty(0), np.empty(0)

        def refresh(epoch: int) -> None:
            nonlocal neighbors, edge_weights
            if epoch % self.refresh_every == 0 or epoch == self.epochs:
                self.weights_, self.biases_ = to_arrays(weights), to_arrays(biases)
                (self.center_,) = to_arrays([center])
                neighbors = self._rebuild_graph(rows, labels == NORMAL)
                edge_weights = self._attention(self.latents_, neighbors).weights

        def loss(batch: Tensor) -> Tensor:
            if len(batch) == len(rows):
                members, edges, strengths = batch.numpy(), neighbors, edge_weights
            else:
                members, edges, strengths = self._batch_graph(batch.numpy(), neighbors)
            d2 = squared_distance(encode(inputs[members], weights, biases), center)
            return (
                self.lambda_u * graph_loss(d2, torch.from_numpy(edges), to_tensor(strengths))
                + enclosure_loss(d2[: len(batch)], normal[batch], center, self.beta)
                + self.lambda_cp * center_pull_loss(d2[: len(batch)], ~normal[batch])
            )

        objective = Objective([*weights, *biases, center], loss)
        self._train(objective, rows=len(rows), generator=generator, before_epoch=refresh)
        refresh(self.epochs)

    def _rebuild_graph(self, rows: np.ndarray, normal: np.ndarray) -> np.ndarray:
        """Cache the latents, the margin and the affinity's width, and give each row's neighbours."""
        self.latents_ = encode(rows, self.weights_, self.biases_)
        self.threshold_ = float(np.quantile(squared_distance(self.latents_[normal], self.center_), self.quantile))
        neighbors = nearest_others(self.latents_, self.k)
        self.sigma_ = float(np.median(neighbors.distances)) or 1.0  # The median is 0 where most rows are copies.
        return neighbors.indices

    def _batch_graph(self, batch: np.ndarray, cached: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Unite the batch's cached edges with the nearest-neighbour edges within it.

        Gives the rows to encode (the batch, then its neighbours outside it), the edges as positions among those
        rows, and their weights.
        """
        latents, cached = self.latents_[batch], cached[batch]
        within = batch[nearest_others(latents, self.k).indices]
        repeated = (within[:, :, None] == cached[:, None, :]).any(axis=2)
        neighbors = np.hstack([cached, within])
        attention = self._attention(latents, neighbors, np.hstack([np.zeros(cached.shape, bool), repeated]))
        members = np.concatenate([batch, np.setdiff1d(cached, batch)])
        positions = np.empty(len(self.latents_), dtype=np.intp)
        positions[members] = np.arange(len(members))
        return members, positions[neighbors], attention.weights

    def _attention(self, latents: np.ndarray, neighbors: np.ndarray, ignored: np.ndarray | None = None) -> Attention:
        neighbor_latents = self.latents_[neighbors]
        similarity = projected_similarity(latents, neighbor_latents, self.query_projection_, self.value_projection_)
        affinity = gaussian_affinity(np.linalg.norm(neighbor_latents - latents[:, None], axis=2), self.sigma_)
        if ignored is not None:
            similarity[ignored], affinity[ignored] = -np.inf, 0
        return blend_attention(
            similarity,
            affinity,
            squared_distance(latents, self.center_) - self.threshold_,
            squared_distance(neighbor_latents, self.center_) - self.threshold_,
            gamma=self.gamma,
            mu=self.mu,
            temperature=self.temperature,
        )

    def _score(self, rows: np.ndarray) -> np.ndarray:
        return squared_distance(encode(rows, self.weights_, self.biases_), self.center_)

    def attend(self, X: ArrayLike) -> tuple[Neighbors, Attention]:
        """Each new row's neighbours in the latent space, as indices into the rows given to `fit`, and their weights."""
        return self._attend(encode(self._scaled(X), self.weights_, self.biases_))

    def _attend(self, latents: np.ndarray) -> tuple[Neighbors, Attention]:
        found = nearest_neighbors(latents, self.latents_, self.k)
        return Neighbors(self.fitted_rows_[found.indices], found.distances), self._attention(latents, found.indices)

    def attention_heads(self, row: np.ndarray) -> list[AttentionHead]:
        """The paper's heads, which have equal shares. They shape training, and are no part of the score."""
        latents = encode(self._scaled(row[None]), self.weights_, self.biases_)
        (found, attention), member_latents = self._attend(latents), self.latents_ - self.center_
        blended = (1 - self.mu) * attention.affinity[0][:, None] + max(self.mu, 1e-30) * attention.head_weights[0]
        return [
            AttentionHead(
                name=f"head {number + 1}",
                role="training",
                share=1 / self.heads,
                deviation=None,
                neighbors=found.indices[0],
                distances=found.distances[0] / self.sigma_,
                weights=weights,
                similarity=attention.similarity[0, :, number],
                suspicion=attention.suspicion[0],
                affinity=attention.affinity[0],
                latent=latents[0] - self.center_,
                members=self.fitted_rows_,
                member_latents=member_latents,
            )
            for number, weights in enumerate((blended / blended.sum(axis=0)).T)
        ]
