from dataclasses import replace

import numpy as np

from wiperqc.training.labelling import worth_labelling


def test_each_unlabeled_recording_is_offered_once_and_the_likeliest_fault_first(model):
    offered, labels = worth_labelling(model), np.array(model.references.labels)
    assert sorted(offered) == np.flatnonzero(labels == "unlabeled").tolist()
    assert (np.diff(model.references.scores[offered]) <= 0).all()
    assert worth_labelling(replace(model, references=replace(model.references, labels=["normal"] * len(labels)))) == []
