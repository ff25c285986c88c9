"""Signals whose figures the standards define, and MoSQITo as an oracle for others."""

import numpy as np
import pytest
from mosqito import sq_metrics

import wiperqc
from tests.sounds import wiper
from wiperqc.quality.loudness_over_time import loudness_over_time
from wiperqc.quality.spectrum import EDGE_RATIOS, MIDBANDS_HZ, THIRD_OCTAVES_HZ, power_spectrum
from wiperqc.quality.tones import clearest_tone

RATE = 48_000
TIME = np.arange(3 * RATE) / RATE
# IEC 61260-1, class 1: by distance from the midband in octave bands, the least and most attenuation in dB.
ATTENUATIONS = [(0, -0.4, 0.4), (1 / 8, -0.4, 0.5), (1 / 4, -0.4, 0.7), (3 / 8, -0.4, 1.4), (1 / 2, 1.2, 5.3)]
ATTENUATIONS += [(1, 16.6, np.inf), (2, 40.5, np.inf), (3, 60, np.inf), (4, 70, np.inf)]


def tone(hz, level_db, time=TIME):
    return (2e-5 * 10 ** (level_db / 20) * np.sqrt(2) * np.sin(2 * np.pi * hz * time)).astype(np.float32)


def band_noise(low_hz, high_hz, level_db, seconds=3):
    hz = np.fft.rfftfreq(seconds * RATE, 1 / RATE)
    phases = np.exp(2j * np.pi * np.random.default_rng(0).random(len(hz)))
    noise = np.fft.irfft(phases * ((hz >= low_hz) & (hz < high_hz)))
    return (noise / noise.std() * 2e-5 * 10 ** (level_db / 20)).astype(np.float32)


def measure(pascals, rate=RATE, **options):
    return wiperqc.measure(pascals, sample_rate=rate, sensitivity=1, **options)


@pytest.mark.parametrize(("level_db", "sone"), [(40, 1), (60, 4), (80, 16)])
def test_loudness_at_1_khz_doubles_with_each_10_db(level_db, sone):
    found = measure(tone(1000, level_db))
    assert (found.loudness_sone, found.loudness_n5_sone) == pytest.approx((sone, sone), rel=0.06)


@pytest.mark.parametrize(("low_hz", "high_hz", "acum"), [(920, 1080, 1.0), (3700, 4400, 2.82)])
def test_noise_of_one_critical_band_at_4_sone_has_the_standards_sharpness(low_hz, high_hz, acum):
    level_db = 60 - 10 * np.log2(measure(band_noise(low_hz, high_hz, 60)).loudness_sone / 4)
    assert measure(band_noise(low_hz, high_hz, level_db)).sharpness_acum == pytest.approx(acum, rel=0.05)


def test_a_tone_that_is_fully_modulated_at_70_hz_has_one_asper():
    modulated = tone(1000, 60) * (1 + np.sin(2 * np.pi * 70 * TIME)) / np.sqrt(1.5)
    assert measure(modulated).roughness_asper == pytest.approx(1, rel=0.1)
    assert measure(tone(1000, 60)).roughness_asper < 0.01


def test_loudness_fades_more_slowly_after_a_long_tone_and_follows_silence():
    def left_after(seconds):
        sones = loudness_over_time(np.pad(tone(1000, 70, TIME[: round(seconds * RATE)]), (0, RATE)), RATE)
        assert sones[-1] < 1e-3
        return sones[round((seconds + 0.05) / 0.002)] / sones.max()

    assert left_after(0.5) > 1.5 * left_after(0.005)


@pytest.mark.parametrize(("rate", "fault", "level_db"), [(48_000, "chatter", 55), (16_000, "tick", 80)])
def test_a_wiper_is_within_5_percent_of_mosqito(rate, fault, level_db):
    sound = wiper(1, seconds=3, rate=rate, fault=fault)[: round(0.7 * rate)].astype(float)
    sound = (sound - sound.mean()) / sound.std() * 2e-5 * 10 ** (level_db / 20)
    sone, specific, _ = sq_metrics.loudness_zwst(sound, rate)
    oracle = (
        sone,
        sq_metrics.sharpness_din_from_loudness(sone, specific),
        np.quantile(sq_metrics.loudness_zwtv(sound, rate)[0], 0.95),
        sq_metrics.roughness_dw(sound, rate)[0].mean(),
    )
    found = measure(sound, rate)
    assert (found.loudness_sone, found.sharpness_acum, found.loudness_n5_sone, found.roughness_asper) == pytest.approx(
        oracle, rel=0.05
    )


@pytest.mark.parametrize("nominal_hz", [25, 100, 1000, 6300])
def test_third_octaves_meet_the_attenuations_of_class_1(nominal_hz):
    band, time = THIRD_OCTAVES_HZ.index(nominal_hz), np.arange(12 * RATE) / RATE
    fade = np.sin(np.pi * time / 12).astype(np.float32) ** 2 / np.float32(np.sqrt(3 / 8))
    for octaves, least_db, most_db in ATTENUATIONS:
        ratio = 1 + (EDGE_RATIOS[1] - 1) / (10**0.15 - 1) * (10 ** (0.3 * octaves) - 1)
        for hz in (hz for hz in MIDBANDS_HZ[band] * np.array([ratio, 1 / ratio]) if hz < RATE / 2):
            power = power_spectrum(tone(hz, 94, time) * fade, RATE).third_octaves()[band]
            assert least_db <= 94 - 10 * np.log10(power / 4e-10) <= most_db, (octaves, hz)


def test_third_octaves_add_up_to_the_sound_and_stop_where_the_rate_does():
    levels = measure(band_noise(100, 5000, 70)).third_octaves_db
    assert 10 * np.log10(np.sum(10 ** (np.array([*levels.values()]) / 10))) == pytest.approx(70, abs=0.2)
    assert (list(levels)[-1], list(measure(wiper(1), 16_000).third_octaves_db)[-1]) == ("20000", "6300")


@pytest.mark.parametrize(("hz", "ratio_db", "is_prominent"), [(250, 10, False), (250, 16, True), (4000, 9, True)])
def test_a_tone_is_set_against_the_noise_in_its_critical_band(hz, ratio_db, is_prominent):
    width_hz = 25 + 75 * (1 + 1.4 * (hz / 1000) ** 2) ** 0.69
    found = clearest_tone(band_noise(0, 10_000, 60) + tone(hz, 60 + 10 * np.log10(width_hz / 10_000) + ratio_db), RATE)
    assert (found.hz, found.ratio_db) == pytest.approx((hz, ratio_db), abs=1) and found.is_prominent == is_prominent


def test_two_tones_that_are_heard_as_one_count_together_and_noise_has_none():
    noise = band_noise(0, 10_000, 60)
    one, two = (clearest_tone(noise + sum(tone(hz, 55) for hz in each), RATE) for each in ([2000], [2000, 2060]))
    assert two.ratio_db - one.ratio_db == pytest.approx(3, abs=0.3) and clearest_tone(noise, RATE).ratio_db < -3
