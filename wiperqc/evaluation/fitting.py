"""Fit one method to one training part: as `train` does, or just once, with its paper's threshold."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from wiperqc.dataset.columns import Dataset, fill_missing
from wiperqc.detectors import DEFAULT_METHOD, make_detector
from wiperqc.detectors.base import Detector
from wiperqc.detectors.baselines.base import BaselineDetector, baseline_inputs
from wiperqc.detectors.preparation import prepare_sample
from wiperqc.errors import WiperQCError
from wiperqc.evaluation.pyod_methods import PYOD_PREFIX, PyodDetector
from wiperqc.training.pipeline import TrainingOptions, train_model


@dataclass(frozen=True)
class Fitted:
    """`held_out` has the scores of training rows, by file, from a method that can leave a row out of its own."""

    score_rows: Callable[[np.ndarray, np.ndarray], np.ndarray]
    threshold: float
    medians: np.ndarray
    groups: list[str]
    held_out: dict[str, float]

    def score(self, data: Dataset) -> np.ndarray:
        """The scores of new rows. Raise for a group that training did not have."""
        numbers = {name.casefold(): number for number, name in enumerate(self.groups or [""])}
        if unseen := [name for name in data.groups if name.casefold() not in numbers]:
            raise WiperQCError(f"{data.origin}: the group {unseen[0]!r} has too few parts to train on; add some")
        groups = np.array([numbers[name.casefold()] for name in data.groups])
        return self.score_rows(fill_missing(data.values, self.medians), groups)


def fit_method(
    method: str,
    training: Dataset,
    hyperparameters: Mapping[str, Any],
    seed: int = 0,
    false_alarm_rate: float = 0.05,
    as_trained: bool = False,
) -> Fitted:
    """The default's threshold follows `false_alarm_rate`, and with `as_trained` so does a baseline's."""
    if method == DEFAULT_METHOD or (as_trained and not method.startswith(PYOD_PREFIX)):
        model = train_model(training, TrainingOptions(method, false_alarm_rate, seed, hyperparameters))
        held_out = dict(zip(model.references.files, model.references.scores.tolist(), strict=True))
        return Fitted(model.row_scorer.score, model.threshold, model.medians, model.groups, held_out)

    if method.startswith(PYOD_PREFIX):
        # Without labels this is GALD's protocol, in which its rivals see columns from 0 to 1.
        min_max = not training.has_labels
        detector: Detector = PyodDetector(name=method, settings=hyperparameters, min_max=min_max, random_state=seed)
    else:
        detector = make_detector(method, seed, **hyperparameters)
    assert isinstance(detector, BaselineDetector)
    sample, layout = prepare_sample(training)
    inputs = baseline_inputs(sample)
    detector.fit(inputs(sample.rows, sample.groups), labels=sample.labels)
    scores = None if training.has_labels else detector.training_scores()
    held_out = {} if scores is None else dict(zip(training.files[detector.fitted_rows_], scores, strict=True))

    def score_rows(rows: np.ndarray, groups: np.ndarray) -> np.ndarray:
        return detector.anomaly_score(inputs(rows, groups))

    return Fitted(score_rows, detector.threshold_, layout.medians, layout.groups, held_out)
