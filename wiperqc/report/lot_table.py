"""A lot's results or measurements as a table, with one row a recording."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from wiperqc.dataset.identifiers import is_named_as_identifier
from wiperqc.dataset.spreadsheets import TEXT_COLUMNS
from wiperqc.inspection.lot import lot_capabilities, lot_yield
from wiperqc.inspection.result import VERDICTS, Inspection
from wiperqc.measurement.result import Measurement, section_name
from wiperqc.report.workbook import VERSION_COLUMN

Facts = Mapping[str, Any]  # A recording's row of the label sheet.
_DECIMALS = 4
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d{0,8})(\.\d*[1-9])?|")


def inspection_sheets(results: Sequence[Inspection], facts: Sequence[Facts]) -> dict[str, pd.DataFrame]:
    """The results, and a summary with the yield and each limit's Cpk."""
    yields = {"yield, % of those judged": lot_yield(results)}
    return {"Results": inspection_table(results, facts), "Summary": summary_table(results, yields)}


def inspection_table(results: Sequence[Inspection], facts: Sequence[Facts]) -> pd.DataFrame:
    """One row a result, with its `facts` if there are any."""
    return _table([*map(_inspection_row, results)], facts)


def measurement_sheets(results: Sequence[Measurement], facts: Sequence[Facts]) -> dict[str, pd.DataFrame]:
    """The measurements, with each section's figures and then all bands."""
    return {"Measurements": _table([*map(_measurement_row, results)], facts)}


def _inspection_row(result: Inspection) -> tuple[dict[str, Any], dict[str, Any]]:
    """The columns before those of the sheet, and those after."""
    first: dict[str, Any] = {name: getattr(result, name) for name in ("file", "verdict", "reason", "score")}
    first |= {"channel": result.channel, "phase": result.phase} if result.sections else {}
    first |= {
        "group": result.group,
        "resembles": result.resembles and (result.resembles.fault or result.resembles.file),
    }
    sections: dict[str, object] = {section_name(each.channel, each.phase): each for each in result.sections}
    for prefix, own in (sections or {"": result}).items():
        first |= {
            prefix + name: getattr(own, name) for name in ("level_unit", "laeq_db", "lafmax_db", "cycles_per_minute")
        }
    for limit in result.limits:
        name = section_name(limit.channel, limit.phase) * bool(result.sections) + limit.name
        # Where limits for a group and for a phase both hold, the tighter one counts.
        margins = [each for each in (limit.margin, first.get(f"{name}_margin")) if each is not None]
        first |= {name: limit.value, f"{name}_margin": min(margins, default=None)}
    last = {"threshold": result.threshold, "sha256": result.sha256, "model": result.model}
    return first, last | {VERSION_COLUMN: result.version}


def _measurement_row(result: Measurement) -> tuple[dict[str, Any], dict[str, Any]]:
    first: dict[str, Any] = {"file": result.file, "problem": result.problem, "level_unit": result.level_unit}
    bands: dict[str, Any] = {}
    for prefix, section in result.by_section.items():
        first |= {prefix + name: value for name, value in (section.figures | {"tone_hz": section.tone_hz}).items()}
        bands |= {prefix + name: value for name, value in section.bands.items()}
    last = {"pascals_per_unit": result.pascals_per_unit, "sha256": result.sha256, VERSION_COLUMN: result.version}
    return first, bands | last


def _table(rows: list[tuple[dict[str, Any], dict[str, Any]]], facts: Sequence[Facts]) -> pd.DataFrame:
    first, last = (pd.DataFrame([row[half] for row in rows]) for half in (0, 1))
    last = last[[*last.columns.drop(VERSION_COLUMN, errors="ignore"), *last.columns.intersection([VERSION_COLUMN])]]
    first = first.drop(columns=[name for name in first.columns[4:] if first[name].isna().all()])
    sheet = pd.DataFrame(list(facts), index=first.index if facts else None)
    for name in sheet.select_dtypes(exclude="number"):
        cells = sheet[name].astype("string").fillna("")
        is_name = name in (*TEXT_COLUMNS, "rig", "operator", "note", "kind", "expert") or is_named_as_identifier(name)
        if not is_name and cells.str.fullmatch(_PLAIN_NUMBER).all():
            sheet[name] = pd.to_numeric(cells.replace("", pd.NA))
    sheet = sheet.drop(columns=sheet.columns.intersection(first.columns).intersection(["group"]))
    sheet = sheet.rename(columns=lambda name: f"sheet_{name}" if name in (*first, *last) else name)
    return pd.concat([first.round(_DECIMALS), sheet, last.round(_DECIMALS)], axis=1)


def summary_table(results: Sequence[Inspection], yields: Mapping[str, float | None]) -> pd.DataFrame:
    """The `yields`, which are shares by their titles, the count of each verdict, and each limit's Cpk."""
    counts = Counter(result.verdict for result in results)
    rows: list[dict[str, Any]] = [
        *({"item": title, "value": share and 100 * share} for title, share in yields.items()),
        {"item": "recordings", "value": len(results)},
        *({"item": verdict, "value": counts[verdict]} for verdict in VERDICTS),
    ]
    for each in lot_capabilities(results):
        limit = {name: getattr(each.limit, name) for name in ("group", "phase", "channel", "unit", "min", "max")}
        spread = {"count": len(each.values), "past": each.past, "mean": each.mean, "deviation": each.deviation}
        rows.append({"item": f"Cpk of {each.limit.name}", "value": each.cpk, **limit, **spread})
    table = pd.DataFrame(rows).round(_DECIMALS)
    return table.drop(columns=[name for name in table.columns[2:] if table[name].isna().all()])
