"""What the station's benchmarks share: simulated parts, and a station in a temporary folder."""

import io
import random
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import soundfile

from wiperqc.dataset.table import write_table
from wiperqc.model.contents import Model
from wiperqc.simulator import FAULT_KINDS, simulate_recording
from wiperqc.station.line.intake import Station
from wiperqc.station.store.database import Store
from wiperqc.station.store.models import give_model
from wiperqc.station.store.results import Arrival

SECONDS, RATE = 4.0, 16_000


@dataclass(frozen=True)
class Parts:
    """A stock of simulated recordings, which runs draw from. The kinds of fault take turns."""

    good: np.ndarray
    faulty: np.ndarray

    @classmethod
    def simulate(cls, rng: np.random.Generator, good: int, faulty: int, excess_db: float | None = None) -> Parts:
        def part(fault: str | None) -> np.ndarray:
            seed = int(rng.integers(2**48))
            recording = simulate_recording(seed, fault=fault, seconds=SECONDS, rate=RATE, excess_db=excess_db)
            return recording.samples.astype(np.float32)

        kinds = islice(cycle(FAULT_KINDS), faulty)
        return cls(np.array([part(None) for _ in range(good)]), np.array([part(kind) for kind in kinds]))


class Run:
    """One run's draws from the stock. No part comes twice."""

    def __init__(self, parts: Parts, rng: np.random.Generator) -> None:
        self.rng = rng
        self._unused = [[stock[i] for i in rng.permutation(len(stock))] for stock in (parts.good, parts.faulty)]

    def draw(self, count: int, faulty_share: float = 0) -> list[tuple[np.ndarray, bool]]:
        """Each part's samples, and whether it is faulty."""
        is_faulty = self.rng.permutation(count) < round(count * faulty_share)
        return [(self._unused[faulty].pop(), faulty) for faulty in is_faulty.tolist()]


@contextmanager
def temporary_station(model: Model, table: pd.DataFrame, seed: int = 0) -> Iterator[Station]:
    with tempfile.TemporaryDirectory() as folder, Store(Path(folder)) as store:
        give_model(store, model, Path("model"))
        write_table(table, store.base_table_path(model.id))
        yield Station(store, chance=random.Random(seed))


def as_wav(samples: np.ndarray, rate: int = RATE) -> bytes:
    buffer = io.BytesIO()
    soundfile.write(buffer, samples, rate, format="WAV", subtype="PCM_24")
    return buffer.getvalue()


def send(station: Station, samples: np.ndarray) -> dict[str, Any]:
    return station.inspect(io.BytesIO(as_wav(samples)), Arrival("part.wav"))
