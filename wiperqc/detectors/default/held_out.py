"""Train one view, and read every training row in it as if that row had not been there.

Held-out readings have a closed form only for a view that is untrained, and for the rows themselves. So what training
changes in a reading, and what halving the recording does, is measured on folds and added to them.
"""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass

import numpy as np
import torch

from wiperqc.detectors.default.view_training import Schedule, train_views
from wiperqc.detectors.default.views import FittedView
from wiperqc.detectors.sample import Sample
from wiperqc.scoring.cues import Reading, read_view
from wiperqc.scoring.view import View


@dataclass(frozen=True)
class TrainedView:
    """A view with its held-out readings of the training rows and of their halves, and its losses by epoch."""

    view: View
    reading: Reading
    half_reading: Reading
    losses: np.ndarray


def train_held_out(
    sample: Sample,
    trusted: np.ndarray,
    folds: np.ndarray,
    fit: Callable[[np.ndarray], FittedView],
    schedule: Schedule,
    generator: torch.Generator,
) -> TrainedView:
    """`fit` makes the untrained view from a mask of rows, such as `trusted`. `folds` has each row's fold."""
    whole = fit(trusted)
    reading = whole.reading()
    half_reading = deepcopy(reading)
    is_needed = schedule.epochs > 0 or sample.halves is not None
    held_out = [folds == fold for fold in range(folds.max() + 1) if is_needed]
    held_out = [held for held in held_out if len(np.unique(sample.parts[trusted & ~held])) > 1]
    untrained = [fit(trusted & ~held).view for held in held_out]
    pushed = [*(sample.faulty & ~held for held in held_out), sample.faulty]
    (*trained, view), losses = train_views([*untrained, whole.view], pushed, sample, schedule, generator)

    def read(view: View, rows: np.ndarray, held: np.ndarray) -> Reading:
        found = view.assess(rows[held], sample.groups[held])
        examples = view.encoder.whiten(sample.rows[sample.faulty], sample.groups[sample.faulty])
        return read_view(view, found.scores, found.whitened, examples)

    for held, before, after in zip(held_out, untrained, trained, strict=True):
        base = read(before, sample.rows, held)
        _add_change(reading, held, base, read(after, sample.rows, held))
        if sample.halves is not None:
            _add_change(half_reading, held, base, read(after, sample.halves, held))
    return TrainedView(view, reading, half_reading, losses)


def _add_change(reading: Reading, rows: np.ndarray, before: Reading, after: Reading) -> None:
    for values, old, new in zip(*(vars(each).values() for each in (reading, before, after)), strict=True):
        values[rows] += new - old
    reading.squares.clip(min=0, out=reading.squares)
