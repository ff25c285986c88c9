"""Loudness, sharpness and roughness beside MoSQITo's: how near, and how much faster. Prints Markdown.

Run it on one thread (OMP_NUM_THREADS=1). Each FOLDER holds real recordings, of which the first 3 s of a few are
compared at 45, 65 and 85 dB SPL. The timings use a simulated wiper at 48 kHz and 65 dB SPL.
"""

import io
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from time import perf_counter

import click
import numpy as np
import pandas as pd
import soundfile
from mosqito import sq_metrics

import wiperqc
from wiperqc.dataset.folders import list_recordings
from wiperqc.evaluation.tables import markdown
from wiperqc.quality.loudness_over_time import loudness_over_time
from wiperqc.quality.roughness import roughness_over_time
from wiperqc.simulator import simulate_recording

RATE = 48_000
# On ten minutes at once, MoSQITo would take half an hour and many GB. So it gets a few pieces, and its time is scaled.
PEER_PIECE_S, PEER_PIECES = 10, 3
NAMES = "loudness_sone", "sharpness_acum", "loudness_n5_sone", "roughness_asper"


def at_level(sound: np.ndarray, level_db: float) -> np.ndarray:
    return (sound - sound.mean()) / sound.std() * 2e-5 * 10 ** (level_db / 20)


def differences(path: Path, level_db: float) -> np.ndarray:
    sound, rate = soundfile.read(path, always_2d=True)
    sound = at_level(sound[: 3 * rate, 0], level_db)
    found = wiperqc.measure(sound, sample_rate=rate, sensitivity=1)
    sound = sound[round(found.start_s * rate) :][: round(found.duration_s * rate)]
    with redirect_stdout(io.StringIO()):
        sone, specific, _ = sq_metrics.loudness_zwst(sound, rate)
        sharpness = sq_metrics.sharpness_din_from_loudness(sone, specific)
        n5 = np.quantile(sq_metrics.loudness_zwtv(sound, rate)[0], 0.95)
    oracle = sone, sharpness, n5, sq_metrics.roughness_dw(sound, rate)[0].mean()
    return 100 * np.abs(np.divide([getattr(found, name) for name in NAMES], oracle) - 1)


def seconds_of(function: Callable[..., object], pieces: list[np.ndarray], repeats: int = 1) -> float:
    times = []
    for _ in range(repeats):
        started = perf_counter()
        for piece in pieces:
            function(piece, RATE)
        times.append(perf_counter() - started)
    return float(np.median(times))


def timings(seconds: int) -> dict[str, str]:
    sound = at_level(simulate_recording(5, seconds=seconds, rate=RATE).samples, 65)
    own = [seconds_of(each, [sound], 3) for each in (loudness_over_time, roughness_over_time)]
    pieces = np.split(sound.astype(float), max(seconds // PEER_PIECE_S, 1))
    timed, peers = pieces[:PEER_PIECES], (sq_metrics.loudness_zwtv, sq_metrics.roughness_dw)
    peer = [seconds_of(each, timed) * len(pieces) / len(timed) for each in peers]
    whole = seconds_of(lambda samples, rate: wiperqc.measure(samples, sample_rate=rate, sensitivity=1), [sound], 3)
    times = {"Loudness": own[0], "Roughness": own[1], "MoSQITo's loudness": peer[0], "MoSQITo's roughness": peer[1]}
    ratio = {"Both, times as fast": f"{sum(peer) / sum(own):.0f}", "All of `measure`": f"{whole:.3g} s"}
    return {"Recording": f"{seconds} s"} | {name: f"{each:.3g} s" for name, each in times.items()} | ratio


@click.command(help=__doc__)
@click.argument("folders", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option("--seconds", multiple=True, default=[1, 10, 600], show_default=True, help="The lengths to time.")
def main(folders: tuple[Path, ...], seconds: tuple[int, ...]) -> None:
    if folders:
        listings = [list_recordings(folder) for folder in folders]
        paths = [each.folder / name for each in listings for name in each.names[7 :: len(each.names) // 2][:2]]
        found = pd.DataFrame([differences(path, level) for path in paths for level in (45, 65, 85)], columns=NAMES)
        click.echo(markdown(found.agg(["median", "max"]).round(1).rename_axis(f"Difference in %, of {len(found)}")))
    click.echo(markdown(pd.DataFrame(map(timings, seconds)).set_index("Recording")))


if __name__ == "__main__":
    main()
