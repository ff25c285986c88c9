"""Where values go in a chart.

Charts are inline SVG placed in percentages, so they fill any width while their text keeps its size.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from wiperqc.acoustics.spectra import mel, mel_to_hz

_HZ_TICKS = (100, 500, 1000, 2000, 4000, 8000, 16_000, 32_000)


@dataclass(frozen=True)
class Axis:
    """`ticks` maps values to their labels. An `upward` axis has `low` at the bottom."""

    low: float
    high: float
    ticks: dict[float, str]
    upward: bool = False
    warp: Callable[[ArrayLike], np.ndarray] = np.asarray

    def percent(self, values: ArrayLike) -> np.ndarray:
        """From the left or the top. Values beyond the axis land on its ends."""
        ends = (100, 0) if self.upward else (0, 100)
        return np.interp(self.warp(values), self.warp([self.low, self.high]), ends)

    def __call__(self, value: float) -> str:
        """The value's place, as a percentage for SVG."""
        return f"{self.percent(value):.2f}%"

    def between(self, first: float, second: float) -> str:
        """The distance between two values, as a percentage for SVG."""
        return f"{abs(self.percent(second) - self.percent(first)):.2f}%"


def linear_axis(low: float, high: float, *, ticks: int = 6, unit: str = "", upward: bool = False) -> Axis:
    """With about this many ticks, at round values."""
    high = high if high > low else low + (abs(low) or 1)
    rough = (high - low) / ticks
    decade = 10 ** math.floor(math.log10(rough))
    step = decade * min((1, 2, 5, 10), key=lambda factor: abs(math.log(factor * decade / rough)))
    values = [number * step for number in range(math.ceil(low / step), math.floor(high / step) + 1)]
    return Axis(low, high, {value: f"{value:g}{unit}" for value in values}, upward)


def axis_around(values: Iterable[float], *, margin: float = 0.08, ticks: int = 5, upward: bool = False) -> Axis:
    """A linear axis that holds all `values`, with the share `margin` of their range to spare at each end."""
    low, *_, high = sorted([*values] * 2)
    return linear_axis(low - margin * (high - low), high + margin * (high - low), ticks=ticks, upward=upward)


def frequency_axis(centres_hz: np.ndarray, *, upward: bool) -> Axis:
    """The mel scale, on which the bands with these centres are equally wide and fill the axis."""
    centres = mel(centres_hz)
    half_band = (centres[1] - centres[0]) / 2
    low, high = mel_to_hz([centres[0] - half_band, centres[-1] + half_band])
    ticks = {float(hz): f"{hz / 1000:g}k" if hz >= 1000 else str(hz) for hz in _HZ_TICKS if low < hz < high}
    return Axis(float(low), float(high), ticks, upward, mel)


def points(x: Axis, y: Axis, xs: ArrayLike, ys: ArrayLike) -> str:
    """For a polyline in a box of 100 by 100."""
    return " ".join(f"{left:.2f},{top:.1f}" for left, top in zip(x.percent(xs), y.percent(ys), strict=True))
