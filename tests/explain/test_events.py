import numpy as np
import pytest

import wiperqc
from tests.sounds import RATE, SECONDS, wiper
from wiperqc.explain.events import Event
from wiperqc.explain.leads import Lead
from wiperqc.explain.reasons import lead_reason
from wiperqc.explain.reversal_levels import ReversalLevel
from wiperqc.inspection.result import Inspection
from wiperqc.simulator import FAULT_KINDS, simulate_recording

SEEDS = range(700_000, 700_008)


def inspect(model, samples):
    return wiperqc.inspect(samples, model, sample_rate=RATE)


def overlap(found, true, slack_s=0.1):
    in_time = found.start_s - slack_s <= true.end_s and true.start_s <= found.end_s + slack_s
    return in_time and found.low_hz <= true.high_hz and true.low_hz <= found.high_hz


@pytest.mark.parametrize("fault", FAULT_KINDS)
def test_the_first_event_places_and_names_a_clear_fault(model, fault):
    placed = named = 0
    for seed in SEEDS:
        recording = simulate_recording(seed, fault=fault, seconds=SECONDS, rate=RATE, excess_db=12)
        events = inspect(model, recording.samples).events
        assert [event.excess_db for event in events] == sorted((event.excess_db for event in events), reverse=True)
        placed += any(overlap(first, true) for first in events[:1] for true in recording.truth.events)
        named += any(first.kind == recording.truth.events[0].kind for first in events[:1])
    assert min(placed, named) >= len(SEEDS) - 1


def test_recordings_that_pass_have_no_events(model):
    faint = [wiper(seed, fault="reversal", excess_db=0.5) for seed in SEEDS]
    passed = [result for samples in faint if (result := inspect(model, samples)).verdict == "pass"]
    assert passed and not any(result.events or result.reason for result in passed)


def test_a_whine_is_one_event_as_long_as_the_recording(model):
    samples = wiper(1) + 0.004 * np.sin(2 * np.pi * 3000 * np.arange(round(SECONDS * RATE)) / RATE)
    result = inspect(model, samples)
    (event,) = result.events
    assert (event.start_s, event.end_s, event.kind) == (0, SECONDS, "other")
    assert 2500 < event.low_hz < 3000 < event.high_hz < 3500
    assert result.reason.endswith("throughout the recording.")


@pytest.mark.parametrize("excess_db", [9, 16])
def test_the_excess_is_about_what_the_fault_added(model, excess_db):
    found = [inspect(model, wiper(seed, fault="reversal", excess_db=excess_db)).events[0].excess_db for seed in SEEDS]
    assert np.median(found) == pytest.approx(excess_db, abs=2)


def test_times_count_from_the_start_of_the_file(model):
    samples = wiper(3, fault="squeal", excess_db=18, once=True)
    plain, padded = inspect(model, samples), inspect(model, np.pad(samples, (RATE // 2, 0)))
    assert padded.events[0].start_s == pytest.approx(plain.events[0].start_s + 0.5, abs=0.02)
    assert padded.reversals[0].time_s == pytest.approx(plain.reversals[0].time_s + 0.5, abs=0.02)


def test_one_squeal_is_found_in_a_recording_far_longer_than_those_of_training(model):
    recording = simulate_recording(4, fault="squeal", seconds=40, rate=RATE, excess_db=18, once=True)
    result = inspect(model, recording.samples)
    assert overlap(result.events[0], recording.truth.events[0])
    assert " on 1 of " in result.reason


def thumping(*starts_s):
    """Six cycles of 1.5 s, with loud reversals at these times."""
    events = [Event(start_s, start_s + 0.05, 90, 400, 9.2, "reversal", "reversal") for start_s in starts_s]
    turns = [ReversalLevel(0.06 + 0.75 * n, 1 - n % 2, -40) for n in range(12)]
    return Inspection(
        "a", None, "m", "fail", 9, 2, 4, duration_s=9, cycles_per_minute=40, events=events, reversals=turns
    )


def test_the_sentence_counts_the_cycles_that_have_the_fault():
    result = thumping(2.31, 0.81, 3.81, 6.81, 8.31)
    sentence = lead_reason(Lead("events", result.events, result.events), result, 0)
    assert sentence == "Reversal at 2.31 s is 9 dB above good parts at 90-400 Hz, on 5 of 6 cycles."
