import os
import signal

import pytest
from playwright.sync_api import expect

from tests.station.rig import failing, serving, upload
from wiperqc.station.store.database import Store

TOKEN = "a-long-enough-token"


def files(**recordings):
    return [{"name": f"{name}.wav", "mimeType": "audio/wav", "buffer": audio} for name, audio in recordings.items()]


def sign_in(page):
    page.get_by_label("Token").fill(TOKEN)
    with page.expect_navigation():
        page.keyboard.press("Enter")


@pytest.mark.skipif(os.name != "posix", reason="it takes signals to make a process hang")
def test_the_screen_is_large_and_never_leaves_a_pass_up(page, store, fine):
    word = page.locator("#screen .word")
    page.set_viewport_size({"width": 1366, "height": 650})
    with serving(store, token=TOKEN) as client:
        page.goto(f"{client.base_url}/operator?rig=")
        sign_in(page)
        expect(word).to_have_text("ready")
        upload(client, failing(), serial="<b>1")
        expect(word).to_have_text("fail")
        expect(page.locator(".part")).to_have_text("<b>1")
        expect(page.locator(".why")).to_be_in_viewport(ratio=1)
        assert word.bounding_box()["height"] > 100

        page.mouse.click(600, 400)
        page.keyboard.type("SN-2\n")
        expect(page.locator(".part")).to_have_text("SN-2")
        expect(word).to_have_text("waiting")
        assert upload(client, fine).json()["serial"] == "SN-2"
        expect(word).to_have_text("pass")

        client.process.send_signal(signal.SIGSTOP)
        try:
            expect(word).to_have_text("Hung", timeout=10_000)
        finally:
            client.process.send_signal(signal.SIGCONT)
        expect(word).to_have_text("pass")
        page.context.clear_cookies()
        expect(word).to_have_text("Signed out")
    expect(word).to_have_text("Station down")
    page.goto("about:blank")
    page.problems.clear()


def test_the_upload_form_keeps_a_typed_serial_number_and_every_fail(page, store, fine):
    with serving(store) as client:
        page.goto(str(client.base_url))
        chooser, serial = page.locator("[type=file]"), page.get_by_label("Serial number")
        chooser.set_input_files(files(a=fine))
        page.keyboard.type("SN-1\nSN-2")
        expect(page.locator("#screen .part")).to_have_text("SN-1")
        expect(serial).to_have_value("SN-2")

        chooser.set_input_files(files(bad=failing(), **dict.fromkeys("bcdefgh", fine)))
        page.keyboard.press("Enter")
        expect(page.locator("#message")).to_contain_text("that of one recording")
        serial.clear()
        page.keyboard.press("Enter")
        expect(page.locator("#batch")).to_contain_text("7 of the 8", timeout=60_000)
        expect(page.locator("#batch").get_by_role("link", name="bad.wav")).to_be_in_viewport()
        assert [row["serial"] for row in client.get("/results").json()] == [None] * 8 + ["SN-1"]
        page.goto("about:blank")


def test_two_stations_on_one_host_keep_their_own_sessions_and_one_can_sign_out(page, store, model_path, tmp_path):
    with (
        Store(tmp_path / "other") as other,
        serving(store, token=TOKEN) as first,
        serving(other, "--model", model_path, token=TOKEN + "2") as second,
    ):
        page.goto(f"{first.base_url}/search?text=abc")
        sign_in(page)
        expect(page.get_by_label("Serial number")).to_have_value("abc")
        page.goto(f"{second.base_url}/model")
        page.get_by_label("Token").fill(TOKEN + "2")
        page.get_by_role("button", name="Sign in").click()
        page.get_by_role("button", name="Sign out").click()
        expect(page.get_by_label("Token")).to_be_visible()
        for station, heading in (first, "Model"), (second, "Sign in"):
            page.goto(f"{station.base_url}/model")
            expect(page.locator("h1")).to_have_text(heading)
