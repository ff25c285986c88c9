"""The `wiperqc` command. Each subcommand imports what it needs when it runs, so help is instant."""

import errno
import sys
from typing import Any

import click

from wiperqc.cli.adjust import adjust
from wiperqc.cli.demo import demo
from wiperqc.cli.evaluate import evaluate
from wiperqc.cli.extract import extract
from wiperqc.cli.gauge import gauge
from wiperqc.cli.inspect import inspect
from wiperqc.cli.limits import limits
from wiperqc.cli.measure import measure
from wiperqc.cli.output import plain
from wiperqc.cli.retrain import retrain
from wiperqc.cli.serve import serve
from wiperqc.cli.simulate import simulate
from wiperqc.cli.train import train
from wiperqc.errors import WiperQCError
from wiperqc.version import __version__


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except WiperQCError as error:
            raise click.ClickException(plain(str(error))) from error
        except OSError as error:
            if error.errno == errno.EPIPE:  # click ends quietly for a reader that has had enough.
                raise
            problem = plain(f"{error.filename or 'the output'}: {error.strerror or error}")
            if not error.filename:  # What is left unwritten would fail again on the way out, with another status.
                sys.stdout = None
            raise click.ClickException(f"{problem}; free space or check the permissions") from error


@click.group(
    cls=_Commands,
    commands=[extract, train, inspect, adjust, measure, limits, gauge, serve, retrain, evaluate, demo, simulate],
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True, "max_content_width": 100},
)
@click.version_option(__version__, prog_name="wiperqc")
def main() -> None:
    """Acoustic quality control for windshield-wiper recordings.

    Put recordings in data/normal and data/unlabeled, then run extract, train and inspect. Or start with demo.

    Exit status: 0 done or all pass, 1 error, 2 usage, 3 review, 4 invalid recording, 5 fail.
    """
