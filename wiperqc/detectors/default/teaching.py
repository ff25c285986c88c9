"""Learn from the labelled faults which cues tell them from good parts, and score every training row held out.

A cue's weight is the square of how far the examples stand above good parts in it, on average. Each example is
compared only with the others for this, so a cue earns its weight by what it would have caught.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from wiperqc.detectors.default import constants
from wiperqc.detectors.default.fusion import score_scale
from wiperqc.detectors.default.hidden_faults import credibility
from wiperqc.detectors.default.plans import ViewPlan
from wiperqc.detectors.sample import Sample
from wiperqc.scoring.cues import Cues, Reading, example_cues, raw_cues
from wiperqc.scoring.fusion import Fusion, soft_maximum
from wiperqc.scoring.lessons import Lesson, Lessons
from wiperqc.scoring.view import View


@dataclass(frozen=True)
class Evidence:
    """What the untaught detector says of the training rows, each held out.

    Attributes
    ----------
    sample : Sample
    views : list of View
    readings : list of Reading
    scores : ndarray of shape (rows,)
    cues : ndarray of shape (rows, cues)
    worth : ndarray of shape (cues,)
        See `Cues.worth`.
    good : ndarray of shape (rows,)
        The weight of each row that stands for good parts, and 0 for the others.
    """

    sample: Sample
    views: Sequence[View]
    readings: Sequence[Reading]
    scores: np.ndarray
    cues: np.ndarray
    worth: np.ndarray
    good: np.ndarray


def fit_cues(
    deviations: np.ndarray, readings: Sequence[Reading], plans: Sequence[ViewPlan], good: np.ndarray, sample: Sample
) -> tuple[Cues, np.ndarray]:
    """Scale the cues by the rows with the weights `good`. Also gives the training rows' own cues."""
    spreads, surprises, shapes = [], [], [plan.shapes for plan in plans]
    others = np.maximum(good.sum() - np.bincount(sample.parts, good)[sample.parts], 1)[:, None]
    for reading in readings:
        by_part = np.zeros((sample.parts.max() + 1, reading.surprises.shape[1]))
        np.add.at(by_part, sample.parts, good[:, None] * np.square(reading.surprises))
        total = by_part.sum(axis=0) * (1 + 1e-6) + 1e-30
        spreads.append(np.sqrt(total / good.sum()))
        surprises.append(reading.surprises / np.sqrt((total - by_part[sample.parts]) / others))
    raw = raw_cues(deviations, surprises, shapes)
    cues = Cues(spreads, shapes, *_moments(raw, good))
    return cues, (raw - cues.centers) / cues.spreads


def fit_lessons(evidence: Evidence) -> tuple[Lessons, np.ndarray]:
    """The lessons of a sample with labelled faults, and each row's score from those that its part did not give."""
    sample, good = evidence.sample, evidence.good
    names = np.full(len(sample), "") if sample.faults is None else sample.faults
    taught = [_fit_lesson(evidence, sample.faulty & (names == name)) for name in np.unique(names[sample.faulty])]
    lessons = [lesson for lesson, _ in taught]
    scores = np.column_stack([evidence.scores, *(scores for _, scores in taught)])
    centers, spreads = np.stack([score_scale(column, good, sample) for column in scores.T], axis=2)
    deviations = (scores - centers[sample.groups]) / spreads[sample.groups]

    heard = sample.weights(sample.faulty)[:, None] * credibility(np.maximum(deviations[:, 1:], deviations[:, :1]))
    counts = np.vecdot(heard[sample.faulty].T, [lesson.examples for lesson in lessons]) + 1e-9
    odds = constants.LESSON_ODDS * counts / (counts.sum() + constants.PRIOR_PARTS)
    offsets = np.r_[0, np.log(odds)] / constants.LESSON_SHARPNESS
    fused = soft_maximum(deviations + offsets, constants.LESSON_SHARPNESS)[0]
    scale = score_scale(fused, good, sample)
    fusion = Fusion(centers, spreads, np.ones(len(offsets)), offsets, constants.LESSON_SHARPNESS, *scale)
    result = Lessons(sample.rows[sample.faulty].astype(np.float32), sample.groups[sample.faulty], lessons, fusion)
    return result, fusion.fuse(deviations, sample.groups)[0]


def _fit_lesson(evidence: Evidence, own: np.ndarray) -> tuple[Lesson, np.ndarray]:
    """The lesson of the faults that the mask `own` marks, and each row's held-out score in it."""
    sample, good, examples = evidence.sample, evidence.good, own[evidence.sample.faulty]
    shown = examples & (sample.parts[:, None] != sample.parts[sample.faulty])
    alone = ~shown.any(axis=1)
    by_examples = example_cues(evidence.views, evidence.readings, shown)
    centers, spreads = _moments(by_examples, good * ~alone)
    by_examples = (by_examples - centers) / spreads
    # With no other example to compare it with, a fault is expected where its views deviate.
    by_examples[alone] = np.tile(evidence.cues[alone, : len(evidence.views)], 2)
    cues = np.hstack([evidence.cues, by_examples])

    worth = np.r_[evidence.worth, np.ones(by_examples.shape[1])]
    # A gross example is caught anyway, and would drown out the faint ones of another kind that share its lesson.
    needs = np.square(constants.SUSPECT / evidence.scores.clip(min=constants.SUSPECT))
    leads = (sample.weights(own) * needs)[:, None] * worth * cues.clip(-constants.CLEAR_CUE, constants.CLEAR_CUE)
    weights = _weights(leads.sum(axis=0), cues, good)
    scores = cues @ weights
    for takes in _takes(sample, own):
        scores[takes] = cues[takes] @ _weights(leads[~takes].sum(axis=0), cues, good)
    scores[own & alone] = 0
    return Lesson(examples, weights, centers, spreads), scores


def _weights(leads: np.ndarray, cues: np.ndarray, good: np.ndarray) -> np.ndarray:
    """From the examples' `leads` over good parts. They are scaled so that good parts' sums have a spread of 1."""
    weights = np.square(leads.clip(min=1e-6))
    return weights / _moments(cues @ weights, good)[1]


def _takes(sample: Sample, among: np.ndarray) -> Iterator[np.ndarray]:
    return (among & (sample.parts == part) for part in np.unique(sample.parts[among]))


def _moments(values: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The weighted mean and standard deviation of each column."""
    shares = weights / weights.sum()
    mean = shares @ values
    return mean, np.sqrt(shares @ np.square(values - mean) + 1e-12)
