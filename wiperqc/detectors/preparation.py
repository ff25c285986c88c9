"""Check that a dataset can train a model, and number its groups and units."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from wiperqc.dataset.columns import Dataset, fill_missing
from wiperqc.detectors.sample import FEWEST_PARTS, Sample
from wiperqc.errors import WiperQCError
from wiperqc.labels import FAULTY, NORMAL, UNLABELED

FEWEST_PARTS_IN_GROUP = 2


@dataclass(frozen=True)
class TableLayout:
    """What it takes to prepare new rows as those of training were.

    Attributes
    ----------
    columns : list of str
        The features' names.
    medians : ndarray
        What stands in for a missing value in each column.
    groups : list of str
        The groups' names, in the order of their numbers. Empty where there are no groups.
    """

    columns: list[str]
    medians: np.ndarray
    groups: list[str]


def prepare_sample(data: Dataset) -> tuple[Sample, TableLayout]:
    """Fill in missing values, and number the groups and units. Raise if the dataset cannot train a model."""
    labels = data.labels
    if data.has_labels and NORMAL not in labels:
        raise WiperQCError(
            f"{data.origin}: nothing usable is labelled normal; put known good recordings in a folder named normal, "
            "or label them in labels.csv"
        )
    _check_copies(data)
    units = pd.factorize(np.where(data.units == "", np.arange(len(data)), data.units))[0]
    usable = labels != FAULTY
    parts = min(len(set(units[usable])), len(set(data.hashes[usable])) if data.settings else len(data))
    if parts < FEWEST_PARTS:
        raise WiperQCError(
            f"{data.origin}: only {parts} part(s) are normal or unlabeled; it takes {FEWEST_PARTS}, so add some"
        )
    groups, names = _number_groups(data, units)

    some = data.values[usable] if len(data) < 20_000 else data.values[np.flatnonzero(usable)[:: len(data) // 10_000]]
    medians = np.ma.median(np.ma.masked_invalid(some), axis=0).filled(0)
    rows = fill_missing(data.values, medians)
    if (rows[usable] == rows[usable][0]).all():
        raise WiperQCError(f"{data.origin}: all its good rows have the same values; measure with more digits")
    if not data.has_labels:
        labels = _central_half(rows, groups)
    rate = data.settings.rate if data.settings else None
    sample = Sample(rows, labels, groups, units, max(len(names), 1), data.columns, rate, faults=data.faults)
    return sample, TableLayout(data.columns, medians, names)


def _check_copies(data: Dataset) -> None:
    normal = dict(zip(data.hashes[data.labels == NORMAL], data.files[data.labels == NORMAL], strict=True))
    for digest, file in zip(data.hashes[data.labels == FAULTY], data.files[data.labels == FAULTY], strict=True):
        if digest and digest in normal:
            raise WiperQCError(f"{data.origin}: {file} is faulty but its copy {normal[digest]} is normal; remove one")


def _number_groups(data: Dataset, units: np.ndarray) -> tuple[np.ndarray, list[str]]:
    if not any(data.groups):
        return np.zeros(len(data), np.intp), []
    if len(blank := data.files[data.groups == ""]):
        raise WiperQCError(f"{data.origin}: {blank[0]} has no group, though others have; give every recording one")
    groups, keys = pd.factorize(np.array([name.casefold() for name in data.groups], dtype=object), sort=True)
    names = [str(data.groups[groups == number][0]) for number in range(len(keys))]
    for number, name in enumerate(names):
        if len(set(units[(groups == number) & (data.labels != FAULTY)])) < FEWEST_PARTS_IN_GROUP:
            raise WiperQCError(
                f"{data.origin}: the group {name!r} has fewer than {FEWEST_PARTS_IN_GROUP} parts that are normal or "
                "unlabeled; add some, or join it to another group"
            )
    return groups, names


def _central_half(rows: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Where a table has no labels at all, trust can only start at the rows nearest to their group's median."""
    ranks = pd.DataFrame(rows).groupby(groups).rank(pct=True)
    remoteness = (ranks - 0.5).pow(2).sum(axis=1).groupby(groups).rank(method="first", pct=True)
    return np.where(remoteness <= 0.5, NORMAL, UNLABELED)
