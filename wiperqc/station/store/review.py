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
_DECISIONS = "SELECT id, time, answer, kind, note, expert FROM decisions"


@dataclass(frozen=True)
class Decision:
    """One answer of an `expert`, or an undo. Only a faulty part has a `kind`."""

    id: int
    time: str
    answer: str
    kind: str | None
    note: str | None
    expert: str | None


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


def decide(
    db: Database,
    number: int,
    answer: str,
    kind: str | None = None,
    note: str | None = None,
    expert: str | None = None,
    seen: int | None = None,
) -> Decision:
    """A later answer replaces an earlier one, and `undo` brings back what stood before. The history keeps them all.

    A `kind` or `note` of None keeps that of the standing decision, and an empty one clears it. With `seen`, the number
    of the result's last decision as the expert saw it or else 0, the answer is refused if there has been another since.
    """
    result, standing, history = get_result(db, number), standing_decision(db, number), decisions_on(db, number)
    if kind and answer != FAULTY:
        raise WiperQCError(f"result {number}: only a faulty part has a kind; leave it out")
    if seen is not None and history and seen != history[-1].id:
        step = (
            "withdrawn a decision" if history[-1].answer == UNDO else f"decided {history[-1].answer.replace('_', ' ')}"
        )
        raise Conflict(f"result {number}: {history[-1].expert or 'someone'} has {step} meanwhile; look at it again")
    if result.verdict == INVALID and answer in (GOOD, FAULTY):
        raise Conflict(f"result {number}: an invalid recording says nothing about the part; record it again")
    if answer == UNDO:
        if standing is None:
            raise Conflict(f"result {number}: it has no decision to undo")
        if (standing.expert or "").casefold() != (expert or "").casefold():
            raise Conflict(
                f"result {number}: the decision is {standing.expert or 'another'}'s; decide again to overrule it"
            )
    elif standing:
        kind = standing.kind if kind is None and answer == FAULTY else kind
        note = standing.note if note is None else note
    row = number, timestamp(), answer, kind or None, (note or "").strip() or None, expert
    own = db.execute("INSERT INTO decisions VALUES (NULL, ?, ?, ?, ?, ?, ?, NULL)", row).lastrowid
    stands = _stood_before(db, number, standing.id) if standing and answer == UNDO else own
    db.execute("UPDATE decisions SET stands = ? WHERE id = ?", (stands, own))
    db.execute(
        "UPDATE results SET decision = (SELECT answer FROM decisions WHERE id = ?) WHERE id = ?", (stands, number)
    )
    return decisions_on(db, number)[-1]


def decisions_on(db: Database, number: int) -> list[Decision]:
    """Oldest first."""
    return [Decision(**row) for row in db.execute(f"{_DECISIONS} WHERE result = ? ORDER BY id", (number,))]


def standing_decision(db: Database, number: int, before: int = LARGEST_ID) -> Decision | None:
    """The one that holds on this result, or that held before the decision with the number `before`."""
    row = db.execute(f"{_DECISIONS} WHERE id = ?", (_stood_before(db, number, before),)).fetchone()
    return row and Decision(**row)


def _stood_before(db: Database, number: int, decision: int) -> int | None:
    query = "SELECT stands FROM decisions WHERE result = ? AND id < ? ORDER BY id DESC LIMIT 1"
    return next((stands for (stands,) in db.execute(query, (number, decision))), None)


def recent_kinds(db: Database) -> list[str]:
    """The names that experts have lately given to faults, newest first."""
    query = "SELECT kind FROM decisions WHERE id > ? AND kind IS NOT NULL ORDER BY id DESC"
    return list(dict.fromkeys(kind for (kind,) in db.execute(query, (last_decision(db) - _RECENT_DECISIONS,))))


def fault_name(db: Database, number: int) -> str:
    """The name that the standing decision on this result gives to its fault, or ""."""
    kind = standing.kind if (standing := standing_decision(db, number)) else None
    return "" if kind in (None, NAMELESS) else str(kind)


def last_decision(db: Database) -> int:
    """The number of the latest decision, or 0."""
    return db.execute("SELECT max(id) FROM decisions").fetchone()[0] or 0


def changed_since(db: Database, decision: int) -> list[int]:
    """The results that had an answer as of this decision, and now have another one or none."""
    changed = []
    for (number,) in db.execute("SELECT DISTINCT result FROM decisions WHERE id > ? ORDER BY result", (decision,)):
        then, now = standing_decision(db, number, decision + 1), standing_decision(db, number)
        if then and (not now or (then.answer, then.kind) != (now.answer, now.kind)):
            changed.append(number)
    return changed


def decided_results(db: Database) -> list[Result]:
    """One for each different recording: where it arrived twice, the one that was answered last."""
    query = """SELECT * FROM results WHERE decision IS NOT NULL
               ORDER BY (SELECT max(id) FROM decisions WHERE result = results.id)"""
    latest = {result.sha256: result for result in as_results(db.execute(query))}
    return sorted(latest.values(), key=lambda result: result.id)


def first_open_audit(db: Database) -> int:
    """Audit answers before this result are a fair sample. Later ones may have been singled out for their score."""
    return db.execute("SELECT min(id) FROM results WHERE audit AND decision IS NULL").fetchone()[0] or LARGEST_ID
