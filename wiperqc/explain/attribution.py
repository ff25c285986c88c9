"""The training rows that a score rests on.

A neighbour's weight is its attention weight in each view, times that view's share in the score, summed over the views.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wiperqc.explain.drivers import Driver, find_drivers
from wiperqc.model.contents import Model
from wiperqc.scoring.breakdown import AttentionHead


@dataclass(frozen=True)
class Edge:
    """The link to one neighbour in one attention head.

    Attributes
    ----------
    head : str
        The head's name.
    weight : float
        The softmax of `similarity - suspicion` over the head's edges, blended with `affinity`. A head's sum to 1.
    distance : float
        To the neighbour, where 1 is the usual spacing of good parts.
    similarity : float
        Higher for a nearer neighbour.
    suspicion : float
        The penalty for a neighbour that lies outside the boundary, from 0 up.
    affinity : float
        A Gaussian of the distance, from 0 to 1.

    Examples
    --------
    >>> import wiperqc
    >>> from wiperqc.simulator import simulate_recording
    >>> good = [simulate_recording(seed, seconds=3, rate=8000).samples for seed in range(12)]
    >>> model = wiperqc.train(wiperqc.extract(good, sample_rate=8000, labels=["normal"] * 12))
    >>> squeal = simulate_recording(99, fault="squeal", excess_db=25, seconds=3, rate=8000)
    >>> result = wiperqc.inspect(squeal.samples, model, sample_rate=8000)
    >>> 0 < result.neighbors[0].edges[0].weight <= 1
    True
    """

    head: str
    weight: float
    distance: float
    similarity: float
    suspicion: float
    affinity: float


@dataclass(frozen=True)
class Neighbor:
    """A training row that a result was compared with.

    Attributes
    ----------
    file, label : str
        As in the training table.
    weight : float
        Its attention weight, summed over the heads by their shares. A result's weights sum to 1.
    distance, similarity, suspicion : float
        The means of those of its `edges`, each counted by its part in the weight.
    score : float
        Its own score, from a fit that did not see it.
    reference : int
        Its position among the model's references.
    edges : list of Edge
        One for each head in which it is a neighbour.

    Examples
    --------
    >>> import wiperqc
    >>> from wiperqc.simulator import simulate_recording
    >>> good = [simulate_recording(seed, seconds=3, rate=8000).samples for seed in range(12)]
    >>> model = wiperqc.train(wiperqc.extract(good, sample_rate=8000, labels=["normal"] * 12))
    >>> squeal = simulate_recording(99, fault="squeal", excess_db=25, seconds=3, rate=8000)
    >>> result = wiperqc.inspect(squeal.samples, model, sample_rate=8000)
    >>> result.neighbors[0].label, result.neighbors[0].weight >= result.neighbors[1].weight
    ('normal', True)
    """

    file: str
    label: str
    weight: float
    distance: float
    similarity: float
    suspicion: float
    score: float
    reference: int  # Its place among the model's references.
    edges: list[Edge]


@dataclass(frozen=True)
class Head:
    """One attention head of a result. In the default method, that is the view of one descriptor family.

    Attributes
    ----------
    name : str
        The family's name.
    share : float
        Its share in the score. A result's shares sum to 1.
    deviation : float or None
        Its own score, in standard deviations above good parts, if it has one.
    drivers : list of Driver
        Where the row differs most in this head, largest first.

    Examples
    --------
    >>> import wiperqc
    >>> from wiperqc.simulator import simulate_recording
    >>> good = [simulate_recording(seed, seconds=3, rate=8000).samples for seed in range(12)]
    >>> model = wiperqc.train(wiperqc.extract(good, sample_rate=8000, labels=["normal"] * 12))
    >>> squeal = simulate_recording(99, fault="squeal", excess_db=25, seconds=3, rate=8000)
    >>> result = wiperqc.inspect(squeal.samples, model, sample_rate=8000)
    >>> result.heads[0].deviation > 3, round(sum(head.share for head in result.heads), 6)
    (True, 1.0)
    """

    name: str
    share: float
    deviation: float | None
    drivers: list[Driver]


def attribute(model: Model, heads: Sequence[AttentionHead]) -> tuple[list[Neighbor], list[Head]]:
    """One row's neighbours by falling weight, and its heads by falling share. Weights sum to 1, and so do shares."""
    edges, shares = defaultdict[int, list[Edge]](list), {head.name: head.share for head in heads}
    for head in heads:
        parts = np.column_stack([head.weights, head.distances, head.similarity, head.suspicion, head.affinity])
        for reference, values in zip(head.neighbors.tolist(), parts.tolist(), strict=True):
            if np.isfinite(values[1]):
                edges[reference].append(Edge(head.name, *values))
    neighbors = filter(None, (_neighbor(model, reference, its_edges, shares) for reference, its_edges in edges.items()))
    summaries = [Head(head.name, head.share, head.deviation, find_drivers(model, head.column_terms)) for head in heads]
    return sorted(neighbors, key=lambda each: -each.weight), sorted(summaries, key=lambda each: -each.share)


def _neighbor(model: Model, reference: int, edges: list[Edge], shares: dict[str, float]) -> Neighbor | None:
    weight = distance = similarity = suspicion = 0.0
    for edge in edges:
        weight += (part := shares[edge.head] * edge.weight)
        distance += part * edge.distance
        similarity += part * edge.similarity
        suspicion += part * edge.suspicion
    if weight <= 0:
        return None
    references, means = model.references, (distance / weight, similarity / weight, suspicion / weight)
    file, label, score = references.files[reference], references.labels[reference], references.scores[reference]
    return Neighbor(file, label, weight, *means, float(score), reference, edges)
