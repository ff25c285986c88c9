"""Time the station over HTTP on 127.0.0.1, with simulated 10 s recordings at 32 kHz.

    python benchmarks/station_speed.py [requests] [memory] [pages]

requests: a warm POST /inspect, stored and flushed, in turn with librosa's calls for the paper's 226 features alone.
memory: the server's resident memory over 2,000 requests from 4 clients. It writes about 2 GB of audio.
pages: each page with 1,000 and with 100,000 results, which are copies of real ones spread over a year.

The store is in the temporary folder, so set TMPDIR to put it on the disk that a station would use.
"""

import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import datetime, timedelta
from statistics import median

import click
import httpx2
import numpy as np
import psutil
from librosa_peer import RATE, librosa_features
from station_parts import as_wav, temporary_station
from threadpoolctl import threadpool_limits

import wiperqc
from wiperqc.simulator import simulate_recording
from wiperqc.station.store.database import Store, timestamp

REPEATS, REQUESTS, CLIENTS, SIZES = 40, 2000, 4, (1000, 100_000)
PAGES = (
    "/",
    "/review",
    "/results/1/report",
    "/search",
    "/search?verdict=fail",
    "/search?serial=SN-000500",
    "/search?serial=SN-0005*",
    "/search?serial=SN*",
    f"/search?until={datetime.now().date() - timedelta(100)}",
    "/search?text=0005",
    "/yield?by=lot&since=2000-01-01",
    "/operator/screen",
    "/model",
)


def recording(seed: int, fault: str | None = None) -> np.ndarray:
    return simulate_recording(seed, fault=fault, seconds=10, rate=RATE).samples.astype(np.float32)


@contextmanager
def serving(store: Store) -> Iterator[tuple[httpx2.Client, psutil.Process]]:
    command = [sys.executable, "-m", "wiperqc", "serve", "--port", "0", "--store", store.folder]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, cwd=store.folder) as process:
        try:
            (address,) = re.findall(r"http://\S+", process.stderr.readline())
            with httpx2.Client(base_url=address, timeout=60, trust_env=False) as client:
                yield client, psutil.Process(process.pid)
        finally:
            process.terminate()


def upload(client: httpx2.Client, audio: bytes) -> None:
    client.post("/inspect", files={"file": ("part.wav", audio)}).raise_for_status()


def medians_ms(*tasks: Callable[[], object], repeats: int = REPEATS) -> list[float]:
    """The tasks take turns, and the first three turns only warm up."""

    def milliseconds(task: Callable[[], object]) -> float:
        start = time.perf_counter()
        task()
        return 1000 * (time.perf_counter() - start)

    turns = [[milliseconds(task) for task in tasks] for _ in range(3 + repeats)]
    return [median(times) for times in zip(*turns[3:], strict=True)]


def time_requests(store: Store, line: list[bytes]) -> None:
    samples = recording(0)
    with serving(store) as (client, _):
        faulty, good, theirs = medians_ms(
            lambda: upload(client, line[0]), lambda: upload(client, line[1]), lambda: librosa_features(samples)
        )
    click.echo(f"librosa's calls: {theirs:.1f} ms")
    for kind, ours in [("good", good), ("faulty", faulty)]:
        click.echo(f"A request for a {kind} part: {ours:.1f} ms, which is {ours / theirs:.2f} of that")


def watch_memory(store: Store, line: list[bytes]) -> None:
    with serving(store) as (client, process), ThreadPoolExecutor(CLIENTS) as pool:
        for done in range(200, REQUESTS + 1, 200):
            list(pool.map(lambda turn: upload(client, line[turn % len(line)]), range(200)))
            click.echo(f"After {done} requests: {process.memory_info().rss / 1e6:.0f} MB")


def fill(store: Store, size: int) -> None:
    """Copy the stored results in turn until there are `size`, the newest of them now."""
    with store.writing() as db:
        (real,) = db.execute("SELECT count(*) FROM results").fetchone()
        names = [row["name"] for row in db.execute("PRAGMA table_info(results)")]
        copied = ", ".join(name for name in names if name not in ("id", "time", "serial", "arrived", "day"))
        start, step = datetime.now() - timedelta(365), timedelta(365) / size
        rows = [(i + 1, i % real + 1, timestamp(start + i * step), f"SN-{i:06}") for i in range(real, size)]
        db.executemany(
            f"""INSERT INTO results (id, time, serial, arrived, day, {copied})
                SELECT ?1, ?3, ?4, ?3, date(?3, 'localtime'), {copied} FROM results WHERE id = ?2""",
            rows,
        )
        db.executemany(
            "INSERT INTO inspections SELECT ?, json FROM inspections WHERE result = ?", (r[:2] for r in rows)
        )


def time_pages(stores: list[Store], line: list[bytes]) -> None:
    with serving(stores[0]) as (few, _), serving(stores[1]) as (many, _):
        for client, store, size in zip((few, many), stores, SIZES, strict=True):
            for audio in line:
                upload(client, audio)
            fill(store, size)
        click.echo(f"| Page | {SIZES[0]:,} results (ms) | {SIZES[1]:,} results (ms) |\n|---|---|---|")
        for path in PAGES:
            tasks = (lambda client=client, path=path: client.get(path).raise_for_status() for client in (few, many))
            click.echo("| `{}` | {:.1f} | {:.1f} |".format(path, *medians_ms(*tasks, repeats=15)))


@click.command(help=__doc__)
@click.argument("questions", type=click.Choice(["requests", "memory", "pages"]), nargs=-1)
def main(questions: tuple[str, ...]) -> None:
    labels = ["normal"] * 20 + ["unlabeled"] * 80
    table = wiperqc.extract([recording(seed) for seed in range(100)], sample_rate=RATE, labels=labels).table
    model = wiperqc.train(table)
    line = [as_wav(recording(1000 + turn, None if turn % 10 else "squeal"), RATE) for turn in range(50)]
    for question in questions or ("requests", "memory", "pages"):
        with temporary_station(model, table) as one, temporary_station(model, table) as other, threadpool_limits(1):
            if question == "pages":
                time_pages([one.store, other.store], line)
            else:
                {"requests": time_requests, "memory": watch_memory}[question](one.store, line)


if __name__ == "__main__":
    main()
