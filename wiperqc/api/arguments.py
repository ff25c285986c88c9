"""What several functions of the Python API take."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

lazy from wiperqc.model.contents import Model
lazy from wiperqc.model.file import load_model

Location = str | PathLike[str]


def as_paths(source: Location | Sequence[Location]) -> list[Path]:
    """One path or several, as a list."""
    return [Path(each) for each in ([source] if isinstance(source, str | PathLike) else source)]


def as_model(model: Model | Location) -> Model:
    """The model itself, or that in the file."""
    return model if isinstance(model, Model) else load_model(Path(model))
