"""Time-frequency pictures as PNG data URLs. Both colour scales run steadily in lightness, so hue is never needed."""

import io
from base64 import b64encode
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageColor

from wiperqc.acoustics.spectra import band_frame_size, decibels, magnitude_blocks, mel, mel_to_hz
from wiperqc.report.axes import Axis

LEVEL_COLORS = ("#070b1f", "#25205c", "#68287f", "#b4406f", "#ec7850", "#fbc369", "#fdf8d0")
EXCESS_COLORS = ("#ffffff", "#fde2a0", "#f2a33c", "#d55e00", "#7a1f08")
_SHADES = 32
_ROWS = 128
_MOST_COLUMNS = 1600


@dataclass(frozen=True)
class ColorScale:
    """Colours that run evenly from `low_db` to `high_db`."""

    low_db: float
    high_db: float
    colors: tuple[str, ...]

    def picture(self, values_db: np.ndarray) -> str:
        """Of (frames, bands), with time to the right and frequency upward."""
        shades = np.interp(values_db.T[::-1], (self.low_db, self.high_db), (0, _SHADES - 1)).round()
        anchors, places = np.array([ImageColor.getrgb(color) for color in self.colors]), np.linspace(0, 1, _SHADES)
        palette = [np.interp(places, np.linspace(0, 1, len(anchors)), channel) for channel in anchors.T]
        image, buffer = Image.fromarray(shades.astype(np.uint8, order="C")), io.BytesIO()
        image.putpalette(np.column_stack(palette).astype(np.uint8).tobytes())
        image.save(buffer, "PNG", compress_level=2)
        return f"data:image/png;base64,{b64encode(buffer.getvalue()).decode()}"


def spectrogram_db(samples: np.ndarray, rate: int, hz: Axis) -> np.ndarray:
    """(frames, rows): the power density along a frequency axis, in dB from an arbitrary but fixed level."""
    size = band_frame_size(rate)
    edges_hz = mel_to_hz(np.linspace(mel(hz.low), mel(hz.high), _ROWS + 1))
    centres, widths = (edges_hz[1:] + edges_hz[:-1]) / 2, np.maximum(np.diff(edges_hz), rate / size)
    triangles = (1 - np.abs(np.fft.rfftfreq(size, 1 / rate)[:, None] - centres) / widths).clip(min=0)
    triangles = (triangles / triangles.sum(axis=0)).astype(np.float32)
    blocks = magnitude_blocks(samples, size, max(size // 4, len(samples) // _MOST_COLUMNS))
    return decibels(np.concatenate([np.square(magnitude) @ triangles for _, magnitude in blocks]))
