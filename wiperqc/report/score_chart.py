"""Histograms of scores on one axis, with the thresholds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from wiperqc.model.contents import Model
from wiperqc.report.axes import Axis, axis_around

_BINS = 70
_FURTHEST_SPANS = 3  # Scores further out would squeeze the good parts into one bar.


@dataclass(frozen=True)
class Bar:
    """How many scores lie between `low` and `high`."""

    low: float
    high: float
    count: int
    height: float  # As a share of the tallest.


@dataclass(frozen=True)
class ScoreChart:
    """Rows of bars by name, on one axis."""

    axis: Axis
    threshold: float
    fail_threshold: float
    rows: dict[str, list[Bar]]


def score_chart(model: Model, rows: Mapping[str, np.ndarray], marked: Sequence[float] = ()) -> ScoreChart:
    """Rows without scores are left out. Scores beyond the axis count in its last bar."""
    good = model.calibration.good_scores
    low, high = min(good[0], model.threshold), max(model.calibration.ceiling, model.fail_threshold)
    reach = _FURTHEST_SPANS * (high - low)
    shown = np.concatenate([[low, high], marked, *rows.values()]).clip(low - reach, high + reach)
    axis = axis_around([shown.min(), shown.max()], ticks=7)
    edges = np.linspace(axis.low, axis.high, _BINS + 1)
    edges += model.threshold - edges[np.abs(edges - model.threshold).argmin()]  # No bar straddles the threshold.

    def bars(scores: np.ndarray) -> list[Bar]:
        counts = np.bincount((np.searchsorted(edges, scores) - 1).clip(0, _BINS - 1))
        return [Bar(edges[i], edges[i + 1], counts[i], counts[i] / counts.max()) for i in np.flatnonzero(counts)]

    filled = {name: bars(scores) for name, scores in rows.items() if len(scores)}
    return ScoreChart(axis, model.threshold, model.fail_threshold, filled)
