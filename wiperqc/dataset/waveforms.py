"""Tell a waveform that was exported as text from a table of parts."""

import numpy as np

from wiperqc.audio.instruments import WAVEFORM_ADVICE
from wiperqc.dataset.columns import Dataset
from wiperqc.errors import WiperQCError

_FEWEST_SAMPLES = 2000
_LONGEST_STEP_S = 1e-3


def refuse_waveform(data: Dataset) -> None:
    """Raise if the rows of an unlabelled table are the samples of one signal.

    That shows in a column of times with one short step, or in columns that all swing around zero.
    """
    if data.settings or data.has_labels or len(data) < _FEWEST_SAMPLES:
        return
    values = data.values[: 10 * _FEWEST_SAMPLES]
    steps = np.diff(values, axis=0)
    has_clock = ((steps > 0) & (steps < _LONGEST_STEP_S)).all(axis=0).any()
    centred = np.abs(values.mean(axis=0)) < 0.1 * values.std(axis=0)
    # Parts are independent of each other. Each sample of a sound is like the one before.
    smooth = steps.var(axis=0) < 1.6 * values.var(axis=0)
    if has_clock or (centred & smooth).all():
        raise WiperQCError(f"{data.origin}: its rows are the samples of one signal, and no parts. {WAVEFORM_ADVICE}")
