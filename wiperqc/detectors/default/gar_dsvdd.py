"""The default detector: GAR-DSVDD in several views, on the rows that the labelled normals vouch for."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Annotated, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pydantic import Field
from threadpoolctl import threadpool_limits

from wiperqc.archive import flatten, rebuild
from wiperqc.dataset.columns import fill_missing, to_dataset
from wiperqc.dataset.groups import AUTO_GROUP
from wiperqc.dataset.table import is_feature_table
from wiperqc.detectors.base import Detector, DetectorError, estimator
from wiperqc.detectors.cross_fit import CrossFit, check_not_collapsed
from wiperqc.detectors.default.fitting import Recipe, fit_default
from wiperqc.detectors.default.plans import ViewPlan, plan_views
from wiperqc.detectors.default.view_training import Schedule
from wiperqc.detectors.descent import seeded_generator
from wiperqc.detectors.preparation import TableLayout, prepare_sample
from wiperqc.detectors.ranges import (
    Count,
    CountOrZero,
    NonNegative,
    Positive,
    Proportion,
    Seed,
    Switch,
    Widths,
)
from wiperqc.detectors.sample import Sample
from wiperqc.labels import LABELS
from wiperqc.scoring.scorer import Scorer
from wiperqc.scoring.view import GraphSettings

_RECORDS = {"scorer_": Scorer, "table_": TableLayout | None}


@estimator
class GarDSVDD(Detector):
    """GAR-DSVDD with a residual encoder, a fixed centre, a neighbour term, and a threshold from held-out rows.

    On a feature table it is the detector that `wiperqc train` fits. Any other rows are one view.

    Parameters
    ----------
    k : int, default=5
        The neighbours of a row.
    lambda_u, lambda_cp : float, default=1 and 5
        The weights of the graph term and the centre pull in the loss.
    lambda_f : float, default=5
        The weight of the term that pushes labelled faults out of the sphere.
    mu : float, default=0.7
        The share of attention in its blend with the Gaussian affinity.
    gamma : float, default=0.5
        The penalty on a neighbour that lies outside the boundary.
    attention : bool, default=True
        Without it, all neighbours have the same weight.
    sphere_share : float, default=0.1
        The centre's share in a view's score. The neighbours have the rest. With under 8 columns it is raised.
    shrinkage : float, default=0.1
        How far the whitening's covariance is drawn toward the identity.
    hidden : list of int, default=(32,)
        The widths of the encoder's hidden layers.
    epochs, refresh_every : int, default=20 and 10
        The steps of training, and the steps between rebuilds of the graph.
    learning_rate, weight_decay : float, default=0.002 and 0.00001
        Those of AdamW.
    max_references : int, default=2000
        The most rows that are fitted and kept.
    false_alarm_rate : float, default=0.05
        The share of good rows that `predict` may flag.
    random_state : int or None, default=0
        The same seed gives the same fit.

    Examples
    --------
    >>> import wiperqc
    >>> from wiperqc.detectors import GarDSVDD
    >>> from wiperqc.simulator import simulate_recording
    >>> def features(faults):
    ...     parts = [simulate_recording(n, fault=f, excess_db=20, seconds=3, rate=8000) for n, f in enumerate(faults)]
    ...     return wiperqc.extract([part.samples for part in parts], sample_rate=8000).table
    >>> detector = GarDSVDD().fit(features([None] * 12), labels=["normal"] * 12)
    >>> detector.predict(features([None, "chatter"])).tolist()
    [1, -1]
    """

    method = "gar-dsvdd"
    learns_from = LABELS

    k: Count = 5
    lambda_u: NonNegative = 1.0
    lambda_cp: NonNegative = 5.0
    lambda_f: NonNegative = 5.0
    mu: Proportion = 0.7
    gamma: NonNegative = 0.5
    attention: Switch = True
    sphere_share: Proportion = 0.1
    shrinkage: Annotated[float, Field(gt=0, le=1, description="a number above 0, up to 1")] = 0.1
    hidden: Widths = (32,)
    epochs: CountOrZero = 20
    refresh_every: Count = 10
    learning_rate: Positive = 2e-3
    weight_decay: NonNegative = 1e-5
    max_references: Annotated[int, Field(ge=20, description="a whole number from 20 up")] = 2000
    false_alarm_rate: Annotated[float, Field(gt=0, le=0.5, description="a number above 0, up to 0.5")] = 0.05
    random_state: Seed = 0

    def _scaling(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """None here: each fold scales by its own rows, or its held-out rows would not be held out."""
        return np.zeros(rows.shape[1]), np.ones(rows.shape[1])

    def fit(self, X: ArrayLike, y: object = None, *, labels: ArrayLike | None = None) -> Self:
        """Fit to a feature table as `wiperqc train` does, or to any other rows as `Detector.fit` does.

        A feature table brings its own labels, groups and units. `labels` replaces the first of these.
        """
        if not (isinstance(X, pd.DataFrame) and is_feature_table(X)):
            self.table_: TableLayout | None = None
            return super().fit(X, labels=labels)
        self.check_hyperparameters()
        data = to_dataset(X if labels is None else X.assign(label=np.asarray(labels)), "table")
        data.refuse_sections("an estimator, unlike wiperqc.train,")
        sample, self.table_ = prepare_sample(data)
        self._fit_sample(sample, data.calibrates_as)
        return self

    def _fit(self, rows: np.ndarray, labels: np.ndarray) -> None:
        columns = getattr(self, "feature_names_in_", ())
        self._fit_sample(
            Sample(rows, labels, np.zeros(len(rows), np.intp), np.arange(len(rows)), 1, [*columns]), labels
        )

    def _fit_sample(self, sample: Sample, calibrates_as: np.ndarray) -> None:
        fit = self.fit_views(sample)
        self.scorer_ = fit.scorer
        self.threshold_ = fit.calibration(calibrates_as).threshold(self.false_alarm_rate)

    def anomaly_score(self, X: ArrayLike) -> np.ndarray:
        """One score for each row, higher for more anomalous.

        After fitting a feature table, `X` must be one too. A row without a group is scored in the nearest.
        """
        if (layout := getattr(self, "table_", None)) is None:
            return super().anomaly_score(X)
        if not isinstance(X, pd.DataFrame):
            raise DetectorError(f"{self.method} was fitted to a feature table; score the rows of such a table")
        data = to_dataset(X, "table", columns=layout.columns)
        rows = fill_missing(data.values, layout.medians)
        return self.scorer_.score(rows, self.scorer_.groups_of(rows, layout.groups, [*data.groups], AUTO_GROUP))

    def _score(self, rows: np.ndarray) -> np.ndarray:
        return self.scorer_.score(rows)

    def state(self) -> dict[str, np.ndarray]:
        """All that was fitted, as numeric arrays. Its structure and names are the bytes of a JSON text."""
        arrays: dict[str, np.ndarray] = {}
        state = super().state()
        for name in _RECORDS:
            text = json.dumps(flatten(getattr(self, name), arrays, f"/{name}"))
            state[name] = np.frombuffer(text.encode(), np.uint8)
        return state | arrays

    def restore(self, state: Mapping[str, np.ndarray]) -> Self:
        """Take over the `state` of a detector with the same hyperparameters."""
        super().restore({name: array for name, array in state.items() if not name.startswith("/")})
        for name, record in _RECORDS.items():
            setattr(self, name, rebuild(record, json.loads(state[name].tobytes()), dict(state)))
        return self

    def cross_fit(self, sample: Sample, seed: int = 0) -> CrossFit:
        """See `Detector.cross_fit`. Its randomness comes from `random_state`."""
        fit = self.fit_views(sample)
        some = fit.references[:200]
        check_not_collapsed(fit.scorer.score(sample.rows[some], sample.groups[some]), self.method)
        return fit

    def fit_views(self, sample: Sample, plans: Sequence[ViewPlan] | None = None) -> CrossFit:
        """The work of `cross_fit`. By default, the views follow from the names of the sample's columns."""
        settings = GraphSettings(self.k, self.mu, self.gamma, self.sphere_share, self.attention)
        schedule = Schedule(*(getattr(self, field.name) for field in fields(Schedule)))
        recipe = Recipe(settings, self.shrinkage, schedule, self.max_references)
        # On matrices this small, the threads of numpy and torch only wait for each other.
        with threadpool_limits(1):
            return fit_default(sample, plans or plan_views(sample), recipe, seeded_generator(self.random_state))
