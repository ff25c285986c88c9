"""Raise and end the line's alarms as results come in. They live in the store, so a restart forgets none."""

import json
from dataclasses import dataclass

from wiperqc.inspection.result import INVALID, Inspection
from wiperqc.model.contents import Model
from wiperqc.station.line.drift import WINDOW, Shift, drift_message, is_drifting, shifts, usual_traits
from wiperqc.station.store.database import Database, timestamp

# A large change of gain makes recordings invalid, and those have no traits to drift.
_INVALID_WINDOW, _INVALID_RINGS_AT, _INVALID_CLEARS_BELOW = 20, 10, 5


@dataclass(frozen=True)
class Alarm:
    """An alarm that the result of this number raised. It rings until it has `ended`."""

    time: str
    ended: str | None
    result: int
    message: str


def ringing(db: Database, model: str) -> list[Alarm]:
    """The alarms of this model that have not ended."""
    query = "SELECT time, ended, result, message FROM alarms WHERE ended IS NULL AND model = ?"
    return [Alarm(**row) for row in db.execute(query, (model,))]


def latest_alarms(db: Database, count: int) -> list[Alarm]:
    """Up to `count` alarms, newest first."""
    query = "SELECT time, ended, result, message FROM alarms ORDER BY id DESC LIMIT ?"
    return [Alarm(**row) for row in db.execute(query, (count,))]


def recent_shifts(db: Database, model: Model, group: str) -> list[Shift]:
    """How the traits of a group's latest parts stand against those of training."""
    query = """SELECT traits FROM results
               WHERE model = ? AND part_group = ? AND source != 'pool' AND score IS NOT NULL ORDER BY id DESC LIMIT ?"""
    window = [json.loads(row[0]) for row in db.execute(query, (model.id, group, WINDOW))]
    return shifts(usual_traits(model, group), window)


def update_alarms(db: Database, model: Model, result: int, inspection: Inspection) -> list[str]:
    """Take in the result that was just added, and give the messages of the alarms that it raises."""
    query = "SELECT part_group, id FROM alarms WHERE ended IS NULL AND model = ?"
    active = {group: number for group, number in db.execute(query, (model.id,))}  # noqa: C416
    causes: dict[str | None, str | None] = {}  # By group: the message if it rings, and None if it does not.

    query = "SELECT verdict FROM results WHERE model = ? AND source != 'pool' ORDER BY id DESC LIMIT ?"
    invalid = [row[0] for row in db.execute(query, (model.id, _INVALID_WINDOW))].count(INVALID)
    if invalid < _INVALID_CLEARS_BELOW:
        causes[None] = None
    elif invalid >= _INVALID_RINGS_AT and inspection.verdict == INVALID and None not in active:
        causes[None] = f"{invalid} of the latest recordings are invalid. The last one: {inspection.reason}"

    if inspection.verdict != INVALID:
        group = inspection.group or ""
        found = recent_shifts(db, model, group)
        if not is_drifting(found, group in active):
            causes[group] = None
        elif group not in active:
            causes[group] = drift_message(found, group)

    for key, message in causes.items():
        if message:
            row = timestamp(), result, model.id, key, message
            db.execute("INSERT INTO alarms VALUES (NULL, ?, NULL, ?, ?, ?, ?)", row)
        elif key in active:
            db.execute("UPDATE alarms SET ended = ? WHERE id = ?", (timestamp(), active[key]))
    return [message for message in causes.values() if message]
