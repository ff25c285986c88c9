"""The tolerances are those of IEC 61672-1:2013 for class 1, as dB above and below the goal."""

import numpy as np
import pytest

from wiperqc.acoustics.levels import HOP, calibrator_pascals_per_unit, sound_levels
from wiperqc.errors import WiperQCError
from wiperqc.features.banks import filter_banks
from wiperqc.features.description import describe

RATES = [16_000, 22_050, 32_000, 44_100, 48_000, 51_200, 96_000]
THIRD_OCTAVES_HZ = 1000 * 10 ** (np.arange(-17, 14) / 10)  # 20 Hz to 20 kHz
# fmt: off
A_WEIGHTING_DB = [
    -50.5, -44.7, -39.4, -34.6, -30.2, -26.2, -22.5, -19.1, -16.1, -13.4, -10.9, -8.6, -6.6, -4.8, -3.2, -1.9, -0.8,
    0.0, 0.6, 1.0, 1.2, 1.3, 1.2, 1.0, 0.5, -0.1, -1.1, -2.5, -4.3, -6.6, -9.3,
]
TONE_BURSTS = [  # Milliseconds at 4 kHz, LAFmax less the steady level, and the tolerances.
    (1000, 0.0, 0.5, 0.5), (500, -0.1, 0.5, 0.5), (200, -1.0, 0.5, 0.5), (100, -2.6, 1, 1), (50, -4.8, 1, 1),
    (20, -8.3, 1, 1), (10, -11.1, 1, 1), (5, -14.1, 1, 1), (2, -18.0, 1, 1.5), (1, -21.0, 1, 2),
    (0.5, -24.0, 1, 2.5), (0.25, -27.0, 1, 3),
]
# fmt: on


def tone(hz, seconds, rate=32_000):
    """With an RMS of 1."""
    return (np.sqrt(2) * np.sin(2 * np.pi * hz * np.arange(round(seconds * rate)) / rate)).astype(np.float32)


@pytest.fixture(params=["in results", "in limits and measurements"])
def meter(request):
    """Inspection takes its levels from the frames of the features. Limits and `measure` make their own."""
    if request.param == "in results":
        return lambda samples, rate: describe(samples, rate, filter_banks(rate)).levels
    return sound_levels


@pytest.mark.parametrize("rate", RATES)
def test_tones_follow_the_a_weighting_table(meter, rate):
    # A low tone that starts at once begins with a click, far louder in dB(A) than the tone.
    fade = np.sin(np.pi / 2 * np.interp(np.arange(3 * rate) / rate, [0, 0.5, 2.5, 3], [0, 1, 1, 0])) ** 2
    for hz, goal_db in zip(THIRD_OCTAVES_HZ, A_WEIGHTING_DB, strict=True):
        if hz < rate / 2:
            levels = meter(tone(hz, 3, rate) * fade.astype(np.float32), rate)
            tolerance = 1.0 if hz < 200 else 0.3  # Tighter than the standard's at every frequency.
            assert levels.laeq_db - 10 * np.log10(np.mean(fade**2)) == pytest.approx(goal_db, abs=tolerance), hz
            assert levels.lafmax_db == pytest.approx(goal_db, abs=tolerance), hz


@pytest.mark.parametrize("rate", RATES)
def test_tone_bursts_read_as_the_standard_asks_wherever_they_fall_in_a_frame(meter, rate):
    steady_db = meter(tone(4000, 4, rate), rate).laeq_db
    for milliseconds, goal_db, above, below in TONE_BURSTS:
        for offset in range(0, HOP, HOP // 8):
            burst = np.pad(tone(4000, milliseconds / 1000, rate), 8 * HOP + offset)
            assert -below <= meter(burst, rate).lafmax_db - steady_db - goal_db <= above, milliseconds


@pytest.mark.parametrize("rate", RATES)
def test_a_slow_swell_of_pressure_is_not_heard(meter, rate):
    quiet = 0.01 * tone(1000, 4, rate)
    levels = meter(quiet + 0.1 * tone(2, 4, rate), rate)
    assert levels.laeq_db == pytest.approx(-40, abs=0.2)


def test_the_fast_level_falls_at_35_db_a_second():
    levels = sound_levels(np.pad(tone(4000, 1), (0, 32_000)), 32_000)
    early, late = round(1.2 / levels.hop_s), round(1.8 / levels.hop_s)
    fall = (levels.fast_db[early] - levels.fast_db[late]) / ((late - early) * levels.hop_s)
    assert fall == pytest.approx(34.7, abs=0.1)


def test_each_impact_has_its_own_peak():
    impact = np.pad(tone(1000, 0.05), (16_000, 14_400))
    levels = sound_levels(np.concatenate([0.1 * impact, impact]), 32_000)
    assert levels.peak_near(0.5) == pytest.approx(-24.8, abs=0.3)
    assert levels.peak_near(1.5) == levels.lafmax_db == pytest.approx(-4.8, abs=0.3)
    assert levels.peak_near(-1) < -60 and levels.peak_near(9) == levels.fast_db[-1]


@pytest.mark.parametrize(("hz", "level_db", "pascals"), [(1000, 94, 1.0024), (1004, 114, 10.024), (251.2, 124, 31.7)])
def test_a_calibrator_gives_the_scale_despite_an_offset_and_its_fitting(hz, level_db, pascals):
    samples = 0.05 * tone(hz, 5) + 0.02
    samples[:16_000] = np.random.default_rng(0).normal(0, 0.2, 16_000)
    assert calibrator_pascals_per_unit(samples, 32_000, level_db) == pytest.approx(pascals / 0.05, rel=0.002)


NOT_A_CALIBRATOR = {
    "shorter than 1 s": [tone(1000, 0.5)],
    "not a clean tone": [tone(440, 3), 0 * tone(1000, 3), np.random.default_rng(0).normal(0, 0.1, 96_000)],
    "varies": [tone(1000, 3) * np.linspace(1, 0.7, 96_000)],
    "clipped": [tone(1000, 3).clip(-1, 1)],
}


@pytest.mark.parametrize("cause", NOT_A_CALIBRATOR)
def test_anything_else_is_refused_with_its_cause(cause):
    for samples in NOT_A_CALIBRATOR[cause]:
        with pytest.raises(WiperQCError, match=cause):
            calibrator_pascals_per_unit(samples, 32_000)
