"""Raise, update and end the line's alarms as results come in. They live in the store, so a restart forgets none."""

import json
from dataclasses import dataclass

from wiperqc.inspection.result import INVALID, Inspection
from wiperqc.model.contents import Model
from wiperqc.station.errors import NotFound
from wiperqc.station.line.drift import WINDOW, Shift, drift_message, is_drifting, moved, shifts, usual_traits
from wiperqc.station.store.database import Database, timestamp
from wiperqc.station.store.results import LARGEST_ID

# A large change of gain makes recordings invalid, and those have no traits to drift.
_INVALID_WINDOW, _INVALID_RINGS_AT, _INVALID_CLEARS_BELOW = 20, 10, 5
_ALARMS = "SELECT id, time, ended, result, part_group, message, acknowledged FROM alarms"
_OF_LINE = "model = ? AND source != 'pool'"


@dataclass(frozen=True)
class Alarm:
    """An alarm that the `result` of this number raised. It rings until it has `ended`, or is `acknowledged`.

    Its `part_group` is None if it is about invalid recordings.
    """

    id: int
    time: str
    ended: str | None
    result: int
    part_group: str | None
    message: str
    acknowledged: str | None


def ringing(db: Database, model: str) -> list[Alarm]:
    """The alarms of this model that have not ended, and that nobody has acknowledged."""
    return [alarm for alarm in _open(db, model) if not alarm.acknowledged]


def latest_alarms(db: Database, count: int) -> list[Alarm]:
    """Up to `count` alarms, newest first."""
    return [Alarm(**row) for row in db.execute(f"{_ALARMS} ORDER BY id DESC LIMIT ?", (count,))]


def acknowledge(db: Database, number: int, name: str) -> None:
    """Silence an alarm. It still follows the line, and ends as any other does."""
    query = "UPDATE alarms SET acknowledged = coalesce(acknowledged, ?) WHERE id = ?"
    if not (0 < number <= LARGEST_ID and db.execute(query, (name, number)).rowcount):
        raise NotFound(f"there is no alarm {number}; look it up on the Line page")


def recent_shifts(db: Database, model: Model, group: str) -> list[Shift]:
    """How the traits of a group's latest parts stand against those of training."""
    return shifts(usual_traits(model, group), list(_window(db, model, group).values()))


def update_alarms(db: Database, model: Model, result: int, inspection: Inspection) -> list[str]:
    """Take in the result that was just added, and give the messages of the alarms that it raises."""
    alarms, raised = {alarm.part_group: alarm for alarm in _open(db, model.id)}, list[str]()

    def ring(group: str | None, message: str, first: int) -> None:
        if alarm := alarms.get(group):
            db.execute("UPDATE alarms SET message = ?, last = ? WHERE id = ?", (message, result, alarm.id))
        else:
            row = timestamp(), result, model.id, group, message, first, result
            db.execute("INSERT INTO alarms VALUES (NULL, ?, NULL, ?, ?, ?, ?, ?, ?, NULL, NULL)", row)
            raised.append(message)

    def end(group: str | None, cause: str | None = None) -> None:
        if alarm := alarms.get(group):
            db.execute("UPDATE alarms SET ended = ?, ended_by = ? WHERE id = ?", (timestamp(), cause, alarm.id))

    query = f"SELECT id, verdict, part_group FROM results WHERE {_OF_LINE} ORDER BY id DESC LIMIT ?"
    latest = db.execute(query, (model.id, WINDOW)).fetchall()
    invalid = [number for number, verdict, _ in latest[:_INVALID_WINDOW] if verdict == INVALID]
    if len(invalid) < _INVALID_CLEARS_BELOW:
        end(None)
    elif inspection.verdict == INVALID and (len(invalid) >= _INVALID_RINGS_AT or None in alarms):
        ring(
            None, f"{len(invalid)} of the latest recordings are invalid. The last one: {inspection.reason}", invalid[-1]
        )
    if inspection.verdict == INVALID:
        return raised

    group = inspection.group or ""
    window = _window(db, model, group)
    if not is_drifting(found := shifts(usual_traits(model, group), list(window.values())), group in alarms):
        end(group)
    elif not all(shift.is_recovering for shift in moved(found)):
        ring(group, drift_message(found, group), list(window)[max(shift.length for shift in moved(found)) - 1])
    elif group in alarms:
        # The parts that come now need no retest, and the history keeps how large the shift was.
        message = f"{alarms[group].message.partition(' Recovering: ')[0]} Recovering: {drift_message(found, group)}"
        db.execute("UPDATE alarms SET message = ? WHERE id = ?", (message, alarms[group].id))
    if len(latest) == WINDOW:
        for other in alarms.keys() - {None, *(own for _, _, own in latest)}:
            end(other, "changeover")
    return raised


def _open(db: Database, model: str) -> list[Alarm]:
    return [Alarm(**row) for row in db.execute(f"{_ALARMS} WHERE ended IS NULL AND model = ?", (model,))]


def _window(db: Database, model: Model, group: str) -> dict[int, dict[str, float]]:
    """The traits of the group's latest parts by their results, newest first. A changeover ends what came before."""
    query = "SELECT max(last) FROM alarms WHERE model = ? AND part_group = ? AND ended_by IS NOT NULL"
    after = db.execute(query, (model.id, group)).fetchone()[0] or 0
    query = f"""SELECT id, traits FROM results WHERE {_OF_LINE} AND part_group = ? AND score IS NOT NULL
                AND take != 'master' AND id > ? ORDER BY id DESC LIMIT ?"""
    return {number: json.loads(traits) for number, traits in db.execute(query, (model.id, group, after, WINDOW))}
