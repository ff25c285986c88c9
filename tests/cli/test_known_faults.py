import json
import shutil

import soundfile

from tests.sounds import RATE, wiper


def test_a_subfolder_names_the_fault_and_the_report_plays_it(run, simulated, tmp_path):
    shutil.copytree(simulated / "train/normal", tmp_path / "data/normal")
    (tmp_path / "data/NOK/<b>howl").mkdir(parents=True)
    for seed, path in enumerate([*(f"data/NOK/<b>howl/{n}.wav" for n in range(5)), "new.wav"], 900):
        soundfile.write(path, wiper(seed, fault="squeal", excess_db=18), RATE, "PCM_24")
    soundfile.write("other.wav", wiper(610, fault="reversal", excess_db=15), RATE, "PCM_24")
    assert "It can name: <b>howl (5)." in " ".join(run("train", "data").output.split())

    like = json.loads(run("inspect", "new.wav", "--json").stdout)["resembles"]
    assert like["fault"] == "<b>howl" and like["file"].startswith("NOK/<b>howl/")
    assert "It is like the known fault <b>howl" in run("inspect", "new.wav", "--report", "new.html").stdout
    page = (tmp_path / "new.html").read_text()
    assert 'data-number="9"' in page and "&lt;b&gt;howl" in page and "<b>howl" not in page
    assert "It is like none of the known faults." in run("inspect", "other.wav").stdout
