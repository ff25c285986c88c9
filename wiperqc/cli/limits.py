from pathlib import Path
from typing import Any

import click

from wiperqc.cli import options
from wiperqc.cli.measure import measuring_request
from wiperqc.cli.output import note, say
from wiperqc.errors import WiperQCError
from wiperqc.files import replacing
lazy from wiperqc.measurement.proposal import proposal_for


@click.command()
@click.argument("source", type=options.PATH, default="data")
@click.option("-o", "--output", type=options.PATH, default="limits.toml", help="The file to write. It must be new.")
@click.option("--labels", type=options.PATH, help="The label sheet.  [default: labels.csv in SOURCE]")
@options.gear_ratio
@options.measuring
def limits(source: Path, output: Path, labels: Path | None, **measuring: Any) -> None:
    """Propose limits from the recordings that are labelled normal, as a file to edit."""
    if output.exists():
        raise WiperQCError(f"{output}: exists, and may hold your own limits; choose another name with -o")
    text, unusable = proposal_for(source, labels, *measuring_request(**measuring))
    for each in unusable:
        note(f"Left out {each.file}: {each.problem}")
    with replacing(output) as temporary:
        temporary.write_text(text, encoding="utf-8")
    say(f"Wrote {output}. Edit it, and then give it to `wiperqc train` or `wiperqc adjust` with --limits.")
