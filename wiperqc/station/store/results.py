"""Stored results: add one, and read it back."""

import json
import sqlite3
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from pathlib import PurePosixPath
from typing import Any

from wiperqc.archive import rebuild
from wiperqc.dataset.folders import AUDIO_SUFFIXES
from wiperqc.inspection.conditions import Conditions
from wiperqc.inspection.result import EXPLANATION, INVALID, Inspection
from wiperqc.station.errors import NotFound
from wiperqc.station.store.causes import cause_of
from wiperqc.station.store.database import Database, timestamp

UPLOAD, WATCH, POOL = "upload", "watch", "pool"
LARGEST_ID = 2**63 - 1
FIRST, RETEST, MASTER = "first", "retest", "master"
TAGS = "lot", "operator", "rig"
_EXPLANATION = ", ".join(f"'$.{name}'" for name in EXPLANATION)


@dataclass(frozen=True)
class Arrival:
    """What comes with a recording.

    Attributes
    ----------
    file : str
        Its name, which is only ever shown.
    serial : str or None
        The part's serial number.
    conditions : Conditions
        What it is judged under.
    source : {"upload", "watch", "pool"}
    tags : dict
        Any of its `TAGS`.
    arrived : datetime
        When the station first saw it.
    recorded : datetime or None
        When it was made, if that was earlier.
    fallback_serial : str or None
        What stands in if no serial number is stated or scanned.
    """

    file: str
    serial: str | None = None
    conditions: Conditions = field(default_factory=Conditions)
    source: str = UPLOAD
    tags: Mapping[str, str] = field(default_factory=dict)
    arrived: datetime = field(default_factory=lambda: datetime.now(UTC))
    recorded: datetime | None = None
    fallback_serial: str | None = None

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
    arrived: str
    day: str
    lot: str
    operator: str
    rig: str
    take: str
    final: str
    cause: str


def add_result(
    db: Database,
    arrival: Arrival,
    inspection: Inspection,
    placement: Placement,
    traits: dict[str, float],
    is_master: bool = False,
) -> int:
    """Store a result, and give its number."""
    recorded, whole = arrival.recorded or arrival.arrived, inspection.to_dict()
    row = {
        "time": timestamp(recorded),
        "arrived": timestamp(arrival.arrived),
        "day": recorded.astimezone().date().isoformat(),
        **{tag: arrival.tags.get(tag, "") for tag in TAGS},
        "cause": cause_of(whole),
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
    if is_master:
        row["take"] = MASTER
    elif arrival.source != POOL and inspection.verdict != INVALID:
        row |= _place_among_takes(db, row)
    places = ", ".join(f":{name}" for name in row)
    number = db.execute(f"INSERT INTO results ({', '.join(row)}) VALUES ({places})", row).lastrowid
    assert number is not None
    db.execute("INSERT INTO inspections VALUES (?, ?)", (number, json.dumps(whole, allow_nan=False)))
    return number


def _place_among_takes(db: Database, row: Mapping[str, Any]) -> dict[str, str]:
    """A new valid row's `take` and `final`. A part is a serial number in one group. Takes go by their times."""
    of_part = "serial = :serial AND part_group = :part_group"
    if not (
        first := db.execute(f"SELECT id, time, final FROM results WHERE take = 'first' AND {of_part}", row).fetchone()
    ):
        return {"take": FIRST, "final": row["verdict"]}
    if row["time"] < first["time"]:
        db.execute("UPDATE results SET take = 'retest', final = '' WHERE id = ?", (first["id"],))
        return {"take": FIRST, "final": first["final"]}
    if not db.execute(f"SELECT 1 FROM results WHERE take = 'retest' AND {of_part} AND time > :time", row).fetchone():
        db.execute("UPDATE results SET final = ? WHERE id = ?", (row["verdict"], first["id"]))
    return {"take": RETEST}


def mark_master(db: Database, serial: str) -> None:
    """Take the results of this serial number out of the yield."""
    query = "UPDATE results SET take = 'master', final = '' WHERE serial = ? AND take != 'master' AND source != 'pool'"
    db.execute(query, (serial,))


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
    own = {"id": number, "time": result.time, "serial": result.serial, "audit": result.audit}
    return own | {tag: getattr(result, tag) or None for tag in TAGS} | inspection


def latest_of_line(db: Database, model: str, count: int) -> list[Result]:
    """The parts that this model judged last, oldest first."""
    query = "SELECT * FROM results WHERE model = ? AND source != 'pool' AND take != 'master' ORDER BY id DESC LIMIT ?"
    return as_results(db.execute(query, (model, count)))[::-1]


def latest_arrivals(db: Database, count: int, rig: str | None = None) -> list[Result]:
    """The line's results, or one rig's, newest first by when they arrived. One that was held back keeps its place."""
    where = "source != 'pool'" + " AND rig != '' AND rig = :rig" * bool(rig)
    query = f"SELECT * FROM results WHERE {where} ORDER BY arrived DESC, time DESC, id DESC LIMIT :count"
    return as_results(db.execute(query, {"rig": rig, "count": count}))


def with_content(db: Database, sha256: str) -> list[Result]:
    """The results of this audio."""
    return as_results(db.execute("SELECT * FROM results WHERE sha256 = ?", (sha256,)))


def is_stored(db: Database, sha256: str) -> bool:
    """Whether this audio has a result."""
    return db.execute("SELECT 1 FROM results WHERE sha256 = ?", (sha256,)).fetchone() is not None


def stored_inspection(db: Database, number: int) -> Inspection:
    """The result's `Inspection.brief`."""
    query = f"SELECT json_remove(json, {_EXPLANATION}) FROM inspections WHERE result = ?"
    return rebuild(Inspection, json.loads(db.execute(query, (number,)).fetchone()[0]), {})
