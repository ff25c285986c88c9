"""Simulated 6 s wipers with up to 3 s of room noise before and after, and the same parts without. Prints Markdown."""

from itertools import count

import click
import numpy as np
import pandas as pd
from scipy.signal import lfilter

import wiperqc
from wiperqc.evaluation.tables import markdown
from wiperqc.simulator import FAULT_KINDS, simulate_recording

RATE = 16_000


@click.command(help=__doc__)
@click.option("--tests", default=200, show_default=True, help="Good parts, and as many faulty ones.")
@click.option("--first-seed", default=8_000_000, show_default=True)
def main(tests: int, first_seed: int) -> None:
    rng, seeds = np.random.default_rng(first_seed), count(first_seed)

    def part(fault: str | None = None) -> np.ndarray:
        return simulate_recording(next(seeds), fault=fault, seconds=6, rate=RATE).samples

    def with_idle_time(samples: np.ndarray) -> np.ndarray:
        """The room is 12 to 30 dB below the wiper, and anything from a hiss to a rumble."""
        room = lfilter([1], [1, -rng.uniform(0, 0.98)], rng.normal(size=6 * RATE))
        room *= samples.std() / room.std() * 10 ** -(rng.uniform(12, 30) / 20)
        before, after = rng.integers(1, 3 * RATE, 2)
        return np.r_[room[:before], samples, room[-after:]]

    model = wiperqc.train(wiperqc.extract([part() for _ in range(60)], sample_rate=RATE, labels=["normal"] * 60))
    rows = []
    for fault in [None] * tests + [FAULT_KINDS[number % len(FAULT_KINDS)] for number in range(tests)]:
        forms = {"Clean": (samples := part(fault)), "With idle time": with_idle_time(samples)}
        found = {name: wiperqc.inspect(each, model, sample_rate=RATE).verdict != "pass" for name, each in forms.items()}
        rows.append({"Not passed, %": "Faulty" if fault else "Good", **found})
    click.echo(markdown((100 * pd.DataFrame(rows).groupby("Not passed, %", sort=False).mean()).map("{:.1f}".format)))


if __name__ == "__main__":
    main()
