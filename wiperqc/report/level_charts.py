"""Charts of levels: through the wipe cycle, and across the spectrum. They need no audio of the training recordings."""

from dataclasses import dataclass

import numpy as np

from wiperqc.acoustics.spectra import BAND_COUNT, decibels
from wiperqc.features.references import lasting_db, meter_powers
from wiperqc.inspection.analysis import AnalyzedRecording
from wiperqc.inspection.result import Inspection
from wiperqc.inspection.sound import level_scale
from wiperqc.model.contents import Model
from wiperqc.report.axes import Axis, axis_around, frequency_axis, linear_axis, points
from wiperqc.report.listening import NEIGHBORS_HEARD

_MOST_POINTS = 1000
_RANGE_PERCENTILES = (5, 95)


@dataclass(frozen=True)
class Trace:
    """A curve with its axes. `points` is the text of an SVG polyline."""

    x: Axis
    y: Axis
    points: str


@dataclass(frozen=True)
class Spectrum:
    """A recording's spectrum, with the SVG points of the good parts' range and of its neighbours' spectra."""

    own: Trace
    good_range: str
    neighbors: list[str]


def fast_level_trace(model: Model, result: Inspection, analysis: AnalyzedRecording) -> Trace:
    """The A-weighted level over the whole recording, on axes that also hold the reversals' good ranges."""
    assert model.acoustics
    levels, recording = analysis.description.levels, analysis.recording
    starts = np.arange(0, len(levels.fast_db), len(levels.fast_db) // _MOST_POINTS + 1)
    fast_db = np.maximum.reduceat(levels.fast_db, starts) + level_scale(model.acoustics)[1]
    ranges = [level for good in result.reversal_ranges for level in (good.low_db, good.high_db)]
    turns = [turn.lafmax_db for turn in result.reversals]
    limits = passed_limits(result).values()
    # The meter rises from nothing, so its lowest readings are left out.
    y = axis_around(
        [np.percentile(fast_db, 10), fast_db.max(), *ranges, *turns, *limits], margin=0.15, ticks=4, upward=True
    )
    x = linear_axis(recording.offset_s, recording.offset_s + recording.duration_s, ticks=5, unit=" s")
    return Trace(x, y, points(x, y, recording.offset_s + starts * levels.hop_s, fast_db))


def passed_limits(result: Inspection) -> dict[str, float]:
    """The maxima of LAeq and LAFmax that the section at fault is above, by their titles."""
    own = (each for each in result.limits if (each.channel, each.phase) == (result.channel, result.phase))
    return {each.title: each.max or 0 for each in own if each.is_above and each.name in ("laeq_db", "lafmax_db")}


def score_timeline(result: Inspection) -> Trace | None:
    """The score of each window of a long recording, on an axis that also holds the threshold."""
    if not result.timeline:
        return None
    times_s = np.array([(window.start_s, window.end_s) for window in result.timeline])
    times_s[1:, 0] = times_s[:-1, 1] = (times_s[1:, 0] + times_s[:-1, 1]) / 2  # Windows overlap.
    scores = np.repeat([window.score for window in result.timeline], 2)
    x = linear_axis(times_s.min(), times_s.max(), ticks=7, unit=" s")
    y = axis_around(np.r_[scores, result.threshold], margin=0.15, ticks=4, upward=True)
    return Trace(x, y, points(x, y, times_s.ravel(), scores))


def spectra(model: Model, result: Inspection, analysis: AnalyzedRecording) -> dict[str, Spectrum]:
    """Each band's highest and lasting level, beside those that the model stores."""
    assert model.acoustics
    bands, offset_db = analysis.description.bands, level_scale(model.acoustics)[1]
    x, hz = frequency_axis(bands.centres_hz, upward=False), bands.centres_hz
    neighbors = [neighbor.reference for neighbor in result.neighbors[:NEIGHBORS_HEARD]]

    def spectrum(own_db: np.ndarray, measure: str) -> Spectrum:
        own_db, stored = own_db[:BAND_COUNT] + offset_db, model.references.measures[measure][:, :BAND_COUNT] + offset_db
        low, high = np.percentile(stored[model.references.good_in(analysis.group)], _RANGE_PERCENTILES, axis=0)
        y = axis_around(np.r_[own_db, low, high], ticks=4, upward=True)
        good_range = points(x, y, np.r_[hz, hz[::-1]], np.r_[low, high[::-1]])
        return Spectrum(
            Trace(x, y, points(x, y, hz, own_db)), good_range, [points(x, y, hz, stored[n]) for n in neighbors]
        )

    return {
        "Highest": spectrum(decibels(meter_powers(bands).max(axis=0)), "ceiling_db"),
        "Lasting": spectrum(lasting_db(bands), "lasting_db"),
    }
