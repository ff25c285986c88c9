import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import click

from wiperqc.cli import options
from wiperqc.cli.output import EXIT_STATUS, note, plain, say
lazy from wiperqc.acoustics.calibrator import pascals_per_unit
lazy from wiperqc.explain.reasons import band_words, driver_words, time_words, view_words
lazy from wiperqc.explain.reversal_levels import END_NAMES
lazy from wiperqc.inspection.batch import inspection_of, plan_jobs, run_jobs
lazy from wiperqc.inspection.conditions import Conditions
lazy from wiperqc.inspection.result import Inspection
lazy from wiperqc.inspection.table import inspect_table_file
lazy from wiperqc.measurement.result import section_name
lazy from wiperqc.model.contents import Model
lazy from wiperqc.model.file import load_model
lazy from wiperqc.parallel import Workers
lazy from wiperqc.report.inspections import Report
lazy from wiperqc.report.lot_table import inspection_sheets
lazy from wiperqc.report.workbook import check_table_destination, write_sheets

_COLORS = {"pass": "blue", "review": "yellow", "invalid": "magenta", "fail": "red"}
_NEIGHBORS_SHOWN = 5
_EVENTS_SHOWN = 3
_DRIVERS_SHOWN = 2
_LIMITS_SHOWN = 10


@click.command()
@click.argument("paths", type=options.PATH, nargs=-1, required=True)
@options.model
@click.option("--json", "as_json", is_flag=True, help="One JSON object a line.")
@click.option(
    "--report", "report_path", type=options.PATH, metavar="FILE.html", help="Also write a report for experts."
)
@options.table
@click.option("--details", is_flag=True, help="Show levels and neighbours for each part, as for a single file.")
@click.option("--audio-folder", type=options.PATH, help="Where the training recordings are now, for the report.")
@click.option("--group", help="The variant of the part, for a model with groups; auto takes the nearest.")
@click.option(
    "--value",
    "values",
    metavar="NAME=NUMBER",
    multiple=True,
    callback=options.assignments,
    help="A value that the model was trained --with.",
)
@click.option("--labels", type=options.PATH, help="A sheet with each recording's group and values.")
@options.microphone
@options.sensitivity
@options.workers
def inspect(
    paths: tuple[Path, ...],
    model_path: Path,
    as_json: bool,
    report_path: Path | None,
    table_path: Path | None,
    details: bool,
    audio_folder: Path | None,
    group: str | None,
    values: dict[str, Any],
    labels: Path | None,
    channel: int | None,
    calibrator: Path | None,
    calibrator_db: float,
    sensitivity: float | None,
    jobs: int | None,
    scheduler: str | None,
) -> None:
    """Give a verdict on recordings, folders of them, or the rows of a table.

    Exit status: 0 all pass, 3 review, 4 invalid recording, 5 fail; the highest wins.
    """

    if words := [name for name, value in values.items() if not isinstance(value, int | float)]:
        raise click.BadParameter(f"{words[0]} must be a number such as 3.5", param_hint="--value")
    if audio_folder and not report_path:
        raise click.UsageError("--audio-folder only serves a report; add --report FILE.html")
    if table_path:
        check_table_destination(table_path)
    report, facts = None, []
    if report_path:
        report = Report(report_path, audio_folder)
    model = load_model(model_path)
    results: Iterable[Inspection]
    if model.acoustics is None:
        results = chain.from_iterable(inspect_table_file(model, path, group) for path in paths)
        results = report.of_rows(model, results) if report else results
    else:
        pascals = pascals_per_unit(calibrator, calibrator_db, sensitivity, channel or model.acoustics.settings.channel)
        planned, skipped = plan_jobs(
            model, paths, Conditions(group, values, channel, pascals), labels, for_table=bool(table_path)
        )
        facts = [job.facts for job in planned]
        if skipped:
            note(f"Skipped {skipped} file(s) that are not audio.")
        workers = Workers(jobs, scheduler)
        if report:
            results = report.of_recordings(model, paths, planned, workers)
        else:
            results = run_jobs(model, planned, workers, inspection_of)
    details = details or bool(model.acoustics and len(paths) == 1 and not paths[0].is_dir())
    kept: list[Inspection] = []
    results = _keeping(results, kept) if table_path else results
    status = _show_all(results, _show_json if as_json else partial(_show_details, model) if details else _show_line)
    if report:
        note(f"Wrote {report.path}.")
    if table_path:
        write_sheets(table_path, inspection_sheets(kept, facts))
        note(f"Wrote {table_path}.")
    raise SystemExit(status)


def _keeping(results: Iterable[Inspection], kept: list[Inspection]) -> Iterator[Inspection]:
    for result in results:
        kept.append(result.brief())
        yield result


def _show_all(results: Iterable[Inspection], show: Callable[[Inspection], None]) -> int:
    """Print the results as they come, and give the exit status."""
    verdicts: Counter[str] = Counter()
    for result in results:
        verdicts[result.verdict] += 1
        show(result)
    if verdicts.total() > 1:
        note(", ".join(f"{verdicts[verdict]} {verdict}" for verdict in EXIT_STATUS))
    return max(EXIT_STATUS[verdict] for verdict in verdicts)


def _show_json(result: Inspection) -> None:
    click.echo(json.dumps(result.to_dict(), allow_nan=False))


def _show_line(result: Inspection) -> None:
    score = "" if result.score is None else f"{result.score:z.3g}"
    words = [result.file, result.reason, result.likeness if result.resembles else None]
    click.echo(f"{_badge(result, width=7)} {score:>7}  {plain('  '.join(filter(None, words)))}")


def _badge(result: Inspection, width: int = 0) -> str:
    return click.style(result.verdict.upper().ljust(width), _COLORS[result.verdict], bold=True)


def _show_details(model: Model, result: Inspection) -> None:
    click.echo(f"{_badge(result)}  {plain(result.file)}")
    if result.reason:
        say(f"  {result.reason}")
    if result.score is None:
        return click.echo()
    if model.knows_faults and result.verdict != "pass":
        say(f"  {result.likeness}")
    facts = [
        f"score {result.score:.3g} (review above {result.threshold:.3g}, fail above {result.fail_threshold:.3g})",
        result.probability is not None and f"fault probability {result.probability:.0%}",
        result.group and f"group {result.group}",
    ]
    sound = [
        result.channel and f"channel {result.channel}",
        result.phase and f"phase {result.phase}",
        result.duration_s and f"judged {result.start_s:.1f}-{(result.start_s or 0) + result.duration_s:.1f} s",
        result.level_unit and f"LAeq {result.laeq_db:.1f}, LAFmax {result.lafmax_db:.1f} {result.level_unit}",
        result.level_unit
        and (f"{rate:.1f} cycles a minute" if (rate := result.cycles_per_minute) else "no wipe cycle"),
    ]
    for line in filter(None, ("; ".join(str(part) for part in parts if part) for parts in (facts, sound))):
        say(f"  {line}")
    for line in _explanation(result):
        say(f"  {line}")
    say("  weight  distance  label      nearest in training")
    for neighbor in result.neighbors[:_NEIGHBORS_SHOWN]:
        say(f"  {neighbor.weight:6.2f}  {neighbor.distance:8.2f}  {neighbor.label:9}  {neighbor.file}")
    click.echo()


def _explanation(result: Inspection) -> Iterator[str]:
    for each in result.sections:
        score = "" if each.score is None else f"{each.score:z.3g}"
        yield f"{each.verdict:7} {score:>7}  channel {each.channel}{f', phase {each.phase}' if each.phase else ''}"
    # Those that are passed, and then the others in their order.
    for limit in sorted(result.limits, key=lambda limit: not limit.is_past)[:_LIMITS_SHOWN]:
        where = section_name(limit.channel, limit.phase) * bool(result.sections)
        value = f"{limit.shown(limit.value)} {limit.unit}".strip() if limit.value is not None else "not found"
        margin = f", margin {limit.shown(limit.margin)}" * (limit.margin is not None)
        yield f"{'PAST' if limit.is_past else 'limit':6}{where}{limit.title} {value} ({limit.bounds}{margin})"
    if more := len(result.limits[_LIMITS_SHOWN:]):
        yield f"and {more} more limit{'s' * (more > 1)}"
    if result.disturbed:
        yield f"noise from outside, not judged: {', '.join(time_words(span, result) for span in result.disturbed)}"
    ends = [
        f"{END_NAMES[good.end]} {max(levels):.1f} (good parts up to {good.high_db:.1f})"
        for good in result.reversal_ranges
        if (levels := [turn.lafmax_db for turn in result.reversals if turn.end == good.end])
    ]
    if ends:
        yield f"loudest reversals: {', '.join(ends)}"
    if result.scoring_heads and result.verdict != "pass" and (head := result.heads[0]).drivers:
        where = " and ".join(map(driver_words, head.drivers[:_DRIVERS_SHOWN]))
        yield f"differs most in the {view_words(head)}: {where}"
    for event in result.events[:_EVENTS_SHOWN]:
        yield f"{event.kind:8}  {time_words(event, result)}  {event.excess_db:+.1f} dB at {band_words(event)}"
    if more := len(result.events[_EVENTS_SHOWN:]):
        yield f"and {more} more event{'s' * (more > 1)}"
