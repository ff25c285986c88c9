"""The store's models: which is live, which waits as a candidate, and the way back.

Going live is one row in the database, which each inspection reads. So no request waits for a switch or is lost in it,
and a command in another process can make one.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from wiperqc.errors import WiperQCError
from wiperqc.files import replacing
from wiperqc.model.contents import Model
from wiperqc.model.file import load_model
from wiperqc.station.errors import Conflict, StoreError
from wiperqc.station.store.database import Database, Store, sync_folder, timestamp
from wiperqc.station.store.review import changed_since, last_decision

GIVEN, ACCEPTED, ADJUSTED, ROLLED_BACK = "given", "accepted", "adjusted", "rolled back"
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
    if (loaded := _load(store.model_path(model))).id != model:
        raise StoreError(f"{store.model_path(model)}: is not the model of that name; start again with --model")
    return loaded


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


def give_model(store: Store, model: Model, origin: Path) -> str | None:
    """Make it live, but lose nothing that has been accepted since the last one was given without saying so.

    The same model again changes nothing. One that was only adjusted passes its adjustments on to the live one.
    Gives a sentence for the user if the live model was not the one given last.
    """
    if model.acoustics is None:
        raise WiperQCError(f"{origin}: trained on a table of measurements; a station needs a model of recordings")
    _write(store, model)
    with store.writing() as db:
        row = db.execute("SELECT model FROM switches WHERE action = ? ORDER BY id DESC", (GIVEN,)).fetchone()
        given, live, before = (row[0], live_id(db), _last_switch(db)) if row else (None, None, None)
        if given == model.id:
            return (
                f"The model {live[:12]} was made live after {origin}, and stays so." if live and live != given else None
            )
        adjust = _adjustment(store, given, model) if given else None
        _enter(db, model.id, None, root_of(db, given) if given and adjust else model.id)
        _switch(db, GIVEN, model.id, before)
        if live is None or live == given:
            return None
        if adjust is None:
            return f"{origin} is a new model, and replaces {live[:12]}. The Model page can roll it back."
        _write(store, adjusted := adjust(stored_model(store, live)))
        _enter(db, adjusted.id, live, root_of(db, live))
        _switch(db, ADJUSTED, adjusted.id, before)
        return f"The model {live[:12]} stays live, with the adjustments of {origin}, as {adjusted.id[:12]}."


def add_candidate(store: Store, model: Model, parent: str, review: dict[str, Any]) -> None:
    """It takes the place of an earlier candidate. If it has a base table of its own, it is its own root."""
    _write(store, model)
    with store.writing() as db:
        root = model.id if store.base_table_path(model.id).exists() else root_of(db, parent)
        db.execute("UPDATE models SET candidate = false")
        db.execute(
            """INSERT INTO models VALUES (?1, ?2, ?3, ?4, true, ?5)
               ON CONFLICT DO UPDATE SET time = ?2, parent = ?3, root = ?4, candidate = true, review = ?5""",
            (model.id, timestamp(), parent, root, json.dumps(review)),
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


def _adjustment(store: Store, old_id: str, new: Model) -> Callable[[Model], Model] | None:
    """What `wiperqc adjust` has done to a stored model, if that is all by which the `new` one differs."""
    try:
        old = stored_model(store, old_id)
        is_other_rate = (new.false_alarm_rate, new.threshold) != (old.false_alarm_rate, old.threshold)

        def adjust(model: Model) -> Model:
            model = model.with_false_alarm_rate(new.false_alarm_rate) if is_other_rate else model
            return model.with_limits(new.limits if new.limits != old.limits else model.limits)

        return adjust if adjust(old).id == new.id else None
    except WiperQCError:  # Its file is gone, or the new limits do not suit it.
        return None


def _enter(db: Database, model: str, parent: str | None, root: str) -> None:
    db.execute("INSERT OR IGNORE INTO models VALUES (?, ?, ?, ?, false, NULL)", (model, timestamp(), parent, root))


def _write(store: Store, model: Model) -> None:
    """Also over a file that is damaged, or that an earlier version wrote with other bytes than the model's own."""
    path = store.model_path(model.id)
    if not path.exists() or path.read_bytes() != model.content:
        with replacing(path) as temporary:
            temporary.write_bytes(model.content)
        sync_folder(path.parent)
        _load.cache_clear()
