"""The default detector's score: each view in deviations above good parts, fused by a soft maximum."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wiperqc.dataset.groups import group_number
from wiperqc.scoring.breakdown import AttentionHead, ColumnTerms
from wiperqc.scoring.cues import Cues, Reading, read_view
from wiperqc.scoring.fusion import Fusion
from wiperqc.scoring.lessons import Lessons
from wiperqc.scoring.limit_samples import Signs
from wiperqc.scoring.view import View, ViewScores

_BLOCK_ROWS = 4096
_DECIMALS = 9  # Beyond these, a matrix product depends on how many rows share it.


@dataclass(frozen=True)
class Scorer:
    """The fitted default detector, as a `RowScorer`.

    A model of format 1 can have `found_variants`: groups that its training told apart, which no caller can name.
    It has no `cues`. Only one that was shown labelled faults has `lessons`.
    """

    names: list[str]
    views: list[View]
    fusion: Fusion
    found_variants: bool
    cues: Cues | None = None
    lessons: Lessons | None = None

    def break_down(self, rows: np.ndarray, groups: np.ndarray | None = None) -> FusedScores:
        """`groups` numbers each row's group from 0. Without it, each row is scored in its nearest group."""
        if groups is None or self.found_variants:
            groups = self.nearest_groups(rows)
        by_view = [view.assess(rows, groups) for view in self.views]
        readings = [
            read_view(view, each.scores, each.whitened, examples)
            for view, each, examples in zip(self.views, by_view, self._examples, strict=True)
        ]
        scores, deviations, shares = self.fuse(readings, groups)
        return FusedScores(self, rows, groups, scores.round(_DECIMALS), deviations, shares, by_view, readings)

    def fuse(self, readings: Sequence[Reading], groups: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """From each view's reading of some rows to their scores, and each view's deviation and share in those."""
        deviations = self.fusion.deviations(np.column_stack([each.scores for each in readings]), groups)
        scores, shares = self.fusion.fuse(deviations, groups)
        if self.cues and self.lessons:
            cues = self.cues.of(deviations, readings)
            terms = [lesson.terms(cues, self.views, readings) for lesson in self.lessons.lessons]
            scores, shares = self.lessons.apply(scores, shares, terms, groups, self.cues)
        return scores, deviations, shares

    def signs(self, cues: np.ndarray, groups: np.ndarray, excess_db: np.ndarray) -> Signs:
        """What limit samples are compared with, for rows that have these `cues`."""
        assert self.cues
        deviations = (cues * self.cues.spreads + self.cues.centers)[:, : len(self.views)]
        return Signs(groups, self.fusion.fuse(deviations, groups)[0], cues * self.cues.worth, excess_db)

    @cached_property
    def _examples(self) -> list[np.ndarray]:
        """The labelled faults in each view's whitened space."""
        if self.lessons is None:
            return [np.empty((0, len(view.encoder.columns))) for view in self.views]
        return [view.encoder.whiten(self.lessons.rows, self.lessons.groups) for view in self.views]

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
    readings: list[Reading]

    @cached_property
    def cues(self) -> np.ndarray:
        """(rows, cues): see `Cues`."""
        assert self.scorer.cues
        return self.scorer.cues.of(self.deviations, self.readings)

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
