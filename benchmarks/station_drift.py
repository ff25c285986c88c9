"""How surely the drift alarm rings after a change of gain, and how seldom without one, on simulated parts.

    python benchmarks/station_drift.py

Each run trains on 50 good parts and sends the station a steady line, of which 5% are faulty. Then the gain steps up,
or in every other run down. Each recording gets a random gain besides, so that good parts' levels deviate by 2 dB.
A run whose alarm is ringing at the step counts as a miss.
"""

import logging
from dataclasses import dataclass

import click
import numpy as np
from joblib import Parallel, delayed
from station_parts import RATE, Parts, Run, send, temporary_station

import wiperqc
from wiperqc.station.line.alarms import latest_alarms

TRAINING, AFTER_STEP, FAULTY_SHARE, SPREAD_DB = 50, 30, 0.05, 2.0


@dataclass(frozen=True)
class Outcome:
    false_alarms: int
    delay: int | None  # In recordings after the step.
    spread_db: float


def one_run(parts: Parts, rng: np.random.Generator, added_spread_db: float, steady: int, step_db: float) -> Outcome:
    logging.disable(logging.WARNING)
    run = Run(parts, rng)

    def recordings(count: int, faulty_share: float, gain_db: float = 0) -> list[np.ndarray]:
        drawn = run.draw(count, faulty_share)
        return [samples * 10 ** (rng.normal(gain_db, added_spread_db) / 20) for samples, _ in drawn]

    table = wiperqc.extract(recordings(TRAINING, 0), sample_rate=RATE, labels=["normal"] * TRAINING).table
    with temporary_station(wiperqc.train(table), table) as station:
        for samples in recordings(steady, FAULTY_SHARE) + recordings(AFTER_STEP, FAULTY_SHARE, step_db):
            send(station, samples)
        with station.store.reading() as db:
            delays = [alarm.result - steady for alarm in latest_alarms(db, steady)]
    late = [delay for delay in delays if delay > 0]
    return Outcome(len(delays) - len(late), min(late, default=None), table.ref_level_db.std())


@click.command(help=__doc__)
@click.option("--runs", default=100, show_default=True)
@click.option("--steady", default=120, show_default=True, help="Recordings before the step.")
@click.option("--step-db", default=3.0, show_default=True)
@click.option("--stock", default=1500, show_default=True, help="The good parts that runs draw from.")
@click.option("--seed", default=1, show_default=True)
def main(runs: int, steady: int, step_db: float, stock: int, seed: int) -> None:
    rng = np.random.default_rng(seed)
    parts = Parts.simulate(rng, stock, stock // 10)
    own_spread_db = wiperqc.extract(list(parts.good[:200]), sample_rate=RATE).table.ref_level_db.std()
    added_db = np.sqrt(SPREAD_DB**2 - own_spread_db**2)
    outcomes = Parallel(-1)(
        delayed(one_run)(parts, own_rng, added_db, steady, step_db * (-1) ** number)
        for number, own_rng in enumerate(rng.spawn(runs))
    )
    delays = [outcome.delay for outcome in outcomes if outcome.delay]
    false_alarms = sum(outcome.false_alarms for outcome in outcomes)
    click.echo(f"Levels in training deviate by {np.mean([outcome.spread_db for outcome in outcomes]):.2f} dB.")
    click.echo(f"Rang within {AFTER_STEP} recordings in {len(delays)} of {runs} runs, median {np.median(delays):g}.")
    click.echo(f"{false_alarms} alarms in {runs * steady} steady recordings.")


if __name__ == "__main__":
    main()
