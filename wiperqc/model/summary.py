"""What training found out, kept in the model."""

from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True)
class Suspect:
    """A training row that is labelled normal or unlabeled, and looks faulty by its held-out `score`."""

    file: str
    label: str
    score: float


@dataclass(frozen=True)
class Contradiction:
    """A faulty part that is of the sort of an `accepted` limit sample, and no worse. Both are given by their files."""

    accepted: str
    faulty: str


@dataclass(frozen=True)
class TrainingSummary:
    """What training found out.

    Attributes
    ----------
    source : str
        The table or folder that was trained on.
    counts, group_counts : dict
        The rows that were used, by label and by group.
    identifiers : list of str
        A table's numeric columns that were not used, because they name or count its rows.
    left_out : dict
        The cause for each unusable recording, by its file.
    suspects : list of Suspect
        The rows that look faulty: labelled normals first, and then the worst first. At most 1,000 are kept.
    suspect_count : int
        How many there are in all.
    unvouched_count : int
        The pool rows that were rejected together, for being unlike all labelled normals.
    fault_scores : ndarray
        The held-out scores of the labelled faults.
    own_threshold_rate : float or None
        The held-out false-alarm rate, where the threshold is the paper's own.
    losses : ndarray of shape (epochs, 3)
        The enclosure, graph and centre-pull losses. Empty for a baseline.
    contradictions : list of Contradiction
        Between accepted limit samples and labelled faults.
    past_limit_scores : list of float
        The held-out scores of the good references that a rejected limit sample flags.

    Examples
    --------
    >>> import numpy as np, pandas as pd, wiperqc
    >>> currents = pd.DataFrame({"current": np.random.default_rng(0).normal(3, 0.1, 60), "label": "normal"})
    >>> currents.loc[60] = 9.0, "unlabeled"
    >>> "row 60" in [suspect.file for suspect in wiperqc.train(currents).summary.suspects]
    True
    """

    source: str
    counts: dict[str, int]  # By label.
    group_counts: dict[str, int]
    identifiers: list[str]
    left_out: dict[str, str]  # The cause, by file.
    suspects: list[Suspect]
    suspect_count: int
    unvouched_count: int
    fault_scores: np.ndarray  # Of the labelled faults, held out.
    own_threshold_rate: float | None  # The held-out false-alarm rate, where the threshold is the paper's own.
    losses: np.ndarray  # (epochs, 3): enclosure, graph and centre pull. Empty for a baseline.
    contradictions: list[Contradiction] = field(default_factory=list)
    past_limit_scores: list[float] = field(default_factory=list)
