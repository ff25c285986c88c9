import numpy as np
import pandas as pd
import pytest

import wiperqc
from tests.sounds import RATE, wiper
from tests.training.parts import rows_of, said
from wiperqc.labels import FAULTY, NORMAL, UNLABELED
from wiperqc.simulator import Variant


def inspect(samples, model, **conditions):
    return wiperqc.inspect(samples, model, sample_rate=RATE, **conditions)


@pytest.fixture(scope="module")
def loud_reversals():
    return rows_of((wiper(seed, fault="reversal", excess_db=10) for seed in range(200, 220)), FAULTY)


def test_the_same_seed_gives_the_same_model_and_another_does_not(table, model):
    assert wiperqc.train(table).id == model.id
    assert wiperqc.train(table, seed=1).threshold != model.threshold


def test_three_labelled_normals_train_on_an_estimate(good):
    model = wiperqc.train(good[:3])
    assert "an estimate from 3 held-out" in said(model)
    assert "to measure it takes 19 different parts" in said(model)
    assert inspect(wiper(1), model).verdict == "pass"


def test_enough_labelled_normals_set_the_threshold_alone_unless_they_are_takes_of_a_few_parts(good):
    assert "measured on 30 held-out good parts" in said(wiperqc.train(good))
    assert "there are 10" in said(wiperqc.train(good.assign(unit=[f"part {row // 3}" for row in range(30)])))


def test_labelled_faults_are_counted_as_missed_or_caught(good, loud_reversals):
    model = wiperqc.train(pd.concat([good[:-1], loud_reversals[:4], good[-1:].assign(label=FAULTY)]))
    assert "misses 1 of the 5 labelled faults" in said(model)


def test_a_faulty_recording_labelled_normal_is_pointed_out_and_not_trusted(good):
    slip = rows_of([wiper(300, fault="chatter", excess_db=20)], NORMAL).assign(file="slip.wav")
    model = wiperqc.train(pd.concat([good, slip]))
    assert "check them: slip.wav" in said(model)
    assert inspect(wiper(301, fault="chatter", excess_db=12), model).verdict != "pass"


def test_a_half_faulty_pool_is_reported_and_does_not_loosen_the_threshold(good, loud_reversals):
    model = wiperqc.train(pd.concat([good[:6], pd.concat([good[10:], loud_reversals]).assign(label=UNLABELED)]))
    assert "The pool disagrees with the labelled normals" in said(model)
    assert {suspect.file for suspect in model.summary.suspects} >= set(loud_reversals.file)
    assert all(inspect(wiper(seed, fault="reversal", excess_db=10), model).verdict != "pass" for seed in range(5))


def test_the_false_alarm_rate_changes_as_if_trained_with_it(table, model):
    adjusted, trained = model.with_false_alarm_rate(0.2), wiperqc.train(table, false_alarm_rate=0.2)
    assert adjusted.threshold == trained.threshold < model.threshold < model.fail_threshold


def test_a_column_of_the_sheet_joins_the_features(good):
    current = np.random.default_rng(0).normal(3, 0.1, len(good))
    model = wiperqc.train(good.assign(sheet_motor_current=current), with_columns=["Motor current"])
    assert inspect(wiper(1), model, values={"motor current": 3.05}).verdict == "pass"
    assert inspect(wiper(1), model, values={"motor current": 4.5}).verdict != "pass"
    with pytest.raises(wiperqc.WiperQCError, match="also needs motor_current"):
        inspect(wiper(1), model)


class TestGroups:
    FAST = Variant(cycles_per_minute=65, wet=False)

    @pytest.fixture(scope="class")
    @classmethod
    def both(cls, good):
        fast = rows_of((wiper(seed, variant=cls.FAST) for seed in range(400, 406)), NORMAL)
        return pd.concat([good.assign(group="slow"), fast.assign(group="fast", file="fast " + fast.file)])

    def test_neighbours_stay_within_the_group_and_a_rare_one_passes(self, both):
        model = wiperqc.train(both)
        results = [inspect(wiper(seed, variant=self.FAST), model, group="Fast") for seed in range(10)]
        assert sum(result.verdict == "pass" for result in results) >= 8
        assert all(neighbor.file.startswith("fast") for result in results for neighbor in result.neighbors)
        assert inspect(wiper(1, variant=self.FAST), model, group="slow").verdict != "pass"
        assert inspect(wiper(1, variant=self.FAST), model, group="auto").group == "fast"
        with pytest.raises(wiperqc.WiperQCError, match="needs the group; give --group with one of fast, slow or auto"):
            inspect(wiper(1), model)

    def test_both_kinds_pass_without_the_column(self, both):
        model = wiperqc.train(both.drop(columns="group"))
        for variant in (Variant(), self.FAST):
            assert sum(inspect(wiper(seed, variant=variant), model).verdict == "pass" for seed in range(10)) >= 8


class TestLength:
    @pytest.mark.parametrize("seconds", [2, 7, 16])
    def test_good_parts_pass_and_recurring_faults_do_not(self, model, seconds):
        assert sum(inspect(wiper(seed, seconds=seconds), model).verdict == "pass" for seed in range(12)) >= 10
        faults = (wiper(seed, seconds=seconds, fault="reversal", excess_db=11) for seed in range(4))
        assert all(inspect(samples, model).verdict in ("review", "fail") for samples in faults)

    def test_one_event_is_not_averaged_away(self, model):
        faults = (wiper(seed, seconds=16, fault="chatter", excess_db=12, once=True) for seed in range(4))
        assert all(inspect(samples, model).verdict in ("review", "fail") for samples in faults)

    def test_less_than_a_cycle_is_invalid(self, model):
        result = inspect(wiper(1)[:RATE], model)
        assert result.verdict == "invalid"
        assert "cycle" in result.reason

    def test_training_recordings_may_differ_in_length(self):
        model = wiperqc.train(rows_of((wiper(seed, seconds=2.5 + seed % 6) for seed in range(500, 530)), NORMAL))
        assert sum(inspect(wiper(seed, seconds=2.5 + seed % 6), model).verdict == "pass" for seed in range(12)) >= 10
        assert inspect(wiper(1, fault="reversal", excess_db=11), model).verdict != "pass"
