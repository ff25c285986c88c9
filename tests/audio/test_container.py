"""Damaged files. libsndfile alone would read what is left of them."""

from contextlib import suppress
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.audio.copies import LOSSLESS, chunk, noise, pcm16, riff, write
from wiperqc.audio.reader import read_file
from wiperqc.audio.settings import ReadSettings
from wiperqc.errors import InvalidRecording

RATE = 8000
SETTINGS = ReadSettings(RATE)
SOUND = noise(1)
# A streaming header states no length, so nothing shows that such a file is cut short.
FORMS = {name: form for name, form in LOSSLESS.items() if name != "streaming"} | {
    "MP3": partial(write, subtype="MPEG_LAYER_III", format="MP3"),
    "Ogg": partial(write, subtype="VORBIS", format="OGG"),
}


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("damaged") / "take.wav"


@pytest.fixture(scope="module")
def originals(path):
    return {name: (form(path, SOUND, RATE).read_bytes(), read_file(path, SETTINGS)) for name, form in FORMS.items()}


@pytest.mark.parametrize("form", FORMS)
def test_a_file_cut_short_says_so(path, originals, form):
    data, _ = originals[form]
    path.write_bytes(data[: len(data) * 7 // 10])
    with pytest.raises(InvalidRecording, match="cut short"):
        read_file(path, SETTINGS)


@pytest.mark.parametrize(
    ("size", "cause"), [(0, "header claims no audio"), (RATE, "still being written: audio goes on past the end")]
)
def test_a_header_that_lags_behind_the_audio_is_refused(path, size, cause):
    with pytest.raises(InvalidRecording, match=cause):
        read_file(riff(path, pcm16(SOUND), RATE, size=size), SETTINGS)


@pytest.mark.parametrize(("length", "cause"), [(0, "empty"), (30, "ends before its audio starts")])
def test_a_file_that_ends_before_its_audio_is_refused(path, originals, length, cause):
    path.write_bytes(originals["16-bit"][0][:length])
    with pytest.raises(InvalidRecording, match=cause):
        read_file(path, SETTINGS)


@pytest.mark.parametrize("after", [chunk(b"LIST", b"x" * 3000), b"ID3\4" + b"x" * 3000, bytes(4096)])
def test_metadata_and_padding_after_the_audio_are_not_damage(path, after):
    assert read_file(riff(path, pcm16(SOUND), RATE, after=after), SETTINGS).duration_s == 1


@settings(max_examples=400)
@given(form=st.sampled_from(list(FORMS)), kept=st.integers(0, 200) | st.integers(-200, -1) | st.integers(0, 70_000))
def test_any_truncation_is_refused_or_loses_only_the_last_few_samples(path, originals, form, kept):
    """So few cannot be told from a header that overstates."""
    data, whole = originals[form]
    path.write_bytes(data[: kept % len(data)])
    with suppress(InvalidRecording):
        samples = read_file(path, SETTINGS).samples
        assert len(samples) >= len(whole.samples) - 32
        np.testing.assert_allclose(samples, whole.samples[: len(samples)], atol=1e-3)


@settings(max_examples=400)
@given(form=st.sampled_from(list(FORMS)), position=st.integers(0, 127), flip=st.integers(1, 255))
def test_any_changed_byte_of_a_header_is_refused_or_gives_finite_sound(path, originals, form, position, flip):
    """Without a checksum, another rate or sample is simply another recording."""
    data = bytearray(originals[form][0])
    data[position] ^= flip
    path.write_bytes(data)
    with suppress(InvalidRecording):
        samples = read_file(path, SETTINGS).samples
        assert np.isfinite(samples).all()
        assert len(samples) >= RATE / 4


@settings(max_examples=200)
@given(form=st.sampled_from(["FLAC", "Ogg"]), position=st.integers(100, 70_000), flip=st.integers(1, 255))
def test_any_changed_byte_under_a_checksum_is_refused_or_changes_nothing(path, originals, form, position, flip):
    data, whole = bytearray(originals[form][0]), originals[form][1]
    data[max(position % len(data), 42)] ^= flip  # FLAC's first 42 bytes have no checksum.
    path.write_bytes(data)
    with suppress(InvalidRecording):
        np.testing.assert_array_equal(read_file(path, SETTINGS).samples, whole.samples)
