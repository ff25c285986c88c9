"""All descriptor families. To add one, put a module with a tuple `FAMILIES` into `wiperqc.features.families`."""

from collections.abc import Iterable, Sequence
from importlib import import_module
from pkgutil import iter_modules

import numpy as np

from wiperqc.features import families as family_modules
from wiperqc.features.description import Description
from wiperqc.features.families.paper import PAPER
from wiperqc.features.family import Family


def _find_families() -> tuple[Family, ...]:
    modules = [
        import_module(f"{family_modules.__name__}.{each.name}") for each in iter_modules(family_modules.__path__)
    ]
    found = [family for module in modules for family in module.FAMILIES]
    return tuple(sorted(found, key=lambda family: family is not PAPER))


FAMILIES = _find_families()
FEATURE_COLUMNS = tuple(column for family in FAMILIES for column in family.columns)


def families_in(columns: Iterable[str]) -> list[Family]:
    """The families that have any of these columns, in the order in which they first appear.

    >>> [family.name for family in families_in(["file", "extra_low_03", "rms_mean"])]
    ['low', 'paper']
    """
    owners = {column: family for family in FAMILIES for column in family.columns}
    return list({owners[column].name: owners[column] for column in columns if column in owners}.values())


def feature_values(description: Description, families: Sequence[Family] = FAMILIES) -> np.ndarray:
    """The values of these families' columns for one recording, side by side, as float32."""
    return np.concatenate([family.compute(description) for family in families], axis=None, dtype=np.float32)


def with_gain(values: np.ndarray, gain_db: float, families: Sequence[Family] = FAMILIES) -> np.ndarray:
    """What `feature_values` would give for the same sound, recorded `gain_db` louder."""
    parts = np.split(values, np.cumsum([len(family.columns) for family in families[:-1]], dtype=int))
    return np.concatenate([family.at_gain(part, gain_db) for family, part in zip(families, parts, strict=True)])
