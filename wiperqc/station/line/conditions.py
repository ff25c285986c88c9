"""The group and values that a recording is judged under, where no label sheet gives them."""

import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from wiperqc.dataset.groups import AUTO_GROUP
from wiperqc.errors import WiperQCError
from wiperqc.inspection.conditions import Conditions, check_conditions
from wiperqc.model.contents import Model


def stated_conditions(usual: Conditions, group: str | None, assignments: Iterable[str]) -> Conditions:
    """The `usual` ones, but for the group and the NAME=NUMBER pairs that are stated."""
    values = {**usual.values, **dict(map(_named_number, assignments))}
    return replace(usual, group=(group or "").strip() or usual.group, values=values)


def check_usual_conditions(model: Model, usual: Conditions) -> None:
    """Raise if they contradict the model. What they leave open, each recording may still state."""
    values = dict.fromkeys(model.sheet_columns, 0.0)
    check_conditions(model, replace(usual, group=usual.group or AUTO_GROUP, values=values))


def _named_number(assignment: str) -> tuple[str, float]:
    name, _, text = assignment.partition("=")
    with suppress(ValueError):
        if math.isfinite(number := float(text)):
            return name.strip(), number
    raise WiperQCError(f"the value {assignment!r} is not NAME=NUMBER; write it as voltage=13.5")
