from itertools import chain, count
from pathlib import Path
from typing import Any

import click

from wiperqc.cli import options
from wiperqc.cli.output import say
lazy from wiperqc.simulator import FAULT_KINDS, Variant, write_simulated_set

_COUNT = click.IntRange(0, 1_000_000)


@click.command()
@click.option("-o", "--output", type=options.PATH, help="A new or empty folder.  [default: wiperqc-simulated]")
@click.option("--normal", type=_COUNT, default=20, help="Recordings labelled normal.")
@click.option("--unlabeled", type=_COUNT, default=80, help="Recordings in the pool.")
@click.option("--contamination", type=click.FloatRange(0, 1), default=0.1, help="The pool's faulty share.")
@click.option("--faulty", type=_COUNT, default=0, help="Recordings labelled faulty.")
@click.option("--test-good", type=_COUNT, default=5, help="Good recordings in new/.")
@click.option("--test-faulty", type=_COUNT, default=5, help="Faulty recordings in new/.")
@click.option("--fault", "faults", multiple=True, help="reversal, squeal, chatter, tick or whine.  [default: all]")
@click.option("--seconds", type=float, default=8.0, help="Each recording's length.")
@click.option("--rate", type=int, metavar="HZ", default=32_000, help="The sample rate.")
@click.option("--cycles-per-minute", type=float, default=45.0, help="The nominal speed, 20 to 85.")
@click.option("--wet/--dry", default=True, help="The state of the glass.")
@click.option("--rig", is_flag=True, help="A slow and a fast phase, in four channels: sound, vibration, current, room.")
@options.seed
def simulate(output: Path | None, faults: tuple[str, ...], cycles_per_minute: float, wet: bool, **sizes: Any) -> None:
    """Write simulated wiper recordings, good and faulty, with the truth beside them."""

    folder = output or unused_folder("wiperqc-simulated")
    truths = write_simulated_set(folder, faults=faults or FAULT_KINDS, variant=Variant(cycles_per_minute, wet), **sizes)
    say(f"Wrote {len(truths)} simulated recordings to {folder}, and what each holds to {folder / 'truth.json'}.")


def unused_folder(name: str) -> Path:
    """`name`, or else `name-2` and so on: the first that does not exist."""
    names = chain([name], (f"{name}-{number}" for number in count(2)))
    return next(folder for folder in map(Path, names) if not folder.exists())
