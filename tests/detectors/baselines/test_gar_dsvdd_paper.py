import numpy as np
import pytest
from numpy.testing import assert_allclose

from wiperqc.detectors import GarDSVDDPaper
from wiperqc.detectors.baselines import gar_dsvdd_paper
from wiperqc.labels import FAULTY, NORMAL, UNLABELED
from wiperqc.scoring.neighbors import nearest_others


def fit(task, epochs=15, **hyperparameters):
    return GarDSVDDPaper(epochs=epochs, **hyperparameters).fit(task.rows, labels=task.labels)


@pytest.mark.parametrize("batch_size", [2048, 32])
def test_training_draws_the_rows_to_the_center(task, batch_size):
    untrained, trained = fit(task, epochs=0), fit(task, batch_size=batch_size)
    assert trained.anomaly_score(task.good).mean() < untrained.anomaly_score(task.good).mean() / 2
    assert not np.allclose(trained.center_, untrained.center_)


@pytest.mark.parametrize("batch_size", [2048, 32])
def test_the_graph_term_evens_out_the_scores_of_neighbors(task, batch_size):
    def roughness(lambda_u):
        detector = fit(task, lambda_u=lambda_u, lambda_cp=0, batch_size=batch_size)
        d2 = detector.anomaly_score(task.rows[detector.fitted_rows_])
        return np.mean((d2[:, None] - d2[nearest_others(detector.latents_, 3).indices]) ** 2)

    assert roughness(1e4) < roughness(0)


def test_the_center_pull_acts_on_unlabelled_rows(task):
    pool = np.where(task.labels == FAULTY, UNLABELED, NORMAL)
    pulled, free = (GarDSVDDPaper(epochs=15, lambda_u=0, lambda_cp=w).fit(task.rows, labels=pool) for w in (1000, 0))
    assert pulled.anomaly_score(task.bad).mean() < free.anomaly_score(task.bad).mean() / 2


def test_the_threshold_is_a_quantile_of_the_labelled_normals(task):
    detector = fit(task, epochs=7, quantile=0.9)
    assert detector.threshold_ == pytest.approx(
        np.quantile(detector.anomaly_score(task.rows[task.labels == NORMAL]), 0.9)
    )


def test_the_graph_is_rebuilt_periodically_and_at_the_end(task, monkeypatch):
    graphs = []
    monkeypatch.setattr(gar_dsvdd_paper, "nearest_others", lambda z, k: graphs.append(z) or nearest_others(z, k))
    fit(task, epochs=12, refresh_every=5)
    assert len({latents.tobytes() for latents in graphs}) == len(graphs) == len([0, 5, 10, 12])


def test_a_batch_unites_cached_edges_with_those_within_it(task):
    detector = fit(task, epochs=0)
    cached, batch = nearest_others(detector.latents_, 3).indices, np.arange(0, 115, 2)
    within = batch[nearest_others(detector.latents_[batch], 3).indices]
    members, edges, weights = detector._batch_graph(batch, cached)
    assert members[: len(batch)].tolist() == batch.tolist()
    assert_allclose(weights.sum(axis=1), 1)
    for position, row in enumerate(batch):
        targets = members[edges[position, weights[position] > 0]]
        assert sorted(targets) == sorted({*cached[row], *within[position]})


def test_attention_names_rows_as_they_were_given_to_fit(task):
    neighbors, attention = fit(task).attend(task.rows[[10, 100]])
    assert neighbors.indices[:, 0].tolist() == [10, 100]
    assert_allclose(neighbors.distances[:, 0], 0, atol=1e-9)
    assert FAULTY not in task.labels[neighbors.indices]
    assert attention.head_weights.shape == (2, 3, 8)
    assert_allclose(attention.weights.sum(axis=1), 1)
