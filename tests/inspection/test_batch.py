from dataclasses import replace
from pathlib import Path

import pytest

import wiperqc
from wiperqc.errors import WiperQCError
from wiperqc.inspection.batch import plan_jobs
from wiperqc.inspection.conditions import Conditions


@pytest.fixture
def grouped(model):
    """Enough of a model with groups and a sheet's column to plan jobs for."""
    return replace(model, groups=["front", "rear"], columns=[*model.columns, "sheet_volts"])


@pytest.fixture
def lots(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("lot").mkdir()
    Path("a.wav").touch()
    Path("lot/a.wav").touch()
    Path("labels.csv").write_text("file;group;volts\na.wav;front;13,5\nlot\\a.wav;rear;9\ngone.wav;rear;9\n")


def test_a_result_does_not_depend_on_the_batch(model, simulated):
    paths = sorted((simulated / "new").rglob("*.wav"))
    alone = [wiperqc.inspect(path, model) for path in paths]
    assert wiperqc.inspect_all(simulated / "new", model) == alone
    assert wiperqc.inspect_all(paths[::-2] * 2, model) == alone[::-2] * 2


@pytest.mark.parametrize(
    ("sources", "sheet"),
    [(["."], None), *((each.split(), "labels.csv") for each in (".", "a.wav", "lot", "lot/a.wav", "lot . a.wav"))],
)
def test_a_recording_gets_its_own_row_of_the_sheet_in_any_batch(grouped, lots, sources, sheet):
    own = {Path("a.wav"): Conditions("front", {"volts": 13.5}), Path("lot/a.wav"): Conditions("rear", {"volts": 9})}
    jobs, _ = plan_jobs(grouped, list(map(Path, sources)), Conditions(), sheet and Path(sheet))
    assert jobs
    assert [job.conditions for job in jobs] == [own[job.path] for job in jobs]


def test_a_recording_without_a_needed_value_is_named_before_any_verdict(grouped, lots):
    Path("unlisted.wav").touch()
    with pytest.raises(WiperQCError, match=r"unlisted\.wav: the model also needs volts"):
        plan_jobs(grouped, [Path()], Conditions())


def test_a_sheet_that_the_model_does_not_need_is_not_read(model, lots):
    Path("labels.csv").write_bytes(b"\xff")
    jobs, skipped = plan_jobs(model, [Path()], Conditions())
    assert (len(jobs), skipped) == (2, 1)
