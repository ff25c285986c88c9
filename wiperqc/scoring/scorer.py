"""The default detector's score: each view in deviations above good parts, fused by a soft maximum."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from wiperqc.dataset.groups import group_number
from wiperqc.scoring.breakdown import AttentionHead, ColumnTerms
from wiperqc.scoring.view import View, ViewScores

_BLOCK_ROWS = 4096
_DECIMALS = 9  # Beyond these, a matrix product depends on how many rows share it.


@dataclass(frozen=True)
class Fusion:
    """Puts the views' scores on one scale, and joins them.

    Attributes
    ----------
    centers, spreads : ndarray of shape (groups, views)
        The usual score of good parts in each view, and its standard deviation.
    weights, offsets : ndarray of shape (views,)
        Each view's deviation is multiplied by the first, and the second is added.
    sharpness : float
        That of the soft maximum. Near 0 it is the mean of the views, and at infinity their maximum.
    fused_centers, fused_spreads : ndarray of shape (groups,)
        The same as `centers` and `spreads` for the soft maximum, so that one threshold is fair to all groups.
    """

    centers: np.ndarray
    spreads: np.ndarray
    weights: np.ndarray
    offsets: np.ndarray
    sharpness: float
    fused_centers: np.ndarray
    fused_spreads: np.ndarray

    def deviations(self, view_scores: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """`view_scores` (rows, views) in standard deviations above the good parts of each row's group."""
        return (view_scores - self.centers[groups]) / self.spreads[groups]

    def fuse(self, deviations: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's score, and each view's share in it. A row's shares sum to 1."""
        fused, shares = soft_maximum(self.weights * deviations + self.offsets, self.sharpness)
        return (fused - self.fused_centers[groups]) / self.fused_spreads[groups], shares


def soft_maximum(values: np.ndarray, sharpness: float) -> tuple[np.ndarray, np.ndarray]:
    """log(mean(exp(sharpness x))) / sharpness for each row x of `values`, and its derivative by each entry."""
    total = np.logaddexp.reduce(sharpness * values, axis=1)
    return (total - np.log(values.shape[1])) / sharpness, np.exp(sharpness * values - total[:, None])


@dataclass(frozen=True)
class Scorer:
    """The fitted default detector, as a `RowScorer`.

    A model of format 1 can have `found_variants`: groups that its training told apart, which no caller can name.
    """

    names: list[str]
    views: list[View]
    fusion: Fusion
    found_variants: bool

    def break_down(self, rows: np.ndarray, groups: np.ndarray | None = None) -> FusedScores:
        """`groups` numbers each row's group from 0. Without it, each row is scored in its nearest group."""
        if groups is None or self.found_variants:
            groups = self.nearest_groups(rows)
        by_view = [view.assess(rows, groups) for view in self.views]
        deviations = self.fusion.deviations(np.column_stack([each.scores for each in by_view]), groups)
        scores, shares = self.fusion.fuse(deviations, groups)
        return FusedScores(self, rows, groups, scores.round(_DECIMALS), deviations, shares, by_view)

    def score(self, rows: np.ndarray, groups: np.ndarray | None = None) -> np.ndarray:
        """The scores of `break_down` alone, in bounded memory."""
        parts = (self.break_down(rows[block], None if groups is None else groups[block]) for block in row_blocks(rows))
        return np.concatenate([np.empty(0), *(part.scores for part in parts)])

    def groups_of(self, rows: np.ndarray, groups: list[str], stated: list[str], usual: str | None) -> np.ndarray:
        """Each row's number among the `groups`, from the name that is `stated` for it, or else from the `usual` one."""
        numbers = {name: group_number(groups, name or usual) for name in set(stated)}
        found = np.array([-1 if numbers[name] is None else numbers[name] for name in stated], np.intp)
        found[found < 0] = self.nearest_groups(rows[found < 0])
        return found

    def nearest_groups(self, rows: np.ndarray) -> np.ndarray:
        """For each row, the number of the group whose good parts it is nearest to."""
        group_count = len(self.fusion.centers)
        if group_count == 1 or not len(rows):
            return np.zeros(len(rows), np.intp)
        each_group = np.arange(group_count)[:, None].repeat(len(rows), axis=1)
        scores = np.array([[view.assess(rows, groups).scores for view in self.views] for groups in each_group])
        return scores.sum(axis=1).argmin(axis=0)


@dataclass(frozen=True)
class FusedScores:
    """The default detector's `ScoreBreakdown`. `deviations` and `shares` are (rows, views)."""

    scorer: Scorer
    rows: np.ndarray
    groups: np.ndarray
    scores: np.ndarray
    deviations: np.ndarray
    shares: np.ndarray
    by_view: list[ViewScores]

    def heads(self, row: int) -> list[AttentionHead]:
        """One for each view."""
        return [self._head(row, number) for number in range(len(self.by_view))]

    def _head(self, row: int, number: int) -> AttentionHead:
        graph, found = self.scorer.views[number].graph, self.by_view[number]
        return AttentionHead(
            name=self.scorer.names[number],
            role="score",
            share=float(self.shares[row, number]),
            deviation=float(self.deviations[row, number]),
            neighbors=graph.members[found.neighbors.indices[row]],
            distances=found.neighbors.distances[row] / graph.sigma,
            weights=found.attention.weights[row],
            similarity=found.attention.similarity[row, :, 0],
            suspicion=found.attention.suspicion[row],
            affinity=found.attention.affinity[row],
            latent=found.latents[row],
            members=graph.members,
            member_latents=graph.latents,
            column_terms=self._column_terms(row, number),
        )

    def _column_terms(self, row: int, number: int) -> ColumnTerms:
        view, found, group = self.scorer.views[number], self.by_view[number], self.groups[row]
        encoder = view.encoder
        offsets = self.rows[row, encoder.columns] - encoder.origins[group]
        terms = offsets * (encoder.whitening @ (offsets @ encoder.whitening))
        lead = found.scores[row] - self.scorer.fusion.centers[group, number]
        rise_share = min(max(float(found.rises[row] / lead), 0.0), 1.0) if lead > 0 else 0.0
        return ColumnTerms(
            encoder.columns, offsets, terms, int(view.rise.columns[0]) if view.rise else None, rise_share
        )


def row_blocks(rows: np.ndarray) -> Iterator[slice]:
    """Slices that cover `rows`, each small enough for `break_down`."""
    return (slice(start, start + _BLOCK_ROWS) for start in range(0, len(rows), _BLOCK_ROWS))
