"""The training rows that a model keeps by name."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

_SPECTRA = "lasting_db", "stroke_ceiling_db", "ceiling_db"


@dataclass(frozen=True)
class References:
    """The training rows that can be named as neighbours. Each list and array has one entry a row."""

    files: list[str]
    folders: list[str]
    hashes: list[str]
    labels: list[str]
    calibrates_as: list[str]  # See `Dataset.calibrates_as`.
    faults: list[str]  # The plant's names for them.
    units: list[str]
    groups: np.ndarray
    sheet_values: np.ndarray  # (rows, sheet columns)
    scores: np.ndarray  # Held out.
    good: np.ndarray  # Neither labelled faulty nor suspect.
    measures: dict[str, np.ndarray]  # By the names of `dataset.rows.MEASURE_WIDTHS`.

    def good_in(self, group: int) -> np.ndarray:
        """The positions of the group's good rows, or of all good ones if it has none."""
        in_group = self.good & (self.groups == group)
        return np.flatnonzero(in_group if in_group.any() else self.good)

    def highest_excess_db(self, measures: Mapping[str, np.ndarray], groups: np.ndarray) -> np.ndarray:
        """For recordings with these `measures`, the most by which any band stands above good parts. 0 in a table."""
        excess = np.zeros(len(groups))
        if self.measures:
            own, usual = (np.hstack([each[name] for name in _SPECTRA]) for each in (measures, self.measures))
            for group in np.unique(groups):
                high = np.quantile(usual[self.good_in(group)], 0.95, axis=0)
                excess[groups == group] = (own[groups == group] - high).max(axis=1)
        return excess
