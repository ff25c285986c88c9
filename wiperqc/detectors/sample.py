"""Training rows with what is known about each, and their division into folds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from wiperqc.labels import FAULTY, NORMAL, UNLABELED
from wiperqc.scoring.neighbors import nearest_others

FOLDS = 5
MANY_COLUMNS = 20  # With fewer, rows come very close, and leave gaps, by chance.
_COPY_DISTANCE = 0.1  # Of the usual distance between neighbours.


@dataclass(frozen=True)
class Sample:
    """Training rows, ready for a detector.

    Attributes
    ----------
    rows : ndarray of shape (rows, columns)
        With no missing value.
    labels : ndarray of str
        One of `wiperqc.labels.LABELS` for each row.
    groups, units : ndarray of int
        Each row's group and unit, numbered from 0. The rows of a unit are one part, and never judge each other.
    group_count : int
        How many groups there are, including any that has no row here.
    columns : sequence of str
        The columns' names, if they have any.
    rate : int or None
        The analysis rate in Hz, where the rows come from recordings.
    halves : ndarray or None
        Like `rows`, for the first half of each recording.
    """

    rows: np.ndarray
    labels: np.ndarray
    groups: np.ndarray
    units: np.ndarray
    group_count: int
    columns: Sequence[str] = ()
    rate: int | None = None
    halves: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, which: np.ndarray) -> "Sample":
        parts: dict[str, Any] = {name: each[which] for name, each in vars(self).items() if isinstance(each, np.ndarray)}
        return replace(self, **parts)

    @property
    def normal(self) -> np.ndarray:
        """Which rows are labelled normal."""
        return self.labels == NORMAL

    @property
    def pool(self) -> np.ndarray:
        """Which rows are unlabelled."""
        return self.labels == UNLABELED

    @property
    def faulty(self) -> np.ndarray:
        """Which rows are labelled faulty."""
        return self.labels == FAULTY


def group_means(values: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
    """The mean of each of `count` groups, as (count, columns). A group with no row takes the mean of all."""
    return np.array([values[groups == group if group in groups else slice(None)].mean(0) for group in range(count)])


def join_copies(rows: np.ndarray, units: np.ndarray) -> np.ndarray:
    """Units in which a row and its copies, exact or saved again in another format, are one."""
    _, first, copy_of = np.unique(rows, axis=0, return_index=True, return_inverse=True)
    position = np.arange(len(rows))
    _, first_of_unit, unit_of = np.unique(units, return_index=True, return_inverse=True)
    links = [(position, first[copy_of]), (position, first_of_unit[unit_of])]
    if rows.shape[1] >= MANY_COLUMNS and len(first) > 3:
        found = nearest_others(rows[first] / (rows.std(axis=0) + 1e-30), 3)
        near, place = np.nonzero(found.distances < _COPY_DISTANCE * np.median(found.distances[:, -1]))
        links.append((first[near], first[found.indices[near, place]]))
    return linked_sets(links, len(rows))


def linked_sets(links: list[tuple[np.ndarray, np.ndarray]], count: int) -> np.ndarray:
    """A number for each of `count` rows, the same for all that these pairs of positions connect."""
    pairs = np.concatenate(links, axis=1)
    return connected_components(coo_array((np.ones(pairs.shape[1]), pairs), shape=(count, count)), directed=False)[1]


def assign_folds(sample: Sample, rng: np.random.Generator) -> np.ndarray:
    """Each row's fold. Units are dealt out in turn, so that every fold has its share of each group and label."""
    _, first, unit_of = np.unique(sample.units, return_index=True, return_inverse=True)
    order = np.lexsort((rng.random(len(first)), sample.labels[first], sample.groups[first]))
    return (np.argsort(order) % FOLDS)[unit_of]


def representative_rows(sample: Sample, most: int, rng: np.random.Generator) -> np.ndarray:
    """Up to `most` positions, drawn at random and evenly over groups and labels, so that rare ones stay whole."""
    strata = sample.groups * 3 + np.unique(sample.labels, return_inverse=True)[1]
    shuffled = rng.permutation(len(sample))
    by_stratum = shuffled[np.argsort(strata[shuffled], kind="stable")]
    turn = np.arange(len(sample)) - np.searchsorted(strata[by_stratum], strata[by_stratum])
    return np.sort(by_stratum[np.argsort(turn, kind="stable")[:most]])
