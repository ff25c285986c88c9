"""On a feature table, the estimator is the detector that `train` ships."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import wiperqc
from tests.sounds import RATE, wiper
from wiperqc.detectors import GarDSVDD

SOUNDS = [wiper(1), wiper(2, fault="chatter", excess_db=12)]


@pytest.fixture(scope="module")
def new():
    return wiperqc.extract(SOUNDS, sample_rate=RATE).table


def scores(model, **conditions):
    return [wiperqc.inspect(sound, model, sample_rate=RATE, **conditions).score for sound in SOUNDS]


def test_it_has_the_scores_and_the_threshold_of_the_model(table, model, new):
    detector = GarDSVDD().fit(table)
    assert_allclose(detector.anomaly_score(new), scores(model), atol=1e-4)
    assert detector.threshold_ == model.threshold
    assert detector.predict(new).tolist() == [1, -1]
    assert_allclose(GarDSVDD().restore(detector.state()).anomaly_score(new), detector.anomaly_score(new))


def test_it_knows_the_tables_groups(table, new):
    table = table.assign(group=np.where(np.arange(len(table)) % 2, "Wet", "Dry"))
    detector, model = GarDSVDD(epochs=0).fit(table), wiperqc.train(table, hyperparameters={"epochs": 0})
    assert_allclose(detector.anomaly_score(new.assign(group="wet")), scores(model, group="wet"), atol=1e-4)
    assert_allclose(detector.anomaly_score(new), scores(model, group="auto"), atol=1e-4)


def test_the_descriptor_columns_alone_still_give_all_views(table, model):
    detector = GarDSVDD(epochs=0).fit(table[model.columns], labels=table.label)
    assert detector.scorer_.names == model.scorer.names
