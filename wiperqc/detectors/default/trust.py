"""Which pool rows may stand for good parts. Trust starts at the labelled normals, never at the majority."""

from collections.abc import Sequence

import numpy as np

from wiperqc.detectors.default.views import ViewPlan, fit_encoder
from wiperqc.detectors.sample import Sample, group_means
from wiperqc.scoring.view import nearest_in_group

_SHRINKAGE = 0.7  # Strong, because these rows are measured in a metric that they helped to fit.

# How far beyond the labelled normals a row must be to count toward a faction, and to be rejected with it.
_REACH, _BEYOND = 3.0, 2.0  # Times their own squared distances.
_LOUDER, _REJECTED_LOUDER = 2.5, 1.7  # Deviations of their level.
_SMALLEST_DEVIATION_DB = 1.3
_SMALLEST_FACTION, _LOUDER_FACTION, _MOST_FAULTS = 3 / 8, 0.2, 0.5  # Shares of the pool.
_CHANCE, _CHANCE_IF_LOUDER = 0.005, 0.06
_RISKED_FALSE_ALARMS = 0.03


def whitened(sample: Sample, plan: ViewPlan) -> np.ndarray:
    """All rows in the view's whitened space, fitted to those that are not labelled faulty."""
    return fit_encoder(sample[~sample.faulty], plan, _SHRINKAGE)(sample.rows, sample.groups)


def reach(latents: np.ndarray, sample: Sample) -> np.ndarray:
    """Each row's squared distance from the labelled normals, over a high one among themselves.

    Hidden faults are near each other, so density cannot expose them, and a path through the pool leaks into them.
    The distance is to the nearest label of another unit or to the labels' mean, whichever tells more against the row.
    """
    normal, groups, ids = sample.normal, sample.groups, (sample.units, sample.units[sample.normal])
    to_nearest = nearest_in_group(latents, groups, latents[normal], groups[normal], 1, ids).distances[:, 0]
    to_mean = np.linalg.norm(latents - group_means(latents[normal], groups[normal], sample.group_count)[groups], axis=1)
    # A label draws its group's mean toward itself.
    labels_in_group = np.bincount(groups[normal])[groups[normal]]
    to_mean[normal] *= labels_in_group / np.maximum(labels_in_group - 1, 1)
    squares = np.square([to_nearest, to_mean])
    return np.max(squares / (np.quantile(squares[:, normal], 0.9, axis=1, keepdims=True) + 1e-12), axis=0)


def lowest_share(scores: np.ndarray, share: float, among: np.ndarray, sample: Sample) -> np.ndarray:
    """Mark that share of the rows `among` with the lowest scores, in each group apart."""
    chosen = np.zeros(len(scores), bool)
    for group in np.unique(sample.groups[among]):
        members = among & (sample.groups == group)
        chosen |= members & (scores <= np.quantile(scores[members], share, method="higher"))
    return chosen


def doubted(reaches: np.ndarray, sample: Sample) -> np.ndarray:
    """Mark the pool rows beyond the labelled normals, unless they could well be good parts that no label fell on.

    These may still prove good. But they must not show what good scores look like, or faults would widen the spread.
    """
    pool = _vouchable(sample)
    beyond = pool & (reaches.max(axis=1) > _BEYOND)
    share = min(beyond.sum() / max(pool.sum(), 1), _MOST_FAULTS)
    return beyond & (share * _chance_to_miss(share, sample) < _RISKED_FALSE_ALARMS)


def _vouchable(sample: Sample) -> np.ndarray:
    return sample.pool & np.isin(sample.groups, sample.groups[sample.normal])


def _chance_to_miss(share: float, sample: Sample) -> float:
    """The probability that no labelled normal belongs to a variant which makes up this share of the good parts."""
    return (1 - min(share, _MOST_FAULTS)) ** len(np.unique(sample.units[sample.normal]))


def unvouched(reaches: np.ndarray, sample: Sample, plans: Sequence[ViewPlan]) -> np.ndarray:
    """Mark a large faction of the pool that lies beyond all labelled normals.

    A few labels can miss a second variant of good part, so a faction counts only if they would rarely have missed so
    large a share. One that is louder where faults are loud, with none as much quieter, counts on less analysis.
    """
    rejected, normal, pool = np.zeros(len(sample), bool), sample.normal, _vouchable(sample)
    if len(np.unique(sample.units[normal])) < 3 or pool.sum() < 8:
        return rejected

    def louder_faction(columns: list[int]) -> tuple[np.ndarray, float]:
        """Each row's largest deviation above the labelled normals, and the pool's louder share less its quieter one."""
        levels = sample.rows[:, columns]
        offsets = levels - group_means(levels[normal], sample.groups[normal], sample.group_count)[sample.groups]
        deviations = offsets / np.maximum(offsets[normal].std(axis=0, ddof=1), _SMALLEST_DEVIATION_DB)
        louder, quieter = deviations.max(axis=1), -deviations.min(axis=1)
        return louder, np.mean(louder[pool] > _LOUDER) - np.mean(quieter[pool] > _LOUDER)

    farthest = reaches.max(axis=1)
    share = np.mean(farthest[pool] > _REACH)
    is_louder = any(louder_faction(plan.columns)[1] > _LOUDER_FACTION for plan in plans if plan.levels)
    if share > _SMALLEST_FACTION and _chance_to_miss(share, sample) < (_CHANCE_IF_LOUDER if is_louder else _CHANCE):
        rejected |= farthest > _BEYOND
    # Reversal noise grows by degrees, so it leaves no gap for distances to find.
    for louder, share in (louder_faction(plan.rise[:1]) for plan in plans if plan.rise and plan.lead):
        if share > _LOUDER_FACTION:
            rejected |= louder > _REJECTED_LOUDER
    return rejected & pool
