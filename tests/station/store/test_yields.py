import csv
import io
import random
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta

import pandas as pd
import pytest

from tests.station.rig import failing, upload
from wiperqc.inspection.result import Inspection
from wiperqc.station.store.models import give_model
from wiperqc.station.store.results import Arrival, Placement, add_result, mark_master
from wiperqc.station.store.search import Search
from wiperqc.station.store.yields import totals_by


def test_a_retest_raises_the_final_yield_and_leaves_the_first(client, fine):
    for serial, audio in ("1", fine), ("2", fine), ("3", fine), ("a4", b""), ("a4", failing()), ("A4", failing(1)):
        upload(client, audio, serial=serial)
    (today,) = client.get("/totals").json().values()
    assert (today["parts"], today["first_pass_yield"], today["final_yield"], today["retests"]) == (4, 0.75, 0.75, 1)
    upload(client, fine, serial="a4")
    assert client.get("/totals").json()[str(date.today())]["final_yield"] == 1
    assert [row["take"] for row in client.get("/results?serial=a4").json()] == ["retest", "retest", "first", None]
    assert "<dd>75.0%</dd>" in client.get("/").text and client.get("/search").text.count(">retest<") == 2


@pytest.mark.parametrize("seed", range(5))
def test_the_totals_are_those_of_the_takes_in_whatever_order_they_come(store, model, seed):
    chance, start = random.Random(seed), datetime.now(UTC) - timedelta(5)
    takes = pd.DataFrame(
        {
            "serial": chance.choice("ABCDEFM"),
            "group": chance.choice("xy"),
            "hour": hour,
            "verdict": chance.choice(["pass", "fail", "invalid"]),
        }
        for hour in chance.sample(range(100), 40)
    )
    with store.writing() as db:
        for take in takes.itertuples():
            inspection = Inspection("a", "0", model.id, take.verdict, None, 1, 2, group=take.group)
            add_result(
                db, Arrival("a", take.serial, recorded=start + timedelta(hours=take.hour)), inspection, Placement(), {}
            )
        mark_master(db, "m")
        totals = totals_by(db, Search(), "day")[1]
    valid = takes[(takes.verdict != "invalid") & (takes.serial != "M")].sort_values("hour")
    parts = (valid.verdict == "pass").groupby([valid.serial, valid.group])
    assert (totals.parts, totals.passed_first, totals.passed_finally) == (
        len(parts),
        parts.first().sum(),
        parts.last().sum(),
    )
    assert totals.causes.total() == totals.parts - totals.passed_first and totals.retests == len(valid) - len(parts)


def test_tags_are_kept_filtered_and_totalled_with_the_causes(client, fine):
    for serial, audio, lot, rig in ("1", fine, "007", "A"), ("2", failing(), "007", "B"), ("3", failing(1), "8", "B"):
        assert upload(client, audio, serial=serial, lot=lot, rig=rig, operator="<i>").json()["lot"] == lot
    assert {lot: each["first_pass_yield"] for lot, each in client.get("/totals?by=lot").json().items()} == {
        "007": 0.5,
        "8": 0,
    }
    assert client.get("/totals?by=operator&rig=B").json()["<i>"]["causes"] == {"whine": 2}
    assert [row["serial"] for row in client.get("/results?lot=007&cause=whine").json()] == ["2"]
    page = client.get("/yield?by=operator").text
    assert "cause=whine" in page and "&lt;i&gt;" in page and "<i>" not in page


def test_any_part_of_a_serial_number_or_a_name_finds_it(client):
    for name, serial in ("night_7.wav", "SN-0417-B"), ("day.wav", "100%"), ("x.wav", "1000"):
        upload(client, b"", name, serial=serial)
    found = {
        text: [row["id"] for row in client.get("/results", params={"text": text}).json()]
        for text in ("417-b", "GHT_", "0%", "_")
    }
    assert found == {"417-b": [1], "GHT_": [1], "0%": [2], "_": [1]}


def test_a_days_export_has_its_parts_only_with_local_time_and_as_a_workbook(client, station, fine):
    station.queue_pool(2)
    for serial, audio in ("000417", failing()), ("000417", fine), ("24E117", fine):
        upload(client, audio, serial=serial)
    query = f"?since={date.today()}&until={date.today()}"
    rows = list(csv.DictReader(io.StringIO(client.get(f"/results.csv{query}").content.decode("utf-8-sig"))))
    assert [row["source"] for row in rows] == ["upload"] * 3 and rows[0]["local_time"].startswith(str(date.today()))
    sheets = pd.read_excel(io.BytesIO(client.get(f"/results.xlsx{query}").content), None, dtype=object)
    assert sheets["Results"].serial.tolist() == ["000417", "000417", "24E117"] and "laeq_db" in sheets["Results"]
    assert sheets["Summary"].value[:2].tolist() == [50, 100]
    assert client.get("/results.xlsx?lot=none").status_code == 422


def test_a_report_has_its_serial_number_and_date_and_no_advice_that_serve_cannot_take(client, store, model, simulated):
    upload(client, failing(), serial="SN-0417", lot="L7")
    moved = replace(model, references=replace(model.references, folders=["gone"] * len(model.references.files)))
    give_model(store, moved, simulated)
    upload(client, failing())
    page = client.get("/results/1/report").text
    assert all(text in page for text in ("SN-0417", "L7", str(date.today())))
    assert "Its file is not in gone" in (page := client.get("/results/2/report").text) and "--audio-folder" not in page


def test_several_files_in_one_request_are_refused(client, fine):
    response = client.post("/inspect", files=[("file", ("a.wav", failing())), ("file", ("b.wav", fine))])
    assert response.status_code == 422 and client.get("/results").json() == []
