import hashlib
import io
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import wiperqc
from tests.sounds import RATE, wiper
from wiperqc.errors import WiperQCError
from wiperqc.model import contents
from wiperqc.model.file import load_model, model_bytes, save_model

# Anywhere, with more weight on the two ends, where a ZIP keeps its structure.
POSITIONS = st.integers(0, 200) | st.integers(-6000, -1) | st.integers(0, 2**31)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("damaged") / "model.wiperqc"


def test_a_saved_model_gives_the_same_result_and_bytes(model, model_path):
    loaded, sound = load_model(model_path), wiper(900, fault="squeal")
    assert wiperqc.inspect(sound, loaded, sample_rate=RATE) == wiperqc.inspect(sound, model, sample_rate=RATE)
    assert model_bytes(loaded) == model_path.read_bytes()
    assert loaded.id == hashlib.sha256(model_path.read_bytes()[:-64]).hexdigest()


@given(kept=POSITIONS)
def test_any_truncation_is_refused(model_path, path, kept):
    data = model_path.read_bytes()
    path.write_bytes(data[: kept % len(data)])
    with pytest.raises(WiperQCError, match=r"model\.wiperqc: damaged"):
        load_model(path)


@given(position=POSITIONS, flip=st.integers(1, 255))
def test_any_changed_byte_is_refused(model_path, path, position, flip):
    data = bytearray(model_path.read_bytes())
    data[position % len(data)] ^= flip
    path.write_bytes(data)
    with pytest.raises(WiperQCError, match=r"model\.wiperqc: damaged"):
        load_model(path)


def test_a_newer_model_asks_for_an_upgrade(model, path, monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(contents, "MODEL_FORMAT", contents.MODEL_FORMAT + 1)
        path.write_bytes(model_bytes(replace(model)))
    with pytest.raises(WiperQCError, match=r"newer wiperqc.*upgrade"):
        load_model(path)


def test_a_missing_model_and_a_folder_are_named(tmp_path):
    with pytest.raises(WiperQCError, match=r"none\.wiperqc: no such model; run `wiperqc train`"):
        load_model(tmp_path / "none.wiperqc")
    with pytest.raises(WiperQCError, match="cannot be opened"):
        load_model(tmp_path)


def test_loading_unpickles_nothing(model_path, tmp_path):
    class Marker:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    buffer = io.BytesIO(model_path.read_bytes())
    with zipfile.ZipFile(buffer, "a") as archive, archive.open("objects.npy", "w") as member:
        np.save(member, np.array([Marker()]))
    body = buffer.getvalue()[:-64]
    (tmp_path / "model").write_bytes(body + hashlib.sha256(body).hexdigest().encode())
    with pytest.raises(WiperQCError, match="not a wiperqc model") as refusal:
        load_model(tmp_path / "model")
    assert "pickle" in str(refusal.value.__cause__)
    assert not (tmp_path / "ran").exists()


def test_every_replaced_model_is_kept(model, tmp_path):
    path, models = tmp_path / "model.wiperqc", [model.with_false_alarm_rate(rate) for rate in (0.1, 0.2, 0.3)]
    first, second, third, again = (save_model(each, path) for each in [*models, models[-1]])
    assert first is again is None
    assert [load_model(each).id for each in (second, third, path)] == [each.id for each in models]


def test_saving_does_not_replace_another_kind_of_file(model, tmp_path):
    path = tmp_path / "features.parquet"
    path.write_text("a table")
    with pytest.raises(WiperQCError, match="exists and is not a model"):
        save_model(model, path)
    assert path.read_text() == "a table"
