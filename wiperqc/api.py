"""The Python API: extract, train, load, save, inspect and report."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
lazy import pandas as pd

from wiperqc.acoustics.calibrator import pascals_per_unit
from wiperqc.detectors import DEFAULT_METHOD
from wiperqc.errors import WiperQCError
from wiperqc.inspection.batch import inspection_of, plan_jobs, run_jobs
from wiperqc.inspection.conditions import Conditions
from wiperqc.inspection.recording import inspect_array, inspect_file
from wiperqc.inspection.result import Inspection
from wiperqc.model.contents import LevelLimits, Model
from wiperqc.model.file import load_model, save_model
from wiperqc.parallel import Workers
lazy from wiperqc.dataset.extraction import Extraction, extract_arrays, extract_folder
lazy from wiperqc.dataset.sources import load_source
lazy from wiperqc.dataset.survey import Choices
lazy from wiperqc.inspection.table import inspect_table
lazy from wiperqc.report.destination import check_destination, write_page
lazy from wiperqc.report.inspections import Report
lazy from wiperqc.report.training import model_page
lazy from wiperqc.training.pipeline import TrainingOptions, train_model

Location = str | PathLike[str]


def extract(
    source: Location | Mapping[str, np.ndarray] | Sequence[np.ndarray] = "data",
    *,
    output: Location | None = None,
    labels: Location | Sequence[str] | None = None,
    sample_rate: int | None = None,
    rate: int | None = None,
    channel: int | Sequence[int] = 1,
    ambient_channel: int | None = None,
    phases: Mapping[str, tuple[float, float | None]] | None = None,
    sensitivity: float | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Extraction:
    """Turn recordings into a feature table, as `wiperqc extract` does.

    Parameters
    ----------
    source : path, or list or dict of arrays, default="data"
        A folder of recordings, or their samples. A dict's keys become their names.
    output : path, optional
        Where to write the table too, as .parquet or .csv. Its rows are reused for files that have not changed.
    labels : path or list of str, optional
        For a folder, a label sheet in place of its labels.csv. For arrays, one label for each.
    sample_rate : int, optional
        That of the arrays, in Hz.
    rate : int, optional
        The analysis rate in Hz. By default the recordings' commonest, up to 32000.
    channel : int or list of int, default=1
        The microphone's channel, from 1, and after it any others to judge.
    ambient_channel : int, optional
        That of a microphone which listens to the room.
    phases : dict, optional
        Each phase's start and end in seconds from the start of the sound, by its name. An end of None is the sound's.
    sensitivity : float, optional
        The pascals at a sample value of 1 (see `calibrate`). With it, levels are in dB SPL.
    jobs : int, optional
        How many processes to use. By default, one for each core.
    scheduler : str, optional
        The address of a Dask scheduler, whose workers are used instead.

    Returns
    -------
    Extraction
        Its `table` has one row for each usable recording, and `invalid` has the cause for each other one.

    Examples
    --------
    >>> import wiperqc
    >>> from wiperqc.simulator import write_simulated_set
    >>> truth = write_simulated_set("set", normal=12, unlabeled=0, test_good=1, test_faulty=0, seconds=3, rate=8000)
    >>> extraction = wiperqc.extract("set/train")
    >>> len(extraction.table), extraction.table.file[0], extraction.invalid
    (12, 'normal/good_001.wav', {})
    """

    choices = Choices(rate, channel, pascals_per_unit(None, 0, sensitivity, 1), ambient_channel, phases)
    target = None if output is None else Path(output)
    if isinstance(source, str | PathLike):
        if not isinstance(labels, str | PathLike | None):
            raise WiperQCError(f"{source}: a folder's labels are a sheet; give its path")
        sheet = Path(labels) if labels else None
        return extract_folder(Path(source), choices, output=target, sheet=sheet, workers=Workers(jobs, scheduler))
    if sample_rate is None or isinstance(labels, str | PathLike):
        raise WiperQCError("arrays need a sample_rate, and their labels as a list")
    arrays = source if isinstance(source, Mapping) else {f"array {i + 1}": each for i, each in enumerate(source)}
    return extract_arrays(arrays, sample_rate, choices, output=target, labels=labels)


def calibrate(recording: Location, *, level_db: float = 94.0, channel: int = 1) -> float:
    """Find the microphone's sensitivity from a recording of an acoustic calibrator.

    Parameters
    ----------
    recording : path
        At least 1 s of the calibrator's tone, near 1 kHz or 250 Hz.
    level_db : float, default=94
        The calibrator's level in dB SPL.
    channel : int, default=1
        The microphone's channel, from 1.

    Returns
    -------
    float
        The pascals at a sample value of 1, to be given as `sensitivity` to the other functions.

    Examples
    --------
    >>> import numpy as np, soundfile, wiperqc
    >>> soundfile.write("tone.wav", 0.1 * np.sqrt(2) * np.sin(2 * np.pi * 1000 * np.arange(96_000) / 48_000), 48_000)
    >>> round(wiperqc.calibrate("tone.wav"), 1)  # 94 dB SPL is 1 Pa, and the tone's RMS is 0.1.
    10.0
    """
    return pascals_per_unit(Path(recording), level_db, None, channel) or 0.0


def train(
    source: Location | Extraction | pd.DataFrame = "features.parquet",
    *,
    method: str = DEFAULT_METHOD,
    false_alarm_rate: float = 0.05,
    seed: int = 0,
    with_columns: Sequence[str] = (),
    hyperparameters: Mapping[str, Any] | None = None,
    max_laeq_db: float | None = None,
    max_lafmax_db: float | None = None,
) -> Model:
    """Fit a detector and set its thresholds, as `wiperqc train` does.

    Parameters
    ----------
    source : path, Extraction or DataFrame, default="features.parquet"
        A folder of recordings, the result of `extract`, or a table of features or of any other measurements.
    method : str, default="gar-dsvdd"
        One of `wiperqc.detectors.METHODS`.
    false_alarm_rate : float, default=0.05
        The share of good parts that may be flagged, up to 0.5.
    seed : int, default=0
        The same source and seed give the same model.
    with_columns : list of str, optional
        Numeric columns of the label sheet, such as the motor current, to score beside the sound. Of a table of
        measurements, columns to use although they look like serial numbers.
    hyperparameters : dict, optional
        Values for the parameters of the method's class in `wiperqc.detectors`.
    max_laeq_db, max_lafmax_db : float, optional
        A-weighted levels above which a part fails, in dB SPL with a sensitivity and otherwise in dBFS.

    Returns
    -------
    Model

    Examples
    --------
    >>> import wiperqc
    >>> from wiperqc.simulator import write_simulated_set
    >>> truth = write_simulated_set("set", normal=12, unlabeled=0, test_good=1, test_faulty=0, seconds=3, rate=8000)
    >>> model = wiperqc.train("set/train", false_alarm_rate=0.1)
    >>> model.summary.counts
    {'normal': 12, 'faulty': 0, 'unlabeled': 0}
    """

    limits = LevelLimits(max_laeq_db, max_lafmax_db)
    options = TrainingOptions(method, false_alarm_rate, seed, hyperparameters or {}, limits)
    data, left_out = load_source(Path(source) if isinstance(source, str | PathLike) else source, with_columns)
    return train_model(data, options, left_out=left_out)


def save(model: Model, path: Location = "model.wiperqc") -> None:
    """Write a model's file. Another model that was there is kept beside it, as NAME.previous-1.wiperqc and so on.

    Parameters
    ----------
    model : Model
        From `train` or `load`.
    path : path, default="model.wiperqc"
        A file of another type is never replaced.

    Examples
    --------
    >>> import numpy as np, pandas as pd, wiperqc
    >>> currents = pd.DataFrame({"current": np.random.default_rng(0).normal(3, 0.1, 60), "label": "normal"})
    >>> wiperqc.save(wiperqc.train(currents), "currents.wiperqc")
    """
    save_model(model, Path(path))


def load(path: Location = "model.wiperqc") -> Model:
    """Read a model that this or an earlier release wrote. Loading runs no code from the file.

    Parameters
    ----------
    path : path, default="model.wiperqc"
        The model's file.

    Returns
    -------
    Model

    Examples
    --------
    >>> import numpy as np, pandas as pd, wiperqc
    >>> currents = pd.DataFrame({"current": np.random.default_rng(0).normal(3, 0.1, 60), "label": "normal"})
    >>> model = wiperqc.train(currents)
    >>> wiperqc.save(model)
    >>> wiperqc.load().id == model.id
    True
    """
    return load_model(Path(path))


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
    model = model if isinstance(model, Model) else load(model)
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
    model = model if isinstance(model, Model) else load(model)
    if not isinstance(source, str | PathLike | Sequence):
        return list(inspect_table(model, source, "table", group))
    paths = _paths(source)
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
    model = model if isinstance(model, Model) else load(model)
    if not isinstance(source, str | PathLike | Sequence):
        return list(report.of_rows(model, inspect_all(source, model, group=group)))
    paths = _paths(source)
    conditions = Conditions(group, values or {}, channel, pascals_per_unit(None, 0, sensitivity, 1))
    planned, _ = plan_jobs(model, paths, conditions, Path(labels) if labels else None)
    return list(report.of_recordings(model, paths, planned, Workers(jobs, scheduler)))


def write_model_report(model: Model | Location = "model.wiperqc", output: Location = "model.html") -> None:
    """Write a model's own page: its data, scores and losses, its suspects, and what to label next.

    Parameters
    ----------
    model : Model or path, default="model.wiperqc"
        The model to describe.
    output : path, default="model.html"
        Only an earlier report is ever replaced.

    Examples
    --------
    >>> import numpy as np, pandas as pd, wiperqc
    >>> currents = pd.DataFrame({"current": np.random.default_rng(0).normal(3, 0.1, 60), "label": "normal"})
    >>> wiperqc.write_model_report(wiperqc.train(currents), "currents.html")
    """

    check_destination(Path(output))
    write_page(Path(output), model_page(model if isinstance(model, Model) else load(model)))


def _paths(source: Location | Sequence[Location]) -> list[Path]:
    return [Path(each) for each in ([source] if isinstance(source, str | PathLike) else source)]
