"""Nested dataclasses to plain JSON values and named arrays, these to the bytes of a ZIP archive, and back.

The classes to build come from the caller's type hints and never from the data, so reading runs no foreign code.
"""

import dataclasses
import hashlib
import io
import json
import zipfile
from functools import cache
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np

HASH_LENGTH = 64
MAX_BYTES = 2**31
_UNIX = 3


def flatten(value: Any, arrays: dict[str, np.ndarray], name: str = "") -> Any:
    """The value as JSON, in which each array is replaced by its key in `arrays`."""
    if isinstance(value, np.ndarray):
        arrays[name] = value
        return name
    if dataclasses.is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, dict):
        return {key: flatten(item, arrays, f"{name}/{key}") for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [flatten(item, arrays, f"{name}/{position}") for position, item in enumerate(value)]
    return value.item() if isinstance(value, np.generic) else value


def rebuild(hint: Any, value: Any, arrays: dict[str, np.ndarray]) -> Any:
    """Undo `flatten` for a value of this type. Unions may only be `X | None`."""
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is UnionType:
        return None if value is None else rebuild(arguments[0], value, arrays)
    if hint is np.ndarray:
        return arrays[value]
    if origin is list:
        return value if arguments[0] in (str, float, int) else [rebuild(arguments[0], item, arrays) for item in value]
    if origin is dict:
        return {key: rebuild(arguments[1], item, arrays) for key, item in value.items()}
    if isinstance(hint, type) and dataclasses.is_dataclass(hint):
        return hint(**{name: rebuild(_hints(hint)[name], item, arrays) for name, item in value.items()})
    return value


def pack(name: str, manifest: Any, arrays: dict[str, np.ndarray]) -> bytes:
    """A ZIP of `manifest` as JSON under `name` and of the arrays as .npy, closed by the SHA-256 of all bytes before it.

    The same content gives the same bytes.
    """
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.comment = bytes(HASH_LENGTH)
        archive.writestr(_member(name), json.dumps(manifest))
        for key, array in arrays.items():
            with archive.open(_member(f"{key}.npy"), "w") as member:
                np.save(member, array, allow_pickle=False)
    body = buffer.getvalue()[:-HASH_LENGTH]
    return body + hashlib.sha256(body).hexdigest().encode()


def _member(name: str) -> zipfile.ZipInfo:
    member = zipfile.ZipInfo(name)
    member.create_system = _UNIX  # It would follow the platform, and so would the hash.
    return member


def unpack(name: str, data: bytes) -> tuple[Any, dict[str, np.ndarray]]:
    """Undo `pack`. Damaged data raises one of the many errors of zipfile, json and numpy, or a ValueError."""
    if hashlib.sha256(memoryview(data)[:-HASH_LENGTH]).hexdigest().encode() != data[-HASH_LENGTH:]:
        raise ValueError("wrong checksum")
    archive = zipfile.ZipFile(io.BytesIO(data))
    if sum(member.file_size for member in archive.infolist()) > len(data):  # A compressed one could be any size.
        raise ValueError("larger when unpacked")
    keys = [each.removesuffix(".npy") for each in archive.namelist() if each.endswith(".npy")]
    arrays = {key: np.load(io.BytesIO(archive.read(f"{key}.npy")), allow_pickle=False) for key in keys}
    return json.loads(archive.read(name)), arrays


_hints = cache(get_type_hints)
