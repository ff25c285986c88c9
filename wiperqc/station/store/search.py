"""Find stored results."""

import re
from dataclasses import dataclass
from datetime import date, datetime, time
from typing import Any

from wiperqc.station.store.database import Database, timestamp
from wiperqc.station.store.results import TAGS, Result, as_results

_LAST_CHARACTER = chr(0x10FFFF)


@dataclass(frozen=True)
class Search:
    """Which results to find. None matches all.

    Attributes
    ----------
    text : str
        Any part of the serial number or the file's name, in any case.
    serial : str
        In any case, whole or up to a closing `*`.
    since, until : date
        Local days, both included.
    verdict, group, lot, operator, rig, cause : str
        Each as it is stored.
    alarm : int
        The results that the alarm of this number concerns.
    pool : bool
        Whether to find training recordings too. They belong to no day.
    """

    text: str | None = None
    serial: str | None = None
    verdict: str | None = None
    since: date | None = None
    until: date | None = None
    group: str | None = None
    lot: str | None = None
    operator: str | None = None
    rig: str | None = None
    cause: str | None = None
    alarm: int | None = None
    pool: bool = True

    @property
    def columns(self) -> dict[str, str]:
        """What the results' group and tags must be, by column."""
        given = {"part_group": self.group} | {tag: getattr(self, tag) for tag in TAGS}
        return {column: value for column, value in given.items() if value}


def search_results(db: Database, search: Search, count: int, before: int | None = None) -> list[Result]:
    """Newest first, starting after the result `before`. Several serial numbers fall in order, as in their index."""
    keys = ["serial", "time", "id"] if search.serial else ["time", "id"]
    terms = _terms(search)
    if before is not None:
        terms.append(("({0}) < (SELECT {0} FROM results WHERE id = ?)".format(", ".join(keys)), [before]))
    where = " AND ".join(term for term, _ in terms) or "true"
    query = f"SELECT * FROM results WHERE {where} ORDER BY {' DESC, '.join(keys)} DESC LIMIT ?"
    return as_results(db.execute(query, [*(value for _, values in terms for value in values), count]))


def _terms(search: Search) -> list[tuple[str, list[Any]]]:
    # The test for a blank lets SQLite use an index that leaves blanks out.
    terms: list[tuple[str, list[Any]]] = [
        (f"{name} != '' AND {name} = ?", [each]) for name, each in search.columns.items()
    ]
    if search.text:
        pattern = "%" + re.sub(r"[\\%_]", r"\\\g<0>", search.text).replace("*", "%") + "%"
        terms.append((r"(serial LIKE ? ESCAPE '\' OR file LIKE ? ESCAPE '\')", [pattern, pattern]))
    if search.serial and search.serial.endswith("*"):
        terms.append(("serial >= ? AND serial < ?", [search.serial[:-1], search.serial[:-1] + _LAST_CHARACTER]))
    elif search.serial:
        terms.append(("serial = ?", [search.serial]))
    if search.verdict:
        # The plus keeps SQLite off the verdict's index, where that of the serial number is far narrower.
        terms.append(("+verdict = ?" if search.serial else "verdict = ?", [search.verdict]))
    if search.cause:
        terms.append(("cause = ? AND take = 'first'", [search.cause]))
    if search.since:
        terms.append(("time >= ?", [timestamp(datetime.combine(search.since, time.min))]))
    if search.until:
        terms.append(("time <= ?", [timestamp(datetime.combine(search.until, time.max))]))
    if search.alarm:
        concerned = """id IN (SELECT own.id FROM alarms JOIN results AS own ON own.id BETWEEN first AND last
                       WHERE alarms.id = ? AND own.take != 'master'
                       AND coalesce(own.part_group = alarms.part_group, own.verdict = 'invalid'))"""
        terms.append((concerned, [search.alarm]))
    if not search.pool or search.since or search.until or search.alarm:
        terms.append(("+source != 'pool'", []))
    return terms
