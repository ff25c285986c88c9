"""Find rare variants of good part where no group names them, so that they are not flagged for being rare."""

import numpy as np

from wiperqc.detectors.sample import MANY_COLUMNS, Sample, linked_sets
from wiperqc.scoring.view import nearest_in_group

_NEAREST_LABELS = 5
_MOST_VARIANTS = 5
_GAP = 2.2  # Between squared distances.
_LARGEST_SHARE = 0.15  # A larger variant is no outlier among the others, and gains from sharing their statistics.


def rare_variants(far: np.ndarray, latents: np.ndarray, sample: Sample) -> np.ndarray:
    """Each row's rare variant, from 1, or 0. A row has the variant of its nearest labelled normal.

    One odd labelled normal is probably a slip. Two that stand apart and resemble each other are a variant of good part.
    A label stands apart if it is `far` by its score, or if a gap lies between its few nearest labels and all others.
    """
    if sample.group_count > 1 or latents.shape[1] < MANY_COLUMNS:
        return np.zeros(len(sample), np.intp)
    normal, groups, units = sample.normal, sample.groups, sample.units
    found = nearest_in_group(latents, groups, latents[normal], groups[normal], _NEAREST_LABELS, (units, units[normal]))
    labels, squares = np.flatnonzero(normal)[found.indices], np.square(found.distances[:, : normal.sum() // 3])
    voucher, usual = labels[:, 0], np.median(found.distances[normal, 0]) ** 2
    gaps = np.isfinite(squares[:, 1:]) & (squares[:, 1:] > _GAP * np.maximum(squares[:, :-1], usual))
    apart = normal & (far | gaps.any(axis=1))
    founders = apart & apart[voucher]
    founders &= founders[voucher] & (units != units[voucher])

    members = np.flatnonzero(np.where(normal, founders, founders[voucher]))
    before_gap = np.nonzero(founders[:, None] & (gaps[:, ::-1].cumsum(axis=1)[:, ::-1] > 0))
    sets = linked_sets([(members, voucher[members]), (before_gap[0], labels[before_gap])], len(sample))
    sizes = np.bincount(sets)
    is_rare = (sizes > 1) & (sizes <= max(_LARGEST_SHARE * len(sample), 3))
    is_rare[np.argsort(-sizes * is_rare, kind="stable")[_MOST_VARIANTS:]] = False
    return (is_rare.cumsum() * is_rare)[sets]
