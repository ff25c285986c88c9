from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

import click

from wiperqc.cli import options
from wiperqc.cli.output import EXIT_STATUS, note, progress, say
from wiperqc.errors import WiperQCError
lazy from wiperqc.acoustics.calibrator import pascals_per_unit
lazy from wiperqc.audio.settings import Spans
lazy from wiperqc.dataset.columns import to_dataset
lazy from wiperqc.dataset.extraction import Extraction, extract_folder
lazy from wiperqc.dataset.survey import Choices
lazy from wiperqc.health.screening import unusable_rows
lazy from wiperqc.parallel import Workers


@click.command()
@click.argument("source", type=options.PATH, default="data")
@click.option("-o", "--output", type=options.PATH, default="features.parquet", help="The table: Parquet, or CSV.")
@options.extraction
def extract(source: Path, output: Path, **extraction: Any) -> None:
    """Turn a folder of recordings into a feature table.

    Run again, it extracts only new and changed files. Exits with 4 if some audio was unusable.
    """

    result = run_extraction(source, output=output, **extraction)
    table = result.table
    for file, cause in result.invalid.items():
        note(f"Invalid: {file}: {cause}.")
    if table.empty:
        note(f"{source}: none of its recordings is usable, so no table was written.")
        raise SystemExit(EXIT_STATUS["invalid"])
    unhealthy = unusable_rows(to_dataset(table, str(output), columns=[]))
    for position, cause in unhealthy.items():
        note(f"Invalid: {table.file[position]}: {cause}. Training will leave it out.")

    folders = (str(PurePosixPath(file).parent) for file in table.file)
    for (folder, label), count in sorted(Counter(zip(folders, table.label, strict=True)).items()):
        say(f"{count:7d}  {label:9}  {source / folder}")
    reused = f" ({result.reused} unchanged)" if result.reused else ""
    say(f"Wrote {len(table)} recordings{reused} to {output}: {result.settings.words}.")
    if result.invalid or unhealthy:
        raise SystemExit(EXIT_STATUS["invalid"])


def run_extraction(
    source: Path,
    *,
    output: Path | None = None,
    labels: Path | None = None,
    rate: int | None = None,
    channel: Sequence[int] = (1,),
    phase: Spans | None = None,
    ambient_channel: int | None = None,
    calibrator: Path | None = None,
    calibrator_db: float = 94.0,
    sensitivity: float | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Extraction:
    """Extract with the values of `options.extraction`, showing progress."""

    pascals = pascals_per_unit(calibrator, calibrator_db, sensitivity, channel[0])
    result = extract_folder(
        source,
        Choices(rate, channel, pascals, ambient_channel, phase),
        output=output,
        sheet=labels,
        workers=Workers(jobs, scheduler),
        progress=partial(progress, "Extracting"),
    )
    if result.skipped:
        note(f"Skipped {result.skipped} file(s) that are not audio.")
    return result


def refuse_extraction_options(source: Path) -> None:
    """A table's rows are already made, so options for making them would be ignored."""
    context = click.get_current_context()
    for name in ("labels", "rate", "channel", "phase", "ambient_channel", "calibrator", "sensitivity"):
        if source.is_file() and context.get_parameter_source(name) is click.core.ParameterSource.COMMANDLINE:
            option = name.replace("_", "-")
            raise WiperQCError(f"{source}: --{option} applies to recordings, not a table; give it to `wiperqc extract`")
