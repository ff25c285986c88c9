"""Several curves on one pair of axes, and histograms of a figure with its limit."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from wiperqc.measurement.capability import Capability
from wiperqc.report.axes import Axis, axis_around, linear_axis, points
from wiperqc.report.score_chart import Bar

_MOST_POINTS = 600
_OCTAVE_TICKS_HZ = (31.5, 125, 500, 2000, 8000)
_BINS = 36
_FURTHEST_SPANS = 12  # A bound further from the values would squeeze them into one bar.


@dataclass(frozen=True)
class Overlay:
    """The text of an SVG polyline for each curve, by its name."""

    x: Axis
    y: Axis
    curves: dict[str, str]


@dataclass(frozen=True)
class Histogram:
    """The `bars` of a `capability`'s values, and those of its `bounds` that the axis holds, by "min" and "max"."""

    capability: Capability
    axis: Axis
    bars: list[Bar]
    bounds: dict[str, float]


def overlay(curves: Mapping[str, tuple[np.ndarray, np.ndarray]], *, is_logarithmic: bool = False) -> Overlay:
    """From each curve's places and values. A long one keeps the highest value of each stretch."""
    places, values = (np.concatenate(each) for each in zip(*curves.values(), strict=True))
    x = linear_axis(float(places.min()), float(places.max()))
    if is_logarithmic:
        ticks = {float(hz): f"{hz / 1000:g}k" if hz >= 1000 else f"{hz:g}" for hz in _OCTAVE_TICKS_HZ if hz <= x.high}
        x = Axis(x.low, x.high, ticks, warp=np.log)
    # A meter rises from nothing, so the very lowest readings are left out.
    low = np.quantile(values, 0.02) if len(values) > 100 * len(curves) else values.min()
    y = axis_around([low, values.max()], ticks=4, upward=True)

    def line(places: np.ndarray, values: np.ndarray) -> str:
        starts = np.arange(0, len(values), len(values) // _MOST_POINTS + 1)
        return points(x, y, places[starts], np.maximum.reduceat(values, starts))

    return Overlay(x, y, {name: line(*curve) for name, curve in curves.items()})


def histogram(capability: Capability) -> Histogram:
    """No bar straddles the bound that is nearest."""
    values, limit = capability.values, capability.limit
    reach = _FURTHEST_SPANS * (np.ptp(values) or np.inf)
    given = {name: bound for name, bound in (("min", limit.min), ("max", limit.max)) if bound is not None}
    bounds = {name: bound for name, bound in given.items() if values.min() - reach <= bound <= values.max() + reach}
    axis = axis_around([values.min(), values.max(), *bounds.values()], ticks=4)
    edges = np.linspace(axis.low, axis.high, _BINS + 1)
    nearest = min(bounds.values(), key=lambda bound: abs(bound - capability.mean), default=edges[0])
    edges += nearest - edges[np.abs(edges - nearest).argmin()]
    counts = np.bincount((np.searchsorted(edges, values) - 1).clip(0, _BINS - 1))
    bars = [Bar(edges[i], edges[i + 1], counts[i], counts[i] / counts.max()) for i in np.flatnonzero(counts)]
    return Histogram(capability, axis, bars, bounds)
