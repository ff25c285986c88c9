"""The figures of one recording, as `measure --json` and the Python API give them."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from wiperqc.measurement.figures import FIGURES, ORDER, THIRD_OCTAVE, band_name
from wiperqc.version import __version__


@dataclass(frozen=True)
class Curve:
    """The `values` at evenly spaced places, from `start` in steps of `step`."""

    start: float
    step: float
    values: np.ndarray

    @property
    def places(self) -> np.ndarray:
        """The place of each value."""
        return self.start + self.step * np.arange(len(self.values))


@dataclass(frozen=True)
class Measurement:
    """The figures of one recording, or of one of its channels in one phase. What does not apply is None or empty.

    Attributes
    ----------
    file, sha256 : str, and str or None
        What was measured, and the hash of its content.
    problem : str or None
        Why it could not be measured, with the fix.
    channel, phase : int or None, and str or None
        The channel, from 1, and the phase.
    start_s, duration_s, rate_hz : float, float and int
        The stretch of the file that was measured, and the rate.
    clipped_share : float
        The share of samples that are piled up at an extreme. Clipping makes levels too low.
    pascals_per_unit : float or None
        The sensitivity. Without one, loudness, sharpness and roughness are None.
    level_unit : str
        "dB SPL" with a sensitivity, otherwise "dBFS".
    laeq_db, lafmax_db : float
        The A-weighted equivalent level and the highest fast level (IEC 61672-1).
    loudness_sone, loudness_n5_sone : float
        The stationary loudness in a free field, and that which is exceeded for 5% of the time (ISO 532-1).
    sharpness_acum : float
        From the stationary loudness (DIN 45692).
    roughness_asper : float
        The mean over time (Daniel and Weber).
    tone_to_noise_db, tone_hz, is_tone_prominent : float, float and bool
        The highest tone-to-noise ratio, that tone's frequency, and whether it is prominent (ECMA-418-1).
    cycles_per_minute : float
        Whole wipes, of two reversals each.
    reversal_heavier_db, reversal_lighter_db : float
        The highest LAFmax of a reversal, at each end of the wipe.
    mean : float
        That of a slow channel, which has no other figure.
    third_octaves_db, orders_db : dict
        Unweighted levels, by nominal frequency in Hz (IEC 61260-1) and by order of the motor.
    sections : list of Measurement
        Each channel in each phase, if there are several. The attributes above are those of the first.
    curves : dict of Curve
        "fast_level_db", "loudness_sone" and "roughness_asper" over seconds, and "specific_loudness" over Bark.

    Examples
    --------
    >>> import numpy as np, wiperqc
    >>> tone = 0.02 * np.sqrt(2) * np.sin(2 * np.pi * 1000 * np.arange(96_000) / 48_000)  # 60 dB SPL.
    >>> found = wiperqc.measure(tone, sample_rate=48_000, sensitivity=1)
    >>> round(found.laeq_db), round(found.loudness_sone), round(found.third_octaves_db["1000"]), found.cycles_per_minute
    (60, 4, 60, None)
    """

    file: str
    sha256: str | None = None
    problem: str | None = None
    channel: int | None = None
    phase: str | None = None
    start_s: float | None = None
    duration_s: float | None = None
    rate_hz: int | None = None
    clipped_share: float | None = None
    pascals_per_unit: float | None = None
    level_unit: str | None = None
    laeq_db: float | None = None
    lafmax_db: float | None = None
    loudness_sone: float | None = None
    loudness_n5_sone: float | None = None
    sharpness_acum: float | None = None
    roughness_asper: float | None = None
    tone_to_noise_db: float | None = None
    tone_hz: float | None = None
    is_tone_prominent: bool | None = None
    cycles_per_minute: float | None = None
    reversal_heavier_db: float | None = None
    reversal_lighter_db: float | None = None
    mean: float | None = None
    version: str = __version__
    third_octaves_db: dict[str, float] = field(default_factory=dict, repr=False)
    orders_db: dict[str, float] = field(default_factory=dict, repr=False)
    sections: list[Measurement] = field(default_factory=list, repr=False)
    curves: dict[str, Curve] = field(default_factory=dict, repr=False, compare=False)

    @property
    def figures(self) -> dict[str, float]:
        """The single figures that it has, by the names that limits use."""
        return {name: value for name in FIGURES if (value := getattr(self, name)) is not None}

    @property
    def bands(self) -> dict[str, float]:
        """Its third octaves and orders, by the names that limits use."""
        families = (THIRD_OCTAVE, self.third_octaves_db), (ORDER, self.orders_db)
        return {band_name(family, band): level for family, levels in families for band, level in levels.items()}

    @property
    def by_section(self) -> dict[str, Measurement]:
        """Its `sections` by `section_name`, or else itself under an empty name."""
        return {section_name(each.channel, each.phase): each for each in self.sections} or {"": self}

    def brief(self) -> Measurement:
        """The same without its curves, which are most of its size."""
        return replace(self, curves={}, sections=[section.brief() for section in self.sections])

    def to_dict(self) -> dict[str, Any]:
        """The object that `wiperqc measure --json` prints, as plain values."""
        plain = {name: value for name, value in vars(self).items() if name != "curves"}
        return plain | {"sections": [section.to_dict() for section in self.sections]}


def section_name(channel: int | None, phase: str | None) -> str:
    """What stands before a figure's name in a table's heading, where a recording has several sections.

    >>> section_name(2, "slow"), section_name(1, None)
    ('ch2 slow ', 'ch1 ')
    """
    return f"ch{channel} {f'{phase} ' if phase else ''}"
