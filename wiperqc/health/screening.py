"""Find the unusable recordings of a table, by the rules of inspection.

Nobody knows yet which recordings are good, so the norms come from the bulk of each group.
"""

from collections.abc import Iterator
from dataclasses import fields

import numpy as np

from wiperqc.dataset.columns import Dataset
from wiperqc.health.gain import ordinary_levels
from wiperqc.health.norms import USUAL_SHARE, Measures, SignalBounds, Vitals, fit_norms
from wiperqc.labels import FAULTY, NORMAL, UNLABELED

_VITALS = [field.name for field in fields(Vitals)]


def unusable_rows(data: Dataset) -> dict[int, str]:
    """Like `unhealthy_rows`, for all sections of a dataset. A table of other measurements has none."""
    causes: dict[int, str] = {}
    for own, section in zip(data.sections, data.settings.sections, strict=True) if data.settings else ():
        if own.settings:
            found = unhealthy_rows(own.measures, own.groups, own.labels)
            causes = {row: own.settings.located(section, cause) for row, cause in found.items()} | causes
    return dict(sorted(causes.items()))


def unhealthy_rows(
    measures: Measures, groups: np.ndarray | None = None, labels: np.ndarray | None = None
) -> dict[int, str]:
    """The cause for each unusable recording, by its position. `groups` and `labels` have a name for each recording."""
    count = len(measures["level_db"])
    names = np.full(count, "") if groups is None else np.array([name.casefold() for name in groups])
    labels = np.full(count, UNLABELED) if labels is None else labels
    signal, causes = SignalBounds.usual_in(measures), dict[int, str | None]()
    for name in np.unique(names):
        members = np.flatnonzero(names == name)
        group = {measure: measures[measure][members] for measure in (*_VITALS, "cycle_s", "above_db")}
        causes |= zip(members.tolist(), _problems(group, labels[members], signal), strict=True)
    return {position: cause for position, cause in sorted(causes.items()) if cause}


def _problems(group: Measures, labels: np.ndarray, signal: SignalBounds) -> Iterator[str | None]:
    bulk = labels != FAULTY if (labels != FAULTY).any() else np.ones(len(labels), bool)
    ordinary = np.zeros(len(labels), bool)
    ordinary[bulk] = ordinary_levels(group["level_db"][bulk], group["profile"][bulk], labels[bulk] == NORMAL)
    # Lossless files show how high the sound really reaches, unless nearly all are lossy.
    lossless = bulk & (group["lossy"] == 0)
    full_band = lossless if lossless.sum() > USUAL_SHARE * bulk.sum() else bulk
    by_length = _without_the_lowest(group["duration_s"], bulk)
    by_band = _without_the_lowest(group["top_band_db"], full_band)
    # A recording that is cut short or dull would pass for variety among good parts, and so excuse itself.
    whole = ordinary & by_length & by_band
    norms = fit_norms(group, signal, by_length=by_length, by_level=whole if whole.any() else ordinary, by_band=by_band)
    for position, label in enumerate(labels):
        vitals = Vitals(*(group[name][position] for name in _VITALS))
        known_verdict = (lambda _: "fail") if label == FAULTY else None
        is_usable = ordinary[position] or norms.gain.may_be_the_part(vitals.level_db)
        yield norms.problem(vitals) or (None if is_usable else norms.gain_problem(vitals, known_verdict))


def _without_the_lowest(values: np.ndarray, among: np.ndarray) -> np.ndarray:
    return among & (values >= np.quantile(values[among], USUAL_SHARE, method="nearest"))
