import random
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

import wiperqc
from tests.sounds import wiper
from tests.station.rig import as_wav, good, send, squealing, upload
from wiperqc.errors import WiperQCError
from wiperqc.inspection.conditions import Conditions
from wiperqc.station.learning.base_table import keep_base_table
from wiperqc.station.learning.comparison import Case, compare
from wiperqc.station.learning.retraining import retrain
from wiperqc.station.line.intake import Station
from wiperqc.station.store import models
from wiperqc.station.store.database import Store
from wiperqc.station.store.results import get_result
from wiperqc.station.store.review import decide, queue

NORMALS = 12  # In the `model` fixture.


def retrained(store):
    return models.stored_model(store, retrain(store).id)


def answer_queue(store, answer, length):
    with store.writing() as db:
        for result in queue(db, length):
            decide(db, result.id, answer)


@pytest.fixture
def quick(store, table, tmp_path):
    """Make a model live that retrains in a moment, and give it."""

    def quick(table=table, epochs=0, **options):
        model = wiperqc.train(table, hyperparameters={"epochs": epochs}, **options)
        models.give_model(store, model, tmp_path)
        table.to_parquet(store.base_table_path(model.id))
        return model

    return quick


def test_every_decision_becomes_a_label_and_is_compared_on(station, quick):
    live = quick(false_alarm_rate=0.1, max_laeq_db=-10)
    learned = [send(station, good(0), answer="good"), send(station, squealing(0), answer="faulty")]
    send(station, good(1), answer="bad_recording")
    send(station, good(2))
    waiting = retrain(station.store)
    candidate = models.stored_model(station.store, waiting.id)
    assert {"title": "Faults missed", "live": "0 of 1", "candidate": "0 of 1"} in waiting.review["lines"]
    assert waiting.review["remark"].startswith("Compared on 1 good and 1 faulty") and waiting.warnings == []
    assert set(candidate.references.hashes) - set(live.references.hashes) == {each["sha256"] for each in learned}
    assert candidate.summary.counts == {"normal": NORMALS + 1, "unlabeled": 40, "faulty": 1}
    assert (candidate.false_alarm_rate, [limit.max for limit in candidate.limits]) == (0.1, [-10])
    assert candidate.hyperparameters["epochs"] == 0
    assert models.live_model(station.store).id == live.id


def test_the_candidate_gets_no_credit_for_knowing_the_part_that_it_was_shown(station, quick):
    quick()
    assert send(station, good(0), answer="faulty")["verdict"] == "pass"
    assert retrain(station.store).review["lines"] == [
        {"title": "Faults missed", "live": "1 of 1", "candidate": "1 of 1"}
    ]


def test_a_candidate_that_passes_what_the_live_model_caught_is_warned_of(station, model):
    number = send(station, squealing(0), "S-7", "faulty")["id"]
    with station.store.reading() as db:
        case = Case(get_result(db, number), station.store.audio_path(number, ".wav"), Conditions(), fair=False)
    assert compare(model, replace(model, threshold=1e9), [case]).warnings == [
        "It misses more faults than the live model: 1 against 0.",
        "It passes 1 faulty part(s) that the live model caught, such as S-7 (result 1).",
    ]
    assert compare(replace(model, threshold=1e9), model, [case]).warnings == []


def test_a_changed_decision_is_warned_of_and_accept_is_not_highlighted(client, station, quick):
    def warnings_after(number, **decision):
        client.post(f"/results/{number}/decisions", json=decision).raise_for_status()
        warnings = client.get("/models").json()["candidate"]["warnings"]
        assert ('class="primary" data-post="/models/accept' in client.get("/model").text) == (not warnings)
        return " ".join(warnings)

    quick()
    send(station, squealing(0), answer="faulty")
    send(station, good(0))
    retrain(station.store)
    assert warnings_after(2, answer="good") == ""
    assert "1 decision(s) that have since changed, such as that on result 1" in warnings_after(1, answer="undo")
    assert warnings_after(1, answer="faulty", note="as before") == ""
    assert warnings_after(1, answer="faulty", kind="tick")


def test_eight_answers_through_the_api_halve_the_misses_and_name_the_fault(client, station, quick, table, model):
    def results(seeds, **fault):
        return [upload(client, as_wav(wiper(30_000 + seed, **fault))).json() for seed in seeds]

    def passes(results):
        return sum(result["verdict"] == "pass" for result in results)

    quick(table[model.references.good].assign(label="normal"))
    fault = {"fault": "squeal", "excess_db": 3}
    fresh = [as_wav(wiper(31_000 + seed, **fault)) for seed in range(40)]
    before, after = [upload(client, audio).json() for audio in fresh], []
    # What eight examples teach depends on which they are, so three sets take turns.
    for first in 0, 8, 16:
        shown = [f"/results/{result['id']}/decisions" for result in results(range(first, first + 8), **fault)]
        for decisions in shown:
            client.post(decisions, json={"answer": "faulty", "kind": " <i>Lip  noise"})
        retrain(station.store)
        client.post("/models/accept").raise_for_status()
        after += [upload(client, audio).json() for audio in fresh]
        assert passes(results(range(200, 220))) >= 16
        for decisions in shown:
            client.post(decisions, json={"answer": "undo"})
    assert passes(before) > len(before) / 3 and passes(after) / 3 <= passes(before) / 2
    assert sum((result["resembles"] or {}).get("fault") == "<i>Lip noise" for result in after) > len(after) / 2
    assert '<option value="&lt;i&gt;Lip noise">' in client.get("/review").text


def test_limit_samples_and_names_outlive_retraining_from_the_recordings(store, simulated, tmp_path):
    shutil.copytree(simulated / "train/normal", tmp_path / "data/normal")
    for number in range(2):
        (tmp_path / f"data/{number}.wav").write_bytes(squealing(number))
    (tmp_path / "sheet.csv").write_text("file,label,fault,limit\n0.wav,ok,,yes\n1.wav,nok,howl,\n")
    table = wiperqc.extract(tmp_path / "data", labels=tmp_path / "sheet.csv", jobs=1).table
    models.give_model(store, wiperqc.train(table, hyperparameters={"epochs": 0}), tmp_path)
    send(Station(store, audit_share=0), good(0), answer="good")
    candidate = retrained(store)
    assert [(each.file, each.is_accepted) for each in candidate.limit_samples.samples] == [("0.wav", True)]
    assert set(candidate.references.faults) == {"", "howl"}


def test_five_rounds_of_answering_flagged_parts_do_not_loosen_the_threshold(station, quick, table, model):
    """The line makes only good parts, and the expert says so of each that is flagged.

    In the control, the same answers pass for a fair sample. That shows what a loosened threshold looks like here.
    """
    rate = 0.4
    goods = table[model.references.good].assign(label="normal")
    first = quick(goods, false_alarm_rate=rate)
    for number in range(5):
        for seed in range(16 * number, 16 * number + 16):
            send(station, good(seed))
        answer_queue(station.store, "good", 16)
        last = retrained(station.store)
        models.accept(station.store)
    with station.store.writing() as db:
        picked = db.execute("UPDATE results SET audit = true WHERE decision IS NOT NULL").rowcount
    control = retrained(station.store)

    def false_alarm_rate(model):
        """Among the first training's parts, which are a fair sample, each scored while held out."""
        return np.mean(model.references.scores[: len(goods)] > model.threshold)

    assert picked >= 10 and last.calibration.normal_units <= len(goods)
    assert false_alarm_rate(last) == pytest.approx(false_alarm_rate(first), abs=0.05)
    assert control.threshold > last.threshold and false_alarm_rate(control) < false_alarm_rate(last)


def test_the_papers_own_threshold_gives_way_to_a_fair_one(station, quick):
    assert quick(method="gar-dsvdd-paper", epochs=2).summary.own_threshold_rate is not None
    send(station, good(0), answer="good")
    candidate = retrained(station.store)
    assert (candidate.method, candidate.threshold) == ("gar-dsvdd-paper", candidate.calibration.threshold(0.05))


def test_audits_set_the_threshold_only_when_answered_in_their_order(store, quick):
    before, station = quick().calibration.normal_units, Station(store, audit_share=1, chance=random.Random(0))
    for seed in range(4):
        send(station, good(seed), answer=None if seed == 2 else "good")
    assert retrained(store).calibration.normal_units == before + 2
    answer_queue(store, "good", 1)
    assert retrained(store).calibration.normal_units == before + 4


def test_answers_on_the_pool_relabel_its_rows_and_guarantee_nothing(station, quick):
    live = quick()
    station.queue_pool(6)
    for answer, length in [("good", 3), ("faulty", 2), ("bad_recording", 1)]:
        answer_queue(station.store, answer, length)
    candidate = retrained(station.store)
    assert candidate.summary.counts == {"normal": NORMALS + 3, "unlabeled": 34, "faulty": 2}
    assert candidate.calibration.normal_units == live.calibration.normal_units
    with station.store.reading() as db:
        assert models.candidate(db).review["remark"].startswith("Compared on 3 good and 2 faulty")


def test_groups_and_sheet_values_come_with_uploads_and_reach_the_candidate(client, station, table, quick):
    rows = np.arange(len(table))
    quick(table.assign(group=np.where(rows % 2, "Wet", "Dry"), sheet_volts=13 + rows % 3 / 2), with_columns=["volts"])
    assert "needs the group" in upload(client, good(0), value="volts=13").json()["detail"]
    assert "also needs volts" in upload(client, good(0), group="wet").json()["detail"]
    assert upload(client, good(0), group="wet", value="Volts=13").json()["group"] == "Wet"
    client.post("/results/1/decisions", json={"answer": "good"})
    assert retrained(station.store).summary.group_counts == {"Dry": 26, "Wet": 27}
    assert 'data-value="volts"' in client.get("/").text


def test_a_retrained_model_at_another_station_keeps_its_picked_normals_from_the_threshold(station, quick, tmp_path):
    before = quick().calibration.normal_units
    for seed in range(3):
        send(station, good(seed), answer="good")
    with Store(tmp_path / "other") as other:
        models.give_model(other, retrained(station.store), tmp_path)
        send(Station(other, audit_share=0), squealing(0), answer="faulty")
        candidate = retrained(other)
    assert (candidate.summary.counts["normal"], candidate.calibration.normal_units) == (NORMALS + 3, before)


def test_training_data_that_has_moved_is_asked_for(store, table, quick, simulated, tmp_path):
    shutil.copytree(simulated / "train/normal", tmp_path / "moved/normal")
    root = quick(table[table.label == "normal"].assign(ref_folder=str(tmp_path / "gone"))).id
    store.base_table_path(root).unlink()
    with pytest.raises(WiperQCError, match="name its table or folder with --training"):
        keep_base_table(store, root)
    assert keep_base_table(store, root, tmp_path / "moved").is_file()


def test_models_switch_under_load_without_a_dropped_request(client, store, model):
    other = model.with_false_alarm_rate(0.2)
    with ThreadPoolExecutor(4) as pool:
        answers = []
        for _ in range(3):
            models.add_candidate(store, other, model.id, {})
            for action in ("accept", "roll-back"):
                answers += [pool.submit(upload, client, good(0)) for _ in range(4)]
                answers[-4].result()
                client.post(f"/models/{action}").raise_for_status()
    results = [answer.result().raise_for_status().json() for answer in answers]
    assert sorted(result["id"] for result in results) == list(range(1, 25))
    assert {(each["model"], each["threshold"]) for each in results} == {(m.id, m.threshold) for m in (model, other)}


def test_a_restart_keeps_the_accepted_model_and_rollbacks_go_back_step_by_step(store, model, model_path):
    second, third = model.with_false_alarm_rate(0.1), model.with_false_alarm_rate(0.2)
    for parent, child in [(model, second), (second, third)]:
        models.add_candidate(store, child, parent.id, {})
        with pytest.raises(WiperQCError, match="a newer candidate"):
            models.accept(store, parent.id)
        models.accept(store, child.id)
    models.give_model(store, model, model_path)
    assert models.live_model(store).id == third.id
    assert [models.roll_back(store), models.roll_back(store)] == [second.id, model.id]
