import numpy as np
import pytest
from numpy.testing import assert_allclose

from wiperqc.detectors.default.gar_dsvdd import GarDSVDD
from wiperqc.detectors.default.plans import ViewPlan
from wiperqc.detectors.default.views import fit_view
from wiperqc.detectors.sample import Sample, assign_folds, join_copies, representative_rows
from wiperqc.labels import NORMAL, UNLABELED
from wiperqc.scoring.view import Graph, GraphSettings

WIDTH = 24


def draw(rng, count, shift=0.0, width=WIDTH):
    return rng.normal(size=(count, width)) + shift


def sample_of(rows, labels, groups=None):
    groups = np.zeros(len(rows), np.intp) if groups is None else groups
    return Sample(rows, np.asarray(labels), groups, np.arange(len(rows)), groups.max() + 1)


def test_the_score_on_a_worked_case():
    """Members at 1 and 3 on a line, and a row at 0.5. The far member is 1 past the boundary."""
    settings = GraphSettings(k=2, mu=0.5, gamma=2, sphere_share=0.25, attention=True)
    members = np.array([[1.0], [3.0]])
    graph = Graph(settings, 2.5, 0.0, np.arange(2), members, np.zeros(2, int), np.array([-1.0, 1.0]), np.ones(2))
    row = np.array([[0.5]])
    found, attention = graph.attend(row, np.zeros(1, int))
    affinity = np.exp([-0.04, -1.0])
    softmax = np.exp([-0.04, -1.0 - 2]) / np.exp([-0.04, -1.0 - 2]).sum()
    weights = (affinity + softmax) / (affinity + softmax).sum()
    assert_allclose(attention.weights[0], weights)
    assert_allclose(graph.score(row, found, attention), np.log(0.75 * weights @ [0.25, 6.25] + 0.25 * 0.25))


@pytest.mark.parametrize(
    "change", [{"epochs": 0}, {"lambda_u": 0}, {"lambda_cp": 0}, {"attention": False}, {"sphere_share": 0}]
)
def test_training_and_each_of_its_parts_change_the_scores(task, change):
    whole, without = (GarDSVDD(**each).fit(task.rows, labels=task.labels) for each in ({}, change))
    assert np.abs(whole.anomaly_score(task.good) - without.anomaly_score(task.good)).max() > 1e-3


def test_training_lowers_the_enclosure_loss_without_collapsing(task):
    losses = GarDSVDD().fit_views(sample_of(task.rows, task.labels), [ViewPlan("all", [0, 1, 2, 3])]).losses
    assert 0.2 * losses[0, 0] < losses[-1, 0] < losses[0, 0]


@pytest.mark.parametrize(("normal", "good", "bad"), [(4, 0, 0), (5, 60, 0), (8, 54, 6), (12, 45, 15), (12, 40, 40)])
def test_the_threshold_holds_however_dirty_the_pool(normal, good, bad):
    rates = []
    for rng in map(np.random.default_rng, range(10)):
        rows = np.vstack([draw(rng, normal + good), draw(rng, bad, 2.5)])
        detector = GarDSVDD(epochs=0).fit(rows, labels=[NORMAL] * normal + [UNLABELED] * (good + bad))
        rates.append([np.mean(detector.predict(draw(rng, 200, shift)) == -1) for shift in (0, 2.5)])
    false_alarms, caught = np.mean(rates, axis=0)
    assert false_alarms < 0.09
    assert caught > (0.9 if good else 0.4)


@pytest.mark.parametrize("width", [1, 2])
def test_the_threshold_holds_on_few_columns(width):
    """There, neighbours are much closer among all rows than within a fold's."""
    rng = np.random.default_rng(0)
    detector = GarDSVDD(epochs=0).fit(draw(rng, 1000, width=width))
    assert 0.03 < np.mean(detector.predict(draw(rng, 5000, width=width)) == -1) < 0.075


@pytest.mark.parametrize("labelled", [1, 2, 3])
def test_odd_labelled_normals_vouch_for_no_variant_unless_it_has_a_group(labelled):
    rng = np.random.default_rng(0)
    rows, new = np.vstack([draw(rng, 80), draw(rng, 6, 5)]), draw(rng, 100, 5)
    labels = np.repeat([NORMAL, UNLABELED, NORMAL, UNLABELED], [25, 55, labelled, 6 - labelled])
    flagged = []
    for groups in np.zeros(86, int), np.repeat([0, 1], [80, 6]):
        fit = GarDSVDD(epochs=0).fit_views(sample_of(rows, labels, groups))
        flagged.append(
            np.mean(fit.scorer.score(new, np.full(100, groups[-1])) > fit.calibration(labels).threshold(0.05))
        )
    assert flagged[0] > 0.9 and flagged[1] < 0.2


@pytest.mark.parametrize(("units", "groups"), [(1, 1), (3, 1), (1, 2)])
@pytest.mark.parametrize("width", [4, 60])
def test_the_closed_form_gives_the_scores_of_fitting_without_each_part(units, groups, width):
    rng, plan = np.random.default_rng(0), ViewPlan("all", list(range(width)))
    rows = draw(rng, 36, width=width) @ rng.normal(size=(width, width))
    sample = Sample(rows, np.full(36, NORMAL), (np.arange(36) < 9) * (groups - 1), np.arange(36) // units, groups)

    def fit(trusted):
        return fit_view(sample, trusted, plan, GraphSettings(5, 0.7, 0.5, 0.1, True), 0.1)

    exact = [
        fit(sample.units != sample.units[i]).view.assess(rows[[i]], sample.groups[[i]]).scores[0] for i in range(36)
    ]
    errors = (fit(sample.normal).scores - exact) / np.std(exact)
    assert abs(errors.mean()) < 0.15 and errors.std() < 0.2


def test_copies_and_takes_of_a_part_share_a_fold():
    rng = np.random.default_rng(0)
    rows = draw(rng, 40)
    rows[30:35], rows[35:] = rows[:5], rows[5:10] + 1e-3 * draw(rng, 5)
    units = join_copies(rows, np.r_[0:20, 20, 20, 22:40])
    assert len(set(units)) == 29
    folds = assign_folds(Sample(rows, np.full(40, NORMAL), np.zeros(40, int), units, 1), rng)
    assert folds[30:].tolist() == folds[:10].tolist()
    assert folds[20] == folds[21]


def test_duplicates_do_not_tighten_the_threshold():
    rng = np.random.default_rng(0)
    detector = GarDSVDD(epochs=0).fit(np.tile(draw(rng, 40), (3, 1)))
    assert np.mean(detector.predict(draw(rng, 500)) == -1) < 0.15


def test_a_large_table_keeps_a_bounded_set_with_all_of_its_rare_groups_and_labels():
    rng = np.random.default_rng(0)
    labels, groups = np.repeat([NORMAL, UNLABELED], [15, 985]), np.repeat([0, 1], [990, 10])
    sample = sample_of(draw(rng, 1000), labels, groups)
    kept = representative_rows(sample, 100, rng)
    assert len(kept) == 100
    assert {*range(15), *range(990, 1000)} <= set(kept)
    fit = GarDSVDD(epochs=0, max_references=100).fit_views(sample, [ViewPlan("all", list(range(WIDTH)))])
    assert len(fit.scorer.views[0].graph.members) <= 100
    assert np.isfinite(fit.scores).sum() == 1000
