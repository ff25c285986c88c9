"""A switch to a neighbour keeps the place in the wipe, by the simulator's truth."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import wiperqc
from tests.report.firefox import firefox
from tests.sounds import RATE, SECONDS
from wiperqc.acoustics.reversals import Reversal
from wiperqc.report.strokes import ends_are_swapped
from wiperqc.simulator import FAULT_KINDS, simulate_recording

# Clicks an event, and then late in the picture, and each time switches to each neighbour. The clock stands still, so
# a switch happens at the very place where playing began, and no sound card is needed.
SCRIPT = """async () => {
  Object.defineProperty(BaseAudioContext.prototype, "currentTime", { value: 0 });
  AudioContext.prototype.resume = AudioScheduledSourceNode.prototype.stop = () => {};
  const played = (target, event) => new Promise((resolve) => {
    AudioBufferSourceNode.prototype.start = function (when, from, seconds) {
      resolve({ from, seconds, is_passage: target !== picture && seconds < 1.5 });
    };
    target.dispatchEvent(event);
  });
  const picture = document.querySelector(".track .picture > svg"), box = picture.getBoundingClientRect();
  const events = [...document.querySelectorAll(".events button")];
  const found = [];
  for (const target of [events.find((each) => each.dataset.start > 0.3) ?? events[0], picture]) {
    for (const key of [1, 2, 3]) {
      const own = await played(target, new MouseEvent("click", { bubbles: true, clientX: box.x + 0.8 * box.width }));
      found.push([key, own, await played(document.body, new KeyboardEvent("keydown", { bubbles: true, key }))]);
    }
  }
  return found;
}"""


def phase(truth, time_s):
    """The share of the cycle that has passed since a reversal at end 0."""
    times = np.array([turn.time_s for turn in truth.reversals])
    cycle_s = 60 / truth.cycles_per_minute
    times = np.r_[times[:2] - cycle_s, times, times[-2:] + cycle_s]
    return np.interp(time_s, times, np.arange(len(times)) + truth.reversals[0].end) / 2 % 1


@pytest.fixture(scope="module", params=["chromium", "firefox-esr"])
def run_on_page(request, tmp_path_factory):
    if request.param == "chromium":
        page = request.getfixturevalue("chromium").new_page()
        yield lambda url, script: (page.goto(url), page.evaluate(script))[1]
    else:
        program = shutil.which(request.param) or shutil.which("firefox") or pytest.skip("no Firefox on PATH")
        with firefox(program, tmp_path_factory.mktemp("profile")) as run:
            yield run


@pytest.fixture
def switches(run_on_page, model, truths, record, tmp_path):
    """For each switch of SCRIPT on a part's page: how far off it is, as a share of a cycle, and how long it plays."""

    def switches(part):
        (result,) = wiperqc.write_report(record(samples=part.samples), model, tmp_path / "part.html")
        for key, own, other in run_on_page((tmp_path / "part.html").as_uri(), SCRIPT):
            neighbor = result.neighbors[key - 1]
            truth = truths[Path(model.references.folders[neighbor.reference], neighbor.file)]
            # A passage around an event is aligned in its middle, and free play where it starts.
            own_s, other_s = (each["from"] + each["is_passage"] * each["seconds"] / 2 for each in (own, other))
            yield abs((phase(part.truth, own_s) - phase(truth, other_s) + 0.5) % 1 - 0.5), other

    return switches


@pytest.mark.parametrize(("fault", "seconds"), [*((fault, SECONDS) for fault in FAULT_KINDS), ("tick", 16)])
def test_a_switch_keeps_the_place_in_the_wipe_and_goes_on_playing(switches, fault, seconds):
    part = simulate_recording(31, fault=fault, excess_db=14, seconds=seconds, rate=RATE)
    gaps, played = zip(*switches(part), strict=True)
    assert len(gaps) == 6 and max(gaps) < 0.04
    assert all(each["is_passage"] or each["seconds"] > 1.5 for each in played)


def test_the_ends_are_matched_by_the_strokes_lengths_where_a_fault_has_made_the_other_thump_louder():
    def turns(lengths_s, first_end):
        return [Reversal(time_s, (first_end + n) % 2) for n, time_s in enumerate(np.cumsum(lengths_s * 3))]

    assert ends_are_swapped(turns([0.7, 0.66], 0), turns([0.72, 0.68], 1))
    assert not ends_are_swapped(turns([0.7, 0.66], 0), turns([0.68, 0.72], 1))
    assert not ends_are_swapped(turns([0.7, 0.698], 0), turns([0.72, 0.68], 1))
