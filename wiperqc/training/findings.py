"""A model's training in plain sentences: what it learned from, what to expect of it, and what to listen to."""

import numpy as np

from wiperqc.labels import FAULTY, NORMAL, UNLABELED
from wiperqc.model.contents import Model
from wiperqc.scoring.calibration import units_for_guarantee

_NAMED = 10


def findings(model: Model) -> list[str]:
    """The sentences that `train` and `adjust` print, and that the model's report opens with."""
    sentences = [_data(model), *_left_out(model), _false_alarms(model), _faults(model), *_doubts(model)]
    return [sentence for sentence in sentences if sentence]


def _things(model: Model) -> str:
    return "recordings" if model.acoustics else "rows"


def _listed(names: list[str], total: int | None = None) -> str:
    rest = (total or len(names)) - len(names[:_NAMED])
    return ", ".join(names[:_NAMED]) + (f" and {rest} more" if rest else "")


def _data(model: Model) -> str:
    counts, groups = model.summary.counts, model.summary.group_counts
    sentence = (
        f"Trained {model.method} on {sum(counts.values())} {_things(model)}: {counts[NORMAL]} normal, "
        f"{counts[UNLABELED]} unlabeled, {counts[FAULTY]} faulty."
    )
    return sentence + (f" Groups: {_listed([f'{name} ({n})' for name, n in groups.items()])}." if groups else "")


def _left_out(model: Model) -> list[str]:
    return [f"Left out {file}: {cause}." for file, cause in model.summary.left_out.items()]


def _false_alarms(model: Model) -> str:
    calibration, rate = model.calibration, model.false_alarm_rate
    if (real := model.summary.own_threshold_rate) is not None:
        return (
            f"The paper's threshold comes from the training scores, and flagged {real:.0%} of the good "
            f"{_things(model)} when they were held out. `wiperqc adjust --false-alarm-rate` sets a held-out one."
        )
    expected, low, high = (f"{100 * share:.2g}%" for share in calibration.expected_rate(rate))
    sentence = f"False alarms: {100 * rate:g}% asked; expect {expected}, nine times in ten between {low} and {high}. "
    if calibration.is_guaranteed(rate):
        return sentence + f"{calibration.normal_units} held-out good parts guarantee it, for parts recorded like them."
    return sentence + (
        f"This is an estimate from {len(calibration.good_scores)} held-out {_things(model)} that look good; a "
        f"guarantee takes {units_for_guarantee(rate)} different parts labelled normal, and there are "
        f"{calibration.normal_units}."
    )


def _faults(model: Model) -> str:
    scores = model.summary.fault_scores
    if not len(scores):
        return "No faults are labelled, so the share that it misses is unknown."
    return f"Held out, it misses {np.sum(scores <= model.threshold)} of the {len(scores)} labelled faults."


def _doubts(model: Model) -> list[str]:
    summary, things, sentences = model.summary, _things(model), []
    if summary.unvouched_count:
        sentences.append(
            f"The pool disagrees with the labelled normals: {summary.unvouched_count} {things} are unlike all of them, "
            "and were not trusted. If some of those are good, label a few of them and train again."
        )
    if doubted := [suspect.file for suspect in summary.suspects if suspect.label == NORMAL]:
        sentences.append(f"Labelled normal, but looking faulty and so not used; check them: {_listed(doubted)}.")
    if summary.rare_variant:
        sentences.append(
            "Labelled normal and unlike the rest, but like each other, so taken for a rare kind of good part; "
            f"check that they are not faulty: {_listed(summary.rare_variant)}."
        )
    if hidden := [suspect.file for suspect in summary.suspects if suspect.label == UNLABELED]:
        count = summary.suspect_count - len(doubted)
        sentences.append(f"{count} of the unlabeled {things} look faulty, worst first: {_listed(hidden, count)}.")
    return sentences
