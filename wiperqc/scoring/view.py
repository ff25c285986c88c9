"""One view of the default detector: a hypersphere and an attention graph on one family of columns.

A row is whitened and encoded. With d the distance to a neighbour, w its attention weight and s the sphere's share,

    score = log((1 - s) sum_j w_j d_j^2 + s |latent|^2 + floor) + rise
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from wiperqc.scoring.attention import Attention, blend_attention, gaussian_affinity
from wiperqc.scoring.encoder import encode
from wiperqc.scoring.neighbors import Neighbors, nearest_neighbors


@dataclass(frozen=True)
class GraphSettings:
    """The hyperparameters of `GarDSVDD` that concern scoring."""

    k: int
    mu: float
    gamma: float
    sphere_share: float
    attention: bool


@dataclass(frozen=True)
class Rise:
    """How far some levels stand above what other levels predict. Unlike a distance, it is low for a quiet part.

    Attributes
    ----------
    columns : ndarray of int
        The levels, and then their predictors.
    coefficients : ndarray of shape (columns, levels)
        From those columns to each level's rise, in the unit of the view's score.
    offsets : ndarray of shape (groups, levels)
        What good parts get from the coefficients.
    bounds : list of float
        The least and the most that it adds to a score.
    """

    columns: np.ndarray
    coefficients: np.ndarray
    offsets: np.ndarray
    bounds: list[float]

    def of(self, rows: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """Each row's largest rise."""
        return (rows[:, self.columns] @ self.coefficients - self.offsets[groups]).max(axis=1).clip(*self.bounds)


@dataclass(frozen=True)
class Encoder:
    """From table rows to a latent space whose centre is 0."""

    columns: np.ndarray
    origins: np.ndarray  # (groups, columns)
    whitening: np.ndarray
    weights: list[np.ndarray]

    def whiten(self, rows: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """The view's columns, centred on each row's group and decorrelated."""
        return (rows[:, self.columns] - self.origins[groups]) @ self.whitening

    def __call__(self, rows: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """The latents of `rows`, each in the group of that number."""
        return residual_encode(self.whiten(rows, groups), self.weights)


@dataclass(frozen=True)
class Graph:
    """The trusted rows of one view. Each array has one entry for each.

    Attributes
    ----------
    settings : GraphSettings
    sigma : float
        The usual distance to the nearest member.
    floor : float
        Added before the logarithm.
    members : ndarray of int
        Their positions among the rows that the detector was given.
    latents, groups : ndarray
        Their places, and their groups' numbers.
    overshoot : ndarray
        How far each lies outside the boundary: the paper's f.
    spacing : ndarray
        Each one's distance from its own neighbours, over the usual one. Distances to it are divided by this, so that
        a widely scattered variant is judged as fairly as a tight one.
    """

    settings: GraphSettings
    sigma: float
    floor: float
    members: np.ndarray
    latents: np.ndarray
    groups: np.ndarray
    overshoot: np.ndarray
    spacing: np.ndarray

    def attend(
        self, latents: np.ndarray, groups: np.ndarray, ids: tuple[np.ndarray, np.ndarray] | None = None
    ) -> tuple[Neighbors, Attention]:
        """Find each row's nearest members, other than those with its id, and weigh them."""
        found = nearest_in_group(latents, groups, self.latents, self.groups, self.settings.k, ids, self.spacing)
        return found, self.weigh(found)

    def weigh(self, found: Neighbors) -> Attention:
        """The attention on these members. The query and key projections are tied, so weight follows similarity."""
        settings = self.settings
        # On a fixed scale, a row that is far from all members would depend on its single nearest one alone.
        relative = found.distances / np.maximum(found.distances[:, :1], self.sigma)
        similarity, affinity = -np.square(relative), gaussian_affinity(relative, 1.0)
        if not settings.attention:
            affinity = np.isfinite(found.distances).astype(float)
        mu = settings.mu if settings.attention else 0
        own = np.zeros(len(relative))  # A row's own overshoot is the same on all its edges, so the softmax cancels it.
        return blend_attention(
            similarity[..., None], affinity, own, self.overshoot[found.indices], gamma=settings.gamma, mu=mu
        )

    def score(self, latents: np.ndarray, found: Neighbors, attention: Attention) -> np.ndarray:
        """The logarithm of the blended squared distances, given what `attend` found for these latents."""
        return self.blend(np.square(latents).sum(axis=1), found, attention)

    def blend(self, to_center: np.ndarray, found: Neighbors, attention: Attention) -> np.ndarray:
        """Like `score`, from the squared distances to the centre."""
        to_neighbors = np.vecdot(attention.weights, np.where(attention.weights > 0, found.distances, 0) ** 2)
        share = self.settings.sphere_share
        return np.log((1 - share) * to_neighbors + share * to_center + self.floor)


@dataclass(frozen=True)
class ViewScores:
    """One view's scores of some rows. `rises` is the part that the `Rise` added. `neighbors` index the members."""

    scores: np.ndarray
    rises: np.ndarray
    whitened: np.ndarray
    latents: np.ndarray
    neighbors: Neighbors
    attention: Attention


@dataclass(frozen=True)
class View:
    """All that scores one family of columns."""

    encoder: Encoder
    graph: Graph
    rise: Rise | None

    def assess(self, rows: np.ndarray, groups: np.ndarray) -> ViewScores:
        """Score `rows`, which have all of the model's columns, each in its group."""
        whitened = self.encoder.whiten(rows, groups)
        latents = residual_encode(whitened, self.encoder.weights)
        found, attention = self.graph.attend(latents, groups)
        rises = self.rise.of(rows, groups) if self.rise else np.zeros(len(rows))
        scores = self.graph.score(latents, found, attention) + rises
        return ViewScores(scores, rises, whitened, latents, found, attention)


def residual_encode[Array: Any](whitened: Array, weights: list[Array]) -> Array:
    """The identity plus a perceptron without biases. With no weights, or a last layer of zeros, the identity."""
    return whitened + encode(whitened, weights) if weights else whitened


def nearest_in_group(
    queries: np.ndarray,
    query_groups: np.ndarray,
    references: np.ndarray,
    reference_groups: np.ndarray,
    k: int,
    ids: tuple[np.ndarray, np.ndarray] | None = None,
    spacing: np.ndarray | None = None,
) -> Neighbors:
    """Each query's `k` nearest references of its own group, other than those with its id.

    Missing places are infinitely far. A query with no such reference at all takes the nearest of any.
    """
    k = min(k, len(references))
    indices, distances = np.zeros((len(queries), k), np.intp), np.full((len(queries), k), np.inf)
    for group in set(query_groups.tolist()):
        asking, answering = np.flatnonzero(query_groups == group), np.flatnonzero(reference_groups == group)
        if len(answering):
            exclude = None if ids is None else (ids[0][asking], ids[1][answering])
            own_spacing = None if spacing is None else spacing[answering]
            found = nearest_neighbors(queries[asking], references[answering], k, exclude=exclude, spacing=own_spacing)
            indices[asking, : len(answering)] = answering[found.indices]
            distances[asking, : len(answering)] = found.distances
    if (alone := np.isinf(distances[:, 0])).any():
        found = nearest_neighbors(queries[alone], references, k, spacing=spacing)
        indices[alone], distances[alone] = found.indices, found.distances
    return Neighbors(indices, distances)
