"""The line's results as CSV or as a workbook. Training recordings are no part of either."""

import io
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

lazy import pandas as pd

from wiperqc.errors import WiperQCError
from wiperqc.station.store.database import Database, Store
from wiperqc.station.store.results import MASTER, TAGS, Result, stored_inspection
from wiperqc.station.store.review import standing_decision
from wiperqc.station.store.search import Search, search_results
from wiperqc.station.store.yields import Totals
from wiperqc.station.web.layout import local_time
lazy from wiperqc.dataset.spreadsheets import csv_text
lazy from wiperqc.report.lot_table import inspection_table, summary_table
lazy from wiperqc.report.workbook import workbook

_BLOCK = 2000
_OWN = ("id", "time", "source", "file", "serial", "verdict", "score", "sha256", "model", "audit", "decision")
_OF_INSPECTION = ("group", "threshold", "reason", "laeq_db", "lafmax_db", "level_unit", "cycles_per_minute")
_OF_DECISION = {"kind": "kind", "note": "note", "decision_time": "time"}
_READ_INSPECTION = "SELECT {} FROM inspections WHERE result = ?".format(
    ", ".join(f"json_extract(json, '$.{name}') AS \"{name}\"" for name in _OF_INSPECTION)
)
_OF_PART = (*TAGS, "take", "cause")
COLUMNS = (*_OWN, *_OF_DECISION, *_OF_INSPECTION, "local_time", *_OF_PART, "expert")
MOST_WORKBOOK_ROWS = 20_000
_IN_WORKBOOK = ("id", "serial", "local_time", "time", *_OF_PART, "decision", "kind", "note", "expert")


def summary_of(db: Database, result: Result) -> dict[str, Any]:
    """The values of COLUMNS."""
    decision = standing_decision(db, result.id) if result.decision else None
    return {
        **{name: getattr(result, name) for name in _OWN},
        **{column: getattr(decision, name, None) for column, name in _OF_DECISION.items()},
        **db.execute(_READ_INSPECTION, (result.id,)).fetchone(),
        "local_time": local_time(result.time),
        **{name: getattr(result, name) or None for name in _OF_PART},
        "expert": decision and decision.expert,
    }


def csv_blocks(store: Store, search: Search) -> Iterator[str]:
    """The header, and then the matching results, newest first. Memory does not grow with their number."""
    search = replace(search, pool=False)
    yield "\N{BYTE ORDER MARK}" + ",".join(COLUMNS) + "\r\n"  # The mark tells Excel that this is UTF-8.
    before = None
    while True:
        with store.reading() as db:
            rows = [summary_of(db, result) for result in search_results(db, search, _BLOCK, before)]
        if not rows:
            return
        yield csv_text(pd.DataFrame(rows)).to_csv(index=False, header=False, lineterminator="\r\n")
        before = rows[-1]["id"]


def workbook_bytes(store: Store, search: Search) -> bytes:
    """The workbook of `inspect --table`, oldest first, with the station's columns and the yield by part."""
    with store.reading() as db:
        results = search_results(db, replace(search, pool=False), MOST_WORKBOOK_ROWS + 1)[::-1]
        if not 0 < len(results) <= MOST_WORKBOOK_ROWS:
            count = f"over {MOST_WORKBOOK_ROWS:,} results match" if results else "no result matches"
            raise WiperQCError(f"{count}; choose other days for a workbook, or export CSV")
        summaries = (summary_of(db, result) for result in results)
        facts = [{name: summary[name] for name in _IN_WORKBOOK} for summary in summaries]
        inspections = [stored_inspection(db, result.id) for result in results]
    totals = Totals()
    for result in results:
        totals.add(result.verdict, result.take, result.final, result.cause)
    of_parts = [each for each, result in zip(inspections, results, strict=True) if result.take != MASTER]
    yields = {"first-pass yield, % of parts": totals.first_pass_yield, "final yield, % of parts": totals.final_yield}
    sheets = {"Results": inspection_table(inspections, facts), "Summary": summary_table(of_parts, yields)}
    workbook(sheets).save(buffer := io.BytesIO())
    return buffer.getvalue()
