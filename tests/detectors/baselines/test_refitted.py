"""kNN, LOF and the isolation forest."""

import numpy as np
import pytest

from wiperqc.detectors import KNN, LOF, IForest
from wiperqc.errors import WiperQCError
from wiperqc.labels import UNLABELED

ROWS = np.array([[0.0], [1.0], [3.0]])


def test_knn_is_the_distance_to_the_kth_neighbor_in_z_scores():
    detector = KNN(k=2, quantile=0).fit(ROWS, labels=[UNLABELED] * 3)
    assert detector.anomaly_score([[7.0]])[0] == pytest.approx(6 / ROWS.std())
    assert detector.threshold_ == pytest.approx(2 / ROWS.std())


def test_lof_on_a_worked_case():
    # The row at 7 reaches its neighbour at 3 in 4, and that one reaches its own in 2.
    detector = LOF(k=1).fit(ROWS)
    assert detector.anomaly_score([[7.0]])[0] == pytest.approx(4 / 2)
    assert detector.threshold_ == 1.5


def test_iforest_scores_a_row_that_one_cut_isolates():
    # A path of 1, against the 2 (ln 9 + 0.5772) - 2 * 9 / 10 expected among ten rows.
    detector = IForest().fit([[0.0]] * 9 + [[1.0]])
    assert detector.anomaly_score([[1.0]])[0] == pytest.approx(2 ** (-1 / (2 * (np.log(9) + np.euler_gamma) - 1.8)))
    assert detector.threshold_ == 0.5


def test_a_model_that_refits_differently_is_refused(task):
    state = IForest(trees=3).fit(task.rows).state()
    with pytest.raises(WiperQCError, match="train the model again"):
        IForest(trees=3).restore(state | {"seed_": state["seed_"] + 1})
