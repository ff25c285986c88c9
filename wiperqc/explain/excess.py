"""How far a recording stands above good recordings, in time and frequency.

It is compared with its peers: the good recordings of its group whose lasting spectra are most like its own.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wiperqc.acoustics.reversals import THUMP_BELOW_HZ, Reversal
from wiperqc.acoustics.spectra import BAND_COUNT, WIDE_BANDS, BandSpectrogram, decibels
from wiperqc.features.references import lasting_db, meter_powers, within_strokes
from wiperqc.model.references import References

CLEAR_DEVIATIONS = 3.0
_FEWEST_PEERS, _MOST_PEERS = 12, 40
_LEAST_SPREAD_DB = 0.7
_SPREAD_PER_MEDIAN_OFFSET = 1.48  # As in a normal distribution.
_CREST_OF_NOISE = 3.0  # About a meter's highest reading of a steady noise, over that noise's lasting power.
_CREST_OF_THUMPS_DB = 14.0
_CLICK_LOSS_DB = 4.0  # Five frames against two.


@dataclass(frozen=True)
class Excess:
    """How far a recording stands above its peers.

    Attributes
    ----------
    lasting_db, lasting_deviations : ndarray of shape (bands,)
        The level that each band holds for most of the time, over the peers': in dB, and in their deviations.
    passing_db, passing_deviations : ndarray of shape (frames, meters)
        Each meter's reading over the peers' highest in that part of the wipe, once the lasting excess is allowed for.
    peak_db, peak_deviations : ndarray of shape (meters,)
        Each meter's highest reading over that of the peers.
    peers_thump : bool
        Whether good parts have low thumps of their own.
    """

    lasting_db: np.ndarray
    lasting_deviations: np.ndarray
    passing_db: np.ndarray
    passing_deviations: np.ndarray
    peak_db: np.ndarray
    peak_deviations: np.ndarray
    peers_thump: bool

    @property
    def clearest(self) -> float:
        """The most deviations by which anything stands above the peers."""
        return float(max(self.lasting_deviations.max(), self.passing_deviations.max()))

    @property
    def clear_lasting_db(self) -> np.ndarray:
        """The lasting rise where it is beyond chance, and 0 in the other bands."""
        return np.where(self.lasting_deviations > CLEAR_DEVIATIONS, self.lasting_db, 0)

    def by_band_db(self, frames: slice) -> np.ndarray:
        """(frames, bands): the larger of what passes and what lasts."""
        narrow, wide = np.split(self.passing_db[frames], [BAND_COUNT], axis=1)
        # A wide meter would spread a tone over all its bands, so it only gives back what a click loses in a slow one.
        quick = (wide @ WIDE_BANDS.T / WIDE_BANDS.sum(axis=1)).clip(narrow, narrow + _CLICK_LOSS_DB)
        return np.maximum(quick, self.clear_lasting_db)


def measure_excess(references: References, group: int, bands: BandSpectrogram, reversals: Sequence[Reversal]) -> Excess:
    """Compare a recording's `bands` with the good recordings of its `group` that are most like it."""
    measures, own_db, good = references.measures, lasting_db(bands), references.good_in(group)
    unlikeness = np.abs(measures["lasting_db"][good] - own_db).sum(axis=1)
    peers = good[np.argsort(unlikeness, kind="stable")[: min(max(len(good) // 2, _FEWEST_PEERS), _MOST_PEERS)]]
    usual_db, spread_db = _usual(measures["lasting_db"][peers])
    deviations = (own_db - usual_db) / spread_db

    # A whine lifts its band's peaks too, which would otherwise pass for a string of events.
    added = np.where(deviations > CLEAR_DEVIATIONS, _power(own_db) - _power(usual_db), 0)
    allowance = _CREST_OF_NOISE * np.concatenate([added, added @ WIDE_BANDS])
    ceilings_db, spreads_db = _usual(np.stack([measures["ceiling_db"][peers], measures["stroke_ceiling_db"][peers]], 1))
    zone = within_strokes(bands, reversals).astype(np.intp)
    meters_db = decibels(meter_powers(bands))
    passing, peak = meters_db - decibels(_power(ceilings_db) + allowance)[zone], meters_db.max(axis=0) - ceilings_db[0]

    crest_db = (ceilings_db[0, :BAND_COUNT] - usual_db)[bands.centres_hz < THUMP_BELOW_HZ].max()
    thump = bool(crest_db > _CREST_OF_THUMPS_DB)
    return Excess(own_db - usual_db, deviations, passing, passing / spreads_db[zone], peak, peak / spreads_db[0], thump)


def _power(level_db: np.ndarray) -> np.ndarray:
    return 10 ** (level_db / 10)


def _usual(levels_db: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The median and the spread along the first axis, which a few odd rows do not move."""
    middle = len(levels_db) // 2
    median = np.sort(levels_db, axis=0)[middle]
    offset = np.sort(np.abs(levels_db - median), axis=0)[middle]
    return median, np.hypot(_SPREAD_PER_MEDIAN_OFFSET * offset, _LEAST_SPREAD_DB)
