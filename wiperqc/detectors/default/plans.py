"""How the default detector divides a table's columns into views."""

from dataclasses import replace

import numpy as np

from wiperqc.detectors.default.views import ViewPlan
from wiperqc.detectors.sample import Sample
from wiperqc.features.catalog import families_in
from wiperqc.features.families.paper import DELTA_COLUMNS, top_band_changes

# The thump stands this far above the lowest steady band. Wipers reach 30 dB or so, and running machines under 20.
_WIPER_THUMP_DB = 24
_REVERSAL_LEAD = 2.0
_FIRST_VIEWS = ("paper", "peak", "low", "high", "impact", "pulse", "swing")


def plan_views(sample: Sample) -> list[ViewPlan]:
    """One view for each descriptor family that the sample has whole, and one for all its other columns."""
    positions = {name: position for position, name in enumerate(sample.columns)}
    families = [family for family in families_in(positions) if positions.keys() >= set(family.columns)]
    columns = {family.name: [positions.pop(name) for name in family.columns] for family in families}
    plans = {family.name: ViewPlan(family.name, columns[family.name]) for family in families if family.is_view}
    if not plans:
        return [ViewPlan("columns", list(range(sample.rows.shape[1])))]

    thump = [*columns.get("thump", ()), *columns.get("steady", ())]
    # Where blades turn, reversal noise is both the commonest fault and the subtlest.
    turns = len(thump) > 1 and np.median(sample.rows[:, thump[0]] - sample.rows[:, thump[1]]) > _WIPER_THUMP_DB
    refinements: dict[str, dict] = {
        "paper": {"harmless": top_band_changes(sample.rate) if sample.rate else None, "noisy": DELTA_COLUMNS},
        "peak": {"levels": True, "rise": columns.get("tone")},
        "low": {"rise": thump, "lead": _REVERSAL_LEAD if turns else 0},
    }
    names = [name for name in dict.fromkeys([*_FIRST_VIEWS, *plans]) if name in plans]
    others = [ViewPlan("sheet", list(positions.values()))] if positions else []
    return [replace(plans[name], **refinements.get(name, {})) for name in names] + others
