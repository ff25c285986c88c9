"""What labelled faults do for a model."""

import numpy as np
import pandas as pd
import pytest

import wiperqc
from tests.sounds import RATE, wiper
from tests.training.parts import rows_of, said, scores_of, share_flagged


def faults(kind, excess_db, seeds):
    return rows_of((wiper(seed, fault=kind, excess_db=excess_db) for seed in seeds), "faulty", kind).assign(fault=kind)


def trained(*tables, **options):
    return wiperqc.train(pd.concat(tables, ignore_index=True), **options)


def measured(count, label, seed, **shifts):
    table = pd.DataFrame(np.random.default_rng(seed).normal(size=(count, 12)), columns=list("abcdefghijkl"))
    return table.assign(**{name: table[name] + shift for name, shift in shifts.items()}, label=label)


@pytest.fixture(scope="module")
def loud():
    return [faults(kind, 12, range(400 + 10 * n, 405 + 10 * n)) for n, kind in enumerate(["squeal", "chatter"])]


@pytest.fixture(scope="module")
def named(good, loud):
    return trained(good, *loud)


def test_eight_examples_halve_the_misses_and_other_faults_are_still_caught():
    good, shown, other = measured(100, "normal", 0), measured(500, "", 1, a=3.5), measured(500, "", 2, k=-7)
    before, after = trained(good), trained(good, measured(8, "faulty", 3, a=3.5))
    assert 1 - share_flagged(after, shown) < (1 - share_flagged(before, shown)) / 2
    assert share_flagged(after, other) >= share_flagged(before, other) - 0.05
    assert share_flagged(after, measured(2000, "", 4)) < 0.09


@pytest.mark.parametrize("right", [0, 8])
def test_one_wrong_label_changes_little_and_is_named(right):
    known = measured(15, "normal", 0), measured(100, "unlabeled", 5), measured(right, "faulty", 3, a=4)
    before, after = trained(*known), trained(*known, measured(1, "faulty", 6).assign(file="slip"))
    for new in measured(1000, "", 1, a=4), measured(1000, "", 4):
        assert share_flagged(after, new) == pytest.approx(share_flagged(before, new), abs=0.04)
    assert "slip" in said(after).split("labelled faults: ")[1].split(".")[0]


def test_labelled_faults_show_where_mild_ones_hide_in_the_pool():
    known = measured(8, "normal", 0), measured(90, "unlabeled", 5), measured(15, "unlabeled", 7, a=4.5)
    before, after = trained(*known), trained(*known, measured(8, "faulty", 3, a=4.5))
    assert after.references.good[98:113].sum() <= before.references.good[98:113].sum() - 4


def test_training_pushes_labelled_faults_out_of_the_sphere():
    def lead(push):
        view = trained(good, shown, hyperparameters={"lambda_f": push}).scorer.views[0]
        latents = (view.encoder(each.iloc[:, :12].to_numpy(), np.zeros(len(each), int)) for each in (shown, good))
        return np.divide(*(np.square(each).sum(axis=1).mean() for each in latents))

    good, shown = measured(60, "normal", 0), measured(8, "faulty", 3, a=3)
    assert lead(20) > 1.05 * lead(0)


def test_a_labelled_faults_held_out_score_is_that_of_a_model_without_it():
    good, shown = measured(80, "normal", 0), measured(8, "faulty", 3, a=4)
    quick = {"hyperparameters": {"epochs": 0}}
    without = [scores_of(trained(good, shown.drop(row), **quick), shown.loc[[row]])[0] for row in shown.index]
    assert trained(good, shown, **quick).summary.fault_scores == pytest.approx(without, abs=0.5)


def test_a_flagged_part_gets_the_plants_name_or_none(named):
    def resembles(**fault):
        return wiperqc.inspect(wiper(500, **fault), named, sample_rate=RATE).to_dict()["resembles"]

    for kind in "squeal", "chatter":
        like = resembles(fault=kind, excess_db=15)
        assert like["fault"] == kind and like["file"].startswith(kind)
    assert resembles(fault="reversal", excess_db=15) is None and resembles() is None
    assert "It can name: chatter (5), squeal (5)." in said(named)


@pytest.mark.parametrize("method", ["gar-dsvdd", "knn"])
def test_a_tables_faults_are_named_by_any_method_and_after_saving(method, tmp_path):
    shown = measured(5, "faulty", 1, a=12).assign(fault="Drag"), measured(5, "faulty", 2, b=12).assign(fault="stall")
    wiperqc.save(trained(measured(60, "normal", 0), *shown, method=method), tmp_path / "model.wiperqc")
    new = pd.concat([measured(1, "", 3, **{column: 14}) for column in "abc"])
    results = wiperqc.inspect_all(new, wiperqc.load(tmp_path / "model.wiperqc"))
    assert [each.resembles and each.resembles.fault for each in results] == ["Drag", "stall", None]


def test_a_fault_with_no_name_is_still_pointed_to():
    model = trained(measured(60, "normal", 0), measured(1, "faulty", 1, a=15).assign(file="seized"))
    (result,) = wiperqc.inspect_all(measured(1, "", 3, a=15), model)
    assert result.resembles.fault is None and result.likeness == "It is like the faulty seized."
