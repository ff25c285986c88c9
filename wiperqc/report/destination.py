"""Write pages without ever displacing a file that is not one of them."""

from pathlib import Path

from wiperqc.errors import WiperQCError
from wiperqc.files import replacing

_MARK = b'<meta name="generator" content="wiperqc">'


def is_page(path: Path) -> bool:
    """Whether the file is a page that wiperqc wrote."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return _MARK in file.read(200)


def check_destination(path: Path) -> None:
    """`--report a.wav b.wav` is an easy slip."""
    if path.suffix.lower() not in (".html", ".htm"):
        raise WiperQCError(f"{path}: a report is a web page; give it a name that ends in .html")
    try:
        # Scripts often make an empty file to reserve a name.
        if path.exists() and not is_page(path) and (path.is_dir() or path.stat().st_size):
            raise WiperQCError(f"{path}: exists and is not a wiperqc report; choose another name")
    except OSError as error:
        raise WiperQCError(f"{path}: cannot be opened ({error.strerror}); choose another name") from error


def write_page(path: Path, page: str) -> None:
    """Write a page whole or not at all."""
    with replacing(path) as temporary:
        # A name that the file system's encoding cannot read must not cost the report.
        temporary.write_text(page, encoding="utf-8", errors="backslashreplace", newline="\n")
