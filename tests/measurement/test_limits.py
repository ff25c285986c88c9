import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile

import wiperqc
from tests.sounds import RATE, wiper
from wiperqc import Limit
from wiperqc.audio.settings import checked_settings
from wiperqc.measurement.limits import limits_in
from wiperqc.measurement.limits_file import limits_text, read_limits
from wiperqc.simulator import simulate_rig


def limits_file(text):
    Path("limits.toml").write_text(text, encoding="utf-8")
    return Path("limits.toml")


def inspect(model, samples=None):
    return wiperqc.inspect(wiper(27) if samples is None else samples, model, sample_rate=RATE)


def test_every_figure_can_be_limited_from_either_side(in_pascals):
    found = wiperqc.measure(wiper(27), sample_rate=RATE, sensitivity=3, gear_ratio=50)
    figures = found.figures | {name: found.bands[name] for name in ("third_octave_31.5_db", "order_10_db")}
    assert len(figures) == 12
    within = [Limit(name, value - 0.01, value + 0.02, gear_ratio=50) for name, value in figures.items()]
    result = inspect(in_pascals.with_limits(within))
    assert result.verdict == "pass" and [each.margin for each in result.limits] == pytest.approx([0.01] * 12, abs=1e-4)
    for name, value in figures.items():
        for side, bound, word in ("max", value - 0.01, "above"), ("min", value + 0.01, "below"):
            result = inspect(in_pascals.with_limits([Limit(name, **{side: bound}, gear_ratio=50)]))
            assert (result.verdict, result.limits[0].margin) == ("fail", pytest.approx(-0.01, abs=1e-4))
            assert f"is {word} the limit of {bound:g}" in result.reason


def test_the_commands_store_a_file_and_the_two_options_join_it(run, in_pascals):
    wiperqc.save(in_pascals)
    soundfile.write("part.wav", wiper(27), RATE)
    limits_file("\ufeff[loudness_n5_sone]\r\nmax = 1\r\n[laeq_db]\r\nmin = 30\r\nmax = 40\r\n")
    assert (
        "loudness N5 up to 1 sone; LAeq 30 to 90 dB SPL"
        in run("adjust", "--limits", "limits.toml", "--max-laeq", 90).stdout
    )
    done = run("inspect", "part.wav", "--json", "--report", "page.html")
    loudness, level = json.loads(done.stdout)["limits"]
    assert done.exit_code == 5 and loudness["margin"] == pytest.approx(1 - loudness["value"]) and level["margin"] > 0
    assert "past 1 of 2" in Path("page.html").read_text(encoding="utf-8")
    assert "PAST  loudness N5" in run("inspect", "part.wav").stdout
    assert run("adjust", "--max-laeq", "nan").exit_code == 1 and len(wiperqc.load().limits) == 2
    assert run("adjust", "--no-limits").exit_code == 0 and wiperqc.load().limits == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[loudnes_sone]\nmax = 1", r"limits.toml, \[loudnes_sone\]: no figure .* write loudness_sone"),
        ("[laeq_db]\nmax = nan", r"\[laeq_db\]: .* finite"),
        ("[laeq_db]\nmin = 60\nmax = 50", r"\[laeq_db\]: the min .* 60, is above its max, 50"),
        ("[laeq_db]\nmaximum = 50", "'maximum' is no part of a limit"),
        ("[laeq_db]\nmax = '50'", "must be a number"),
        ("[laeq_db]\nmax = true", "must be a number"),
        ("[laeq_db]\nmax = 54,5", "line 2"),
        ("[laeq_db]\nmax = 1" + "0" * 400, "finite"),
        ("[laeq_db]", "needs a min or a max"),
        ("laeq_db = 50", "on a line of its own"),
        ("", "holds no limit"),
        ("[[laeq_db]]\nmax = 5\n[[laeq_db]]\nmin = 4", r"\[\[laeq_db\]\] number 2: .* already"),
        ("[third_octave_db]\nmax.900 = 50", "no third octave 900"),
        ("[third_octave_db]\nmax = 50", "for each band"),
        ("[order_db]\nmax.10 = 50", "needs gear_ratio"),
        ("[laeq_db]\nmax = -5\ngroup = 'rear'", "names a group that the model lacks"),
        ("[laeq_db]\nmax = -5\nphase = 'slow'", "names a phase that the model lacks"),
        ("[laeq_db]\nmax = -5\nchannel = 2", "not judged"),
        ("[mean]\nmax = 5", "only a slow one"),
        ("[sharpness_acum]\nmax = 2", "needs pascals"),
        ("[laeq_db]\nmax = 55", "looks like dB SPL"),
    ],
)
def test_a_limit_that_cannot_be_right_is_refused_with_its_place(run, model, text, message):
    with pytest.raises(wiperqc.WiperQCError, match=message):
        model.with_limits(limits_file(text))


def test_masks_and_scopes_are_read_as_they_are_written(run):
    text = "gear_ratio = 48\n[third_octave_db]\nmax = {31.5 = 40, 1000 = 50}\nmin.1000 = 9\n"
    text += "[order_db]\nmax.8 = 45\ngroup = 417"
    limits = read_limits(limits_file(text))
    assert limits == [
        Limit("third_octave_31.5_db", max=40),
        Limit("third_octave_1000_db", 9, 50),
        Limit("order_8_db", max=45, group="417", gear_ratio=48),
    ]
    assert read_limits(limits_file(limits_text(limits, {}))) == limits


def test_the_limit_that_names_the_most_holds():
    settings = checked_settings(RATE, [1, 2], phases={"slow": (0, 4), "fast": (4, 8)})
    general, fast, rear = (Limit("laeq_db", max=50, **scope) for scope in ({}, {"phase": "FAST"}, {"group": "rear"}))
    slow_sound, fast_sound, vibration, _ = settings.sections
    cases = (slow_sound, "front"), (fast_sound, "front"), (fast_sound, "Rear"), (vibration, "rear")
    assert [limits_in([general, fast, rear], settings, *case) for case in cases] == [
        [general],
        [fast],
        [fast, rear],
        [],
    ]


def test_limits_by_phase_and_channel_name_the_section_that_is_past(run):
    runs = [simulate_rig(seed, seconds=8, rate=8000).samples for seed in range(13)]
    layout = {"channel": [1, 3], "phases": {"slow": (0, 4), "fast": (4, 8)}}
    table = wiperqc.extract(runs[1:], sample_rate=8000, labels=["normal"] * 12, **layout)
    text = "[[cycles_per_minute]]\nmax = 50\n[[cycles_per_minute]]\nphase = 'fast'\nmin = 70\n[mean]\nmax = 1"
    model = wiperqc.train(table, limits=limits_file(text), hyperparameters={"epochs": 0})
    result = wiperqc.inspect(runs[0], model, sample_rate=8000)
    assert [each.is_past for each in result.limits] == [False, True, False, False]
    assert result.verdict == "fail" and result.reason.startswith("Channel 1, phase fast: Its wipe rate of 6")


def test_a_part_that_lacks_a_limited_figure_does_not_pass(model):
    result = inspect(model.with_limits([Limit("third_octave_16000_db", max=0)]))
    assert (result.verdict, result.limits[0].value) == ("review", None) and "rate is too low" in result.reason


def test_a_level_limit_hears_above_the_analysed_band(model):
    samples = wiper(27, rate=48_000) + 0.1 * np.sin(2 * np.pi * 17_000 * np.arange(4 * 48_000) / 48_000)
    result = wiperqc.inspect(samples, model.with_limits([Limit("laeq_db", max=-35)]), sample_rate=48_000)
    assert result.verdict == "fail" and "LAeq of -30." in result.reason and result.laeq_db > -31


def test_inspection_loads_only_what_its_limits_need(run, in_pascals):
    wiperqc.save(in_pascals.with_limits([Limit("laeq_db", max=90), Limit("third_octave_1000_db", max=90)]))
    soundfile.write("part.wav", wiper(27), RATE)
    code = "import sys, wiperqc; wiperqc.inspect('part.wav'); print({'numba', 'scipy', 'pandas'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"


def test_proposed_limits_pass_good_parts_and_never_replace_a_file(run, simulated, in_pascals):
    options = simulated / "train", "--sensitivity", 3, "--gear-ratio", 50, "--jobs", 1
    assert run("limits", *options).exit_code == 0 and "exists" in run("limits", *options).stderr
    limited = in_pascals.with_limits("limits.toml")
    assert {"loudness_n5_sone", "third_octave_1000_db", "order_10_db"} < {limit.name for limit in limited.limits}
    assert sum(any(each.is_past for each in inspect(limited, wiper(seed)).limits) for seed in range(40, 50)) <= 1
    assert any(each.is_past for each in inspect(limited, wiper(27, fault="whine", excess_db=25)).limits)
    assert "nothing is labelled normal" in run("limits", simulated / "new", "-o", "other.toml").stderr
