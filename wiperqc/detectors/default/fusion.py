"""Put the views' held-out scores on one scale, and learn which views show this product's faults."""

import numpy as np

from wiperqc.detectors.sample import Sample
from wiperqc.scoring.scorer import SHARPNESS, Fusion

_OUTLYING = 2.5
_USUAL_SPREAD, _USUAL_SPREAD_ROWS = 0.35, 3
_FAULT_DEVIATIONS = 3.0


def bulk(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and deviation of each column, without its high outliers."""
    low, high = np.quantile(values, (0.3, 0.8), axis=0)
    spread = (high - low) / 1.37  # These two are that far apart in a normal distribution.
    center = low + 0.52 * spread
    for _ in range(3):
        usual = values <= center + _OUTLYING * spread
        center, count = values.mean(axis=0, where=usual), usual.sum(axis=0)
        squares = np.square(values - center).sum(axis=0, where=usual)
        spread = 1.03 * np.sqrt((squares + _USUAL_SPREAD_ROWS * _USUAL_SPREAD**2) / (count - 1 + _USUAL_SPREAD_ROWS))
    return center, spread


def fit_fusion(view_scores: np.ndarray, sample: Sample, candidates: np.ndarray, leads: np.ndarray) -> Fusion:
    """`view_scores` is (rows, views). `candidates` marks the rows that are mostly good."""
    centers = np.tile(bulk(view_scores[candidates])[0], (sample.group_count, 1))
    for group in range(sample.group_count if sample.group_count > 1 else 0):
        if len(own := view_scores[candidates & (sample.groups == group)]):
            centers[group] += (np.median(own, axis=0) - centers[group]) * len(own) / (len(own) + 1)
    residuals = view_scores - centers[sample.groups]
    shift, spreads = bulk(residuals[candidates])
    deviations = (residuals - shift) / spreads
    weights = _faults_by_view(deviations[~sample.normal], sample.faulty[~sample.normal]) * np.exp(SHARPNESS * leads)
    return Fusion(centers + shift, spreads, np.log(weights / weights.mean()) / SHARPNESS)


def _faults_by_view(deviations: np.ndarray, faulty: np.ndarray) -> np.ndarray:
    """Fit by EM a mixture in which a row is good, or stands out in one view. Labelled faults cannot be good.

    Returns how many faults each view shows, with a prior that keeps every view in play for those not yet seen.
    """
    count, views = deviations.shape
    odds = np.exp((_FAULT_DEVIATIONS * deviations - _FAULT_DEVIATIONS**2 / 2).clip(-30, 30))
    shares, found = np.full(views, 0.1 / views), np.zeros(views)
    for _ in range(10):
        by_view = shares * odds
        found = (by_view / (np.where(faulty, 0, 1 - shares.sum()) + by_view.sum(axis=1))[:, None]).sum(axis=0)
        found += max(0.3, 0.25 * found.mean())
        shares = found / (count + found.sum() + 10)
    return found
