"""How a recording differs from one training recording, by the spectra that the model stores."""

from collections.abc import Sequence

import numpy as np

from wiperqc.acoustics.spectra import BAND_COUNT, BandSpectrogram, decibels
from wiperqc.explain.places import Place, rounded_hz
from wiperqc.explain.reasons import band_words
from wiperqc.features.references import lasting_db, meter_powers
from wiperqc.model.references import References

_AUDIBLE_DB = 3.0


def difference_words(references: References, reference: int, bands: BandSpectrogram, cause: Sequence[Place]) -> str:
    """The largest difference, such as "peaks 9 dB louder at 170-350 Hz". With a `cause`, within its bands."""
    stored, hz = references.measures, bands.centres_hz
    peaks = (decibels(meter_powers(bands).max(axis=0)) - stored["ceiling_db"][reference])[:BAND_COUNT]
    rises = np.array([lasting_db(bands) - stored["lasting_db"][reference], peaks])
    if cause:
        rises *= np.any([(hz >= place.low_hz) & (hz <= place.high_hz) for place in cause], axis=0)
    # A lasting change moves the peaks too, and is the plainer way to say it.
    form, band = np.unravel_index((np.abs(rises) + np.array([[_AUDIBLE_DB / 2], [0]])).argmax(), rises.shape)
    if abs(rise := rises[form, band]) < _AUDIBLE_DB:
        return (
            f"levels within {np.ceil(np.abs(rises).max()):.0f} dB {'in the blamed bands' if cause else 'in every band'}"
        )
    apart = np.r_[-1, np.flatnonzero(rises[form] / rise < 0.5), BAND_COUNT]
    low_hz, high_hz = map(rounded_hz, bands.edges_hz(apart[apart < band][-1] + 1, apart[apart > band][0] - 1))
    where = band_words(Place(0, 0, low_hz, high_hz, 0))
    return f"{('steady sound', 'peaks')[form]} {abs(rise):.0f} dB {'louder' if rise > 0 else 'quieter'} at {where}"
