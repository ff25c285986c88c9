from pathlib import Path

import click

from wiperqc.cli.output import say
from wiperqc.cli.serve import store_option, training_option
lazy from wiperqc.station.learning import retraining
lazy from wiperqc.station.store import models
lazy from wiperqc.station.store.database import Store
lazy from wiperqc.training.findings import findings


@click.command()
@store_option
@training_option
@click.option("--accept", is_flag=True, help="Do not train; make the waiting candidate live.")
@click.option("--discard", is_flag=True, help="Do not train; drop the waiting candidate.")
@click.option("--roll-back", is_flag=True, help="Do not train; return to the model before the live one.")
def retrain(folder: Path, training: Path | None, accept: bool, discard: bool, roll_back: bool) -> None:
    """Train a candidate on a station's decisions, and compare it with the live model.

    The station may be running. Nothing changes on the line until the candidate is accepted.
    """

    if accept + discard + roll_back + bool(training) > 1:
        raise click.UsageError("give only one of --training, --accept, --discard and --roll-back")
    with Store(folder, create=False) as store:
        if accept:
            with store.reading() as db:
                _warn(models.candidate(db))
        if accept or roll_back:
            return say(f"The model {(models.accept if accept else models.roll_back)(store)[:12]} is live.")
        if discard:
            models.discard(store)
            return say("The candidate is discarded.")

        candidate = retraining.retrain(store, training)
        review = candidate.review
        for sentence in (*findings(models.stored_model(store, candidate.id)), review["used"], review["remark"]):
            say(sentence)
    header = [{"title": "", "live": "live", "candidate": "candidate"}] if review["lines"] else []
    for line in header + review["lines"]:
        say("  {title:42}{live:>12}{candidate:>12}".format_map(line))
    _warn(candidate)
    say(f"The candidate {candidate.id[:12]} waits. To make it live, run this command with --accept.")


def _warn(candidate: models.Candidate | None) -> None:
    for warning in candidate.warnings if candidate else ():
        say(f"Warning: {warning}")
