"""Learn to tell the labelled faults apart: a discriminant analysis, regularised for a few examples of each."""

import numpy as np

from wiperqc.detectors.default.constants import PRIOR_PARTS
from wiperqc.detectors.sample import FOLDS, Sample, group_means
from wiperqc.scoring.known_faults import KnownFaults, Metric, Traits, unit_rows

_SHRINKAGE = 0.3
_MOST_GOOD_ROWS, _MOST_AXES = 200, 60
_RADIUS_DEVIATIONS = 1.8  # Of the examples' held-out distances. One in twenty to one in ten parts lies further out.
_USUAL_SPREAD = 0.1
_NARROWEST_RADIUS, _WIDEST_RADIUS = 0.45, 1.3  # Cosines of 0.9 and 0.15.
_LONE_RADIUS = 0.63  # A cosine of 0.8, for a single example, which has no spread to go by.


def fit_known_faults(sample: Sample, cues: np.ndarray, good: np.ndarray) -> KnownFaults | None:
    """From the references, their held-out `cues` and the mask of the `good` ones. None if no fault is labelled."""
    if not len(examples := np.flatnonzero(sample.faulty)):
        return None
    origins = group_means(sample.rows[good], sample.groups[good], sample.group_count)
    spreads = np.hypot((sample.rows[good] - origins[sample.groups[good]]).std(axis=0), sample.resolution)
    traits = Traits(origins, spreads)
    own, usual = (
        traits.of(sample.rows[which], sample.groups[which], cues[which])
        for which in (examples, np.flatnonzero(good)[:: good.sum() // _MOST_GOOD_ROWS + 1])
    )
    assert sample.faults is not None
    parts = sample.parts[examples]
    keys = [
        f"name {name}" if name else f"part {part}" for name, part in zip(sample.faults[examples], parts, strict=True)
    ]
    kinds = np.unique(keys, return_inverse=True)[1]
    metric = _fit_metric(own, kinds, usual)
    directions = metric.directions(own).astype(np.float32)
    radii = _radii(own, kinds, parts, usual)
    return KnownFaults(traits, metric, examples, kinds, directions, _centers(directions, kinds), radii)


def _fit_metric(examples: np.ndarray, kinds: np.ndarray, usual: np.ndarray) -> Metric:
    """Half of the scatter to discount is that of good parts, and half that within the kinds."""
    kinds = np.unique(kinds, return_inverse=True)[1]
    means = group_means(examples, kinds, int(kinds.max()) + 1)
    freedom = len(examples) - len(means)
    within = (examples - means[kinds]) / np.sqrt(max(freedom, 1))
    scatter = np.vstack([(usual - usual.mean(axis=0)) / np.sqrt(len(usual)), within])
    variances = np.square(scatter).sum(axis=0) + 1e-3
    # Fisher's ratio, with good parts as one more kind: most traits say nothing about which fault it is.
    ratios = np.vstack([means, np.zeros(means.shape[1])]).var(axis=0) / variances
    weights = np.sqrt(ratios / variances)
    _, lengths, axes = np.linalg.svd(scatter * weights, full_matrices=False)
    floor = _SHRINKAGE * ratios.mean() + 1e-12
    discounts = 1 - np.sqrt(floor / (floor + (1 - _SHRINKAGE) * np.square(lengths[:_MOST_AXES])))
    return Metric(weights, axes[:_MOST_AXES].astype(np.float32), discounts)


def _centers(directions: np.ndarray, kinds: np.ndarray) -> np.ndarray:
    return unit_rows(group_means(directions, kinds, kinds.max() + 1)).astype(np.float32)


def _radii(examples: np.ndarray, kinds: np.ndarray, parts: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """From each example's distance to its own kind, in a metric and from a centre that its part had no say in."""
    folds = np.unique(kinds * (parts.max() + 1) + parts, return_inverse=True)[1] % FOLDS
    distances = np.full(len(examples), np.nan)
    for rest in (folds != fold for fold in np.unique(folds)):
        if len(held := np.flatnonzero(~rest & np.isin(kinds, kinds[rest]))):
            directions = _fit_metric(examples[rest], kinds[rest], usual).directions(examples)
            centers = _centers(directions[rest], kinds[rest])
            distances[held] = np.linalg.norm(directions[held] - centers[kinds[held]], axis=1)
    if not (measured := ~np.isnan(distances)).any():
        return np.full(kinds.max() + 1, _LONE_RADIUS)
    distances, own = distances[measured], kinds[measured]
    counts, sums = (np.bincount(own, each, kinds.max() + 1) for each in (None, distances))
    means = (sums + PRIOR_PARTS * distances.mean()) / (counts + PRIOR_PARTS)
    squares = np.square(distances - means[own]).sum() + PRIOR_PARTS * _USUAL_SPREAD**2
    radii = means + _RADIUS_DEVIATIONS * np.sqrt(squares / (len(own) + PRIOR_PARTS))
    return np.where(counts > 0, radii.clip(_NARROWEST_RADIUS, _WIDEST_RADIUS), _LONE_RADIUS)
