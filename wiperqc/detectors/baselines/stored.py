"""A fitted baseline as a model holds it. Importing this costs neither scikit-learn nor torch."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from wiperqc.detectors import make_detector
from wiperqc.scoring.breakdown import AttentionHead
from wiperqc.scoring.scorer import Scorer

if TYPE_CHECKING:
    from wiperqc.detectors.baselines.base import BaselineDetector


@dataclass(frozen=True)
class BaselineInputs:
    """Turns a model's rows into a baseline's: it takes `columns`, and subtracts the `origins` of each row's group."""

    columns: np.ndarray
    origins: np.ndarray  # (groups, columns)

    def __call__(self, rows: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """The inputs for `rows`, each in the group of that number."""
        return rows[:, self.columns] - self.origins[groups]


@dataclass(frozen=True)
class Baseline:
    """A fitted method other than the default, as plain values and arrays.

    It has one of `states` for each fit that it keeps, and its score is their median. `members` has, for each
    row that it was given, that row's position among the model's references, or -1. Where a model has several
    sections, `center` is taken from the score and the rest divided by `spread`, so that all are on one scale.
    """

    method: str
    hyperparameters: dict[str, Any]
    states: list[dict[str, np.ndarray]]
    inputs: BaselineInputs
    members: np.ndarray
    center: float = 0.0
    spread: float = 1.0

    @cached_property
    def detectors(self) -> list[BaselineDetector]:
        """The estimators, restored from their states."""
        restored = [make_detector(self.method, **self.hyperparameters).restore(state) for state in self.states]
        return cast("list[BaselineDetector]", restored)

    @property
    def detector(self) -> BaselineDetector:
        """The first of the `detectors`, which for most methods is the only one."""
        return self.detectors[0]


@dataclass(frozen=True)
class BaselineScorer:
    """A baseline as a `RowScorer`. One without attention of its own borrows the neighbours of an untrained `guide`."""

    baseline: Baseline
    guide: Scorer

    def score(self, rows: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """One score for each row."""
        inputs = self.baseline.inputs(rows, groups)
        scores = np.median([detector.anomaly_score(inputs) for detector in self.baseline.detectors], axis=0)
        return (scores - self.baseline.center) / self.baseline.spread

    def break_down(self, rows: np.ndarray, groups: np.ndarray) -> BaselineScores:
        """The scores, with a way to their neighbours."""
        return BaselineScores(self, rows, groups, self.score(rows, groups))


@dataclass(frozen=True)
class BaselineScores:
    """A baseline's `ScoreBreakdown`. Neighbours are no part of its score, so they are only sought on request."""

    scorer: BaselineScorer
    rows: np.ndarray
    groups: np.ndarray
    scores: np.ndarray

    @cached_property
    def cues(self) -> np.ndarray:
        """Those of the guide."""
        return self.scorer.guide.break_down(self.rows, self.groups).cues

    def heads(self, row: int) -> list[AttentionHead]:
        """The baseline's own heads, or else those of the guide."""
        baseline, rows, groups = self.scorer.baseline, self.rows[[row]], self.groups[[row]]
        own = [
            replace(head, neighbors=baseline.members[head.neighbors], members=baseline.members[head.members])
            for head in baseline.detector.attention_heads(baseline.inputs(rows, groups)[0])
        ]
        # Of a large pool, not all rows are kept by name.
        if own and all((head.neighbors >= 0).all() for head in own):
            return own
        return [replace(head, role="comparison") for head in self.scorer.guide.break_down(rows, groups).heads(0)]
