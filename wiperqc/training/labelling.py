"""Which unlabelled recordings an expert's time is best spent on."""

import numpy as np

from wiperqc.labels import UNLABELED
from wiperqc.model.contents import Model


def worth_labelling(model: Model) -> list[int]:
    """The positions of the model's unlabelled references, highest score first.

    A fault teaches far more than one more good part, and a good part that scores high is a variant to be learned.
    """
    references = model.references
    unlabeled = np.flatnonzero(np.array(references.labels) == UNLABELED)
    return unlabeled[np.argsort(-references.scores[unlabeled], kind="stable")].tolist()
