"""Retrain in a process of its own, so that the serving process never loads torch or waits for it.

As a program: python -m wiperqc.station.learning.background keep|retrain STORE [TRAINING]
"""

import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from wiperqc.errors import WiperQCError
from wiperqc.parallel import ONE_THREAD
from wiperqc.station.errors import Conflict
from wiperqc.station.line.intake import log
from wiperqc.station.store.database import Store
from wiperqc.station.store.models import live_id, root_of
lazy from wiperqc.station.learning.base_table import keep_base_table
lazy from wiperqc.station.learning.retraining import retrain

KEEP, RETRAIN = "keep", "retrain"
_NICENESS = 10


class Background:
    """Runs one task at a time. `problem` is why the last one failed, if it did."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.problem: str | None = None
        self._tasks, self._retraining = ThreadPoolExecutor(1), threading.Lock()
        self._process: subprocess.Popen[str] | None = None
        self._stopped = False

    @property
    def is_retraining(self) -> bool:
        """Whether a retraining is waiting or running."""
        return self._retraining.locked()

    def keep_base_table(self, training: Path | None = None) -> None:
        """Copy the live model's training table into the store, before the original can move."""
        with self.store.reading() as db:
            is_kept = self.store.base_table_path(root_of(db, live_id(db))).exists()
        if not is_kept:
            self._tasks.submit(self._run, KEEP, *([str(training)] if training else []))

    def retrain(self) -> None:
        """Start a retraining, and return at once. Raise if one is under way."""
        if not self._retraining.acquire(blocking=False):
            raise Conflict("the model is being retrained already; wait for that to end")
        self._tasks.submit(self._run, RETRAIN).add_done_callback(lambda _: self._retraining.release())

    def stop(self) -> None:
        """End the running task, and drop those that wait."""
        self._stopped = True
        if self._process:
            self._process.terminate()
        self._tasks.shutdown(cancel_futures=True)

    def _run(self, task: str, *arguments: str) -> None:
        self.problem = None
        command = [sys.executable, "-P", "-m", __name__, task, str(self.store.folder), *arguments]
        environment = {**os.environ, **ONE_THREAD, "PYTHONIOENCODING": "utf-8"}
        try:
            # In a session of its own, Ctrl+C does not reach it and pass for a failure.
            self._process = subprocess.Popen(
                command, stderr=subprocess.PIPE, encoding="utf-8", env=environment, start_new_session=True
            )
        except OSError as error:
            self.problem = f"no process could be started ({error.strerror}); free memory and try again"
            return
        if self._stopped:
            self._process.terminate()
        messages = self._process.communicate()[1].strip()
        if self._process.returncode and not self._stopped:
            messages = messages or f"its process ended with the status {self._process.returncode}; try again"
            log.warning("Cannot retrain: %s", messages)
            self.problem = messages.splitlines()[-1]


def _main(task: str, folder: str, training: str | None = None) -> None:
    if os.name == "posix":
        os.nice(_NICENESS)
    try:
        with Store(Path(folder), create=False) as store:
            if task == RETRAIN:
                retrain(store)
            else:
                with store.reading() as db:
                    root = root_of(db, live_id(db))
                keep_base_table(store, root, Path(training) if training else None)
    except WiperQCError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    _main(*sys.argv[1:])
