"""Which unlabelled recordings an expert's time is best spent on."""

import numpy as np

from wiperqc.labels import UNLABELED
from wiperqc.model.contents import Model

_CANDIDATES_PER_PICK = 10
_WORTH_OF_A_CLEAR_SUSPECT = 0.5  # It is either a first example of a fault, or a good variant that is not trusted.


def most_informative(model: Model, count: int) -> list[int]:
    """Positions among the model's references, most informative first.

    A label tells most where the score is near the threshold, and little for a recording like one already picked.
    """
    references = model.references
    margins = (references.scores - model.threshold) / (model.calibration.good_scores.std() or 1)
    worth = np.maximum(1 / (1 + margins**2), _WORTH_OF_A_CLEAR_SUSPECT * (margins > 0))
    unlabeled = np.flatnonzero(np.array(references.labels) == UNLABELED)
    candidates = unlabeled[np.argsort(-worth[unlabeled], kind="stable")][: _CANDIDATES_PER_PICK * max(count, 0)]
    if not len(candidates):
        return []
    places, worth = _places(model)[candidates], worth[candidates]
    usual_gap = np.square(places - np.median(places, axis=0)).sum(axis=1)
    reach = np.median(usual_gap) or 1
    novelty, picked = np.ones(len(candidates)), list[int]()
    for _ in range(min(count, len(candidates))):
        picked.append(best := int(np.argmax(worth * novelty)))
        novelty = np.minimum(novelty, 1 - np.exp(-np.square(places - places[best]).sum(axis=1) / reach))
        novelty[best] = -1
    return candidates[picked].tolist()


def _places(model: Model) -> np.ndarray:
    """Coordinates for each reference, in which like ones are close."""
    if model.acoustics:
        return np.hstack(
            [model.references.measures[name] for name in ("lasting_db", "stroke_ceiling_db", "ceiling_db")]
        )
    # A table's model keeps the latents of trusted rows alone, so the others are told apart by their scores.
    graph, scores = model.scorer.views[0].graph, model.references.scores
    places = np.zeros((len(scores), graph.latents.shape[1]))
    places[graph.members] = graph.latents / graph.sigma
    return np.column_stack([places, scores / (model.calibration.good_scores.std() or 1)])
