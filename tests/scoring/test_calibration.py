import numpy as np
import pytest
from scipy.stats import norm

from wiperqc.labels import FAULTY, NORMAL, UNLABELED
from wiperqc.scoring.calibration import calibrate


def calibration_of(scores, normal, units=None, suspect=None):
    labels = np.where(np.arange(len(scores)) < normal, NORMAL, UNLABELED)
    suspect = np.zeros(len(scores), bool) if suspect is None else suspect
    return calibrate(np.asarray(scores, float), labels, suspect, np.arange(len(scores)) if units is None else units)


def test_with_enough_labels_the_pool_has_no_say():
    scores = np.random.default_rng(0).normal(size=60)
    assert calibration_of(scores, 19).threshold(0.05) == pytest.approx(
        calibration_of(scores[:19], 19).threshold(0.05), abs=0.05
    )
    assert calibration_of(scores, 18).threshold(0.05) == calibration_of(scores, 5).threshold(0.05)


def test_the_threshold_of_evenly_spread_scores_is_their_quantile():
    assert calibration_of(np.linspace(0, 1, 1000), 1000).threshold(0.05) == pytest.approx(0.95, abs=0.002)


def test_takes_of_one_part_count_once():
    scores = np.linspace(0, 1, 40)
    often = calibration_of(np.r_[scores, np.zeros(99)], 139, units=np.r_[0:40, np.zeros(99, int)])
    assert often.threshold(0.05) == pytest.approx(calibration_of(scores, 40).threshold(0.05))
    assert not calibration_of(scores, 40, units=np.arange(40) // 4).rests_on_labels


def test_faults_and_the_pools_suspects_do_not_set_the_threshold():
    scores, labels = np.r_[np.linspace(0, 1, 30), 50, 60], np.repeat([NORMAL, UNLABELED, FAULTY], [5, 26, 1])
    assert calibrate(scores, labels, scores == 50, np.arange(32)).threshold(0.05) < 1.2


def test_labels_that_look_faulty_keep_their_rank_and_only_a_wide_tail_keeps_its_scores():
    scores, labels = np.r_[np.linspace(0, 1, 188), np.linspace(5, 9, 12)], np.full(200, NORMAL)
    slips, tail = (calibrate(scores, labels, scores > 4, np.arange(200), wide) for wide in (False, True))
    assert 0.99 < slips.threshold(0.05) == tail.threshold(0.05) <= 1
    assert slips.threshold(0.01) < 1.01 and 8 < tail.threshold(0.01) < 9
    assert [each.expected_rate(0.01)[0] for each in (slips, tail)] == pytest.approx([0.06, 0.01], abs=0.006)


@pytest.mark.parametrize(("normal", "pool"), [(3, 0), (8, 0), (4, 10), (5, 60), (19, 0), (100, 0)])
def test_the_rate_holds_on_average(normal, pool):
    rng = np.random.default_rng(0)
    thresholds = [calibration_of(rng.normal(size=normal + pool), normal).threshold(0.05) for _ in range(400)]
    assert 0.03 < norm.sf(thresholds).mean() < 0.065


@pytest.mark.parametrize(("normal", "pool"), [(4, 0), (5, 40), (30, 40)])
def test_a_lower_rate_never_lowers_the_threshold(normal, pool):
    for seed in range(20):
        calibration = calibration_of(np.random.default_rng(seed).normal(size=normal + pool), normal)
        thresholds = [calibration.threshold(rate) for rate in (0.5, 0.3, 0.2, 0.15, 0.1, 0.05, 0.03, 0.01, 1e-3, 1e-5)]
        assert thresholds == sorted(thresholds)
