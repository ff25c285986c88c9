"""Propose limits from the figures of good parts, for an engineer to edit."""

import math
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from scipy.special import ndtr, stdtrit

from wiperqc.dataset.lots import list_lot
from wiperqc.errors import WiperQCError
from wiperqc.labels import NORMAL
from wiperqc.measurement.figures import MEAN, figure_of
from wiperqc.measurement.limits import Limit
from wiperqc.measurement.limits_file import limits_text
from wiperqc.measurement.recording import Request, measure_files
from wiperqc.measurement.result import Measurement
from wiperqc.parallel import Workers

FEWEST_PARTS = 8
_DEVIATIONS = 4.0  # That is a Cpk of 1.33.
_CONFIDENCE_DEVIATIONS = 3.0
_BOTH_SIDES = "cycles_per_minute", MEAN
_LEAST_SHARE = 0.9  # Of the good parts, that must have a figure for it to get a limit.
_HEAD = """\
# Proposed from {count} good recordings: each limit lies 4 standard deviations from their mean, or more if they are few.
# These describe the parts that you have, and are no specification. Put in your customer's figures, delete what you do
# not need, and then run: wiperqc adjust --limits THIS_FILE
# Levels are in {unit}.

"""

Place = tuple[str | None, str | None, int | None]  # A group, a phase and a channel.


def proposal_for(source: Path, sheet: Path | None, request: Request, workers: Workers) -> tuple[str, list[Measurement]]:
    """The text of a limits file for the good recordings in a folder, and those that could not be measured."""
    if not (good := [entry for entry in list_lot([source], sheet)[0] if entry.label == NORMAL]):
        raise WiperQCError(f"{source}: nothing is labelled normal; put known good recordings in a folder named normal")
    measured = list(measure_files([entry.path for entry in good], request, workers))
    usable = [(each, entry.facts.get("group")) for each, entry in zip(measured, good, strict=True) if not each.problem]
    return propose_limits(usable, request.gear_ratio), [each for each in measured if each.problem]


def propose_limits(good: Iterable[tuple[Measurement, str | None]], gear_ratio: float | None) -> str:
    """The text of a limits file, from the measurements of good parts with their groups."""
    by_place, units, count = defaultdict[Place, list[dict[str, float]]](list), set(), 0
    for measured, group in good:
        count += 1
        units.add(measured.level_unit)
        for section in measured.by_section.values():
            channel = section.channel if section.channel != measured.channel else None
            by_place[group, section.phase, channel].append(section.figures | section.bands)
    if len(units) > 1:
        raise WiperQCError("some of the recordings are calibrated and some are not; give --sensitivity")
    remarks: dict[Limit, str] = {}
    for (group, phase, channel), rows in by_place.items() or [((None, None, None), [])]:
        if len(rows) < FEWEST_PARTS:
            of_group = f" of the group {group}" if group else ""
            raise WiperQCError(f"{len(rows)} good recordings{of_group} are too few for limits; it takes {FEWEST_PARTS}")
        for name in dict.fromkeys(name for row in rows for name in row):
            if len(values := np.array([row[name] for row in rows if name in row])) >= _LEAST_SHARE * len(rows):
                low, high = _bounds(name, values)
                ratio = gear_ratio if name.startswith("order_") else None
                remarks[Limit(name, low, high, group, phase, channel, ratio)] = _remark(name, values)
    shown = {limit: remark for limit, remark in remarks.items() if remark}
    return _HEAD.format(count=count, unit=units.pop()) + limits_text(list(remarks), shown)


def _bounds(name: str, values: np.ndarray) -> tuple[float | None, float]:
    """Few parts leave the spread uncertain. The bounds widen as a prediction interval at three deviations does."""
    widening = stdtrit(len(values) - 1, ndtr(_CONFIDENCE_DEVIATIONS)) / _CONFIDENCE_DEVIATIONS
    reach = _DEVIATIONS * widening * math.sqrt(1 + 1 / len(values)) * values.std(ddof=1)
    scale = 10 ** figure_of(name).decimals
    low, high = min(values.mean() - reach, values.min()), max(values.mean() + reach, values.max())
    return math.floor(low * scale) / scale if name in _BOTH_SIDES else None, math.ceil(high * scale) / scale


def _remark(name: str, values: np.ndarray) -> str:
    if name.startswith(("third_octave_", "order_")):
        return ""
    mean, low, high = (f"{each:.{figure_of(name).decimals}f}" for each in (values.mean(), values.min(), values.max()))
    return f"Good parts have {low} to {high}, and {mean} on average."
