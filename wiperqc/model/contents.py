"""What a model holds: all that a verdict needs, without the training recordings."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from wiperqc.archive import HASH_LENGTH, flatten, pack
from wiperqc.audio.reader import ReadSettings
from wiperqc.detectors.baselines.stored import Baseline, BaselineScorer
from wiperqc.errors import WiperQCError
from wiperqc.features.banks import FilterBanks
from wiperqc.features.catalog import FEATURE_COLUMNS, families_in
from wiperqc.features.family import Family
from wiperqc.health.norms import RecordingNorms
from wiperqc.labels import SHEET_PREFIX
from wiperqc.model.summary import TrainingSummary
from wiperqc.scoring.breakdown import RowScorer
from wiperqc.scoring.calibration import Calibration
from wiperqc.scoring.known_faults import KnownFaults
from wiperqc.scoring.length import LengthAllowance
from wiperqc.scoring.limit_samples import LimitSamples
from wiperqc.scoring.scorer import Scorer

MODEL_FORMAT = 2
MANIFEST = "model.json"
FAIL_RATE_SHARE = 0.1
RATE_RANGE = (1e-5, 0.5)
_SPECTRA = "lasting_db", "stroke_ceiling_db", "ceiling_db"


@dataclass(frozen=True)
class LevelLimits:
    """A-weighted levels above which a part fails: in dB SPL for a calibrated model, otherwise in dBFS."""

    laeq_db: float | None = None
    lafmax_db: float | None = None

    def passed(self, laeq_db: float, lafmax_db: float) -> dict[str, tuple[float, float]]:
        """The level and the limit, by the name of each limit that these levels are above."""
        pairs = {"LAeq": (laeq_db, self.laeq_db), "LAFmax": (lafmax_db, self.lafmax_db)}
        return {name: (level, limit) for name, (level, limit) in pairs.items() if limit is not None and level > limit}


@dataclass(frozen=True)
class Acoustics:
    """The part of a model that concerns recordings."""

    settings: ReadSettings
    banks: FilterBanks
    norms: list[RecordingNorms]  # By group.
    length: LengthAllowance
    limits: LevelLimits


@dataclass(frozen=True)
class References:
    """The training rows that can be named as neighbours. Each list and array has one entry a row."""

    files: list[str]
    folders: list[str]
    hashes: list[str]
    labels: list[str]
    calibrates_as: list[str]  # See `Dataset.calibrates_as`.
    faults: list[str]  # The plant's names for them.
    units: list[str]
    groups: np.ndarray
    sheet_values: np.ndarray  # (rows, sheet columns)
    scores: np.ndarray  # Held out.
    good: np.ndarray  # Neither labelled faulty nor suspect.
    measures: dict[str, np.ndarray]  # By the names of `dataset.rows.MEASURE_WIDTHS`.

    def good_in(self, group: int) -> np.ndarray:
        """The positions of the group's good rows, or of all good ones if it has none."""
        in_group = self.good & (self.groups == group)
        return np.flatnonzero(in_group if in_group.any() else self.good)

    def highest_excess_db(self, measures: Mapping[str, np.ndarray], groups: np.ndarray) -> np.ndarray:
        """For recordings with these `measures`, the most by which any band stands above good parts. 0 in a table."""
        excess = np.zeros(len(groups))
        if self.measures:
            own, usual = (np.hstack([each[name] for name in _SPECTRA]) for each in (measures, self.measures))
            for group in np.unique(groups):
                high = np.quantile(usual[self.good_in(group)], 0.95, axis=0)
                excess[groups == group] = (own[groups == group] - high).max(axis=1)
        return excess


@dataclass(frozen=True)
class Model:
    """A trained detector with its thresholds. It holds all that a verdict needs, and none of the recordings.

    `wiperqc.train` and `wiperqc.load` make one. It never changes: the `with_` methods give a new one.

    Attributes
    ----------
    method : str
        One of `wiperqc.detectors.METHODS`.
    hyperparameters : dict
        All of that method's, by name.
    version : str
        That of the wiperqc which trained it.
    columns : list of str
        The features that it scores.
    medians : ndarray
        What stands in for a missing value in each column.
    groups : list of str
        The variants of the part that it was told of. Empty where there are none.
    scorer : Scorer
        The default detector. Beside a baseline, it only finds neighbours and the nearest group.
    baseline : Baseline or None
        The fitted method, if that is not the default.
    calibration : Calibration
        The held-out scores that the thresholds come from.
    false_alarm_rate : float
        The share of good parts that may be flagged, such as 0.05.
    threshold, fail_threshold : float
        The scores above which the verdict is `review`, and `fail`.
    platt : list of float or None
        The slope and intercept of the log odds of a fault by the score, if faults were labelled.
    acoustics : Acoustics or None
        How recordings are read and checked, or None for a model of a table of other measurements.
    references : References
        The training rows that can be named as neighbours.
    summary : TrainingSummary
        What training found out.
    known_faults : KnownFaults or None
        What names a flagged part's fault, if faults were labelled.
    limit_samples : LimitSamples or None
        The accepted and rejected borderline parts, which overrule the thresholds.

    Examples
    --------
    >>> import numpy as np, pandas as pd, wiperqc
    >>> currents = pd.DataFrame({"current": np.random.default_rng(0).normal(3, 0.1, 60), "label": "normal"})
    >>> model = wiperqc.train(currents)
    >>> model.columns, model.summary.counts["normal"]
    (['current'], 60)
    >>> model.with_false_alarm_rate(0.2).threshold < model.threshold
    True
    """

    method: str
    hyperparameters: dict[str, Any]
    version: str  # Of the wiperqc that trained it.
    columns: list[str]
    medians: np.ndarray
    groups: list[str]
    scorer: Scorer
    baseline: Baseline | None
    calibration: Calibration
    false_alarm_rate: float
    threshold: float
    fail_threshold: float
    platt: list[float] | None  # Slope and intercept of the log odds of a fault.
    acoustics: Acoustics | None
    references: References
    summary: TrainingSummary
    known_faults: KnownFaults | None = None
    limit_samples: LimitSamples | None = None

    @cached_property
    def content(self) -> bytes:
        """The bytes of the model's file."""
        arrays: dict[str, np.ndarray] = {}
        return pack(MANIFEST, {"format": MODEL_FORMAT, "model": flatten(self, arrays, "arrays")}, arrays)

    @cached_property
    def id(self) -> str:
        """The SHA-256 of the content, which is also the last 64 bytes of the model's file."""
        return self.content[-HASH_LENGTH:].decode()

    @cached_property
    def row_scorer(self) -> RowScorer:
        """What scores rows and finds their neighbours, whatever the method."""
        return BaselineScorer(self.baseline, self.scorer) if self.baseline else self.scorer

    @cached_property
    def families(self) -> list[Family]:
        """The descriptor families that it was trained with. Their columns come first, in this order."""
        return families_in(self.columns)

    @cached_property
    def sheet_columns(self) -> list[str]:
        """The label-sheet columns that it was trained with, by their names in the sheet. They come last."""
        return [name.removeprefix(SHEET_PREFIX) for name in self.columns if name.startswith(SHEET_PREFIX)]

    @property
    def unknown_columns(self) -> list[str]:
        """Those that are neither a descriptor of this wiperqc nor from the label sheet."""
        return sorted(name for name in set(self.columns) - set(FEATURE_COLUMNS) if not name.startswith(SHEET_PREFIX))

    def verdict(self, score: float) -> str:
        """`pass`, `review` or `fail`, by the score alone."""
        return "pass" if score <= self.threshold else "review" if score <= self.fail_threshold else "fail"

    def probability(self, score: float) -> float | None:
        """The probability of a fault at this score, if faults are as common as in training. None without any."""
        return None if self.platt is None else float(0.5 + 0.5 * np.tanh(np.polyval(self.platt, score) / 2))

    def with_false_alarm_rate(self, rate: float) -> Model:
        """The same detector, with thresholds that flag the share `rate` of good parts (above 0, up to 0.5)."""
        threshold, fail_threshold = thresholds(self.calibration, rate)
        summary = replace(self.summary, own_threshold_rate=None)
        return replace(self, false_alarm_rate=rate, threshold=threshold, fail_threshold=fail_threshold, summary=summary)

    def with_limits(self, limits: LevelLimits) -> Model:
        """The same model, with these level limits in place of its own."""
        if self.acoustics is None:
            raise WiperQCError("level limits need a model of recordings, and this one was trained on a table")
        return replace(self, acoustics=replace(self.acoustics, limits=limits))


def check_rate(rate: float) -> None:
    """Raise unless `rate` can be a false-alarm rate."""
    if not RATE_RANGE[0] <= rate <= RATE_RANGE[1]:
        raise WiperQCError(f"a false-alarm rate of {rate} is out of range; give a share up to 0.5, as 0.05 for 5%")


def thresholds(calibration: Calibration, rate: float) -> tuple[float, float]:
    """The scores above which a part gets `review` and `fail`, for a false-alarm `rate`."""
    check_rate(rate)
    threshold = calibration.threshold(rate)
    return threshold, max(threshold, calibration.threshold(rate * FAIL_RATE_SHARE))
