"""What an expert needs to label training recordings on the model's page: their sound, and a label sheet to fill in."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from wiperqc.audio.reader import Recording
from wiperqc.explain.reasons import band_words, time_words
from wiperqc.inspection.conditions import training_conditions
from wiperqc.inspection.recording import inspect_file
from wiperqc.labels import NORMAL, UNLABELED
from wiperqc.model.contents import Model
from wiperqc.report.listening import LONGEST_EXCERPT_S, PEAK, flac, focus_s
from wiperqc.report.neighbor_audio import MissingAudio, find_reference, read_reference
from wiperqc.training.labelling import worth_labelling

_WORTH_LABELLING, _MOST_LISTED = 10, 30


@dataclass(frozen=True)
class Question:
    """A reference to label. `audio` is FLAC in base64, if it has any. `remark` says what is odd, or why it has none."""

    reference: int
    audio: str | None = None
    remark: str = ""


def questions(model: Model) -> list[Question]:
    """A usual good part to compare with, and then the doubted labels, the suspects and the next highest scores."""
    references, pool = model.references, worth_labelling(model)
    doubted = np.flatnonzero(~references.good & (np.array(references.labels) == NORMAL)).tolist()
    asked = [
        *doubted,
        *(each for rank, each in enumerate(pool) if rank < _WORTH_LABELLING or not references.good[each]),
    ]
    known = references.good & (np.array(references.labels) == NORMAL)
    good = np.flatnonzero(known if known.any() else references.good)
    listed = [int(good[np.argsort(references.scores[good])[len(good) // 3]]), *asked[:_MOST_LISTED]]
    if not model.acoustics:
        return [Question(reference) for reference in listed]
    heard = [_hear(model, reference) for reference in listed]
    # One gain serves all, so that a louder part sounds louder.
    gain = PEAK / max(np.abs(samples).max(initial=1e-9) for samples, _ in heard)
    return [
        Question(reference, flac(samples * gain, model.acoustics.settings.rate) if len(samples) else None, remark)
        for reference, (samples, remark) in zip(listed, heard, strict=True)
    ]


def label_sheet(model: Model) -> list[dict[str, Any]]:
    """The rows of a label sheet that says all that the model was told. The references come first, in their order."""
    references, rows = model.references, list[dict[str, Any]]()
    rejected = {sample.file for sample, _ in model.marked}
    for number, (file, label) in enumerate(zip(references.files, references.labels, strict=True)):
        conditions = training_conditions(model, number)
        facts = {
            "fault": references.faults[number],
            "limit": "yes" * (file in rejected),
            "unit": references.units[number],
        }
        rows.append(
            {
                "file": file,
                "label": label * (label != UNLABELED),
                **facts,
                "group": conditions.group,
                **conditions.values,
            }
        )
    for sample, group in model.marked:
        if sample.is_accepted:
            facts = {"fault": sample.fault, "limit": "yes", "group": model.groups[group] if model.groups else ""}
            rows.append({"file": sample.file, "label": NORMAL, **facts})
    return rows


def _hear(model: Model, reference: int) -> tuple[np.ndarray, str]:
    try:
        detailed = inspect_file(model, find_reference(model, reference, None), training_conditions(model, reference))
        result, analysis = detailed.inspection, detailed.analysis
        if analysis is None:
            return _excerpt(read_reference(model, reference, None), 0), result.reason or ""
    except MissingAudio as error:
        return np.empty(0), str(error)
    recording = analysis.recording
    samples = _excerpt(recording, focus_s(result, analysis) - recording.offset_s)
    if result.reason:
        return samples, result.reason
    # The model has learned this very recording, so it passes, and only its events can tell what is odd.
    for event in analysis.events[:1]:
        where = f"{band_words(event)}, {time_words(event, result)}"
        return samples, f"It stands out most at {where}: {event.sound}, {event.excess_db:.0f} dB above good parts."
    return samples, "No moment or band stands clearly above good parts."


def _excerpt(recording: Recording, middle_s: float) -> np.ndarray:
    length = round(LONGEST_EXCERPT_S / 2 * recording.rate)
    start = max(min(round(middle_s * recording.rate) - length // 2, len(recording.samples) - length), 0)
    return recording.samples[start : start + length]
