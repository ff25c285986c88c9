import csv
import hashlib
import io
import json
from datetime import date, timedelta

import pytest
from scipy.io import savemat

from tests.sounds import RATE, wiper
from tests.station.rig import good, squealing, upload
from wiperqc.station.web import api, export, pages

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.mark.parametrize("audio", [good, squealing, lambda seed: good(seed)[:30_000]], ids=["good", "faulty", "cut"])
def test_the_result_is_that_of_the_inspect_command(client, run, model_path, tmp_path, audio):
    (tmp_path / "part.wav").write_bytes(audio(0))
    expected = json.loads(run("inspect", "part.wav", "--model", model_path, "--json").stdout)
    result = upload(client, audio(0), serial=" SN-1 ").json()
    assert result == {"id": 1, "time": result["time"], "serial": "SN-1", "audit": False, **expected} | dict.fromkeys(
        ("lot", "operator", "rig")
    )
    assert result["sha256"] == hashlib.sha256(audio(0)).hexdigest()
    assert client.get("/results/1").json() == result
    assert client.get("/results/1/audio").content == audio(0)


@pytest.mark.parametrize(
    "name", ["../../escaped.wav", "/escaped.wav", "a.wav/../escaped", "escaped.html", "Prüf 1.WAV"]
)
def test_a_file_name_is_kept_as_text_and_never_becomes_a_path(client, tmp_path, name):
    assert upload(client, b"no audio", name).json()["file"] == name
    assert [path.name for path in tmp_path.rglob("*") if path.suffix in (".wav", ".html", ".WAV")] == ["result-1.wav"]
    assert not list(tmp_path.rglob("escaped*"))


def test_names_serial_numbers_and_notes_never_become_markup(client):
    upload(client, squealing(0), f"{MARKUP}.wav")
    upload(client, squealing(1), serial=MARKUP)
    client.post("/results/1/decisions", json={"answer": "faulty", "note": MARKUP})
    for path in ("/", "/review", "/review/1", "/search", f'/search?serial=">{MARKUP}', "/results/1/report"):
        text = client.get(path).text
        assert MARKUP not in text and "&lt;img src=x" in text, path


@pytest.mark.parametrize(
    ("method", "path", "request_parts", "status", "cause"),
    [
        ("POST", "/inspect", {}, 422, "file: Field required"),
        ("POST", "/inspect", {"files": {"file": b"x"}, "data": {"value": "volts=13,5"}}, 422, "not NAME=NUMBER"),
        ("POST", "/inspect", {"files": {"file": b"x"}, "data": {"serial": "9" * 201}}, 422, "serial: "),
        ("GET", "/results/7", {}, 404, "no result 7"),
        ("GET", f"/results/{10**30}/report", {}, 404, "no result"),
        ("GET", "/results?since=31.01.2027", {}, 422, "since: "),
        ("GET", "/results.csv?until=0001-01-01", {}, 422, "until: "),
        ("GET", "/results?serail=1", {}, 422, "serail: "),
        ("POST", "/results/7/decisions", {"json": {"answer": "good"}}, 404, "no result 7"),
        ("POST", "/results/7/decisions", {"json": {"answer": "fine"}}, 422, "answer: "),
        ("POST", "/models/accept", {}, 409, "no candidate"),
        ("POST", "/models/roll-back", {}, 409, "none to roll back to"),
    ],
)
def test_a_bad_request_names_its_cause_and_stores_nothing(client, store, method, path, request_parts, status, cause):
    response = client.request(method, path, **request_parts)
    assert response.status_code == status and cause in response.json()["detail"]
    assert client.get("/results").json() == [] and not list(store.folder.glob("incoming/*"))


def test_results_are_found_by_serial_number_verdict_and_day(client):
    for serial, audio in [("AB-10", squealing(0)), ("AB-11", b"no audio"), ("AC-10", squealing(1)), ("A%", b"")]:
        upload(client, audio, serial=serial)

    def found(**filters):
        return [row["serial"] for row in client.get("/results", params=filters).json()]

    day = date.today()
    assert found(serial="ab-10") == ["AB-10"]
    assert found(serial="AB-1") == []
    assert found(serial="ab*") == ["AB-11", "AB-10"]
    assert found(serial="A%") == ["A%"]
    assert found(verdict="invalid", serial="", since="") == ["A%", "AB-11"]
    assert found(serial="AB*", verdict="invalid") == ["AB-11"]
    assert len(found(since=day - timedelta(1), until=day)) == 4
    assert found(since=day + timedelta(1)) == found(until=day - timedelta(2)) == []


def test_pages_of_results_follow_on_without_gap_or_repeat(client, monkeypatch):
    for module in (api, pages):
        monkeypatch.setattr(module, "PAGE_LENGTH", 2)
    for serial in ("A2", "a1", "A3", "A1", "a2"):
        upload(client, b"", serial=serial)

    def ids(**filters):
        return [row["id"] for row in client.get("/results", params=filters).json()]

    assert [ids(before=last) for last in ("", 4, 2)] == [[5, 4], [3, 2], [1]]
    assert [ids(serial="A*", before=last) for last in ("", 5, 4)] == [[3, 5], [1, 4], [2]]
    assert "/search?verdict=invalid&amp;before=4" in client.get("/search?verdict=invalid").text


def test_the_export_has_every_match_with_its_decision_and_no_formula(client, monkeypatch):
    monkeypatch.setattr(export, "_BLOCK", 2)
    score = upload(client, squealing(0), "Prüfling, 1.wav", serial="=1+1").json()["score"]
    client.post("/results/1/decisions", json={"answer": "faulty", "kind": "squeal", "note": '@"two"\nlines'})
    for _ in range(4):
        upload(client, b"")

    def rows(query=""):
        return list(csv.DictReader(io.StringIO(client.get(f"/results.csv{query}").content.decode("utf-8-sig"))))

    assert [row["id"] for row in rows()] == list("54321")
    (row,) = rows("?serial==1*")
    assert (row["file"], row["serial"], float(row["score"])) == ("Prüfling, 1.wav", "'=1+1", score)
    assert (row["decision"], row["kind"], row["note"]) == ("faulty", "squeal", '\'@"two"\nlines')


def test_a_report_is_refused_once_its_audio_is_changed_or_gone(client, store):
    upload(client, good(0))
    store.audio_path(1, ".wav").write_bytes(good(1))
    assert "changed since it was judged" in client.get("/results/1/report").json()["detail"]
    store.audio_path(1, ".wav").unlink()
    response = client.get("/results/1/report", headers={"Accept": "text/html"})
    assert response.status_code == 404 and "<h1>" in response.text and "was removed" in response.text


def test_an_empty_station_shows_every_page(client):
    for path, words in [("/", "no recording yet"), ("/review", "Nothing waits"), ("/search", "No result matches")]:
        assert words in client.get(path).text
    assert "Roll back" not in client.get("/model").text


def test_the_openapi_document_describes_what_inspect_answers(client):
    schemas = client.get("/openapi.json").json()["components"]["schemas"]
    assert set(schemas["StoredResult"]["properties"]) == set(upload(client, good(0)).json())
    assert "POST /results/{id}/decisions" in client.get("/docs").text


def test_an_instruments_file_can_be_uploaded(client):
    savemat(buffer := io.BytesIO(), {"fs": RATE, "signal": wiper(1)})
    assert upload(client, buffer.getvalue(), "part.MAT").json()["duration_s"] == 4
