"""The daily check of a rig: a master part's latest run against its first runs on that rig."""

from dataclasses import dataclass

import numpy as np

from wiperqc.inspection.result import FAIL, PASS
from wiperqc.station.line.drift import TRAITS, Trait
from wiperqc.station.store.database import Database
from wiperqc.station.store.results import Result, as_results, get_result

FIRST_RUNS = 5
_CHARTED = 60
_DEVIATIONS = 4.0  # More than the usual 3, since five runs show the spread only roughly.


@dataclass(frozen=True)
class Control:
    """One `trait` over the latest runs, with the `center` of the first runs and the `reach` allowed around it."""

    trait: Trait
    center: float
    reach: float
    runs: list[tuple[Result, float]]

    @property
    def change(self) -> float:
        """That of the latest run."""
        return self.runs[-1][1] - self.center


@dataclass(frozen=True)
class MasterCheck:
    """A master part on one rig and in one group. `count` is that of its runs, up to one more than `FIRST_RUNS`.

    `verdicts` are those that the latest run's model gave to the first runs.
    """

    latest: Result
    count: int
    controls: list[Control]
    verdicts: set[str]

    @property
    def problem(self) -> str | None:
        """A sentence if the latest run lies outside what the first runs allow."""
        for each in self.controls if self.count > FIRST_RUNS else ():
            if each.runs[-1][0].id == self.latest.id and abs(each.change) > each.reach:
                how = f"{abs(each.change):.2g} {each.trait.unit} {each.trait.words[each.change > 0]}"
                return f"It is {how} than in its first runs. Check {each.trait.suspects}."
        # A known fault can be a master part too, and must then go on failing.
        if self.count > FIRST_RUNS and (self.latest.verdict, *self.verdicts) in ((PASS, FAIL), (FAIL, PASS)):
            return f"Its verdict is {self.latest.verdict}, unlike in its first runs. Check the rig and the part."
        return None

    @property
    def remark(self) -> str:
        """The `problem`, or else how the check stands."""
        if self.count <= FIRST_RUNS:
            return f"Run {self.count} of the {FIRST_RUNS} that later ones are compared with."
        return self.problem or "It is as in its first runs."


def master_check(db: Database, run: Result) -> MasterCheck:
    """The check as of this valid run of a master part."""
    query = """SELECT * FROM results WHERE serial = ? AND rig = ? AND part_group = ? AND score IS NOT NULL AND time <= ?
               ORDER BY time {0}, id {0} LIMIT ?"""
    key = run.serial, run.rig, run.part_group, run.time
    first, latest = (
        as_results(db.execute(query.format(way), (*key, count)))
        for way, count in (("", FIRST_RUNS), ("DESC", _CHARTED))
    )
    controls, verdicts = [], {each.verdict for each in first if each.model == run.model}
    # The score is left out, as it changes with the model.
    for name, trait in ((name, trait) for name, trait in TRAITS.items() if trait.unit):
        usual = [each.traits[name] for each in first if name in each.traits]
        if usual and (runs := [(each, each.traits[name]) for each in reversed(latest) if name in each.traits]):
            spread = float(np.std(usual, ddof=1)) if len(usual) > 1 else 0
            controls.append(Control(trait, float(np.mean(usual)), max(_DEVIATIONS * spread, trait.least_change), runs))
    return MasterCheck(run, min(len(latest), FIRST_RUNS + 1), controls, verdicts)


def latest_checks(db: Database, serial: str) -> list[MasterCheck]:
    """One for each rig and group in which this master part has run."""
    query = "SELECT max(time), id FROM results WHERE serial = ? AND score IS NOT NULL GROUP BY rig, part_group"
    return [master_check(db, get_result(db, number)) for _, number in db.execute(query, (serial,)).fetchall()]
