"""Exact Euclidean nearest neighbours, a block of queries at a time, so that no table of all pairs is held."""

from dataclasses import dataclass

import numpy as np

BLOCK_CELLS = 2**19  # 4 MB of distances.
GROUP = 16


@dataclass(frozen=True)
class Neighbors:
    """For each query, its references from the nearest outward. Both arrays are (queries, k)."""

    indices: np.ndarray
    distances: np.ndarray


def nearest_neighbors(
    queries: np.ndarray,
    references: np.ndarray,
    k: int,
    *,
    exclude: tuple[np.ndarray, np.ndarray] | None = None,
    spacing: np.ndarray | None = None,
) -> Neighbors:
    """Find the `k` nearest references of each query, or all of them where there are fewer.

    `exclude` gives an id for each query and for each reference, such as its row, unit or fold. A pair with equal ids
    is infinitely far apart: it is listed only where a query has fewer than `k` others, and then with that distance.
    With `spacing`, each distance is divided by its reference's entry.
    """
    k = min(k, len(references))
    # Centring keeps |r|^2 - 2 q.r from losing small distances to a large common offset.
    origin = references.mean(axis=0, dtype=np.float64)
    queries, references = queries - origin, references - origin
    half_norms = (references * references).sum(axis=1) / 2
    indices = np.empty((len(queries), k), dtype=np.intp)
    distances = np.empty((len(queries), k))
    block_rows = max(1, BLOCK_CELLS // max(len(references), k * references.shape[1]))
    for start in range(0, len(queries), block_rows):
        block = slice(start, start + block_rows)
        ranks = queries[block] @ references.T
        np.subtract(half_norms, ranks, out=ranks)
        if spacing is not None:
            ranks += np.square(queries[block]).sum(axis=1, keepdims=True) / 2
            ranks /= np.square(spacing)
        if exclude is not None:
            ranks[exclude[0][block, None] == exclude[1]] = np.inf
        nearest = smallest(ranks, k)
        # Measured again directly, so that a copy is at exactly 0 and no distance depends on its block.
        exact = np.linalg.norm(queries[block, None] - references[nearest], axis=2)
        if spacing is not None:
            exact /= spacing[nearest]
        exact[np.isinf(np.take_along_axis(ranks, nearest, axis=1))] = np.inf
        order = np.lexsort((nearest, exact))
        indices[block] = np.take_along_axis(nearest, order, axis=1)
        distances[block] = np.take_along_axis(exact, order, axis=1)
    return Neighbors(indices, distances)


def nearest_others(rows: np.ndarray, k: int) -> Neighbors:
    """Find the `k` nearest other rows of each row, or all the others where there are fewer. Needs two rows."""
    ids = np.arange(len(rows))
    return nearest_neighbors(rows, rows, min(k, len(rows) - 1), exclude=(ids, ids))


def smallest(values: np.ndarray, k: int) -> np.ndarray:
    """The columns of each row's k smallest values, in any order."""
    rows, columns = values.shape
    groups = columns // GROUP
    if groups < 8 * k:
        return np.argpartition(values, k - 1, axis=1)[:, :k]
    # The k smallest lie in the k groups with the smallest minima, and minima are far quicker than a partition.
    grouped = groups * GROUP
    best_groups = smallest(values[:, :grouped].reshape(rows, GROUP, groups).min(axis=1), k)
    members = (best_groups[:, :, None] + np.arange(0, grouped, groups)).reshape(rows, -1)
    candidates = np.hstack([members, np.tile(np.arange(grouped, columns), (rows, 1))])
    return np.take_along_axis(candidates, smallest(np.take_along_axis(values, candidates, axis=1), k), axis=1)
