"""One view of the default detector: a hypersphere and an attention graph on one family of columns.

A row is whitened, encoded, and scored by the logarithm of two squared distances: the attention-weighted one to its
nearest trusted rows, and the one to the centre.
"""

from dataclasses import dataclass

import numpy as np

from wiperqc.scoring.attention import Attention, blend_attention, gaussian_affinity
from wiperqc.scoring.encoder import Array, encode, squared_distance
from wiperqc.scoring.neighbors import Neighbors, nearest_neighbors

_RISE_RANGE = (-2.0, 8.0)  # Beyond this, the distances speak for themselves.
_RISE_WEIGHT = 0.6  # About the deviation of the logarithm that it is added to.


@dataclass(frozen=True)
class GraphSettings:
    """`sphere_share` is the centre's part in the score, and the neighbours have the rest."""

    k: int
    mu: float
    gamma: float
    sphere_share: float
    attention: bool


@dataclass(frozen=True)
class Rise:
    """How far one level stands above what other levels predict, in deviations. Quieter is not suspect."""

    columns: np.ndarray
    coefficients: np.ndarray
    offsets: np.ndarray  # By group.

    def of(self, rows: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """One value for each row."""
        return rows[:, self.columns] @ self.coefficients - self.offsets[groups]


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
    """The trusted rows of one view. Each array has one entry a row."""

    settings: GraphSettings
    sigma: float
    floor: float  # Added before the logarithm.
    members: np.ndarray  # Positions among the rows that the detector was given.
    latents: np.ndarray
    groups: np.ndarray
    overshoot: np.ndarray  # How far each lies outside the boundary: the paper's f.

    def attend(
        self, latents: np.ndarray, groups: np.ndarray, ids: tuple[np.ndarray, np.ndarray] | None = None
    ) -> tuple[Neighbors, Attention]:
        """Weigh each row's nearest members. The query and key projections are tied, so weight follows similarity."""
        settings = self.settings
        found = nearest_in_group(latents, groups, self.latents, self.groups, settings.k, ids)
        # On a fixed scale, a row far from all members would hang on the luck of its single nearest one.
        relative = found.distances / np.maximum(found.distances[:, :1], self.sigma)
        similarity, affinity = -np.square(relative), gaussian_affinity(relative, 1.0)
        if not settings.attention:
            affinity = np.isfinite(found.distances).astype(float)
        mu = settings.mu if settings.attention else 0
        own = np.zeros(len(latents))  # A row's own score is the same on all its edges, so the softmax cancels it.
        return found, blend_attention(
            similarity[..., None], affinity, own, self.overshoot[found.indices], gamma=settings.gamma, mu=mu
        )

    def score(self, latents: np.ndarray, found: Neighbors, attention: Attention) -> np.ndarray:
        """The logarithm of the blended squared distances, given what `attend` found for these latents."""
        to_neighbors = np.vecdot(attention.weights, np.where(attention.weights > 0, found.distances, 0) ** 2)
        share = self.settings.sphere_share
        return np.log((1 - share) * to_neighbors + share * squared_distance(latents, np.zeros(1)) + self.floor)


@dataclass(frozen=True)
class ViewScores:
    """One view's scores of some rows. `rises` is the part that the `Rise` added. `neighbors` index the members."""

    scores: np.ndarray
    rises: np.ndarray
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
        latents = self.encoder(rows, groups)
        found, attention = self.graph.attend(latents, groups)
        rises = _RISE_WEIGHT * self.rise.of(rows, groups).clip(*_RISE_RANGE) if self.rise else np.zeros(len(rows))
        return ViewScores(self.graph.score(latents, found, attention) + rises, rises, latents, found, attention)


def residual_encode(whitened: Array, weights: list[Array]) -> Array:
    """The identity plus a perceptron without biases. With no weights, or a last layer of zeros, the identity."""
    return whitened + encode(whitened, weights) if weights else whitened


def nearest_in_group(
    queries: np.ndarray,
    query_groups: np.ndarray,
    references: np.ndarray,
    reference_groups: np.ndarray,
    k: int,
    ids: tuple[np.ndarray, np.ndarray] | None = None,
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
            found = nearest_neighbors(queries[asking], references[answering], k, exclude=exclude)
            indices[asking, : len(answering)] = answering[found.indices]
            distances[asking, : len(answering)] = found.distances
    if (alone := np.isinf(distances[:, 0])).any():
        found = nearest_neighbors(queries[alone], references, k)
        indices[alone], distances[alone] = found.indices, found.distances
    return Neighbors(indices, distances)
