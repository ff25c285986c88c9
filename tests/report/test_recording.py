import io
import re
import shutil
from base64 import b64decode
from dataclasses import replace
from html import unescape
from unittest.mock import patch

import numpy as np
import pytest
import soundfile
from PIL import Image, ImageColor

import wiperqc
from tests.sounds import RATE, SECONDS, wiper
from wiperqc import Limit
from wiperqc.explain.excess import measure_excess
from wiperqc.inspection.conditions import Conditions
from wiperqc.inspection.recording import inspect_array, inspect_file
from wiperqc.report.latent_map import latent_map
from wiperqc.report.listening import prepare_listening
from wiperqc.report.pictures import EXCESS_COLORS, LEVEL_COLORS
from wiperqc.report.recording import recording_page
from wiperqc.scoring.view import View


def examine(model, samples, rate=RATE):
    return inspect_array(model, samples, rate, Conditions(), "array")


def text_of(page):
    return " ".join(unescape(re.sub(r"<(style|script)>.*?</\1>|<[^>]*>", " ", page, flags=re.S)).split())


def sounds_of(page):
    return [soundfile.read(io.BytesIO(b64decode(audio)))[0] for audio in re.findall(r'data-audio="(.*?)"', page)]


def shades_of(url):
    return np.array(Image.open(io.BytesIO(b64decode(url.partition(",")[2]))))


@pytest.fixture(scope="module")
def thumping(model):
    return examine(model, wiper(11, fault="reversal", excess_db=14))


def test_the_page_has_the_facts_of_the_result(model, thumping):
    result, page = thumping.inspection, recording_page(model, thumping)
    text = text_of(page)
    for fact in (
        result.reason,
        result.sha256,
        model.id,
        f"wiperqc {wiperqc.__version__}",
        f"this one: {result.score:.3g}",
        f"{result.cycles_per_minute:.1f} cycles a minute",
        f"LAFmax {result.lafmax_db:.1f} dBFS",
        f"{result.events[0].excess_db:.1f} dB",
        result.heads[0].drivers[0].name,
    ):
        assert fact in text
    table = page.partition('id="heads"')[0]
    *listed, rest = map(float, re.findall(r'data-weight="(.*?)"', table))
    assert listed == [neighbor.weight for neighbor in result.neighbors[: len(listed)]]
    assert sum(listed) + rest == pytest.approx(1)
    assert f"{result.neighbors[0].file} {result.neighbors[0].label} {100 * listed[0]:.1f}%" in text


def test_the_sounds_are_the_recordings_at_their_true_relative_level(model, thumping, simulated):
    files = [simulated / "train" / neighbor.file for neighbor in thumping.inspection.neighbors[:3]]
    originals = [thumping.analysis.recording.samples, *(soundfile.read(file)[0] for file in files)]
    sounds = sounds_of(recording_page(model, thumping))
    gain = sounds[0].std() / originals[0].std()
    for sound, original in zip(sounds, originals, strict=True):
        np.testing.assert_allclose(sound, gain * (original - original.mean()), atol=2e-4)
    assert 0.5 < np.abs(sounds).max() < 1


def test_the_pictures_share_one_scale_and_show_the_excess_where_the_event_is(model, thumping):
    listening = prepare_listening(model, thumping.inspection, thumping.analysis, None)
    assert all(
        shades_of(track.picture).max() < shades_of(listening.own.picture).max() for _, track in listening.neighbors
    )
    excess, event = shades_of(listening.excess_picture), thumping.inspection.events[0]
    column = round(excess.shape[1] * (event.start_s + event.end_s) / 2 / SECONDS)
    row = round(excess.shape[0] * listening.hz.percent((event.low_hz + event.high_hz) / 2) / 100)
    assert excess[row, column] > 15 and np.median(excess) == 0


def moved(model, folder):
    return replace(model, references=replace(model.references, folders=[str(folder)] * len(model.references.files)))


def test_audio_that_has_moved_is_named_and_can_be_pointed_to(model, thumping, simulated, tmp_path):
    model = moved(model, tmp_path / "gone")
    page = recording_page(model, thumping)
    assert len(sounds_of(page)) == 1 and text_of(page).count(f"Its file is not in {tmp_path / 'gone'}") == 3
    assert page.count('<polyline class="neighbor"') == 6
    for folder in simulated / "train", simulated:
        assert len(sounds_of(recording_page(model, thumping, audio_folder=folder))) == 4


def test_audio_that_has_changed_is_not_played_as_the_neighbor(model, thumping, simulated, tmp_path, record):
    shutil.copytree(simulated / "train", tmp_path / "train")
    record(f"train/{thumping.inspection.neighbors[1].file}")
    page = recording_page(moved(model, tmp_path / "train"), thumping)
    assert re.findall(r'data-number="(\d)"', page) == ["0", "1", "3"]
    assert text_of(page).count("has changed since training") == 1


def test_a_long_recording_shows_the_excerpt_around_its_worst_event(model):
    samples = wiper(12, seconds=50)
    squeal = 0.03 * np.sin(2 * np.pi * 2200 * np.arange(RATE // 5) / RATE)
    samples[35 * RATE :][: len(squeal)] += squeal
    page = recording_page(model, examine(model, samples))
    assert "excerpt from 25.0 to 45.0 s" in text_of(page)
    start_s, sound = float(re.search(r'<button data-start="(.*?)"', page)[1]), sounds_of(page)[0]
    assert len(sound) == 20 * RATE
    assert np.abs(np.fft.rfft(sound[round(start_s * RATE) :][: RATE // 5])).argmax() == 2200 // 5


def test_noise_at_a_high_rate_has_no_cycle_and_a_page_under_5_mb(tmp_path, record):
    rng, rate = np.random.default_rng(0), 48_000
    paths = [record(f"normal/{n}.wav", rng.uniform(-0.3, 0.3, 10 * rate), rate) for n in range(6)]
    paths[0].rename(tmp_path / "new.wav")
    model = wiperqc.train(wiperqc.extract(tmp_path / "normal", rate=rate, jobs=1), hyperparameters={"epochs": 0})
    page = recording_page(model, inspect_file(model, tmp_path / "new.wav", Conditions()))
    assert len(sounds_of(page)) == 4 and len(page.encode()) < 5e6
    assert "has no wipe cycle" in text_of(page)


def test_an_invalid_recording_gets_its_cause_and_no_score(model):
    examination = examine(model, wiper(1)[: RATE // 2])
    text = text_of(recording_page(model, examination))
    assert examination.inspection.reason in text and model.id in text and "this one" not in text


def test_the_audit_has_the_limit_that_failed_the_part(model):
    model = model.with_limits([Limit("laeq_db", max=-70)])
    assert "Limits LAeq up to -70 dBFS" in text_of(recording_page(model, examine(model, wiper(1))))


@pytest.mark.parametrize(
    ("method", "settings", "caveat"),
    [("knn", {}, "play no part in the score"), ("gar-dsvdd-paper", {"epochs": 5}, "neighbours shape training")],
)
def test_another_methods_page_says_what_its_neighbors_mean(table, method, settings, caveat):
    model = wiperqc.train(table, method=method, hyperparameters=settings)
    page = recording_page(model, examine(model, wiper(11, fault="chatter", excess_db=14)))
    assert caveat in text_of(page) and "What drives the score" not in page and len(sounds_of(page)) == 4


def test_a_page_neither_scores_the_recording_nor_measures_its_excess_again(model):
    examination = examine(model, wiper(11, fault="reversal", excess_db=14))
    with (
        patch.object(View, "assess", autospec=True, side_effect=View.assess) as assess,
        patch("wiperqc.inspection.analysis.measure_excess", wraps=measure_excess) as measure,
    ):
        assert "Reversal" in recording_page(model, examination)
    assert (assess.call_count, measure.call_count) == (0, 0)


def test_the_map_keeps_distances_from_the_centre(model):
    examination = examine(model, wiper(13))
    drawn = latent_map(model, examination.inspection, examination.analysis)
    view = model.scorer.views[model.scorer.names.index(examination.inspection.heads[0].name)]
    true = np.linalg.norm(
        [*view.graph.latents, *view.encoder(examination.analysis.row[None], np.zeros(1, int))], axis=1
    )
    places = np.array([(each.x, each.y) for each in (*drawn.normal, *drawn.unlabeled, drawn.own)])
    radii = np.linalg.norm(places - (drawn.centre.x, drawn.centre.y), axis=1)
    assert np.sort(radii / radii[-1]) == pytest.approx(np.sort(true / true[-1]), rel=0.02)
    assert np.abs(places).max() <= 100 and sum(link.weight for link in drawn.links) == pytest.approx(1)


# Machado, Oliveira and Fernandes (2009), on linear RGB.
SIGHTS = {
    "usual": np.eye(3),
    "protan": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deutan": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritan": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}


@pytest.mark.parametrize("sight", SIGHTS)
def test_both_color_scales_run_in_lightness_for_color_blind_readers(sight):
    for colors in LEVEL_COLORS, EXCESS_COLORS[::-1]:
        linear = (np.array([ImageColor.getrgb(color) for color in colors]) / 255) ** 2.2
        lightness = np.cbrt((linear @ np.transpose(SIGHTS[sight])).clip(0, 1) @ (0.2126, 0.7152, 0.0722))
        assert np.diff(lightness).min() > 0.05


def test_a_part_past_a_level_limit_is_shown_that_limit_and_blamed_for_nothing_else(model):
    limited = model.with_limits([Limit("lafmax_db", max=-70)])
    page = recording_page(limited, examine(limited, wiper(13)))
    assert "LAFmax limit -70" in page.partition('id="listen"')[0] and "No moment or band" not in page


@pytest.mark.parametrize("missing", [[2], [0, 1, 2]])
def test_the_last_picture_has_the_time_axis_whichever_neighbors_are_missing(model, missing):
    examination, folders = examine(model, wiper(13)), list(model.references.folders)
    for rank in missing:
        folders[examination.inspection.neighbors[rank].reference] = "gone"
    page = recording_page(replace(model, references=replace(model.references, folders=folders)), examination)
    assert re.findall(r'class="plot picture( ticked)?"', page) == [""] * (3 - len(missing)) + [" ticked"]


def test_each_neighbor_comes_with_how_the_recording_differs_from_it(model):
    page = recording_page(model, examine(model, wiper(11, fault="whine", excess_db=15)))
    assert len(re.findall(r"<td>steady sound 1\d dB louder at", page)) >= 3
