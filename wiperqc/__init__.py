"""Acoustic quality control for windshield-wiper recordings.

    model = wiperqc.train("data")
    wiperqc.inspect("recording.wav", model).verdict

Names are imported on first use, so that `wiperqc --help` loads nothing heavy.
"""

from wiperqc.errors import WiperQCError
from wiperqc.version import __version__
lazy from wiperqc.api.figures import calibrate, gauge, measure, measure_all, propose_limits
lazy from wiperqc.api.models import extract, load, save, train, write_model_report
lazy from wiperqc.api.verdicts import inspect, inspect_all, write_report, write_table
lazy from wiperqc.inspection.result import Inspection
lazy from wiperqc.measurement.limits import Limit
lazy from wiperqc.measurement.result import Measurement
lazy from wiperqc.model.contents import Model

__all__ = [
    "Inspection",
    "Limit",
    "Measurement",
    "Model",
    "WiperQCError",
    "__version__",
    "calibrate",
    "extract",
    "gauge",
    "inspect",
    "inspect_all",
    "load",
    "measure",
    "measure_all",
    "propose_limits",
    "save",
    "train",
    "write_model_report",
    "write_report",
    "write_table",
]
