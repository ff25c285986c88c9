"""One recording's numbers in the feature table. Worker processes import this, so it needs no pandas."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from wiperqc.acoustics.running import running_part
from wiperqc.audio.profile import PROFILE_WIDTH, level_profile
from wiperqc.audio.reader import ReadSettings, Recording, read_file
from wiperqc.errors import InvalidRecording
from wiperqc.features.banks import FilterBanks
from wiperqc.features.catalog import FEATURE_COLUMNS, feature_values
from wiperqc.features.description import describe, excerpt
from wiperqc.features.references import REFERENCE_WIDTHS, reference_values

RECORDING_WIDTHS = {"duration_s": 1, "dropout_s": 1, "clipped_share": 1, "lossy": 1, "profile": PROFILE_WIDTH}
MEASURE_WIDTHS = RECORDING_WIDTHS | REFERENCE_WIDTHS
MEASURE_COLUMNS = {
    name: [f"ref_{name}_{i:02d}" for i in range(width)] if width > 1 else [f"ref_{name}"]
    for name, width in MEASURE_WIDTHS.items()
}
# The features of the first half show training how shorter recordings of these parts will score.
HALF_PREFIX = "ref_half_"
HALF_COLUMNS = tuple(HALF_PREFIX + name for name in FEATURE_COLUMNS)
NUMBER_COLUMNS = (*FEATURE_COLUMNS, *(name for names in MEASURE_COLUMNS.values() for name in names), *HALF_COLUMNS)


@dataclass(frozen=True)
class Row:
    """One recording's hash, and its numbers."""

    sha256: str
    numbers: np.ndarray  # The values of NUMBER_COLUMNS.


def recording_row(recording: Recording, banks: FilterBanks) -> Row:
    """Measure everything that the table holds of a recording."""
    recording = running_part(recording)
    samples, sha256 = recording.samples, recording.sha256
    whole = describe(samples, recording.rate, banks)
    half = excerpt(whole, samples, 0, len(samples) // 2, banks)
    health = np.array([recording.duration_s, recording.dropout_s, recording.clipped_share, recording.lossy])
    del recording, samples  # Pooling a long recording's frames needs their memory.
    measures = [health, level_profile(whole.bands.power), reference_values(whole)]
    return Row(sha256, np.concatenate([feature_values(whole), *measures, feature_values(half)], dtype=np.float32))


def file_row(settings: ReadSettings, banks: FilterBanks, path: Path) -> Row | str:
    """The file's row, or why it has none."""
    try:
        return recording_row(read_file(path, settings), banks)
    except InvalidRecording as error:
        return str(error)
