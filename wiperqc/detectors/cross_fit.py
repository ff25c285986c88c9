"""What fitting any method gives to training: a way to score new rows, and a held-out score for each training row."""

from dataclasses import dataclass

import numpy as np

from wiperqc.detectors.baselines.stored import Baseline
from wiperqc.errors import WiperQCError
from wiperqc.scoring.calibration import Calibration, calibrate
from wiperqc.scoring.scorer import Scorer


@dataclass(frozen=True)
class OwnThreshold:
    """The threshold of a method that keeps its paper's. `flagged` marks the rows that passed it while held out."""

    value: float
    flagged: np.ndarray


@dataclass(frozen=True)
class CrossFit:
    """The result of `Detector.cross_fit`. Unless said otherwise, an array has one entry for each training row.

    Attributes
    ----------
    scorer : Scorer
        The default detector. Beside a baseline it is untrained, and only finds neighbours and groups.
    references : ndarray of int
        The positions of the rows that can be named as neighbours.
    scores : ndarray
        Each row's score from a fit that did not see it.
    half_scores : ndarray or None
        The same for the first half of each recording.
    units : ndarray of int
        Each row's part, where a row and its copies are one part.
    suspect : ndarray of bool
        The normal and unlabelled rows that look faulty.
    unvouched : ndarray of bool
        The pool rows that were rejected together, for being unlike all labelled normals.
    has_wide_tail : bool
        Whether the suspects among the labelled normals are scattered as good parts are, and not alike as faults are.
    losses : ndarray of shape (epochs, 3)
        The enclosure, graph and centre-pull losses, averaged over the views.
    cues : ndarray of shape (references, cues)
        The held-out `Cues` of the references.
    baseline : Baseline or None
        The fitted method, if it is not the default.
    own_threshold : OwnThreshold or None
        Where the method keeps the threshold of its paper.
    """

    scorer: Scorer
    references: np.ndarray
    scores: np.ndarray
    half_scores: np.ndarray | None
    units: np.ndarray
    suspect: np.ndarray
    unvouched: np.ndarray
    has_wide_tail: bool
    losses: np.ndarray
    cues: np.ndarray
    baseline: Baseline | None = None
    own_threshold: OwnThreshold | None = None

    def calibration(self, calibrates_as: np.ndarray) -> Calibration:
        """What sets the thresholds, given what each row counts as (see `Dataset.calibrates_as`)."""
        return calibrate(self.scores, calibrates_as, self.suspect, self.units, self.has_wide_tail)


def check_not_collapsed(scores: np.ndarray, method: str) -> None:
    """Raise if the `scores` that `method` gave to different rows are all the same, or not finite."""
    if not np.isfinite(scores).all() or np.ptp(scores) <= 1e-7 * np.abs(scores).max():
        raise WiperQCError(
            f"{method} collapsed and gives every row the same score, so no model was made; "
            "check that the recordings differ, or use the default method and hyperparameters"
        )
