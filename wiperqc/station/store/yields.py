"""The line's yield by part, and the causes of its rejects.

A part counts once, under the day, lot, operator and rig of its first valid take. Master parts do not count.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from wiperqc.inspection.result import PASS
from wiperqc.station.store.database import Database
from wiperqc.station.store.results import FIRST, MASTER, RETEST
from wiperqc.station.store.search import Search

BY = {"day": "day", "lot": "lot", "operator": "operator", "rig": "rig", "group": "part_group"}  # The columns.


@dataclass
class Totals:
    """The `verdicts` on recordings, how many of those were `retests`, and what became of the `parts`."""

    verdicts: Counter[str] = field(default_factory=Counter)
    retests: int = 0
    parts: int = 0
    passed_first: int = 0
    passed_finally: int = 0
    causes: Counter[str] = field(default_factory=Counter)  # Of the first takes that did not pass.

    @property
    def first_pass_yield(self) -> float | None:
        """The share of parts whose first valid take passed."""
        return self.passed_first / self.parts if self.parts else None

    @property
    def final_yield(self) -> float | None:
        """The share of parts whose last valid take passed."""
        return self.passed_finally / self.parts if self.parts else None

    def add(self, verdict: str, take: str, final: str, cause: str, count: int = 1) -> None:
        """Count so many results that have these columns."""
        if take == MASTER:
            return
        self.verdicts[verdict] += count
        self.retests += count * (take == RETEST)
        if take == FIRST:
            self.parts += count
            self.passed_first += count * (verdict == PASS)
            self.passed_finally += count * (final == PASS)
            self.causes += Counter({cause: count} if cause else {})


def totals_by(db: Database, search: Search, by: str) -> tuple[dict[str, Totals], Totals]:
    """For the days, group and tags of a search: the totals for each value of one of `BY`, and those of all."""
    each, overall = defaultdict[str, Totals](Totals), Totals()
    for key, *row in _rows(db, search, BY[by]):
        each[key].add(*row)
        overall.add(*row)
    return dict(sorted(each.items(), reverse=by == "day")), overall


def latest_days(db: Database, count: int) -> Search:
    """The search for the latest days on which the line has run."""
    day = "9"
    for _ in range(count):
        day = db.execute("SELECT max(day) FROM totals WHERE day < ?", (day,)).fetchone()[0] or day
    return Search(since=date.fromisoformat(day) if day != "9" else None)


def _rows(db: Database, search: Search, column: str) -> Iterable[Any]:
    terms = "".join(f" AND {name} = ?" for name in search.columns)
    query = f"""SELECT {column}, verdict, take, final, cause, sum(count) FROM totals
                WHERE day BETWEEN ? AND ? AND count AND take != 'master' {terms} GROUP BY 1, 2, 3, 4, 5"""
    days = (search.since or date.min).isoformat(), (search.until or date.max).isoformat()
    return db.execute(query, (*days, *search.columns.values()))
