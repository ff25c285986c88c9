"""What a model holds: all that a verdict needs, without the training recordings."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from wiperqc.archive import HASH_LENGTH, flatten, pack
from wiperqc.audio.settings import ReadSettings
from wiperqc.detectors.baselines.stored import Baseline, BaselineScorer
from wiperqc.errors import WiperQCError
from wiperqc.features.banks import FilterBanks
from wiperqc.features.catalog import FEATURE_COLUMNS, families_in
from wiperqc.features.family import Family
from wiperqc.health.norms import RecordingNorms
from wiperqc.labels import SHEET_PREFIX
from wiperqc.measurement.limits import Limit
from wiperqc.model.limits import check_suitable, read_suitable
from wiperqc.model.references import References
from wiperqc.model.summary import TrainingSummary
from wiperqc.scoring.breakdown import RowScorer
from wiperqc.scoring.calibration import Calibration
from wiperqc.scoring.known_faults import KnownFaults
from wiperqc.scoring.length import LengthAllowance
from wiperqc.scoring.limit_samples import LimitSample, LimitSamples
from wiperqc.scoring.scorer import Scorer

MODEL_FORMAT = 2
MANIFEST = "model.json"
FAIL_RATE_SHARE = 0.1
RATE_RANGE = (1e-5, 0.5)


@dataclass(frozen=True)
class Acoustics:
    """The part of a model that concerns recordings."""

    settings: ReadSettings
    banks: FilterBanks
    norms: list[RecordingNorms]  # By group.
    length: LengthAllowance
    section: int = 0  # Its place among `settings.sections`.

    @property
    def is_calibrated(self) -> bool:
        """Whether this section's samples are in pascals. Only those of the microphone can be."""
        is_microphone = self.settings.sections[self.section].channel == self.settings.channel
        return is_microphone and self.settings.pascals_per_unit is not None


@dataclass(frozen=True)
class FurtherSection:
    """What a further channel or phase has in place of the model's attributes, and of its references' `measures`."""

    columns: list[str]
    medians: np.ndarray
    scorer: Scorer
    baseline: Baseline | None
    acoustics: Acoustics | None  # None for a slow channel.
    measures: dict[str, np.ndarray]
    known_faults: KnownFaults | None
    limit_samples: LimitSamples | None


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
    limits : list of Limit
        The specification. Past one of them a part fails, whatever its score.
    others : list of FurtherSection
        What judges each further channel or phase. A part's score is the highest of its sections.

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
    limits: list[Limit] = field(default_factory=list)
    others: list[FurtherSection] = field(default_factory=list)

    @cached_property
    def sections(self) -> list[Model]:
        """A model for each channel in each phase, or only this one. All have the same thresholds and references."""
        sections = [self]
        for other in self.others:
            own = dict(vars(other))
            references = replace(self.references, measures=own.pop("measures"))
            sections.append(replace(self, **own, references=references, others=[]))
        return sections

    @cached_property
    def marked(self) -> list[tuple[LimitSample, int]]:
        """The limit samples of all sections, each once and with the number of its group."""
        every = [section.limit_samples for section in self.sections if section.limit_samples]
        pairs = (pair for each in every for pair in zip(each.samples, each.signs.groups.tolist(), strict=True))
        return list({sample.file: (sample, group) for sample, group in pairs}.values())

    @property
    def knows_faults(self) -> bool:
        """Whether any section can say which labelled fault a part is like."""
        return any(section.known_faults for section in self.sections)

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
        columns = {name for section in self.sections if section.acoustics for name in section.columns}
        return sorted(name for name in columns - set(FEATURE_COLUMNS) if not name.startswith(SHEET_PREFIX))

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

    def with_limits(self, limits: Sequence[Limit] | str | PathLike[str]) -> Model:
        """The same model, with these limits, or those of this TOML file, in place of its own."""
        settings = self.acoustics.settings if self.acoustics else None
        limits = read_suitable(Path(limits), settings, self.groups) if isinstance(limits, str | PathLike) else limits
        check_suitable(limits, settings, self.groups)
        return replace(self, limits=list(limits))


def check_rate(rate: float) -> None:
    """Raise unless `rate` can be a false-alarm rate."""
    if not RATE_RANGE[0] <= rate <= RATE_RANGE[1]:
        raise WiperQCError(f"a false-alarm rate of {rate} is out of range; give a share up to 0.5, as 0.05 for 5%")


def thresholds(calibration: Calibration, rate: float) -> tuple[float, float]:
    """The scores above which a part gets `review` and `fail`, for a false-alarm `rate`."""
    check_rate(rate)
    threshold = calibration.threshold(rate)
    return threshold, max(threshold, calibration.threshold(rate * FAIL_RATE_SHARE))
