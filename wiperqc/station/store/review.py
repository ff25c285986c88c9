"""The review queue and the expert's decisions.

Audit recordings are drawn before their score is known and served in order of arrival, so their answers are a fair
sample of the line. All others are in the queue because of their score.
"""

from dataclasses import dataclass
from typing import Literal

from wiperqc.errors import WiperQCError
from wiperqc.inspection.result import FAIL, INVALID, REVIEW, Inspection
from wiperqc.station.errors import Conflict
from wiperqc.station.store.database import Database, timestamp
from wiperqc.station.store.results import LARGEST_ID, Placement, Result, as_results, get_result

Answer = Literal["good", "faulty", "bad_recording", "undo"]
NAMELESS = "other"
USUAL_KINDS = "reversal", "squeal", "chatter", "tick", NAMELESS
GOOD, FAULTY, BAD_RECORDING, UNDO = "good", "faulty", "bad_recording", "undo"
DOUBTFUL_LANE, POOL_LANE, FAILED_LANE = range(3)
_AUDIT_EVERY = 4  # Places in the queue, so that a backlog of flagged parts cannot starve the audit.
_RECENT_DECISIONS = 1000


@dataclass(frozen=True)
class Decision:
    """One answer of an expert. Only a faulty part has a `kind`."""

    time: str
    answer: str
    kind: str | None
    note: str | None


def place(inspection: Inspection, drawn_for_audit: bool) -> Placement:
    """Flagged parts go in the order of their scores, since the model is least sure just past its threshold."""
    if inspection.score is None:
        return Placement()
    lane = {REVIEW: DOUBTFUL_LANE, FAIL: FAILED_LANE}.get(inspection.verdict)
    return Placement(drawn_for_audit, lane, None if lane is None else abs(inspection.score - inspection.threshold))


def queue(db: Database, length: int) -> list[Result]:
    """The head of the queue."""
    by_score = "SELECT * FROM results WHERE lane IS NOT NULL AND decision IS NULL ORDER BY lane, urgency, id LIMIT ?"
    by_arrival = "SELECT * FROM results WHERE audit AND decision IS NULL ORDER BY id LIMIT ?"
    picked, audits = (as_results(db.execute(query, (length,))) for query in (by_score, by_arrival))
    merged: dict[int, Result] = {}
    decided = tallies(db)["decided"]
    while len(merged) < length and (picked or audits):
        is_audits_turn = (decided + len(merged) + 1) % _AUDIT_EVERY == 0
        result = (audits if audits and (is_audits_turn or not picked) else picked).pop(0)
        merged.setdefault(result.id, result)
    return list(merged.values())


def tallies(db: Database) -> dict[str, int]:
    """How many results are `waiting`, and how many `decided`."""
    return dict(db.execute("SELECT * FROM tallies").fetchone())


def decide(db: Database, number: int, answer: str, kind: str | None = None, note: str | None = None) -> Decision:
    """A later answer replaces an earlier one, and `undo` withdraws it. The history keeps them all."""
    result = get_result(db, number)
    if kind and answer != FAULTY:
        raise WiperQCError(f"result {number}: only a faulty part has a kind; leave it out")
    if answer == UNDO and result.decision is None:
        raise Conflict(f"result {number}: it has no decision to undo")
    if result.verdict == INVALID and answer in (GOOD, FAULTY):
        raise Conflict(f"result {number}: an invalid recording says nothing about the part; record it again")
    decision = Decision(timestamp(), answer, kind or None, (note or "").strip() or None)
    db.execute("INSERT INTO decisions VALUES (NULL, ?, ?, ?, ?, ?)", (number, *vars(decision).values()))
    db.execute("UPDATE results SET decision = nullif(?, 'undo') WHERE id = ?", (answer, number))
    return decision


def decisions_on(db: Database, number: int) -> list[Decision]:
    """Oldest first."""
    query = "SELECT time, answer, kind, note FROM decisions WHERE result = ? ORDER BY id"
    return [Decision(**row) for row in db.execute(query, (number,))]


def recent_kinds(db: Database) -> list[str]:
    """The names that experts have lately given to faults, newest first."""
    query = "SELECT kind FROM decisions WHERE id > ? AND kind IS NOT NULL ORDER BY id DESC"
    return list(dict.fromkeys(kind for (kind,) in db.execute(query, (last_decision(db) - _RECENT_DECISIONS,))))


def fault_name(db: Database, number: int) -> str:
    """The name that the standing decision on this result gives to its fault, or ""."""
    kind = decisions_on(db, number)[-1].kind
    return "" if kind in (None, NAMELESS) else str(kind)


def last_decision(db: Database) -> int:
    """The number of the latest decision, or 0."""
    return db.execute("SELECT max(id) FROM decisions").fetchone()[0] or 0


def changed_since(db: Database, decision: int) -> list[int]:
    """The results that had an answer as of this decision, and now have another one or none."""
    query = """SELECT now.result FROM decisions AS now JOIN decisions AS earlier
               ON earlier.id = (SELECT max(id) FROM decisions WHERE result = now.result AND id <= ?1)
               WHERE now.id > ?1 AND now.id = (SELECT max(id) FROM decisions WHERE result = now.result)
               AND earlier.answer != 'undo' AND (earlier.answer != now.answer OR earlier.kind IS NOT now.kind)"""
    return sorted(number for (number,) in db.execute(query, (decision,)))


def decided_results(db: Database) -> list[Result]:
    """One for each different recording: where it arrived twice, the one that was answered last."""
    query = """SELECT * FROM results WHERE decision IS NOT NULL
               ORDER BY (SELECT max(id) FROM decisions WHERE result = results.id)"""
    latest = {result.sha256: result for result in as_results(db.execute(query))}
    return sorted(latest.values(), key=lambda result: result.id)


def first_open_audit(db: Database) -> int:
    """Audit answers before this result are a fair sample. Later ones may have been singled out for their score."""
    return db.execute("SELECT min(id) FROM results WHERE audit AND decision IS NULL").fetchone()[0] or LARGEST_ID
