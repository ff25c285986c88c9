"""Recordings with idle time, a settling input or an early end."""

import numpy as np
import pytest
from scipy import signal

import wiperqc
from tests.sounds import RATE, SECONDS, wiper
from wiperqc.simulator import Variant


def inspect(model, samples):
    return wiperqc.inspect(samples, model, sample_rate=RATE)


def room(seconds, beside):
    noise = signal.lfilter([1], [1, -0.9], np.random.default_rng(0).normal(size=round(seconds * RATE) + 9))[9:]
    return noise * beside.std() / 12


@pytest.mark.parametrize(("before_s", "after_s"), [(1, 0), (0, 3), (2.5, 0.4)])
@pytest.mark.parametrize("fault", [None, "tick"])
def test_idle_time_is_left_out_and_the_result_says_what_was_judged(model, before_s, after_s, fault):
    samples = wiper(27, fault=fault)
    plain, result = (
        inspect(model, samples),
        inspect(model, np.r_[room(before_s, samples), samples, room(after_s, samples)]),
    )
    assert result.verdict == plain.verdict == ("fail" if fault else "pass")
    assert (result.start_s, result.duration_s) == pytest.approx((before_s, SECONDS), abs=0.08)


def test_training_leaves_out_idle_time_too():
    samples = wiper(27)
    table = wiperqc.extract([np.r_[room(2, samples), samples]], sample_rate=RATE).table
    assert table.ref_duration_s[0] == pytest.approx(SECONDS, abs=0.05)


@pytest.mark.parametrize(("height", "decay_s"), [(0.2, 0.05), (-0.05, 0.03), (0.1, 0.2)])
def test_an_input_that_settles_changes_no_verdict(model, height, decay_s):
    samples = wiper(27)
    assert inspect(model, samples + height * np.exp(-np.arange(len(samples)) / RATE / decay_s)).verdict == "pass"


@pytest.mark.parametrize("is_dead", [True, False])
@pytest.mark.parametrize("run_s", [1.6, 2.6])
def test_a_sound_that_stops_early_never_passes(model, run_s, is_dead):
    samples = wiper(27)
    result = inspect(model, np.r_[samples[: round(run_s * RATE)], room(SECONDS - run_s, samples) * (not is_dead)])
    assert result.verdict != "pass" and ("stall" in result.reason or "too quiet" in result.reason)


def test_sounds_with_quiet_ends_of_their_own_are_judged_whole():
    noise = np.random.default_rng(0).normal(0, 0.05, 4 * RATE)
    starting_up = noise * np.interp(np.arange(len(noise)), [RATE, 1.1 * RATE], [0.05, 1])
    pausing = [wiper(seed, seconds=9, variant=Variant(pause_s=2)) for seed in range(4)]
    table = wiperqc.extract([starting_up, *pausing], sample_rate=RATE).table
    assert table.ref_duration_s.tolist() == pytest.approx([4, 9, 9, 9, 9], abs=0.01)


def test_a_calibrated_part_that_is_too_loud_fails_with_its_level(simulated):
    calibrated = wiperqc.train(
        wiperqc.extract(simulated / "train", sensitivity=20, jobs=1), hyperparameters={"epochs": 0}
    )
    usual, loud = (inspect(calibrated, wiper(27) * gain) for gain in (1, 10 ** (12 / 20)))
    assert (usual.verdict, loud.verdict) == ("pass", "fail")
    assert loud.laeq_db == pytest.approx(usual.laeq_db + 12, abs=0.1)


@pytest.mark.parametrize(("hz", "excess_db"), [(9_000, 3), (17_000, 20), (19_000, 20)])
def test_a_tone_above_the_analysed_band_does_not_pass(model, hz, excess_db):
    samples = wiper(27, rate=48_000)
    tone = (
        np.sqrt(2) * samples.std() * 10 ** (excess_db / 20) * np.sin(2 * np.pi * hz * np.arange(len(samples)) / 48_000)
    )
    plain, result = (wiperqc.inspect(each, model, sample_rate=48_000) for each in (samples, samples + tone))
    assert (plain.verdict, result.verdict) == ("pass", "fail" if excess_db > 10 else "review")
    assert f"{hz / 1000 - 0.1:.1f}-" in result.reason and f"{excess_db} dB above all the rest" in result.reason


def test_ultrasound_is_not_held_against_the_part(model):
    samples = wiper(27, rate=96_000)
    sensor = 5 * samples.std() * np.sin(2 * np.pi * 40_000 * np.arange(len(samples)) / 96_000)
    assert wiperqc.inspect(samples + sensor, model, sample_rate=96_000).verdict == "pass"


def test_a_level_that_real_parts_can_have_is_a_doubt_and_no_refusal():
    rng = np.random.default_rng(0)
    hisses = [rng.normal(0, 0.05, RATE) for _ in range(20)]
    table = wiperqc.extract([*hisses, 0.56 * rng.normal(0, 0.05, RATE)], sample_rate=RATE, labels=["normal"] * 21)
    model = wiperqc.train(table, hyperparameters={"epochs": 0})
    result = inspect(model, 0.56 * rng.normal(0, 0.05, RATE))
    assert (model.summary.left_out, result.verdict) == ({}, "review") and "5 dB below" in result.reason


def test_a_missing_top_band_is_no_excuse_for_a_fault_below_it(model):
    dull = signal.butter(12, 4500, fs=RATE, output="sos")
    good, faulty = (
        inspect(model, signal.sosfilt(dull, wiper(27, fault=fault, excess_db=15))) for fault in (None, "chatter")
    )
    assert (good.verdict, faulty.verdict) == ("invalid", "review") and "lacks high frequencies" in faulty.reason
