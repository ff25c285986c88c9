"""Judge each finished file below a folder exactly once. The folder is only read.

It is polled, because change notifications do not cross network shares. A file is marked as seen in the transaction
that stores its result, so a crash neither loses nor repeats it.
"""

import math
import os
import re
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from wiperqc.dataset.folders import is_audio
from wiperqc.errors import WiperQCError
from wiperqc.files import printable
from wiperqc.inspection.conditions import check_conditions
from wiperqc.inspection.result import Inspection
from wiperqc.station import defaults
from wiperqc.station.line.intake import Judged, Station, log
from wiperqc.station.store.models import live_model
from wiperqc.station.store.results import WATCH, Arrival, is_stored

PATIENCE_S = 30.0  # With a file that looks unfinished, as its recorder may only have paused.
_FINISHED_SHARE = 0.95  # Of the usual length.
_RETRY_S = 10.0
_POLL_S = 0.25
_REST_PER_SCAN = 10  # A large folder is scanned less often, and never takes more than a tenth of a core.


@dataclass(frozen=True)
class _Pending:
    stamp: str
    unchanged_since: float
    due: float


class Watcher:
    """A file's serial number is the first group of `serial_pattern` in its name, or without a pattern its stem."""

    def __init__(
        self,
        station: Station,
        folder: Path,
        *,
        serial_pattern: re.Pattern[str] | None = None,
        settle_s: float = defaults.SETTLE_S,
    ) -> None:
        self.station, self.folder = station, folder.resolve()
        self.serial_pattern, self.settle_s = serial_pattern, settle_s
        if not self.folder.is_dir():
            raise WiperQCError(f"{folder}: no such folder to watch; create it first")
        if self.folder.is_relative_to(station.store.folder):
            raise WiperQCError(f"{folder}: lies in the store, which only the station may fill; watch another folder")
        self.problems: dict[str, str] = {}  # Why a file has no result yet, by its name.
        self._pending: dict[str, _Pending] = {}
        self._scan_s, self._last_length_s = 0.0, math.inf
        with station.store.reading() as db:
            self._seen: dict[str, str] = dict(map(tuple, db.execute("SELECT name, stamp FROM watched")))

    def run(self, stop: threading.Event) -> None:
        """Poll the folder until `stop` is set."""
        while not stop.is_set():
            for _ in self.poll(time.monotonic()):
                if stop.is_set():
                    return
            stop.wait(max(_POLL_S, _REST_PER_SCAN * self._scan_s))

    def poll(self, now: float) -> Iterator[str]:
        """Scan once and judge what is due, oldest first. Yield each file's name when it is done with."""
        started, unlisted = time.monotonic(), list[OSError]()
        found = sorted(self._unseen(unlisted.append))
        self._scan_s = time.monotonic() - started
        earlier, self._pending = self._pending, {}
        for _, name, stamp, _ in found:
            is_unchanged = name in earlier and earlier[name].stamp == stamp
            self._pending[name] = earlier[name] if is_unchanged else _Pending(stamp, now, now + self.settle_s)
        self.problems = {name: problem for name, problem in self.problems.items() if name in self._pending} | {
            error.filename: f"{printable(error.filename)}: cannot be listed ({error.strerror}); check that folder"
            for error in unlisted
        }
        for _, name, _, path in found:
            if (pending := self._pending[name]).due > now:
                continue
            try:
                if self._take(name, path, pending, now):
                    yield name
            except Exception as error:  # One file must not end the watch.
                self._pending[name] = replace(pending, due=now + _RETRY_S)
                self._report(name, error)

    def _unseen(self, on_unlisted: Callable[[OSError], None]) -> Iterator[tuple[int, str, str, Path]]:
        for folder, subfolders, files in os.walk(self.folder, onerror=on_unlisted):
            here = Path(folder)
            subfolders[:] = [name for name in subfolders if name[0] != "." and here / name != self.station.store.folder]
            prefix = "".join(f"{part}/" for part in here.relative_to(self.folder).parts)
            for file in filter(is_audio, files):
                name, path = printable(prefix + file), here / file
                try:
                    status = path.stat()
                except OSError:  # Removed meanwhile.
                    continue
                if (stamp := _stamp(status)) != self._seen.get(name) and path.is_file():
                    yield status.st_mtime_ns, name, stamp, path

    def _take(self, name: str, path: Path, pending: _Pending, now: float) -> bool:
        with path.open("rb") as audio, self.station.judge(audio, self._arrival(name)) as judged:
            inspection = judged.detailed.inspection
            if _stamp(path.stat()) != pending.stamp:
                return False
            if self._looks_unfinished(judged) and now < (deadline := pending.unchanged_since + PATIENCE_S):
                self._pending[name] = replace(pending, due=deadline)
                return False
            with self.station.store.writing() as db:
                # A file that was touched or copied back has a new stamp and its old content.
                if not (name in self._seen and is_stored(db, inspection.sha256 or "", name)):
                    self.station.keep(db, judged)
                db.execute("INSERT OR REPLACE INTO watched VALUES (?, ?)", (name, pending.stamp))
        self._seen[name], self._last_length_s = pending.stamp, _length_s(inspection) or self._last_length_s
        self.problems = {other: problem for other, problem in self.problems.items() if other != name}
        return True

    def _looks_unfinished(self, judged: Judged) -> bool:
        """Whether it is shorter than usual. Some recorders keep a valid header while they write."""
        assert judged.model.acoustics
        last = judged.model.sections[max(len(judged.model.acoustics.settings.phases) - 1, 0)].acoustics
        assert last
        return _length_s(judged.detailed.inspection) < _FINISHED_SHARE * min(last.length.window_s, self._last_length_s)

    def _arrival(self, name: str) -> Arrival:
        """Its group is that of the nearest enclosing folder that is named after one."""
        path, model, conditions = PurePosixPath(name), live_model(self.station.store), self.station.conditions
        groups = {group.casefold() for group in model.groups}
        group = next((part for part in reversed(path.parent.parts) if part.casefold() in groups), conditions.group)
        check_conditions(model, conditions := replace(conditions, group=group))
        serial: str | None = path.stem
        if self.serial_pattern:
            match = self.serial_pattern.search(path.name)
            serial = match[min(1, self.serial_pattern.groups)] if match else None
        return Arrival(name, serial, conditions, WATCH)

    def _report(self, name: str, error: Exception) -> None:
        problem = f"{name}: {error}"
        if self.problems.get(name) != problem:
            log.warning("Not judged yet: %s", problem, exc_info=not isinstance(error, WiperQCError | OSError))
        self.problems = {**self.problems, name: problem}  # A new one, as pages read it from other threads.


def _length_s(inspection: Inspection) -> float:
    """That of the sound in its last phase, which is the last to be written."""
    return inspection.sections[-1].duration_s if inspection.sections else inspection.duration_s or 0


def _stamp(status: os.stat_result) -> str:
    return f"{status.st_size}:{status.st_mtime_ns}"
