"""Fit the parts of one view that need no gradient, and score every training row as if it had not been there."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from wiperqc.detectors.default import constants
from wiperqc.detectors.default.plans import ViewPlan
from wiperqc.detectors.default.rise import fit_rise
from wiperqc.detectors.default.whitening import Whitening, fit_whitening, squared_distances
from wiperqc.detectors.sample import Sample
from wiperqc.scoring.cues import Reading
from wiperqc.scoring.neighbors import Neighbors, smallest
from wiperqc.scoring.view import Graph, GraphSettings, View


@dataclass(frozen=True)
class FittedView:
    """A view whose encoder only whitens, with what it takes to score the training rows held out.

    Attributes
    ----------
    view : View
    whitening : Whitening
    among : Neighbors
        Each member's nearest other members, one more than the graph uses.
    rises : ndarray of shape (rows,)
        Each training row's held-out rise, or zeros for a view without one.
    """

    view: View
    whitening: Whitening
    among: Neighbors
    rises: np.ndarray

    @cached_property
    def scores(self) -> np.ndarray:
        """Each training row's score from the view that would have been fitted without its part."""
        graph, sample = self.view.graph, self.whitening.sample
        held_out = self.whitening.held_out(graph.members)
        to_members = np.where(barred_pairs(sample, graph.members), np.inf, held_out.to_members)
        found = _nearest(to_members / self._held_out_spacing()[sample.parts], graph.settings.k)
        return graph.blend(held_out.to_center, found, graph.weigh(found)) + self.rises

    def reading(self) -> Reading:
        """Like `scores`, with all else that the view says of each training row beside the labelled faults."""
        sample, whitening, encoder = self.whitening.sample, self.whitening, self.view.encoder
        examples = np.flatnonzero(sample.faulty)
        held_out, groups = whitening.held_out(examples), sample.groups[examples]
        products = held_out.surprises @ (sample.rows[examples][:, encoder.columns] - encoder.origins[groups]).T
        # Without a row its group's centre moves away from it, and so the examples seem to move toward it.
        pull = (whitening.weights > 0) / np.maximum(np.bincount(sample.groups, whitening.weights)[sample.groups], 2)
        products += (pull * held_out.to_center)[:, None] * (sample.groups[:, None] == groups)
        lengths = np.sqrt(held_out.to_center[examples] + 1e-12)
        return Reading(self.scores.copy(), held_out.surprises, held_out.to_members, products / lengths)

    def _held_out_spacing(self) -> np.ndarray:
        """(parts, members): the squared spacing without each part. Where that was a neighbour, the next moves up."""
        graph, parts = self.view.graph, self.whitening.sample.parts
        squares = _finite_squares(self.among, graph.floor)
        factors, used = np.ones((parts.max() + 1, len(squares))), squares[:, :-1]
        for place, neighbors in enumerate(graph.members[self.among.indices[:, :-1]].T):
            factors[parts[neighbors], np.arange(len(squares))] += (squares[:, -1] - used[:, place]) / used.sum(axis=1)
        return factors * np.square(graph.spacing)


def fit_view(
    sample: Sample,
    trusted: np.ndarray,
    plan: ViewPlan,
    settings: GraphSettings,
    shrinkage: float,
    fault_chances: np.ndarray | None = None,
) -> FittedView:
    """The view of the rows that the mask `trusted` marks. They must come from at least two parts.

    A member gets less attention the further it lies outside the boundary, or the higher its entry in `fault_chances`.
    """
    members, whitening = np.flatnonzero(trusted), fit_whitening(sample, trusted, plan, shrinkage)
    latents = whitening.latents[members]
    squares = np.where(barred_pairs(sample, members)[members], np.inf, squared_distances(latents, latents))
    among = _nearest(squares, settings.k + 1)
    floor = distance_floor(latents.shape[1])
    spacing = _finite_squares(among, floor)[:, :-1].mean(axis=1)
    radii = np.log(np.square(latents).sum(axis=1) + floor)
    # The floor hides how the neighbours spread, so the centre must show it, or good parts' tail would look faulty.
    sphere_share = settings.sphere_share + (1 - settings.sphere_share) * floor / 2
    overshoot = radii - np.quantile(radii, constants.TRUSTED_SHARE)
    if fault_chances is not None:
        overshoot = overshoot.clip(min=0) - np.log1p(-fault_chances[members].clip(max=constants.LIKELY_FAULT))
    graph = Graph(
        settings=replace(settings, sphere_share=sphere_share),
        sigma=float(np.sqrt(np.median(among.distances[:, 0]) ** 2 + floor)),
        floor=floor,
        members=members,
        latents=latents.astype(np.float32),
        groups=sample.groups[members],
        overshoot=np.where(sample.normal[members], 0, overshoot),
        spacing=np.sqrt(spacing / np.median(spacing)),
    )
    rise, rises = fit_rise(sample, trusted, plan) if plan.levels else (None, np.zeros(len(sample)))
    return FittedView(View(whitening.encoder, graph, rise), whitening, among, rises)


def with_weights(view: View, weights: list[np.ndarray], sample: Sample) -> View:
    """The view with other encoder weights, and its members where those put them."""
    members, encoder = view.graph.members, replace(view.encoder, weights=weights)
    latents = encoder(sample.rows[members], sample.groups[members]).astype(np.float32)
    return View(encoder, replace(view.graph, latents=latents), view.rise)


def distance_floor(columns: int) -> float:
    """What is added to a squared distance before its logarithm, in a view of so many columns.

    With few columns, rows meet by chance. The logarithms of such distances would pass for the spread of good rows.
    """
    return max(1 - columns / constants.FEW_COLUMNS, 1e-9)


def barred_pairs(sample: Sample, members: np.ndarray) -> np.ndarray:
    """(rows, members): the pairs that may not be neighbours. A row that is alone in its group may look beyond it."""
    same_part = sample.parts[:, None] == sample.parts[members]
    barred = same_part | (sample.groups[:, None] != sample.groups[members])
    return np.where(barred.all(axis=1, keepdims=True), same_part, barred)


def _nearest(squares: np.ndarray, k: int) -> Neighbors:
    indices = smallest(squares, min(k, squares.shape[1]))
    indices = np.take_along_axis(indices, np.argsort(np.take_along_axis(squares, indices, axis=1), axis=1), axis=1)
    return Neighbors(indices, np.sqrt(np.take_along_axis(squares, indices, axis=1)))


def _finite_squares(among: Neighbors, floor: float) -> np.ndarray:
    """Where a member has too few neighbours, its farthest one stands in for the rest."""
    return np.maximum.accumulate(np.square(np.nan_to_num(among.distances, posinf=0)), axis=1) + floor
