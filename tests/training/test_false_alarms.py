"""The threshold is neither loose nor timid. Every test uses the shipped settings."""

import numpy as np
import pandas as pd
import pytest

import wiperqc
from tests.sounds import RATE, wiper
from tests.training.parts import said, scores_of, share_flagged
from wiperqc.labels import NORMAL


def parts(rng, count, spread=1.0, shift=0.0, width=12):
    values = rng.normal(size=(count, width)) * np.reshape(spread, (-1, 1)) + shift
    return pd.DataFrame(values).add_prefix("x").assign(label=NORMAL)


def over_seeds(experiment, seeds=8):
    return np.mean([experiment(np.random.default_rng(seed)) for seed in range(seeds)], axis=0)


def test_thirty_good_parts_give_about_the_rate_asked_for_and_catch_what_that_allows():
    def experiment(rng):
        model, good, faulty = wiperqc.train(parts(rng, 30)), parts(rng, 1000), parts(rng, 1000, shift=1.4)
        good_scores, faulty_scores = scores_of(model, good), scores_of(model, faulty)
        possible = np.mean(faulty_scores > np.quantile(good_scores, 0.95))
        return share_flagged(model, good), share_flagged(model, faulty), possible

    false_alarms, caught, possible = over_seeds(experiment, 12)
    assert 0.03 < false_alarms < 0.07
    assert caught > possible - 0.08


@pytest.mark.parametrize(("width", "most"), [(1, 0.11), (2, 0.09)])
def test_the_tail_of_a_narrow_table_is_not_taken_for_faults(width, most):
    def experiment(rng):
        table = pd.concat([parts(rng, 15, width=width), parts(rng, 200, width=width).assign(label="")])
        return share_flagged(wiperqc.train(table), parts(rng, 1000, width=width))

    assert over_seeds(experiment) < most


def test_one_high_score_among_thirty_does_not_set_the_threshold():
    def experiment(rng):
        table, faulty = parts(rng, 30, np.r_[1.9, np.ones(29)]), parts(rng, 500, shift=1.6)
        return share_flagged(wiperqc.train(table), faulty)

    assert over_seeds(experiment) > 0.8


def test_the_seed_hardly_moves_the_share_caught(good):
    faults = [wiper(seed, fault="tick", excess_db=3) for seed in range(600, 660)]
    new = wiperqc.extract(faults, sample_rate=RATE).table
    caught = [share_flagged(wiperqc.train(good, seed=seed), new) for seed in range(4)]
    assert 0.2 < np.mean(caught) < 0.98
    assert np.ptp(caught) <= 0.05


@pytest.mark.parametrize("width", [4, 40])
def test_good_parts_with_a_wide_tail_get_the_low_rate_that_was_asked_for(width):
    def draw(rng, count):
        return parts(rng, count, np.where(np.arange(count) < 0.06 * count, 2.5, 1), width=width)

    def experiment(rng):
        return share_flagged(wiperqc.train(draw(rng, 200), false_alarm_rate=0.01), draw(rng, 3000))

    assert over_seeds(experiment) < 0.025


def test_a_small_group_with_a_wider_spread_gets_the_same_rate():
    def wide(rng, count):
        return parts(rng, count, rng.uniform(1, 3, count), 5).assign(group="wide")

    def experiment(rng):
        model = wiperqc.train(pd.concat([parts(rng, 160).assign(group="tight"), wide(rng, 40)]))
        return share_flagged(model, wide(rng, 1000), 1), share_flagged(model, parts(rng, 1000), 0)

    assert over_seeds(experiment) == pytest.approx([0.05, 0.05], abs=0.03)


@pytest.mark.parametrize("noise", [0, 0.3], ids=["copies", "takes"])
def test_a_part_that_was_recorded_a_hundred_times_counts_once(noise):
    def experiment(rng):
        table, new = parts(rng, 100).assign(unit=[f"part {row}" for row in range(100)]), parts(rng, 2000)
        takes = parts(rng, 99, noise, table.iloc[0, :12].to_numpy(float)).assign(unit="part 0" if noise else "")
        return [share_flagged(wiperqc.train(each), new) for each in (table, pd.concat([table, takes]))]

    once, often = over_seeds(experiment, 4)
    assert often == pytest.approx(once, abs=0.005)


def test_a_network_gets_its_threshold_from_the_very_networks_that_are_saved():
    rng = np.random.default_rng(0)
    table, new = parts(rng, 100), parts(rng, 1000)
    models = [wiperqc.train(table, method="deep-sad", seed=seed) for seed in range(6)]
    assert max(share_flagged(model, new) for model in models) < 0.1
    rows, model = table[models[0].columns].to_numpy(), models[0]
    by_network = np.array([detector.anomaly_score(rows) for detector in model.baseline.detectors])
    assert np.isclose(by_network, model.references.scores).any(axis=0).all()


def test_train_promises_no_guarantee_and_says_what_the_suspects_would_cost(model):
    assert "guarantee" not in said(model)
    assert f"If the {model.summary.suspect_count} unlabeled that look faulty are good too, expect 1" in said(model)
