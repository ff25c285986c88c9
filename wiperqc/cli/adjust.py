from pathlib import Path

import click

from wiperqc.cli import options
from wiperqc.cli.output import note, say
lazy from wiperqc.model.contents import LevelLimits
lazy from wiperqc.model.file import load_model, save_model
lazy from wiperqc.training.findings import findings


@click.command()
@options.model
@click.option("--false-alarm-rate", type=float, help="The share of good parts that may be flagged.")
@options.limits
@click.option("--no-limits", is_flag=True, help="Remove the level limits.")
def adjust(
    model_path: Path, false_alarm_rate: float | None, max_laeq: float | None, max_lafmax: float | None, no_limits: bool
) -> None:
    """Change a model's false-alarm rate or level limits, without training again.

    With no option, it says what the model learned from and what to expect of it.
    """

    model = original = load_model(model_path)
    if false_alarm_rate is not None:
        model = model.with_false_alarm_rate(false_alarm_rate)
    if no_limits or (max_laeq, max_lafmax) != (None, None):
        old = model.acoustics.limits if model.acoustics and not no_limits else LevelLimits()
        laeq, lafmax = (
            old.laeq_db if max_laeq is None else max_laeq,
            old.lafmax_db if max_lafmax is None else max_lafmax,
        )
        model = model.with_limits(LevelLimits(laeq, lafmax))
    if model is not original and (kept := save_model(model, model_path)):
        note(f"The model that was there is now {kept}.")
    for sentence in findings(model):
        say(sentence)
