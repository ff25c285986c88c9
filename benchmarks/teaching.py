"""What labelled faults and limit samples teach the default detector. Prints Markdown, in percent.

Simulated parts are 6 s at 16 kHz. Each run draws its own training set of 20 normal and 80 unlabelled good parts from
one stock, and is measured on the rest of that stock.
"""

from collections.abc import Iterator
from itertools import count
from pathlib import Path

import click
import numpy as np
import pandas as pd

import wiperqc
from wiperqc.evaluation.tables import markdown
from wiperqc.labels import FAULTY, NORMAL, UNLABELED
from wiperqc.model.contents import Model
from wiperqc.simulator import FAULT_KINDS, simulate_recording

SECONDS, RATE = 6, 16_000
FAINT_DB = {"reversal": 3.0, "squeal": 2.8, "chatter": 0.6, "tick": 1.3, "whine": 0.6}
EXAMPLES, NAMED_EXAMPLES = 8, 5
part_seeds = count(9_000_000)


def sound(seed: int, fault: str | None = None, excess_db: float | None = None) -> np.ndarray:
    return simulate_recording(seed, fault=fault, excess_db=excess_db, seconds=SECONDS, rate=RATE).samples


def table_of(sounds: list[np.ndarray], fault: str | None = None) -> pd.DataFrame:
    table = wiperqc.extract(sounds, sample_rate=RATE).table
    return table.assign(label=FAULTY if fault else NORMAL, fault=fault or "")


def stock(number: int, fault: str | None = None, excess_db: float | None = None) -> pd.DataFrame:
    return table_of([sound(next(part_seeds), fault, excess_db) for _ in range(number)], fault)


def splits(seeds: int) -> Iterator[tuple[int, pd.DataFrame, pd.DataFrame]]:
    """Each run's seed, good training parts and good test parts."""
    good = stock(500)
    for seed in range(seeds):
        drawn = good.sample(frac=1, random_state=seed)
        yield seed, drawn[:100].assign(label=[NORMAL] * 20 + [UNLABELED] * 80), drawn[100:]


def flagged(model: Model, table: pd.DataFrame) -> np.ndarray:
    return model.row_scorer.score(table[model.columns].to_numpy(), np.zeros(len(table), int)) > model.threshold


def print_means(runs: list[dict[str, object]], by: str) -> None:
    click.echo(markdown((100 * pd.DataFrame(runs).groupby(by, sort=False).mean()).map("{:.1f}".format)))


@click.group(help=__doc__, context_settings={"show_default": True})
def main() -> None:
    pass


@main.command()
@click.option("--seeds", default=10)
def examples(seeds: int) -> None:
    """Before and after eight examples of one faint fault. The other kinds are as faint, or of the usual severity."""
    faint = pd.concat([stock(160, kind, FAINT_DB[kind]) for kind in FAULT_KINDS], ignore_index=True)
    usual, runs = pd.concat([stock(60, kind) for kind in FAULT_KINDS]), []
    for seed, training, good in splits(seeds):
        untaught = wiperqc.train(training)
        for kind in FAULT_KINDS:
            own = faint[faint.fault == kind].sample(frac=1, random_state=seed)
            run: dict[str, object] = {"Shown": f"{kind}, {FAINT_DB[kind]:g} dB"}
            for when, model in {
                "before": untaught,
                "after": wiperqc.train(pd.concat([training, own[:EXAMPLES]])),
            }.items():
                run[f"Missed {when}"] = 1 - flagged(model, own[EXAMPLES:]).mean()
                run[f"False alarms {when}"] = flagged(model, good).mean()
                run[f"Faint others caught {when}"] = flagged(model, faint[faint.fault != kind]).mean()
                run[f"Usual others caught {when}"] = flagged(model, usual[usual.fault != kind]).mean()
            runs.append(run)
    print_means(runs, "Shown")


@main.command()
@click.argument("task", required=False, type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--seeds", default=14)
def names(task: Path | None, seeds: int) -> None:
    """Five examples of each fault, and then of all but one. A TASK has normal/, and faulty/NAME_NUMBER.wav."""
    if task:
        table = wiperqc.extract(task).table
        table = table.assign(fault=table.file.str.extract(r"([^/]+)_\d+\.")[0].where(table.label == FAULTY, ""))
    else:
        table = pd.concat([stock(100), *(stock(60, kind) for kind in FAULT_KINDS)], ignore_index=True)
    kinds, runs = sorted(set(table.fault) - {""}), []

    def answers(training: pd.DataFrame, tests: pd.DataFrame) -> pd.DataFrame:
        model = wiperqc.train(training)
        caught = tests[flagged(model, tests)]
        rows = caught[model.columns].to_numpy()
        cues = model.scorer.break_down(rows).cues
        likes = [model.known_faults.most_like(row, 0, own) for row, own in zip(rows, cues, strict=True)]
        return caught[["fault"]].assign(name=["" if like is None else model.references.faults[like] for like in likes])

    for seed in range(seeds):
        drawn, unseen = table.sample(frac=1, random_state=seed), kinds[seed % len(kinds)]
        shown = drawn[drawn.fault != ""].groupby("fault").head(NAMED_EXAMPLES)
        training, tests = pd.concat([drawn[drawn.fault == ""][:30], shown]), drawn[drawn.fault != ""].drop(shown.index)
        known = answers(training, tests)
        new = answers(training[training.fault != unseen], drawn[drawn.fault == unseen])
        runs.append(
            {
                "Task": task.name if task else "simulated",
                "Caught": len(known) / len(tests),
                "Right name": (known.name == known.fault).mean(),
                "Called unknown": (known.name == "").mean(),
                "A kind left out is called unknown": (new.name == "").mean(),
            }
        )
    print_means(runs, "Task")


@main.command("limit-samples")
@click.option("--seeds", default=8)
@click.option("--tests", default=10, help="Of each sort, for each model.")
def limit_samples(seeds: int, tests: int) -> None:
    """One accepted sample at 7 dB, or one rejected at the faint severity. Other parts have faults of their own."""

    def passing(model: Model, parts: list[tuple[int, str, float]]) -> float:
        return np.mean([wiperqc.inspect(sound(*part), model, sample_rate=RATE).verdict == "pass" for part in parts])

    def with_sample(training: pd.DataFrame, part: tuple[int, str, float], label: str) -> Model:
        return wiperqc.train(pd.concat([training, table_of([sound(*part)], part[1]).assign(label=label, limit="yes")]))

    def others(kinds: list[str], excess_db: float) -> list[tuple[int, str, float]]:
        return [(next(part_seeds), kinds[number % len(kinds)], excess_db) for number in range(tests)]

    runs = []
    for _, training, _ in splits(seeds):
        for kind in FAULT_KINDS:
            own, faint = next(part_seeds), FAINT_DB[kind]
            lenient = with_sample(training, (own, kind, 7), NORMAL)
            strict = with_sample(training, (own, kind, faint), FAULTY)
            costs = np.array(strict.summary.past_limit_scores) <= strict.threshold
            runs.append(
                {
                    "Kind": kind,
                    "Accepted: itself": passing(lenient, [(own, kind, 7)]),
                    "itself at 5 dB": passing(lenient, [(own, kind, 5)]),
                    "others at 4 dB": passing(lenient, others([kind], 4)),
                    "others at 12 dB": passing(lenient, others([kind], 12)),
                    "other kinds at 7 dB": passing(lenient, others([each for each in FAULT_KINDS if each != kind], 7)),
                    "Rejected: itself": passing(strict, [(own, kind, faint)]),
                    "others 2 dB worse": passing(strict, others([kind], faint + 2)),
                    "Added false alarms": costs.sum() / strict.references.good.sum(),
                }
            )
    click.echo("The share that passes:\n")
    print_means(runs, "Kind")


if __name__ == "__main__":
    main()
