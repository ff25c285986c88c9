"""A model's training in plain sentences: what it learned from, what to expect of it, and what to listen to."""

from collections import Counter

import numpy as np

from wiperqc.features.catalog import FAMILIES
from wiperqc.labels import FAULTY, NORMAL, UNLABELED
from wiperqc.model.contents import Model
from wiperqc.scoring.calibration import ENOUGH_LABELS

_NAMED, _NAMED_COLUMNS = 10, 50


def findings(model: Model) -> list[str]:
    """The sentences that `train` and `adjust` print, and that the model's report opens with."""
    sentences = [
        _data(model),
        _columns(model),
        *_left_out(model),
        _false_alarms(model),
        _faults(model),
        *_limit_samples(model),
        _limits(model),
        *_doubts(model),
    ]
    return [sentence for sentence in sentences if sentence]


def _things(model: Model) -> str:
    return "recordings" if model.acoustics else "rows"


def _listed(names: list[str], total: int | None = None, most: int = _NAMED, separator: str = ", ") -> str:
    rest = (total or len(names)) - len(names[:most])
    return separator.join(names[:most]) + (f" and {rest} more" if rest else "")


def _data(model: Model) -> str:
    counts, groups = model.summary.counts, model.summary.group_counts
    sentence = (
        f"Trained {model.method} on {sum(counts.values())} {_things(model)}: {counts[NORMAL]} normal, "
        f"{counts[UNLABELED]} unlabeled, {counts[FAULTY]} faulty."
    )
    return sentence + (f" Groups: {_listed([f'{name} ({n})' for name, n in groups.items()])}." if groups else "")


def _columns(model: Model) -> str:
    if model.acoustics:
        names = [*(family.name for family in model.families), *model.sheet_columns]
        lacking = ", ".join(family.name for family in FAMILIES if family not in model.families)
        advice = f" Its table lacks {lacking}; extract and train again to hear more faults." if lacking else ""
        settings = model.acoustics.settings
        layout = f" It reads {settings.words}." if model.others or settings.phases or settings.ambient_channel else ""
        return f"It uses {len(model.columns)} columns: {', '.join(names)}.{layout}{advice}"
    sentence = f"It uses {len(model.columns)} column(s): {_listed(model.columns, most=_NAMED_COLUMNS)}."
    if unused := model.summary.identifiers:
        sentence += f" Not used, as they seem to name or count the rows: {_listed(unused)}; --with NAME uses one."
    return sentence


def _left_out(model: Model) -> list[str]:
    return [f"Left out {file}: {cause}." for file, cause in model.summary.left_out.items()]


def _false_alarms(model: Model) -> str:
    calibration, rate = model.calibration, model.false_alarm_rate
    if (real := model.summary.own_threshold_rate) is not None:
        return (
            f"The paper's threshold comes from the training scores, and flagged {real:.0%} of the good "
            f"{_things(model)} when they were held out. `wiperqc adjust --false-alarm-rate` sets a held-out one."
        )
    expected, low, high = map(_percent, calibration.expected_rate(rate))
    sentence = f"False alarms: {100 * rate:g}% asked; expect {expected}, nine times in ten between {low} and {high}. "
    if calibration.rests_on_labels:
        sentence += f"This is measured on {calibration.normal_units} held-out good parts, for parts recorded like them."
    else:
        sentence += (
            f"This is an estimate from {calibration.good_units} held-out parts that look good; to measure it takes "
            f"{ENOUGH_LABELS} different parts labelled normal, and there are {calibration.normal_units}."
        )
        if calibration.left_out_units:
            sentence += (
                f" If the {calibration.left_out_units} unlabeled that look faulty are good too, expect "
                f"{_percent(calibration.rate_with_suspects(rate))}."
            )
    return sentence


def _percent(share: float) -> str:
    return "under 0.001%" if share < 1e-5 else f"{float(f'{100 * share:.2g}'):g}%"


def _faults(model: Model) -> str:
    scores, references = model.summary.fault_scores, model.references
    if not len(scores):
        return "No faults are labelled, so the share that it misses is unknown."
    faults = np.flatnonzero(np.array(references.labels) == FAULTY)
    faults, count = faults[np.argsort(references.scores[faults])], int(np.sum(scores <= model.threshold))
    missed = [references.files[fault] for fault in faults if references.scores[fault] <= model.threshold]
    sentence = f"Held out, it misses {count} of the {len(scores)} labelled faults"
    sentence += f": {_listed(missed, count)}. Check their labels, or add more like them." if missed else "."
    names = Counter(references.faults[fault] for fault in faults if references.faults[fault])
    listed = _listed([f"{name} ({number})" for name, number in sorted(names.items())])
    return sentence + (f" It can name: {listed}." if names and model.knows_faults else "")


def _limit_samples(model: Model) -> list[str]:
    if not model.marked:
        return []
    samples, summary = [sample for sample, _ in model.marked], model.summary
    accepted = sum(sample.is_accepted for sample in samples)
    sentence = f"Limit samples: {accepted} accepted and {len(samples) - accepted} rejected."
    if accepted < len(samples):
        added, good = np.sum(np.array(summary.past_limit_scores) <= model.threshold), model.references.good.sum()
        sentence += f" The rejected also flag {added} of {good} good {_things(model)}"
        sentence += f", so expect {_percent(added / good)} of false alarms on top." if added else "."
    if not summary.contradictions:
        return [sentence]
    pairs = _listed([f"{each.accepted} and {each.faulty}" for each in summary.contradictions])
    return [
        sentence,
        f"These contradict each other, since the first is accepted and the second is faulty but no worse: {pairs}. "
        "A rejected limit sample overrules an accepted one, and that overrules any other label.",
    ]


def _limits(model: Model) -> str:
    if not (model.limits and model.acoustics):
        return ""
    limits = [limit.words(model.acoustics.is_calibrated) for limit in model.limits]
    return f"A part also fails past a limit: {_listed(limits, separator='; ')}."


def _doubts(model: Model) -> list[str]:
    summary, things, sentences = model.summary, _things(model), []
    if summary.unvouched_count:
        sentences.append(
            f"The pool disagrees with the labelled normals: {summary.unvouched_count} {things} are unlike all of them, "
            "and were not trusted. If some of those are good, label a few of them and train again."
        )
    if doubted := [suspect.file for suspect in summary.suspects if suspect.label == NORMAL]:
        sentences.append(
            "Labelled normal, and unlike the rest and each other, so a rate below 5% makes room for such parts; "
            f"check them: {_listed(doubted)}."
            if model.calibration.has_wide_tail
            else "Labelled normal, but looking faulty, so parts like them will be flagged. If they are a variant of "
            f"good part, give them a group; check them: {_listed(doubted)}."
        )
    if hidden := [suspect.file for suspect in summary.suspects if suspect.label == UNLABELED]:
        count = summary.suspect_count - len(doubted)
        sentences.append(f"{count} of the unlabeled {things} look faulty, worst first: {_listed(hidden, count)}.")
    return sentences
