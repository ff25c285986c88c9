"""Fill the disturbed stretches of a recording with its undisturbed ones, so that its length and its times stay.

Each piece is taken from where the sound around it is most alike. For a wiper, that is the same place in another cycle.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from wiperqc.acoustics.spans import true_spans
from wiperqc.acoustics.spectra import WIDE_BANDS, band_spectrogram, decibels
from wiperqc.audio.reader import Recording

LEAST_CLEAN_SHARE = 1 / 3
_PIECE_S, _CONTEXT_S, _REACH_S = 0.6, 0.8, 12.0
_CROSSFADE_S = 0.01
_REUSE_COST = 0.1  # So that one cycle does not stand in for all.


@dataclass(frozen=True)
class Patch:
    """The sound from `start_s` to `end_s` in the file is replaced by that which lies `shift_s` later."""

    start_s: float
    end_s: float
    shift_s: float


def plan_patches(recording: Recording, spans_s: np.ndarray) -> list[Patch] | None:
    """The patches that fill these spans of the file, or None if too little is left to fill them with."""
    bands = band_spectrogram(recording.samples, recording.rate)
    levels, hop_s = decibels(bands.power @ WIDE_BANDS[:, ::2]), bands.hop_s
    clean = np.ones(len(levels), bool)
    for start, stop in np.rint((spans_s - recording.offset_s) / hop_s).astype(int).clip(min=0):
        clean[start : stop + (stop == len(clean) - 1)] = False
    if clean.mean() < LEAST_CLEAN_SHARE:
        return None
    known, uses, patches = clean.copy(), np.zeros(len(clean)), []
    while len(gaps := true_spans(~known)):
        (start, stop), length = gaps[0], round(_PIECE_S / hop_s)
        while True:
            # A gap at the very start has only the sound after it to go by.
            first, last = (start, min(start + length, stop)) if start else (max(stop - length, 0), stop)
            if (shift := _likest_shift(levels, clean, known, uses, first, last, hop_s)) is not None:
                break
            if (length := length // 2) < 2:
                return None
        levels[first:last], known[first:last] = levels[first + shift : last + shift], True
        uses[first + shift : last + shift] += 1
        patches.append(Patch(recording.offset_s + first * hop_s, recording.offset_s + last * hop_s, shift * hop_s))
    return patches


def patched(recording: Recording, patches: list[Patch]) -> Recording:
    """The recording with the `patches`, which may have been planned at another rate."""
    source, rate, count = recording.samples, recording.rate, len(recording.samples)
    samples, fade = source.copy(), round(_CROSSFADE_S * rate)
    for patch in patches:
        start, stop = (round((time_s - recording.offset_s) * rate) for time_s in (patch.start_s, patch.end_s))
        places = np.arange(max(start - fade, 0), min(stop + fade, count))
        # The two sounds are unrelated, so their powers add.
        angles = np.pi / 2 * np.minimum(np.minimum(places - start + fade, stop + fade - places) / fade, 1)
        filling = source.take(places + round(patch.shift_s * rate), mode="clip")
        samples[places] = np.cos(angles) * samples[places] + np.sin(angles) * filling
    return replace(recording, samples=samples)


def _likest_shift(
    levels: np.ndarray, clean: np.ndarray, known: np.ndarray, uses: np.ndarray, first: int, last: int, hop_s: float
) -> int | None:
    """In frames, from the piece to the clean stretch whose surroundings best match what is known of its own."""
    context, reach, length = round(_CONTEXT_S / hop_s), round(_REACH_S / hop_s), last - first
    # One frame more on each side holds the crossfade, and the end frames are half empty.
    low, high = max(first - reach, 1), min(last + reach, len(clean) - 1)
    if high - low < length + 2:
        return None
    sources = low + 1 + np.flatnonzero(sliding_window_view(clean[low:high], length + 2).all(axis=1))
    around = np.r_[max(first - context, 0) : first, last : min(last + context, len(clean))]
    around = around[known[around]]
    others = sources[:, None] - first + around
    counts = (others >= 0) & (others < len(clean)) & known.take(others, mode="clip")
    if not (usable := counts.sum(axis=1) > len(around) / 3).any():
        return None
    errors = np.square(levels.take(others[usable], axis=0, mode="clip") - levels[around]).sum(axis=2)
    costs = (errors * counts[usable]).sum(axis=1) / counts[usable].sum(axis=1)
    costs *= 1 + _REUSE_COST * uses[sources[usable] + length // 2]
    return int(sources[usable][costs.argmin()]) - first
