"""Measure one section of a recording. Each figure is computed when it is first asked for, and only that one."""

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import soxr

from wiperqc.acoustics.cycles import find_cycle
from wiperqc.acoustics.levels import REFERENCE_PASCALS, Levels, sound_levels
from wiperqc.acoustics.reversals import find_reversals
from wiperqc.acoustics.spectra import BandSpectrogram, band_spectrogram, decibels
from wiperqc.audio.reader import Recording
from wiperqc.measurement.figures import BANDS, FIGURES, MEAN, ORDER, THIRD_OCTAVE, split_band
from wiperqc.quality.spectrum import PowerSpectrum, power_spectrum, third_octave_count
from wiperqc.quality.tones import Tone, clearest_tone
lazy from wiperqc.quality.loudness import Loudness, stationary_loudness
lazy from wiperqc.quality.loudness_over_time import loudness_over_time
lazy from wiperqc.quality.roughness import FRAME_S, roughness_over_time

_HIGHEST_RATE, _AUDIO_RATE = 64_000, 48_000
_CYCLE_RATE = 32_000  # The cycle finder needs no more, and its bands would widen.


def measuring_rate(file_rate: int) -> int:
    """The file's own rate, unless that reaches so far beyond hearing that it only costs accuracy at low frequencies."""
    return file_rate if file_rate <= _HIGHEST_RATE else _AUDIO_RATE


def level_offset_db(is_calibrated: bool) -> float:
    """What to add to a level re an RMS of 1, to have it in the `level_unit`."""
    return -20 * math.log10(REFERENCE_PASCALS) if is_calibrated else 0.0


@dataclass(frozen=True)
class Meter:
    """The figures of a `recording` at its `measuring_rate`. If it `is_calibrated`, its samples are in pascals."""

    recording: Recording
    is_calibrated: bool
    is_slow: bool = False
    _orders_by_ratio: dict[float, dict[str, float]] = field(default_factory=dict, init=False, repr=False)

    def value(self, name: str, gear_ratio: float | None = None) -> float | None:
        """The figure of this name, or None if this sound has none, or it takes a calibration that is lacking."""
        if self.is_slow or name == MEAN:
            return float(self.recording.samples.mean(dtype=float)) if self.is_slow and name == MEAN else None
        if band := split_band(name):
            return (self.third_octaves_db if band[0] == THIRD_OCTAVE else self.orders_db(gear_ratio)).get(band[1])
        if FIGURES[name].needs_pascals and not self.is_calibrated:
            return None
        value = getattr(self, f"_{name}")()
        return None if value is None else float(value)

    @cached_property
    def levels(self) -> Levels:
        """The A-weighted levels, re an RMS of 1."""
        return sound_levels(self.recording.samples, self.recording.rate)

    @cached_property
    def third_octaves_db(self) -> dict[str, float]:
        """By nominal frequency, for the bands that the rate holds."""
        count = third_octave_count(min(self.recording.rate, self.recording.file_rate))
        return self._by_band(THIRD_OCTAVE, self._third_octaves[:count])

    def orders_db(self, gear_ratio: float | None) -> dict[str, float]:
        """By order, for a motor that turns `gear_ratio` times in a cycle. Empty without that, or without a cycle."""
        if not (gear_ratio and self._cycle_s):
            return {}
        if gear_ratio not in self._orders_by_ratio:  # A mask asks once for each of its orders.
            self._orders_by_ratio[gear_ratio] = self._by_band(ORDER, self._spectrum.orders(gear_ratio / self._cycle_s))
        return self._orders_by_ratio[gear_ratio]

    @cached_property
    def loudness(self) -> Loudness:
        """The stationary loudness."""
        return stationary_loudness(self._third_octaves)

    @cached_property
    def sones(self) -> np.ndarray:
        """The loudness over time."""
        return loudness_over_time(self.recording.samples, self.recording.rate)

    @cached_property
    def aspers(self) -> np.ndarray:
        """The roughness over time. Empty for a sound that is shorter than its frame."""
        recording = self.recording
        return (
            roughness_over_time(recording.samples, recording.rate) if recording.duration_s >= FRAME_S else np.empty(0)
        )

    @cached_property
    def tone(self) -> Tone:
        """The tone with the highest tone-to-noise ratio."""
        return clearest_tone(self.recording.samples, self.recording.rate)

    def _laeq_db(self) -> float:
        return self.levels.laeq_db + level_offset_db(self.is_calibrated)

    def _lafmax_db(self) -> float:
        return self.levels.lafmax_db + level_offset_db(self.is_calibrated)

    def _loudness_sone(self) -> float:
        return self.loudness.sone

    def _loudness_n5_sone(self) -> float:
        return float(np.quantile(self.sones, 0.95))

    def _sharpness_acum(self) -> float:
        return self.loudness.sharpness_acum

    def _roughness_asper(self) -> float | None:
        return self.aspers.mean() if len(self.aspers) else None

    def _tone_to_noise_db(self) -> float:
        return self.tone.ratio_db

    def _cycles_per_minute(self) -> float | None:
        return self._cycle_s and 60 / self._cycle_s

    def _reversal_heavier_db(self) -> float | None:
        return self._loudest_reversals_db[0]

    def _reversal_lighter_db(self) -> float | None:
        return self._loudest_reversals_db[1]

    @cached_property
    def _loudest_reversals_db(self) -> list[float | None]:
        turns = find_reversals(self._bands, self._cycle_s) if self._cycle_s else []
        levels = [
            (turn.end, self.levels.peak_near(turn.time_s) + level_offset_db(self.is_calibrated)) for turn in turns
        ]
        return [max((level for own, level in levels if own == end), default=None) for end in (0, 1)]

    @cached_property
    def _bands(self) -> BandSpectrogram:
        samples, rate = self.recording.samples, self.recording.rate
        if rate > _CYCLE_RATE:
            samples, rate = soxr.resample(samples, rate, _CYCLE_RATE), _CYCLE_RATE
        return band_spectrogram(samples, rate)

    @cached_property
    def _cycle_s(self) -> float | None:
        return find_cycle(self._bands)

    @cached_property
    def _spectrum(self) -> PowerSpectrum:
        return power_spectrum(self.recording.samples, self.recording.rate)

    @cached_property
    def _third_octaves(self) -> np.ndarray:
        return self._spectrum.third_octaves()

    def _by_band(self, family: str, powers: np.ndarray) -> dict[str, float]:
        levels_db = decibels(powers) + level_offset_db(self.is_calibrated)
        return dict(zip(BANDS[family], levels_db.tolist(), strict=False))
