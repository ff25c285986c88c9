"""The live model and a candidate, side by side on answered recordings that neither was fitted to."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from wiperqc.errors import WiperQCError
from wiperqc.inspection.conditions import Conditions
from wiperqc.inspection.recording import inspect_file
from wiperqc.inspection.result import PASS
from wiperqc.model.contents import Model

FEWEST_OF_EACH = 5


@dataclass(frozen=True)
class Case:
    """An answered recording. It is `fair` if the audit drew it, whatever its score."""

    audio: Path
    conditions: Conditions
    faulty: bool
    fair: bool


@dataclass(frozen=True)
class Line:
    """One measure of both models, as text."""

    title: str
    live: str
    candidate: str


@dataclass(frozen=True)
class Comparison:
    """With too few recordings it has no lines, and `remark` says so."""

    remark: str
    lines: list[Line]


def compare(live: Model, candidate: Model, cases: Sequence[Case]) -> Comparison:
    """Judge every case with both models, and count their mistakes."""
    outcomes = np.array([[_outcome(model, case) for model in (live, candidate)] for case in cases]).reshape(-1, 2, 2)
    valid = ~np.isnan(outcomes).any(axis=(1, 2))
    scores, flagged = outcomes[valid, :, 0], outcomes[valid, :, 1] > 0
    faulty, fair = np.array([(case.faulty, case.fair) for case in cases], bool).reshape(-1, 2)[valid].T
    held = f"{np.sum(~faulty)} good and {np.sum(faulty)} faulty"
    if min(np.sum(faulty), np.sum(~faulty)) < FEWEST_OF_EACH:
        return Comparison(
            f"Too few answers to compare the models: {held} recordings were kept from both, and it takes "
            f"{FEWEST_OF_EACH} of each.",
            [],
        )

    def counted(title: str, mistakes: np.ndarray) -> list[Line]:
        return [Line(title, *(f"{count} of {len(mistakes)}" for count in mistakes.sum(axis=0)))] * bool(len(mistakes))

    margins = scores[faulty][:, None] - scores[~faulty]
    ordered = (np.sign(margins).mean(axis=(0, 1)) + 1) / 2
    return Comparison(
        f"Compared on {held} recordings that neither model was fitted to. Most were queued because a model flagged "
        "them, which hides its misses and overstates its false alarms; only the audit is a fair sample.",
        [
            *counted("Faults missed", ~flagged[faulty]),
            *counted("False alarms among audited good parts", flagged[~faulty & fair]),
            *counted("False alarms among the other good parts", flagged[~faulty & ~fair]),
            Line("A fault outscores a good part (AUC)", *(f"{share:.1%}" for share in ordered)),
        ],
    )


def _outcome(model: Model, case: Case) -> tuple[float, float]:
    """The score and whether it is flagged, or NaN if the model cannot judge it."""
    try:
        inspection = inspect_file(model, case.audio, case.conditions).inspection
    except WiperQCError:
        return np.nan, np.nan
    return np.nan if inspection.score is None else inspection.score, inspection.verdict != PASS
