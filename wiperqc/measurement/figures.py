"""The names of the figures, in results, tables and limits, with their words for a reader."""

import re
from dataclasses import dataclass
lazy from difflib import get_close_matches

from wiperqc.errors import WiperQCError
from wiperqc.quality.spectrum import HIGHEST_ORDER, THIRD_OCTAVES_HZ

LEVEL = "level"  # The unit of a figure that is in dB SPL with a calibration, and in dBFS without.
THIRD_OCTAVE, ORDER, MEAN = "third_octave", "order", "mean"
BANDS = {
    THIRD_OCTAVE: [f"{hz:g}" for hz in THIRD_OCTAVES_HZ],
    ORDER: [str(order) for order in range(1, HIGHEST_ORDER + 1)],
}


@dataclass(frozen=True)
class Figure:
    """A figure's `title` for a reader, its `unit`, and how many `decimals` are worth showing."""

    title: str
    unit: str
    decimals: int = 1

    @property
    def needs_pascals(self) -> bool:
        """Whether it means nothing without a calibration."""
        return self.unit in ("sone", "acum", "asper")

    @property
    def heading(self) -> str:
        """The title with a capital."""
        return self.title[0].upper() + self.title[1:]

    def unit_for(self, is_calibrated: bool) -> str:
        """Its unit, in a recording that has a calibration or has none."""
        return level_unit(is_calibrated) if self.unit == LEVEL else self.unit


FIGURES = {
    "laeq_db": Figure("LAeq", LEVEL),
    "lafmax_db": Figure("LAFmax", LEVEL),
    "loudness_sone": Figure("loudness", "sone", 2),
    "loudness_n5_sone": Figure("loudness N5", "sone", 2),
    "sharpness_acum": Figure("sharpness", "acum", 2),
    "roughness_asper": Figure("roughness", "asper", 3),
    "tone_to_noise_db": Figure("tone-to-noise ratio", "dB"),
    "cycles_per_minute": Figure("wipe rate", "cycles/min"),
    "reversal_heavier_db": Figure("heavier reversal", LEVEL),
    "reversal_lighter_db": Figure("lighter reversal", LEVEL),
    MEAN: Figure("mean", "", 4),  # That of a slow channel, in the file's own unit.
}


def level_unit(is_calibrated: bool) -> str:
    """The unit of levels. In dBFS, an RMS of 1 is 0."""
    return "dB SPL" if is_calibrated else "dBFS"


def band_name(family: str, band: str) -> str:
    """The figure's name for one of a family's `BANDS`.

    >>> band_name(THIRD_OCTAVE, "31.5"), split_band("order_12_db"), split_band("laeq_db")
    ('third_octave_31.5_db', ('order', '12'), None)
    """
    return f"{family}_{band}_db"


def split_band(name: str) -> tuple[str, str] | None:
    """Undo `band_name`. None for any other name."""
    found = re.fullmatch(rf"({THIRD_OCTAVE}|{ORDER})_([\d.]+)_db", name)
    return (found[1], found[2]) if found and found[2] in BANDS[found[1]] else None


def figure_of(name: str) -> Figure:
    """The figure with this name, which may be that of a band. Raise if there is none."""
    if band := split_band(name):
        return Figure(f"level at {band[1]} Hz" if band[0] == THIRD_OCTAVE else f"level of order {band[1]}", LEVEL)
    if name not in FIGURES:
        names = [*FIGURES, *(f"{family}_db" for family in BANDS)]
        advice = [f"write {near}" for near in get_close_matches(name, names, 1)] or [f"choose from {', '.join(names)}"]
        raise WiperQCError(f"no figure is named {name!r}; {advice[0]}")
    return FIGURES[name]
