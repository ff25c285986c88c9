"""Complete a user's choices from a look at the recordings: their rate, their unit, and which channels are slow."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from wiperqc.acoustics.sections import is_slow
from wiperqc.audio.instruments import is_instrument_file
from wiperqc.audio.reader import Read, is_in_pascals, native_rate, read_file
from wiperqc.audio.settings import MIN_RATE, ReadSettings, Spans, checked_settings
from wiperqc.errors import InvalidRecording, WiperQCError

HIGHEST_DEFAULT_RATE = 32_000
_MOST_READ = 10  # Where a recording has to be read whole, a few speak for all.


@dataclass(frozen=True)
class Choices:
    """How a user wants recordings read. What is None follows from the recordings. See `ReadSettings`."""

    rate: int | None = None
    channels: int | Sequence[int] = 1
    pascals_per_unit: float | None = None
    ambient_channel: int | None = None
    phases: Spans | None = None

    @property
    def microphone(self) -> int:
        """The first of the channels."""
        return checked_settings(MIN_RATE, self.channels).channel


def settings_for_files(paths: Sequence[Path], choices: Choices) -> ReadSettings:
    """The settings for these recordings. If all state a unit of pressure, they are calibrated."""
    channel = choices.microphone
    if choices.pascals_per_unit is None and all(is_in_pascals(path, channel) for path in _some(paths)):
        choices = replace(choices, pascals_per_unit=1.0)
    surveyed = _some(paths) if all(map(is_instrument_file, paths)) else paths
    rates = (native_rate(path, channel) for path in surveyed)
    return settings_for([partial(read_file, path) for path in _some(paths)], rates, choices)


def settings_for(reads: Sequence[Read], rates: Iterable[int | None], choices: Choices) -> ReadSettings:
    """The settings for the recordings that `reads` give, which have these sample `rates`."""
    rate = _commonest(rates) if choices.rate is None else choices.rate
    given = choices.channels, choices.pascals_per_unit, choices.ambient_channel, choices.phases
    settings = checked_settings(rate, *given)
    if not settings.other_channels:
        return settings
    slow = [channel for channel in settings.channels if _is_mostly_slow(_some(reads), settings, channel)]
    if slow == settings.channels:
        raise WiperQCError("all these channels hold slow signals, and none holds sound; name the microphone too")
    microphone = next(channel for channel in settings.channels if channel not in slow)
    others = [channel for channel in settings.channels if channel != microphone]
    return replace(settings, channel=microphone, other_channels=others, slow_channels=slow)


def _is_mostly_slow(reads: Sequence[Read], settings: ReadSettings, channel: int) -> bool:
    votes = Counter[bool]()
    for read in reads:
        with suppress(InvalidRecording):
            votes[is_slow(read, settings, channel)] += 1
    return votes[True] > votes[False]


def _some[Item](items: Sequence[Item]) -> Sequence[Item]:
    return items[:: len(items) // _MOST_READ + 1]


def _commonest(rates: Iterable[int | None]) -> int:
    """On a tie the lower rate, which all those recordings can be brought down to."""
    counts = Counter(min(rate, HIGHEST_DEFAULT_RATE) for rate in rates if rate and rate >= MIN_RATE)
    return max(sorted(counts), key=counts.__getitem__, default=HIGHEST_DEFAULT_RATE)
