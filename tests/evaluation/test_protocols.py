from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from wiperqc import WiperQCError
from wiperqc.dataset.columns import to_dataset
from wiperqc.evaluation import SemiSupervised, Unsupervised
from wiperqc.evaluation.protocols import number_units


def parts_of(frame, seed=0, **shares):
    data = to_dataset(frame, "rows.csv")
    split = SemiSupervised(**shares).split(data, number_units(data), seed)
    return {name: frame.iloc[rows] for name, rows in vars(split).items()}


def test_the_parts_have_the_shares_asked_for(frame):
    parts = parts_of(frame, label_rate=0.25, contamination=0.25)
    assert {name: part.label.value_counts().to_dict() for name, part in parts.items()} == {
        "labeled": {"normal": 30},
        "unlabeled": {"normal": 90, "faulty": 30},
        "validation": {"normal": 40, "faulty": 20},
        "test": {"normal": 40, "faulty": 20},
    }


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("takes", [np.arange(300) // 5, np.arange(300) % 60], ids=["pure", "good and faulty takes"])
def test_no_unit_is_in_two_parts(frame, takes, seed):
    parts = parts_of(frame.assign(unit=takes), seed)
    assert not any(set(one.unit) & set(other.unit) for one, other in combinations(parts.values(), 2))
    assert set(parts["labeled"].label) == {"normal"}


@pytest.mark.parametrize("most_compared", [100, 1000])
def test_no_row_has_a_copy_in_another_part(frame, monkeypatch, most_compared):
    monkeypatch.setattr("wiperqc.detectors.sample._MOST_COMPARED", most_compared)
    parts = parts_of(pd.concat([frame, frame], ignore_index=True))
    assert not any(set(one.a) & set(other.a) for one, other in combinations(parts.values(), 2))


@pytest.mark.parametrize("seed", range(5))
def test_every_group_has_its_share_of_the_labels_and_the_test(frame, seed):
    parts = parts_of(frame.assign(group=list("wxyz") * 75), seed)
    assert parts["labeled"].group.value_counts().tolist() == [3] * 4
    assert parts["test"].group.value_counts().tolist() == [15] * 4


def test_a_low_label_rate_still_labels_a_part_of_each_group(frame):
    parts = parts_of(frame.assign(group=list("vwxyz") * 60), label_rate=0.01)
    assert sorted(parts["labeled"].group) == list("vwxyz")


def test_the_test_part_follows_the_seed_and_not_the_label_rate(frame):
    first, same_seed, other_seed = parts_of(frame), parts_of(frame, label_rate=0.5), parts_of(frame, 1)
    assert first["test"].equals(same_seed["test"])
    assert not first["test"].equals(other_seed["test"])


def test_rows_of_unknown_truth_only_join_the_pool(frame):
    frame.loc[:49, "label"] = ""
    unknown = {name: sum(part.label == "") for name, part in parts_of(frame).items()}
    assert unknown == {"labeled": 0, "unlabeled": 50, "validation": 0, "test": 0}


def test_training_never_sees_the_truth_about_the_pool(data):
    units = number_units(data)
    semi, unsupervised = (each.split(data, units, 0).training(data) for each in (SemiSupervised(), Unsupervised()))
    assert pd.Series(semi.labels).value_counts().to_dict() == {"unlabeled": 120, "normal": 12}
    assert unsupervised.labels.tolist() == ["unlabeled"] * 300


@pytest.mark.parametrize(("good", "faulty"), [(4, 2), (50, 1)])
def test_too_few_parts_are_refused(frame, good, faulty):
    with pytest.raises(WiperQCError, match="at least 5 good and 2 faulty"):
        parts_of(frame[200 - good : 200 + faulty])
    assert len(parts_of(frame[195:202])["labeled"]) == 3


@pytest.mark.parametrize("shares", [{"label_rate": 10}, {"contamination": 1}, {"test_share": 0.5}, {"label_rate": "x"}])
def test_a_share_out_of_range_is_refused(shares):
    with pytest.raises(WiperQCError, match="must be a number"):
        SemiSupervised(**shares)
