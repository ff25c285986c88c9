"""Acoustic quality control for windshield-wiper recordings.

    model = wiperqc.train("data")
    wiperqc.inspect("recording.wav", model).verdict

Names are imported on first use, so that `wiperqc --help` loads nothing heavy.
"""

from wiperqc.errors import WiperQCError
from wiperqc.version import __version__
lazy from wiperqc.api import (
    Inspection,
    Model,
    calibrate,
    extract,
    inspect,
    inspect_all,
    load,
    save,
    train,
    write_model_report,
    write_report,
)

__all__ = [
    "Inspection",
    "Model",
    "WiperQCError",
    "__version__",
    "calibrate",
    "extract",
    "inspect",
    "inspect_all",
    "load",
    "save",
    "train",
    "write_model_report",
    "write_report",
]
