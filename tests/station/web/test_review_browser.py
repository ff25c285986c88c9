import pytest
from playwright.sync_api import expect

from tests.station.rig import failing, send, serving


@pytest.fixture
def client(store, station):
    """A running station, whose queue has the results 1 to 23 in this order."""
    for number in range(1, 24):
        send(station, failing(), f"S{number}")
    with serving(store) as client:
        yield client


@pytest.fixture
def colleague(chromium):
    context = chromium.new_context()
    yield context.new_page()
    context.close()


def at(page, number):
    """Wait until the page shows this result, and takes keys."""
    expect(page.locator("#decision")).to_have_attribute("data-result", str(number))
    expect(page.frame_locator("iframe").locator("h1")).to_be_visible(timeout=60_000)
    page.wait_for_load_state()
    return page


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def steps(client, number):
    return [(each["answer"], each["expert"]) for each in client.get(f"/results/{number}/decisions").json()]


def test_two_experts_get_different_parts_and_cannot_overwrite_each_other_unawares(client, page, colleague):
    for own, name, number in (page, "Zoë", 1), (colleague, "Ben", 2):
        own.goto(f"{client.base_url}/review")
        at(own, number).get_by_label("Your name").fill(name)
        press(own, "Enter")
    press(page, "g")
    at(page, 3)
    page.goto(f"{client.base_url}/review/2")
    expect(at(page, 2).get_by_text("has this part open too")).to_be_visible()
    press(colleague, "f")
    at(colleague, 3)
    press(page, "g")
    expect(page.locator("#message")).to_contain_text("Ben has decided faulty meanwhile")
    page.reload()
    press(at(page, 2), "u")
    expect(page.locator("#message")).to_contain_text("the decision is Ben's")
    with page.expect_navigation():
        press(page, "g")
    press(colleague, "u")
    expect(colleague.locator("#message")).to_contain_text("the decision is Zoë's")
    with page.expect_navigation():
        press(at(page, 2), "u")
    assert steps(client, 2) == [("faulty", "Ben"), ("good", "Zoë"), ("undo", "Zoë")]
    assert client.get("/results?serial=S2").json()[0]["decision"] == "faulty" and steps(client, 1) == [("good", "Zoë")]
    assert ["409" in page.problems.pop() for _ in range(2)] == [True, True]


def test_a_kind_and_a_note_outlast_leaving_the_part_and_deciding_again(client, page):
    page.goto(f"{client.base_url}/review")
    press(at(page, 1), "t", "n", *"late", "Enter", "j")
    press(at(page, 2), "k")
    press(at(page, 1), "f")
    at(page, 2).goto(f"{client.base_url}/review/1")
    with page.expect_navigation():
        press(at(page, 1), "f")
    with page.expect_navigation():
        press(at(page, 1), "n", "End", *"r", "Enter")
    notes = [(each["kind"], each["note"]) for each in client.get("/results/1/decisions").json()]
    assert notes == [("tick", "late"), ("tick", "late"), ("tick", "later")]


@pytest.mark.parametrize("before", [["s"], ["s", "n", "x", "Enter"], ["s", "click"]])
def test_the_listening_keys_work_after_a_kind_or_a_note_and_arrows_keep_the_kind(client, page, before):
    page.goto(f"{client.base_url}/review")
    at(page, 1)
    for key in before:
        page.locator("[value=squeal]").click() if key == "click" else press(page, key)
    press(page, "ArrowRight", "ArrowDown", "Space")
    expect(page.frame_locator("iframe").locator("#play")).to_have_text("Stop")
    expect(page.locator("[value=squeal]")).to_be_checked()


def test_a_second_key_does_not_decide_the_next_part_and_j_goes_on_past_the_list(client, page):
    page.goto(f"{client.base_url}/review/19")
    with page.expect_navigation(wait_until="domcontentloaded"):
        press(at(page, 19), "g")
    press(page, "g")
    expect(page.locator("#message")).to_contain_text("too soon")
    assert steps(client, 20) == []
    for number in 20, 21, 22:
        press(at(page, number), "j")
    expect(at(page, 23).locator(".queue [aria-current]")).to_contain_text("S23")


def test_a_failed_save_is_in_view_and_removed_audio_is_explained_in_the_frame(client, page, store):
    store.audio_path(2, ".wav").unlink()
    page.goto(f"{client.base_url}/review/2")
    expect(page.frame_locator("iframe").get_by_text("was removed")).to_be_visible()
    page.goto(f"{client.base_url}/review/1")
    at(page, 1).evaluate("scrollTo(0, 900)")
    client.process.kill()
    client.process.wait()
    press(page, "g")
    expect(page.locator("#message")).to_be_in_viewport()
    assert page.evaluate("scrollY") > 500
    page.problems.clear()
