import random
from dataclasses import replace

import pytest

from tests.station.rig import good, send, squealing
from wiperqc.errors import WiperQCError
from wiperqc.inspection.result import Inspection
from wiperqc.station.line.intake import Station
from wiperqc.station.store.models import give_model
from wiperqc.station.store.results import Arrival, add_result, get_result
from wiperqc.station.store.review import changed_since, decide, decisions_on, place, queue, standing_decision, tallies
from wiperqc.station.store.search import Search
from wiperqc.station.store.yields import totals_by
from wiperqc.training.labelling import worth_labelling


@pytest.fixture
def db(store):
    with store.writing() as db:
        yield db


@pytest.fixture
def add(db, model):
    """Store a result with this score, under thresholds of 1 and 2."""

    def add(score, audit=False):
        verdict = "invalid" if score is None else replace(model, threshold=1, fail_threshold=2).verdict(score)
        inspection = Inspection("part.wav", "0" * 64, model.id, verdict, score, 1, 2)
        return add_result(db, Arrival("part.wav"), inspection, place(inspection, audit), {})

    return add


def test_the_most_doubtful_come_first_and_passes_not_at_all(db, add):
    for score in (9, 1.8, 0.9, None, 1.1, 2.5):
        add(score)
    assert [result.score for result in queue(db, 10)] == [1.1, 1.8, 2.5, 9]


def test_every_fourth_answer_is_an_audit_whatever_the_backlog(db, add):
    audits = [add(0, audit=True) for _ in range(2)]
    for _ in range(20):
        add(1.5)
    listed, served = [result.id for result in queue(db, 8)], []
    for _ in range(8):
        served.append(queue(db, 1)[0].id)
        decide(db, served[-1], "good")
    assert served == listed and served[3::4] == audits


def test_a_flagged_audit_is_listed_and_counted_once(db, add):
    add(1.5, audit=True)
    assert len(queue(db, 10)) == tallies(db)["waiting"] == 1


def test_undo_brings_a_result_back_and_the_history_keeps_everything(db, add):
    number = add(1.5)
    decide(db, number, "good")
    decide(db, number, "faulty", "tick", " at the park end ")
    assert queue(db, 1) == [] and tallies(db) == {"waiting": 0, "decided": 1}
    decide(db, number, "undo")
    assert get_result(db, number).decision == "good"
    decide(db, number, "undo")
    assert queue(db, 1)[0].id == number and tallies(db) == {"waiting": 1, "decided": 0}
    history = decisions_on(db, number)
    assert [(each.answer, each.kind, each.note) for each in history] == [
        ("good", None, None),
        ("faulty", "tick", "at the park end"),
        ("undo", None, None),
        ("undo", None, None),
    ]
    assert history[0].time <= history[2].time


@pytest.mark.parametrize(
    ("score", "decision", "cause"),
    [(1.5, ["undo"], "no decision to undo"), (1.5, ["good", "tick"], "only a faulty"), (None, ["good"], "invalid")],
)
def test_a_senseless_decision_is_refused(db, add, score, decision, cause):
    with pytest.raises(WiperQCError, match=cause):
        decide(db, add(score), *decision)
    assert decisions_on(db, 1) == []


def test_the_audit_draw_does_not_depend_on_the_recording(store):
    def draws(audio):
        station = Station(store, audit_share=0.5, chance=random.Random(0))
        return [send(station, audio)["audit"] for _ in range(8)]

    assert draws(good(0)) == draws(squealing(0)) and set(draws(good(0))) == {True, False}


def test_the_pool_is_queued_highest_score_first_and_is_no_part_of_the_line(station, model):
    assert station.queue_pool(4) == "Queued 4 of the model's unlabelled recordings."
    station.queue_pool(2)
    with station.store.reading() as db:
        assert [each.file for each in queue(db, 10)] == [model.references.files[i] for i in worth_labelling(model)[:6]]
        assert totals_by(db, Search(), "day")[0] == {}


def test_a_pool_that_has_moved_is_named(station, model, tmp_path):
    references = replace(model.references, folders=[str(tmp_path / "gone")] * len(model.references.files))
    give_model(station.store, replace(model, references=references), tmp_path)
    assert "Queued 0 of the model's unlabelled recordings. 3 have moved or changed" in station.queue_pool(3)


def test_a_decision_on_a_stale_view_is_refused_and_nobody_undoes_anothers(db, add):
    number = add(1.5)
    first = decide(db, number, "good", expert="Ada", seen=0)
    with pytest.raises(WiperQCError, match="Ada has decided good meanwhile"):
        decide(db, number, "faulty", expert="Ben", seen=0)
    with pytest.raises(WiperQCError, match="the decision is Ada's"):
        decide(db, number, "undo", expert="Ben")
    decide(db, number, "faulty", "tick", expert="Ben", seen=first.id)
    decide(db, number, "undo", expert="ben")
    assert standing_decision(db, number) == first and get_result(db, number).decision == "good"
    assert changed_since(db, first.id) == [] and changed_since(db, first.id + 1) == [number]


def test_deciding_again_keeps_the_kind_and_the_note_unless_they_are_given(db, add):
    decide(db, number := add(1.5), "faulty", "tick", "at the park end")
    steps = [decide(db, number, "faulty", *given) for given in ((), (None, "louder"), ("", None))]
    assert [(each.kind, each.note) for each in steps] == [
        ("tick", "at the park end"),
        ("tick", "louder"),
        (None, "louder"),
    ]
