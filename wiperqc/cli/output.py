"""Results go to standard output; messages and progress go to standard error."""

import re
import sys
from collections.abc import Iterable
from typing import Any

import click
lazy from rich.console import Console
lazy from rich.progress import track

EXIT_STATUS = {"pass": 0, "review": 3, "invalid": 4, "fail": 5}


def plain(text: str) -> str:
    """Text on one line, in which a file's name cannot steer the terminal."""
    text = text.encode(sys.stdout.encoding or "utf-8", "backslashreplace").decode(sys.stdout.encoding or "utf-8")
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda match: repr(match[0])[1:-1], text)


def say(text: str) -> None:
    """Print a line of the result to standard output."""
    click.echo(plain(text))


def note(text: str) -> None:
    """Print a message to standard error."""
    click.echo(plain(text), err=True)


def progress(title: str, results: Iterable[Any], total: int) -> Iterable[Any]:
    """Pass on `total` results, with a bar named `title` if standard error is a terminal."""
    if not sys.stderr.isatty():
        return results

    return track(results, title, total=total, console=Console(stderr=True), transient=True)
