"""A flat map of one head's latent space.

A plain projection would hide most of a fault's offset, which points where good parts do not vary. So each point keeps
its true distance from the centre, and takes only its direction from the two principal components.
"""

from dataclasses import dataclass

import numpy as np

from wiperqc.inspection.analysis import AnalyzedRecording
from wiperqc.inspection.result import Inspection
from wiperqc.labels import NORMAL
from wiperqc.model.contents import Model

_MOST_POINTS = 400
_FURTHEST_RADII = 2.5


@dataclass(frozen=True)
class Place:
    """From -100 to 100."""

    x: float
    y: float


@dataclass(frozen=True)
class Link:
    """`rank` counts from 1 among all neighbours, and `weight` is the one in this head."""

    place: Place
    rank: int
    weight: float


@dataclass(frozen=True)
class LatentMap:
    """`usual` is the training rows' median distance from the centre, and `ratio` the recording's over that."""

    centre: Place
    own: Place
    normal: list[Place]
    unlabeled: list[Place]
    links: list[Link]
    usual: float
    ratio: float


def latent_map(model: Model, result: Inspection, analysis: AnalyzedRecording) -> LatentMap:
    """Of the head with the largest share."""
    head = result.heads[0].name
    edges = {
        neighbor.reference: (rank, edge.weight)
        for rank, neighbor in enumerate(result.neighbors, 1)
        for edge in neighbor.edges
        if edge.head == head
    }
    drawn = next(each for each in analysis.heads if each.name == head)
    own, latents, members = drawn.latent, drawn.member_latents, drawn.members
    kept = (np.arange(len(members)) % (len(members) // _MOST_POINTS + 1) == 0) & (members >= 0)
    kept |= np.isin(members, list(edges))
    members, latents = members[kept].tolist(), np.vstack([latents[kept], own])

    radii = np.linalg.norm(latents, axis=1)
    directions = latents / np.where(radii > 0, radii, 1)[:, None]
    components = np.linalg.svd(directions, full_matrices=False)[2][:2]
    angles = np.angle(directions @ components.T @ np.array([1, 1j])[: len(components)])
    usual = float(np.median(radii[:-1])) or 1.0
    turned = radii.clip(max=_FURTHEST_RADII * radii[:-1].max()) * np.exp(1j * (angles - angles[-1] - np.pi / 4))
    spots = np.r_[turned, 0, usual * 1j ** np.arange(4)]  # With the centre, and the ring's extremes.
    spots = np.column_stack([spots.real, spots.imag])
    zoom = 200 / np.ptp(spots, axis=0).max()
    spots = ((spots - (spots.min(axis=0) + spots.max(axis=0)) / 2) * zoom).round(1)
    *places, own_place, centre = (Place(*spot) for spot in spots[:-4].tolist())

    placed = dict(zip(members, places, strict=True))
    is_normal = {member: model.references.labels[member] == NORMAL for member in members}
    return LatentMap(
        centre=centre,
        own=own_place,
        normal=[place for member, place in placed.items() if is_normal[member]],
        unlabeled=[place for member, place in placed.items() if not is_normal[member]],
        links=[Link(placed[member], rank, weight) for member, (rank, weight) in edges.items()],
        usual=usual * zoom,
        ratio=float(radii[-1]) / usual,
    )
