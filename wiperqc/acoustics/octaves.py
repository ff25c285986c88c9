"""The octave bands in which frequencies are named for a reader."""

import numpy as np

_EDGES_HZ = (180, 355, 710, 1400, 2800, 5600, 11200)
OCTAVE_NAMES = (
    "below 180 Hz",
    "180-355 Hz",
    "355-710 Hz",
    "710-1400 Hz",
    "1.4-2.8 kHz",
    "2.8-5.6 kHz",
    "5.6-11 kHz",
    "above 11 kHz",
)


def octave_of(hz: float) -> int:
    """The position in `OCTAVE_NAMES` of the octave that holds this frequency.

    >>> OCTAVE_NAMES[octave_of(1000)]
    '710-1400 Hz'
    """
    return int(np.searchsorted(_EDGES_HZ, hz))
