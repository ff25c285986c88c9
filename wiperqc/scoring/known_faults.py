"""Which of the labelled faults a flagged part is like, if any.

Parts are compared by their traits: every column and every cue, in deviations from good parts. The metric discounts
the ways in which good parts differ from each other, and in which the examples of one fault do. Only the direction
counts, so a fault keeps its name as it gets louder.
"""

from dataclasses import dataclass

import numpy as np

_LINEAR_DEVIATIONS = 5.0  # Beyond this, a trait grows only slowly, or one would decide the direction alone.
_CUE_WEIGHT = 3.0  # Cues are few beside the columns, and only they stay the same when a fault changes its pitch.


@dataclass(frozen=True)
class Traits:
    """Measures the traits, given the mean (groups, columns) and the standard deviation (columns,) of good parts."""

    origins: np.ndarray
    spreads: np.ndarray

    def of(self, rows: np.ndarray, groups: np.ndarray, cues: np.ndarray) -> np.ndarray:
        """(rows, columns + cues). Those of good parts lie around 0."""
        deviations = np.hstack([(rows - self.origins[groups]) / self.spreads, _CUE_WEIGHT * cues])
        return _LINEAR_DEVIATIONS * np.arcsinh(deviations / _LINEAR_DEVIATIONS)


@dataclass(frozen=True)
class Metric:
    """Weighs each trait, and then takes the share `discounts` off along each of the `axes` (axes, traits)."""

    weights: np.ndarray
    axes: np.ndarray
    discounts: np.ndarray

    def directions(self, traits: np.ndarray) -> np.ndarray:
        """Vectors of length 1, between which plain distances can be measured."""
        weighted = traits * self.weights
        return unit_rows(weighted - (weighted @ self.axes.T * self.discounts) @ self.axes)


@dataclass(frozen=True)
class KnownFaults:
    """The labelled faults, sorted into kinds: one for each name, and one for each part that has no name.

    Attributes
    ----------
    traits : Traits
    metric : Metric
    references, kinds : ndarray of int
        Each example's position among the model's references, and the number of its kind.
    directions, centers : ndarray
        The direction of each example, and the mean one of each kind.
    radii : ndarray of shape (kinds,)
        The greatest distance from its centre at which a part is still of a kind.
    """

    traits: Traits
    metric: Metric
    references: np.ndarray
    kinds: np.ndarray
    directions: np.ndarray
    centers: np.ndarray
    radii: np.ndarray

    def most_like(self, row: np.ndarray, group: int, cues: np.ndarray) -> int | None:
        """The position among the references of the nearest example of this row's kind, or None if it is of none."""
        direction = self.metric.directions(self.traits.of(row[None], np.array([group]), cues[None]))[0]
        distances = np.linalg.norm(self.centers - direction, axis=1)
        if distances[kind := distances.argmin()] > self.radii[kind]:
            return None
        examples = np.flatnonzero(self.kinds == kind)
        return int(self.references[examples[(self.directions[examples] @ direction).argmax()]])


def unit_rows(rows: np.ndarray) -> np.ndarray:
    """Each row, scaled to a length of 1."""
    return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-30)
