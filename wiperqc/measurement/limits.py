"""A specification's limits on figures, and how a recording stands to them."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from wiperqc.audio.settings import ReadSettings, Section
from wiperqc.errors import WiperQCError
from wiperqc.measurement.figures import MEAN, Figure, figure_of
from wiperqc.measurement.meter import Meter


@dataclass(frozen=True)
class Limit:
    """A minimum, a maximum or both on one figure.

    Attributes
    ----------
    name : str
        The figure's, such as "laeq_db", "third_octave_1000_db" or "order_12_db".
    min, max : float or None
        In the figure's unit. A value that equals one of them is within the limit.
    group, phase : str or None
        Where it holds. None means in all, unless a limit on the same figure names that group or phase.
    channel : int or None
        None means the microphone, or for "mean" each slow channel.
    gear_ratio : float or None
        For an order, the motor's turns in one cycle.

    Examples
    --------
    >>> Limit("cycles_per_minute", min=40, max=50).margin(51.5)
    -1.5
    """

    name: str
    min: float | None = None
    max: float | None = None
    group: str | None = None
    phase: str | None = None
    channel: int | None = None
    gear_ratio: float | None = None

    def __post_init__(self) -> None:
        bounds = [bound for bound in (self.min, self.max) if bound is not None]
        figure_of(self.name)
        if not bounds or not all(map(math.isfinite, bounds)):
            raise WiperQCError(f"the limit on {self.name} needs a min or a max that is a finite number")
        if bounds != sorted(bounds):
            raise WiperQCError(f"the min of {self.name}, {self.min:g}, is above its max, {self.max:g}; swap them")
        if self.name.startswith("order_") and not 0 < (self.gear_ratio or 0) < math.inf:
            raise WiperQCError("a limit on an order needs gear_ratio, the motor's turns in one cycle")

    @property
    def figure(self) -> Figure:
        """The figure that it limits."""
        return figure_of(self.name)

    @property
    def scope(self) -> str:
        """Where it holds, for a reader. Empty if it holds everywhere."""
        places = ("group", self.group), ("phase", self.phase), ("channel", self.channel)
        return ", ".join(f"{word} {name}" for word, name in places if name is not None)

    def words(self, is_calibrated: bool) -> str:
        """The limit for a reader, where the microphone has a calibration or has none.

        >>> Limit("laeq_db", max=55, phase="slow").words(True)
        'LAeq up to 55 dB SPL (phase slow)'
        """
        unit = self.figure.unit_for(is_calibrated and self.channel is None)
        words = self.figure.title, bounds_words(self.min, self.max), unit, self.scope and f"({self.scope})"
        return " ".join(filter(None, words))

    def margin(self, value: float) -> float:
        """How far the value lies from the nearer bound. It is negative past the limit."""
        return margin_within(self.min, self.max, value)


@dataclass(frozen=True)
class LimitResult:
    """How a recording stands to one limit.

    Attributes
    ----------
    name, min, max, group : str, float or None, float or None, and str or None
        Those of the `Limit`.
    value, margin : float or None
        The figure, and how far it lies inside the limit. None if the recording has no such figure.
    title, unit : str
        The figure's words for a reader.
    channel, phase : int, and str or None
        Where it was measured.
    """

    name: str
    value: float | None
    min: float | None
    max: float | None
    margin: float | None
    title: str
    unit: str
    group: str | None
    channel: int
    phase: str | None

    @property
    def is_past(self) -> bool:
        """Whether the value is known, and outside the limit."""
        return self.margin is not None and self.margin < 0

    @property
    def is_above(self) -> bool:
        """Whether the value is past the maximum."""
        return self.value is not None and self.max is not None and self.value > self.max

    @property
    def bounds(self) -> str:
        """See `bounds_words`."""
        return bounds_words(self.min, self.max)

    def shown(self, number: float | None) -> str:
        """A value or margin for a reader, with as many decimals as it takes to tell the value from its limit."""
        decimals = figure_of(self.name).decimals
        if self.is_past and self.margin:
            decimals = max(decimals, min(math.ceil(-math.log10(-self.margin)), 6))
        return "" if number is None else f"{number:.{decimals}f}"


def bounds_words(low: float | None, high: float | None) -> str:
    """Such as "40 to 50", "up to 55" or "from 40"."""
    return f"up to {high:g}" if low is None else f"from {low:g}" if high is None else f"{low:g} to {high:g}"


def margin_within(low: float | None, high: float | None, value: float) -> float:
    """How far a value lies from the nearer of these bounds. It is negative outside them."""
    return min(math.inf if high is None else high - value, math.inf if low is None else value - low)


def limits_in(limits: Iterable[Limit], settings: ReadSettings, section: Section, group: str | None) -> list[Limit]:
    """Those that hold in this section and group. Of several on one figure, those that name the most count."""

    def holds(limit: Limit) -> bool:
        by_default = section.is_slow if limit.name == MEAN else section.channel == settings.channel
        names = (limit.group, group), (limit.phase, section.phase_name)
        is_here = by_default if limit.channel is None else limit.channel == section.channel
        return is_here and all(own is None or own.casefold() == (other or "").casefold() for own, other in names)

    def named(limit: Limit) -> int:
        return sum(each is not None for each in (limit.group, limit.phase, limit.channel))

    holding = list(filter(holds, limits))
    most = {limit.name: named(limit) for limit in sorted(holding, key=named)}
    return [limit for limit in holding if named(limit) == most[limit.name]]


def check_limits(limits: Sequence[Limit], meter: Meter, section: Section) -> list[LimitResult]:
    """Measure what these limits need in one section, and nothing else."""
    results = []
    for limit in limits:
        value, figure = meter.value(limit.name, limit.gear_ratio), limit.figure
        margin = None if value is None else limit.margin(value)
        where = limit.group, section.channel, section.phase_name
        unit = figure.unit_for(meter.is_calibrated)
        results.append(LimitResult(limit.name, value, limit.min, limit.max, margin, figure.title, unit, *where))
    return results


def with_maxima(limits: Sequence[Limit], **maxima: float | None) -> list[Limit]:
    """The `limits`, with each of these maxima that is given in place of that which holds everywhere on its figure."""
    for name, maximum in maxima.items():
        if maximum is not None:
            old = next((limit for limit in limits if limit.name == name and not limit.scope), None)
            limits = [*(limit for limit in limits if limit is not old), Limit(name, old.min if old else None, maximum)]
    return list(limits)
