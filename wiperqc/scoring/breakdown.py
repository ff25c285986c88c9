"""What every method gives for new rows: their scores, and the training rows that each was compared with."""

from dataclasses import dataclass
from typing import Literal, Protocol

import numpy as np

# What the neighbours have to do with a score: they are part of it, they shaped training, or they are only similar.
NeighborRole = Literal["score", "training", "comparison"]


@dataclass(frozen=True)
class ColumnTerms:
    """How one row's squared distance from the centre divides among a view's columns.

    Attributes
    ----------
    columns : ndarray of int
        Their positions among the model's columns.
    offsets : ndarray
        Each one's value less that of the centre, in the column's own unit.
    terms : ndarray
        Each one's term in the squared distance. Among correlated columns, some are negative.
    rise_column : int or None
        The position of the level that the view also judges by its rise alone, if it has one.
    rise_share : float
        The share of the view's lead over good parts that comes from that rise, from 0 to 1.
    """

    columns: np.ndarray
    offsets: np.ndarray
    terms: np.ndarray
    rise_column: int | None
    rise_share: float


@dataclass(frozen=True)
class AttentionHead:
    """One row in one attention head. Training rows are given by their positions among the model's references.

    Attributes
    ----------
    name : str
        In the default method, the name of a view.
    role : {"score", "training", "comparison"}
        What its neighbours have to do with the score.
    share : float
        Its share among the heads. The shares sum to 1.
    deviation : float or None
        Its own score in standard deviations above good parts, if it has one.
    neighbors : ndarray of shape (k,)
        The nearest training rows.
    distances : ndarray of shape (k,)
        To those rows, where 1 is the usual spacing of good parts. An empty place is infinitely far.
    weights, similarity, suspicion, affinity : ndarray of shape (k,)
        The attention weights, and what they were made from (see `blend_attention`).
    latent : ndarray of shape (size,)
        The row's offset from the centre.
    members : ndarray of shape (n,)
        All training rows of this head. -1 stands for one that the model does not keep by name.
    member_latents : ndarray of shape (n, size)
        Their offsets from the centre.
    column_terms : ColumnTerms or None
        Where the head is a view.
    """

    name: str
    role: NeighborRole
    share: float
    deviation: float | None
    neighbors: np.ndarray
    distances: np.ndarray
    weights: np.ndarray
    similarity: np.ndarray
    suspicion: np.ndarray
    affinity: np.ndarray
    latent: np.ndarray
    members: np.ndarray
    member_latents: np.ndarray
    column_terms: ColumnTerms | None = None


class ScoreBreakdown(Protocol):
    """The scores of some rows, with all that is needed to explain any of them without scoring it again."""

    @property
    def scores(self) -> np.ndarray:
        """One for each row. Higher is more anomalous."""

    @property
    def cues(self) -> np.ndarray:
        """(rows, cues): the `Cues` of the default detector, whatever the method. A model of format 1 has none."""

    def heads(self, row: int) -> list[AttentionHead]:
        """The attention heads of the row at this position."""


class RowScorer(Protocol):
    """A fitted method. `rows` has the model's columns with no missing value, and `groups` each row's group number."""

    def score(self, rows: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """One score for each row, for any number of rows."""

    def break_down(self, rows: np.ndarray, groups: np.ndarray) -> ScoreBreakdown:
        """The same scores with their neighbours, for as many rows as fit into memory with them."""
