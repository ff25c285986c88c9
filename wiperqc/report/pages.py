"""The one Jinja environment of all pages. It escapes every value.

Templates and static files of this package go by their names, as `base.html`. Those of another package go by their
paths within wiperqc, as `station/templates/queue.html`.
"""

import hashlib
from base64 import b64encode
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from wiperqc.version import __version__


@cache
def environment() -> Environment:
    """The shared environment, with the filters that the templates use."""
    here = Path(__file__).parent
    shared = Environment(
        loader=FileSystemLoader([here / "templates", here / "static", here.parent]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    shared.globals.update(version=__version__, script=script, content_policy=content_policy)
    shared.filters.update(percent="{:.0%}".format, figure="{:.3g}".format, decimal="{:.1f}".format)
    return shared


def render(template: str, **context: Any) -> str:
    """The page that `template` gives for these values."""
    return environment().get_template(template).render(context)


@cache
def script(name: str) -> Markup:
    """The text of one of the static scripts, to be placed in a page as it is."""
    return Markup((Path(__file__).parent / "static" / name).read_text(encoding="utf-8"))


def content_policy(*scripts: str) -> str:
    """A content-security policy under which a page loads nothing, and runs only these scripts, inline."""
    hashes = [f"'sha256-{b64encode(hashlib.sha256(script(name).encode()).digest()).decode()}'" for name in scripts]
    allowed = " ".join(hashes) or "'none'"
    inline = "style-src 'unsafe-inline'; img-src data:; media-src data:"
    return f"default-src 'none'; script-src {allowed}; {inline}; base-uri 'none'"
