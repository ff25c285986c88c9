import json
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from wiperqc.cli import options
from wiperqc.cli.measure import measuring_request
from wiperqc.cli.output import note, say
lazy from wiperqc.gauging.study import Gauge, run_study
lazy from wiperqc.model.file import load_model
lazy from wiperqc.report.destination import check_destination, write_page
lazy from wiperqc.report.gauge import gauge_page, gauge_sheets
lazy from wiperqc.report.workbook import check_table_destination, write_sheets


@click.command()
@click.argument("source", type=options.PATH)
@options.model
@click.option("--labels", type=options.PATH, help="A sheet with file, unit and rig.  [default: labels.csv in SOURCE]")
@click.option("--group", help="The variant of the parts, for a model with groups.")
@click.option("--json", "as_json", is_flag=True, help="One JSON object.")
@click.option("--report", type=options.PATH, default="gauge.html", metavar="FILE.html", help="The study's page.")
@options.table
@options.measuring
def gauge(
    source: Path,
    model_path: Path,
    labels: Path | None,
    group: str | None,
    as_json: bool,
    report: Path,
    table_path: Path | None,
    **measuring: Any,
) -> None:
    """Analyse the measurement system, from repeated takes of several parts on one or more rigs.

    A model adds the score and the verdicts, and brings its own channels, phases and calibration.
    """
    check_destination(report)
    if table_path:
        check_table_destination(table_path)
    is_given = {
        name: click.get_current_context().get_parameter_source(name) is not ParameterSource.DEFAULT
        for name in ("model_path", "channel", "phase")
    }
    model = load_model(model_path) if is_given["model_path"] or model_path.exists() else None
    if model is None:
        note(f"There is no {model_path}, so the study has no scores or verdicts.")
    elif is_given["channel"] or is_given["phase"]:
        raise click.UsageError(f"{model_path} brings its own channels and phases; leave out --channel and --phase")
    request, workers = measuring_request(**measuring)
    study = run_study(source, labels, model, request, group, workers)
    for file, cause in study.left_out.items():
        note(f"Left out {file}: {cause}")
    if as_json:
        click.echo(json.dumps(study.to_dict(), allow_nan=False))
    else:
        _show(study)
    write_page(report, gauge_page(study))
    if table_path:
        write_sheets(table_path, gauge_sheets(study))
    note(f"Wrote {report}{f' and {table_path}' if table_path else ''}.")


def _show(study: Gauge) -> None:
    say(study.design)
    table = study.table().drop(columns=["unit", "mean", "grr"]).dropna(axis=1, how="all")
    table = table.rename(columns={"percent_grr": "%GRR", "percent_tolerance": "%tolerance"})
    for line in table.to_string(index=False, float_format="{:.3g}".format, na_rep="").splitlines():
        say(line)
    if agreement := study.agreement:
        shares = {"on one rig": agreement.same_rig, "across rigs": agreement.across_rigs}
        pairs = " and ".join(f"{share:.0%} {where}" for where, share in shares.items() if share is not None)
        say(f"Pairs of takes that agree on whether the part passes: {pairs}.")
    for rig, offsets in study.offsets_db.iterrows():
        band = offsets.abs().idxmax()
        say(f"Rig {rig}: {offsets.mean():+.1f} dB on average, and {offsets[band]:+.1f} dB at {band} Hz.")
