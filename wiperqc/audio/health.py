"""Measure one channel's raw samples in a single pass: where the sound is, its offset, dropouts and clipping."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from wiperqc.errors import InvalidRecording

DIGITAL_SILENCE_S = 0.001  # Live microphones do not repeat one value for this long.
MIN_SECONDS = 0.25
_MIN_CLIPPED_SAMPLES = 8
_LAST_BITS = 4
_STEP_16_BIT = 2**-15
_PROBE_STEP = 101  # Prime, so that tones and pulses do not fall in step with it.
_FEWEST_STILL_PROBES = 8
_STILL_SHARE = 1e-3
_LARGEST_SAMPLE = 1e10  # Room for floats scaled like 32-bit integers.
_EMPTY = "it holds no audio; record it again"

Span = tuple[int, int]


class TooShort(InvalidRecording):
    """Too little is left of a recording, once the digital silence around its sound is cut off."""


@dataclass(frozen=True)
class Health:
    """`start` and `stop` bound the sound, in samples, without the digital silence around it."""

    frames: int
    start: int
    stop: int
    mean: float
    dropout_s: float
    clipped_share: float


def measure_health(blocks: Iterable[np.ndarray], rate: int, channel: int) -> Health:
    """Raise for what no training set could make acceptable; measure the rest."""
    shortest_run = max(round(DIGITAL_SILENCE_S * rate), 8)
    frames, total, last = 0, 0.0, np.float32(0)
    runs: list[Span] = []
    run_values: list[float] = []
    rails: list[tuple[float, int]] = []
    probes = []
    for block in blocks:
        low, high = _extremes(block)
        for start, stop in _runs(block[1:] == block[:-1], shortest_run):
            if start == 0 and runs and block[0] == last:
                runs[-1] = runs[-1][0], frames + stop
            else:
                runs.append((frames + start, frames + stop))
                run_values.append(float(block[start]))
        rails += [(rail, _piled_up(block, rail)) for rail in (low, high)]
        probes.append(block[-frames % _PROBE_STEP :: _PROBE_STEP].copy())
        frames, total, last = frames + len(block), total + float(block.sum()), block[-1]
    if not frames:
        raise InvalidRecording(_EMPTY)
    probe = np.concatenate(probes)
    low, high = min(rails)[0], max(rails)[0]
    if frames >= MIN_SECONDS * rate and (low == high or _is_last_bit_noise(probe, high - low)):
        raise InvalidRecording(f"channel {channel} is silent or dead; check the microphone, or choose with --channel")

    lead, tail = (stop - start if stop - start >= shortest_run else 0 for start, stop in (runs[0], runs[-1]))
    still_lead, still_tail, still_runs = _nearly_still(probe, frames)
    # The probe is coarse, so it counts only where it finds clearly more.
    lead = still_lead if still_lead > lead + 2 * _PROBE_STEP else lead
    tail = still_tail if still_tail > tail + 2 * _PROBE_STEP else tail
    length = max(frames - lead - tail, 0)
    if length < max(MIN_SECONDS * rate, 2 * _PROBE_STEP):
        raise TooShort(f"too short: {length / rate:.3f} s of sound, under {MIN_SECONDS} s; record for longer")
    sound = probe[-(-lead // _PROBE_STEP) : (frames - tail) // _PROBE_STEP]
    if _is_pulse_signal(sound):
        raise InvalidRecording(
            f"channel {channel} jumps between two levels, like a tacho pulse or a fully clipped signal; "
            "choose the microphone with --channel, or lower the gain"
        )
    peak = max(-low, high)
    held = [*zip(runs, run_values, strict=True), *((run, probe[run[0] // _PROBE_STEP]) for run in still_runs)]
    inner = [(stop - start, value) for (start, stop), value in held if lead < start < stop < frames - tail]
    # A value held at the loud extreme is no dropout.
    clipping = peak - 0.05 * float(np.ptp(sound))
    gaps = [samples for samples, value in inner if abs(value) < clipping]
    return Health(
        frames=frames,
        start=lead,
        stop=frames - tail,
        mean=(total - lead * run_values[0] - tail * run_values[-1]) / length,
        dropout_s=max(gaps, default=0) / rate,
        clipped_share=sum(count for rail, count in rails if abs(rail) > 0.5 * peak) / length,
    )


def measure_raw(blocks: Iterable[np.ndarray]) -> Health:
    """Like `measure_health`, for a channel that is taken whole and as it is."""
    frames, total = 0, 0.0
    for block in blocks:
        _extremes(block)
        frames, total = frames + len(block), total + float(block.sum(dtype=float))
    if not frames:
        raise InvalidRecording(_EMPTY)
    return Health(frames, 0, frames, total / frames, 0.0, 0.0)


def _extremes(block: np.ndarray) -> tuple[float, float]:
    low, high = float(block.min()), float(block.max())
    if not -_LARGEST_SAMPLE < low <= high < _LARGEST_SAMPLE:
        raise InvalidRecording("it holds non-finite or impossibly large samples; export or record it again")
    return low, high


def _runs(same: np.ndarray, shortest: int) -> list[Span]:
    """The long runs, given which values are the same as their next. Also those at the two ends, which may go on."""
    repeats, count = np.flatnonzero(same), len(same) + 1
    apart = np.ones(len(repeats) + 1, bool)
    apart[1:-1] = repeats[1:] > repeats[:-1] + 1
    starts, stops = repeats[apart[:-1]], repeats[apart[1:]] + 2
    kept = (stops - starts >= shortest) | (starts == 0) | (stops == count)
    runs = list(zip(starts[kept].tolist(), stops[kept].tolist(), strict=True))
    if not runs or runs[0][0] > 0:
        runs.insert(0, (0, 1))
    if runs[-1][1] < count:
        runs.append((count - 1, count))
    return runs


def _nearly_still(probe: np.ndarray, frames: int) -> tuple[int, int, list[Span]]:
    """Digital silence that a resampler or dither has left a trace in: the samples at each end, and the gaps between."""
    if len(probe) <= _FEWEST_STILL_PROBES:
        return 0, 0, []
    steps = np.abs(np.diff(probe))
    usual = np.partition(steps, 3 * len(steps) // 4)[3 * len(steps) // 4]
    still = steps <= _STILL_SHARE * usual
    # A quiet room during the wiper's pause is no gap: a gap borders on sound, and holds less than dither.
    gaps = [
        (start * _PROBE_STEP, (stop - 1) * _PROBE_STEP)
        for start, stop in _runs(still, _FEWEST_STILL_PROBES)[1:-1]
        if steps[max(start - _FEWEST_STILL_PROBES, 0) : stop + _FEWEST_STILL_PROBES].max() > 0.1 * usual
    ]
    if usual > 10 * _STEP_16_BIT and not (probe[::16] % _STEP_16_BIT).any():
        still |= steps <= 2 * _STEP_16_BIT
    first, last = int(still.argmin()) + 1, len(still) - 1 - int(still[::-1].argmin())  # Probes with sound.
    lead = first * _PROBE_STEP if first > _FEWEST_STILL_PROBES else 0
    tail = frames - 1 - last * _PROBE_STEP if len(still) - last > _FEWEST_STILL_PROBES else 0
    return lead, tail, gaps


def _piled_up(block: np.ndarray, rail: float) -> int:
    """How many samples are clipped at the extreme value `rail`. Full scale is no guide, as float files have none."""
    at_rail = int(np.count_nonzero(block == rail))
    if at_rail < _MIN_CLIPPED_SAMPLES // 2:
        return 0
    near_rail = np.count_nonzero(np.abs(block - rail) <= 0.05 * abs(rail)) - at_rail
    return at_rail if at_rail > near_rail / 4 else 0


def _is_last_bit_noise(probe: np.ndarray, span: float) -> bool:
    """Whether the samples take only a few neighbouring 16-bit values, as with nothing plugged in."""
    return span <= 2 * _LAST_BITS * _STEP_16_BIT and len(np.unique(probe)) <= 2 * _LAST_BITS + 1


def _is_pulse_signal(probe: np.ndarray) -> bool:
    low, high = probe.min(), probe.max()
    between = np.abs(probe - (low + high) / 2) < 0.3 * (high - low)
    upper = int(np.count_nonzero(probe > (low + high) / 2))
    rarer_level = min(upper, len(probe) - upper)
    return bool(rarer_level >= 3 and np.count_nonzero(between) < min(0.1 * len(probe), rarer_level))
