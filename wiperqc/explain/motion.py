"""Faults of the wipe itself, which no place in the spectrum is to blame for: the wrong speed, or a stall."""

import numpy as np

from wiperqc.acoustics.spans import true_spans
from wiperqc.acoustics.spectra import decibels
from wiperqc.features.description import Description
from wiperqc.model.references import References

_FEWEST_CYCLES = 5
_SPEED_SLACK = 1.08  # Beyond the range of good parts.
_STALL_DB, _SHORTEST_STALL_S = 10.0, 0.6


def speed_reason(references: References, group: int, description: Description) -> str | None:
    """A sentence if the wiper is clearly faster or slower than good parts, where nearly all of those have a cycle."""
    cycles_s = references.measures["cycle_s"][references.good_in(group)]
    rates = 60 / cycles_s[np.isfinite(cycles_s)]
    if not description.cycle_s or len(rates) < max(_FEWEST_CYCLES, 0.8 * len(cycles_s)):
        return None
    own, (low, high) = 60 / description.cycle_s, np.quantile(rates, (0.05, 0.95))
    # At half or twice the rate, the finder has more likely taken a stroke for the cycle, or the reverse.
    if any(low / _SPEED_SLACK <= factor * own <= high * _SPEED_SLACK for factor in (0.5, 1, 2)):
        return None
    how = "slowly" if own < low else "fast"
    return f"It runs too {how}: {own:.0f} cycles a minute, where good parts make {low:.0f} to {high:.0f}."


def stall_reason(references: References, group: int, description: Description, offset_s: float) -> str | None:
    """A sentence if the sound drops far below what the quietest good parts keep up for most of the time."""
    bands, good = description.bands, references.good_in(group)
    usual_db = np.quantile(references.measures["lasting_db"][good], 0.1, axis=0)
    quiet = np.median(decibels(bands.power) - usual_db, axis=1) < -_STALL_DB
    runs = true_spans(quiet) * bands.hop_s
    if not len(runs) or quiet.mean() > 0.9:
        return None
    start_s, end_s = offset_s + runs[np.diff(runs).argmax()]
    if end_s - start_s < _SHORTEST_STALL_S:
        return None
    return f"It falls nearly silent from {start_s:.1f} to {end_s:.1f} s, as a wiper does that stalls or stands still."
