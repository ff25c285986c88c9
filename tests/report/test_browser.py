import unicodedata
from dataclasses import replace

import pytest
from playwright.sync_api import expect

import wiperqc
from tests.sounds import wiper

HOSTILE = "<img src=x onerror=alert(1)>.wav"
# Notes what is played, and listens to what reaches the speakers.
LISTENER = """
window.played = [];
const start = AudioBufferSourceNode.prototype.start, connect = AudioNode.prototype.connect;
AudioBufferSourceNode.prototype.start = function (when, from, seconds) {
  played.push({ from, seconds, sample: this.buffer.getChannelData(0)[9000] });
  start.call(this, when, from, seconds);
};
AudioNode.prototype.connect = function (target) {
  if (target === this.context.destination) connect.call(this, window.ear ??= this.context.createAnalyser());
  return connect.call(this, target);
};
window.loudness = () => {
  const samples = new Float32Array(2048);
  window.ear?.getFloatTimeDomainData(samples);
  return Math.max(...samples);
};
"""


def wait_for(page, condition):
    """Playwright's own waiting evaluates text in the page, which the page's policy forbids."""
    for _ in range(1000):
        if page.evaluate(condition):
            return
        page.wait_for_timeout(20)
    pytest.fail(f"never came true: {condition}")


def next_played(page, action):
    count = page.evaluate("played.length")
    action()
    wait_for(page, f"played.length > {count}")
    return page.evaluate("played.at(-1)")


@pytest.fixture
def result(page, model, record, tmp_path):
    """Of a part with a loud reversal, whose page is open."""
    (result,) = wiperqc.write_report(record(HOSTILE), model, tmp_path / "part.html")
    page.add_init_script(LISTENER)
    page.goto((tmp_path / "part.html").as_uri())
    yield result
    assert [url for url in page.requested if not url.startswith("data:")] == [page.url]


def test_space_plays_and_stops_with_a_playhead(page, result):
    page.keyboard.press("Space")
    wait_for(page, "loudness() > 0.005")
    wait_for(page, "parseFloat(document.querySelector('.track .playhead').getAttribute('x1')) > 2")
    page.keyboard.press("Space")
    wait_for(page, "loudness() < 1e-4")
    expect(page.locator("#play")).to_have_text("Play")
    assert next_played(page, page.locator("#play").click)["from"] > 0.05


@pytest.mark.parametrize("place", [".event.worst .reach", ".events button >> nth=0"])
def test_clicking_an_event_plays_it_again_and_again(page, result, place):
    played, event = next_played(page, lambda: page.locator(place).click(force=True)), result.events[0]
    assert played["from"] <= event.start_s < event.end_s <= played["from"] + played["seconds"]
    assert played["seconds"] < 1
    assert next_played(page, lambda: None) == played


def test_one_key_switches_to_a_neighbor_and_back(page, result):
    middle = next(n for n, event in enumerate(result.events) if 1 < event.start_s < 3)
    own = next_played(page, page.locator(".events button").nth(middle).click)
    page.keyboard.press("2")
    expect(page.locator(".choose[aria-pressed=true]")).to_contain_text(result.neighbors[1].file)
    assert page.evaluate("played.at(-1).sample") != own["sample"]
    page.keyboard.press("2")
    expect(page.locator(".choose[aria-pressed=true]")).to_contain_text("This recording")
    assert page.evaluate("played.at(-1)") == own


def test_clicking_a_spectrogram_plays_from_there(page, result):
    played = next_played(page, page.locator("[data-number='1'] .picture > svg").click)
    assert played["from"] == pytest.approx(result.duration_s / 2, abs=0.02)
    expect(page.locator(".choose[aria-pressed=true]")).to_contain_text(result.neighbors[0].file)


def test_each_heads_weights_open_on_demand(page, result):
    expect(page.locator("#heads table").first).to_be_hidden()
    page.locator("#heads summary").click()
    expect(page.locator("#heads table:visible")).to_have_count(len(result.heads))


def test_hostile_names_stay_text_and_every_page_fits_a_phone(page, model, record, tmp_path):
    files = [HOSTILE + '"' * 9 + "x" * 80] * len(model.references.files)
    model = replace(model, references=replace(model.references, files=files))
    wiperqc.write_report(record(f"lot/{HOSTILE}").parent, model, tmp_path / "lot.html")
    wiperqc.write_model_report(model, tmp_path / "model.html")
    page.set_viewport_size({"width": 360, "height": 700})
    for action in (
        lambda: page.goto((tmp_path / "model.html").as_uri()),
        lambda: page.goto((tmp_path / "lot.html").as_uri()),
        lambda: (page.get_by_role("link", name=HOSTILE).click(), page.wait_for_selector("#audit >> text=Its SHA")),
    ):
        action()
        assert HOSTILE in page.inner_text("main") and page.locator("img").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") == 360
    expect(page.locator("h1")).to_contain_text(HOSTILE)
    assert all(url.startswith(("data:", tmp_path.as_uri())) for url in page.requested)


def test_the_overview_sorts_and_filters(page, model, simulated, tmp_path):
    (tmp_path / "empty.wav").touch()
    results = wiperqc.write_report([simulated / "new", tmp_path / "empty.wav"], model, tmp_path / "lot.html", jobs=1)
    page.goto((tmp_path / "lot.html").as_uri())

    def column(number):
        return page.locator(f"#results tbody tr:visible > :nth-child({number})").all_inner_texts()

    worst_first = column(2)
    falling = [f"{score:.3g}" for score in sorted((each.score for each in results[:-1]), reverse=True)]
    for scores in falling, falling[::-1]:
        page.get_by_role("button", name="Score").click()
        assert column(3) == [*scores, ""]
    page.get_by_role("button", name="Recording").click()
    assert column(2) == sorted(worst_first)
    page.get_by_role("button", name="Verdict").click()
    assert column(2) == worst_first
    page.get_by_label("Filter").fill("INVALID empty")
    assert column(1) == ["INVALID"]
    page.get_by_label("Filter").fill("no such part")
    expect(page.get_by_text("Nothing matches the filter.")).to_be_visible()


def test_the_filter_finds_a_decomposed_name_and_a_detail_page_leads_back(page, model, record, tmp_path):
    wiperqc.write_report(record(unicodedata.normalize("NFD", "lot/와이퍼.wav")).parent, model, tmp_path / "lot #1.html")
    page.goto((tmp_path / "lot #1.html").as_uri())
    page.get_by_label("Filter").fill("와이퍼")
    page.locator("#results a").click()
    page.get_by_role("link", name="Back to the overview").click()
    expect(page.locator("#results")).to_be_visible()


def test_space_still_plays_after_a_click_on_a_fold_out(page, result):
    page.locator("#heads summary").click()
    assert next_played(page, lambda: page.keyboard.press("Space"))["from"] == 0


@pytest.mark.parametrize("width", [768, 900, 1024])
def test_the_neighbors_table_fits_a_tablet(page, result, width):
    page.set_viewport_size({"width": width, "height": 700})
    table, section = (page.locator(each).bounding_box() for each in ("#attention > table", "#attention"))
    assert table["x"] + table["width"] <= section["x"] + section["width"] <= width


def test_a_print_says_how_many_events_it_leaves_out(page, model, record, tmp_path):
    (result,) = wiperqc.write_report(
        record(samples=wiper(11, seconds=16, fault="reversal", excess_db=14)), model, tmp_path / "a.html"
    )
    page.goto((tmp_path / "a.html").as_uri())
    page.emulate_media(media="print")
    expect(page.get_by_text(f"{len(result.events) - 5} more events are listed on screen only")).to_be_visible()
    expect(page.locator("#timeline")).to_be_visible()


def test_the_expert_listens_marks_and_trains_with_the_downloaded_sheet(page, table, simulated, tmp_path):
    model = wiperqc.train(table.assign(unit=table.file.str[-7:-4] + table.label))
    wiperqc.write_model_report(model, tmp_path / "model.html")
    page.goto((tmp_path / "model.html").as_uri())
    first, second = (page.locator("[data-row]", has_text="unlabeled,").nth(number) for number in range(2))
    wait_for(page, "[...document.querySelectorAll('audio')].every((each) => each.duration > 3)")
    first.get_by_label("Name of the fault").fill('=lip "buzz"')
    second.get_by_label("Good").check()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the label sheet").click()
    download.value.save_as(sheet := tmp_path / "labels.csv")
    assert "\"'=lip" in sheet.read_text(encoding="utf-8")
    taught = wiperqc.train(wiperqc.extract(simulated / "train", labels=sheet, jobs=1))
    assert taught.summary.counts == {"normal": 13, "unlabeled": 38, "faulty": 1}
    assert taught.references.faults[taught.references.files.index(first.locator("b").inner_text())] == '=lip "buzz"'
    assert taught.references.units == model.references.units
