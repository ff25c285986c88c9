import numpy as np
from numpy.testing import assert_allclose

from wiperqc.detectors import KMeansDistance

ROWS = np.array([[0.0], [2.0], [10.0], [12.0]])


def test_the_score_is_the_distance_to_the_nearest_center():
    assert_allclose(KMeansDistance(k=2).fit(ROWS).anomaly_score([[4.0], [16.0]]), np.array([3, 5]) / ROWS.std())


def test_few_rows_do_not_each_get_a_center():
    assert_allclose(KMeansDistance(k=8).fit(ROWS).threshold_, 1 / ROWS.std())
