"""Whether limits suit a model. One that could never be checked would let every part through."""

from collections.abc import Sequence
from pathlib import Path

from wiperqc.audio.settings import ReadSettings
from wiperqc.errors import WiperQCError
from wiperqc.measurement.figures import LEVEL, MEAN
from wiperqc.measurement.limits import Limit
lazy from wiperqc.measurement.limits_file import read_limits

_LOWEST_SPL_DB, _HIGHEST_SPL_DB = 20, 140


def check_suitable(limits: Sequence[Limit], settings: ReadSettings | None, groups: Sequence[str]) -> None:
    """Raise for the first limit that a model with these `settings` and `groups` cannot check."""
    if limits and settings is None:
        raise WiperQCError("limits need a model of recordings, and this one was trained on a table")
    for limit in limits:
        assert settings
        if cause := _unsuitable(limit, settings, groups):
            raise WiperQCError(f"the limit on {limit.name}{f' ({limit.scope})' if limit.scope else ''} {cause}")


def read_suitable(path: Path, settings: ReadSettings | None, groups: Sequence[str]) -> list[Limit]:
    """The limits in a file. Raise unless they suit such a model."""
    limits = read_limits(path)
    try:
        check_suitable(limits, settings, groups)
        _check_units(limits, settings)
    except WiperQCError as error:
        raise WiperQCError(f"{path}: {error}") from error
    return limits


def _check_units(limits: Sequence[Limit], settings: ReadSettings | None) -> None:
    """Raise for a level that is surely meant in dB SPL, where it would be compared with one in dBFS."""
    for limit in limits:
        is_like_spl = limit.figure.unit == LEVEL and _LOWEST_SPL_DB < (limit.max or limit.min or 0) < _HIGHEST_SPL_DB
        if settings and is_like_spl and not _is_calibrated(limit, settings):
            raise WiperQCError(
                f"the limit on {limit.name} looks like dB SPL, and that channel has no calibration, so its levels are "
                "in dBFS; extract with --calibrator or --sensitivity"
            )


def _unsuitable(limit: Limit, settings: ReadSettings, groups: Sequence[str]) -> str | None:
    phases = [phase.name for phase in settings.phases]
    for word, name, known in ("group", limit.group, groups), ("phase", limit.phase, phases):
        if name is not None and name.casefold() not in map(str.casefold, known):
            return f"names a {word} that the model lacks; it has {', '.join(known) or 'none'}"
    if limit.channel not in (None, *settings.channels):
        return f"names a channel that is not judged; the model reads {settings.words}"
    is_slow = (
        limit.channel in settings.slow_channels if limit.channel else limit.name == MEAN and settings.slow_channels
    )
    if bool(is_slow) != (limit.name == MEAN):
        return (
            f"suits no such channel, as only a slow one has a mean and that has nothing else; it reads {settings.words}"
        )
    if limit.figure.needs_pascals and not _is_calibrated(limit, settings):
        return "needs pascals; extract with --calibrator or --sensitivity, which is that of the first channel"
    return None


def _is_calibrated(limit: Limit, settings: ReadSettings) -> bool:
    return settings.pascals_per_unit is not None and limit.channel in (None, settings.channel)
