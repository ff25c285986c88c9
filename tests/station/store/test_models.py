import hashlib
import subprocess
import sys

import pytest

import wiperqc
from tests.station.rig import failing, good, send, upload
from wiperqc.archive import HASH_LENGTH
from wiperqc.dataset.table import read_table, write_table
from wiperqc.errors import WiperQCError
from wiperqc.station.learning.base_table import keep_base_table
from wiperqc.station.learning.retraining import retrain
from wiperqc.station.store import models


@pytest.fixture
def quick(store, table, tmp_path):
    """The store's live model, which retrains in no time."""
    model = wiperqc.train(table, hyperparameters={"epochs": 0})
    models.give_model(store, model, tmp_path)
    write_table(table, store.base_table_path(model.id))
    return model


def test_another_training_table_never_replaces_the_live_models(store, station, quick, table, tmp_path):
    send(station, failing(), "1", "faulty")
    for name, rows in ("few.parquet", 2), ("some.parquet", 30):
        write_table(table[:rows], tmp_path / name)
    with pytest.raises(WiperQCError, match="it takes 3"):
        retrain(store, tmp_path / "few.parquet")
    keep_base_table(store, quick.id, tmp_path / "few.parquet")
    retrain(store, tmp_path / "some.parquet")
    accepted = models.accept(store)
    assert [len(read_table(store.base_table_path(each))) for each in (quick.id, accepted)] == [len(table), 30]
    send(station, failing(1), "2", "faulty")
    assert sum(models.stored_model(store, retrain(store).id).summary.counts.values()) == 32


def test_an_adjusted_model_adjusts_the_accepted_one_and_a_new_one_says_what_it_retires(
    store, station, quick, model, tmp_path
):
    send(station, failing(), "1", "faulty")
    retrain(store)
    accepted = models.accept(store)
    adjusted = quick.with_false_alarm_rate(0.01).with_limits([wiperqc.Limit("laeq_db", max=-10)])
    assert "stays live, with the adjustments" in models.give_model(store, adjusted, tmp_path)
    live = models.live_model(store)
    assert (live.summary.counts["faulty"], live.false_alarm_rate, live.limits) == (1, 0.01, adjusted.limits)
    assert "stays so" in models.give_model(store, adjusted, tmp_path) and models.live_model(store).id == live.id
    assert f"replaces {live.id[:12]}" in models.give_model(store, model, tmp_path)
    assert [models.roll_back(store) for _ in range(2)] == [live.id, accepted]


def test_the_account_of_a_retraining_adds_up_to_the_decisions(store, station, quick):
    for serial, audio, answer in (
        ("1", failing(), "faulty"),
        ("2", failing(), "faulty"),
        ("3", good(0), "bad_recording"),
    ):
        send(station, audio, serial, answer)
    used = retrain(store).review["used"]
    assert (
        "0 good and 1 faulty" in used and "Of the 3 decided" in used and "bad recordings: 1, repeated audio: 1" in used
    )


def test_a_model_from_windows_serves_and_one_that_cannot_be_loaded_is_unhealthy(store, client, model, tmp_path):
    body = model.content[:-HASH_LENGTH].replace(b"PK\x01\x02\x14\x03", b"PK\x01\x02\x14\x00")
    (path := tmp_path / "windows.wiperqc").write_bytes(body + hashlib.sha256(body).hexdigest().encode())
    foreign = wiperqc.load(path)
    store.model_path(foreign.id).write_bytes(model.content)  # As version 0.1.0 stored it.
    with store.writing() as db:
        models._enter(db, foreign.id, None, foreign.id)
        models._switch(db, models.GIVEN, foreign.id, None)
    assert client.get("/health").status_code == 507
    models.give_model(store, foreign, path)
    assert upload(client, good(0)).json()["model"] == client.get("/health").json()["model"] == foreign.id != model.id


def test_a_models_hash_does_not_depend_on_the_platform(model, monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    assert model.with_limits([]).id == model.id


def test_adjustments_at_once_all_count_and_a_link_stays_one(model, tmp_path):
    wiperqc.save(model, tmp_path / "models/real.wiperqc")
    (link := tmp_path / "model.wiperqc").symlink_to("models/real.wiperqc")
    changes = ["--max-laeq", "-1"], ["--max-lafmax", "-2"], ["--false-alarm-rate", "0.2"]
    # Each pauses between reading and writing, so that without turns all would start from the same model.
    code = "import time, wiperqc.model.file as f; s = f.save_model; f.save_model = lambda *a: time.sleep(0.5) or s(*a)"
    command = [sys.executable, "-c", f"{code}; from wiperqc.cli import main; main()", "adjust"]
    processes = [subprocess.Popen([*command, *change], cwd=tmp_path, stdout=subprocess.DEVNULL) for change in changes]
    assert [process.wait() for process in processes] == [0, 0, 0]
    real = wiperqc.load(tmp_path / "models/real.wiperqc")
    assert link.is_symlink() and (len(real.limits), real.false_alarm_rate) == (2, 0.2)
