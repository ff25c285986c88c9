"""Training rows with what is known about each, and their division into folds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from wiperqc.labels import FAULTY, NORMAL, UNLABELED
from wiperqc.scoring.neighbors import nearest_others

FOLDS = 5
FEWEST_PARTS = 3
_MANY_COLUMNS = 20  # With fewer, different parts come very close by chance.
_MOST_COMPARED = 20_000  # Finding inexact copies compares all pairs of rows.
_COPY_DISTANCE = 0.2  # Of the usual distance between neighbours.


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
    faults : ndarray of str or None
        The name of each row's fault, or "".
    """

    rows: np.ndarray
    labels: np.ndarray
    groups: np.ndarray
    units: np.ndarray
    group_count: int
    columns: Sequence[str] = ()
    rate: int | None = None
    halves: np.ndarray | None = None
    faults: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, which: np.ndarray) -> Sample:
        rows, labels, groups, units = (each[which] for each in (self.rows, self.labels, self.groups, self.units))
        halves, faults = (None if each is None else each[which] for each in (self.halves, self.faults))
        return replace(self, rows=rows, labels=labels, groups=groups, units=units, halves=halves, faults=faults)

    @cached_property
    def parts(self) -> np.ndarray:
        """A number for each row, shared by the takes of one unit in one group."""
        return np.unique(self.units * self.group_count + self.groups, return_inverse=True)[1]

    def weights(self, chosen: np.ndarray) -> np.ndarray:
        """A weight for each row, so that every part among the rows that the mask `chosen` marks counts once."""
        return chosen / np.maximum(np.bincount(self.parts, chosen), 1)[self.parts]

    @cached_property
    def resolution(self) -> np.ndarray:
        """Each column's smallest step between two values. Where values are rounded, it is their uncertainty."""
        steps = np.diff(np.sort(self.rows, axis=0), axis=0)
        smallest = steps.min(axis=0, where=steps > 0, initial=np.inf)
        return np.where(np.isfinite(smallest), smallest / np.sqrt(12), 0.01 * np.abs(self.rows[0]) + 1e-9)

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


def group_means(values: np.ndarray, groups: np.ndarray, count: int, weights: np.ndarray | None = None) -> np.ndarray:
    """The mean of each of `count` groups, as (count, columns). A group with no weight takes the mean of all."""
    weights = np.ones(len(values)) if weights is None else weights
    by_group = weights * (groups == np.arange(count)[:, None])
    by_group[~by_group.any(axis=1)] = weights
    return by_group @ values / by_group.sum(axis=1, keepdims=True)


def weighted_quantile(values: np.ndarray, weights: np.ndarray, share: float) -> float:
    """The value with this share of the weight below it, interpolated.

    >>> weighted_quantile(np.array([1.0, 2, 3, 99]), np.array([1, 1, 1, 0]), 0.5)
    2.0
    """
    order = np.flatnonzero(weights)[np.argsort(values[weights > 0])]
    below = np.cumsum(weights[order]) - weights[order] / 2
    return float(np.interp(share * weights.sum(), below, values[order]))


def join_copies(rows: np.ndarray, units: np.ndarray, normal: np.ndarray | None = None) -> np.ndarray:
    """Units, numbered from 0, in which a row and its copies are one. A copy may have been saved in another format.

    Where copies are most of the rows, only those marked `normal` show how far apart different parts lie.
    """
    _, first, copy_of = np.unique(rows, axis=0, return_index=True, return_inverse=True)
    position = np.arange(len(rows))
    _, first_of_unit, unit_of = np.unique(units, return_index=True, return_inverse=True)
    links = [(position, first_of_unit[unit_of])]
    # In a rounded table, different parts often give equal rows. They hardly can where the columns' values allow for
    # as many rows as there are pairs of rows.
    if sum(np.log(len(np.unique(column))) for column in rows[first].T) >= 2 * np.log(len(first)) - 1e-9:
        links.append((position, first[copy_of]))
    if rows.shape[1] >= _MANY_COLUMNS and 3 < len(first) <= _MOST_COMPARED:
        found = nearest_others(rows[first] / (rows.std(axis=0) + 1e-30), 3)
        usual = np.median(found.distances[:, -1])
        if normal is not None and normal[first].any():
            usual = max(usual, np.median(found.distances[normal[first], -1]))
        near, place = np.nonzero(found.distances < _COPY_DISTANCE * usual)
        links.append((first[near], first[found.indices[near, place]]))
    pairs = np.concatenate(links, axis=1)
    graph = coo_array((np.ones(pairs.shape[1]), pairs), shape=(len(rows), len(rows)))
    return connected_components(graph, directed=False)[1]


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
