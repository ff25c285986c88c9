import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile

import wiperqc
from tests.sounds import RATE, wiper


@pytest.fixture
def takes(run):
    """Five parts, of which two chatter, twice on two rigs. The second rig is 1 dB louder."""
    rng, rows = np.random.default_rng(0), []
    Path("takes").mkdir()
    for unit, seed in enumerate((27, 1, 2, 3, 4)):
        part = wiper(seed, fault="chatter", excess_db=18) if unit > 2 else wiper(seed)
        for rig, gain_db in ("<A>", 0), ("B", 1):
            for _ in range(2):
                rows.append((f"{len(rows)}.wav", f"00{unit}", rig))
                gain = 10 ** ((gain_db + rng.normal(0, 0.1)) / 20)
                soundfile.write(f"takes/{rows[-1][0]}", part * gain, RATE, "FLOAT")
    sheet = pd.DataFrame(rows, columns=["file", "unit", "rig"])
    sheet.to_csv("takes/labels.csv", index=False)
    return sheet


def test_the_study_finds_the_rigs_offset_and_the_spread_of_takes(run, takes, model):
    wiperqc.save(model.with_limits([wiperqc.Limit("laeq_db", -60, -20)]))
    found = json.loads(run("gauge", "takes", "--json", "--table", "gauge.xlsx").stdout)
    figures = {each["figure"]: each for each in found["figures"]}
    level = figures["laeq_db"]
    assert (level["repeatability"], level["reproducibility"]) == pytest.approx((0.1, 0.71), abs=0.06)
    assert level["percent_tolerance"] == pytest.approx(600 * level["grr"] / 40) and figures["score"]["categories"] >= 5
    assert list(found["offsets_db"]["B"].values()) == pytest.approx([0.5] * 25, abs=0.06)
    assert found["agreement"] == {"same_rig": 1, "across_rigs": 1, "unanimous": 1, "kappa": 1}
    page = Path("gauge.html").read_text(encoding="utf-8")
    assert "&lt;A&gt;" in page and "<A>" not in page and wiperqc.load().id in page
    assert pd.read_excel("gauge.xlsx", "Takes", dtype=str).unit[0] == "000"


def test_verdicts_that_differ_between_rigs_are_counted(takes, model):
    level = wiperqc.measure("takes/0.wav").laeq_db
    agreement = wiperqc.gauge(
        "takes", model.with_limits([wiperqc.Limit("laeq_db", level - 0.5, level + 0.5)]), jobs=1
    ).agreement
    assert agreement.across_rigs < agreement.same_rig and agreement.unanimous < 1 and agreement.kappa < 1


def test_without_a_model_it_studies_the_measures_and_names_what_it_leaves_out(run, takes):
    shutil.copy("takes/0.wav", "takes/1.wav")
    shutil.copy("takes/0.wav", "takes/stray.wav")
    takes[:-2].to_csv("takes/labels.csv", index=False)
    done = run("gauge", "takes")
    assert "15 takes of 4 parts on 2 rigs." in done.stdout and "score" not in done.stdout
    assert all(cause in done.stderr for cause in ("no scores", "is a copy of", "gives it no unit", "Not every rig"))


@pytest.mark.parametrize(
    ("change", "message"),
    [(lambda sheet: sheet.drop(columns="unit"), "which part"), (lambda sheet: sheet[::2], "twice or more")],
)
def test_a_study_that_can_show_nothing_is_refused(run, takes, change, message):
    change(takes).to_csv("takes/labels.csv", index=False)
    done = run("gauge", "takes")
    assert done.exit_code == 1 and message in done.stderr and not Path("gauge.html").exists()
