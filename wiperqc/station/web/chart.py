"""Lay out the line's scores for the template that draws them. Places are percentages of the plot, from its top left."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wiperqc.model.contents import Model
from wiperqc.station.line.master import Control
from wiperqc.station.store.results import Result

_MEDIAN_OF = 15
_FEWEST_PLACES = 30
_TIME_TICKS = 4


@dataclass(frozen=True)
class Dot:
    """One result's place."""

    x: float
    y: float
    result: Result


@dataclass(frozen=True)
class Chart:
    """The scores, their running median and the heights of the two thresholds."""

    dots: list[Dot]
    median: list[tuple[float, float]]
    review_y: float
    fail_y: float
    times: list[Dot]  # Those whose times label the axis.


def score_chart(model: Model, results: Sequence[Result]) -> Chart | None:
    """Results are evenly spaced, so that a night leaves no gap. Far scores sit on the top edge."""
    scored = [result for result in results if result.score is not None]
    if not scored:
        return None
    scores = np.array([result.score for result in scored])
    low = min(scores.min(), model.calibration.good_scores.min(), model.threshold)
    span = (model.fail_threshold - low) or 1
    high = np.clip(np.median(scores[-_MEDIAN_OF:]) + span / 2, low + 1.5 * span, None)

    def y(score: float) -> float:
        return round(float(97 - 94 * (min(score, high) - low) / (high - low)), 2)

    places = max(len(scored), _FEWEST_PLACES)
    dots = [Dot(round(100 * (i + 0.5) / places, 2), y(scores[i]), result) for i, result in enumerate(scored)]
    windows = np.lib.stride_tricks.sliding_window_view(scores, min(_MEDIAN_OF, len(scores)))
    medians = zip(dots[windows.shape[1] // 2 :], np.median(windows, axis=1), strict=False)
    times = dots[:: -(-places // _TIME_TICKS)]
    return Chart(
        dots, [(dot.x, y(score)) for dot, score in medians], y(model.threshold), y(model.fail_threshold), times
    )


def control_chart(control: Control) -> tuple[list[Dot], float, float]:
    """A master part's runs, and the top and the height of the band that its first runs allow."""
    reach = 1.15 * max(control.reach, *(abs(value - control.center) for _, value in control.runs))
    places = max(len(control.runs), _FEWEST_PLACES)
    dots = [
        Dot(round(100 * (i + 0.5) / places, 2), round(50 - 50 * (value - control.center) / reach, 2), result)
        for i, (result, value) in enumerate(control.runs)
    ]
    return dots, round(50 - 50 * control.reach / reach, 2), round(100 * control.reach / reach, 2)
