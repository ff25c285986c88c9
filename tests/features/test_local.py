"""Short faults are heard, even where they stay below the reversal's own peak."""

import numpy as np
import pytest

import wiperqc
from tests.sounds import RATE, wiper


@pytest.mark.parametrize(("fault", "excess_db"), [("chatter", 5), ("squeal", 9), ("tick", 8)])
def test_one_faint_event_is_caught(model, fault, excess_db):
    sounds = (wiper(seed, fault=fault, excess_db=excess_db, once=True) for seed in range(800, 820))
    assert sum(wiperqc.inspect(sound, model, sample_rate=RATE).verdict != "pass" for sound in sounds) >= 16


def test_a_burst_shows_in_its_own_region_of_the_local_family_alone():
    noise = np.random.default_rng(0).normal(0, 0.01, 3 * RATE)
    burst = np.r_[
        np.zeros(RATE), 0.02 * np.sin(2 * np.pi * 3000 * np.arange(RATE // 20) / RATE), np.zeros(2 * RATE - RATE // 20)
    ]
    values = wiperqc.extract([noise, noise + burst], sample_rate=RATE).table.filter(like="extra_local_").to_numpy()
    change = np.diff(values[:, :55], axis=0).reshape(5, 11)[2]
    assert change.argmax() in (7, 8) and change.max() > 5 and np.abs(change[:5]).max() < 0.5
