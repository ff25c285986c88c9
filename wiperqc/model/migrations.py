"""Bring a model of an older format up to date, as the JSON and arrays that it was read into."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from wiperqc.labels import EXCLUDED, NORMAL, SHEET_PREFIX, UNLABELED

Record = dict[str, Any]  # A dataclass as JSON. In place of an array it has that array's key.
Arrays = dict[str, np.ndarray]


def migrate(model: Record, arrays: Arrays, version: int) -> None:
    """Change `model` and `arrays` in place, from the format `version` to the current one."""
    for step in _STEPS[version - 1 :]:
        step(model, arrays)


def _from_format_1(model: Record, arrays: Arrays) -> None:
    _scorer_from_format_1(model["scorer"], arrays)
    del model["summary"]["rare_kind"]
    model["summary"]["identifiers"] = []
    blanks = [""] * len(model["references"]["files"])
    medians = arrays[model["medians"]][[name.startswith(SHEET_PREFIX) for name in model["columns"]]]
    sheet_values = _stored(arrays, np.tile(medians, (len(blanks), 1)))  # It kept no others.
    model["references"] |= {"faults": blanks, "units": blanks, "sheet_values": sheet_values}
    model["references"]["calibrates_as"] = _calibrates_as(model["references"], model["calibration"], arrays)
    _calibration_from_format_1(model["calibration"], arrays)
    if baseline := model["baseline"]:
        baseline["states"] = [baseline.pop("state")]
        baseline["inputs"] = {name: baseline.pop(name) for name in ("columns", "origins")}
    if acoustics := model["acoustics"]:
        _rename(acoustics["length"], half_excess="half_shift", excess_per_log_windows="shift_per_log_windows")
        # It could hold NaN, which limited nothing.
        maxima = {name: level for name, level in acoustics.pop("limits").items() if level is not None}
        model["limits"] = [{"name": name, "max": level} for name, level in maxima.items() if math.isfinite(level)]
        norms = acoustics["norms"]
        _rename(norms, health="signal")
        by_group = zip(arrays[norms.pop("cycle_s")].tolist(), norms.pop("gains"), strict=True)
        acoustics["norms"] = [norms | {"cycle_s": cycle_s, "gain": gain} for cycle_s, gain in by_group]


def _scorer_from_format_1(scorer: Record, arrays: Arrays) -> None:
    """Its formula is the current one with even spacing, equal weights, and some constants that are now stored."""
    stored = partial(_stored, arrays)
    _rename(scorer, found_kinds="found_variants")
    for view in scorer["views"]:
        _rename(view["graph"], excess="overshoot")
        view["graph"]["spacing"] = stored(np.ones(len(arrays[view["graph"]["members"]])))
        if rise := view["rise"]:
            rise |= {name: stored(0.6 * arrays[rise[name]][:, None]) for name in ("coefficients", "offsets")}
            rise["bounds"] = [-1.2, 4.8]
    fusion = scorer["fusion"]
    groups, views = arrays[fusion["centers"]].shape
    fusion |= {
        "spreads": stored(np.tile(arrays[fusion["spreads"]], (groups, 1))),
        "weights": stored(np.ones(views)),
        "sharpness": 2.0,
        "fused_centers": stored(np.zeros(groups)),
        "fused_spreads": stored(np.ones(groups)),
    }


def _calibrates_as(references: Record, calibration: Record, arrays: Arrays) -> list[str]:
    """Format 1 kept only the scores that set the threshold, so the rows have to be recognised by those."""
    scores, labels = arrays[references["scores"]], np.array(references["labels"])
    as_normal, as_good = (np.isin(scores, arrays[calibration[name]]) for name in ("normal_scores", "good_scores"))
    picked = arrays[references["good"]] & (labels == NORMAL) & ~as_normal
    return np.where(picked, np.where(as_good, UNLABELED, EXCLUDED), labels).tolist()


def _calibration_from_format_1(calibration: Record, arrays: Arrays) -> None:
    """It had no suspects among its scores, and knew only how many parts they came from."""
    for name in ("normal", "good"):
        count, units = len(arrays[calibration[f"{name}_scores"]]), calibration.pop(f"{name}_units")
        calibration[f"{name}_weights"] = _stored(arrays, np.full(count, units / max(count, 1)))
    calibration |= {
        "ceiling": float(arrays[calibration["good_scores"]].max()),
        "has_wide_tail": False,
        "left_out_units": 0,
    }


def _stored(arrays: Arrays, array: np.ndarray) -> str:
    arrays[key := f"migrated/{len(arrays)}"] = array
    return key


def _rename(record: Record, **new_names: str) -> None:
    for old, new in new_names.items():
        record[new] = record.pop(old)


_STEPS: list[Callable[[Record, Arrays], None]] = [_from_format_1]
