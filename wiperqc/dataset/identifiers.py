"""Tell the columns that name or count rows from those that measure them.

A serial number would pass for a measurement, and every later part would lie beyond those of training.
"""

import re

import numpy as np

_WHOLE_NAMES = ("index", "unnamed:_0", "day", "time", "lot", "batch")
_ANY_WORDS = {"serial", "seriennummer", "sn", "barcode", "date", "timestamp"}
_LAST_WORDS = ("id", "no", "nr", "number")
_CHANCE = 1e-6  # A pattern that measurements would show less often than this is taken for counting.


def is_named_as_identifier(name: str) -> bool:
    """Whether a column's tidy name says that it identifies rows.

    >>> [is_named_as_identifier(name) for name in ("serial_no.", "part-id", "cycle_time", "idle_current")]
    [True, True, False, False]
    """
    words = re.findall(r"[^\W_]+", name) or [""]
    return name in _WHOLE_NAMES or not _ANY_WORDS.isdisjoint(words) or words[-1] in _LAST_WORDS


def counts_rows(values: np.ndarray) -> bool:
    """Whether a column holds whole numbers that never repeat, and either only rise or lie too close to be measured.

    >>> counts_rows(np.arange(1000.0, 1600, 30)), counts_rows(np.array([2810.0, 2795, 2803, 2799]))
    (True, False)
    """
    values = values[np.isfinite(values)]
    if len(values) < 2 or (values % 1).any() or len(np.unique(values)) < len(values):
        return False
    earlier = np.arange(len(values))
    log_chance_to_rise = -np.log1p(earlier).sum() if (np.diff(values) > 0).all() else 0
    log_chance_of_no_repeat = np.log1p(-earlier / (np.ptp(values) + 1)).sum()
    return bool(min(log_chance_to_rise, log_chance_of_no_repeat) < np.log(_CHANCE))
