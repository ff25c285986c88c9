"""The record that defines a family of descriptors, and the pieces that most families are built from."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from wiperqc.acoustics.octaves import OCTAVE_NAMES, octave_of
from wiperqc.acoustics.spectra import band_filters
from wiperqc.features.description import Description


@dataclass(frozen=True)
class Family:
    """Descriptors that are computed together, and that the default detector scores together.

    A released family never changes its columns or their meaning, since tables and models refer to them by name.

    Attributes
    ----------
    name : str
        Its name in results, where it is one of the `heads`.
    columns : tuple of str
        Its columns in the feature table.
    compute : callable
        From a recording's `Description` to one value for each column.
    at_gain : callable
        From those values and a gain in dB to the values that the same sound would have at that gain.
    words : str
        What it measures, to follow "It differs most in the".
    column_words : callable
        From the analysis rate in Hz to a reader's name for each column. Columns of one name are reported together.
    shapes : int
        The columns fall into so many equal runs, each of which measures one thing from the low bands to the high.
    is_view : bool
        False for a family that the default detector does not score alone.
    successor : str or None
        A later family that does its job. It is then scored only in a table that lacks that one.
    rises_above : str or None
        For levels in dB that a fault only raises: the family whose levels predict them in good parts.
    harmless : callable or None
        From the analysis rate to changes of the values that say nothing about the part, one change in each row.
    """

    name: str
    columns: tuple[str, ...]
    compute: Callable[[Description], np.ndarray]
    at_gain: Callable[[np.ndarray, float], np.ndarray]
    words: str
    column_words: Callable[[int], Sequence[str]]
    shapes: int = 1
    is_view: bool = True
    successor: str | None = None
    rises_above: str | None = None
    harmless: Callable[[int], np.ndarray] | None = None


def extra_columns(name: str, count: int) -> tuple[str, ...]:
    """The column names of a family beyond the paper's features.

    >>> extra_columns("low", 2)
    ('extra_low_00', 'extra_low_01')
    """
    return tuple(f"extra_{name}_{number:02d}" for number in range(count))


def follows_gain(levels_db: np.ndarray, gain_db: float) -> np.ndarray:
    """`Family.at_gain` for levels in dB."""
    return levels_db + gain_db


def ignores_gain(values: np.ndarray, gain_db: float) -> np.ndarray:
    """`Family.at_gain` for ratios and differences of levels."""
    return values


def octaves_of(bands: Iterable[int]) -> Callable[[int], list[str]]:
    """`Family.column_words` for columns that each stand for one of the spectrogram's `bands`, counted from 0."""
    positions = list(bands)
    return lambda rate: [OCTAVE_NAMES[octave_of(hz)] for hz in band_filters(rate)[1][positions]]
