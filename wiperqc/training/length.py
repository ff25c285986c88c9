"""Fit a detector to recordings of any lengths, and measure what length does to its scores."""

from dataclasses import replace

import numpy as np

from wiperqc.dataset.columns import Dataset
from wiperqc.detectors.base import Detector
from wiperqc.detectors.cross_fit import CrossFit
from wiperqc.detectors.sample import Sample
from wiperqc.scoring.length import LengthAllowance

_HIGH_QUANTILES = np.linspace(0.8, 0.96, 5)  # Where thresholds lie.
_INDEPENDENCE = 0.6  # The windows are of one part, so they are not as many separate chances of a high score.
_MOST_ROWS = 5000  # For the bias.


def fit_with_lengths(detector: Detector, data: Dataset, sample: Sample, seed: int) -> tuple[CrossFit, LengthAllowance]:
    """`Detector.cross_fit` on the sample of a dataset of recordings. Its scores are those that inspection gives."""
    assert data.halves is not None
    seconds, width = data.measures["duration_s"], data.halves.shape[1]
    bias, some = np.zeros(len(data.columns), np.float32), slice(None, None, len(data) // _MOST_ROWS + 1)
    bias[:width] = np.nan_to_num(np.median(data.halves[some] - sample.rows[some, :width], axis=0))
    length = LengthAllowance(float(np.median(seconds[~sample.faulty])), bias)

    halves = sample.rows.copy()
    np.subtract(data.halves, bias[:width], out=halves[:, :width], where=~np.isnan(data.halves))
    rows, halves = (length.unbiased(each, seconds) for each in (sample.rows, halves))
    fit = detector.cross_fit(replace(sample, rows=rows, halves=halves), seed)

    assert fit.half_scores is not None
    good = ~sample.faulty & ~fit.suspect
    whole, half = (np.quantile(scores[good], _HIGH_QUANTILES).mean() for scores in (fit.scores, fit.half_scores))
    per_log_windows = _INDEPENDENCE * fit.calibration(data.calibrates_as).tail_slope
    length = replace(length, half_shift=float(max(half - whole, 0)), shift_per_log_windows=per_log_windows)
    return replace(fit, scores=length.recording_scores(fit.scores[:, None], seconds)), length
