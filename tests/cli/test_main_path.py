import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile

import wiperqc
from tests.sounds import RATE, wiper
from wiperqc.dataset.table import write_table


def test_the_three_bare_commands_work_in_a_row(run, simulated):
    shutil.copytree(simulated / "train", "data")
    soundfile.write("recording.wav", wiper(1, fault="chatter", excess_db=15), RATE)
    assert run("extract").exit_code == 0
    assert "12 normal, 40 unlabeled" in run("train").stdout
    result = run("inspect", "recording.wav", "--json")
    verdict = json.loads(result.stdout)
    assert (result.exit_code, verdict["verdict"]) == (5, "fail")
    assert verdict["score"] > verdict["threshold"]
    weights = [neighbor["weight"] for neighbor in verdict["neighbors"]]
    assert weights == sorted(weights, reverse=True)
    assert sum(weights) == pytest.approx(1)
    assert all(Path("data", neighbor["file"]).is_file() for neighbor in verdict["neighbors"])


def test_the_highest_exit_status_wins(run, model_path, monkeypatch):
    monkeypatch.setenv("WIPERQC_MODEL", str(model_path))
    sounds = {
        "good.wav": wiper(1),
        "silent.wav": np.zeros(4 * RATE),
        "bad.wav": wiper(1, fault="chatter", excess_db=15),
    }
    for name, samples in sounds.items():
        soundfile.write(name, samples, RATE)
    assert [run("inspect", *list(sounds)[:count]).exit_code for count in (1, 2, 3)] == [0, 4, 5]


def test_a_file_and_its_array_get_the_same_score(model, tmp_path):
    soundfile.write(tmp_path / "part.wav", wiper(1), RATE, subtype="FLOAT")
    by_file, by_array = (
        wiperqc.inspect(tmp_path / "part.wav", model),
        wiperqc.inspect(wiper(1), model, sample_rate=RATE),
    )
    assert by_file.score == pytest.approx(by_array.score, abs=1e-4)


def test_adjust_changes_the_rate_and_keeps_the_old_model(run, model, model_path):
    shutil.copy(model_path, "model.wiperqc")
    assert "20% asked" in run("adjust", "--false-alarm-rate", 0.2).stdout
    assert sorted(wiperqc.load(path).false_alarm_rate for path in Path().iterdir()) == [0.05, 0.2]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: table.assign(label="unlabeled"), "nothing usable is labelled normal; put"),
        (lambda table: table[:2], "only 2 part(s) are normal or unlabeled; it takes 3"),
        (lambda table: table.assign(ref_rate=[8000, *table.ref_rate[1:]]), "made with other settings"),
        (lambda table: table.assign(ref_format=99), "newer wiperqc"),
        (lambda table: table.drop(columns="rms_mean"), "rms_mean is missing"),
    ],
)
def test_a_table_that_cannot_train_gets_one_line_and_the_model_stays(run, table, model_path, change, message):
    shutil.copy(model_path, "model.wiperqc")
    write_table(change(table), Path("features.parquet"))
    result = run("train")
    assert result.exit_code == 1
    assert result.stderr.startswith("Error: features.parquet: ")
    assert message in result.stderr
    assert result.stderr.count("\n") == 1
    assert Path("model.wiperqc").read_bytes() == model_path.read_bytes()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["train"], "features.parquet: no such table"), (["inspect", "part.wav"], "model.wiperqc: no such model")],
)
def test_a_missing_step_is_named(run, arguments, message):
    result = run(*arguments)
    assert result.exit_code == 1
    assert message in result.stderr


def test_simulate_never_writes_over_an_earlier_set(run):
    for _ in range(2):
        run("simulate", "--normal", 1, "--unlabeled", 0, "--test-good", 0, "--test-faulty", 0, "--seconds", 3)
    assert sorted(path.parts[0] for path in Path().glob("*/truth.json")) == ["wiperqc-simulated", "wiperqc-simulated-2"]
    assert "not an empty folder" in run("simulate", "-o", "wiperqc-simulated").stderr


def test_help_and_completion_need_no_numpy():
    def output(*arguments, **environment):
        script = "import sys; sys.modules['numpy'] = None; from wiperqc.cli import main; main(prog_name='wiperqc')"
        command = [sys.executable, "-c", script, *arguments]
        return subprocess.run(command, env=environment or None, capture_output=True, text=True, check=True).stdout

    assert "inspect" in output("--help")
    assert wiperqc.__version__ in output("--version")
    assert "inspect" in output(_WIPERQC_COMPLETE="bash_complete", COMP_WORDS="wiperqc ins", COMP_CWORD="1")


def test_a_lot_gets_one_line_a_part_and_details_on_request(run, simulated, model_path):
    arguments = "inspect", simulated / "new", "--model", model_path
    assert len(run(*arguments).stdout.splitlines()) == 8
    assert run(*arguments, "--details").stdout.count("nearest in training") == 8


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="only Linux has a device that is always full")
def test_a_full_disk_behind_standard_output_is_an_error_and_no_verdict(simulated, model_path):
    command = [sys.executable, "-m", "wiperqc", "inspect", simulated / "new", "--model", model_path]
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 1 and "No space left" in done.stderr and "Traceback" not in done.stderr


def test_a_folder_that_cannot_be_written_is_named(run):
    Path("file").touch()
    done = run("simulate", "-o", "file/set", "--seconds", 3)
    assert done.exit_code == 1 and "file" in done.stderr
