"""What an expert's answers do for the model, on simulated parts and with the simulator's truth as the expert.

    python benchmarks/station_review.py order     20 answers in the queue's order, against 20 at random
    python benchmarks/station_review.py rounds    five rounds of answering the whole queue and retraining

Each run trains on 20 normal and 80 unlabelled parts. A tenth of those, and of the line, is faulty. Faults stand only
a few dB above good parts, so that the model has something to learn. All models are measured on the same 500 good and
250 faulty parts, which no run sees.
"""

import logging
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click
import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score
from station_parts import RATE, Parts, Run, as_wav, send, temporary_station
from threadpoolctl import threadpool_limits

import wiperqc
from wiperqc.model.contents import Model
from wiperqc.station.learning.retraining import retrain
from wiperqc.station.line.intake import Station
from wiperqc.station.store import models
from wiperqc.station.store.review import FAULTY, GOOD, UNDO, decide, queue

NORMAL, POOL, ANSWERS, FAULTY_SHARE = 20, 80, 20, 0.1
LINE, ROUNDS, LINE_A_ROUND = 200, 5, 100
TEST_GOOD, TEST_FAULTY = 500, 250
DIFFERENCES = {
    "Line: queue less random": ("From the line, in the queue's order", "From the line, at random"),
    "Pool: queue less random": ("From the pool, in the queue's order", "From the pool, at random"),
    f"Round {ROUNDS} less no answers": (f"Round {ROUNDS}", "No answers"),
}
Truth = dict[str, bool]  # Whether it is faulty, by a recording's hash.
Figures = Iterator[tuple[str, Model]]


class Study:
    def __init__(self, seed: int, excess_db: float) -> None:
        self.rng = np.random.default_rng(seed)
        self.parts = Parts.simulate(self.rng, 900, 150, excess_db)
        test = Parts.simulate(self.rng, TEST_GOOD, TEST_FAULTY, excess_db)
        self.test = wiperqc.extract([*test.good, *test.faulty], sample_rate=RATE).table

    def measure(self, model: Model) -> np.ndarray:
        """The AUC, the share of faults missed, the false-alarm rate, and the one that the model expects."""
        scores = model.row_scorer.score(self.test[model.columns].to_numpy(), np.zeros(len(self.test), int))
        is_faulty, is_flagged = np.arange(len(scores)) >= TEST_GOOD, scores > model.threshold
        missed, false_alarms = np.mean(~is_flagged[is_faulty]), np.mean(is_flagged[~is_faulty])
        expected = model.calibration.expected_rate(model.false_alarm_rate)[0]
        return 100 * np.array([roc_auc_score(is_faulty, scores), missed, false_alarms, expected])


@contextmanager
def trained(run: Run) -> Iterator[tuple[Model, pd.DataFrame, Truth]]:
    with tempfile.TemporaryDirectory() as folder:
        is_faulty = {}
        for label, parts in [("normal", run.draw(NORMAL)), ("unlabeled", run.draw(POOL, FAULTY_SHARE))]:
            Path(folder, label).mkdir()
            for number, (samples, faulty) in enumerate(parts):
                Path(folder, name := f"{label}/{number}.wav").write_bytes(as_wav(samples))
                is_faulty[name] = faulty
        table = wiperqc.extract(folder, jobs=1).table
        yield wiperqc.train(table), table, dict(zip(table.ref_sha256, table.file.map(is_faulty), strict=True))


def run_line(station: Station, run: Run, count: int) -> Truth:
    return {send(station, samples)["sha256"]: faulty for samples, faulty in run.draw(count, FAULTY_SHARE)}


def answer(station: Station, results: list[tuple[int, str]], truth: Truth) -> Model:
    """Answer these results, each an id and a hash, and give the candidate."""
    with station.store.writing() as db:
        for number, digest in results:
            decide(db, number, FAULTY if truth[digest] else GOOD)
    return models.stored_model(station.store, retrain(station.store).id)


def head_of_queue(station: Station, length: int) -> list[tuple[int, str]]:
    with station.store.reading() as db:
        return [(result.id, result.sha256) for result in queue(db, length)]


def both_orders(source: str, station: Station, truth: Truth, run: Run) -> Figures:
    yield f"{source}, in the queue's order", answer(station, head := head_of_queue(station, ANSWERS), truth)
    with station.store.writing() as db:
        for number, _ in head:
            decide(db, number, UNDO)
        valid = [tuple(row) for row in db.execute("SELECT id, sha256 FROM results WHERE score IS NOT NULL")]
    yield f"{source}, at random", answer(station, [valid[i] for i in run.rng.permutation(len(valid))[:ANSWERS]], truth)


def order(run: Run, seed: int) -> Figures:
    with trained(run) as (model, table, truth):
        yield "No answers", model
        with temporary_station(model, table, seed) as station:
            yield from both_orders("From the line", station, run_line(station, run, LINE), run)
        with temporary_station(model, table, seed) as station:
            station.queue_pool(POOL)
            yield from both_orders("From the pool", station, truth, run)


def rounds(run: Run, seed: int) -> Figures:
    with trained(run) as (model, table, _), temporary_station(model, table, seed) as station:
        yield "No answers", model
        for number in range(1, ROUNDS + 1):
            truth = run_line(station, run, LINE_A_ROUND)
            yield f"Round {number}", answer(station, head_of_queue(station, LINE_A_ROUND), truth)
            models.accept(station.store)


def row(title: str, runs: np.ndarray, sign: str = "") -> str:
    errors = runs.std(axis=0, ddof=1) / np.sqrt(len(runs))
    cells = (f"{mean:{sign}.1f} ± {error:.1f}" for mean, error in zip(runs.mean(axis=0), errors, strict=True))
    return f"| {title} | {' | '.join(cells)} |"


@click.command(help=__doc__)
@click.argument("question", type=click.Choice(["order", "rounds"]))
@click.option("--runs", default=20, show_default=True)
@click.option("--excess-db", default=4.0, show_default=True, help="How far each fault stands above good parts.")
@click.option("--seed", default=1, show_default=True)
def main(question: str, runs: int, excess_db: float, seed: int) -> None:
    logging.disable(logging.WARNING)
    study, measured = Study(seed, excess_db), defaultdict(list)
    with threadpool_limits(1):
        for number in range(runs):
            for title, model in {"order": order, "rounds": rounds}[question](Run(study.parts, study.rng), number):
                measured[title].append(study.measure(model))
    figures = {title: np.array(each) for title, each in measured.items()}
    click.echo("Means and standard errors, in percent.\n")
    click.echo("| | AUC | Faults missed | False alarms | Expected false alarms |\n|---|---|---|---|---|")
    for title, each in figures.items():
        click.echo(row(title, each))
    for title, (first, second) in DIFFERENCES.items():
        if first in figures:
            click.echo(row(title, figures[first] - figures[second], "+"))


if __name__ == "__main__":
    main()
