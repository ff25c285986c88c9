"""Rows that need no extracting again: those of the output table, and those that an interrupted run had finished."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from wiperqc.audio.settings import ReadSettings
from wiperqc.dataset.columns import number_matrix
from wiperqc.dataset.rows import SOUND_COLUMNS, Row, number_columns
from wiperqc.dataset.table import check_not_newer, is_feature_table, read_table_in_parts, setting_values
from wiperqc.errors import WiperQCError
from wiperqc.files import writing
from wiperqc.version import __version__

_LAYOUT = hashlib.sha256(" ".join([__version__, *SOUND_COLUMNS]).encode()).hexdigest()


def stamp(path: Path, name: str, settings: ReadSettings) -> str:
    """A digest that changes whenever the file's row could. It is empty for a file that cannot be reached."""
    try:
        status = path.stat()
    except OSError:
        return ""
    # The change time moves even when a copy brings its own modification time.
    facts = name, status.st_size, status.st_mtime_ns, status.st_ctime_ns, setting_values(settings), _LAYOUT
    return hashlib.blake2b(json.dumps(facts).encode(), digest_size=16).hexdigest()


class RowCache:
    """Finished rows. New ones are appended to a journal beside the table, until the table has them."""

    def __init__(self, table: Path, settings: ReadSettings) -> None:
        if table.suffix.lower() not in (".parquet", ".csv"):
            raise WiperQCError(f"{table}: a feature table is Parquet or CSV; end the name in .parquet or .csv")
        self.table, self.journal = table, table.with_name(f".{table.name}.resume")
        self._columns = number_columns(settings)
        self._record = np.dtype([("stamp", "S32"), ("sha256", "S64"), ("numbers", "<f4", len(self._columns))])

    def finished(self) -> Iterator[tuple[str, Row]]:
        """Each row with its stamp. Raise if the table is a file that must not be replaced."""
        if self.table.exists():
            yield from _table_rows(self.table, self._columns)
        if self.journal.exists():
            with writing(self.table), self.journal.open("rb+") as file:
                while len(data := file.read(self._record.itemsize)) == self._record.itemsize:
                    stamp, sha256, numbers = np.frombuffer(data, self._record)[0]
                    yield stamp.decode("latin-1"), Row(sha256.decode("latin-1"), numbers)
                file.truncate(file.tell() - len(data))  # A run that was killed can leave part of a record.

    def check_replaceable(self) -> None:
        """Raise if the table's path holds another type of file, or a table of a newer format."""
        if self.table.exists():
            next(_table_rows(self.table, self._columns), None)

    def add(self, stamp: str, row: Row) -> None:
        """Append a finished row to the journal."""
        with writing(self.table), self.journal.open("ab") as file:
            file.write(np.array((stamp, row.sha256, row.numbers), self._record).tobytes())

    def close(self) -> None:
        """Remove the journal, once the table has its rows."""
        self.journal.unlink(missing_ok=True)


def _table_rows(path: Path, columns: list[str]) -> Iterator[tuple[str, Row]]:
    for part in _feature_table_parts(path):
        check_not_newer(part, path)
        if {"ref_stamp", "ref_sha256", *columns} <= set(part):
            numbers = number_matrix(part, columns, str(path), np.float32)
            yield from zip(part.ref_stamp, map(Row, part.ref_sha256, numbers, strict=True), strict=True)


def _feature_table_parts(path: Path) -> Iterator[pd.DataFrame]:
    with suppress(WiperQCError):
        parts = read_table_in_parts(path)
        if is_feature_table(first := next(parts, pd.DataFrame())):
            yield from chain([first], parts)
            return
    raise WiperQCError(f"{path}: exists and is not a readable feature table; delete it, or choose another with -o")
