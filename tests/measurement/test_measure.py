import json

import numpy as np
import pandas as pd
import pytest
import soundfile

import wiperqc
from tests.sounds import RATE, wiper
from wiperqc.simulator import simulate_recording, simulate_rig

NEED_PASCALS = "loudness_sone", "loudness_n5_sone", "sharpness_acum", "roughness_asper"


def measure(samples, rate=RATE, **options):
    return wiperqc.measure(samples, sample_rate=rate, **options)


def test_figures_that_need_pascals_are_never_guessed(run):
    soundfile.write("part.wav", wiper(1), RATE)
    plain, calibrated = run("measure", "part.wav", "--json"), run("measure", "part.wav", "--json", "--sensitivity", 2)
    assert "need pascals" in plain.stderr and not calibrated.stderr and plain.exit_code == 0
    without, given = json.loads(plain.stdout), json.loads(calibrated.stdout)
    assert all(without[name] is None and given[name] > 0 for name in NEED_PASCALS)
    assert (without["level_unit"], given["level_unit"]) == ("dBFS", "dB SPL")
    assert given["laeq_db"] - without["laeq_db"] == pytest.approx(100, abs=0.01)


def test_it_agrees_with_inspect_and_hears_above_the_analysed_band(model):
    found, result = measure(wiper(2)), wiperqc.inspect(wiper(2), model, sample_rate=RATE)
    assert (found.laeq_db, found.lafmax_db, found.cycles_per_minute) == pytest.approx(
        (result.laeq_db, result.lafmax_db, result.cycles_per_minute), abs=0.01
    )
    assert found.reversal_heavier_db == pytest.approx(max(t.lafmax_db for t in result.reversals if not t.end), abs=0.01)
    whine = 0.1 * np.sin(2 * np.pi * 17_000 * np.arange(4 * 48_000) / 48_000)
    assert measure(wiper(2, rate=48_000) + whine, 48_000).laeq_db == pytest.approx(-23 - 7.3, abs=0.5)


@pytest.mark.parametrize("rate", [44_100, 96_000, 192_000])
def test_the_rate_does_not_change_the_figures(rate):
    tone = [np.sin(2 * np.pi * 63 * np.arange(2 * each) / each) * np.hanning(2 * each) for each in (rate, 48_000)]
    found, usual = (measure(*each, sensitivity=1) for each in zip(tone, (rate, 48_000), strict=True))
    assert found.laeq_db == pytest.approx(usual.laeq_db, abs=0.5)
    assert found.loudness_n5_sone == pytest.approx(usual.loudness_n5_sone, rel=0.01)


def test_a_wiper_is_measured_while_it_runs_and_another_sound_whole():
    padded = measure(np.pad(wiper(2), RATE))
    assert (padded.start_s, padded.laeq_db) == pytest.approx((1, measure(wiper(2)).laeq_db), abs=0.01)
    for seconds in 0.05, 0.5:
        burst = np.pad(np.sin(2 * np.pi * 1000 * np.arange(seconds * RATE) / RATE), (RATE // 4, RATE))
        assert measure(burst).laeq_db == pytest.approx(10 * np.log10(seconds / 2 / (seconds + 1.25)), abs=0.1)


def test_orders_follow_the_wipe_rate_and_the_gear_ratio():
    take = simulate_recording(3, seconds=6, rate=RATE)
    order_hz = 17 * 50 * take.truth.cycles_per_minute / 60
    orders = measure(
        take.samples + 0.02 * np.sin(2 * np.pi * order_hz * np.arange(6 * RATE) / RATE), gear_ratio=50
    ).orders_db
    assert max(list(orders)[8:], key=orders.get) == "17" and orders["17"] == pytest.approx(-37, abs=0.3)
    assert measure(take.samples).orders_db == {}


def test_each_channel_in_each_phase_has_its_figures(run):
    soundfile.write("run.wav", simulate_rig(0, rate=RATE).samples, RATE)
    layout = "--channel", 1, "--channel", 3, "--phase", "slow=0:6", "--phase", "fast=6:12", "--sensitivity", 2
    found = json.loads(run("measure", "run.wav", "--json", *layout, "--table", "t.csv", "--report", "r.html").stdout)
    slow, fast, current, _ = found["sections"]
    assert fast["cycles_per_minute"] / slow["cycles_per_minute"] == pytest.approx(1.4, rel=0.03)
    assert (current["mean"], current["laeq_db"]) == (pytest.approx(0.26, abs=0.02), None)
    assert pd.read_csv("t.csv")["ch1 fast loudness_sone"][0] == pytest.approx(fast["loudness_sone"], abs=1e-3)


def test_an_unusable_recording_has_its_cause_and_costs_no_other(run, tmp_path):
    soundfile.write("a.wav", wiper(1), RATE)
    soundfile.write("clipped.wav", 60 * wiper(1), RATE)
    soundfile.write("dead.wav", np.zeros(RATE), RATE)
    soundfile.write("short.wav", wiper(1)[:900], RATE)
    (tmp_path / "z<b>.wav").write_bytes(b"no audio")
    done = run("measure", ".", "--json", "--report", "page.html")
    problems = [json.loads(line)["problem"] for line in done.stdout.splitlines()]
    assert done.exit_code == 4 and problems[:2] == [None, None] and "clipped.wav: it is clipped" in done.stderr
    assert all(cause in each for cause, each in zip(("silent", "Too short", "Damaged"), problems[2:], strict=True))
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "z&lt;b&gt;.wav" in page and "Third octaves" in page and "Loudness over time" not in page


@pytest.mark.parametrize("options", [{"gear_ratio": 0}, {"gear_ratio": np.nan}, {"sensitivity": -1}, {"channel": 0}])
def test_impossible_options_are_refused(options):
    with pytest.raises(wiperqc.WiperQCError):
        measure(wiper(1), **options)


def test_a_burst_at_the_very_start_is_no_settling_input():
    burst = np.pad(np.sin(2 * np.pi * 1010 * np.arange(RATE // 20) / RATE) + 0.01, (80, RATE))
    assert measure(burst).laeq_db == pytest.approx(10 * np.log10(np.mean(burst**2)), abs=0.3)


def test_an_instrument_with_a_low_rate_is_measured_as_far_as_it_reaches():
    found = measure(np.sqrt(2) * np.sin(2 * np.pi * 250 * np.arange(8192) / 2048), 2048, sensitivity=1)
    assert found.third_octaves_db["250"] == pytest.approx(94, abs=0.1) and list(found.third_octaves_db)[-1] == "800"
