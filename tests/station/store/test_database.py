import sqlite3
from contextlib import closing

import pytest

from tests.station.rig import good, send
from wiperqc.errors import WiperQCError
from wiperqc.station.store.database import Store
from wiperqc.station.store.schema import SCHEMA_VERSION


def test_a_store_of_a_newer_schema_is_refused(store):
    with store.writing() as db:
        db.execute(f"PRAGMA user_version = {SCHEMA_VERSION + 1}")
    with pytest.raises(WiperQCError, match="newer wiperqc"):
        Store(store.folder)


def test_a_foreign_or_damaged_database_is_refused_and_left_as_it_is(tmp_path):
    path = tmp_path / "station.sqlite"
    with closing(sqlite3.connect(path)) as db:
        db.execute("CREATE TABLE orders (id)")
    for content, cause in [(path.read_bytes(), "another program's"), (b"damaged" * 1000, "restore it")]:
        path.write_bytes(content)
        with pytest.raises(WiperQCError, match=cause):
            Store(tmp_path)
        assert path.read_bytes() == content


def test_no_page_reads_through_all_the_results(station, client, monkeypatch):
    """SQLite counts the steps of its queries, which makes this a measure of growth without a clock."""
    steps, connect = [], station.store._connect

    def counting():
        db = connect()
        db.set_progress_handler(lambda: steps.append(1), 100)
        return db

    def steps_after_adding(count):
        with station.store.writing() as db:
            columns = ", ".join(row["name"] for row in db.execute("PRAGMA table_info(results)") if row["name"] != "id")
            db.executemany(f"INSERT INTO results ({columns}) SELECT {columns} FROM results WHERE id = 1", [()] * count)
            db.execute("INSERT OR IGNORE INTO inspections SELECT id, json FROM results, inspections WHERE result = 1")
        steps.clear()
        for path in (
            "/",
            "/review",
            "/model",
            "/yield?by=lot",
            "/operator/screen",
            "/search",
            "/search?verdict=invalid",
            "/search?serial=B&since=2020-01-01",
            "/search?serial=a*",
        ):
            assert client.get(path).status_code == 200
        return len(steps)

    send(station, good(0), "A")
    with station.store.writing() as db:
        db.execute("UPDATE results SET audit = true, lane = 0, urgency = 1")
    monkeypatch.setattr(station.store, "_connect", counting)
    few = steps_after_adding(400)
    assert steps_after_adding(4000) <= 1.05 * few


def test_an_sqlite_that_is_too_old_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 31, 1))
    with pytest.raises(WiperQCError, match=r"needs SQLite 3\.35"):
        Store(tmp_path / "station")
