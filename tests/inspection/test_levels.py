"""Calibration, level limits and the reversals' levels, from the files to the verdict."""

import json

import numpy as np
import pytest
import soundfile

import wiperqc
from tests.sounds import RATE, SECONDS, wiper
from wiperqc.cli import main
from wiperqc.simulator import simulate_recording

CALIBRATOR_RMS = 0.1
SPL_OF_FULL_SCALE_DB = 94 + 20


def write(path, samples, gain=1.0):
    soundfile.write(path, gain * samples, RATE, "FLOAT")
    return path


def calibrator_tone():
    return CALIBRATOR_RMS * np.sqrt(2) * np.sin(2 * np.pi * 1000 * np.arange(3 * RATE) / RATE)


@pytest.fixture(scope="module")
def calibrated(simulated, tmp_path_factory):
    folder = tmp_path_factory.mktemp("calibrated")
    calibrator, path = write(folder / "calibrator.wav", calibrator_tone()), folder / "model.wiperqc"
    arguments = ["train", simulated / "train", "-o", path, "--calibrator", calibrator, "--max-lafmax", 90, "--jobs", 1]
    main(list(map(str, arguments)), standalone_mode=False)
    return path


@pytest.fixture
def inspect(run):
    return lambda *arguments: json.loads(run("inspect", "--json", *arguments).stdout)


def test_levels_are_in_db_spl_with_a_calibrator_and_in_dbfs_without(inspect, calibrated, model_path, tmp_path):
    path = write(tmp_path / "part.wav", wiper(1))
    plain, in_pascals = inspect(path, "--model", model_path), inspect(path, "--model", calibrated)
    assert (plain["level_unit"], in_pascals["level_unit"]) == ("dBFS", "dB SPL")
    for level in (
        lambda result: result["laeq_db"],
        lambda result: result["lafmax_db"],
        lambda result: result["reversals"][0]["lafmax_db"],
    ):
        assert level(in_pascals) - level(plain) == pytest.approx(SPL_OF_FULL_SCALE_DB, abs=0.05)
    ranges = in_pascals["reversal_ranges"][0], plain["reversal_ranges"][0]
    assert ranges[0]["high_db"] - ranges[1]["high_db"] == pytest.approx(SPL_OF_FULL_SCALE_DB, abs=1)


@pytest.mark.parametrize("fault", [None, "chatter"])
def test_a_model_survives_a_recalibrated_microphone(inspect, calibrated, tmp_path, fault):
    samples, gain = wiper(2, fault=fault), 0.2
    before = inspect(write(tmp_path / "before.wav", samples), "--model", calibrated)
    path, tone = write(tmp_path / "after.wav", samples, gain), write(tmp_path / "tone.wav", calibrator_tone(), gain)
    for option in ("--calibrator", tone), ("--sensitivity", wiperqc.calibrate(tone)):
        after = inspect(path, "--model", calibrated, *option)
        assert after["verdict"] == before["verdict"] != "invalid"
        assert (after["score"], after["laeq_db"]) == pytest.approx((before["score"], before["laeq_db"]), abs=0.01)
        assert after["pascals_per_unit"] == pytest.approx(before["pascals_per_unit"] / gain)
    assert inspect(path, "--model", calibrated)["verdict"] != "pass"


def test_a_limit_given_to_train_is_stored_and_enforced(run, calibrated, tmp_path):
    result = run("inspect", write(tmp_path / "loud.wav", wiper(3), 100), "--model", calibrated)
    assert result.exit_code == 5 and "dB SPL is above the limit of 90 dB SPL" in result.stdout


@pytest.mark.parametrize(("name", "level"), [("LAeq", "laeq_db"), ("LAFmax", "lafmax_db")])
def test_a_limit_fails_a_part_whose_score_would_pass(model, name, level):
    samples = next(wiper(n) for n in range(9) if wiperqc.inspect(wiper(n), model, sample_rate=RATE).verdict == "pass")
    measured = getattr(wiperqc.inspect(samples, model, sample_rate=RATE), level)
    below, above = (
        wiperqc.inspect(samples, model.with_limits([wiperqc.Limit(level, max=measured + margin)]), sample_rate=RATE)
        for margin in (0.1, -0.1)
    )
    assert (below.verdict, above.verdict) == ("pass", "fail")
    assert above.score == below.score and above.reason.startswith(f"Its {name} of {measured:.1f} dBFS is above")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--sensitivity", "-1"], "impossible"),
        (["--sensitivity", "nan"], "impossible"),
        (["--sensitivity", "2", "--calibrator", "tone.wav"], "one or the other"),
        (["--calibrator", "part.wav"], "part.wav: the calibrator recording is not a clean tone"),
        (["--calibrator", "absent.wav"], "absent.wav: it cannot be opened"),
        (["--calibrator", "tone.wav", "--calibrator-db", "nan"], "calibrator level"),
        (["--calibrator", "tone.wav", "--calibrator-db", "1000"], "calibrator level"),
        (["--calibrator", "tone.wav"], "trained without calibration"),
    ],
)
def test_a_calibration_that_cannot_be_right_is_refused(run, model_path, options, cause):
    write("tone.wav", calibrator_tone())
    result = run("inspect", write("part.wav", wiper(4)), "--model", model_path, *options)
    assert result.exit_code == 1 and cause in result.stderr


def test_a_fault_at_one_end_raises_that_end_alone_above_the_good_range(model):
    takes = (simulate_recording(n, fault="reversal", excess_db=15, seconds=SECONDS, rate=RATE) for n in range(20))
    take = next(each for each in takes if len(each.truth.events) < len(each.truth.reversals) - 1)
    result = wiperqc.inspect(take.samples, model, sample_rate=RATE)
    assert result.cycles_per_minute == pytest.approx(take.truth.cycles_per_minute, rel=0.03)
    heavier, lighter = ([turn.lafmax_db for turn in result.reversals if turn.end == end] for end in (0, 1))
    assert min(heavier) > result.reversal_ranges[0].high_db
    assert max(lighter) < min(heavier) - 3
