"""Which rows look faulty, although they are not labelled so.

A mild fault scores under any fixed cut, stays among the rows that set the threshold, and raises that to its own score.
Labelled faults show where such scores lie. So the pool's scores are fitted as a mixture of two Student distributions,
by expectation and maximisation. The labelled normals hold one in place, and the labelled faults the other.
"""

from dataclasses import dataclass, replace

import numpy as np

from wiperqc.detectors.default import constants
from wiperqc.detectors.sample import Sample

_ROUNDS = 30


def suspects(scores: np.ndarray, sample: Sample) -> np.ndarray:
    """Mark the normal and unlabelled rows whose held-out `scores` look like a fault's."""
    odd = ~sample.faulty & (scores > constants.SUSPECT)
    if not has_credible_faults(scores, sample):
        return odd
    likely = (fault_chances(scores, sample) > constants.LIKELY_FAULT) | (scores > constants.CLEAR_SUSPECT)
    return np.where(sample.pool, likely, odd)


def credibility(scores: np.ndarray) -> np.ndarray:
    """What a labelled fault with each held-out score counts as: 1 if it stands out clearly, 0 if it may be a slip."""
    return np.square((scores / constants.CLEAR_CUE).clip(0, 1))


def has_credible_faults(scores: np.ndarray, sample: Sample) -> bool:
    """Whether the labelled faults together count as much as one clear one."""
    return bool(sample.weights(sample.faulty) @ credibility(scores) >= 1)


def fault_chances(scores: np.ndarray, sample: Sample) -> np.ndarray:
    """The probability that each row is a fault: 0 or 1 for a labelled one. The sample must have a labelled fault."""
    weights, pool = sample.weights(np.ones(len(sample), bool)), sample.pool
    chances = (sample.faulty | pool & (scores > constants.SUSPECT)).astype(float)
    good, faulty = _Student(0, 1), _Student(float(np.median(scores[sample.faulty])), 1)
    for _ in range(_ROUNDS):
        good = good.refitted(scores, weights * (1 - chances), usual_spread=1)
        faulty = faulty.refitted(scores, weights * chances, usual_spread=good.spread)
        # Any nearer, and the faults' distribution would take over the upper half of the good parts.
        faulty = replace(faulty, center=max(faulty.center, good.center + constants.SUSPECT * good.spread))
        # A small pool is taken to be a tenth faulty, with the say of five parts.
        share = (weights[pool] @ chances[pool] + 0.5) / (weights[pool].sum() + 5)
        # Beyond a centre, a score is no less a fault's, or no less a good part's. So a higher score is never cleared
        # where a lower one is not, even if the labelled faults are wrong and score like good parts.
        as_faulty = share * faulty.density(scores.clip(max=faulty.center))
        as_good = (1 - share) * good.density(scores.clip(min=good.center))
        chances[pool] = (as_faulty / (as_faulty + as_good))[pool]
    return chances


@dataclass(frozen=True)
class _Student:
    center: float
    spread: float

    def density(self, scores: np.ndarray) -> np.ndarray:
        """Up to a constant factor."""
        return self._nearness(scores) ** ((constants.TAIL_FREEDOM + 1) / 2) / self.spread

    def refitted(self, scores: np.ndarray, weights: np.ndarray, usual_spread: float) -> _Student:
        """One step toward the centre and spread that fit the weighted `scores` best."""
        says, prior = weights * self._nearness(scores), constants.PRIOR_PARTS
        center = says @ scores / says.sum()
        squares = says @ np.square(scores - center) + prior * usual_spread**2
        return _Student(center, np.sqrt(squares / (weights.sum() + prior)))

    def _nearness(self, scores: np.ndarray) -> np.ndarray:
        return (constants.TAIL_FREEDOM + 1) / (constants.TAIL_FREEDOM + np.square((scores - self.center) / self.spread))
