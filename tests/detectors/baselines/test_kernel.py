"""OC-SVM, SVDD and S3SVDD."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from sklearn.preprocessing import StandardScaler
from sklearn.svm import OneClassSVM

from wiperqc.detectors import OCSVM, S3SVDD, SVDD
from wiperqc.labels import NORMAL, UNLABELED


def test_ocsvm_is_scikit_learns_on_z_scores(task):
    scale = StandardScaler().fit(task.rows).transform
    reference = OneClassSVM(nu=0.1, gamma=1 / 4, tol=1e-6).fit(scale(task.rows)).decision_function(scale(task.good))
    assert_allclose(OCSVM().fit(task.rows).decision_function(task.good), reference / (0.1 * 120), atol=1e-6)


@pytest.mark.parametrize("nu", [0.05, 0.3])
def test_svdd_has_the_boundary_of_the_ocsvm(task, nu):
    sphere, plane = (method(nu=nu).fit(task.rows).decision_function(task.good) for method in (SVDD, OCSVM))
    assert_allclose(sphere, 2 * plane, atol=1e-5)


def test_svdd_of_two_rows_is_centered_between_them():
    # The rows' z-scores are -1 and 1.
    detector = SVDD(gamma=0.25).fit([[0.0], [4.0]])
    assert detector.threshold_ == pytest.approx((1 - np.exp(-1)) / 2)
    assert detector.anomaly_score([[2.0]])[0] == pytest.approx(1 - 2 * np.exp(-0.25) + (1 + np.exp(-1)) / 2)


def test_s3svdd_is_svdd_without_its_graph_and_moves_with_it(task):
    svdd, without, with_graph = (
        detector.fit(task.rows, labels=task.labels).decision_function(task.good)
        for detector in (SVDD(), S3SVDD(graph_weight=0), S3SVDD())
    )
    assert_allclose(without, svdd, atol=1e-5)
    assert np.abs(with_graph - svdd).max() > 0.01


def test_unlabelled_rows_move_s3svdd_but_not_svdd(task):
    # Shuffling one column of the pool leaves the z-scores as they were.
    moved, pool = task.rows.copy(), task.labels == UNLABELED
    moved[pool, 0] = np.sort(moved[pool, 0])

    def change(method):
        before, after = (method().fit(rows, labels=task.labels).anomaly_score(task.good) for rows in (task.rows, moved))
        return np.abs(after - before).max()

    assert change(SVDD) < 1e-5
    assert change(S3SVDD) > 1e-3


def test_s3svdd_minimises_its_stated_objective():
    rows = StandardScaler().fit_transform(np.random.default_rng(0).normal(size=(20, 2)))
    kernel = np.exp(-0.5 * cdist(rows, rows, "sqeuclidean"))
    linked = (-kernel).argsort().argsort() <= 3
    edges = kernel * (linked | linked.T)

    def d2(a):
        return 1 - 2 * kernel[:, :8] @ a + a @ kernel[:8, :8] @ a

    def objective(a):
        return a @ kernel[:8, :8] @ a + 0.3 * (edges * (d2(a)[:, None] - d2(a)) ** 2).sum() / 2

    sums_to_one = {"type": "eq", "fun": lambda a: a.sum() - 1}
    best = minimize(objective, np.full(8, 1 / 8), bounds=[(0, 1 / (0.5 * 8))] * 8, constraints=sums_to_one, tol=1e-12)
    detector = S3SVDD(nu=0.5, k=3, graph_weight=0.3).fit(rows, labels=[NORMAL] * 8 + [UNLABELED] * 12)
    assert_allclose(detector.anomaly_score(rows), d2(best.x), atol=1e-4)


@pytest.mark.parametrize("method", [OCSVM, SVDD, S3SVDD])
def test_the_log_score_keeps_the_ranking_and_the_boundary(method):
    rows, new = np.random.default_rng(0).normal(size=(2, 60, 3))
    published, logarithmic = method().fit(rows), method().for_held_out_scores().fit(rows)
    assert (published.predict(new) == logarithmic.predict(new)).all()
    assert (published.anomaly_score(new).argsort() == logarithmic.anomaly_score(new).argsort()).all()
