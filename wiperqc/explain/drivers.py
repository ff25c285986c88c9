"""Which columns make a row far from good ones in one view, gathered into octave bands and families of features."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from wiperqc.features.catalog import families_in
from wiperqc.features.families.paper import WORDS_WITHOUT_DIRECTION
from wiperqc.labels import SHEET_PREFIX
from wiperqc.model.contents import Model
from wiperqc.scoring.breakdown import ColumnTerms

_LEAST_SHARE = 0.05
_LEAST_AGREEMENT = 0.6


@dataclass(frozen=True)
class Driver:
    """Where a row differs from good ones in one view.

    Attributes
    ----------
    name : str
        An octave band, a group of features, or a table's column.
    share : float
        Its share in the view's score, from 0 to 1.
    direction : {"higher", "lower"} or None
        Than good parts, or None where it is neither.

    Examples
    --------
    >>> Driver("1.4-2.8 kHz", share=0.8, direction="higher").share
    0.8
    """

    name: str
    share: float
    direction: str | None


def find_drivers(model: Model, parts: ColumnTerms | None) -> list[Driver]:
    """Gather a view's column terms under their names for a reader, largest first. A head that is no view has none."""
    if parts is None:
        return []
    names, numbers = _name_columns(tuple(model.columns), model.acoustics.settings.rate if model.acoustics else None)
    places, terms = numbers[parts.columns], parts.terms
    # A column that is less far out than its correlated neighbours has a negative term, and drives nothing.
    totals = np.bincount(places, terms).clip(min=0)
    shares = (1 - parts.rise_share) * totals / (totals.sum() or 1)
    signed, sizes = np.bincount(places, np.copysign(terms, parts.offsets)), np.bincount(places, np.abs(terms))
    drivers = []
    for number in np.flatnonzero(shares >= _LEAST_SHARE):
        agrees = abs(signed[number]) > _LEAST_AGREEMENT * sizes[number] and names[number] not in WORDS_WITHOUT_DIRECTION
        direction = ("higher" if signed[number] > 0 else "lower") if agrees else None
        drivers.append(Driver(names[number], float(shares[number]), direction))
    if parts.rise_column is not None and parts.rise_share >= _LEAST_SHARE:
        drivers.append(Driver(names[numbers[parts.rise_column]], parts.rise_share, "higher"))
    return sorted(drivers, key=lambda driver: -driver.share)


@lru_cache(maxsize=4)
def _name_columns(columns: tuple[str, ...], rate: int | None) -> tuple[list[str], np.ndarray]:
    """The drivers' names, and each column's place among them."""
    known: dict[str, str] = {}
    for family in families_in(columns) if rate else ():
        known |= zip(family.columns, family.column_words(rate or 0), strict=True)
    words = [known.get(column, column.removeprefix(SHEET_PREFIX)) if rate else column for column in columns]
    places = {name: place for place, name in enumerate(dict.fromkeys(words))}
    return list(places), np.array([places[name] for name in words])
