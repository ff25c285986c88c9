import re

import numpy as np
import pytest

import wiperqc
from tests.station.rig import good, send, squealing
from wiperqc.inspection.conditions import Conditions
from wiperqc.station.line.alarms import latest_alarms, ringing
from wiperqc.station.line.drift import FEWEST_RECENT, WINDOW, drift_message, is_drifting, shifts
from wiperqc.station.line.intake import Station
from wiperqc.station.store.models import give_model

USUAL = np.linspace(-3, 3, 50)


def found(recent, trait="level_db", usual=USUAL):
    return shifts({trait: usual}, [{trait: value} for value in recent])


def test_a_shift_of_all_parts_rings_and_says_which_way():
    moved = found(np.tile([-6, -3, 0], WINDOW // 3))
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


def test_an_alarm_has_the_present_size_says_when_it_recovers_and_lists_what_to_retest(station, client):
    def message_after(count, gain_db):
        for seed in range(count):
            send(station, good(seed, gain_db))
        return client.get("/health").json()["alarms"][0]

    for seed in range(WINDOW):
        send(station, good(seed))
    assert float(re.search(r"([\d.]+) dB louder", message_after(24, 3))[1]) == pytest.approx(3, abs=0.7)
    assert float(re.search(r"([\d.]+) dB louder", message_after(12, 5))[1]) == pytest.approx(5, abs=1.2)
    assert "Recovering: " in message_after(9, 0)
    concerned = [row["id"] for row in client.get("/results?alarm=1").json()]
    assert abs(min(concerned) - WINDOW) <= 4 and WINDOW + 36 <= max(concerned) < WINDOW + 36 + 7
    client.post("/alarms/1/acknowledge")
    assert client.get("/health").json()["alarms"] == [] and "Acknowledged by" in client.get("/").text


def test_a_changeover_ends_the_alarm_and_the_group_starts_afresh(store, table, tmp_path):
    groups = np.where(np.arange(len(table)) % 2, "A", "B")
    model = wiperqc.train(table.assign(group=groups), hyperparameters={"epochs": 0})
    give_model(store, model, tmp_path)

    def alarms_after(count, group, gain_db=0):
        for seed in range(count):
            send(Station(store), good(seed, gain_db), conditions=Conditions(group))
        with store.reading() as db:
            return [alarm.part_group for alarm in ringing(db, model.id)]

    assert alarms_after(20, "A", 4) == ["A"] and alarms_after(WINDOW, "B") == [] and alarms_after(3, "A") == []
