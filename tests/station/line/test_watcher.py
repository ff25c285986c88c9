import os
import re

import pytest

from tests.sounds import wiper
from tests.station.rig import as_wav, good, squealing
from wiperqc.errors import WiperQCError
from wiperqc.station.errors import StoreError
from wiperqc.station.line.watcher import PATIENCE_S, Watcher
from wiperqc.station.store.results import Search, search_results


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
    "start", [lambda: b"", lambda: good(0)[:100_000], lambda: as_wav(wiper(0)[:48_000])], ids=["empty", "cut", "valid"]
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
