"""The rules for a usable recording. Their bounds come from good recordings, so that ordinary ones are not refused."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from wiperqc.audio.profile import level_profile
from wiperqc.audio.reader import Recording
from wiperqc.features.description import Description
from wiperqc.features.references import level_db, top_band_db
from wiperqc.health.gain import GainNorm, fit_gain_norm

USUAL_SHARE = 0.25  # What this share of the recordings has is part of the sound, or of how it is recorded.
_SHORTEST_DROPOUT_S = 0.005
_LEAST_CLIPPING = 1e-4
_CYCLE_AGREEMENT = 0.6  # The share of good recordings that must show a cycle for the sound to count as cyclic.
_SHORTEST_SHARE = 0.25
_EARLY_END_SHARE = 0.3
_MISSING_BAND_DB = 10.0
_CONVERTED_BAND_DB = 20.0  # For a file whose format does not show that it was compressed.
_DEAD_BELOW_DB = 30.0
_ABOVE_MARGIN_DB, _LEAST_ABOVE_DB = 8.0, -8.0
_LOSSY = "lossy compression has {}; use the original WAV or FLAC"

Measures = Mapping[str, np.ndarray]  # A table's `ref_` measures by name, each with one entry for each recording.


@dataclass(frozen=True)
class Vitals:
    """The measures of one recording that its health is judged by. They have the names of a table's `ref_` columns."""

    duration_s: float
    dropout_s: float
    clipped_share: float
    lossy: bool
    level_db: float
    top_band_db: float
    profile: np.ndarray

    @staticmethod
    def of(recording: Recording, description: Description) -> Vitals:
        """Measure a new recording."""
        signal = recording.duration_s, recording.dropout_s, recording.clipped_share, recording.lossy
        return Vitals(*signal, level_db(description), top_band_db(description), level_profile(description.bands.power))


@dataclass(frozen=True)
class SignalBounds:
    """The longest dropout, and the largest share of clipped samples, that a recording may have."""

    dropout_s: float
    clipped_share: float

    @staticmethod
    def usual_in(measures: Measures) -> SignalBounds:
        """Bounds well above what many of these recordings have."""
        return SignalBounds(
            max(_SHORTEST_DROPOUT_S, 3 * float(np.quantile(measures["dropout_s"], 1 - USUAL_SHARE))),
            max(_LEAST_CLIPPING, 3 * float(np.quantile(measures["clipped_share"], 1 - USUAL_SHARE))),
        )

    def problem(self, dropout_s: float, clipped_share: float) -> str | None:
        """The cause and the fix, if either is past its bound."""
        if dropout_s > self.dropout_s:
            return f"it has a dropout of {1000 * dropout_s:.0f} ms; check the cable and the recorder, and record again"
        if clipped_share > self.clipped_share:
            return f"it is clipped ({clipped_share:.2%} of its samples), unlike most; lower the gain and record again"
        return None


@dataclass(frozen=True)
class TopBand:
    """The weakest top band of good recordings: as a level, and against the whole sound."""

    level_db: float
    relative_db: float
    spread_db: float

    @staticmethod
    def weakest_in(measures: Measures, rows: np.ndarray) -> TopBand:
        """That of the recordings which `rows` selects."""
        relative = measures["top_band_db"][rows]
        levels = relative + measures["level_db"][rows]
        return TopBand(float(levels.min()), float(relative.min()), float(np.ptp(levels)))

    def problem(self, relative_db: float, whole_db: float, lossy: bool, shape_db: float = 1.0) -> str | None:
        """The cause and the fix, if a recording lacks the top band.

        A low gain lowers only the band's level, and a loud fault only its share. A missing band lowers both. The
        more that good recordings differ in shape, by `shape_db` (see `GainNorm`), the less one band says.
        """
        lacking = min(self.relative_db - relative_db, self.level_db - relative_db - whole_db)
        if lossy and lacking > _MISSING_BAND_DB:
            return _LOSSY.format("removed high frequencies that the model judges")
        if lacking > shape_db * max(_CONVERTED_BAND_DB, self.spread_db):
            return (
                "it lacks high frequencies that the model judges, as if converted from a lossy format or a lower "
                "rate; use the original, or record again as WAV"
            )
        return None


@dataclass(frozen=True)
class RecordingNorms:
    """What the good recordings of one group have in common. Each method gives a cause with its fix, or None.

    Attributes
    ----------
    signal : SignalBounds
        For dropouts and clipping.
    shortest_s : float
        The shortest usable length.
    cycle_s : float
        The period of a quick wipe, or 0 where the sound has no cycle.
    gain : GainNorm
        The ordinary levels, and the shapes of good sound.
    top_band : TopBand
        The weakest top band.
    lossy : bool
        Whether lossy files are usual here.
    above_db : float
        The most sound that may lie above the analysed band, against that within it.
    """

    signal: SignalBounds
    shortest_s: float
    cycle_s: float
    gain: GainNorm
    top_band: TopBand
    lossy: bool
    above_db: float = 0.0

    def problem(self, vitals: Vitals) -> str | None:
        """What can be told against a recording without a score."""
        return self.signal_problem(vitals) or self.band_problem(vitals)

    def signal_problem(self, vitals: Vitals) -> str | None:
        """Near silence, a dropout, clipping, or too short a sound."""
        return (
            self._near_silence(vitals.level_db)
            or self.signal.problem(vitals.dropout_s, vitals.clipped_share)
            or _too_short(vitals.duration_s, self.cycle_s, "one whole cycle")
            or _too_short(vitals.duration_s, self.shortest_s, "a quarter of the training recordings' length")
        )

    def band_problem(self, vitals: Vitals) -> str | None:
        """The top of the band is missing."""
        is_odd_codec = vitals.lossy and not self.lossy
        return self.top_band.problem(vitals.top_band_db, vitals.level_db, is_odd_codec, self.gain.shape_db)

    def gain_problem(self, vitals: Vitals, verdict_at_gain: Callable[[float], str] | None) -> str | None:
        """A level far from training, in a sound whose spectrum and envelope are those of good parts."""
        return self.gain.problem(vitals.level_db, vitals.profile, verdict_at_gain)

    def codec_problem(self, vitals: Vitals, verdict: str) -> str | None:
        """A verdict of `review` that a codec's noise alone could have caused."""
        if verdict == "review" and vitals.lossy and not self.lossy:
            return _LOSSY.format("changed the sound, and its score is close to the threshold")
        return None

    def _near_silence(self, level: float) -> str | None:
        if level >= self.gain.lowest_db or (below := self.gain.median_db - level) <= _DEAD_BELOW_DB:
            return None
        return (
            f"it is nearly silent, with a level {below:.0f} dB below the training recordings; check the gain and "
            "units, that the microphone is live and the wiper runs, or choose with --channel"
        )


def fit_norms(
    measures: Measures, signal: SignalBounds, *, by_length: np.ndarray, by_level: np.ndarray, by_band: np.ndarray
) -> RecordingNorms:
    """The norms of one group. The three masks select the recordings whose length, level and top band are ordinary."""
    durations, cycles = measures["duration_s"][by_length], measures["cycle_s"][by_length]
    is_cyclic = np.isfinite(cycles).mean() >= _CYCLE_AGREEMENT
    return RecordingNorms(
        signal=signal,
        shortest_s=float(min(0.9 * durations.min(), _SHORTEST_SHARE * np.median(durations))),
        # A low quantile, because fast and slow parts may share a group.
        cycle_s=float(np.nanquantile(cycles, 0.1)) if is_cyclic else 0.0,
        gain=fit_gain_norm(measures["level_db"][by_level], measures["profile"][by_level]),
        top_band=TopBand.weakest_in(measures, by_band),
        lossy=bool(measures["lossy"][by_band].mean() >= USUAL_SHARE),
        above_db=_most_above_db(measures["above_db"][by_band]),
    )


def _most_above_db(above_db: np.ndarray) -> float:
    """Where no training recording reached higher, only a sound as strong as all the rest is surely wrong."""
    known = above_db[np.isfinite(above_db)]
    return max(float(np.quantile(known, 0.9)) + _ABOVE_MARGIN_DB, _LEAST_ABOVE_DB) if len(known) else 0.0


def norms_by_group(measures: Measures, good: np.ndarray, groups: np.ndarray, count: int) -> list[RecordingNorms]:
    """The norms of each of `count` groups, from its `good` recordings. `groups` has each recording's group number."""
    signal, norms = SignalBounds.usual_in(measures), []
    for members in (groups == group for group in range(count)):
        rows = members & good if (members & good).any() else members
        norms.append(fit_norms(measures, signal, by_length=rows, by_level=rows, by_band=rows))
    return norms


def early_end(recording: Recording, usual_s: float) -> str | None:
    """The cause and the fix, if the sound stops long before its file does, and long before parts usually do."""
    lacking_s = usual_s - recording.duration_s
    if lacking_s < _EARLY_END_SHARE * usual_s or recording.tail_s < lacking_s / 2:
        return None
    return (
        f"its sound stops after {recording.duration_s:.1f} s while the file goes on, and parts in training run for "
        f"{usual_s:.1f} s; check whether the part stalled or the signal was lost, and record it again"
    )


def _too_short(seconds: float, needed_s: float, what: str) -> str | None:
    if seconds >= needed_s:
        return None
    return f"too short: {seconds:.2f} s is less than {what} ({needed_s:.2f} s); record for longer"
