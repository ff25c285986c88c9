"""The store's models: which is live, which waits as a candidate, and the way back.

Going live is one row in the database, which each inspection reads. So no request waits for a switch or is lost in it,
and a command in another process can make one.
"""

import json
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from wiperqc.errors import WiperQCError
from wiperqc.model.contents import Model
from wiperqc.model.file import load_model, save_model
from wiperqc.station.errors import Conflict
from wiperqc.station.store.database import Database, Store, sync_folder, timestamp
from wiperqc.station.store.review import changed_since, last_decision

GIVEN, ACCEPTED, ROLLED_BACK = "given", "accepted", "rolled back"
_load = lru_cache(maxsize=3)(load_model)  # A stored model's name is its hash, so it cannot go stale.


@dataclass(frozen=True)
class Candidate:
    """A retrained model that waits to be accepted. `review` has its comparison with its `parent`.

    `warnings` has a sentence for each reason not to accept it.
    """

    id: str
    time: str
    parent: str
    review: dict[str, Any]
    warnings: list[str]


@dataclass(frozen=True)
class Switch:
    """A model's going live. `previous` is the switch that a rollback returns to."""

    id: int
    time: str
    action: str
    model: str
    previous: int | None


def stored_model(store: Store, model: str) -> Model:
    """The store's model with this hash."""
    return _load(store.model_path(model))


def live_model(store: Store) -> Model:
    """The model that judges arriving recordings."""
    with store.reading() as db:
        return stored_model(store, live_id(db))


def live_id(db: Database) -> str:
    """The live model's hash. Raise if the store has none yet."""
    if not (latest := switches(db, 1)):
        raise Conflict("the store has no model yet; start `wiperqc serve` with --model")
    return latest[0].model


def root_of(db: Database, model: str) -> str:
    """The hash of the given model that this one descends from by retraining."""
    return str(db.execute("SELECT root FROM models WHERE id = ?", (model,)).fetchone()[0])


def switches(db: Database, count: int) -> list[Switch]:
    """Newest first."""
    return [Switch(**row) for row in db.execute("SELECT * FROM switches ORDER BY id DESC LIMIT ?", (count,))]


def give_model(store: Store, model: Model, origin: Path) -> None:
    """Make it live, unless it is the one given last: a restart must not undo what has been accepted since."""
    if model.acoustics is None:
        raise WiperQCError(f"{origin}: trained on a table of measurements; a station needs a model of recordings")
    _write(store, model)
    with store.writing() as db:
        last = db.execute("SELECT model FROM switches WHERE action = ? ORDER BY id DESC", (GIVEN,)).fetchone()
        if not last or last[0] != model.id:
            db.execute("INSERT OR IGNORE INTO models VALUES (?1, ?2, NULL, ?1, false, NULL)", (model.id, timestamp()))
            _switch(db, GIVEN, model.id, _last_switch(db))


def add_candidate(store: Store, model: Model, parent: str, review: dict[str, Any]) -> None:
    """It takes the place of an earlier candidate."""
    _write(store, model)
    with store.writing() as db:
        db.execute("UPDATE models SET candidate = false")
        db.execute(
            """INSERT INTO models VALUES (?1, ?2, ?3, ?4, true, ?5)
               ON CONFLICT DO UPDATE SET time = ?2, parent = ?3, candidate = true, review = ?5""",
            (model.id, timestamp(), parent, root_of(db, parent), json.dumps(review)),
        )


def candidate(db: Database) -> Candidate | None:
    """One that was compared with another model than the live one no longer counts."""
    query = "SELECT id, time, parent, review FROM models WHERE candidate AND parent = ?"
    if not (row := db.execute(query, (live_id(db),)).fetchone()):
        return None
    review = json.loads(row["review"])
    warnings = review.pop("warnings", [])
    if changed := changed_since(db, review.pop("last_decision", last_decision(db))):
        warnings.append(
            f"It rests on {len(changed)} decision(s) that have since changed, such as that on result {changed[0]}; "
            "retrain again."
        )
    return Candidate(row["id"], row["time"], row["parent"], review, warnings)


def accept(store: Store, model: str | None = None) -> str:
    """Make the candidate live. With `model`, only if it is still that one."""
    with store.reading() as db:
        chosen = _expected_candidate(db, model).id
    stored_model(store, chosen)  # A model that cannot be loaded must not go live.
    with store.writing() as db:
        _expected_candidate(db, chosen)
        _switch(db, ACCEPTED, chosen, _last_switch(db))
    return chosen


def discard(store: Store, model: str | None = None) -> None:
    """Drop the candidate. With `model`, only if it is still that one."""
    with store.writing() as db:
        _expected_candidate(db, model)
        db.execute("UPDATE models SET candidate = false")


def rollback_target(db: Database) -> Switch | None:
    """The switch that a rollback would return to, if there is one."""
    row = db.execute("SELECT * FROM switches WHERE id = ?", (switches(db, 1)[0].previous,)).fetchone()
    return row and Switch(**row)


def roll_back(store: Store, model: str | None = None) -> str:
    """Return to the model before the live one; each call goes one further back. With `model`, only to that one."""
    with store.writing() as db:
        if (target := rollback_target(db)) is None:
            raise Conflict("the live model is the first, so there is none to roll back to")
        if model not in (None, target.model):
            raise Conflict("the live model has changed meanwhile; look at the models again")
        stored_model(store, target.model)
        _switch(db, ROLLED_BACK, target.model, target.previous)
    return target.model


def _expected_candidate(db: Database, model: str | None) -> Candidate:
    if (waiting := candidate(db)) is None:
        raise Conflict("no candidate is waiting; retrain first")
    if model not in (None, waiting.id):
        raise Conflict("a newer candidate has replaced that one; look at its comparison first")
    return waiting


def _last_switch(db: Database) -> int | None:
    return next((switch.id for switch in switches(db, 1)), None)


def _switch(db: Database, action: str, model: str, previous: int | None) -> None:
    now = timestamp()
    db.execute("INSERT INTO switches VALUES (NULL, ?, ?, ?, ?)", (now, action, model, previous))
    db.execute("UPDATE models SET candidate = false")
    db.execute("UPDATE alarms SET ended = ? WHERE ended IS NULL", (now,))


def _write(store: Store, model: Model) -> None:
    if not (path := store.model_path(model.id)).exists():
        save_model(model, path)
        sync_folder(path.parent)
