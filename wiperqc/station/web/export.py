"""Results as CSV, a block at a time, so that memory does not grow with their number."""

from collections.abc import Iterator
from typing import Any

lazy import pandas as pd

from wiperqc.station.store.database import Database, Store
from wiperqc.station.store.results import Result, Search, search_results
from wiperqc.station.store.review import decisions_on
lazy from wiperqc.dataset.spreadsheets import csv_text

_BLOCK = 2000
_OWN = ("id", "time", "source", "file", "serial", "verdict", "score", "sha256", "model", "audit", "decision")
_OF_INSPECTION = ("group", "threshold", "reason", "laeq_db", "lafmax_db", "level_unit", "cycles_per_minute")
_OF_DECISION = {"kind": "kind", "note": "note", "decision_time": "time"}
_READ_INSPECTION = "SELECT {} FROM inspections WHERE result = ?".format(
    ", ".join(f"json_extract(json, '$.{name}') AS \"{name}\"" for name in _OF_INSPECTION)
)
COLUMNS = (*_OWN, *_OF_DECISION, *_OF_INSPECTION)


def summary_of(db: Database, result: Result) -> dict[str, Any]:
    """The values of COLUMNS."""
    decision = decisions_on(db, result.id)[-1] if result.decision else None
    return {
        **{name: getattr(result, name) for name in _OWN},
        **{column: getattr(decision, name, None) for column, name in _OF_DECISION.items()},
        **db.execute(_READ_INSPECTION, (result.id,)).fetchone(),
    }


def csv_blocks(store: Store, search: Search) -> Iterator[str]:
    """The header, and then the matching results, newest first."""

    yield "\N{BYTE ORDER MARK}" + ",".join(COLUMNS) + "\r\n"  # The mark tells Excel that this is UTF-8.
    before = None
    while True:
        with store.reading() as db:
            rows = [summary_of(db, result) for result in search_results(db, search, _BLOCK, before)]
        if not rows:
            return
        yield csv_text(pd.DataFrame(rows)).to_csv(index=False, header=False, lineterminator="\r\n")
        before = rows[-1]["id"]
