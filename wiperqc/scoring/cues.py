"""Cues: the few numbers about a row from which a handful of labelled faults can teach something.

Eight examples cannot set the weights of hundreds of columns, and the next squeal has another pitch. So each view is
boiled down to cues, all in standard deviations above good parts:

    deviation       the view's own score
    high, low       its strongest surprise upward and downward, in whichever band that lies

A column's surprise is how far it is from what the view's other columns predict. Two more cues of each view compare
the row with the examples of one fault:

    nearness        log(distance to good parts / distance to the nearest example)
    alignment       how far it has moved in the examples' mean direction
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wiperqc.scoring.view import View

# Highs and lows over many bands are noisier than their view's deviation. Those of single columns say more than it.
_LESSER_WORTH = 0.55


@dataclass(frozen=True)
class Reading:
    """What one view says of some rows. Distances are in its whitened space.

    Attributes
    ----------
    scores : ndarray of shape (rows,)
    surprises : ndarray of shape (rows, columns)
        The gradient of half the squared distance from the centre, which is proportional to each column's surprise.
    squares, projections : ndarray of shape (rows, examples)
        The squared distance to each labelled fault, and the length of the row's offset in that fault's direction.
    """

    scores: np.ndarray
    surprises: np.ndarray
    squares: np.ndarray
    projections: np.ndarray


def read_view(view: View, scores: np.ndarray, whitened: np.ndarray, examples: np.ndarray) -> Reading:
    """The reading of the `whitened` rows, which have these `scores`, beside the whitened `examples`."""
    products, lengths = whitened @ examples.T, np.square(examples).sum(axis=1)
    squares = (np.square(whitened).sum(axis=1, keepdims=True) + lengths - 2 * products).clip(min=0)
    return Reading(scores, whitened @ view.encoder.whitening.T, squares, products / np.sqrt(lengths + 1e-12))


@dataclass(frozen=True)
class Cues:
    """Measures the cues that need no example: the views' deviations, and then each view's highs and lows.

    Attributes
    ----------
    surprise_spreads : list of ndarray
        For each view, the standard deviation of each column's surprise among good parts.
    shapes : list of int
        For each view, the equal runs of columns that each get a high and a low.
    centers, spreads : ndarray of shape (cues,)
        The mean and standard deviation of each cue among good parts.
    """

    surprise_spreads: list[np.ndarray]
    shapes: list[int]
    centers: np.ndarray
    spreads: np.ndarray

    def of(self, deviations: np.ndarray, readings: Sequence[Reading]) -> np.ndarray:
        """(rows, cues), from the `deviations` (rows, views) and each view's reading."""
        surprises = [each.surprises / spread for each, spread in zip(readings, self.surprise_spreads, strict=True)]
        return (raw_cues(deviations, surprises, self.shapes) - self.centers) / self.spreads

    @property
    def views(self) -> np.ndarray:
        """The number of the view that each cue comes from."""
        numbers = np.arange(len(self.shapes))
        return np.r_[numbers, numbers.repeat(2 * np.array(self.shapes))]

    @property
    def worth(self) -> np.ndarray:
        """What each cue is multiplied by where they are compared."""
        is_band = np.array([len(each) for each in self.surprise_spreads]) > self.shapes
        of_deviations, of_peaks = np.where(is_band, 1, _LESSER_WORTH), np.where(is_band, _LESSER_WORTH, 1)
        return np.r_[of_deviations, of_peaks.repeat(2 * np.array(self.shapes))]


def raw_cues(deviations: np.ndarray, surprises: Sequence[np.ndarray], shapes: Sequence[int]) -> np.ndarray:
    """`Cues.of` before its last scaling, from `surprises` in standard deviations."""
    runs = [each.reshape(len(each), count, -1) for each, count in zip(surprises, shapes, strict=True)]
    return np.hstack([deviations, *(_peaks(sign * run) for run in runs for sign in (1, -1))])


def example_cues(views: Sequence[View], readings: Sequence[Reading], shown: np.ndarray) -> np.ndarray:
    """(rows, 2 views): each view's nearness, and then its alignment, before scaling.

    The mask `shown` marks the examples to compare with, for all rows alike or as (rows, examples).
    """
    nearness = [
        each.scores - np.log(each.squares.min(axis=1, where=shown, initial=1e30) + view.graph.sigma**2)
        for view, each in zip(views, readings, strict=True)
    ]
    alignment = [each.projections.sum(axis=1, where=shown) / np.maximum(shown.sum(axis=-1), 1) for each in readings]
    return np.column_stack(nearness + alignment)


def _peaks(runs: np.ndarray) -> np.ndarray:
    """The soft maximum of 0 and the values along the last axis."""
    top = runs.max(axis=-1, initial=0)
    peaks = top + np.log(np.exp(-top) + np.exp(runs - top[..., None]).sum(axis=-1))
    # The logarithm tames the long tail of a maximum, or one odd good part would outweigh the examples.
    return np.log1p(peaks) if runs.shape[-1] > 1 else peaks
