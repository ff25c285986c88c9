"""Simulated rig runs with a fault in one phase or one channel, beside the same fault alone. Prints Markdown."""

from itertools import count, product

import click
import numpy as np
import pandas as pd

import wiperqc
from wiperqc.evaluation.tables import markdown
from wiperqc.simulator import FAULT_KINDS, simulate_rig

RATE, SECONDS = 16_000, 12
PHASES = {"slow": (0, 6), "fast": (6, 12)}


def alone(run: np.ndarray, phase: str, channel: int) -> np.ndarray:
    return run[PHASES[phase][0] * RATE : PHASES[phase][1] * RATE, channel - 1]


@click.command(help=__doc__)
@click.option("--tests", default=50, show_default=True, help="Faulty parts for each place, in each of three trainings.")
@click.option("--first-seed", default=9_500_000, show_default=True)
def main(tests: int, first_seed: int) -> None:
    seeds, rows, places = count(first_seed), [], list(product(PHASES, (1, 2)))

    def run(**fault: str | int | None) -> np.ndarray:
        return simulate_rig(next(seeds), seconds=SECONDS, rate=RATE, **fault).samples

    def train(runs: list[np.ndarray], **options: object) -> wiperqc.Model:
        labels = ["normal"] * 20 + ["unlabeled"] * 40
        return wiperqc.train(wiperqc.extract(runs, sample_rate=RATE, labels=labels, **options))

    def note(name: str, samples: np.ndarray, place: tuple[str, int], is_faulty: bool) -> None:
        result = wiperqc.inspect(samples, together, sample_rate=RATE)
        row = {"Not passed, %": name, "Three channels, two phases": result.verdict != "pass"}
        if is_faulty and result.verdict != "pass":
            row["Of those, placed rightly"] = (result.phase, result.channel) == place
        if place in singly:
            row["Alone"] = wiperqc.inspect(alone(samples, *place), singly[place], sample_rate=RATE).verdict != "pass"
        rows.append(row)

    for _ in range(3):
        good = [run() for _ in range(60)]
        together = train(good, channel=[1, 2, 3], phases=PHASES)
        singly = {place: train([alone(each, *place) for each in good]) for place in places}
        for number in range(tests):
            for phase, channel in places:
                faulty = run(fault=FAULT_KINDS[number % len(FAULT_KINDS)], phase=phase, channel=channel)
                note(f"Fault in channel {channel}, {phase}", faulty, (phase, channel), True)
            note("Drag, slow", run(fault="drag"), ("slow", 3), True)
            for place in places[::3]:
                note("Good", run(), place, False)
    shares = 100 * pd.DataFrame(rows).set_index("Not passed, %").astype(float).groupby(level=0).mean()
    click.echo(markdown(shares.map(lambda share: "" if np.isnan(share) else f"{share:.1f}")))


if __name__ == "__main__":
    main()
