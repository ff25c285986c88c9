"""However a lab saves a recording, the part gets the same verdict."""

import numpy as np
import pytest

import wiperqc
from tests.audio.copies import HARMLESS, LOSSLESS, tacho, write
from tests.sounds import RATE, wiper

FORMS = LOSSLESS | HARMLESS


@pytest.fixture(scope="module")
def parts(model):
    """A part that clearly passes and one that clearly fails, each with its result."""
    good = min(
        (wiper(seed) for seed in range(900, 905)), key=lambda s: wiperqc.inspect(s, model, sample_rate=RATE).score
    )
    sounds = good, wiper(900, fault="squeal", excess_db=25)
    results = [wiperqc.inspect(sound, model, sample_rate=RATE) for sound in sounds]
    assert [result.verdict for result in results] == ["pass", "fail"]
    return list(zip(sounds, results, strict=True))


@pytest.mark.parametrize("form", FORMS)
def test_a_copy_gets_the_verdict_of_the_clean_recording(model, parts, tmp_path, form):
    for sound, clean in parts:
        result = wiperqc.inspect(FORMS[form](tmp_path / "copy.wav", sound, RATE), model)
        assert result.verdict == clean.verdict
        assert result.score == pytest.approx(clean.score, rel=0.1, abs=0.25 * model.threshold)
        assert result.channel == 1


def test_the_result_names_the_channel_that_was_chosen(model, parts, tmp_path):
    sound, clean = parts[0]
    path = write(tmp_path / "two.wav", np.c_[tacho(len(sound), RATE), sound], RATE, "FLOAT")
    assert "--channel" in wiperqc.inspect(path, model).reason
    result = wiperqc.inspect(path, model, channel=2)
    assert (result.channel, result.score) == (2, pytest.approx(clean.score))


def test_names_do_not_matter(model, parts, tmp_path):
    sound, clean = parts[0]
    names = ["TAKE.WAV", "a/take [1] (copy).wav", "b/take [1] (copy).wav", "ワイパー/Prüfung №1.Wav", "-x.wav"]
    for name in names:
        write(tmp_path / name, sound, RATE, "FLOAT")
    (tmp_path / "._TAKE.WAV").write_bytes(bytes(4096))
    results = wiperqc.inspect_all(tmp_path, model)
    assert [result.file for result in results] == [str(tmp_path / name) for name in sorted(names)]
    assert {result.score for result in results} == {clean.score}


def test_a_training_set_of_mixed_copies_gives_rows_closer_than_two_parts_are(table, parts, tmp_path):
    sound, _ = parts[0]
    for name, form in FORMS.items():
        form(tmp_path / f"{name}.wav", sound, RATE)
    extraction = wiperqc.extract(tmp_path, rate=RATE, jobs=1)
    assert not extraction.invalid
    features = extraction.table.set_index("file").filter(regex="^(mfcc|rms|zcr|centroid|extra)_")
    errors = (features - features.loc["float.wav"]).abs() / table[features.columns].std()
    assert errors.mean(axis=1).max() < 0.6
