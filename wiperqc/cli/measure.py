import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from wiperqc.cli import options
from wiperqc.cli.output import EXIT_STATUS, note, say
lazy from wiperqc.acoustics.calibrator import pascals_per_unit
lazy from wiperqc.audio.settings import Spans
lazy from wiperqc.dataset.lots import list_lot
lazy from wiperqc.dataset.survey import Choices
lazy from wiperqc.measurement.figures import FIGURES
lazy from wiperqc.measurement.recording import Request, measure_files
lazy from wiperqc.measurement.result import Measurement
lazy from wiperqc.parallel import Workers
lazy from wiperqc.report.destination import check_destination, write_page
lazy from wiperqc.report.lot_table import measurement_sheets
lazy from wiperqc.report.measurements import MOST_DRAWN, measurements_page
lazy from wiperqc.report.workbook import check_table_destination, write_sheets

_CLIPPED_SHARE = 1e-4
_PURE_TONE_DB = 30  # Such a tone returns to its peak exactly, which looks like clipping.


@click.command()
@click.argument("paths", type=options.PATH, nargs=-1, required=True)
@click.option("--json", "as_json", is_flag=True, help="One JSON object a line, with third octaves and orders.")
@click.option("--report", type=options.PATH, metavar="FILE.html", help="Also write a page that draws the figures.")
@options.table
@click.option("--labels", type=options.PATH, help="A sheet whose columns join the table.  [default: the folder's]")
@options.gear_ratio
@options.measuring
def measure(
    paths: tuple[Path, ...],
    as_json: bool,
    report: Path | None,
    table_path: Path | None,
    labels: Path | None,
    **measuring: Any,
) -> None:
    """Give the levels, loudness, sharpness, roughness and tones of recordings. It needs no model.

    Exits with 4 if some audio was unusable.
    """
    request, workers = measuring_request(**measuring)
    if report:
        check_destination(report)
    if table_path:
        check_table_destination(table_path)
    entries, skipped = list_lot(paths, labels, seeks_sheet=bool(table_path))
    if skipped:
        note(f"Skipped {skipped} file(s) that are not audio.")
    results: list[Measurement] = []
    for result in measure_files([entry.path for entry in entries], request, workers):
        if as_json:
            click.echo(json.dumps(result.to_dict(), allow_nan=False))
        else:
            _show(result)
        if (result.clipped_share or 0) > _CLIPPED_SHARE and (result.tone_to_noise_db or 0) < _PURE_TONE_DB:
            note(f"{result.file}: it is clipped, so its figures are wrong; lower the gain and record again.")
        results.append(result if report and len(results) < MOST_DRAWN else result.brief())
    if any(result.level_unit and not result.pascals_per_unit for result in results):
        note("Loudness, sharpness and roughness need pascals, and are left out; give --calibrator or --sensitivity.")
    if report:
        write_page(report, measurements_page(results))
        note(f"Wrote {report}.")
    if table_path:
        write_sheets(table_path, measurement_sheets(results, [entry.facts for entry in entries]))
        note(f"Wrote {table_path}.")
    raise SystemExit(EXIT_STATUS["invalid"] if any(result.problem for result in results) else 0)


def measuring_request(
    channel: Sequence[int],
    phase: Spans,
    calibrator: Path | None,
    calibrator_db: float,
    sensitivity: float | None,
    jobs: int | None,
    scheduler: str | None,
    gear_ratio: float | None = None,
) -> tuple[Request, Workers]:
    """From the values of `options.measuring`."""
    pascals = pascals_per_unit(calibrator, calibrator_db, sensitivity, channel[0])
    return Request(Choices(None, channel, pascals, None, phase), gear_ratio), Workers(jobs, scheduler)


def _show(result: Measurement) -> None:
    if result.problem:
        return say(f"{result.file}: {result.problem}")
    for prefix, section in result.by_section.items():
        start_s = section.start_s or 0
        say(f"{result.file}  {prefix}{start_s:.1f}-{start_s + (section.duration_s or 0):.1f} s")
        for name, value in section.figures.items():
            figure, remark = FIGURES[name], ""
            if name == "tone_to_noise_db":
                remark = f" at {section.tone_hz:.0f} Hz, {'' if section.is_tone_prominent else 'not '}prominent"
            unit = figure.unit_for(bool(section.pascals_per_unit))
            say(f"  {figure.title:20}{value:9.{figure.decimals}f} {unit}{remark}".rstrip())
        if loudest := sorted(section.orders_db.items(), key=lambda order: -order[1])[:5]:
            say(f"  loudest orders: {', '.join(f'{order} ({level:.1f})' for order, level in loudest)}")
