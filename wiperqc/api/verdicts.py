"""Verdicts on recordings or rows, with their report and their table."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path

import numpy as np
lazy import pandas as pd

from wiperqc.acoustics.calibrator import pascals_per_unit
from wiperqc.api.arguments import Location, as_model, as_paths
from wiperqc.dataset.lots import Entry, with_sheet
from wiperqc.errors import WiperQCError
from wiperqc.inspection.batch import inspection_of, plan_jobs, run_jobs
from wiperqc.inspection.conditions import Conditions
from wiperqc.inspection.recording import inspect_array, inspect_file
from wiperqc.inspection.result import Inspection
from wiperqc.model.contents import Model
from wiperqc.parallel import Workers
lazy from wiperqc.inspection.table import inspect_table
lazy from wiperqc.measurement.result import Measurement
lazy from wiperqc.report.inspections import Report
lazy from wiperqc.report.lot_table import inspection_sheets, measurement_sheets
lazy from wiperqc.report.workbook import check_table_destination, write_sheets


def inspect(
    recording: Location | np.ndarray,
    model: Model | Location = "model.wiperqc",
    *,
    sample_rate: int | None = None,
    group: str | None = None,
    values: Mapping[str, float] | None = None,
    channel: int | None = None,
    sensitivity: float | None = None,
) -> Inspection:
    """Give the verdict on one recording. An unusable one gets the verdict `invalid`, and raises no error.

    Parameters
    ----------
    recording : path or ndarray
        A file, or samples as (frames,) or with an axis of channels. Integers count from full scale.
    model : Model or path, default="model.wiperqc"
        For many recordings, pass a loaded one.
    sample_rate : int, optional
        That of an array, in Hz.
    group : str, optional
        For a model with groups: one of them, or "auto" for the nearest.
    values : dict, optional
        A number for each of the `with_columns` that the model was trained with.
    channel : int, optional
        The microphone's channel, from 1. By default, that of training.
    sensitivity : float, optional
        The pascals at a sample value of 1, if the gain has changed since a model was trained with one.

    Returns
    -------
    Inspection

    Examples
    --------
    >>> import wiperqc
    >>> from wiperqc.simulator import simulate_recording
    >>> good = [simulate_recording(seed, seconds=3, rate=8000).samples for seed in range(12)]
    >>> model = wiperqc.train(wiperqc.extract(good, sample_rate=8000, labels=["normal"] * 12))
    >>> squeal = simulate_recording(99, fault="squeal", excess_db=25, seconds=3, rate=8000)
    >>> result = wiperqc.inspect(squeal.samples, model, sample_rate=8000)
    >>> result.verdict, result.events[0].kind
    ('fail', 'squeal')
    """
    model = as_model(model)
    conditions = Conditions(group, values or {}, channel, pascals_per_unit(None, 0, sensitivity, 1))
    if isinstance(recording, str | PathLike):
        if not Path(recording).is_file():
            raise WiperQCError(f"{recording}: no such file; check the path, or use inspect_all for a folder")
        return inspect_file(model, Path(recording), conditions).inspection
    if sample_rate is None:
        raise WiperQCError("an array needs its sample_rate")
    return inspect_array(model, recording, sample_rate, conditions, "array").inspection


def inspect_all(
    source: Location | Sequence[Location] | pd.DataFrame,
    model: Model | Location = "model.wiperqc",
    *,
    group: str | None = None,
    labels: Location | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> list[Inspection]:
    """Give the verdicts on files and folders, or on the rows of a table of measurements.

    Parameters
    ----------
    source : path, list of paths or DataFrame
        Folders are searched for recordings at any depth.
    model : Model or path, default="model.wiperqc"
        For a DataFrame, one that was trained on such a table.
    group : str, optional
        For a model with groups: that of the parts which state none, or "auto" for the nearest.
    labels : path, optional
        A sheet with each recording's group, and the values that the model was trained with.
    jobs : int, optional
        How many processes to use. By default, one for each core.
    scheduler : str, optional
        The address of a Dask scheduler, whose workers are used instead.

    Returns
    -------
    list of Inspection
        In order. No result depends on the others.

    Examples
    --------
    >>> import numpy as np, pandas as pd, wiperqc
    >>> currents = pd.DataFrame({"current": np.random.default_rng(0).normal(3, 0.1, 60), "label": "normal"})
    >>> results = wiperqc.inspect_all(pd.DataFrame({"current": [3.02, 4.5]}), wiperqc.train(currents))
    >>> [result.verdict for result in results]
    ['pass', 'fail']
    """
    model = as_model(model)
    if not isinstance(source, str | PathLike | Sequence):
        return list(inspect_table(model, source, "table", group))
    paths = as_paths(source)
    planned, _ = plan_jobs(model, paths, Conditions(group), Path(labels) if labels else None)
    return list(run_jobs(model, planned, Workers(jobs, scheduler), inspection_of))


def write_report(
    source: Location | Sequence[Location] | pd.DataFrame,
    model: Model | Location = "model.wiperqc",
    output: Location = "report.html",
    *,
    audio_folder: Location | None = None,
    group: str | None = None,
    values: Mapping[str, float] | None = None,
    labels: Location | None = None,
    channel: int | None = None,
    sensitivity: float | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> list[Inspection]:
    """Inspect as `inspect_all` does, and write the report for an expert.

    One file gets its own page. Anything else gets an overview, with a folder of pages for the parts that did not pass.

    Parameters
    ----------
    source : path, list of paths or DataFrame
        As for `inspect_all`.
    model : Model or path, default="model.wiperqc"
        The model to judge by.
    output : path, default="report.html"
        Only an earlier report is ever replaced.
    audio_folder : path, optional
        Where the training recordings are now, if they have moved. The report plays the nearest ones.
    labels : path, optional
        A sheet with each recording's group and values.
    group : str, optional
        For a model with groups: one of them, or "auto" for the nearest.
    values : dict, optional
        A number for each of the `with_columns` that the model was trained with.
    channel : int, optional
        The microphone's channel, from 1. By default, that of training.
    sensitivity : float, optional
        The pascals at a sample value of 1, if the gain has changed since a model was trained with one.
    jobs : int, optional
        How many processes to use. By default, one for each core.
    scheduler : str, optional
        The address of a Dask scheduler, whose workers are used instead.

    Returns
    -------
    list of Inspection

    Examples
    --------
    >>> import wiperqc
    >>> from wiperqc.simulator import write_simulated_set
    >>> truth = write_simulated_set("set", normal=12, unlabeled=0, test_good=1, test_faulty=0, seconds=3, rate=8000)
    >>> results = wiperqc.write_report("set/new/good_001.wav", wiperqc.train("set/train"), "part.html")
    >>> len(results)
    1
    """
    report = Report(Path(output), Path(audio_folder) if audio_folder else None)
    model = as_model(model)
    if not isinstance(source, str | PathLike | Sequence):
        return list(report.of_rows(model, inspect_all(source, model, group=group)))
    paths = as_paths(source)
    conditions = Conditions(group, values or {}, channel, pascals_per_unit(None, 0, sensitivity, 1))
    planned, _ = plan_jobs(model, paths, conditions, Path(labels) if labels else None)
    return list(report.of_recordings(model, paths, planned, Workers(jobs, scheduler)))


def write_table(
    results: Sequence[Inspection] | Sequence[Measurement],
    output: Location = "lot.xlsx",
    *,
    labels: Location | None = None,
) -> None:
    """Write a lot's table with one row a recording, as `--table` does.

    Parameters
    ----------
    results : list of Inspection, or list of Measurement
        From `inspect_all` or `measure_all`.
    output : path, default="lot.xlsx"
        A workbook, whose second sheet has the yield and each limit's Cpk, or .csv. Only such a table is replaced.
    labels : path, optional
        A sheet whose columns are added, by its column `file`.

    Examples
    --------
    >>> import numpy as np, pandas as pd, wiperqc
    >>> currents = pd.DataFrame({"current": np.random.default_rng(0).normal(3, 0.1, 60), "label": "normal"})
    >>> results = wiperqc.inspect_all(pd.DataFrame({"current": [3.02, 4.5]}), wiperqc.train(currents))
    >>> wiperqc.write_table(results, "lot.xlsx")
    >>> pd.read_excel("lot.xlsx").verdict.tolist()
    ['pass', 'fail']
    """
    check_table_destination(Path(output))
    if not results:
        raise WiperQCError("there are no results to write")
    entries = with_sheet([Entry(Path(each.file)) for each in results], Path(labels)) if labels else []
    facts, inspections = [entry.facts for entry in entries], [each for each in results if isinstance(each, Inspection)]
    measurements = [each for each in results if not isinstance(each, Inspection)]
    write_sheets(
        Path(output), inspection_sheets(inspections, facts) if inspections else measurement_sheets(measurements, facts)
    )
