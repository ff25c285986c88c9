from playwright.sync_api import expect

from tests.station.rig import good, serving, squealing, upload

RETRAINING_MS = 300_000


def test_from_upload_through_review_and_retraining_to_the_new_model_live(page, store, model):
    def press(*keys, then):
        """Press the keys once the report is there, and wait for the page of the result `then`."""
        expect(page.frame_locator("iframe").locator("h1")).to_be_visible(timeout=60_000)
        page.wait_for_load_state()
        page.wait_for_timeout(1100)  # A decision that comes sooner after another is taken for a slip.
        with page.expect_navigation():
            for key in keys:
                page.keyboard.press(key)
        if then:
            expect(page.locator("#decision")).to_have_attribute("data-result", str(then))

    recordings = {"<b>one.wav": squealing(0), "two.wav": squealing(1), "three.wav": good(0)}
    with serving(store, "--audit-share", "1") as client:
        page.goto(str(client.base_url))
        files = [{"name": name, "mimeType": "audio/wav", "buffer": audio} for name, audio in recordings.items()]
        page.locator("[type=file]").set_input_files(files)
        page.get_by_role("button", name="Inspect").click()
        expect(page.locator("#waiting")).to_have_text("3", timeout=60_000)
        expect(page.locator(".chart circle")).to_have_count(3)

        first, second, third = (row["id"] for row in client.get("/queue").json())
        page.get_by_role("navigation").get_by_role("link", name="Review").click()
        press("j", then=second)
        press("k", then=first)
        press("g", then=second)
        press("u", then=first)
        press("s", "w", *"lip buzz", "Enter", "n", *"big fault", "Enter", "f", then=second)
        press("b", then=third)
        press("g", then=None)
        expect(page.get_by_text("Nothing waits for an expert.")).to_be_visible()
        history = [client.get(f"/results/{number}/decisions").json() for number in (first, second, third)]
        assert [[each["answer"] for each in decisions] for decisions in history] == [
            ["good", "undo", "faulty"],
            ["bad_recording"],
            ["good"],
        ]
        assert (history[0][-1]["kind"], history[0][-1]["note"]) == ("lip buzz", "big fault")

        page.get_by_role("link", name="train the next model").click()
        page.get_by_role("button", name="Retrain").click()
        expect(page.get_by_text("Compared on 1 good and 1 faulty")).to_be_visible(timeout=RETRAINING_MS)
        candidate = client.get("/models").json()["candidate"]["id"]
        assert upload(client, good(1)).json()["model"] == model.id
        page.get_by_role("button", name="Accept and go live").click()
        expect(page.locator("#live h2")).to_contain_text(candidate[:12])
        assert upload(client, good(1)).json()["model"] == candidate != model.id
        page.get_by_role("button", name="Roll back").click()
        assert "in place of" in page.problems.pop() and client.get("/models").json()["live"] == candidate
        page.evaluate("window.confirm = () => true; null")
        page.get_by_role("button", name="Roll back").click()
        expect(page.locator("#live h2")).to_contain_text(model.id[:12])

        page.get_by_role("link", name="Results").click()
        page.get_by_label("Serial number").fill(".WAV")
        with page.expect_download() as download:
            page.get_by_role("button", name="Export CSV").click()
        assert len(download.value.path().read_text().splitlines()) == 1 + len(recordings) + 2
    assert all(url.startswith((str(client.base_url), "data:")) for url in page.requested)
