"""What the watched folder holds, and how to tell that a file in it has changed."""

import hashlib
import os
import stat
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from wiperqc.dataset.folders import is_audio
from wiperqc.files import printable

_SAMPLE_BYTES = 4096
_HEADER_BYTES = 2**16  # A recorder may write anywhere within these again, when it finishes.
_EARLIEST_YEAR = 2015  # A recorder without a clock stamps its files with 1970, 1980 or 2000.


@dataclass(frozen=True)
class Sighting:
    """A file at one moment. Its `stamp` changes when it does, and `name` is relative to the folder."""

    name: str
    path: Path
    stamp: str
    modified_s: float

    def recorded(self, arrived: datetime) -> datetime | None:
        """When the file was made, unless its time cannot be true."""
        earliest_s = datetime(_EARLIEST_YEAR, 1, 1, tzinfo=UTC).timestamp()
        return (
            datetime.fromtimestamp(self.modified_s, UTC) if earliest_s < self.modified_s < arrived.timestamp() else None
        )


def sightings(folder: Path, skipped: Path, on_unlisted: Callable[[OSError], None]) -> Iterator[Sighting]:
    """The recordings below a folder, but for those in hidden subfolders and the `skipped` one."""
    for parent, subfolders, files in os.walk(folder, onerror=on_unlisted):
        here = Path(parent)
        subfolders[:] = [name for name in subfolders if name[0] != "." and here / name != skipped]
        prefix = "".join(f"{part}/" for part in here.relative_to(folder).parts)
        for file in filter(is_audio, files):
            try:
                status = (here / file).stat()
            except OSError:  # Removed meanwhile.
                continue
            if stat.S_ISREG(status.st_mode):
                yield Sighting(printable(prefix + file), here / file, stamp_of(status), status.st_mtime)


def stamp_of(status: os.stat_result) -> str:
    """The time of the last change moves even when a copy brings its own time of modification, but not on Windows."""
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def is_same_stamp(stamp: str, stored: str) -> bool:
    """A store of schema 1 has only the first two parts of each."""
    return stamp == stored or stamp.startswith(f"{stored}:")


def middle_digest(path: Path) -> str:
    """Of a few bytes from the middle, which any other recording has different."""
    return hashlib.sha256(_sample(path, path.stat().st_size // 2)).hexdigest()


def has_sound(path: Path) -> bool:
    """False for a file that is little more than a header, or room that a recorder has only reserved."""
    size = path.stat().st_size
    return size >= 4 * _SAMPLE_BYTES and any(_sample(path, min(size // 2, _HEADER_BYTES)))


def continues(earlier: Path, later: Path) -> bool:
    """Whether the `later` file is the `earlier` one, which `has_sound`, perhaps with more written."""
    start = min(earlier.stat().st_size // 2, _HEADER_BYTES)
    return _sample(earlier, start) == _sample(later, start)


def _sample(path: Path, start: int) -> bytes:
    with path.open("rb") as file:
        file.seek(start)
        return file.read(_SAMPLE_BYTES)
