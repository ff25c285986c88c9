"""Measure and judge repeated takes of several parts, and find out how much of the spread the test itself causes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wiperqc.dataset.lots import Entry, list_lot
from wiperqc.dataset.survey import Choices
from wiperqc.errors import WiperQCError
from wiperqc.gauging.anova import GaugeRR, gauge_rr
from wiperqc.inspection.batch import inspection_of, plan_jobs, run_jobs
from wiperqc.inspection.conditions import Conditions
from wiperqc.inspection.result import INVALID, PASS, Inspection
from wiperqc.measurement.figures import Figure, figure_of
from wiperqc.measurement.recording import Request, measure_files
from wiperqc.measurement.result import Measurement
from wiperqc.model.contents import Model
from wiperqc.parallel import Workers

SCORE = "score"
_NEEDS = "a gauge study takes two or more parts, each recorded twice or more on every rig"


@dataclass(frozen=True)
class Take:
    """One recording of the part `unit` on a `rig`, with its figures and, given a model, its result."""

    unit: str
    rig: str
    measurement: Measurement
    inspection: Inspection | None


@dataclass(frozen=True)
class FigureStudy:
    """The `analysis` of the figure with this `name`. `tolerance` is the width of its limit, if that has two sides."""

    name: str
    title: str
    unit: str
    analysis: GaugeRR
    tolerance: float | None

    @property
    def percent_tolerance(self) -> float | None:
        """Six standard deviations of the test, as a percentage of the tolerance."""
        return 600 * self.analysis.grr / self.tolerance if self.tolerance else None


@dataclass(frozen=True)
class Agreement:
    """How often the takes of one part agree on whether it passes.

    Attributes
    ----------
    same_rig, across_rigs : float or None
        The share of pairs of takes that agree, on one rig and on two different ones.
    unanimous : float
        The share of parts whose takes all agree.
    kappa : float or None
        Fleiss's kappa, which is 0 for what chance gives and 1 at best. None if all takes pass, or none does.
    """

    same_rig: float | None
    across_rigs: float | None
    unanimous: float
    kappa: float | None


@dataclass(frozen=True)
class Gauge:
    """The result of `wiperqc.gauge`.

    Attributes
    ----------
    takes : list of Take
        The recordings that count.
    left_out : dict
        The cause for each other recording, by its file.
    model : Model or None
        What gave the scores and verdicts.
    """

    takes: list[Take]
    left_out: dict[str, str]
    model: Model | None

    @cached_property
    def figures(self) -> list[FigureStudy]:
        """The score, and each single figure in each section, where enough takes have it."""
        rows = [{("", SCORE): take.inspection.score} if take.inspection else {} for take in self.takes]
        units: dict[str, str | None] = {}
        for row, take in zip(rows, self.takes, strict=True):
            for prefix, section in take.measurement.by_section.items():
                row |= {(prefix, name): value for name, value in section.figures.items()}
                units[prefix] = section.level_unit
        studies = []
        for prefix, name in dict.fromkeys(key for row in rows for key in row):
            values = np.array([row.get((prefix, name)) for row in rows], float)
            known = np.isfinite(values)
            if analysis := gauge_rr(values[known], *(self._frame[key].to_numpy()[known] for key in ("unit", "rig"))):
                figure = Figure(SCORE, "") if name == SCORE else figure_of(name)
                unit = figure.unit_for(units.get(prefix) == "dB SPL")
                studies.append(FigureStudy(prefix + name, prefix + figure.title, unit, analysis, self._tolerance(name)))
        return studies

    @cached_property
    def agreement(self) -> Agreement | None:
        """None without a model."""
        if self.model is None:
            return None
        passed = self._frame.passed

        def pairs(*keys: str) -> np.ndarray:
            """Among takes that share these: how many ordered pairs agree, and how many there are."""
            passes, count = passed.groupby([self._frame[key] for key in keys]).agg(["sum", "size"]).to_numpy().T
            others = count - passes
            return np.array([passes @ (passes - 1) + others @ (others - 1), count @ (count - 1)])

        every, same = pairs("unit"), pairs("unit", "rig")
        same_rig, across_rigs = (float(agreeing / count) if count else None for agreeing, count in (same, every - same))
        by_chance = passed.mean() ** 2 + (1 - passed.mean()) ** 2
        kappa = float((every[0] / every[1] - by_chance) / (1 - by_chance)) if by_chance < 1 else None
        return Agreement(same_rig, across_rigs, float((passed.groupby(self._frame.unit).nunique() == 1).mean()), kappa)

    @cached_property
    def offsets_db(self) -> pd.DataFrame:
        """By rig and third octave: the microphone's level over the mean of all rigs. Empty for one rig."""
        levels = pd.DataFrame([take.measurement.third_octaves_db for take in self.takes]).dropna(axis=1)
        by_rig = levels.groupby([self._frame.rig, self._frame.unit]).mean().groupby("rig").mean()
        return (by_rig - by_rig.mean())[: len(by_rig) if len(by_rig) > 1 else 0]

    @property
    def design(self) -> str:
        """The study's size, as a sentence."""
        parts, rigs = self._frame.unit.nunique(), self._frame.rig.nunique()
        return f"{len(self.takes)} takes of {parts} parts on {rigs} rig{'s' * (rigs > 1)}."

    def table(self) -> pd.DataFrame:
        """One row for each of the `figures`. Spreads are standard deviations."""
        names = "mean", "repeatability", "reproducibility", "grr", "part", "percent_grr", "categories", "assessment"
        return pd.DataFrame(
            {"figure": each.name, "unit": each.unit}
            | {name: getattr(each.analysis, name) for name in names}
            | {"percent_tolerance": each.percent_tolerance}
            for each in self.figures
        ).astype({"categories": "Int64"})

    def to_dict(self) -> dict[str, Any]:
        """The object that `wiperqc gauge --json` prints, as plain values."""
        table = self.table().astype(object)
        rows = table.where(table.notna(), None).to_dict("records")
        anovas = ([*map(asdict, each.analysis.sources)] for each in self.figures)
        return {
            "figures": [row | {"anova": anova} for row, anova in zip(rows, anovas, strict=True)],
            "agreement": self.agreement and asdict(self.agreement),
            "offsets_db": self.offsets_db.to_dict("index"),
            "takes": len(self.takes),
            "left_out": self.left_out,
            "model": self.model and self.model.id,
        }

    @cached_property
    def _frame(self) -> pd.DataFrame:
        rows = [(take.unit, take.rig, bool(take.inspection and take.inspection.verdict == PASS)) for take in self.takes]
        return pd.DataFrame(rows, columns=["unit", "rig", "passed"])

    def _tolerance(self, name: str) -> float | None:
        limits = [each for each in self.model.limits if each.name == name and not each.scope] if self.model else []
        return next((each.max - each.min for each in limits if each.min is not None and each.max is not None), None)


def run_study(
    source: Path, sheet: Path | None, model: Model | None, request: Request, group: str | None, workers: Workers
) -> Gauge:
    """A `model` brings its own channels, phases and sensitivity, of which the `request` may replace the last."""
    entries, _ = list_lot([source], sheet)
    if not any("unit" in entry.facts for entry in entries):
        raise WiperQCError(
            f"{source}: no sheet says which part each take is of; add labels.csv with file, unit and rig"
        )
    has_rigs = any("rig" in entry.facts for entry in entries)
    inspections: Sequence[Inspection | None] = [None] * len(entries)
    if model:
        conditions = Conditions(group, pascals_per_unit=request.choices.pascals_per_unit)
        jobs, _ = plan_jobs(model, [source], conditions, sheet)
        inspections, request = list(run_jobs(model, jobs, workers, inspection_of)), _as_trained(request, model)
    measurements = measure_files([entry.path for entry in entries], request, workers)

    takes, left_out, seen = list[Take](), {}, dict[str | None, str]()
    for entry, measurement, inspection in zip(entries, measurements, inspections, strict=True):
        first = seen.setdefault(measurement.sha256, measurement.file)
        copy = first != measurement.file and f"It is a copy of {first}, and no take of its own."
        if cause := _problem(entry, measurement, inspection, has_rigs) or copy:
            left_out[measurement.file] = cause
        else:
            takes.append(Take(entry.facts["unit"], entry.facts.get("rig", ""), measurement, inspection))
    rigs, rigs_of = {take.rig for take in takes}, Counter(unit for unit, _ in {(each.unit, each.rig) for each in takes})
    partial = {
        take.measurement.file: "Not every rig has a take of its part."
        for take in takes
        if rigs_of[take.unit] < len(rigs)
    }
    study = Gauge([take for take in takes if take.measurement.file not in partial], left_out | partial, model)
    if not study.figures:
        example = "".join(f" Left out {file}: {cause}" for file, cause in list(study.left_out.items())[:1])
        raise WiperQCError(f"{source}: {_NEEDS}; record more.{example}")
    return study


def _as_trained(request: Request, model: Model) -> Request:
    assert model.acoustics
    settings = model.acoustics.settings
    phases = {phase.name: (phase.start_s, phase.end_s) for phase in settings.phases}
    pascals = request.choices.pascals_per_unit or settings.pascals_per_unit
    return replace(request, choices=Choices(None, settings.channels, pascals, settings.ambient_channel, phases))


def _problem(entry: Entry, measurement: Measurement, inspection: Inspection | None, has_rigs: bool) -> str | None:
    if missing := [name for name in ("unit", "rig")[: 1 + has_rigs] if name not in entry.facts]:
        return f"The sheet gives it no {missing[0]}."
    return measurement.problem or (inspection.reason if inspection and inspection.verdict == INVALID else None)
