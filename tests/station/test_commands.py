import socket
import subprocess
import sys

import pytest

from tests.station.rig import good, send
from wiperqc.station.store.models import live_model


def test_retraining_from_the_command_line_goes_live_only_when_accepted(run, station, model):
    assert "no decisions to learn from" in run("retrain").stderr
    send(station, good(0), "1", "good")
    output = run("retrain").stdout
    assert "It learned from 1 good and 0 faulty answers" in output and "Compared on 1 good" in output
    assert live_model(station.store).id == model.id
    assert run("retrain", "--accept").exit_code == 0
    assert send(station, good(1))["model"][:12] in output.splitlines()[-1]
    assert run("retrain", "--roll-back").stdout == f"The model {model.id[:12]} is live.\n"
    assert "no candidate is waiting" in run("retrain", "--discard").stderr


def test_nothing_is_created_without_a_model_or_a_store(run, tmp_path):
    assert "no such model" in run("serve").stderr
    assert "no station has run there" in run("retrain").stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--watch", "missing"], "no such folder to watch"),
        (["--serial-pattern", "("], "not a regular expression"),
        (["--value", "volts"], "not NAME=NUMBER"),
        (["--sensitivity", "2"], "trained without calibration"),
        (["--training", "missing"], "no such table or folder"),
    ],
)
def test_a_wrong_option_stops_the_start(run, store, options, cause):
    assert cause in run("serve", "--port", 0, *options).stderr


def test_a_port_or_a_store_in_use_is_named(run, store):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "choose another --port" in run("serve", "--port", taken.getsockname()[1]).stderr
    with store.exclusively("serving", ""):
        assert "another station is running there" in run("serve", "--port", 0).stderr


def test_the_server_loads_no_training_library():
    code = "import sys, wiperqc.station.web.server; print({'torch', 'sklearn', 'pandas', 'librosa'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
