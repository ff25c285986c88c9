"""The places in time and frequency where a recording stands above good parts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np

from wiperqc.acoustics.reversals import Reversal
from wiperqc.acoustics.spans import true_spans
from wiperqc.acoustics.spectra import BAND_COUNT, WIDE_BANDS, BandSpectrogram, decibels
from wiperqc.audio.reader import Recording
from wiperqc.explain.event_kinds import IMPACTS_PER_S, LONGEST_IN_A_STROKE_S, Shape, has_beat, name_kind, name_sound
from wiperqc.explain.excess import CLEAR_DEVIATIONS, Excess
from wiperqc.explain.places import Place, rounded_hz

MOST_EVENTS = 50
_LEAST_DEVIATIONS = 2.0
_SHARE_OF_CLEAREST = 0.5  # Beside a clear event, much fainter ones are its echoes or chance.
_THROUGHOUT = 0.7
_AROUND_S = 0.75
_CORE_DB, _FADED_DB = 6.0, 10.0
_SMEAR_FRAMES = 4
_TURN_WINDOW_S = (-0.07, 0.1)
_TONE_STANDS_OUT_DB = 4.0
_MOST_BANDS_OF_A_TONE = 7  # With its harmonics.


@dataclass(frozen=True)
class Event(Place):
    """A place in time and frequency where a recording stands above good parts.

    Attributes
    ----------
    start_s, end_s : float
        In seconds from the start of the file.
    low_hz, high_hz : float
        The edges of its band.
    excess_db : float
        How far it stands above good parts there.
    kind : {"reversal", "squeal", "chatter", "tick", "other"}
        What it sounds like.
    sound : str
        The same in a reader's word, which for the kind `other` is "whine" or "sound".

    Examples
    --------
    >>> import wiperqc
    >>> from wiperqc.simulator import simulate_recording
    >>> good = [simulate_recording(seed, seconds=3, rate=8000).samples for seed in range(12)]
    >>> model = wiperqc.train(wiperqc.extract(good, sample_rate=8000, labels=["normal"] * 12))
    >>> squeal = simulate_recording(99, fault="squeal", excess_db=25, seconds=3, rate=8000)
    >>> result = wiperqc.inspect(squeal.samples, model, sample_rate=8000)
    >>> worst = result.events[0]
    >>> worst.kind, worst.excess_db > 10, worst.end_s - worst.start_s < 0.5
    ('squeal', True, True)
    """

    kind: str
    sound: str


def find_events(
    excess: Excess, recording: Recording, bands: BandSpectrogram, reversals: Sequence[Reversal]
) -> list[Event]:
    """The clearest events in a recording's `excess`, worst first. There are at most `MOST_EVENTS`."""
    search = _Search(excess, bands, np.array([reversal.time_s for reversal in reversals]), recording.duration_s)
    shapes = sorted(islice(search.shapes(), MOST_EVENTS), key=lambda shape: -shape.excess_db)
    beats, offset_s = partial(has_beat, recording), recording.offset_s
    return [
        Event(
            start_s=round(offset_s + shape.start_s, 3),
            end_s=round(offset_s + shape.end_s, 3),
            low_hz=rounded_hz(shape.low_hz),
            high_hz=rounded_hz(shape.high_hz),
            excess_db=round(shape.excess_db, 1),
            kind=(kind := name_kind(shape, beats)),
            sound=name_sound(shape, kind),
        )
        for shape in shapes
    ]


@dataclass(frozen=True)
class _Search:
    excess: Excess
    bands: BandSpectrogram
    turns_s: np.ndarray
    duration_s: float

    def shapes(self) -> Iterator[Shape]:
        """Take the clearest moment that is left, until none stands out."""
        clearness, lasting = self.excess.passing_deviations.max(axis=1), self.excess.lasting_deviations.max()
        least = max(_LEAST_DEVIATIONS, _SHARE_OF_CLEAREST * max(clearness.max(), lasting))
        raised, hop_s = clearness > least / 2, self.bands.hop_s
        starts, stops = true_spans(raised).T
        long = (stops - starts) * hop_s > LONGEST_IN_A_STROKE_S
        if (stops - starts)[long].sum() > _THROUGHOUT * len(raised):
            starts, stops, long = np.array([0]), np.array([len(raised)]), np.array([True])
        elif lasting > max(least, CLEAR_DEVIATIONS):
            yield self._steady()
        while clearness[frame := int(clearness.argmax())] > least:
            run = np.searchsorted(starts, frame, "right") - 1
            shape = self._long(starts[run], stops[run]) if long[run] else self._short(frame)
            first, last = min(round(shape.start_s / hop_s), frame), max(round(shape.end_s / hop_s), frame)
            clearness[max(first - _SMEAR_FRAMES, 0) : last + _SMEAR_FRAMES + 1] = 0
            yield shape

    def _steady(self) -> Shape:
        deviations, rise_db = self.excess.lasting_deviations, self.excess.lasting_db
        band = int(np.where(deviations > 0.8 * deviations.max(), rise_db, -np.inf).argmax())
        return self._spanning(0, self.duration_s, rise_db, band, steady=True)

    def _long(self, start: int, stop: int) -> Shape:
        rise_db = decibels(np.mean(10 ** (self.excess.passing_db[start:stop, :BAND_COUNT] / 10), axis=0))
        rise_db += self.excess.clear_lasting_db
        return self._spanning(*self._times(start, stop - 1), rise_db, int(rise_db.argmax()), steady=False)

    def _spanning(self, start_s: float, end_s: float, rise_db: np.ndarray, band: int, *, steady: bool) -> Shape:
        tonal = is_tone(rise_db, band)
        edges_hz = self.bands.edges_hz(*_span(rise_db > rise_db[band] / 2, band, 0 if tonal else 4))
        loudest_hz, excess_db = float(self.bands.centres_hz[band]), float(rise_db[band])
        return Shape(start_s, end_s, end_s - start_s, *edges_hz, loudest_hz, excess_db, tonal, steady)

    def _short(self, frame: int) -> Shape:
        hop_s, meter = self.bands.hop_s, int(self.excess.passing_deviations[frame].argmax())
        start = max(frame - round(_AROUND_S / hop_s), 0)
        around = slice(start, frame + round(_AROUND_S / hop_s) + 1)
        power, passing_db, frame = self.bands.power[around], self.excess.passing_db[around], frame - start
        members = np.array([meter]) if meter < BAND_COUNT else np.flatnonzero(WIDE_BANDS[:, meter - BAND_COUNT])
        band, excess_db = int(members[passing_db[frame, members].argmax()]), float(passing_db[frame, meter])

        # Meters smear a click, so its length is read from the frames themselves.
        level_db, earliest = decibels(power[:, members].sum(axis=1)), max(frame - 2, 0)
        peak = earliest + int(level_db[earliest : frame + 3].argmax())
        level_db = np.where(passing_db[:, meter] > min(0, excess_db - _CORE_DB / 2), level_db - level_db[peak], -np.inf)
        first, last = _span(level_db > -_FADED_DB, peak, round(1 / IMPACTS_PER_S[0] / hop_s))
        core_s = max(int(np.sum(level_db[first : last + 1] > -_CORE_DB)), 1) * hop_s

        own, background = power[first : last + 1].mean(axis=0), np.sort(power[::3], axis=0)[len(power) * 2 // 9]
        contrast_db = decibels(own) - decibels(background)
        rise_db = passing_db[first : last + 1, :BAND_COUNT].max(axis=0)
        # What good parts do at the same moment, such as a thump under a squeal, is no part of the event.
        contrast_db = np.minimum(contrast_db, contrast_db[band] + rise_db - rise_db[band] + _CORE_DB / 2)
        tonal = is_tone(contrast_db, band)
        low, high = _span(contrast_db > contrast_db[band] / 2, band, 0 if tonal else 4)
        # An impact can stand out most where good parts are quiet, and still have its weight elsewhere.
        raised = rise_db > _CORE_DB / 2
        raised[low : high + 1] = True
        loudest_hz = float(self.bands.centres_hz[np.where(raised, own - background, -np.inf).argmax()])
        start_s, end_s = self._times(start + first, start + last)
        edges_hz, at_turn = self.bands.edges_hz(low, high), self._at_turn(start_s)
        return Shape(start_s, end_s, core_s, *edges_hz, loudest_hz, excess_db, tonal, at_turn=at_turn)

    def _at_turn(self, time_s: float) -> bool:
        """Where too few cycles fit to time the turns, a thump is taken for one if good parts thump too."""
        if not len(self.turns_s):
            return self.excess.peers_thump
        since_s = time_s - self.turns_s
        return bool(np.any((since_s > _TURN_WINDOW_S[0]) & (since_s < _TURN_WINDOW_S[1])))

    def _times(self, first: int, last: int) -> tuple[float, float]:
        hop_s = self.bands.hop_s
        return float(max(first - 0.5, 0) * hop_s), float(min((last + 0.5) * hop_s, self.duration_s))


def _span(inside: np.ndarray, seed: int, gap: int) -> tuple[int, int]:
    """The first and last of the places that are `inside` and reach `seed` over gaps of at most `gap`."""
    first = last = seed
    places = np.flatnonzero(inside).tolist()
    for place in places:
        if last < place <= last + gap + 1:
            last = place
    for place in reversed(places):
        if first - gap - 1 <= place < first:
            first = place
    return first, last


def is_tone(rise_db: np.ndarray, band: int) -> bool:
    """A tone stands above the bands on both sides, and raises few others."""
    rises = rise_db.tolist()
    sides = rises[max(band - 4, 0) : max(band - 1, 0)], rises[band + 2 : band + 5]
    beside = max(sum(side) / len(side) for side in sides if side)
    raised = sum(rise > rises[band] / 2 for rise in rises)
    return rises[band] - beside > _TONE_STANDS_OUT_DB and raised <= _MOST_BANDS_OF_A_TONE
