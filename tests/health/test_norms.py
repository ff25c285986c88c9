"""A bad recording never passes and is not blamed on the part, and a bad part is not blamed on the recording."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import soxr

import wiperqc
from tests.audio.copies import noise, write
from tests.sounds import RATE, wiper
from wiperqc.dataset.columns import measures_of
from wiperqc.health.gain import fit_gain_norm
from wiperqc.health.norms import SignalBounds, TopBand
from wiperqc.health.screening import unhealthy_rows
from wiperqc.simulator.faults import FAULT_KINDS

GOOD = wiper(900)


def with_dropout(sound):
    return np.r_[sound[:RATE], np.zeros(RATE // 10, np.float32), sound[RATE:]]


def clipped(sound):
    return sound.clip(*np.quantile(sound, [0.005, 0.995]))


def dull(sound):
    return soxr.resample(soxr.resample(sound, RATE, RATE // 2), RATE // 2, RATE)


@pytest.fixture
def inspect(model):
    return lambda sound: wiperqc.inspect(sound, model, sample_rate=RATE)


@pytest.mark.parametrize(
    ("sound", "cause"),
    [
        (with_dropout(GOOD), "dropout of 100 ms"),
        (clipped(GOOD), "clipped"),
        (GOOD[: RATE // 2], "short"),
        (0 * GOOD, "silent"),
        (noise(4, RATE) / 3000, "nearly silent"),
        (dull(GOOD), "lacks high frequencies"),
    ],
)
def test_a_bad_recording_is_invalid_with_its_cause(inspect, sound, cause):
    result = inspect(sound)
    assert (result.verdict, result.score) == ("invalid", None)
    assert cause in result.reason


@pytest.mark.parametrize("gain_db", [-24, -12, 12, 34, 90])
def test_a_good_part_at_another_gain_is_invalid(inspect, gain_db):
    result = inspect(GOOD * 10 ** (gain_db / 20))
    assert result.verdict == "invalid"
    assert f"dB {'above' if gain_db > 0 else 'below'} the training recordings" in result.reason
    assert "gain or units" in result.reason


@pytest.mark.parametrize("excess_db", [25, 40])
@pytest.mark.parametrize("fault", FAULT_KINDS)
def test_a_loud_fault_fails(inspect, fault, excess_db):
    assert inspect(wiper(900, fault=fault, excess_db=excess_db)).verdict == "fail"


def test_a_part_that_is_loud_all_the_time_fails(inspect):
    hum = np.sin(2 * np.pi * 300 * np.arange(len(GOOD)) / RATE)
    assert inspect(GOOD + 10 * GOOD.std() * hum).verdict == "fail"


def test_no_good_recording_is_refused(inspect):
    assert "invalid" not in {inspect(wiper(seed)).verdict for seed in range(900, 920)}


def test_a_lossy_copy_without_the_top_band_is_invalid(model, tmp_path):
    path = write(tmp_path / "a.mp3", dull(GOOD), RATE, "MPEG_LAYER_III", "MP3")
    result = wiperqc.inspect(path, model)
    assert result.verdict == "invalid"
    assert "compression has removed high frequencies" in result.reason


def test_a_lossy_copy_of_a_loud_fault_still_fails(model, tmp_path):
    sound = wiper(900, fault="squeal", excess_db=25)
    path = write(tmp_path / "a.ogg", sound, RATE, "VORBIS", "OGG", compression_level=0)
    assert wiperqc.inspect(path, model).verdict == "fail"


def test_a_loud_rumble_is_not_taken_for_a_missing_band(model):
    top = model.acoustics.norms[0].top_band
    whole_db = top.level_db - top.relative_db
    assert top.problem(top.relative_db - 30, whole_db + 30, lossy=True) is None
    assert top.problem(top.relative_db - 30, whole_db, lossy=True)


def test_a_lossy_copy_just_past_the_threshold_is_invalid(model, tmp_path):
    path = write(tmp_path / "a.ogg", GOOD, RATE, "VORBIS", "OGG", compression_level=0)
    score = wiperqc.inspect(path, replace(model, threshold=1e9, fail_threshold=1e9)).score
    result = wiperqc.inspect(path, replace(model, threshold=score - 0.01, fail_threshold=score + 1))
    assert result.verdict == "invalid"
    assert "close to the threshold" in result.reason


def test_what_most_training_recordings_have_is_not_refused():
    usual = SignalBounds.usual_in({"dropout_s": np.full(8, 0.1), "clipped_share": np.full(8, 0.01)})
    rare = SignalBounds.usual_in({"dropout_s": np.eye(8)[0], "clipped_share": np.eye(8)[0]})
    assert usual.problem(0.15, 0.015) is None
    assert "dropout" in rare.problem(0.15, 0)
    assert "clipped" in rare.problem(0, 0.015)


def test_the_more_good_parts_vary_the_less_their_level_says():
    rng = np.random.default_rng(0)
    levels, shapes = np.linspace(-43, -37, 30), rng.normal(size=(30, 24))
    assert fit_gain_norm(levels, 0.3 * shapes).problem(-30, 0.3 * shapes[0])
    assert fit_gain_norm(levels, 3 * shapes).problem(-30, 3 * shapes[0]) is None


@pytest.mark.parametrize("error_db", [-7, 7])
def test_a_small_change_of_level_is_blamed_on_the_gain_only_where_it_decides_the_verdict(error_db):
    shapes = 0.3 * np.random.default_rng(0).normal(size=(30, 24))
    norm = fit_gain_norm(np.linspace(-41, -39, 30), shapes)
    assert norm.problem(-40 + error_db, shapes[0], lambda gain_db: "pass" if gain_db else "fail")
    assert norm.problem(-40 + error_db, shapes[0], lambda gain_db: "fail" if gain_db else "pass")
    assert norm.problem(-40 + error_db, shapes[0], lambda _: "fail") is None
    assert norm.problem(-40 + error_db, shapes[0], lambda _: "pass") is None


def test_the_more_good_parts_vary_the_less_a_weak_top_band_says():
    top = TopBand(level_db=-60, relative_db=-20, spread_db=5)
    assert top.problem(-50, -40, lossy=False, shape_db=1)
    assert top.problem(-50, -40, lossy=False, shape_db=3) is None


def test_training_leaves_out_bad_recordings_and_lists_them(tmp_path):
    bad = {"dropout": with_dropout(GOOD), "clipped": clipped(GOOD), "gain": 20 * GOOD, "silent": 0 * GOOD}
    bad |= {"short": GOOD[: RATE // 2], "lacks": dull(GOOD)}
    for name, sound in (bad | {seed: wiper(seed) for seed in range(10)}).items():
        write(tmp_path / "normal" / f"{name}.wav", sound, RATE, "FLOAT")
    write(tmp_path / "normal/lossy.wav", dull(wiper(901)), RATE, "MPEG_LAYER_III", "MP3")
    model = wiperqc.train(tmp_path)
    assert model.summary.counts["normal"] == 10
    assert set(model.summary.left_out) == {f"normal/{name}.wav" for name in [*bad, "lossy"]}
    assert all(name in model.summary.left_out[f"normal/{name}.wav"] for name in [*bad, "lossy"])


@pytest.mark.parametrize("seconds", [0.9, 1.15, 1.6])
def test_training_and_inspection_draw_the_line_at_the_same_length(table, inspect, seconds):
    sound = GOOD[: round(seconds * RATE)]
    joined = pd.concat([table, wiperqc.extract([sound], sample_rate=RATE).table], ignore_index=True)
    left_out = len(table) in unhealthy_rows(measures_of(joined, "table"))
    assert left_out == (inspect(sound).verdict == "invalid") == (seconds < 1.3)


def louder(table, rows, gain_db):
    measures = measures_of(table, "table")
    measures["level_db"][rows] += gain_db
    measures["profile"][rows] += gain_db
    return measures


def test_each_group_is_judged_by_its_own_level(table):
    loud = np.arange(len(table)) < 8
    measures = louder(table, loud, 25)
    assert len(unhealthy_rows(measures)) >= 6
    assert unhealthy_rows(measures, np.where(loud, "truck", "car")) == {}


def test_a_labelled_fault_that_is_only_a_little_louder_is_kept(table):
    measures = measures_of(table, "table")
    measures = louder(table, 0, np.median(measures["level_db"]) + 9 - measures["level_db"][0])
    assert list(unhealthy_rows(measures)) == [0]
    assert unhealthy_rows(measures, labels=np.array(["faulty", *table.label[1:]])) == {}
