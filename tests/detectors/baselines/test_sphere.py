"""Deep SVDD, its soft boundary and Deep SAD."""

import numpy as np
import pytest
import torch
from numpy.testing import assert_array_equal

from wiperqc.detectors import DeepSAD, DeepSVDD, SoftDeepSVDD
from wiperqc.detectors.baselines.deep_sad import deep_sad_loss
from wiperqc.detectors.baselines.deep_svdd_soft import soft_boundary_loss
from wiperqc.labels import FAULTY, NORMAL, UNLABELED

D2 = torch.tensor([1.0, 2.0, 4.0])


def test_deep_svdd_shrinks_distances_to_a_center_that_stays_off_the_origin(task):
    untrained, trained = (DeepSVDD(epochs=epochs, batch_size=16).fit(task.good) for epochs in (0, 10))
    assert trained.anomaly_score(task.good).mean() < untrained.anomaly_score(task.good).mean() / 2
    assert_array_equal(trained.center_, untrained.center_)
    assert np.abs(trained.center_).min() >= np.float32(0.1)


def test_without_biases_the_mean_row_stays_at_the_origin(task):
    detector = DeepSVDD(epochs=5).fit(task.good)
    assert detector.anomaly_score([task.good.mean(axis=0)])[0] == pytest.approx((detector.center_**2).sum())


def test_soft_boundary_loss_on_a_worked_case():
    assert soft_boundary_loss(D2, r2=1.5, nu=0.25).item() == pytest.approx(1.5 + (0.5 + 2.5) / 3 / 0.25)


def test_the_soft_boundary_leaves_a_share_nu_outside(task):
    assert np.mean(SoftDeepSVDD(nu=0.2, epochs=15).fit_predict(task.good) == -1) == 0.2


def test_the_soft_boundary_is_the_hard_one_until_its_warm_up_ends(task):
    hard = DeepSVDD(epochs=20).fit(task.good).anomaly_score(task.good)
    warming, warmed = (SoftDeepSVDD(epochs=20, warm_up=n).fit(task.good).anomaly_score(task.good) for n in (20, 5))
    assert warming == pytest.approx(hard, rel=1e-2)
    assert warmed.mean() > 1.05 * hard.mean()


def test_deep_sad_loss_on_a_worked_case():
    normal, faulty = torch.tensor([False, True, False]), torch.tensor([False, False, True])
    assert deep_sad_loss(D2, normal, faulty, eta=3).item() == pytest.approx((1 + 3 * 2 + 3 / 4) / 3)


def test_deep_sad_pushes_away_what_is_labelled_faulty(task):
    hidden = np.where(task.labels == FAULTY, UNLABELED, task.labels)
    told, untold = (DeepSAD(epochs=30).fit(task.rows, labels=labels) for labels in (task.labels, hidden))
    assert told.anomaly_score(task.bad).mean() > 5 * untold.anomaly_score(task.bad).mean()


@pytest.mark.parametrize("label", [NORMAL, UNLABELED])
def test_deep_sad_takes_its_threshold_from_the_rows_it_has(task, label):
    predictions = DeepSAD(epochs=1, quantile=0.9).fit_predict(task.good, labels=[label] * 50)
    assert np.mean(predictions == -1) == 0.1
