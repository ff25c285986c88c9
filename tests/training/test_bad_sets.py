"""Bad training sets must not let faults pass. Every test uses the shipped settings."""

import numpy as np
import pandas as pd
import pytest

import wiperqc
from tests.sounds import RATE, SECONDS, wiper
from tests.training.parts import flagged, rows_of, said, share_flagged
from wiperqc.labels import NORMAL, UNLABELED


@pytest.mark.parametrize("first", [100, 110, 120])
@pytest.mark.parametrize("count", [3, 4, 6])
def test_a_model_from_very_few_parts_passes_no_gross_fault(good, first, count):
    model = wiperqc.train(good[first - 100 :][:count])
    noise = np.random.default_rng(first).normal(0, wiper(0).std(), round(SECONDS * RATE))
    sounds = [noise, *(wiper(first + 500, fault=fault, excess_db=30) for fault in ("whine", "chatter", "reversal"))]
    assert flagged(model, sounds) == len(sounds)


@pytest.mark.parametrize(("fault", "slips"), [("reversal", 3), ("whine", 2), ("squeal", 3)])
@pytest.mark.parametrize("rate", [0.05, 0.02])
def test_faults_that_are_labelled_normal_vouch_for_nothing(good, fault, slips, rate):
    wrong = rows_of((wiper(300 + seed, fault=fault, excess_db=12) for seed in range(slips)), NORMAL, "slip")
    model = wiperqc.train(pd.concat([good, wrong]), false_alarm_rate=rate)
    assert flagged(model, (wiper(400 + seed, fault=fault, excess_db=12) for seed in range(10))) >= 9
    assert {suspect.file for suspect in model.summary.suspects} >= set(wrong.file)
    assert "parts like them will be flagged" in said(model)


def test_five_wrong_labels_among_thirty_five_still_let_few_such_faults_pass(good):
    wrong = rows_of((wiper(300 + seed, fault="reversal", excess_db=12) for seed in range(5)), NORMAL, "slip")
    model = wiperqc.train(pd.concat([good, wrong]))
    assert flagged(model, (wiper(400 + seed, fault="reversal", excess_db=12) for seed in range(10))) >= 9


def test_labels_that_look_faulty_count_in_the_rate_that_is_printed(good):
    wrong = rows_of((wiper(300 + seed, fault="chatter", excess_db=15) for seed in range(4)), NORMAL, "slip")
    assert "5% asked; expect 11%" in said(wiperqc.train(pd.concat([good, wrong])))


@pytest.mark.parametrize("noise", [0, 0.3], ids=["copies", "takes"])
def test_one_fault_many_times_in_the_pool_does_not_outvote_the_labels(good, noise):
    rng, fault = np.random.default_rng(0), wiper(300, fault="chatter", excess_db=12)
    takes = (fault + rng.normal(0, noise * fault.std() / 10, len(fault)) for _ in range(80))
    model = wiperqc.train(pd.concat([good[:20], rows_of(takes, UNLABELED)]))
    assert flagged(model, map(wiper, range(20))) <= 3
    assert flagged(model, [fault, wiper(301, fault="chatter", excess_db=12)]) == 2


def rounded(seed, spread, count=60):
    rng = np.random.default_rng(seed)
    values = {"current": rng.normal(3, spread / 10, count).round(1), "cpm": rng.normal(45, spread, count).round()}
    return pd.DataFrame(values).assign(label=NORMAL)


@pytest.mark.parametrize("spread", [0.25, 0.4, 0.7])
@pytest.mark.parametrize("seed", range(3))
def test_a_rounded_table_passes_its_usual_rows_and_no_far_one(seed, spread):
    model = wiperqc.train(rounded(seed, spread))
    results = wiperqc.inspect_all(pd.DataFrame({"current": [3, 4, 9, 3], "cpm": [45, 45, 45, 60]}), model)
    assert [result.verdict == "pass" for result in results] == [True, False, False, False]
    assert share_flagged(model, rounded(99, spread, 400)) < 0.12


def test_a_column_that_never_varied_in_training_flags_a_change():
    table = pd.DataFrame({"volts": 0.003, "rpm": np.random.default_rng(0).normal(2800, 40, 50), "label": NORMAL})
    results = wiperqc.inspect_all(pd.DataFrame({"volts": [0.003, 0.009], "rpm": 2800}), wiperqc.train(table))
    assert [result.verdict == "pass" for result in results] == [True, False]


@pytest.mark.parametrize("labels", [{}, {"label": NORMAL}])
def test_a_constant_table_gets_one_line(run, labels):
    pd.DataFrame({"current": [3.0] * 40, "cpm": 45, **labels}).to_csv("t.csv", index=False)
    result = run("train", "t.csv")
    assert (result.exit_code, result.stderr.count("\n")) == (1, 1)
    assert "same values" in result.stderr


def numbered(first, name, numbers):
    values = np.random.default_rng(first).normal(size=(100, 3))
    return pd.DataFrame(values, columns=list("abc")).assign(**{name: first + numbers, "label": NORMAL})


@pytest.mark.parametrize(
    ("name", "numbers"),
    [
        ("Serial No.", np.arange(100) // 2),
        ("teil", np.arange(100) * 37),
        ("teil", np.random.default_rng(0).permutation(100)),
    ],
)
def test_serial_numbers_are_no_feature_and_train_says_so(name, numbers):
    model = wiperqc.train(numbered(1000, name, numbers))
    assert model.columns == ["a", "b", "c"]
    assert "It uses 3 column(s): a, b, c. Not used, as they seem to name or count the rows" in said(model)
    assert share_flagged(model, numbered(9000, name, numbers)) < 0.12


def test_whole_measurements_stay_and_a_column_that_looks_like_a_count_can_be_asked_for():
    rpm = np.random.default_rng(0).normal(0, 400, 100).round()
    assert "rpm" in wiperqc.train(numbered(2800, "rpm", rpm)).columns
    assert "hours" in wiperqc.train(numbered(0, "hours", np.arange(100)), with_columns=["Hours"]).columns


def test_a_row_with_a_missing_value_never_passes():
    model = wiperqc.train(rounded(0, 0.5))
    usual, far = wiperqc.inspect_all(pd.DataFrame({"current": np.nan, "cpm": [45, 70]}), model)
    assert (usual.verdict, usual.reason) == ("invalid", "Its value for current is missing; measure it again.")
    assert far.verdict == "fail"
