"""Recordings to send, and a station in a process of its own to send them to."""

import io
import re
import subprocess
import sys
from contextlib import contextmanager
from functools import cache

import httpx2
import soundfile

from tests.sounds import RATE, wiper
from wiperqc.station.store.results import Arrival
from wiperqc.station.store.review import decide

_UNLIKE_TRAINING = 10_000


def as_wav(samples):
    buffer = io.BytesIO()
    soundfile.write(buffer, samples, RATE, format="WAV", subtype="PCM_24")
    return buffer.getvalue()


@cache
def good(seed, gain_db=0):
    return as_wav(wiper(_UNLIKE_TRAINING + seed) * 10 ** (gain_db / 20))


@cache
def squealing(seed):
    return as_wav(wiper(2 * _UNLIKE_TRAINING + seed, fault="squeal", excess_db=25))


def send(station, audio, serial=None, answer=None):
    """Inspect without HTTP, and give the expert's answer if there is one."""
    result = station.inspect(io.BytesIO(audio), Arrival("part.wav", serial))
    if answer:
        with station.store.writing() as db:
            decide(db, result["id"], answer)
    return result


def upload(client, audio, name="part.wav", headers=None, **fields):
    return client.post("/inspect", files={"file": (name, audio)}, data=fields, headers=headers)


@contextmanager
def serving(store, *options):
    """`wiperqc serve` on a free port of 127.0.0.1, as a client that has the server's `process`."""
    command = [sys.executable, "-m", "wiperqc", "serve", "--port", "0", "--store", store.folder, *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, cwd=store.folder) as process:
        try:
            lines = iter(process.stderr.readline, "")
            address = next(found[0] for line in lines if (found := re.search(r"http://127\.0\.0\.1:\d+", line)))
            with httpx2.Client(base_url=address, timeout=60, trust_env=False) as client:
                client.process = process
                client.get("/health").raise_for_status()
                yield client
        finally:
            process.terminate()
