"""The limits file, in TOML: one table for each figure, or several where it differs by group, phase or channel."""

import json
import tomllib
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from wiperqc.errors import WiperQCError
from wiperqc.measurement.figures import BANDS, band_name, figure_of, split_band
from wiperqc.measurement.limits import Limit

_MOST_BYTES = 2**20
_BOUNDS = "min", "max"
_SCOPE: dict[str, tuple[type, ...]] = {
    "group": (str, int),
    "phase": (str, int),
    "channel": (int,),
    "gear_ratio": (int, float),
}


def read_limits(path: Path) -> list[Limit]:
    """The limits in a file. Raise with the place of anything that cannot be right."""
    try:
        if not path.is_file() or path.stat().st_size > _MOST_BYTES:
            raise WiperQCError(f"{path}: no such limits file of under 1 MiB; `wiperqc limits` proposes one")
        tables = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise WiperQCError(f"{path}: cannot be opened ({error.strerror}); check its permissions") from error
    except UnicodeDecodeError as error:
        raise WiperQCError(f"{path}: not UTF-8 text; save it as UTF-8") from error
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise WiperQCError(f"{path}: not TOML: {error}; write numbers with a point, as max = 54.5") from error
    shared = {"gear_ratio": tables.pop("gear_ratio")} if "gear_ratio" in tables else {}
    limits: dict[tuple[str, str], Limit] = {}
    for name, entries in tables.items():
        for number, entry in enumerate(entries if isinstance(entries, list) else [entries], 1):
            place = f"[[{name}]] number {number}" if isinstance(entries, list) else f"[{name}]"
            try:
                for limit in _limits(name, entry, shared):
                    if limits.setdefault((limit.name, limit.scope.casefold()), limit) is not limit:
                        raise WiperQCError(f"{limit.name} has a limit there already; join the two")
            except WiperQCError as error:
                raise WiperQCError(f"{path}, {place}: {error}") from error
    if not limits:
        raise WiperQCError(f"{path}: holds no limit; add a table such as [laeq_db] with max = 55")
    return list(limits.values())


def limits_text(limits: Sequence[Limit], remarks: dict[Limit, str]) -> str:
    """The file that `read_limits` reads as these limits, with a remark after any single figure's heading."""

    def table_of(limit: Limit) -> tuple[str, str]:
        return f"{band[0]}_db" if (band := split_band(limit.name)) else limit.name, limit.scope

    tables, is_scoped = [], any(limit.scope for limit in limits)
    for (name, _), members in groupby(limits, table_of):
        first, *_ = run = list(members)
        lines = [(f"[[{name}]]" if is_scoped else f"[{name}]") + (f"  # {remarks[first]}" if first in remarks else "")]
        scope = {key: getattr(first, key) for key in _SCOPE}
        lines += [
            f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in scope.items() if value is not None
        ]
        for limit in run:
            band = split_band(limit.name)
            bounds = ((bound, getattr(limit, bound)) for bound in _BOUNDS)
            lines += [
                f"{bound}{f'.{band[1]}' if band else ''} = {value:g}" for bound, value in bounds if value is not None
            ]
        tables.append("\n".join(lines) + "\n")
    return "\n".join(tables)


def _limits(name: str, entry: object, shared: dict[str, Any]) -> Iterator[Limit]:
    family = name.removesuffix("_db") if name.endswith("_db") else ""
    if family not in BANDS:
        figure_of(name)
    if not isinstance(entry, dict):
        raise WiperQCError(f"write [{name}] on a line of its own, and min or max below it")
    if unknown := [key for key in entry if key not in (*_BOUNDS, *_SCOPE)]:
        raise WiperQCError(f"{unknown[0]!r} is no part of a limit; choose from {', '.join([*_BOUNDS, *_SCOPE])}")
    given = (shared if name.startswith("order_") else {}) | entry
    scope: dict[str, Any] = {key: _typed(key, given[key], types) for key, types in _SCOPE.items() if key in given}
    scope |= {key: str(scope[key]).strip() for key in ("group", "phase") if key in scope}
    if family not in BANDS:
        yield Limit(name, _number("min", entry.get("min")), _number("max", entry.get("max")), **scope)
        return
    lows, highs = (dict(_mask(family, bound, entry.get(bound, {}))) for bound in _BOUNDS)
    if not lows | highs:
        raise WiperQCError(f"the mask has no band; write max.{BANDS[family][9]} = 50")
    for band in sorted(lows | highs, key=float):
        yield Limit(band_name(family, band), lows.get(band), highs.get(band), **scope)


def _mask(family: str, bound: str, mask: object) -> Iterator[tuple[str, float | None]]:
    if not isinstance(mask, dict):
        raise WiperQCError(f"a mask has a {bound} for each band; write {bound}.{BANDS[family][9]} = 50")
    for key, value in mask.items():
        # To TOML, the bare key 31.5 is the key 5 within the key 31.
        for band, level in (
            [(f"{key}.{end}", each) for end, each in value.items()] if isinstance(value, dict) else [(key, value)]
        ):
            if band not in BANDS[family]:
                known = f"{', '.join(BANDS[family][:4])} and so on up to {BANDS[family][-1]}"
                raise WiperQCError(f"there is no {family.replace('_', ' ')} {band}; choose from {known}")
            yield band, _number(f"{bound}.{band}", level)


def _number(key: str, value: object) -> float | None:
    """By way of text, as `float` raises for a whole number that is too large for it."""
    return None if value is None else float(str(_typed(key, value, (int, float))))


def _typed(key: str, value: object, types: tuple[type, ...]) -> Any:
    if type(value) not in types:
        wanted = "a name in quotes" if str in types else "a number" if float in types else "a whole number"
        raise WiperQCError(f"{key} is {str(value)[:40]!r}, and must be {wanted}")
    return value
