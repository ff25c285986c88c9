import asyncio
import mimetypes

import pytest
from starlette.exceptions import HTTPException

from tests.station.rig import upload
from wiperqc.errors import WiperQCError
from wiperqc.station.web.guard import Guard, Rules

TOKEN = "a-long-enough-token"


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://other.test"},
        {"Origin": "http://127.0.0.1:9000"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "iframe"},
        {"Sec-Fetch-Site": "same-site"},
        {"Host": "other.test:8000", "Origin": "http://other.test:8000"},
        {"Host": "127.0.0.1.other.test"},
    ],
)
def test_other_web_pages_can_neither_post_nor_read(client, headers):
    assert upload(client, b"", headers=headers).status_code == 403
    assert client.get("/results", headers=headers).status_code == 403
    assert client.get("/results").json() == []


def test_its_own_pages_and_links_to_them_work(client):
    own = {"Host": "localhost:8000", "Origin": "http://localhost:8000", "Sec-Fetch-Site": "same-origin"}
    assert upload(client, b"", headers=own).status_code == 200
    response = client.get("/review", headers={"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"})
    assert response.status_code == 200 and "frame-ancestors 'none'" in response.headers["Content-Security-Policy"]


@pytest.mark.parametrize("exposure", [{"host": "0.0.0.0"}, {"host": ""}, {"host": "::"}, {"names": ("rig.test",)}])
def test_any_address_but_loopback_needs_a_good_token(exposure):
    with pytest.raises(WiperQCError, match="set WIPERQC_TOKEN"):
        Rules(**exposure)
    with pytest.raises(WiperQCError, match="too easy to guess"):
        Rules(**exposure, token="secret")


def test_with_a_token_programs_send_it_and_people_log_in(connect):
    client, bearer = connect(token=TOKEN, names=("Rig.test",)), {"Authorization": f"Bearer {TOKEN}"}
    for path in ("/health", "/results.csv", "/openapi.json", "/models/live.wiperqc"):
        assert client.get(path).status_code == 401
    assert upload(client, b"", headers={"Authorization": f"Bearer {TOKEN}x"}).status_code == 401
    assert upload(client, b"", headers={**bearer, "Host": "rig.test"}).json()["id"] == 1
    assert upload(client, b"", headers={**bearer, "Host": "other.test"}).status_code == 403

    assert client.get("/", headers={"Accept": "text/html"}).headers["Location"] == "/login"
    assert client.post("/login", data={"token": "wröng"}).status_code == 401
    cookie = client.post("/login", data={"token": TOKEN}).headers["Set-Cookie"]
    assert "HttpOnly" in cookie and TOKEN not in cookie
    assert client.get("/results/1").status_code == 200


def test_an_upload_of_unstated_length_is_cut_off_at_the_limit(connect):
    head = b'--x\r\nContent-Disposition: form-data; name="file"; filename="a.wav"\r\n\r\n'
    response = connect(upload_mb=0.1).post(
        "/inspect", content=iter([head, bytes(200_000)]), headers={"Content-Type": "multipart/form-data; boundary=x"}
    )
    assert response.status_code == 413 and "0.1 MB" in response.json()["detail"]


async def reader(scope, receive, send):
    await receive()
    await send({"type": "http.response.start", "status": 200, "headers": []})


async def status_of(guard, receive, path="/inspect", length=1):
    headers = [(b"host", b"127.0.0.1"), (b"content-length", b"%d" % length)]
    sent = asyncio.Queue()
    await guard({"type": "http", "method": "POST", "path": path, "headers": headers}, receive, sent.put)
    return sent.get_nowait()["status"]


async def unread():
    pytest.fail("the body was read")


def test_an_upload_past_the_limit_is_refused_before_it_is_read():
    assert asyncio.run(status_of(Guard(reader, Rules(upload_mb=1)), unread, length=1_000_001)) == 413


def test_overload_gets_a_503_at_once_and_spares_other_requests():
    async def scenario():
        guard, bodies = Guard(reader, Rules(most_uploads=2)), asyncio.Queue()
        under_way = [asyncio.create_task(status_of(guard, bodies.get)) for _ in range(2)]
        await asyncio.sleep(0)
        statuses = [await status_of(guard, unread)]
        for _ in range(4):
            bodies.put_nowait({"type": "http.request"})
        statuses.append(await status_of(guard, bodies.get, "/results/1/decisions"))
        return [*statuses, *await asyncio.gather(*under_way), await status_of(guard, bodies.get)]

    assert asyncio.run(scenario()) == [503, 200, 200, 200, 200]


def test_a_stalled_upload_gives_up_its_place():
    guard = Guard(reader, Rules(most_uploads=1, silence_s=0.01))
    for _ in range(2):
        with pytest.raises(HTTPException, match="408"):
            asyncio.run(status_of(guard, asyncio.Queue().get))


@pytest.mark.parametrize(
    ("link", "target"),
    [("/review/7?a=b", "/review/7?a=b"), ("//other.test", "/"), ("/\\other.test", "/"), ("http://a", "/")],
)
def test_signing_in_leads_on_only_within_the_station(connect, link, target):
    assert connect(token=TOKEN).post("/login", data={"token": TOKEN, "next": link}).headers["Location"] == target


def test_scripts_have_their_type_whatever_the_system_says(connect):
    mimetypes.add_type("text/plain", ".js")
    assert connect().get("/static/review.js").headers["Content-Type"].startswith("text/javascript")
