import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.sounds import RATE, wiper
from wiperqc.acoustics.levels import HOP
from wiperqc.features.banks import filter_banks
from wiperqc.features.catalog import FEATURE_COLUMNS, feature_values, with_gain
from wiperqc.features.description import describe, excerpt


def features(samples):
    return feature_values(describe(samples, RATE, filter_banks(RATE)))


def family(values, name):
    return values[np.char.startswith(FEATURE_COLUMNS, name)]


@pytest.mark.parametrize("first_frame", [0, 31])
def test_an_excerpt_has_the_features_of_the_same_samples_alone(first_frame):
    samples, banks = wiper(1), filter_banks(RATE)
    start, stop = first_frame * HOP, first_frame * HOP + 2 * RATE
    reused = feature_values(excerpt(describe(samples, RATE, banks), samples, start, stop, banks))
    alone = features(samples[start:stop])
    # Band frames differ at the ends, which tells most on the levels of single frames.
    allowed_db = np.where(np.char.startswith(FEATURE_COLUMNS, "extra_thumps"), 2, 0.5)
    assert (np.abs(reused - alone) <= allowed_db + 1e-3 * np.abs(alone)).all()
    assert_allclose(reused[:226], alone[:226], rtol=1e-4, atol=1e-4)


def test_the_features_at_another_gain_are_predicted():
    samples = wiper(2)
    assert_allclose(with_gain(features(samples), 20), features(10 * samples), rtol=1e-3, atol=2e-3)


def test_a_louder_reversal_raises_the_thump_and_not_the_steady_levels():
    change = features(wiper(3, fault="reversal", excess_db=10)) - features(wiper(3))
    assert 6 < family(change, "extra_thump")[0] < 10.5
    assert np.abs(family(change, "extra_steady")).max() < 1


def test_one_squeal_raises_the_tone():
    change = features(wiper(4, fault="squeal", excess_db=15, once=True)) - features(wiper(4))
    assert family(change, "extra_tone")[0] > 3


def test_the_extra_descriptors_hardly_depend_on_the_length():
    samples = wiper(5, seconds=8)
    change = features(np.tile(samples, 3)) - features(samples)
    assert np.median(np.abs(family(change, "extra_peak"))) < 0.3
    assert np.median(np.abs(family(change, "extra_pulse"))) < 0.05
