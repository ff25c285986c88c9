"""The live model and a candidate, side by side on every answer.

A recording that a model was fitted to counts with its cross-validated score, which training has stored. So no answer
has to be kept back from learning, and no model is judged on a part that it has seen.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from wiperqc.errors import WiperQCError
from wiperqc.inspection.conditions import Conditions
from wiperqc.inspection.recording import inspect_file
from wiperqc.model.contents import Model
from wiperqc.station.store.results import Result
from wiperqc.station.store.review import FAULTY

_NAMED = 5


@dataclass(frozen=True)
class Case:
    """An answered result. It is `fair` if the audit drew it, whatever its score."""

    result: Result
    audio: Path
    conditions: Conditions
    fair: bool


@dataclass(frozen=True)
class Line:
    """One measure of both models, as text."""

    title: str
    live: str
    candidate: str


@dataclass(frozen=True)
class Comparison:
    """`remark` says what the `lines` rest on, and `warnings` has a sentence for each way the candidate does worse."""

    remark: str
    lines: list[Line]
    warnings: list[str]


def compare(live: Model, candidate: Model, cases: Sequence[Case]) -> Comparison:
    """Count the mistakes of both models on the cases that both can score."""
    scores = np.array([list(_held_out_scores(model, cases)) for model in (live, candidate)]).T
    valid = ~np.isnan(scores).any(axis=1)
    cases, scores = [case for case, is_valid in zip(cases, valid, strict=True) if is_valid], scores[valid]
    if not cases:
        return Comparison("There are no answers to compare the models on.", [], [])
    flagged = scores > [live.threshold, candidate.threshold]
    faulty, fair = np.array([(case.result.decision == FAULTY, case.fair) for case in cases]).T

    def counted(title: str, mistakes: np.ndarray) -> list[Line]:
        return [Line(title, *(f"{count} of {len(mistakes)}" for count in mistakes.sum(axis=0)))] * bool(len(mistakes))

    lines = [
        *counted("Faults missed", ~flagged[faulty]),
        *counted("False alarms among audited good parts", flagged[~faulty & fair]),
        *counted("False alarms among the other good parts", flagged[~faulty & ~fair]),
    ]
    if (margins := scores[faulty][:, None] - scores[~faulty]).size:
        ordered = (np.sign(margins).mean(axis=(0, 1)) + 1) / 2
        lines.append(Line("A fault outscores a good part (AUC)", *(f"{share:.1%}" for share in ordered)))
    remark = (
        f"Compared on {np.sum(~faulty)} good and {np.sum(faulty)} faulty answers that both models can score, each as "
        "if it had not seen that part. Most were queued because a model flagged them, which hides its misses and "
        "overstates its false alarms; only the audit is a fair sample."
    )
    return Comparison(remark, lines, _warnings([cases[n].result for n in np.flatnonzero(faulty)], flagged[faulty]))


def _warnings(faults: Sequence[Result], flagged: np.ndarray) -> list[str]:
    """`flagged` is (faults, 2): by the live model, and by the candidate."""
    before, after = (~flagged).sum(axis=0)
    warnings = [f"It misses more faults than the live model: {after} against {before}."] * bool(after > before)
    if lost := [fault for fault, (live, candidate) in zip(faults, flagged, strict=True) if live and not candidate]:
        named = ", ".join(f"{fault.serial or fault.file} (result {fault.id})" for fault in lost[:_NAMED])
        warnings.append(f"It passes {len(lost)} faulty part(s) that the live model caught, such as {named}.")
    return warnings


def _held_out_scores(model: Model, cases: Sequence[Case]) -> Iterator[float]:
    """NaN stands for a case that the model cannot judge."""
    fitted = dict(zip(model.references.hashes, model.references.scores, strict=True))
    for case in cases:
        if case.result.sha256 in fitted:
            score = fitted[case.result.sha256]
        elif case.result.model == model.id:
            score = case.result.score
        else:
            score = _score(model, case)
        yield np.nan if score is None else score


def _score(model: Model, case: Case) -> float | None:
    try:
        return inspect_file(model, case.audio, case.conditions).inspection.score
    except WiperQCError:
        return None
