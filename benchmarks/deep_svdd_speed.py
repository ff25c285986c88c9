"""Time the fit of wiperqc's Deep SVDD beside PyOD's, with the same network, rows, batch size and epochs.

    python benchmarks/deep_svdd_speed.py

Needs the `pyod` extra. The rows are random, since their values do not change the work. Both networks are
226-64-64-16 without biases or dropout and are fitted by AdamW; PyOD's has one more ReLU, on its 16 outputs.
"""

import time
from collections.abc import Callable
from statistics import median

import click
import numpy as np
import torch
from pyod.models.deep_svdd import DeepSVDD as PyodDeepSVDD

from wiperqc.detectors.baselines.deep_svdd import DeepSVDD

COLUMNS = 226


def seconds_to_fit(rows: np.ndarray, batch_size: int, epochs: int, clock: Callable[[], float]) -> list[float]:
    """wiperqc's time, then PyOD's."""
    ours = DeepSVDD(batch_size=batch_size, epochs=epochs)
    theirs = PyodDeepSVDD(
        n_features=COLUMNS,
        hidden_neurons=[*ours.hidden, ours.latent],
        batch_size=batch_size,
        epochs=epochs,
        optimizer="adamw",
        learning_rate=ours.learning_rate,
        l2_regularizer=ours.weight_decay,
        dropout_rate=0.0,
        verbose=0,
        random_state=0,
    )
    seconds = []
    for detector in (ours, theirs):
        start = clock()
        detector.fit(rows)
        seconds.append(clock() - start)
    return seconds


@click.command(help=__doc__)
@click.option("--rows", "row_counts", multiple=True, default=[200, 2000], show_default=True)
@click.option("--batch-size", "batch_sizes", multiple=True, default=[32, 128], show_default=True)
@click.option("--epochs", default=120, show_default=True)
@click.option("--repeats", default=3, show_default=True, help="The median of this many fits is reported.")
@click.option("--cpu-time", is_flag=True, help="Count processor time, which suits a busy machine.")
def main(row_counts: list[int], batch_sizes: list[int], epochs: int, repeats: int, cpu_time: bool) -> None:
    torch.set_num_threads(1)
    clock = time.process_time if cpu_time else time.perf_counter
    rng = np.random.default_rng(0)
    seconds_to_fit(rng.normal(size=(8, COLUMNS)), 4, 1, clock)  # Leaves out what the first fit imports.
    click.echo("| Rows | Batch | wiperqc (s) | PyOD (s) | Ratio |\n|---|---|---|---|---|")
    for count in row_counts:
        rows = rng.normal(size=(count, COLUMNS))
        for batch_size in batch_sizes:
            runs = [seconds_to_fit(rows, batch_size, epochs, clock) for _ in range(repeats)]
            ours, theirs = map(median, zip(*runs, strict=True))
            click.echo(f"| {count} | {batch_size} | {ours:.2f} | {theirs:.2f} | {theirs / ours:.1f} |")


if __name__ == "__main__":
    main()
