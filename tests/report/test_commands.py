import json
import os
import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pytest

import wiperqc
from wiperqc.simulator import write_simulated_set
from wiperqc.training.labelling import worth_labelling


def links_of(path):
    return [path.parent / unquote(link) for link in re.findall(r'<a href="(.*?)"', path.read_text(encoding="utf-8"))]


def test_one_recording_gets_one_page_and_the_same_output(run, model_path, record, tmp_path):
    arguments = "inspect", record(), "--model", model_path, "--json"
    plain, reported = run(*arguments), run(*arguments, "--report", "out/part.html")
    assert (reported.stdout, reported.exit_code) == (plain.stdout, 5)
    assert list((tmp_path / "out").iterdir()) == [tmp_path / "out/part.html"]
    assert json.loads(plain.stdout)["reason"] in (tmp_path / "out/part.html").read_text(encoding="utf-8")


def test_the_terminal_has_the_gist_of_the_json(run, model_path, record):
    arguments = "inspect", record(), "--model", model_path
    gist, facts = run(*arguments).stdout, json.loads(run(*arguments, "--json").stdout)
    event, loudest = facts["events"][0], max(turn["lafmax_db"] for turn in facts["reversals"])
    assert f"reversal  {event['start_s']:.2f}-{event['end_s']:.2f} s  +{event['excess_db']:.1f} dB" in gist
    assert f"heavier end {loudest:.1f} (good parts up to {facts['reversal_ranges'][0]['high_db']:.1f})" in gist
    assert facts["reason"] in gist and facts["heads"][0]["drivers"][0]["name"] in gist


def test_a_folder_gets_a_page_for_each_that_did_not_pass_worst_first(model, simulated, record, tmp_path):
    record("lot/a/same.wav"), record("lot/b/same.wav"), record("lot/50% #1 ü?.wav")
    (tmp_path / "lot/empty.wav").touch()
    report = tmp_path / "my #1 lot.html"
    results = wiperqc.write_report([simulated / "new", tmp_path / "lot"], model, report, jobs=1)
    assert {"pass", "fail", "invalid"} <= {result.verdict for result in results}
    order = ["fail", "review", "invalid"]
    flagged = sorted(
        (r for r in results if r.verdict in order), key=lambda r: (order.index(r.verdict), -(r.score or 0))
    )
    assert sorted(links_of(report)) == sorted((tmp_path / "my #1 lot_details").iterdir())
    for result, link in zip(flagged, links_of(report), strict=True):
        assert f"<dd>{result.file}</dd>" in link.read_text(encoding="utf-8")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_name_in_another_encoding_does_not_cost_the_report(model, record, tmp_path):
    record("lot/part.wav").rename(tmp_path / os.fsdecode(b"lot/gr\xfcn.wav"))
    wiperqc.write_report(tmp_path / "lot", model, tmp_path / "lot.html")
    assert r"gr\xfcn.wav" in links_of(tmp_path / "lot.html")[0].read_text(encoding="utf-8")


def test_a_new_report_replaces_its_old_pages_and_nothing_else(model, record, tmp_path):
    report = tmp_path / "lot.html"
    wiperqc.write_report(record("first/a.wav").parent, model, report)
    (old,) = links_of(report)
    saved, notes = old.with_name("saved.html"), old.with_name("notes-0123456789ab.html")
    saved.write_bytes(old.read_bytes())
    notes.write_text("mine")
    wiperqc.write_report(record("second/b.wav").parent, model, report)
    assert set(old.parent.iterdir()) == {*links_of(report), saved, notes} and not old.exists()


@pytest.mark.parametrize("command", ["inspect", "train"])
@pytest.mark.parametrize(("name", "cause"), [("other.wav", "ends in .html"), ("mine.html", "not a wiperqc report")])
def test_a_users_file_is_never_written_over(run, model_path, record, monkeypatch, command, name, cause):
    monkeypatch.setenv("WIPERQC_MODEL", str(model_path))
    Path(name).write_text("mine")
    result = run(command, "--report", name, record())
    assert result.exit_code == 1 and cause in result.stderr and Path(name).read_text() == "mine"


def test_a_report_that_cannot_be_written_is_an_error_and_no_verdict(run, model_path, record):
    result = run("inspect", record(), "--model", model_path, "--report", "part.wav/report.html")
    assert result.exit_code == 1 and "cannot be written" in result.stderr


def test_the_audio_folder_must_exist_and_serve_a_report(run, model_path, record):
    arguments = "inspect", record(), "--model", model_path, "--audio-folder", "absent"
    assert run(*arguments).exit_code == 2
    assert "absent: no such folder" in run(*arguments, "--report", "report.html").stderr


def test_a_tables_rows_get_reports_too(tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 3)), columns=["current", "<b>torque", "speed"])
    model = wiperqc.train(table.assign(label="normal"))
    table.loc[0, "<b>torque"] = 30
    wiperqc.write_report(table[:5], model, tmp_path / "rows.html")
    wiperqc.write_model_report(model, tmp_path / "model.html")
    assert "higher &lt;b&gt;torque" in links_of(tmp_path / "rows.html")[0].read_text(encoding="utf-8")
    assert "Nothing is unlabeled" in (tmp_path / "model.html").read_text(encoding="utf-8")


def test_train_writes_the_models_page(run, table):
    table.to_parquet("features.parquet")
    assert run("train", "--report", "model.html").exit_code == 0
    model, page = wiperqc.load(), Path("model.html").read_text(encoding="utf-8")

    suspects = [suspect.file for suspect in model.summary.suspects]
    assert re.findall(r'<td class="name">(.*?)<', page) == suspects != []
    heard = re.findall(r'<b class="name">(.*?)<', page)
    assert set(heard[1:]) == {*suspects, *(model.references.files[n] for n in worth_labelling(model)[:10])}
    assert page.count("<audio") == len(heard)
    assert model.id in page and page.count("<polyline") == 3


def test_the_demo_ends_by_naming_its_report(run, monkeypatch):
    smaller = {"normal": 8, "unlabeled": 8, "seconds": 3, "rate": 16_000}
    monkeypatch.setattr(
        sys.modules["wiperqc.cli.demo"],
        "write_simulated_set",
        lambda folder, **_: write_simulated_set(folder, **smaller),
    )
    result = run("demo")
    report = Path(result.stdout.splitlines()[-1].rpartition(": ")[2])
    assert result.exit_code == 0 and links_of(report) and all(link.exists() for link in links_of(report))


@pytest.mark.parametrize("report", [[], ["--report", "part.html"]])
def test_inspect_imports_nothing_heavy(model_path, record, tmp_path, report):
    command = [sys.executable, "-X", "importtime", "-m", "wiperqc", "inspect", record(), "--model", model_path, *report]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    imported = set(re.findall(r"\| +([\w.]+)$", done.stderr, flags=re.M))
    assert done.returncode == 5 and ("jinja2" in imported) == ("PIL" in imported) == bool(report)
    assert not imported & {"torch", "sklearn", "pandas", "librosa", "matplotlib", "scipy"}
