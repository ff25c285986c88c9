from dataclasses import replace

import numpy as np
import pandas as pd

import wiperqc
from wiperqc.training.labelling import most_informative


def with_references(model, **changes):
    return replace(model, references=replace(model.references, **changes))


def unlabeled(model):
    return np.flatnonzero(np.array(model.references.labels) == "unlabeled")


def test_each_unlabeled_recording_is_offered_once_and_no_other(model):
    assert sorted(most_informative(model, 1000)) == unlabeled(model).tolist()
    assert len(most_informative(model, 4)) == 4 and most_informative(model, 0) == []
    assert most_informative(with_references(model, labels=["normal"] * len(model.references.files)), 4) == []


def test_a_score_at_the_threshold_comes_before_a_clear_suspect_and_that_before_a_clear_pass(model):
    scores, (suspect, borderline) = np.full(len(model.references.files), model.threshold - 50), unlabeled(model)[3:5]
    scores[[suspect, borderline]] = model.threshold + 50, model.threshold
    assert most_informative(with_references(model, scores=scores), 2) == [borderline, suspect]


def test_a_copy_of_one_already_offered_waits(model):
    first, copy, other = unlabeled(model)[:3]
    scores = np.full(len(model.references.files), model.threshold - 50)
    scores[[first, copy, other]] = model.threshold - np.array([0, 0.01, 0.5])
    measures = {name: values.copy() for name, values in model.references.measures.items()}
    for values in measures.values():
        values[copy] = values[first]
    assert most_informative(with_references(model, scores=scores, measures=measures), 2) == [first, other]


def test_a_tables_odd_row_is_offered():
    values = np.random.default_rng(0).normal(size=(60, 4))
    values[50] += 9
    table = pd.DataFrame(values, columns=list("abcd")).assign(label=["normal"] * 20 + ["unlabeled"] * 40)
    assert 50 in most_informative(wiperqc.train(table), 10)
