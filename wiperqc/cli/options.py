"""Options that several commands share."""

import json
from collections.abc import Callable
from contextlib import suppress
from functools import reduce
from pathlib import Path
from typing import Any

import click

from wiperqc.detectors import DEFAULT_METHOD, METHODS

Decorator = Callable[[Any], Any]
PATH = click.Path(path_type=Path, readable=False)
CHANNEL = click.IntRange(min=1)


def together(*options: Decorator) -> Decorator:
    """One decorator that adds all of these options, in this order."""
    return lambda command: reduce(lambda wrapped, option: option(wrapped), reversed(options), command)


def assignments(_: click.Context, __: click.Parameter, pairs: tuple[str, ...]) -> dict[str, Any]:
    """NAME=VALUE pairs, with each value read as JSON where it is that."""
    values: dict[str, Any] = {}
    for pair in pairs:
        name, equals, text = pair.partition("=")
        if not equals:
            raise click.BadParameter(f"{pair!r} is not NAME=VALUE")
        values[name.strip()] = text
        with suppress(ValueError):
            values[name.strip()] = json.loads(text.lower().replace("none", "null"))
    return values


def _phases(_: click.Context, __: click.Parameter, texts: tuple[str, ...]) -> dict[str, tuple[float, float | None]]:
    phases: dict[str, tuple[float, float | None]] = {}
    for text in texts:
        try:
            name, span = text.split("=")
            start, end = span.replace(",", ".").split(":")
            phases[name.strip()] = float(start), float(end) if end.strip() else None
        except ValueError as error:
            raise click.BadParameter(f"{text!r} is not NAME=START:END; write it as slow=0:4, or fast=4.5:") from error
    if len(phases) < len(texts):
        raise click.BadParameter("two phases have one name")
    return phases


def _one_channel(_: click.Context, __: click.Parameter, channels: tuple[int, ...]) -> int | None:
    if len(set(channels)) > 1:
        raise click.BadParameter("the model stores its further channels; name at most the microphone's")
    return next(iter(channels), None)


model = click.option(
    "--model",
    "model_path",
    type=PATH,
    default="model.wiperqc",
    envvar="WIPERQC_MODEL",
    show_envvar=True,
    help="The model file.",
)
method = click.option("--method", type=click.Choice(list(METHODS)), default=DEFAULT_METHOD, help="The detector.")
seed = click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, help="The same seed gives the same result.")
hyperparameters = click.option(
    "--set", "hyperparameters", metavar="NAME=VALUE", multiple=True, callback=assignments, help="Set a hyperparameter."
)
with_columns = click.option(
    "--with",
    "with_columns",
    metavar="COLUMN",
    multiple=True,
    help="Use a column of the label sheet, or a table's serial-like one.",
)
workers = together(
    click.option("--jobs", type=click.IntRange(min=1), help="Processes to use.  [default: one a core]"),
    click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler's workers."),
)
sensitivity = together(
    click.option("--calibrator", type=PATH, help="A calibrator's recording; levels are then in dB SPL."),
    click.option("--calibrator-db", type=float, default=94.0, help="The calibrator's level in dB SPL."),
    click.option("--sensitivity", type=float, help="Pascals at a sample value of 1, in place of --calibrator."),
)
sections = together(
    click.option(
        "--channel",
        type=CHANNEL,
        multiple=True,
        default=[1],
        help="The microphone's channel, from 1. Repeat it for further channels.",
    ),
    click.option(
        "--phase",
        metavar="NAME=START:END",
        multiple=True,
        callback=_phases,
        help="A phase of the test, in seconds from the start of the sound. Repeat it for each.",
    ),
)
microphone = click.option(
    "--channel",
    type=CHANNEL,
    multiple=True,
    callback=_one_channel,
    help="The microphone's channel.  [default: the model's]",
)
extraction = together(
    click.option("--labels", type=PATH, help="The label sheet.  [default: labels.csv in SOURCE]"),
    click.option("--rate", type=int, metavar="HZ", help="The analysis rate.  [default: the commonest, up to 32000]"),
    sections,
    click.option("--ambient-channel", type=CHANNEL, help="The channel of a microphone that listens to the room."),
    sensitivity,
    workers,
)
measuring = together(sections, sensitivity, workers)
gear_ratio = click.option("--gear-ratio", type=float, help="The motor's turns in one cycle, for its orders.")
table = click.option("--table", "table_path", type=PATH, metavar="FILE.xlsx", help="Also write a workbook, or a .csv.")
limits = together(
    click.option("--limits", type=PATH, metavar="FILE.toml", help="Fail any part that is past one of these limits."),
    click.option("--max-laeq", type=float, metavar="DB", help="Fail any part whose LAeq is above this."),
    click.option("--max-lafmax", type=float, metavar="DB", help="Fail any part whose LAFmax is above this."),
)
