"""Figures that need no model, limits on them, and the study of whether the test is fit to measure them."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import numpy as np

from wiperqc.acoustics.calibrator import pascals_per_unit
from wiperqc.api.arguments import Location, as_model, as_paths
from wiperqc.audio.settings import Spans
from wiperqc.dataset.lots import list_lot
from wiperqc.errors import WiperQCError
from wiperqc.measurement.recording import Request, measure_array, measure_files
from wiperqc.measurement.result import Measurement
from wiperqc.parallel import Workers
lazy from wiperqc.dataset.survey import Choices
lazy from wiperqc.gauging.study import Gauge, run_study
lazy from wiperqc.measurement.proposal import proposal_for
lazy from wiperqc.model.contents import Model
lazy from wiperqc.report.destination import check_destination, write_page
lazy from wiperqc.report.gauge import gauge_page
lazy from wiperqc.report.measurements import measurements_page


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


def measure(
    recording: Location | np.ndarray,
    *,
    sample_rate: int | None = None,
    channel: int | Sequence[int] = 1,
    phases: Spans | None = None,
    sensitivity: float | None = None,
    gear_ratio: float | None = None,
) -> Measurement:
    """Measure one recording, as `wiperqc measure` does. An unusable one has its `problem`, and raises no error.

    Parameters
    ----------
    recording : path or ndarray
        A file, or samples as (frames,) or with an axis of channels. Integers count from full scale.
    sample_rate : int, optional
        That of an array, in Hz.
    channel : int or list of int, default=1
        The microphone's channel, from 1, and after it any others.
    phases : dict, optional
        Each phase's start and end in seconds from the start of the sound, by its name. An end of None is the sound's.
    sensitivity : float, optional
        The microphone's pascals at a sample value of 1 (see `calibrate`), unless the file states its unit.
    gear_ratio : float, optional
        The motor's turns in one cycle of the wiper, for the levels of its orders.

    Returns
    -------
    Measurement

    Examples
    --------
    >>> import wiperqc
    >>> from wiperqc.simulator import simulate_recording
    >>> wiper = simulate_recording(0, seconds=6, rate=16_000)
    >>> found = wiperqc.measure(wiper.samples, sample_rate=16_000)
    >>> abs(found.cycles_per_minute - wiper.truth.cycles_per_minute) < 1, found.level_unit, found.loudness_sone
    (True, 'dBFS', None)
    """
    request = _request(channel, phases, sensitivity, gear_ratio)
    if isinstance(recording, str | PathLike):
        if not Path(recording).is_file():
            raise WiperQCError(f"{recording}: no such file; check the path, or use measure_all for a folder")
        return next(measure_files([Path(recording)], request, Workers(1)))
    if sample_rate is None:
        raise WiperQCError("an array needs its sample_rate")
    return measure_array(recording, sample_rate, request)


def measure_all(
    source: Location | Sequence[Location],
    *,
    channel: int | Sequence[int] = 1,
    phases: Spans | None = None,
    sensitivity: float | None = None,
    gear_ratio: float | None = None,
    jobs: int | None = None,
    report: Location | None = None,
) -> list[Measurement]:
    """Measure files and folders.

    Parameters
    ----------
    source : path or list of paths
        Folders are searched for recordings at any depth.
    channel : int or list of int, default=1
        The microphone's channel, from 1, and after it any others.
    phases : dict, optional
        Each phase's start and end in seconds from the start of the sound, by its name. An end of None is the sound's.
    sensitivity : float, optional
        The microphone's pascals at a sample value of 1 (see `calibrate`), unless the file states its unit.
    gear_ratio : float, optional
        The motor's turns in one cycle of the wiper, for the levels of its orders.
    jobs : int, optional
        How many processes to use. By default, one for each core.
    report : path, optional
        Where to write a page that draws them.

    Returns
    -------
    list of Measurement
        In order.

    Examples
    --------
    >>> import wiperqc
    >>> from wiperqc.simulator import write_simulated_set
    >>> truth = write_simulated_set("set", normal=2, unlabeled=0, test_good=0, test_faulty=0, seconds=3, rate=8000)
    >>> [found.rate_hz for found in wiperqc.measure_all("set")]
    [8000, 8000]
    """
    if report:
        check_destination(Path(report))
    paths = [entry.path for entry in list_lot(as_paths(source), seeks_sheet=False)[0]]
    results = list(measure_files(paths, _request(channel, phases, sensitivity, gear_ratio), Workers(jobs)))
    if report:
        write_page(Path(report), measurements_page(results))
    return results


def propose_limits(
    source: Location = "data",
    *,
    labels: Location | None = None,
    channel: int | Sequence[int] = 1,
    phases: Spans | None = None,
    sensitivity: float | None = None,
    gear_ratio: float | None = None,
    jobs: int | None = None,
) -> str:
    """Propose limits from the recordings that are labelled normal, as `wiperqc limits` does.

    Parameters
    ----------
    source : path, default="data"
        A folder of recordings.
    labels : path, optional
        A label sheet in place of its labels.csv. Each of its groups gets limits of its own.
    channel : int or list of int, default=1
        The microphone's channel, from 1, and after it any others.
    phases : dict, optional
        Each phase's start and end in seconds from the start of the sound, by its name. An end of None is the sound's.
    sensitivity : float, optional
        The microphone's pascals at a sample value of 1 (see `calibrate`), unless the file states its unit.
    gear_ratio : float, optional
        The motor's turns in one cycle of the wiper, for the levels of its orders.
    jobs : int, optional
        How many processes to use. By default, one for each core.

    Returns
    -------
    str
        The text of a limits file, to be edited and given to `train` or `Model.with_limits`.

    Examples
    --------
    >>> import tomllib, wiperqc
    >>> from wiperqc.simulator import write_simulated_set
    >>> truth = write_simulated_set("set", normal=8, unlabeled=0, test_good=0, test_faulty=0, seconds=4, rate=8000)
    >>> limit = tomllib.loads(wiperqc.propose_limits("set"))["cycles_per_minute"]
    >>> limit["min"] < 45 < limit["max"]
    True
    """
    request = _request(channel, phases, sensitivity, gear_ratio)
    return proposal_for(Path(source), Path(labels) if labels else None, request, Workers(jobs))[0]


def gauge(
    source: Location,
    model: Model | Location | None = None,
    *,
    labels: Location | None = None,
    group: str | None = None,
    channel: int | Sequence[int] = 1,
    phases: Spans | None = None,
    sensitivity: float | None = None,
    jobs: int | None = None,
    report: Location | None = None,
) -> Gauge:
    """Analyse the measurement system, as `wiperqc gauge` does.

    Parameters
    ----------
    source : path
        A folder with repeated takes of several parts.
    model : Model or path, optional
        It adds the score and the verdicts, and brings its own channels, phases and sensitivity.
    labels : path, optional
        In place of the folder's labels.csv, a sheet with the columns `file`, `unit` and, for several rigs, `rig`.
    group : str, optional
        For a model with groups: that of the parts which state none.
    channel : int or list of int, default=1
        The microphone's channel, from 1, and after it any others.
    phases : dict, optional
        Each phase's start and end in seconds from the start of the sound, by its name. An end of None is the sound's.
    sensitivity : float, optional
        The microphone's pascals at a sample value of 1 (see `calibrate`), unless the file states its unit.
    jobs : int, optional
        How many processes to use. By default, one for each core.
    report : path, optional
        Where to write the study's page.

    Returns
    -------
    Gauge
        Its `table()` has %GRR and the distinct categories of each figure. It also has `agreement` and `offsets_db`.

    Examples
    --------
    >>> import numpy as np, pandas as pd, soundfile, wiperqc
    >>> rng, units = np.random.default_rng(0), [1, 1, 2, 2, 3, 3]
    >>> for take, unit in enumerate(units):
    ...     soundfile.write(f"{take}.wav", rng.normal(0, 0.02 * unit, 16_000), 16_000)
    >>> pd.DataFrame({"file": range(6), "unit": units}).to_csv("labels.csv", index=False)
    >>> wiperqc.gauge(".").table().set_index("figure").assessment["laeq_db"]
    'acceptable'
    """
    if report:
        check_destination(Path(report))
    request, sheet = _request(channel, phases, sensitivity, None), Path(labels) if labels else None
    study = run_study(Path(source), sheet, None if model is None else as_model(model), request, group, Workers(jobs))
    if report:
        write_page(Path(report), gauge_page(study))
    return study


def _request(
    channel: int | Sequence[int], phases: Spans | None, sensitivity: float | None, gear_ratio: float | None
) -> Request:
    return Request(Choices(None, channel, pascals_per_unit(None, 0, sensitivity, 1), None, phases), gear_ratio)
