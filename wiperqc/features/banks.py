"""librosa's filter banks. A model stores them, so that inspection needs no librosa and survives its upgrades."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
lazy import librosa

from wiperqc.acoustics.levels import FRAME_SIZE
from wiperqc.acoustics.spectra import Bank

MEL_BANDS = 128


@dataclass(frozen=True)
class FilterBanks:
    """Weights on the power spectrum: `mel` is (bins, 128) and `chroma` is (bins, 12)."""

    mel: np.ndarray
    chroma: np.ndarray

    @cached_property
    def mel_bank(self) -> Bank:
        """`mel` in the form that is quickest to apply."""
        return Bank(self.mel)


@cache
def filter_banks(rate: int) -> FilterBanks:
    """Build the banks for an analysis rate in Hz. This imports librosa, which takes about a second."""

    mel = librosa.filters.mel(sr=rate, n_fft=FRAME_SIZE, n_mels=MEL_BANDS)
    # A tuning estimated from each recording would jump when a few milliseconds are trimmed.
    chroma = librosa.filters.chroma(sr=rate, n_fft=FRAME_SIZE, tuning=0.0)
    return FilterBanks(np.ascontiguousarray(mel.T), np.ascontiguousarray(chroma.T))
