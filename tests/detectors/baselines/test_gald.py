import numpy as np
import pytest
from numpy.testing import assert_allclose

from wiperqc.detectors import GALD
from wiperqc.detectors.baselines.gald import anomaly_factors
from wiperqc.errors import WiperQCError

GENERATED = np.array([[0.0], [1.0], [3.0]])


def test_anomaly_factor_on_a_worked_case():
    # At k 2 the generated points have LSD 1/4, 1/3 and 1/5; the row at 7 has 1/10, and that at 0.25 has 1.
    factors = anomaly_factors(np.array([[7.0], [0.25]]), GENERATED, [1, 2])
    assert_allclose(factors, [[(1 / 2) / (1 / 4), (1 / 5 + 1 / 3) / 2 * 10], [1 / 4, (1 / 4 + 1 / 3) / 2]])


def test_coinciding_points_give_finite_factors():
    assert np.isfinite(anomaly_factors(GENERATED, np.zeros((3, 1)), [1, 9])).all()


def test_the_generator_spreads_over_the_rows():
    rows = np.random.default_rng(0).beta([2, 10], [10, 2], size=(200, 2))
    detector = GALD(epochs=100).fit(rows)
    assert (detector.generated_.std(axis=0) * detector.scale_ > rows.std(axis=0) / 2).all()
    assert_allclose(detector.shift_, rows.min(axis=0))
    assert_allclose(
        (detector.generated_ * detector.scale_ + detector.shift_).mean(axis=0), rows.mean(axis=0), atol=0.06
    )


def test_a_sweep_over_k_equals_fitting_with_each(task):
    swept = GALD(epochs=1).fit(task.rows).anomaly_scores_by_k(task.good, [1, 30])
    for k, scores in zip([1, 30], swept.T, strict=True):
        assert_allclose(scores, GALD(epochs=1, k=k).fit(task.rows).anomaly_score(task.good))


def test_a_sweep_refuses_k_of_zero(task):
    with pytest.raises(WiperQCError, match="each k"):
        GALD(epochs=0).fit(task.rows).anomaly_scores_by_k(task.good, range(3))
