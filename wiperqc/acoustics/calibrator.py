"""The pressure that a sample value of 1 stands for."""

import math
from pathlib import Path

from wiperqc.acoustics.levels import calibrator_pascals_per_unit
from wiperqc.audio.reader import native_rate, read_file
from wiperqc.audio.settings import ReadSettings
from wiperqc.errors import WiperQCError

_LEVEL_RANGE_DB = (60, 160)


def pascals_per_unit(
    calibrator: Path | None, calibrator_db: float, sensitivity: float | None, channel: int
) -> float | None:
    """From a calibrator's recording, or a `sensitivity` in pascals per unit. None if neither is given."""
    if calibrator is None:
        if sensitivity is not None and not 0 < sensitivity < math.inf:
            raise WiperQCError(f"a sensitivity of {sensitivity} is impossible; give the pascals at full scale")
        return sensitivity
    if sensitivity is not None:
        raise WiperQCError(f"{calibrator}: a sensitivity is given too; use one or the other")
    if not _LEVEL_RANGE_DB[0] <= calibrator_db <= _LEVEL_RANGE_DB[1]:
        raise WiperQCError(f"a calibrator level of {calibrator_db:g} dB is unlikely; most play 94, 114 or 124 dB SPL")
    try:
        recording = read_file(calibrator, ReadSettings(native_rate(calibrator, channel) or 1, channel))
        return calibrator_pascals_per_unit(recording.samples, recording.rate, calibrator_db)
    except WiperQCError as error:
        raise WiperQCError(f"{calibrator}: {error}") from error
