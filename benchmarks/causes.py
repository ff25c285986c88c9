"""Is the reason true? Undo each flagged recording's `cause` in its sound, and inspect it again. Prints Markdown.

The score is clearly lower if it falls by more than a standard deviation of good parts' scores, or by a tenth
of its lead over them. The sound is changed with
SciPy's transform and longer frames, so the product's own way of undoing a place is no part of the check.
"""

from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

import click
import numpy as np
import pandas as pd
import soundfile
from scipy.signal import ShortTimeFFT

import wiperqc
from wiperqc.evaluation.tables import markdown
from wiperqc.simulator import FAULT_KINDS, simulate_recording

CLEARLY = 0.1
Sounds = list[np.ndarray]


def undo(samples: np.ndarray, rate: int, result: wiperqc.Inspection) -> np.ndarray:
    size = 1024 if rate > 24_000 else 512
    transform = ShortTimeFFT.from_window("hann", rate, size, size * 3 // 4)
    spectra, times, slack_s = transform.stft(samples), transform.t(len(samples)), transform.delta_t
    for place in result.cause:
        band = (transform.f >= place.low_hz) & (transform.f <= place.high_hz)
        during = (times >= place.start_s - slack_s) & (times <= place.end_s + slack_s)
        spectra[np.ix_(band, during)] *= 10 ** (-place.excess_db / 20)
    return transform.istft(spectra, k1=len(samples))


def trials(good: Sounds, faulty: Sounds, rate: int) -> Iterator[dict[str, float]]:
    model = wiperqc.train(wiperqc.extract(good, sample_rate=rate, labels=["normal"] * len(good)))
    usual, spread = np.median(model.calibration.good_scores), model.calibration.spread
    for samples in faulty:
        result = wiperqc.inspect(samples, model, sample_rate=rate)
        if result.verdict in ("review", "fail"):
            after = (
                wiperqc.inspect(undo(samples, rate, result), model, sample_rate=rate).score if result.cause else None
            )
            relief = (
                np.nan if not result.cause else 0 if after is None else (result.score - after) / (result.score - usual)
            )
            yield {
                "has": bool(result.cause),
                "relief": relief,
                "lower": relief >= min(CLEARLY, spread / (result.score - usual)),
            }


def recordings(folder: Path) -> Sounds:
    return [soundfile.read(path, always_2d=True)[0][:, 0] for path in sorted(folder.iterdir())]


@click.command(help=__doc__)
@click.argument("tasks", nargs=-1, type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--count", default=30, show_default=True, help="Simulated faults of each kind.")
@click.option("--first-seed", default=6_000_000, show_default=True)
def main(tasks: tuple[Path, ...], count: int, first_seed: int) -> None:
    found = {}
    for task in tasks:
        rate = soundfile.info(next((task / "normal").iterdir())).samplerate
        found[task.name] = pd.DataFrame(trials(recordings(task / "normal")[::2], recordings(task / "faulty"), rate))
    if count:
        faults = [*[None] * 50, *islice(cycle(FAULT_KINDS), count * len(FAULT_KINDS))]
        sounds = [simulate_recording(first_seed + n, fault=fault, seconds=6).samples for n, fault in enumerate(faults)]
        for number, kind in enumerate(FAULT_KINDS):
            own = sounds[50 + number :: len(FAULT_KINDS)]
            found[f"simulated {kind}"] = pd.DataFrame(trials(sounds[:50], own, 32_000))
    rows = {
        name: [len(each), each.has.sum(), each.lower.sum(), f"{each.relief.median():.0%}"]
        for name, each in found.items()
    }
    columns = ["Flagged", "With a cause", "Clearly lower without it", "Median share of the lead lost"]
    click.echo(markdown(pd.DataFrame(rows, columns).T.rename_axis("Faulty parts").astype(str)))


if __name__ == "__main__":
    main()
