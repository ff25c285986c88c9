"""The ways in which a recording differs from good parts, each with its places. Any of them may have made the score."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from wiperqc.acoustics.spans import best_span, true_spans
from wiperqc.acoustics.spectra import BAND_COUNT, WIDE_BANDS, BandSpectrogram, decibels
from wiperqc.explain.event_kinds import HIGHEST_THUMP_HZ
from wiperqc.explain.events import Event, is_tone
from wiperqc.explain.excess import Excess
from wiperqc.explain.places import Place, rounded_hz
from wiperqc.features.references import meter_powers

_LEAST_DEVIATIONS, _LEAST_DB = 1.5, 1.0
_STEP_DB = 3.0  # Neighbouring bands whose excess differs by more than this are separate places.
_PEAK_DB = 10.0  # A band's peaks are its moments within this of the highest.
_NEAR_CEILING_DB = -3.0  # A region takes part in an event if it comes this near to the highest of good parts.
_REGION_BANDS = 3
_AROUND_S = 0.1
_CLICK_DB, _MOST_CLICKS = 4.0, 800
_EDGE_S = 0.5
_MOST_PEAKS = 40  # For each region.


@dataclass(frozen=True)
class Lead:
    """One difference from good parts.

    Attributes
    ----------
    form : {"events", "whine", "lasting", "clicks", "peaks"}
        Events of one kind, a lasting tone, another lasting change, single clicks, or a change of the loudest moments.
    places : list of Place
        Unless they come from events, the clearest is first.
    events : list of Event
        Those that the places stand for, if any, worst first.
    """

    form: Literal["events", "whine", "lasting", "clicks", "peaks"]
    places: list[Place]
    events: Sequence[Event] = ()


@dataclass(frozen=True)
class Stretch:
    """The part of a recording that scored worst: its times in the file, its `bands`, and its `excess`."""

    start_s: float
    end_s: float
    bands: BandSpectrogram
    excess: Excess


@dataclass(frozen=True)
class Around:
    """The worst stretch with all that scores high next to it: its times in the file, and its `power` by frame."""

    start_s: float
    end_s: float
    power: np.ndarray

    def while_true(self, evidence: np.ndarray) -> tuple[float, float]:
        """The times between which `evidence`, which has a value for each frame, adds up to the most."""
        (start, stop), hop_s = best_span(evidence), (self.end_s - self.start_s) / len(evidence)
        before_s, after_s = start * hop_s, (len(evidence) - stop) * hop_s
        # So near to an end, it is only the wipe that swells and fades.
        return self.start_s + before_s * (before_s > _EDGE_S), self.end_s - after_s * (after_s > _EDGE_S)


def event_leads(events: Sequence[Event], stretch: Stretch) -> Iterator[Lead]:
    """One for each kind of event in the stretch, with all events of that kind. `events` are worst first."""
    inside = [event for event in events if event.start_s < stretch.end_s and event.end_s > stretch.start_s]
    for sound in dict.fromkeys(event.sound for event in inside):
        worst = next(event for event in inside if event.sound == sound)
        alike = [worst, *(event for event in events if event.sound == sound and event is not worst)]
        places = [Place(each.start_s, each.end_s, each.low_hz, each.high_hz, each.excess_db) for each in alike]
        yield Lead("events", places, alike)


def burst_lead(events: Sequence[Event], bands: BandSpectrogram, excess: Excess, offset_s: float) -> Lead:
    """The same short `events`, in every region where they stand out, and down to the sound just before and after.

    An event's own band and excess describe it well, and still leave much of a click or a rattle behind.
    """
    regions = np.arange(BAND_COUNT).reshape(-1, _REGION_BANDS)
    power, places, around = bands.power[:, regions].sum(axis=2), [], round(_AROUND_S / bands.hop_s)
    for event in events:
        first, last = (round((time_s - offset_s) / bands.hop_s) for time_s in (event.start_s, event.end_s))
        sides = power[max(first - around, 0) : max(first - 1, 1)], power[min(last + 2, len(power) - 1) :][:around]
        usual = np.mean([np.median(side, axis=0) for side in sides], axis=0)
        rises = decibels(power[first : last + 1].mean(axis=0)) - decibels(usual)
        odd = excess.passing_db[first : last + 1, regions].max(axis=(0, 2)) > _NEAR_CEILING_DB
        for number in np.flatnonzero(odd & (rises > 2 * _LEAST_DB)):
            places.append(_place(bands, event.start_s, event.end_s, regions[number], rises[number]))
    return Lead("events", places, events)


def lasting_leads(stretch: Stretch, around: Around) -> Iterator[Lead]:
    """The bands that are too loud all along the stretch, and those that are too quiet, for as long as that lasts."""
    rises, deviations = stretch.excess.lasting_db, stretch.excess.lasting_deviations
    for sign in 1, -1:
        clearness = np.where(sign * rises > _LEAST_DB, sign * deviations, 0)
        odd = clearness > max(_LEAST_DEVIATIONS, clearness.max() / 4)
        if runs := sorted(_even_runs(np.where(odd, rises, np.nan)), key=lambda run: -clearness[run].max()):
            halfway_db = np.median(decibels(stretch.bands.power[:, runs[0]]).mean(axis=1)) - rises[runs[0]].mean() / 2
            times_s = around.while_true(sign * (decibels(around.power[:, runs[0]]).mean(axis=1) - halfway_db))
            places = [_place(stretch.bands, *times_s, run, rises[run].mean()) for run in runs]
            yield Lead("whine" if sign > 0 and is_tone(rises, int(clearness.argmax())) else "lasting", places)


def click_lead(stretch: Stretch, strokes: np.ndarray, trains: Sequence[Event]) -> Lead:
    """Every click, down to the sound around it, but for the thumps outside the frames that `strokes` marks.

    `trains` are lasting events that consist of clicks. In those, most frames have one, so the gaps show the level.
    """
    bands, regions = stretch.bands, np.arange(BAND_COUNT).reshape(-1, 2 * _REGION_BANDS)
    levels, reach = decibels(bands.power[:, regions].sum(axis=2)), round(_AROUND_S / bands.hop_s)
    nearby = sliding_window_view(np.pad(levels, ((reach, reach), (0, 0)), "reflect"), 2 * reach + 1, axis=0)
    rises = levels - np.quantile(nearby, 0.25 if trains else 0.5, axis=2)
    rises *= strokes[:, None] | (bands.centres_hz[regions].mean(axis=1) > HIGHEST_THUMP_HZ)
    # One region alone stands out by chance.
    loud = (rises > _STEP_DB) & (np.sort(rises, axis=1)[:, -2:].mean(axis=1, keepdims=True) > _CLICK_DB)
    places = []
    for frame, region in sorted(np.argwhere(loud).tolist(), key=lambda cell: -rises[*cell])[:_MOST_CLICKS]:
        start_s, end_s = (stretch.start_s + max(frame + side, 0) * bands.hop_s for side in (-0.25, 0.25))
        places.append(_place(bands, start_s, end_s, regions[region], rises[frame, region]))
    return Lead("clicks", places, trains)


def peak_leads(stretch: Stretch) -> Iterator[Lead]:
    """The regions of the spectrum whose loudest moments are too loud, and those where they are too quiet."""
    regions, hop_s = np.arange(0, WIDE_BANDS.shape[1], 2), stretch.bands.hop_s
    levels = decibels(meter_powers(stretch.bands)[:, BAND_COUNT + regions])
    rises, deviations = (
        each[BAND_COUNT + regions] for each in (stretch.excess.peak_db, stretch.excess.peak_deviations)
    )
    for sign in 1, -1:
        places = []
        for number in np.argsort(-sign * deviations):
            if sign * deviations[number] > _LEAST_DEVIATIONS and sign * rises[number] > _LEAST_DB:
                level, bands = levels[:, number], np.flatnonzero(WIDE_BANDS[:, regions[number]])
                loud = level > max(level.max() - _PEAK_DB, (level.max() + np.median(level)) / 2)
                runs = true_spans(loud)
                for first, stop in sorted(runs.tolist(), key=lambda run: -level[run[0] : run[1]].max())[:_MOST_PEAKS]:
                    times_s = stretch.start_s + (np.array([first, stop]) - 0.5).clip(min=0) * hop_s
                    places.append(_place(stretch.bands, times_s[0], times_s[1], bands, rises[number]))
        if places:
            yield Lead("peaks", places)


def _even_runs(rises: np.ndarray) -> list[np.ndarray]:
    """The runs of neighbouring bands that are not NaN, and rise about alike."""
    runs: list[list[int]] = []
    for band in np.flatnonzero(~np.isnan(rises)).tolist():
        if runs and runs[-1][-1] == band - 1 and np.ptp(rises[runs[-1][0] : band + 1]) <= _STEP_DB:
            runs[-1].append(band)
        else:
            runs.append([band])
    return [np.array(run) for run in runs]


def _place(spectrogram: BandSpectrogram, start_s: float, end_s: float, bands: np.ndarray, excess_db: float) -> Place:
    low_hz, high_hz = map(rounded_hz, spectrogram.edges_hz(bands[0], bands[-1]))
    return Place(round(float(start_s), 3), round(float(end_s), 3), low_hz, high_hz, round(float(excess_db), 1))
