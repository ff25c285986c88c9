"""The weights that a result shows are the ones that made its score."""

import json
from dataclasses import replace

import numpy as np
import pytest

import wiperqc
from tests.sounds import RATE, SECONDS, wiper
from wiperqc.explain.attribution import attribute
from wiperqc.inspection.conditions import Conditions
from wiperqc.inspection.recording import inspect_array
from wiperqc.simulator import FAULT_KINDS

GROUPS = np.zeros(1, int)


def examine(model, samples):
    return inspect_array(model, samples, RATE, Conditions(), "array")


@pytest.fixture(scope="module")
def examinations(model):
    return [examine(model, wiper(800 + seed, fault=fault)) for seed, fault in enumerate((None, *FAULT_KINDS) * 3)]


def edges_of(result, head):
    return [(each, edge) for each in result.neighbors for edge in each.edges if edge.head == head]


def without(model, reference):
    def cut(graph):
        kept = graph.members != reference
        return replace(
            graph,
            **{name: getattr(graph, name)[kept] for name in ("members", "latents", "groups", "overshoot", "spacing")},
        )

    return replace(model.scorer, views=[replace(view, graph=cut(view.graph)) for view in model.scorer.views])


def test_the_weights_are_those_of_the_reading_that_gave_the_score(model, examinations):
    for examination in examinations:
        result, reading = examination.inspection, model.scorer.break_down(examination.analysis.row[None], GROUPS)
        expected = np.zeros(len(model.references.files))
        for view, share, found in zip(model.scorer.views, reading.shares[0], reading.by_view, strict=True):
            expected[view.graph.members[found.neighbors.indices[0]]] += share * found.attention.weights[0]
        weights = [neighbor.weight for neighbor in result.neighbors]
        assert reading.scores[0] == pytest.approx(result.score)
        assert weights == pytest.approx([expected[model.references.files.index(n.file)] for n in result.neighbors])
        assert sum(weights) == pytest.approx(1) and weights == sorted(weights, reverse=True)


def test_similarity_suspicion_and_affinity_give_each_weight(model):
    # Trusted rows seldom lie outside the boundary, so half of them are put there.
    views = [
        replace(view, graph=replace(view.graph, overshoot=view.graph.members % 2 * 1.5)) for view in model.scorer.views
    ]
    result = examine(replace(model, scorer=replace(model.scorer, views=views)), wiper(5)).inspection
    assert any(neighbor.suspicion > 0 for neighbor in result.neighbors)
    for name, view in zip(model.scorer.names, views, strict=True):
        edges, mu = [edge for _, edge in edges_of(result, name)], view.graph.settings.mu
        softmax = np.exp([edge.similarity - edge.suspicion for edge in edges])
        blend = (1 - mu) * np.array([edge.affinity for edge in edges]) + mu * softmax / softmax.sum()
        assert [edge.weight for edge in edges] == pytest.approx(blend / blend.sum())


def test_removing_the_top_neighbor_moves_the_score_more_than_removing_a_far_one(model, examinations):
    for examination in examinations:
        result, row = examination.inspection, examination.analysis.row[None]
        listed = [neighbor.reference for neighbor in result.neighbors]
        unlisted = next(member for member in model.scorer.views[0].graph.members if member not in listed)
        top, last, absent = (
            abs(without(model, reference).score(row, GROUPS)[0] - result.score)
            for reference in (listed[0], listed[-1], unlisted)
        )
        assert top > last and top > 1e-4 and absent < 1e-6


def test_the_papers_method_shows_its_own_attention(table):
    model = wiperqc.train(table, method="gar-dsvdd-paper", hyperparameters={"epochs": 5})
    examination = examine(model, wiper(6))
    found, attention = model.baseline.detector.attend(model.baseline.inputs(examination.analysis.row[None], GROUPS))
    shown = {neighbor.file: neighbor.weight for neighbor in examination.inspection.neighbors}
    assert shown == pytest.approx(dict(zip(table.file[found.indices[0]], attention.weights[0], strict=True)))
    assert len(examination.inspection.heads) == model.hyperparameters["heads"]
    assert json.loads(json.dumps(examination.inspection.to_dict()))["neighbors"][0]["weight"] == max(shown.values())


@pytest.mark.parametrize(("hz", "band"), [(1000, "710-1400 Hz"), (4000, "2.8-5.6 kHz")])
def test_a_tone_is_traced_to_its_octave(model, hz, band):
    tone = 0.01 * np.sin(2 * np.pi * hz * np.arange(round(SECONDS * RATE)) / RATE)
    heads = {head.name: head for head in examine(model, wiper(7) + tone).inspection.heads}
    assert (heads["peak"].drivers[0].name, heads["peak"].drivers[0].direction) == (band, "higher")


def test_a_band_that_is_too_quiet_is_called_lower(model):
    row = examine(model, wiper(8)).analysis.row.copy()
    row[model.columns.index("extra_peak_40")] -= 25
    driver = attribute(model, model.scorer.break_down(row[None], GROUPS).heads(0))[1][0].drivers[0]
    assert (driver.name, driver.direction) == ("2.8-5.6 kHz", "lower")


def test_a_loud_reversal_is_traced_to_the_thump(model):
    heads = {head.name: head for head in examine(model, wiper(9, fault="reversal", excess_db=9)).inspection.heads}
    assert "thump level" in [driver.name for driver in heads["thumps"].drivers]
    assert all(sum(driver.share for driver in head.drivers) < 1.001 for head in heads.values())
