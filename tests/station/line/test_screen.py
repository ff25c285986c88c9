import io
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd
import pytest
import soundfile

import wiperqc
from tests.sounds import RATE, wiper
from tests.station.rig import as_wav, failing, good, send, upload
from wiperqc.inspection.conditions import Conditions
from wiperqc.simulator import Variant
from wiperqc.station.line import watcher as watcher_module
from wiperqc.station.line.screen import screen_of
from wiperqc.station.line.watcher import PATIENCE_S, Watcher
from wiperqc.station.store.models import give_model


def shown(station, watcher=None, rig=""):
    busy = [*station.activity.uploads, *(watcher.waiting if watcher else [])]
    with station.store.reading() as db:
        return screen_of(db, station, watcher, busy, rig)


def ago(**time):
    return datetime.now(UTC) - timedelta(**time)


def test_a_pass_goes_once_the_next_part_is_scanned_under_way_or_refused(station, client, fine):
    assert shown(station).state == "ready"
    upload(client, fine, serial="A1")
    assert (shown(station).state, shown(station).title) == ("pass", "A1")
    with station.activity.uploading():
        assert shown(station).state == "waiting"
    client.post("/scan", json={"serial": "A2"})
    assert (shown(station).state, shown(station).title) == ("waiting", "A2")
    upload(client, fine, value="volts")
    assert shown(station).state == "refused" and "NAME=NUMBER" in shown(station).text
    assert upload(client, fine).json()["serial"] == "A2" and shown(station).state == "pass"


def test_what_the_guard_refuses_is_shown_too(station, connect, fine):
    send(station, fine)
    upload(connect(), fine, headers={"Origin": "http://other.test"})
    assert shown(station).state == "pass"
    upload(connect(upload_mb=0.1), fine)
    assert shown(station).state == "refused" and "0.1 MB" in shown(station).text


def test_an_old_verdict_is_taken_down_and_each_rig_has_its_own(station, fine):
    send(station, fine, arrived=ago(hours=8))
    assert shown(station).state == "ready"
    send(station, failing(), "A1", tags={"rig": "left"})
    send(station, fine, "B1", tags={"rig": "right"})
    assert [shown(station, rig=rig).title for rig in ("left", "right", "")] == ["A1", "B1", "B1"]


def test_a_short_file_shows_at_once_and_never_lands_on_later_parts(station, tmp_path, fine):
    (folder := tmp_path / "line").mkdir()
    send(station, fine, arrived=ago(seconds=9))
    (folder / "short.wav").write_bytes(good(0)[:100_000])
    watcher = Watcher(station, folder)
    for now in 0, 1:
        list(watcher.poll(now))
        assert (shown(station, watcher).state, shown(station, watcher).title) == ("waiting", "short.wav")
    (folder / "later.wav").write_bytes(failing())
    list(watcher.poll(2)), list(watcher.poll(3))
    assert (shown(station, watcher).title, shown(station, watcher).behind) == ("later", ["short.wav"])
    assert list(watcher.poll(PATIENCE_S)) == ["short.wav"]
    assert (shown(station, watcher).state, shown(station, watcher).earlier[0].verdict) == ("fail", "invalid")


def test_a_watcher_that_hangs_or_has_lost_its_folder_takes_the_verdict_down(station, tmp_path, fine, monkeypatch):
    (folder := tmp_path / "line").mkdir()
    send(station, fine)
    watcher = Watcher(station, folder)
    with monkeypatch.context() as patch:
        patch.setattr(watcher_module, "_STALLED_S", -1)
        assert shown(station, watcher).state == "stalled"
    folder.rmdir()
    list(watcher.poll(0))
    assert shown(station, watcher).state == "stalled" and "cannot be listed" in shown(station, watcher).text


@pytest.mark.parametrize(("gap_s", "unseen"), [(0.2, ["bad"]), (5, [])])
def test_a_fail_that_nobody_could_see_stays_in_view(station, fine, gap_s, unseen):
    for turn in range(9):
        send(station, fine if turn else failing(), "fine" if turn else "bad", arrived=ago(seconds=60 - gap_s * turn))
    assert (shown(station).state, [each.serial for each in shown(station).unseen]) == ("pass", unseen)


def test_a_fail_that_comes_after_the_next_scan_is_shown(station):
    station.activity.scan("next", "")
    send(station, failing(), "last", arrived=ago(seconds=5))
    assert (shown(station).title, [each.serial for each in shown(station).unseen]) == ("next", ["last"])


def test_a_part_that_fits_another_group_far_better_says_so(station, table, tmp_path):
    fast = [wiper(seed, variant=Variant(65, wet=False)) for seed in range(13)]
    rows = wiperqc.extract(fast[1:], sample_rate=RATE, labels=["normal"] * 12).table.assign(group="fast")
    grouped = wiperqc.train(pd.concat([table.assign(group="slow"), rows]), hyperparameters={"epochs": 0})
    give_model(station.store, grouped, tmp_path)
    assert send(station, as_wav(fast[0]), conditions=Conditions("slow"))["better_group"] == "fast"
    assert shown(station).state != "pass" and "fits the group fast far better" in shown(station).text
    assert send(station, failing(), conditions=Conditions("slow"))["better_group"] is None


def test_a_master_part_checks_the_rig_and_is_no_part_of_the_line(station, client, fine):
    station = replace(station, masters=["M1"], audit_share=1)
    for _ in range(6):
        send(station, fine, "m1")
    assert (shown(station).state, shown(station).text) == ("master", "It is as in its first runs.")
    send(station, as_wav(1.25 * soundfile.read(io.BytesIO(fine))[0]), "M1")
    assert shown(station).state == "check" and "1.9 dB louder than in its first runs" in shown(station).text
    sound = soundfile.read(io.BytesIO(fine))[0]
    send(station, as_wav(sound + 0.3 * sound.std() * np.sin(np.arange(len(sound)))), "M1")
    assert shown(station).state == "check" and "Its verdict is fail" in shown(station).text
    assert client.get("/totals").json() == {} and client.get("/queue").json() == []
