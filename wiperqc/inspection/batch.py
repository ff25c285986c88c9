"""Inspect many files, each on its own."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from wiperqc.dataset.folders import list_recordings
from wiperqc.errors import WiperQCError
from wiperqc.files import printable
from wiperqc.inspection.conditions import Conditions, check_conditions
from wiperqc.inspection.recording import DetailedInspection, inspect_file
from wiperqc.inspection.result import Inspection
from wiperqc.model.contents import Model
from wiperqc.parallel import Workers
lazy from wiperqc.dataset.label_sheet import find_sheet, match_sheet
lazy from wiperqc.dataset.numerals import numbers
lazy from wiperqc.labels import SHEET_PREFIX


@dataclass(frozen=True)
class Job:
    """One recording to inspect."""

    path: Path
    conditions: Conditions


def plan_jobs(
    model: Model, sources: Sequence[Path], conditions: Conditions, sheet: Path | None = None
) -> tuple[list[Job], int]:
    """A job for each recording, and the number of other files. Raise now for conditions that do not suit the model.

    A label sheet gives groups and values: `sheet`, or else that of a folder, if the model needs one.
    """
    jobs, skipped = list[Job](), 0
    for source in sources:
        listing = list_recordings(source)
        found = [Job(listing.folder / name, conditions) for name in listing.names]
        if not sheet and source.is_dir() and not _suits(model, conditions):
            found = _with_sheet(model, found, own) if (own := find_sheet(source)) else found
        jobs += found
        skipped += listing.skipped
    if sheet:
        jobs = _with_sheet(model, jobs, sheet)
    for job in jobs:
        try:
            check_conditions(model, job.conditions)
        except WiperQCError as error:
            raise WiperQCError(f"{job.path}: {error}") from error
    return jobs, skipped


def run_jobs[Result](
    model: Model, jobs: Sequence[Job], workers: Workers, keep: Callable[[Model, DetailedInspection], Result]
) -> Iterator[Result]:
    """What `keep` makes of each detailed, in order. It runs in the worker, so the audio need not travel."""
    return workers.map(partial(_run, model, keep, Path.cwd()), jobs)


def inspection_of(_: Model, detailed: DetailedInspection) -> Inspection:
    """The `keep` of `run_jobs` that takes the result alone."""
    return detailed.inspection


def _run[Result](model: Model, keep: Callable[[Model, DetailedInspection], Result], cwd: Path, job: Job) -> Result:
    return keep(model, inspect_file(model, cwd / job.path, job.conditions, printable(str(job.path))))


def _suits(model: Model, conditions: Conditions) -> bool:
    try:
        check_conditions(model, conditions)
    except WiperQCError:
        return False
    return True


def _with_sheet(model: Model, jobs: list[Job], sheet: Path) -> list[Job]:
    """The jobs with the groups and values that the sheet gives them."""

    names = [_name_in(sheet.parent, job.path) for job in jobs]
    distinct = list(dict.fromkeys(names))
    rows = match_sheet(sheet, distinct, every_row=False)
    row_of = {distinct[position]: row for position, row in rows.sheet_row.items()}
    rows = rows.set_index("sheet_row")
    columns = {name: numbers(rows[name], sheet).dropna() for name in model.columns if name in rows}
    groups = rows.group.dropna() if "group" in rows else {}

    def completed(job: Job, row: int) -> Job:
        given = job.conditions
        values = {name.removeprefix(SHEET_PREFIX): cells[row] for name, cells in columns.items() if row in cells}
        return Job(job.path, replace(given, group=groups.get(row, given.group), values={**given.values, **values}))

    return [completed(job, row_of[name]) if name in row_of else job for job, name in zip(jobs, names, strict=True)]


def _name_in(folder: Path, path: Path) -> str:
    """Relative to the folder if it lies below it, as `extract` would name it."""
    folder, path = (Path(os.path.abspath(each)) for each in (folder, path))  # noqa: PTH100
    return (path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix()
