"""How recordings are read: the rate, the channels, the phases of the test, and the sections that these make.

A section is one channel in one phase. Each is described and scored on its own. Channels count from 1.
"""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from wiperqc.errors import WiperQCError

MAX_CHANNELS = 64
MAX_RATE = 384_000
MIN_RATE = 4_000
MOST_SECTIONS = 32

Spans = Mapping[str, tuple[float, float | None]]


@dataclass(frozen=True)
class Phase:
    """A stretch of the test, in seconds from the start of the sound. Without `end_s`, it lasts to the end."""

    name: str
    start_s: float
    end_s: float | None


@dataclass(frozen=True)
class Section:
    """One channel in one phase. `key` stands for it in a table's columns, and is empty for the first."""

    channel: int
    phase: Phase | None
    is_slow: bool
    key: str

    @property
    def phase_name(self) -> str | None:
        """None where the test has no phases."""
        return self.phase.name if self.phase else None


@dataclass(frozen=True)
class ReadSettings:
    """How recordings become samples.

    Attributes
    ----------
    rate : int
        The analysis rate in Hz.
    channel : int
        The microphone's channel, which also tells when the sound starts.
    pascals_per_unit : float or None
        The microphone's sensitivity. With it, its samples are in pascals.
    other_channels : list of int
        The further channels to judge.
    slow_channels : list of int
        Those among them that hold a slow signal such as the motor's current, and keep their mean.
    ambient_channel : int or None
        A microphone that listens to the room, and is not judged.
    phases : list of Phase
        Empty where the sound is judged as a whole.
    """

    rate: int
    channel: int = 1
    pascals_per_unit: float | None = None
    other_channels: list[int] = field(default_factory=list)
    slow_channels: list[int] = field(default_factory=list)
    ambient_channel: int | None = None
    phases: list[Phase] = field(default_factory=list)

    @property
    def channels(self) -> list[int]:
        """All that are judged, the microphone first."""
        return [self.channel, *self.other_channels]

    @property
    def is_raw(self) -> bool:
        """Whether `channel` is slow or ambient. Either may hold still, so it is not trimmed or checked as sound is."""
        return self.channel in (*self.slow_channels, self.ambient_channel)

    @property
    def sections(self) -> list[Section]:
        """Each channel in each phase, channel by channel."""
        phases: list[Phase | None] = [*self.phases] or [None]
        return [
            Section(channel, phase, channel in self.slow_channels, _key(channel, phase, number, is_first))
            for channel in self.channels
            for number, phase in enumerate(phases, 1)
            for is_first in [channel == self.channel and number == 1]
        ]

    def name_of(self, section: Section) -> str:
        """What tells the section from the others, such as "channel 2, phase slow". Empty if it is alone."""
        channel = f"channel {section.channel}" * bool(self.other_channels)
        return ", ".join(filter(None, [channel, f"phase {section.phase_name}" * bool(section.phase)]))

    def located(self, section: Section, message: str) -> str:
        """A message about one section, with that section's name before it if there are others."""
        return f"{name}: {message}" if (name := self.name_of(section)) else message

    @property
    def words(self) -> str:
        """All of these but the sensitivity, for a reader.

        >>> ReadSettings(32_000, 1, None, [2, 3], [3], 4, [Phase("slow", 0, 4), Phase("fast", 4.5, None)]).words
        'channels 1, 2, 3 (slow) at 32000 Hz, ambient channel 4, phases slow=0:4, fast=4.5:'
        """
        channels = ", ".join(f"{each}{' (slow)' * (each in self.slow_channels)}" for each in self.channels)
        phases = ", ".join(
            f"{each.name}={each.start_s:g}:{'' if each.end_s is None else format(each.end_s, 'g')}"
            for each in self.phases
        )
        parts = [
            f"channel{'s' * bool(self.other_channels)} {channels} at {self.rate} Hz",
            self.ambient_channel and f"ambient channel {self.ambient_channel}",
            phases and f"phases {phases}",
        ]
        return ", ".join(str(part) for part in parts if part)


def checked_settings(
    rate: int,
    channels: int | Sequence[int] = 1,
    pascals_per_unit: float | None = None,
    ambient_channel: int | None = None,
    phases: Spans | None = None,
) -> ReadSettings:
    """The settings for a user's choices. Raise for any that cannot be right."""
    judged = list(dict.fromkeys(channels)) if isinstance(channels, Sequence) else [channels]
    if not MIN_RATE <= rate <= MAX_RATE:
        raise WiperQCError(f"an analysis rate of {rate} Hz is out of range; choose from {MIN_RATE} to {MAX_RATE}")
    for channel in [*(judged or [0]), *([] if ambient_channel is None else [ambient_channel])]:
        check_channel(channel)
    if ambient_channel in judged:
        raise WiperQCError(f"channel {ambient_channel} cannot be both judged and ambient; name the room's microphone")
    checked = [_phase(name, *span) for name, span in (phases or {}).items()]
    if len({phase.name.casefold() for phase in checked}) < len(checked):
        raise WiperQCError("two phases have one name; rename one")
    if len(judged) * len(checked or [None]) > MOST_SECTIONS:
        raise WiperQCError(f"channels times phases may be at most {MOST_SECTIONS}; name fewer")
    return ReadSettings(rate, judged[0], pascals_per_unit, judged[1:], [], ambient_channel, checked)


def check_channel(channel: int) -> None:
    """Raise unless a file can have this channel."""
    if not 1 <= channel <= MAX_CHANNELS:
        raise WiperQCError(f"there is no channel {channel}; channels count from 1 to {MAX_CHANNELS}")


def _phase(name: str, start_s: float, end_s: float | None) -> Phase:
    if not re.fullmatch(r"\w[\w .+-]{0,39}", name):
        raise WiperQCError(f"{name!r} cannot name a phase; use up to 40 letters, digits and spaces")
    if not (0 <= start_s < math.inf and (end_s is None or start_s < end_s < math.inf)):
        raise WiperQCError(f"the phase {name} must start at 0 s or later, and end after it starts; write {name}=0:4")
    return Phase(name, float(start_s), None if end_s is None else float(end_s))


def _key(channel: int, phase: Phase | None, number: int, is_first: bool) -> str:
    return "" if is_first else f"ch{channel}" + f"_phase{number}" * bool(phase)
