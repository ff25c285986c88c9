import numpy as np
import pytest
from scipy import signal

import wiperqc
from tests.sounds import RATE, wiper
from wiperqc.explain.causes import find_cause
from wiperqc.explain.leads import Lead
from wiperqc.explain.places import Place, undone
from wiperqc.simulator import FAULT_KINDS, Variant


def inspect(model, samples):
    return wiperqc.inspect(samples, model, sample_rate=RATE)


def without(samples, cause):
    """By other means than the product's own."""
    hz, times, spectra = signal.stft(samples, RATE, nperseg=512, noverlap=384)
    for place in cause:
        band, during = (hz >= place.low_hz) & (hz <= place.high_hz), abs(times - (place.start_s + place.end_s) / 2)
        spectra[np.ix_(band, during <= (place.end_s - place.start_s) / 2 + 0.008)] *= 10 ** (-place.excess_db / 20)
    return signal.istft(spectra, RATE, nperseg=512, noverlap=384)[1][: len(samples)]


def dulled(samples):
    return samples - 0.9 * signal.sosfiltfilt(
        signal.butter(4, [1200, 3500], "bandpass", fs=RATE, output="sos"), samples
    )


@pytest.mark.parametrize("fault", FAULT_KINDS)
def test_undoing_the_cause_lowers_the_score(model, fault):
    for seed in 21, 22:
        result = inspect(model, samples := wiper(seed, fault=fault, excess_db=11))
        assert result.cause and inspect(model, without(samples, result.cause)).score < result.score - 1


def test_missing_sound_is_blamed_with_a_negative_excess(model):
    result = inspect(model, samples := dulled(wiper(23)))
    assert result.reason.startswith("It is too quiet") and all(place.excess_db < 0 for place in result.cause)
    assert 1200 < result.cause[0].low_hz < result.cause[0].high_hz < 3500
    assert inspect(model, without(samples, result.cause)).score < result.score / 2


@pytest.mark.parametrize(("speed", "words"), [(33, "too slowly"), (60, "too fast")])
def test_the_wrong_speed_is_named_and_no_place(model, speed, words):
    result = inspect(model, wiper(24, seconds=5, variant=Variant(cycles_per_minute=speed)))
    assert words in result.reason and result.cause == []
    assert result.cycles_per_minute == pytest.approx(speed, rel=0.06)


def test_a_stall_is_named_with_its_time(model):
    samples = wiper(25)
    samples[RATE : 5 * RATE // 2] = np.random.default_rng(0).normal(0, samples.std() / 100, 3 * RATE // 2)
    assert "nearly silent from 1.0 to 2.5 s" in inspect(model, samples).reason


@pytest.mark.parametrize(("change", "words"), [("whine", "A whine is"), ("dull", "It is too quiet")])
def test_a_late_change_is_blamed_where_it_is(model, change, words):
    clean = wiper(26, seconds=30)
    changed = dulled(clean) if change == "dull" else wiper(26, seconds=30, fault="whine", excess_db=15)
    result = inspect(model, np.r_[clean[: 21 * RATE], changed[21 * RATE :]])
    assert result.reason.startswith(words) and result.reason.endswith("from 21 to 30 s.")
    assert max(result.timeline, key=lambda window: window.score).end_s > 22
    assert result.cause[0].start_s == pytest.approx(21, abs=0.3)


def test_a_part_that_passes_has_no_cause_and_a_short_one_no_timeline(model):
    result = inspect(model, wiper(27)).to_dict()
    assert (result["verdict"], result["cause"], result["timeline"]) == ("pass", [], [])


def test_the_loudest_sound_is_not_blamed_unless_undoing_it_helps():
    loud, faint = (Lead("lasting", [Place(0, 4, hz, hz + 100, db)]) for hz, db in ((400, 20), (3000, -3)))
    assert find_cause([loud, faint], lambda places: 0.3 * (faint.places[0] in places), 10).places == faint.places
    assert find_cause([loud, faint], lambda places: 0.01, 10) is None


def test_undoing_changes_the_place_and_nothing_else():
    times = np.arange(2 * RATE) / RATE
    low, high = (np.sin(2 * np.pi * hz * times).astype(np.float32) for hz in (500, 3000))
    left = undone(low + high, RATE, 10, [Place(10.5, 11, 2700, 3300, 20)]) - low
    assert left[(times > 0.55) & (times < 0.95)].std() == pytest.approx(high.std() / 10, rel=0.02)
    assert (left - high)[(times < 0.45) | (times > 1.05)] == pytest.approx(0, abs=1e-5)
