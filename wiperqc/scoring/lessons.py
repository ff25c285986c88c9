"""What labelled faults add to the score: one lesson for each name of a fault, and one for those with no name.

A lesson is a weighted sum of cues, in deviations above good parts. The score is the soft maximum of the lessons and
the untaught score, so a fault that nobody has shown is still caught by the latter.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wiperqc.scoring.cues import Cues, Reading, example_cues
from wiperqc.scoring.fusion import Fusion
from wiperqc.scoring.view import View


@dataclass(frozen=True)
class Lesson:
    """How to hear one fault.

    Attributes
    ----------
    examples : ndarray of bool
        Marks its own among the labelled faults.
    weights : ndarray
        Those of the `Cues`, and then of the `example_cues`. None is negative.
    centers, spreads : ndarray
        The mean and standard deviation of the `example_cues` among good parts.
    """

    examples: np.ndarray
    weights: np.ndarray
    centers: np.ndarray
    spreads: np.ndarray

    def terms(self, cues: np.ndarray, views: Sequence[View], readings: Sequence[Reading]) -> np.ndarray:
        """(rows, weights): what each cue adds to the lesson's score."""
        by_examples = (example_cues(views, readings, self.examples) - self.centers) / self.spreads
        return self.weights * np.hstack([cues, by_examples])


@dataclass(frozen=True)
class Lessons:
    """All that the labelled faults taught.

    Attributes
    ----------
    rows, groups : ndarray
        The features and the group of each labelled fault.
    lessons : list of Lesson
    fusion : Fusion
        Joins the untaught score, which comes first, with each lesson's.
    """

    rows: np.ndarray
    groups: np.ndarray
    lessons: list[Lesson]
    fusion: Fusion

    def apply(
        self, untaught: np.ndarray, shares: np.ndarray, terms: Sequence[np.ndarray], groups: np.ndarray, cues: Cues
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each row's score and each view's share in it, from the `untaught` ones and each lesson's `terms`."""
        scores = np.column_stack([untaught, *(each.sum(axis=1) for each in terms)])
        fused, says = self.fusion.fuse(self.fusion.deviations(scores, groups), groups)
        numbers = np.arange(shares.shape[1])
        in_view = np.r_[cues.views, numbers, numbers][:, None] == numbers
        by_view = np.array([shares, *(each.clip(min=1e-9) @ in_view for each in terms)])
        return fused, np.einsum("rl,lrv->rv", says, by_view / by_view.sum(axis=2, keepdims=True))
