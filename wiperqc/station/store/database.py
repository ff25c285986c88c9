"""The store folder: one SQLite database, and beside it the audio, the models and their base tables.

A file is on disk before the transaction that names it commits, so a crash can leave a stray file but no broken result.
"""

import os
import shutil
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO, Self
from uuid import uuid4

from wiperqc.errors import WiperQCError
from wiperqc.station.errors import Conflict, NotFound, StoreError
from wiperqc.station.store.schema import APPLICATION_ID, OLDEST_SQLITE, SCHEMA, SCHEMA_VERSION
lazy from wiperqc.station.store.migrations import script_from_1

Database = sqlite3.Connection
_BUSY_WAIT_S = 10
_LOCK_WAIT_S = 0.5
_RECORDINGS_A_FOLDER = 1000


def timestamp(moment: datetime | None = None) -> str:
    """By default, now. These sort as text in the order of time."""
    return (moment or datetime.now(UTC)).astimezone(UTC).isoformat(timespec="milliseconds")


class Store:
    """Threads may share one, and several processes may open the same folder."""

    def __init__(self, folder: Path, *, create: bool = True) -> None:
        self.folder = folder.resolve()
        self.audio = self.folder / "audio"
        self._incoming = self.folder / "incoming"
        self._database = self.folder / "station.sqlite"
        self._turn = threading.Lock()
        if sqlite3.sqlite_version_info < OLDEST_SQLITE:
            raise WiperQCError(
                f"the station needs SQLite {'.'.join(map(str, OLDEST_SQLITE))} or later, and this Python has "
                f"{sqlite3.sqlite_version}; install a Python from python.org or conda-forge"
            )
        if not create and not self._database.is_file():
            raise WiperQCError(f"{folder}: no station has run there; name the folder of `wiperqc serve` with --store")
        with self._failures_explained():
            self.folder.mkdir(parents=True, exist_ok=True)
            self._writer = self._connect()
            self._check_schema()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._turn:
            self._writer.close()

    @contextmanager
    def reading(self) -> Iterator[Database]:
        """One consistent view, which no writer delays."""
        with self._failures_explained(), closing(self._connect()) as db:
            db.execute("BEGIN")
            yield db

    @contextmanager
    def writing(self) -> Iterator[Database]:
        """One transaction. When the block has ended, it is on disk."""
        with self._failures_explained(), self._turn, self._writer:
            self._writer.execute("BEGIN IMMEDIATE")
            yield self._writer

    @contextmanager
    def received(self, audio: BinaryIO, suffix: str = "") -> Iterator[Path]:
        """A copy on the store's disk, which is removed unless `keep_audio` takes it."""
        path = self._incoming / f"incoming-{uuid4().hex}{suffix}"
        try:
            with self._failures_explained():
                self._incoming.mkdir(exist_ok=True)
                with path.open("wb") as copy:
                    shutil.copyfileobj(audio, copy, 2**20)
                    copy.flush()
                    os.fsync(copy.fileno())
            yield path
        finally:
            path.unlink(missing_ok=True)

    def keep_audio(self, received: Path, result: int, suffix: str) -> None:
        """To be called while `writing`."""
        path = self.audio_path(result, suffix)
        is_new_folder = not path.parent.is_dir()
        path.parent.mkdir(parents=True, exist_ok=True)
        received.replace(path)
        for folder in path.parents[: 3 if is_new_folder else 1]:
            sync_folder(folder)

    def audio_path(self, result: int, suffix: str) -> Path:
        """Where the audio of this result belongs."""
        return self.audio / f"{result // _RECORDINGS_A_FOLDER:04d}" / f"result-{result}{suffix}"

    def stored_audio(self, result: int, suffix: str) -> Path:
        """Like `audio_path`, but raise if the file is gone."""
        if not (path := self.audio_path(result, suffix)).is_file():
            raise NotFound(f"{path}: the audio of result {result} was removed; restore it from a backup")
        return path

    def model_path(self, model: str) -> Path:
        """Where the model with this hash belongs."""
        return self.folder / "models" / f"{model}.wiperqc"

    def base_table_path(self, root: str) -> Path:
        """Where the training table of the given model with this hash belongs."""
        return self.folder / "training" / f"{root}.parquet"

    def discard_half_received(self) -> None:
        """Remove the copies that a crash left without a result."""
        for path in self._incoming.glob("incoming-*"):
            path.unlink()

    @contextmanager
    def exclusively(self, task: str, otherwise: str) -> Iterator[None]:
        """Be the one process at this task. SQLite's lock works on every system, and dies with its process."""
        with self._failures_explained():
            lock = sqlite3.connect(self.folder / f"{task}.lock", timeout=_LOCK_WAIT_S, check_same_thread=False)
        with closing(lock):
            try:
                lock.execute("PRAGMA journal_mode = OFF")
                lock.execute("BEGIN EXCLUSIVE")
            except sqlite3.OperationalError as error:
                raise Conflict(f"{self.folder}: {otherwise}") from error
            yield

    def _connect(self) -> Database:
        db = sqlite3.connect(self._database, timeout=_BUSY_WAIT_S, isolation_level=None, check_same_thread=False)
        db.row_factory = sqlite3.Row
        return db

    def _check_schema(self) -> None:
        db = self._writer
        owner, version = (db.execute(f"PRAGMA {name}").fetchone()[0] for name in ("application_id", "user_version"))
        if owner != APPLICATION_ID and db.execute("SELECT 1 FROM sqlite_master").fetchone():
            raise WiperQCError(f"{self._database}: another program's database; choose another folder with --store")
        if version > SCHEMA_VERSION:
            raise WiperQCError(f"{self._database}: written by a newer wiperqc (schema {version}); upgrade wiperqc")
        db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON")
        marks = f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {SCHEMA_VERSION}"
        if not version:
            db.executescript(f"BEGIN IMMEDIATE; {SCHEMA}; {marks}; COMMIT")
        elif version < SCHEMA_VERSION:
            with self.exclusively("serving", "a station of an earlier wiperqc is running there; stop it first"):
                db.executescript(f"BEGIN IMMEDIATE; {script_from_1(db)}; {marks}; COMMIT")

    @contextmanager
    def _failures_explained(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.OperationalError) as error:
            cause = getattr(error, "strerror", None) or error
            raise StoreError(
                f"{self.folder}: the store cannot be used ({cause}); free space or check its permissions, and try again"
            ) from error
        except sqlite3.DatabaseError as error:
            if type(error) is not sqlite3.DatabaseError:  # Its subclasses stand for mistakes in a query.
                raise
            raise StoreError(f"{self._database}: damaged ({error}); restore it from a backup") from error


def sync_folder(folder: Path) -> None:
    """Make the names in it outlast a power cut. Windows has no such call."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
