"""The model file: a ZIP of `model.json` and .npy arrays, closed by the SHA-256 of all the bytes before it."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path

lazy from filelock import SoftFileLock

from wiperqc.archive import MAX_BYTES, rebuild, unpack
from wiperqc.errors import WiperQCError
from wiperqc.files import replacing, writing
from wiperqc.model.contents import MANIFEST, MODEL_FORMAT, Model
from wiperqc.model.migrations import migrate


def model_bytes(model: Model) -> bytes:
    """The model's file. One that was loaded and not changed keeps its bytes, and so its `id`, whatever its format."""
    return model.content


def save_model(model: Model, path: Path) -> Path | None:
    """Write the model. Another one that was there is kept beside it, at the path returned."""
    data, kept = model_bytes(model), None
    check_replaceable(path)
    with replacing(path) as temporary:
        temporary.write_bytes(data)
        if path.exists() and (previous := path.read_bytes()) != data:
            names = (path.with_name(f"{path.stem}.previous-{number}{path.suffix}") for number in count(1))
            kept = next(name for name in names if not name.exists())
            with replacing(kept) as copy:
                copy.write_bytes(previous)
    return kept


@contextmanager
def changing(path: Path) -> Iterator[None]:
    """Be the one process that reads this model in order to replace it. Others wait for their turn."""
    target = Path(os.path.realpath(path))
    if not target.is_file():
        yield
        return
    with ExitStack() as held:
        with writing(path):
            held.enter_context(SoftFileLock(target.with_name(f".{target.name}.lock")))
        yield


def check_replaceable(path: Path) -> None:
    """Raise if saving a model at `path` would displace something else, such as the feature table."""
    if path.is_dir() or (path.exists() and path.suffix != ".wiperqc" and not _starts_as_model(path)):
        raise WiperQCError(f"{path}: exists and is not a model; choose another name with -o")


def load_model(path: Path) -> Model:
    """Read a model of this or an earlier format. Raise with the cause and the fix for any other file."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise WiperQCError(f"{path}: too large to be a model; name the file that `wiperqc train` wrote")
        data = path.read_bytes()
    except FileNotFoundError as error:
        raise WiperQCError(f"{path}: no such model; run `wiperqc train` first, or name one with --model") from error
    except OSError as error:
        raise WiperQCError(f"{path}: cannot be opened ({error.strerror}); name a model file with --model") from error
    try:
        manifest, arrays = unpack(MANIFEST, data)
        if manifest["format"] > MODEL_FORMAT:
            raise WiperQCError(f"{path}: written by a newer wiperqc (format {manifest['format']}); upgrade wiperqc")
        migrate(manifest["model"], arrays, manifest["format"])
        model: Model = rebuild(Model, manifest["model"], arrays)
    except WiperQCError:
        raise
    except Exception as error:  # A damaged archive raises errors of many types.
        raise WiperQCError(f"{path}: damaged, or not a wiperqc model; copy it again, or train again") from error
    if model.acoustics and (unknown := model.unknown_columns):
        raise WiperQCError(f"{path}: uses the descriptor {unknown[0]} of a newer wiperqc; upgrade wiperqc")
    vars(model)["content"] = data
    return model


def _starts_as_model(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(40).endswith(MANIFEST.encode())
