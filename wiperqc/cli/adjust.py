from contextlib import nullcontext
from pathlib import Path

import click

from wiperqc.cli import options
from wiperqc.cli.output import note, say
lazy from wiperqc.measurement.limits import with_maxima
lazy from wiperqc.model.file import changing, load_model, save_model
lazy from wiperqc.training.findings import findings


@click.command()
@options.model
@click.option("--false-alarm-rate", type=float, help="The share of good parts that may be flagged.")
@options.limits
@click.option("--no-limits", is_flag=True, help="Remove all limits.")
def adjust(
    model_path: Path,
    false_alarm_rate: float | None,
    limits: Path | None,
    max_laeq: float | None,
    max_lafmax: float | None,
    no_limits: bool,
) -> None:
    """Change a model's false-alarm rate or its limits, without training again.

    A limits file replaces all limits. With no option, it says what the model learned from and what to expect of it.
    """
    is_changed = no_limits or any(each is not None for each in (false_alarm_rate, limits, max_laeq, max_lafmax))
    with changing(model_path) if is_changed else nullcontext():
        model = load_model(model_path)
        if false_alarm_rate is not None:
            model = model.with_false_alarm_rate(false_alarm_rate)
        if limits or no_limits:
            model = model.with_limits(limits or [])
        if (max_laeq, max_lafmax) != (None, None):
            model = model.with_limits(with_maxima(model.limits, laeq_db=max_laeq, lafmax_db=max_lafmax))
        if is_changed and (kept := save_model(model, model_path)):
            note(f"The model that was there is now {kept}.")
    for sentence in findings(model):
        say(sentence)
