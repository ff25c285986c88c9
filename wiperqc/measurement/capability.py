"""How well a lot keeps to each limit."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from wiperqc.measurement.limits import LimitResult, margin_within


@dataclass(frozen=True)
class Capability:
    """One `limit`, which has no value of its own, with the `values` that the lot has for it."""

    limit: LimitResult
    values: np.ndarray

    @property
    def mean(self) -> float:
        """That of the values."""
        return float(self.values.mean())

    @property
    def deviation(self) -> float | None:
        """The sample's standard deviation. None for a single value."""
        return float(self.values.std(ddof=1)) if len(self.values) > 1 else None

    @property
    def past(self) -> int:
        """How many values are outside the limit."""
        return sum(margin_within(self.limit.min, self.limit.max, value) < 0 for value in self.values.tolist())

    @property
    def cpk(self) -> float | None:
        """The distance from the mean to the nearer bound, in three standard deviations. None without a spread.

        >>> limit = LimitResult("laeq_db", None, 40, 55, None, "LAeq", "dB SPL", None, 1, None)
        >>> Capability(limit, np.array([48.0, 49, 50])).cpk
        2.0
        """
        return (
            margin_within(self.limit.min, self.limit.max, self.mean) / (3 * self.deviation) if self.deviation else None
        )


def capabilities(results: Iterable[LimitResult]) -> list[Capability]:
    """One for each limit in each section, from the results of a lot's valid recordings."""
    values = defaultdict[LimitResult, list[float]](list)
    for result in results:
        if result.value is not None:
            values[replace(result, value=None, margin=None)].append(result.value)
    return [Capability(limit, np.array(each)) for limit, each in values.items()]
