"""Simulated 8 s wipers with real speech, doors and a beeper mixed in, as loud as the wiper. Prints Markdown.

FOLDER holds recordings of disturbances. The ambient channel hears them through a room's echo, and the wiper 15 dB down.
"""

from itertools import count
from pathlib import Path

import click
import numpy as np
import pandas as pd
import soundfile
import soxr
from scipy.signal import fftconvolve

import wiperqc
from wiperqc.evaluation.tables import markdown
from wiperqc.simulator import FAULT_KINDS, simulate_recording

RATE, SECONDS = 16_000, 8
LENGTHS_S = {"once": (1, 3), "throughout": (SECONDS, SECONDS)}


def read_sounds(folder: Path) -> dict[str, np.ndarray]:
    sounds = {path.stem: soundfile.read(path, always_2d=True) for path in sorted(folder.iterdir())}
    return {name: soxr.resample(sound[:, 0], rate, RATE) for name, (sound, rate) in sounds.items()}


def disturbance(sound: np.ndarray, seconds: float, rng: np.random.Generator) -> np.ndarray:
    """A stretch of it that is not mostly silence, with an RMS of 1, at a random place in a recording."""
    if len(sound) < RATE and seconds == SECONDS:  # A beep or a door, which then comes again and again.
        sound = np.tile(np.pad(sound, (0, round(rng.uniform(0.3, 1) * RATE))), 2 * SECONDS)
    length = min(round(seconds * RATE), len(sound))
    starts = rng.integers(0, len(sound) - length + 1, 3)
    piece = max((sound[start : start + length] for start in starts), key=np.std)
    before = rng.integers(0, SECONDS * RATE - length + 1)
    return np.pad(piece / piece.std(), (before, SECONDS * RATE - length - before))


def with_room(part: np.ndarray, outside: np.ndarray | float, rng: np.random.Generator) -> np.ndarray:
    """(frames, 2): the part's microphone, and the ambient one."""

    def echoing(sound: np.ndarray) -> np.ndarray:
        response = rng.normal(size=RATE // 3) * np.exp(-np.arange(RATE // 3) / RATE / 0.04)
        response = np.r_[np.zeros(80), 1, response / np.linalg.norm(response) / 2]
        return fftconvolve(sound, response / np.linalg.norm(response))[: len(sound)]

    outside = np.broadcast_to(outside * part.std(), part.shape)
    hum = part.std() / 20 * np.convolve(rng.normal(size=len(part)), np.ones(8) / 8**0.5, "same")
    return np.c_[part + outside, echoing(outside) + echoing(part) / 5.6 + hum]


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
@click.option("--tests", default=100, show_default=True, help="Good parts, and as many faulty ones.")
@click.option("--first-seed", default=9_000_000, show_default=True)
def main(folder: Path, tests: int, first_seed: int) -> None:
    rng, seeds, sounds = np.random.default_rng(first_seed), count(first_seed), [*read_sounds(folder).values()]

    def take(fault: str | None, length: str | None, number: int) -> np.ndarray:
        part = simulate_recording(next(seeds), fault=fault, seconds=SECONDS, rate=RATE).samples
        outside = disturbance(sounds[number % len(sounds)], rng.uniform(*LENGTHS_S[length]), rng) if length else 0.0
        return with_room(part, outside, rng)

    def train(takes: list[np.ndarray], **options: int) -> wiperqc.Model:
        labels = ["normal"] * 20 + ["unlabeled"] * 40
        return wiperqc.train(wiperqc.extract(takes, sample_rate=RATE, labels=labels, **options))

    quiet = [take(None, None, number) for number in range(60)]
    noisy = [take(None, "once", number // 7) if number % 7 == 0 else each for number, each in enumerate(quiet)]
    models = {
        "One microphone": train(quiet),
        "With ambient channel": train(quiet, ambient_channel=2),
        "One microphone, 9 of 60 disturbed in training": train(noisy),
        "With ambient channel, the same": train(noisy, ambient_channel=2),
    }
    rows = []
    for length in None, *LENGTHS_S:
        for number, fault in enumerate([None] * tests + [FAULT_KINDS[n // 5 % len(FAULT_KINDS)] for n in range(tests)]):
            samples = take(fault, length, number)
            for name, model in list(models.items())[: 2 if length else None]:
                verdict = wiperqc.inspect(samples, model, sample_rate=RATE).verdict
                rows.append((f"{name}; noise {length or 'absent'}; {'faulty' if fault else 'good'}", verdict))
    found = pd.DataFrame(rows, columns=["Verdicts, %", "verdict"])
    shares = 100 * pd.crosstab(found["Verdicts, %"], found.verdict, normalize="index").rename_axis(columns=None)
    click.echo(
        markdown(shares.reindex(columns=["pass", "review", "invalid", "fail"], fill_value=0).map("{:.0f}".format))
    )


if __name__ == "__main__":
    main()
