"""Read one channel of a file or an array at the analysis rate, without its offset or the silence around it."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import soundfile
import soxr

from wiperqc.audio.container import CUT_SHORT, RECORD_AGAIN, check_complete
from wiperqc.audio.decoder import BLOCK_SAMPLES, decode, open_audio, pieces
from wiperqc.audio.health import Health, measure_health
from wiperqc.audio.instruments import is_instrument_file, read_channels
from wiperqc.errors import InvalidRecording

MAX_SECONDS = 30 * 60
MAX_CHANNELS = 64
MAX_RATE = 384_000
MIN_RATE = 4_000
_MOST_SAMPLES_HELD = 4 * BLOCK_SAMPLES


@dataclass(frozen=True)
class ReadSettings:
    """How recordings become samples. Channels count from 1. With `pascals_per_unit`, samples are in pascals."""

    rate: int
    channel: int = 1
    pascals_per_unit: float | None = None


@dataclass(frozen=True)
class Recording:
    """Mono float32 samples with no offset. `offset_s` is where they start in the file, and `tail_s` what follows."""

    samples: np.ndarray
    rate: int
    sha256: str
    channels: int
    offset_s: float
    dropout_s: float
    clipped_share: float
    lossy: bool
    tail_s: float = 0.0

    @property
    def duration_s(self) -> float:
        """The length of the sound, without the digital silence around it."""
        return len(self.samples) / self.rate


def file_sha256(path: Path) -> str:
    """The SHA-256 of the file's bytes, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def native_rate(path: Path) -> int | None:
    """The rate in the file's header, or None if it has no readable one."""
    if not path.is_file():
        return None
    try:
        if is_instrument_file(path):
            return round(read_channels(path)[0].rate)
        with open_audio(path) as file:
            return int(file.samplerate)
    except OSError, InvalidRecording:
        return None


def is_in_pascals(path: Path, channel: int) -> bool:
    """Whether the file says that this channel holds a pressure."""
    with suppress(OSError, InvalidRecording, IndexError):
        return path.is_file() and is_instrument_file(path) and bool(read_channels(path)[channel - 1].pascals_per_unit)
    return False


def read_file(path: Path, settings: ReadSettings) -> Recording:
    """Raise InvalidRecording, with the cause and the fix, for a file that cannot stand for the part."""
    try:
        before = path.stat()
        if not path.is_file():  # Reading a pipe would wait for ever.
            raise InvalidRecording("it is a pipe, a device or a folder; save the recording as a file")
        recording = _read_instrument_file(path, settings) if is_instrument_file(path) else _read_audio(path, settings)
        if path.stat().st_size != before.st_size:
            raise InvalidRecording(f"{CUT_SHORT}: it grew while being read; {RECORD_AGAIN}")
    except OSError as error:
        raise InvalidRecording(f"it cannot be opened ({error.strerror}); check the path and permissions") from error
    except soundfile.LibsndfileError as error:
        cause = error.error_string.removeprefix("Error : ").rstrip(".")
        raise InvalidRecording(f"damaged or cut short ({cause}); copy or record it again") from error
    return recording


def read_array(samples: np.ndarray, rate: float, settings: ReadSettings) -> Recording:
    """Like `read_file`, for (frames,), (frames, channels) or (channels, frames). Integers count from full scale."""
    samples, rate = np.asarray(samples), round(rate)
    if samples.ndim not in (1, 2) or samples.dtype.kind not in "fi" or not samples.size:
        raise InvalidRecording(f"an array of {samples.dtype} with shape {samples.shape} is not audio; pass its samples")
    frames = np.atleast_2d(samples)
    frames = frames.T if frames.shape[0] < frames.shape[1] else frames
    _check_header(rate, frames.shape[1], len(frames), settings)
    mono = _as_float(frames[:, settings.channel - 1])
    return _prepare(lambda: [mono], rate, frames.shape[1], settings, hashlib.sha256(mono.data).hexdigest(), False)


def _read_audio(path: Path, settings: ReadSettings) -> Recording:
    check_complete(path)
    with open_audio(path) as file:
        _check_header(file.samplerate, file.channels, file.declared_frames or 0, settings)
        held = list(decode(file, path, settings.channel)) if file.frames <= _MOST_SAMPLES_HELD else None
    blocks = partial(_decode_again, path, settings.channel) if held is None else held.copy
    return _prepare(blocks, file.samplerate, file.channels, settings, file_sha256(path), file.lossy)


def _read_instrument_file(path: Path, settings: ReadSettings) -> Recording:
    channels = read_channels(path)
    channel = channels[min(max(settings.channel, 1), len(channels)) - 1]
    rate, samples = round(channel.rate), _as_float(channel.values)
    _check_header(rate, len(channels), len(samples), settings)
    if settings.pascals_per_unit and channel.pascals_per_unit:  # The file knows its own calibration best.
        settings = replace(settings, pascals_per_unit=channel.pascals_per_unit)
    return _prepare(lambda: [samples], rate, len(channels), settings, file_sha256(path), False)


def _as_float(samples: np.ndarray) -> np.ndarray:
    """Integers count from full scale."""
    floats = np.ascontiguousarray(samples, np.float32)
    return floats / -float(np.iinfo(samples.dtype).min) if samples.dtype.kind == "i" else floats


def _check_header(rate: int, channels: int, frames: int, settings: ReadSettings) -> None:
    if rate > MAX_RATE or channels > MAX_CHANNELS:
        raise InvalidRecording(
            f"{channels} channel(s) at {rate} Hz is past the limits of {MAX_CHANNELS} channels and {MAX_RATE} Hz; "
            "export the microphone's channel at 48 kHz"
        )
    if rate < settings.rate:
        raise InvalidRecording(
            f"its sample rate of {rate} Hz is below the analysis rate of {settings.rate} Hz, so high sounds are "
            f"missing; record at {settings.rate} Hz or more"
        )
    _check_length(frames, rate)
    if not 1 <= settings.channel <= channels:
        raise InvalidRecording(f"it has {channels} channel(s), so no channel {settings.channel}; choose with --channel")


def _check_length(frames: int, rate: int) -> None:
    if frames > (MAX_SECONDS + 1) * rate:  # Recorders that stop at a set time finish their buffer first.
        raise InvalidRecording(f"it is longer than the limit of {MAX_SECONDS // 60} minutes; split it")


def _decode_again(path: Path, channel: int) -> Iterator[np.ndarray]:
    """A long file, or one of unknown length, is decoded on each pass to bound memory."""
    with open_audio(path) as file:
        frames = 0
        for block in decode(file, path, channel):
            frames += len(block)
            _check_length(frames, file.samplerate)
            yield block


def _prepare(
    blocks: Callable[[], Iterable[np.ndarray]],
    rate: int,
    channels: int,
    settings: ReadSettings,
    sha256: str,
    lossy: bool,
) -> Recording:
    health = measure_health(blocks(), rate, settings.channel)
    samples = _resample(_sound(blocks(), health), rate, settings.rate, health.stop - health.start)
    if settings.pascals_per_unit is not None:
        samples *= np.float32(settings.pascals_per_unit)
    offset_s, tail_s = health.start / rate, (health.frames - health.stop) / rate
    return Recording(
        samples, settings.rate, sha256, channels, offset_s, health.dropout_s, health.clipped_share, lossy, tail_s
    )


def _sound(blocks: Iterable[np.ndarray], health: Health) -> Iterator[np.ndarray]:
    """The sound without its offset. That must go before resampling, which would turn it into a step at each end."""
    position = 0
    for block in blocks:
        for piece in pieces(block[max(health.start - position, 0) : max(health.stop - position, 0)]):
            yield piece - np.float32(health.mean)
        position += len(block)


def _resample(blocks: Iterable[np.ndarray], rate: int, new_rate: int, frames: int) -> np.ndarray:
    samples = np.zeros(-(-frames * new_rate // rate), np.float32)  # Rounded up, as librosa does.
    stream = soxr.ResampleStream(rate, new_rate, 1, quality="HQ") if rate != new_rate else None
    filled = 0
    for block in blocks:
        frames -= len(block)
        piece = stream.resample_chunk(block, last=frames == 0) if stream else block
        samples[filled : filled + len(piece)] = piece
        filled += len(piece)
    return samples
