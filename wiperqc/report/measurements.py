"""The page of a `measure` run: the figures of each recording, and their curves laid over each other."""

from collections.abc import Sequence
from pathlib import PurePath

import numpy as np

from wiperqc.measurement.figures import FIGURES
from wiperqc.measurement.result import Measurement
from wiperqc.report.overlays import Overlay, overlay
from wiperqc.report.pages import render

MOST_DRAWN = 40
# By curve: its title, its unit unless that is the level's, and what runs along it.
_CHARTS = {
    "third_octaves_db": ("Third octaves", None, "Hz"),
    "orders_db": ("Orders of the motor", None, "order"),
    "fast_level_db": ("Fast A-weighted level", None, "seconds"),
    "loudness_sone": ("Loudness over time", "sone", "seconds"),
    "specific_loudness": ("Specific loudness", "sone per Bark", "Bark"),
    "roughness_asper": ("Roughness over time", "asper", "seconds"),
}


def measurements_page(results: Sequence[Measurement]) -> str:
    """A self-contained page. It draws the first `MOST_DRAWN` recordings."""
    sections = [(prefix, each) for result in results for prefix, each in result.by_section.items()]
    drawn = [(prefix, each) for result in results[:MOST_DRAWN] for prefix, each in result.by_section.items()]
    prefixes = dict.fromkeys(prefix for prefix, each in drawn if each.level_unit)
    return render(
        "measurements.html",
        results=results,
        name=PurePath(results[0].file).name,
        sections=sections,
        figures={name: figure for name, figure in FIGURES.items() if any(name in each.figures for _, each in sections)},
        charts_by_section={
            own: _charts([each for prefix, each in drawn if prefix == own and each.level_unit]) for own in prefixes
        },
        most_drawn=MOST_DRAWN,
    )


def _charts(sections: list[Measurement]) -> list[tuple[str, str, Overlay]]:
    charts = []
    for name, (title, unit, along) in _CHARTS.items():
        curves = {each.file: curve for each in sections if len((curve := _curve(each, name))[0])}
        if curves:
            units = unit or " or ".join(sorted({str(each.level_unit) for each in sections}))
            charts.append((title, f"{units}, by {along}", overlay(curves, is_logarithmic=along == "Hz")))
    return charts


def _curve(section: Measurement, name: str) -> tuple[np.ndarray, np.ndarray]:
    if curve := section.curves.get(name):
        return curve.places, curve.values
    bands = {"third_octaves_db": section.third_octaves_db, "orders_db": section.orders_db}.get(name, {})
    return np.array([*bands], float), np.array([*bands.values()])
