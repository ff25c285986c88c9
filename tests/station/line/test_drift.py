import numpy as np
import pytest

from tests.station.rig import good, send, squealing
from wiperqc.station.line.alarms import latest_alarms
from wiperqc.station.line.drift import FEWEST_RECENT, WINDOW, drift_message, is_drifting, shifts

USUAL = np.linspace(-3, 3, 50)


def found(recent, trait="level_db", usual=USUAL):
    return shifts({trait: usual}, [{trait: value} for value in recent])


def test_a_shift_of_all_parts_rings_and_says_which_way():
    moved = found(np.linspace(-3, 3, WINDOW) - 3)
    assert is_drifting(moved, False)
    assert drift_message(moved, "wet").startswith("Most of the latest parts of wet are 3 dB quieter than in training.")


@pytest.mark.parametrize("trait", ["level_db", "score"])
def test_a_third_of_the_parts_do_not_ring_however_bad(trait):
    assert not is_drifting(found([*np.linspace(-3, 3, 20), *[1e6] * 10], trait), False)


def test_it_takes_enough_recordings_and_a_change_that_matters():
    assert found([99] * (FEWEST_RECENT - 1)) == []
    assert not is_drifting(found([0.3] * WINDOW, usual=USUAL / 100), False)
    assert not is_drifting(found([-99] * WINDOW, "score"), False)


def test_an_alarm_does_not_flicker_at_its_limit():
    near = found(np.linspace(-3, 3, WINDOW) + 1.3)
    assert is_drifting(near, True) and not is_drifting(near, False)


def test_the_station_rings_once_for_a_change_of_gain_and_not_for_bad_parts(station, client):
    def alarms_after(recordings):
        for audio in recordings:
            send(station, audio)
        return client.get("/health").json()["alarms"]

    assert alarms_after(good(seed) if seed % 6 else squealing(seed % 4) for seed in range(WINDOW)) == []
    (message,) = alarms_after(good(seed, gain_db=2.5) for seed in range(WINDOW))
    assert "dB louder" in message and message in client.get("/review").text
    assert alarms_after(good(seed) for seed in range(WINDOW)) == []
    with station.store.reading() as db:
        (alarm,) = latest_alarms(db, 10)
    assert alarm.ended and WINDOW + 10 < alarm.result <= 2 * WINDOW


def test_a_run_of_invalid_recordings_rings_and_leaves_the_yield_alone(station, client):
    send(station, squealing(0))
    for _ in range(10):
        assert client.get("/health").json()["alarms"] == []
        send(station, b"")
    assert "10 of the latest recordings are invalid" in client.get("/health").json()["alarms"][0]
    passed = sum(send(station, good(seed))["verdict"] == "pass" for seed in range(3))
    assert passed and f"<dd>{passed / 4:.1%}</dd>" in client.get("/").text
