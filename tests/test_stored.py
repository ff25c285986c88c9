"""What a release wrote keeps opening, and keeps its meaning. Add files for a new format; never rewrite these.

Commit 418e458 wrote every file in `stored/` whose name has a 1, from simulated parts.
`results-1.json` has the results that it gave.
"""

import io
import json
import shutil
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest

import wiperqc
from tests.sounds import RATE, wiper
from tests.station.rig import good, send
from wiperqc.simulator import Variant
from wiperqc.station.learning.retraining import retrain
from wiperqc.station.line.intake import Station
from wiperqc.station.store import models
from wiperqc.station.store.database import Store
from wiperqc.station.store.results import result_object
from wiperqc.station.store.review import decisions_on, queue, standing_decision
from wiperqc.station.store.search import Search, search_results
from wiperqc.station.store.yields import totals_by
from wiperqc.station.web.export import workbook_bytes

STORED = Path(__file__).parent / "stored"
RELEASED = json.loads((STORED / "results-1.json").read_text())
GOOD, CHATTERING = {}, {"fault": "chatter", "excess_db": 12}


def sound(fast=False, **part):
    return wiper(1, variant=Variant(65, wet=False) if fast else Variant(), **part)


def released_verdict(result):
    """A sound that may have come from outside now gets `review`, whatever its score."""
    is_doubted = (
        result.verdict == "review" and result.score > result.fail_threshold and "may be outside noise" in result.reason
    )
    return "fail" if is_doubted else result.verdict


def assert_as_released(result, released):
    assert (released_verdict(result), result.neighbors[0].file) == (released["verdict"], released["neighbor"])
    assert (result.score, result.neighbors[0].weight) == pytest.approx(
        (released["score"], released["weight"]), abs=0.02
    )


@pytest.mark.parametrize(("part", "verdict", "score"), [(GOOD, "pass", -0.924), (CHATTERING, "fail", 5.941)])
def test_a_model_of_format_1_gives_the_results_that_it_gave(part, verdict, score):
    result = wiperqc.inspect(wiper(1, **part), STORED / "model-1.wiperqc", sample_rate=RATE)
    assert (result.verdict, result.score) == (verdict, pytest.approx(score, abs=0.02))


@pytest.mark.parametrize("case", RELEASED["recordings"], ids=lambda case: case["model"])
def test_baselines_groups_and_other_lengths_of_format_1_give_the_results_that_they_gave(case):
    result = wiperqc.inspect(sound(**case["part"]), STORED / case["model"], sample_rate=RATE, **case["conditions"])
    assert_as_released(result, case["result"])


@pytest.mark.parametrize("case", RELEASED["rows"], ids=lambda case: case["model"])
def test_a_model_of_measurements_of_format_1_gives_the_results_that_it_gave(case):
    assert_as_released(wiperqc.inspect_all(pd.DataFrame([case["row"]]), STORED / case["model"])[0], case["result"])


@pytest.mark.parametrize("path", sorted(STORED.glob("*.wiperqc")), ids=lambda path: path.name)
def test_a_stored_model_can_be_described_and_adjusted(run, path):
    shutil.copy(path, "model.wiperqc")
    assert "False alarms: 20% asked" in run("adjust", "--false-alarm-rate", 0.2).stdout
    assert wiperqc.load().threshold < wiperqc.load(path).fail_threshold
    wiperqc.write_model_report(path)
    assert wiperqc.load(path).id in Path("model.html").read_text(encoding="utf-8")


def test_a_table_of_format_1_still_trains():
    model = wiperqc.train(STORED / "table-1.csv")
    assert wiperqc.inspect(wiper(1, **GOOD), model, sample_rate=RATE).verdict == "pass"
    assert wiperqc.inspect(wiper(1, **CHATTERING), model, sample_rate=RATE).verdict != "pass"


class TestStoreOfFormat1:
    @pytest.fixture
    def store(self, tmp_path):
        shutil.unpack_archive(STORED / "store-1.zip", tmp_path / "station")
        with Store(tmp_path / "station", create=False) as store:
            yield store

    def test_it_has_its_results_decisions_and_queue(self, store):
        with store.reading() as db:
            for released in RELEASED["store_results"]:
                assert released.items() <= result_object(db, released["id"]).items()
            (decision,) = decisions_on(db, 3)
            assert (decision.answer, decision.kind, decision.note) == ("faulty", "squeal", "after the turn")
            assert [result.id for result in queue(db, 10)] == [6]

    def test_it_gets_the_schema_of_a_new_store_and_its_yields(self, store, tmp_path):
        def layout(db):
            names = sorted(map(tuple, db.execute("SELECT type, name FROM sqlite_master")))
            return {name: [tuple(row) for row in db.execute(f"PRAGMA table_info({name[1]})")] for name in names}

        with Store(tmp_path / "new") as new, new.reading() as fresh, store.reading() as db:
            assert layout(db) == layout(fresh)
            totals, results = totals_by(db, Search(), "day")[1], search_results(db, Search(pool=False), 99)
            assert standing_decision(db, 3).kind == "squeal"
        assert totals.verdicts == Counter(each.verdict for each in results) and totals.causes["squeal"]
        assert totals.parts + totals.retests == sum(each.score is not None for each in results)
        exported = pd.read_excel(io.BytesIO(workbook_bytes(store, Search())))
        assert exported.sha256.tolist() == [each.sha256 for each in reversed(results)]

    def test_its_models_judge_its_audio_as_they_did(self, store):
        for released in RELEASED["store_results"]:
            model = models.stored_model(store, released["model"])
            result = wiperqc.inspect(store.audio_path(released["id"], ".flac"), model)
            assert (result.model, released_verdict(result)) == (released["model"], released["verdict"])
            assert result.score == pytest.approx(released["score"], abs=0.02)

    def test_it_takes_parts_retrains_and_rolls_back(self, store):
        assert send(Station(store, audit_share=0), good(0), "S2", "faulty")["model"] == RELEASED["store"]["live"]
        candidate = models.stored_model(store, retrain(store).id)
        assert candidate.summary.counts == RELEASED["store"]["counts"] | {"faulty": 2}
        # Of its 13 normals, two were picked by their scores, and still may not count toward a guarantee.
        assert candidate.calibration.normal_units == RELEASED["store"]["normal_units"]
        assert models.roll_back(store) == RELEASED["store"]["given"]


def test_a_model_of_format_1_serves_a_new_station_under_its_own_name(tmp_path):
    path = STORED / "model-1.wiperqc"
    with Store(tmp_path / "station") as store:
        models.give_model(store, wiperqc.load(path), path)
        assert send(Station(store), good(0))["model"] == path.read_bytes()[-64:].decode()
