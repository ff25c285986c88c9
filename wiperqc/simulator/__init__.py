"""Simulated wiper recordings, good and faulty, with the truth about each."""

from wiperqc.simulator.faults import FAULT_KINDS, Event
from wiperqc.simulator.part import Variant
from wiperqc.simulator.recording import SimulatedRecording, Truth, simulate_recording
from wiperqc.simulator.rig import simulate_rig
from wiperqc.simulator.sets import write_simulated_set

__all__ = [
    "FAULT_KINDS",
    "Event",
    "SimulatedRecording",
    "Truth",
    "Variant",
    "simulate_recording",
    "simulate_rig",
    "write_simulated_set",
]
