"""Inspect the rows of a table of measurements."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from wiperqc.dataset.columns import fill_missing, to_dataset
from wiperqc.dataset.folders import is_audio
from wiperqc.dataset.table import is_feature_table, read_table
from wiperqc.errors import WiperQCError
from wiperqc.explain.attribution import Head, attribute
from wiperqc.files import printable
from wiperqc.inspection.precedents import with_precedents
from wiperqc.inspection.result import INVALID, PASS, Inspection
from wiperqc.model.contents import Model
from wiperqc.scoring.breakdown import AttentionHead
from wiperqc.scoring.scorer import row_blocks

_NAMED_SHARE = 0.25  # Of a row's distance from good rows, for a column to be named in the reason.


def inspect_table(model: Model, table: pd.DataFrame, origin: str, group: str | None = None) -> Iterator[Inspection]:
    """One result a row. `group` stands in for a blank in the table's own column."""
    if model.acoustics or is_feature_table(table):
        raise WiperQCError(f"{origin}: a verdict on sound needs the recordings themselves, and a model trained on them")
    data = to_dataset(table.drop(columns="label", errors="ignore"), origin, columns=model.columns)
    rows = fill_missing(data.values, model.medians)
    groups = model.scorer.groups_of(rows, model.groups, [*data.groups], group)
    for block in row_blocks(rows):
        breakdown = model.row_scorer.break_down(rows[block], groups[block])
        for position, (file, values, number) in enumerate(
            zip(data.files[block], data.values[block], groups[block], strict=True)
        ):
            digest = hashlib.sha256(values.tobytes()).hexdigest()
            blank = Inspection(file, digest, model.id, INVALID, None, model.threshold, model.fail_threshold)
            judged = _judged(model, blank, float(breakdown.scores[position]), number, breakdown.heads(position))
            if model.known_faults or model.limit_samples:
                own = [position]
                judged = with_precedents(
                    model, judged, rows[block][own], breakdown.scores[own], breakdown.cues[own], number
                )
            # The median stands in for a missing value. That can show a fault in the others, but never clear the part.
            if len(missing := np.flatnonzero(np.isnan(values))) == len(values):
                yield replace(blank, reason="All its values are missing; measure it again.")
            elif len(missing) and judged.verdict == PASS:
                yield replace(blank, reason=f"Its value for {model.columns[missing[0]]} is missing; measure it again.")
            else:
                yield judged


def _judged(model: Model, blank: Inspection, score: float, group: int, attention: list[AttentionHead]) -> Inspection:
    (neighbors, heads), verdict = attribute(model, attention), model.verdict(score)
    return replace(
        blank,
        verdict=verdict,
        score=score,
        reason=None if verdict == PASS else _reason(score, model.threshold, heads),
        probability=model.probability(score),
        group=model.groups[group] if model.groups else None,
        neighbor_role=attention[0].role,
        heads=heads,
        neighbors=neighbors,
    )


def _reason(score: float, threshold: float, heads: list[Head]) -> str:
    shares: dict[str, float] = defaultdict(float)
    for head in heads:
        for driver in head.drivers:
            shares[driver.name] += head.share * driver.share
    columns = [name for name in sorted(shares, key=lambda name: -shares[name]) if shares[name] >= _NAMED_SHARE]
    where = f", most of all in {' and '.join(columns)}" if columns else ""
    return f"It differs from good rows{where}: its score of {score:.3g} is past the threshold of {threshold:.3g}."


def inspect_table_file(model: Model, path: Path, group: str | None = None) -> Iterator[Inspection]:
    """Like `inspect_table`, for a table in a file."""
    if path.is_dir() or is_audio(path.name):
        raise WiperQCError(f"{path}: the model was trained on a table of measurements; inspect such a table")
    return inspect_table(model, read_table(path), printable(str(path)), group)
