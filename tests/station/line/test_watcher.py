import io
import os
import re
import time
from datetime import date

import pytest
import soundfile

from tests.sounds import wiper
from tests.station.rig import as_wav, good, squealing
from wiperqc.errors import WiperQCError
from wiperqc.station.errors import StoreError
from wiperqc.station.line import folder as folder_module
from wiperqc.station.line import watcher as watcher_module
from wiperqc.station.line.watcher import PATIENCE_S, Watcher
from wiperqc.station.store.search import Search, search_results


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "line/night").mkdir(parents=True)
    return tmp_path / "line"


def judged(watcher, *moments):
    return [name for now in moments for name in watcher.poll(now)]


def stored(store):
    with store.reading() as db:
        return search_results(db, Search(), 100)[::-1]


def test_each_file_is_judged_once_also_across_restarts(station, folder):
    for name in ("night/A1.wav", "._A1.wav", "A2.wav.part", "notes.txt"):
        (folder / name).write_bytes(good(0))
    watcher = Watcher(station, folder)
    assert judged(watcher, 0, 0.5) == []
    assert judged(watcher, 1, 2, 3) == ["night/A1.wav"]
    (folder / "A2.wav.part").rename(folder / "A2.wav")
    assert judged(Watcher(station, folder), 0, 1, 2) == ["A2.wav"]
    assert [(each.serial, each.source) for each in stored(station.store)] == [("A1", "watch"), ("A2", "watch")]


def test_a_new_take_under_an_old_name_counts_and_a_touched_file_does_not(station, folder):
    (path := folder / "last.wav").write_bytes(good(0))
    judged(watcher := Watcher(station, folder), 0, 1)
    os.utime(path, (1, 1))
    judged(watcher, 2, 3)
    assert len(stored(station.store)) == 1
    path.write_bytes(squealing(0))
    judged(watcher, 4, 5)
    assert len(results := stored(station.store)) == 2 and results[0].sha256 != results[1].sha256


@pytest.mark.parametrize(
    "start",
    [lambda: b"", lambda: good(0)[:100_000], lambda: as_wav(soundfile.read(io.BytesIO(good(0)))[0][:48_000])],
    ids=["empty", "cut", "valid"],
)
def test_a_recorder_that_pauses_is_waited_for(station, folder, start):
    (folder / "A1.wav").write_bytes(start())
    assert judged(watcher := Watcher(station, folder), 0, 1, 10) == []
    (folder / "A1.wav").write_bytes(good(0))
    assert judged(watcher, 11, 12, 100) == ["A1.wav"]
    assert station.store.audio_path(1, ".wav").read_bytes() == good(0)


def test_a_file_that_stays_broken_is_invalid_in_the_end(station, folder):
    (folder / "A1.wav").write_bytes(good(0)[:100_000])
    assert judged(Watcher(station, folder), 0, 1, PATIENCE_S, 100) == ["A1.wav"]
    assert [each.verdict for each in stored(station.store)] == ["invalid"]


def test_a_line_of_shorter_recordings_waits_only_for_its_first(station, folder):
    (folder / "A1.wav").write_bytes(as_wav(wiper(0, seconds=3)))
    assert judged(watcher := Watcher(station, folder), 0, 1, PATIENCE_S) == ["A1.wav"]
    (folder / "A2.wav").write_bytes(as_wav(wiper(1, seconds=3)))
    assert judged(watcher, 40, 41) == ["A2.wav"]


def test_a_file_that_cannot_be_stored_is_shown_and_tried_again(station, folder, monkeypatch):
    def full(*_):
        raise StoreError("no space")

    (folder / "A1.wav").write_bytes(good(0))
    with monkeypatch.context() as patch:
        patch.setattr(station.store, "keep_audio", full)
        assert judged(watcher := Watcher(station, folder), 0, 1) == stored(station.store) == []
    assert watcher.problems == {"A1.wav": "A1.wav: no space"}
    assert judged(watcher, 20) == ["A1.wav"] and watcher.problems == {}


def test_a_folder_that_vanishes_is_shown_and_nothing_repeats_when_it_returns(station, folder):
    (folder / "A1.wav").write_bytes(good(0))
    judged(watcher := Watcher(station, folder), 0, 1)
    away = folder.rename(folder.with_name("away"))
    assert judged(watcher, 2) == [] and "line: cannot be listed" in str(watcher.problems)
    away.rename(folder)
    assert judged(watcher, 3, 4) == [] and watcher.problems == {}


def test_a_pattern_picks_the_serial_number_from_the_name(station, folder):
    for name in ("2027_SN0417_wet.wav", "trial.wav"):
        (folder / name).write_bytes(good(0))
    judged(Watcher(station, folder, serial_pattern=re.compile(r"SN(\d+)")), 0, 1)
    assert {each.serial for each in stored(station.store)} == {"0417", None}


def test_the_store_is_never_watched(station, folder, tmp_path):
    (folder / "A1.wav").write_bytes(good(0))
    assert judged(Watcher(station, tmp_path), 0, 1, 2, 3) == ["line/A1.wav"]
    with pytest.raises(WiperQCError, match="lies in the store"):
        Watcher(station, station.store.audio)


@pytest.mark.parametrize("then", ["replaced", "removed"])
def test_a_held_recording_is_stored_when_its_file_gives_way(station, folder, then):
    (path := folder / "last.wav").write_bytes(short := as_wav(wiper(0, seconds=3, fault="chatter", excess_db=20)))
    watcher = Watcher(station, folder)
    assert judged(watcher, 0, 1) == []
    path.write_bytes(good(1)) if then == "replaced" else path.unlink()
    judged(watcher, 2, 3, 4)
    audio = [station.store.audio_path(each.id, ".wav").read_bytes() for each in stored(station.store)]
    assert audio == [short, good(1)][: 1 + (then == "replaced")] and not list(station.store.folder.glob("incoming/*"))


@pytest.mark.parametrize("has_change_times", [True, False])
def test_a_recording_with_the_size_and_time_of_the_last_is_judged(station, folder, monkeypatch, has_change_times):
    if not has_change_times:  # As on Windows.
        for module in folder_module, watcher_module:
            monkeypatch.setattr(module, "stamp_of", lambda status: f"{status.st_size}:{status.st_mtime_ns}:0")
    watcher = Watcher(station, folder)
    for turn, audio in enumerate([good(0), good(1), good(0)]):
        (folder / "last.wav").write_bytes(audio)
        os.utime(folder / "last.wav", (1, 1))
        assert judged(watcher, 2 * turn, 2 * turn + 1) == ["last.wav"]
    first, second, third = (each.sha256 for each in stored(station.store))
    assert first == third != second


def test_a_judged_file_that_moves_into_a_subfolder_counts_once(station, folder):
    (folder / "A1.wav").write_bytes(good(0))
    judged(watcher := Watcher(station, folder), 0, 1)
    (folder / "A1.wav").rename(folder / "night/A1.wav")
    judged(watcher, 2, 3)
    assert len(stored(station.store)) == 1 and judged(Watcher(station, folder), 4, 5) == []


def test_a_format_that_is_not_read_gets_a_result_that_says_so(station, folder, client):
    (folder / "A1.m4a").write_bytes(b"\0\0\0\x18ftypM4A " + bytes(999))
    judged(watcher := Watcher(station, folder), 0, 1)
    assert [each.text for each in watcher.waiting] == ["A1.m4a"] and judged(watcher, PATIENCE_S) == ["A1.m4a"]
    assert "ffmpeg" in client.get("/results/1").json()["reason"]


def test_a_file_counts_on_the_day_that_it_was_recorded_unless_its_clock_is_wrong(station, folder):
    for name, when in ("old", time.time() - 3 * 86_400), ("clockless", 1), ("ahead", time.time() + 3 * 86_400):
        (folder / f"{name}.wav").write_bytes(good(0))
        os.utime(folder / f"{name}.wav", (when, when))
    judged(Watcher(station, folder), 0, 1)
    ages = {each.serial: (date.today() - date.fromisoformat(each.day)).days for each in stored(station.store)}
    assert ages == {"old": 3, "clockless": 0, "ahead": 0}


def test_a_pattern_gives_tags_too_and_a_scan_names_the_next_file_only(station, folder):
    (folder / "L7_A1.wav").write_bytes(good(0))
    judged(Watcher(station, folder, serial_pattern=re.compile(r"L(?P<lot>\d+)_(\w+)")), 0, 1)
    (folder / "before.wav").write_bytes(good(1))
    judged(watcher := Watcher(station, folder), 2)
    station.activity.scan("SN-9", "")
    for turn, name in enumerate(["next.wav", "later.wav"]):
        (folder / name).write_bytes(good(2 + turn))
        judged(watcher, 3 + 2 * turn, 4 + 2 * turn)
    assert [(each.serial, each.lot) for each in stored(station.store)] == [
        ("A1", "7"),
        ("before", ""),
        ("SN-9", ""),
        ("later", ""),
    ]


@pytest.mark.parametrize("written", [0, 100_000])
def test_a_recorder_that_finishes_under_another_name_gives_one_result(station, folder, written):
    (folder / "temporary.wav").write_bytes(good(0)[:written])
    judged(watcher := Watcher(station, folder), 0, 1)
    (folder / "temporary.wav").rename(folder / "A1.wav").write_bytes(good(0))
    assert judged(watcher, 2, 3) == ["A1.wav"] and len(stored(station.store)) == 1
