"""Stored results: add one, read it back, and search them."""

import json
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from datetime import date, datetime, time
from pathlib import PurePosixPath
from typing import Any

from wiperqc.dataset.folders import AUDIO_SUFFIXES
from wiperqc.inspection.conditions import Conditions
from wiperqc.inspection.result import Inspection
from wiperqc.station.errors import NotFound
from wiperqc.station.store.database import Database, timestamp

UPLOAD, WATCH, POOL = "upload", "watch", "pool"
LARGEST_ID = 2**63 - 1
_LAST_CHARACTER = chr(0x10FFFF)


@dataclass(frozen=True)
class Arrival:
    """What comes with a recording. `file` is only ever shown."""

    file: str
    serial: str | None = None
    conditions: Conditions = field(default_factory=Conditions)
    source: str = UPLOAD

    @property
    def suffix(self) -> str:
        """For the stored audio. It is one of a fixed list, so the name has no say in the path."""
        suffix = PurePosixPath(self.file).suffix.lower()
        return suffix if suffix in AUDIO_SUFFIXES else ".wav"


@dataclass(frozen=True)
class Placement:
    """Why a result waits for an expert: drawn for the audit, in a lane where low `urgency` goes first, or both."""

    audit: bool = False
    lane: int | None = None
    urgency: float | None = None


@dataclass(frozen=True)
class Result:
    """A row of the table of that name."""

    id: int
    time: str
    source: str
    file: str
    serial: str | None
    part_group: str
    sha256: str
    suffix: str
    model: str
    verdict: str
    score: float | None
    audit: bool
    lane: int | None
    urgency: float | None
    decision: str | None
    conditions: Conditions
    traits: dict[str, float]


@dataclass(frozen=True)
class Search:
    """`serial` matches in any case, whole or up to a closing `*`. Both days are local, and included."""

    serial: str | None = None
    verdict: str | None = None
    since: date | None = None
    until: date | None = None


def add_result(
    db: Database, arrival: Arrival, inspection: Inspection, placement: Placement, traits: dict[str, float]
) -> int:
    """Store a result, and give its number."""
    row = {
        "time": timestamp(),
        "source": arrival.source,
        "file": arrival.file,
        "serial": arrival.serial,
        "part_group": inspection.group or "",
        "sha256": inspection.sha256,
        "suffix": arrival.suffix,
        "model": inspection.model,
        "verdict": inspection.verdict,
        "score": inspection.score,
        **asdict(placement),
        "conditions": json.dumps(asdict(arrival.conditions)),
        "traits": json.dumps(traits),
    }
    places = ", ".join(f":{name}" for name in row)
    number = db.execute(f"INSERT INTO results ({', '.join(row)}) VALUES ({places})", row).lastrowid
    assert number is not None
    db.execute("INSERT INTO inspections VALUES (?, ?)", (number, json.dumps(inspection.to_dict(), allow_nan=False)))
    return number


def as_results(rows: Iterable[sqlite3.Row]) -> list[Result]:
    """Decode whole rows of the table `results`."""

    def decoded(row: sqlite3.Row) -> dict[str, Any]:
        conditions = Conditions(**json.loads(row["conditions"]))
        return {**row, "audit": bool(row["audit"]), "conditions": conditions, "traits": json.loads(row["traits"])}

    return [Result(**decoded(row)) for row in rows]


def get_result(db: Database, number: int) -> Result:
    """The result with this number. Raise NotFound if there is none."""
    rows = db.execute("SELECT * FROM results WHERE id = ?", (number,)) if 0 < number <= LARGEST_ID else ()
    if not (found := as_results(rows)):
        raise NotFound(f"there is no result {number}; look it up among the results")
    return found[0]


def result_object(db: Database, number: int) -> dict[str, Any]:
    """The object of `inspect --json`, and what the station knows besides. It never changes."""
    result = get_result(db, number)
    inspection = json.loads(db.execute("SELECT json FROM inspections WHERE result = ?", (number,)).fetchone()[0])
    return {"id": number, "time": result.time, "serial": result.serial, "audit": result.audit, **inspection}


def search_results(db: Database, search: Search, count: int, before: int | None = None) -> list[Result]:
    """Newest first, starting after the result `before`. Several serial numbers fall in order, as in their index."""
    keys = ["serial", "time", "id"] if search.serial else ["time", "id"]
    terms: list[tuple[str, Any]] = []
    if search.serial and search.serial.endswith("*"):
        terms += [("serial >= ?", search.serial[:-1]), ("serial < ?", search.serial[:-1] + _LAST_CHARACTER)]
    elif search.serial:
        terms.append(("serial = ?", search.serial))
    if search.verdict:
        # The plus keeps SQLite off the verdict's index, where that of the serial number is far narrower.
        terms.append(("+verdict = ?" if search.serial else "verdict = ?", search.verdict))
    if search.since:
        terms.append(("time >= ?", timestamp(datetime.combine(search.since, time.min))))
    if search.until:
        terms.append(("time <= ?", timestamp(datetime.combine(search.until, time.max))))
    if before is not None:
        terms.append(("({0}) < (SELECT {0} FROM results WHERE id = ?)".format(", ".join(keys)), before))
    where = " AND ".join(term for term, _ in terms) or "true"
    query = f"SELECT * FROM results WHERE {where} ORDER BY {' DESC, '.join(keys)} DESC LIMIT ?"
    return as_results(db.execute(query, [*(value for _, value in terms), count]))


def latest_of_line(db: Database, model: str, count: int) -> list[Result]:
    """What this model judged last, oldest first."""
    query = "SELECT * FROM results WHERE model = ? AND source != 'pool' ORDER BY id DESC LIMIT ?"
    return as_results(db.execute(query, (model, count)))[::-1]


def daily_counts(db: Database, count: int) -> dict[str, Counter[str]]:
    """The line's verdicts on each of its latest days, newest first."""
    query = """SELECT * FROM days WHERE day IN (SELECT DISTINCT day FROM days ORDER BY day DESC LIMIT ?)
               ORDER BY day DESC"""
    days = defaultdict[str, Counter[str]](Counter)
    for day, verdict, number in db.execute(query, (count,)):
        days[day][verdict] = number
    return dict(days)


def is_stored(db: Database, sha256: str, file: str | None = None) -> bool:
    """Whether this audio has a result; with `file`, under that name."""
    query = "SELECT 1 FROM results WHERE sha256 = ? AND file = coalesce(?, file)"
    return db.execute(query, (sha256, file)).fetchone() is not None
