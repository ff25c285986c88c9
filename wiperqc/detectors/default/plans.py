"""How the default detector divides a table's columns into views."""

from dataclasses import dataclass

import numpy as np

from wiperqc.detectors.sample import Sample
from wiperqc.features.catalog import families_in


@dataclass(frozen=True)
class ViewPlan:
    """One view's columns, as positions in the sample.

    Attributes
    ----------
    name : str
    columns : list of int
    levels : int
        If not 0, so many of the first columns are levels in dB that a fault only raises, and the rest predict them.
    harmless : ndarray of shape (changes, columns) or None
        Changes that say nothing about the part, and should hardly count.
    shapes : int
        See `Family.shapes`.
    """

    name: str
    columns: list[int]
    levels: int = 0
    harmless: np.ndarray | None = None
    shapes: int = 1


def plan_views(sample: Sample) -> list[ViewPlan]:
    """One view for each descriptor family that the sample has whole, and one for all its other columns."""
    positions = {name: position for position, name in enumerate(sample.columns)}
    families = [family for family in families_in(positions) if positions.keys() >= set(family.columns)]
    columns = {family.name: [positions.pop(name) for name in family.columns] for family in families}
    plans = [
        ViewPlan(
            family.name,
            columns[family.name] + columns.get(family.rises_above or "", []),
            len(family.columns) if family.rises_above else 0,
            family.harmless(sample.rate) if family.harmless and sample.rate else None,
            family.shapes,
        )
        for family in families
        if family.is_view and family.successor not in columns
    ]
    # Unlike the bands of a spectrum, these columns measure unrelated things, so each is a shape of its own.
    name, rest = ("sheet", [*positions.values()]) if plans else ("columns", [*range(sample.rows.shape[1])])
    return plans + ([ViewPlan(name, rest, shapes=len(rest))] if rest else [])
