"""A gauge study as a page and as tables."""

from dataclasses import asdict

import numpy as np
import pandas as pd

from wiperqc.gauging.study import Gauge
from wiperqc.report.overlays import overlay
from wiperqc.report.pages import render
from wiperqc.report.workbook import VERSION_COLUMN
from wiperqc.version import __version__

_DECIMALS = 5


def gauge_page(study: Gauge) -> str:
    """The study's self-contained page."""
    offsets = study.offsets_db
    curves = {str(rig): (np.array(offsets.columns, float), row.to_numpy()) for rig, row in offsets.iterrows()}
    verdicts: dict[str, dict[str, list[str]]] = {}
    for take in study.takes:
        if take.inspection:
            verdicts.setdefault(take.unit, {}).setdefault(take.rig, []).append(take.inspection.verdict)
    return render(
        "gauge.html",
        study=study,
        model=study.model,
        rigs=sorted({take.rig for take in study.takes}),
        verdicts=verdicts,
        offsets=overlay(curves, is_logarithmic=True) if curves else None,
    )


def gauge_sheets(study: Gauge) -> dict[str, pd.DataFrame]:
    """The gauge R&R, and then all that it was made from."""
    takes = [
        {"file": take.measurement.file, "unit": take.unit, "rig": take.rig}
        | ({"verdict": take.inspection.verdict, "score": take.inspection.score} if take.inspection else {})
        | {
            key + name: value
            for key, each in take.measurement.by_section.items()
            for name, value in each.figures.items()
        }
        | {"sha256": take.measurement.sha256}
        for take in study.takes
    ]
    sources = [{"figure": each.name, **asdict(source)} for each in study.figures for source in each.analysis.sources]
    sheets = {
        "Gauge R&R": study.table().assign(**{VERSION_COLUMN: __version__}),
        "ANOVA": pd.DataFrame(sources).rename(columns={"name": "source"}),
        "Agreement": pd.DataFrame([asdict(study.agreement)] if study.agreement else []),
        "Rig offsets in dB": study.offsets_db.add_suffix(" Hz").reset_index(),
        "Takes": pd.DataFrame(takes),
        "Left out": pd.DataFrame(study.left_out.items(), columns=["file", "cause"]),
    }
    return {title: table.round(_DECIMALS) for title, table in sheets.items() if len(table)}
