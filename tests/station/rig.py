"""Recordings to send, and a station in a process of its own to send them to."""

import io
import os
import re
import subprocess
import sys
from contextlib import contextmanager
from functools import cache

import httpx2
import soundfile

import wiperqc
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


def send(station, audio, serial=None, answer=None, **facts):
    """Inspect without HTTP, and give the expert's answer if there is one."""
    result = station.inspect(io.BytesIO(audio), Arrival("part.wav", serial, **facts))
    if answer:
        with station.store.writing() as db:
            decide(db, result["id"], answer)
    return result


def upload(client, audio, name="part.wav", headers=None, **fields):
    return client.post("/inspect", files={"file": (name, audio)}, data=fields, headers=headers)


@cache
def passing(model_path):
    """A recording that this model passes."""
    model = wiperqc.load(model_path)
    takes = (good(seed) for seed in range(20))
    return next(
        each
        for each in takes
        if wiperqc.inspect(soundfile.read(io.BytesIO(each))[0], model, sample_rate=RATE).verdict == "pass"
    )


@cache
def failing(seed=0):
    return as_wav(wiper(3 * _UNLIKE_TRAINING + seed, fault="whine", excess_db=25))


@contextmanager
def serving(store, *options, token=None):
    """`wiperqc serve` on a free port of 127.0.0.1, as a client that has the server's `process`."""
    command = [sys.executable, "-m", "wiperqc", "serve", "--port", "0", "--store", store.folder, *options]
    environment = {**os.environ, "WIPERQC_TOKEN": token or ""}
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, cwd=store.folder, env=environment) as process:
        try:
            lines = iter(process.stderr.readline, "")
            address = next(found[0] for line in lines if (found := re.search(r"http://127\.0\.0\.1:\d+", line)))
            with httpx2.Client(base_url=address, headers=headers, timeout=60, trust_env=False) as client:
                client.process = process
                client.get("/health").raise_for_status()
                yield client
        finally:
            process.terminate()
