"""What a file's header promises, against what the file holds.

libsndfile reads whatever is there, so a recording cut short would be judged on the part that survived.
"""

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from wiperqc.errors import InvalidRecording

# Sizes that programs write when they cannot seek back: the conventions, then those of ffmpeg (W64), sox and arecord.
_STREAMING_SIZES = (2**32 - 1, 2**64 - 1, 2**63 - 25, 0x7FFFFFFF, 0x7FFFF000, 0x80000000)
CUT_SHORT = "cut short or still being written"
RECORD_AGAIN = "wait for the recorder to finish, or record it again"

# Signature: first chunk's offset, chunk header, alignment, and the header bytes that a chunk's size includes.
_LAYOUTS = {
    b"RIFF": (12, "<4sI", 2, 0),
    b"RF64": (12, "<4sI", 2, 0),
    b"BW64": (12, "<4sI", 2, 0),
    b"RIFX": (12, ">4sI", 2, 0),
    b"FORM": (12, ">4sI", 2, 0),
    b"caff": (8, ">4sQ", 1, 0),
    b"riff": (40, "<4s12xQ", 8, 24),
}
_MAX_CHUNKS = 1000
_SLACK_BYTES = 1024
_MISCOUNTED_BYTES = 64  # Some programs count their header as audio.
_LONGEST_OGG_PAGE = 65307


def check_complete(path: Path) -> None:
    """Raise if a WAV, W64, AIFF, CAF or Ogg file holds other audio than it declares."""
    size = path.stat().st_size
    if size == 0:
        raise InvalidRecording("the file is empty; record it again")
    with path.open("rb") as file:
        if file.read(4) == b"OggS":
            _check_last_ogg_page(file, size)
        elif (chunk := _audio_chunk(file)) and not _is_placeholder(chunk[1]):
            _check_audio_chunk(file, *chunk, size)


def ends_before_audio(path: Path) -> bool:
    """Whether the file starts as a WAV or AIFF, and has no chunk of audio."""
    with path.open("rb") as file:
        return file.read(12)[8:] in (b"WAVE", b"AIFF", b"AIFC") and _audio_chunk(file) is None


def pcm_24_layout(path: Path) -> tuple[int, int, int] | None:
    """The audio's offset, its length and a sample's bytes in a 24-bit WAV. `arecord -f S24_LE` takes 4 for each."""
    with path.open("rb") as file:
        if file.read(4) not in (b"RIFF", b"RF64", b"BW64") or not any(name == b"fmt " for name, _, _ in _chunks(file)):
            return None
        channels, frame_bytes, bits = struct.unpack("<2xH8xHH", file.read(16).ljust(16))
        if bits != 24 or frame_bytes not in (3 * channels, 4 * channels) or not (chunk := _audio_chunk(file)):
            return None
        return chunk[0], min(chunk[1], file.seek(0, 2) - chunk[0]), frame_bytes // channels


def _is_placeholder(size: int) -> bool:
    """Some programs round theirs down to whole frames."""
    return any(0 <= streaming - size < _SLACK_BYTES for streaming in _STREAMING_SIZES)


def _audio_chunk(file: BinaryIO) -> tuple[int, int] | None:
    """Its offset and its declared length."""
    long_size = None
    for name, start, length in _chunks(file):
        if name == b"ds64" and length >= 16:
            long_size = int.from_bytes(file.read(16)[8:], "little")
        elif name in (b"data", b"SSND"):
            return start, length if long_size is None else long_size
    return None


def _chunks(file: BinaryIO) -> Iterator[tuple[bytes, int, int]]:
    """Yield each chunk's name, offset and length, with the file standing at that offset."""
    file.seek(0)
    layout = _LAYOUTS.get(file.read(4))
    if layout is None:
        return
    position, header, alignment, included = layout
    header_size, end = struct.calcsize(header), file.seek(0, 2)
    for _ in range(_MAX_CHUNKS):
        if position + header_size > end:
            return
        file.seek(position)
        name, length = struct.unpack(header, file.read(header_size))
        length = max(length - included, 0)
        yield name, position + header_size, length
        position += header_size + length + -length % alignment


def _check_audio_chunk(file: BinaryIO, start: int, declared: int, size: int) -> None:
    present = size - start
    if declared > present + _MISCOUNTED_BYTES:
        raise InvalidRecording(f"{CUT_SHORT}: it holds {present} of {declared} bytes of audio; {RECORD_AGAIN}")
    file.seek(start + declared)
    after = file.read(_SLACK_BYTES)
    if len(after) < _SLACK_BYTES or _starts_metadata(after.lstrip(b"\0"), present - declared):
        return
    if declared <= 8:  # AIFF's audio chunk counts 8 bytes of its own.
        raise InvalidRecording(f"its header claims no audio, as after a recorder's crash; {RECORD_AGAIN}")
    if any(after):
        raise InvalidRecording(f"{CUT_SHORT}: audio goes on past the end that its header declares; {RECORD_AGAIN}")


def _starts_metadata(data: bytes, room: int) -> bool:
    """Whether `data` starts a chunk or tag. Samples can spell a name by chance, but rarely a length too."""
    length = min(int.from_bytes(data[4:8], "little"), int.from_bytes(data[4:8], "big"))
    is_chunk = data[:4].strip(b"_ ").isalnum() and (length <= room or data[7:8] == b"\x11")  # The latter in W64.
    return is_chunk or data.startswith((b"ID3", b"TAG"))


def _check_last_ogg_page(file: BinaryIO, size: int) -> None:
    file.seek(max(size - _LONGEST_OGG_PAGE, 0))
    page = file.read().rpartition(b"OggS\0")[2]
    ends_stream = len(page) > 22 and page[0] & 4
    if not ends_stream or len(page) < 22 + page[21] + sum(page[22 : 22 + page[21]]):
        raise InvalidRecording(f"{CUT_SHORT}: its last Ogg page is missing; {RECORD_AGAIN}")
