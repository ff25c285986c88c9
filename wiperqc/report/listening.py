"""A recording and its nearest neighbours, ready to be heard and seen on one scale."""

import io
import math
from base64 import b64encode
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import soundfile
import soxr

from wiperqc.acoustics.reversals import Reversal, find_reversals
from wiperqc.acoustics.spectra import band_spectrogram
from wiperqc.explain.attribution import Neighbor
from wiperqc.explain.events import Event
from wiperqc.explain.places import Place
from wiperqc.inspection.analysis import AnalyzedRecording
from wiperqc.inspection.result import Inspection
from wiperqc.model.contents import Model
from wiperqc.report.axes import Axis, frequency_axis, linear_axis
from wiperqc.report.neighbor_audio import MissingAudio, read_reference
from wiperqc.report.pictures import EXCESS_COLORS, LEVEL_COLORS, ColorScale, spectrogram_db
from wiperqc.report.strokes import ends_are_swapped, strokes

NEIGHBORS_HEARD = 3
LONGEST_EXCERPT_S = 20.0
EXCESS_SCALE = ColorScale(1, 12, EXCESS_COLORS)
_HIGHEST_RATE = 40_000  # It holds what can be heard, and keeps four clips of 10 s under 5 MB.
_LEVEL_RANGES_DB = (40, 90)
PEAK = 0.7
_LABEL_SHARE = 0.12  # Of the picture's width.


@dataclass(frozen=True)
class Track:
    """`audio` is FLAC in base64. `turns` has each reversal's end, and its time from the track's start."""

    audio: str
    picture: str
    seconds: float
    turns: list[tuple[int, float]]
    strokes: list[tuple[int, float, float]]


@dataclass(frozen=True)
class Listening:
    """`time` spans the excerpt. Each neighbour comes with its track, or with why it has none."""

    time: Axis
    hz: Axis
    is_excerpt: bool
    events: list[Event]
    named: list[Event]  # Those with room for a label.
    blamed: list[Place]  # The clearest place of the cause, unless an event shows it.
    excess_picture: str
    levels: ColorScale
    own: Track
    neighbors: list[tuple[Neighbor, Track | str]]
    known_fault: Track | str | None  # The one that it resembles.


@dataclass(frozen=True)
class _Clip:
    samples: np.ndarray
    reversals: list[Reversal]
    levels_db: np.ndarray


def prepare_listening(
    model: Model, result: Inspection, analysis: AnalyzedRecording, audio_folder: Path | None
) -> Listening:
    """The sound and pictures of the recording and its top neighbours, around what made the score."""
    recording, bands = analysis.recording, analysis.description.bands
    rate, seconds = recording.rate, min(recording.duration_s, LONGEST_EXCERPT_S)
    start_s = min(max(focus_s(result, analysis) - recording.offset_s - seconds / 2, 0), recording.duration_s - seconds)
    time = linear_axis(recording.offset_s + start_s, recording.offset_s + start_s + seconds, ticks=7, unit=" s")
    hz = frequency_axis(bands.centres_hz, upward=True)

    samples = recording.samples[round(start_s * rate) :][: round(seconds * rate)]
    turns = [replace(turn, time_s=turn.time_s - start_s) for turn in analysis.description.reversals]
    own = _Clip(samples, [turn for turn in turns if 0 <= turn.time_s < seconds], spectrogram_db(samples, rate, hz))
    neighbors = result.neighbors[:NEIGHBORS_HEARD]
    heard = [each.reference for each in (*neighbors, result.resembles) if each]
    others = [_neighbor_clip(model, reference, audio_folder, len(samples), hz) for reference in heard]

    # One gain and one colour scale serve all, so that a louder part sounds and looks louder.
    clips = [own, *(clip for clip in others if isinstance(clip, _Clip))]
    gain = PEAK / max(float(np.abs(clip.samples).max()) or 1e-9 for clip in clips)
    top_db = max(float(clip.levels_db.max()) for clip in clips)
    # A cabin's rumble can lie 70 dB above its hiss, so the range follows the sound.
    range_db = np.clip(top_db - np.percentile(own.levels_db[::4], 5), *_LEVEL_RANGES_DB).round(-1)
    levels = ColorScale(top_db - range_db, top_db, LEVEL_COLORS)

    def track(clip: _Clip) -> Track:
        swap = ends_are_swapped(own.reversals, clip.reversals)
        turns = [replace(turn, end=turn.end ^ swap) for turn in clip.reversals]
        marks, audio = [(turn.end, round(turn.time_s, 3)) for turn in turns], flac(clip.samples * gain, rate)
        return Track(audio, levels.picture(clip.levels_db), len(clip.samples) / rate, marks, strokes(turns))

    tracks = [clip if isinstance(clip, str) else track(clip) for clip in others]
    frames = slice(round(start_s / bands.hop_s), round((start_s + seconds) / bands.hop_s) + 1)
    events = [event for event in result.events if event.end_s > time.low and event.start_s < time.high]
    events.sort(key=lambda event: not any(map(event.overlaps, result.cause)))  # The first is drawn boldest.
    return Listening(
        time=time,
        hz=hz,
        is_excerpt=seconds < recording.duration_s,
        events=events,
        named=_spaced(events, _LABEL_SHARE * seconds),
        blamed=[
            replace(place, start_s=max(place.start_s, time.low), end_s=min(place.end_s, time.high))
            for place in result.cause[:1]
            if place.end_s > time.low
            and place.start_s < time.high
            and not any(event.start_s == place.start_s or event.overlaps(place) for event in events)
        ],
        excess_picture=EXCESS_SCALE.picture(analysis.excess.by_band_db(frames)),
        levels=levels,
        own=track(own),
        neighbors=list(zip(neighbors, tracks, strict=False)),
        known_fault=tracks[-1] if result.resembles else None,
    )


def focus_s(result: Inspection, analysis: AnalyzedRecording) -> float:
    """The moment that an excerpt should have in its middle. It lies in the stretch that scored worst."""
    start_s, end_s = analysis.stretch.start_s, analysis.stretch.end_s
    onsets_s = (place.start_s for place in result.cause if place.start_s < end_s and place.end_s > start_s)
    return max(next(onsets_s, (start_s + end_s) / 2), start_s)


def _spaced(events: list[Event], gap_s: float) -> list[Event]:
    kept: list[Event] = []
    for event in events:
        if all(abs(event.start_s + event.end_s - other.start_s - other.end_s) / 2 > gap_s for other in kept):
            kept.append(event)
    return kept


def _neighbor_clip(model: Model, reference: int, audio_folder: Path | None, length: int, hz: Axis) -> _Clip | str:
    try:
        recording = read_reference(model, reference, audio_folder)
    except MissingAudio as error:
        return str(error)
    samples, cycle_s = recording.samples[:length], float(model.references.measures["cycle_s"][reference])
    reversals = find_reversals(band_spectrogram(samples, recording.rate), cycle_s) if math.isfinite(cycle_s) else []
    return _Clip(samples, reversals, spectrogram_db(samples, recording.rate, hz))


def flac(samples: np.ndarray, rate: int) -> str:
    """The sound as a FLAC file in base64."""
    if rate > _HIGHEST_RATE:
        samples, rate = soxr.resample(samples, rate, _HIGHEST_RATE), _HIGHEST_RATE
    buffer = io.BytesIO()
    soundfile.write(buffer, samples, rate, "PCM_16", format="FLAC")
    return b64encode(buffer.getvalue()).decode()
