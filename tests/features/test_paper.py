import librosa
import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.sounds import wiper
from wiperqc.features.banks import filter_banks
from wiperqc.features.families.paper import PAPER_COLUMNS, paper_features
from wiperqc.features.tracks import frame_tracks


def by_librosa(samples, rate):
    sound = {"y": samples, "sr": rate}
    cepstra = librosa.feature.mfcc(**sound, n_mfcc=32)
    tracks = {
        "mfcc": cepstra,
        "delta": librosa.feature.delta(cepstra, order=1),
        "delta2": librosa.feature.delta(cepstra, order=2),
        "chroma": librosa.feature.chroma_stft(**sound, tuning=0.0),
        "centroid": librosa.feature.spectral_centroid(**sound),
        "bandwidth": librosa.feature.spectral_bandwidth(**sound),
        "rolloff": librosa.feature.spectral_rolloff(**sound, roll_percent=0.95),
        "rms": librosa.feature.rms(y=samples),
        "zcr": librosa.feature.zero_crossing_rate(samples),
    }
    return {
        f"{name}_{statistic}" + (f"_{number:02d}" if len(track) > 1 else ""): getattr(row.astype(float), statistic)()
        for name, track in tracks.items()
        for statistic in ("mean", "std")
        for number, row in enumerate(track)
    }


def ours(samples, rate):
    return paper_features(frame_tracks(samples, rate, filter_banks(rate)))


def varied_sounds(rate):
    """Of lengths that do and do not end on a frame, and with a silent gap that meets the 80 dB floor."""
    rng = np.random.default_rng(rate)
    times = np.arange(rate) / rate
    gap = rng.normal(0, 0.3, 20 * 512)
    gap[3000:8000] = 0
    sweep = 0.2 * np.sin(2 * np.pi * (100 + 1500 * times) * times) + rng.normal(0, 1e-3, rate)
    sounds = [wiper(1, rate=rate, seconds=2), wiper(2, rate=rate, seconds=2.1, fault="squeal"), gap, sweep]
    return [sound.astype(np.float32) for sound in (*sounds, rng.normal(0, 0.01, 9 * 512 - 1))]


@pytest.mark.parametrize("rate", [8000, 16_000, 22_050, 32_000, 48_000])
def test_the_features_equal_librosas(rate):
    sounds = varied_sounds(rate)
    expected = [by_librosa(sound, rate) for sound in sounds]
    assert tuple(expected[0]) == PAPER_COLUMNS
    assert len(PAPER_COLUMNS) == 226
    wanted = np.array([list(row.values()) for row in expected])
    errors = np.abs([ours(sound, rate) for sound in sounds] - wanted) / wanted.std(axis=0)
    assert errors.max() < 1e-3, PAPER_COLUMNS[errors.max(axis=0).argmax()]


def test_a_tone_has_its_own_frequency_level_and_pitch_class():
    rate = 16_000
    tone = (0.5 * np.sin(2 * np.pi * 880 * np.arange(20 * rate) / rate)).astype(np.float32)
    features = dict(zip(PAPER_COLUMNS, ours(tone, rate), strict=False))
    assert_allclose(features["centroid_mean"], 880, rtol=0.01)
    assert_allclose(features["rms_mean"], 0.5 / np.sqrt(2), rtol=0.01)
    assert_allclose(features["zcr_mean"], 2 * 880 / rate, rtol=0.01)
    assert features["chroma_mean_09"] == pytest.approx(1)  # A, counted from C.
