import numpy as np
import pytest
import torch

from wiperqc.detectors import DROCC
from wiperqc.detectors.baselines.drocc import hardest_perturbations
from wiperqc.detectors.descent import seeded_generator


def perturb(logit, radius, steps):
    return hardest_perturbations(logit, torch.zeros(200, 3), radius, steps, 0.5, seeded_generator(0))


@pytest.mark.parametrize("steps", [0, 10])
@pytest.mark.parametrize("radius", [0.1, 1.0, 10.0])
@pytest.mark.parametrize("pull", [1, -1], ids=["inward", "outward"])
def test_perturbations_stay_in_their_shell(pull, radius, steps):
    lengths = perturb(lambda x: pull * (x**2).sum(1), radius, steps).norm(dim=1) / radius
    assert lengths.min() >= 1 - 1e-5
    assert lengths.max() <= 2 + 1e-5


def test_perturbations_go_where_rows_look_most_normal():
    assert perturb(lambda x: x[:, 0], radius=1, steps=10)[:, 0].mean() < -1.5


def test_rows_off_the_normal_manifold_score_higher_on_both_sides():
    along = np.linspace(-1, 1, 100)
    line = np.column_stack([along, along])
    detector = DROCC(epochs=60, learning_rate=5e-3).fit(line)
    for side in ([0.3, -0.3], [-0.3, 0.3]):
        assert (detector.predict(line[20:80] + side) == -1).all()
