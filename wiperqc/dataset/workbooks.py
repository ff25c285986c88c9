"""The cells of an .xlsx workbook as its user sees them: visible sheets only, and merged cells filled in."""

import re
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any
from zipfile import ZipFile

lazy import openpyxl
lazy from openpyxl.utils import range_boundaries

from wiperqc.errors import WiperQCError

UNCOMPUTED = "a formula with no value"
MOST_CELLS, MOST_UNPACKED_BYTES = 20_000_000, 2**29
_MERGED = re.compile(rb"<(?:\w+:)?mergeCell ref=\"([^\"]+)\"")
_FORMULA = re.compile(rb"<(?:\w+:)?f[ >/]")

Cells = dict[int, dict[int, str]]  # The text by row and column, from 0. An empty cell takes no room.


def visible_sheets(path: Path) -> Iterator[Cells]:
    """Each is read when it is asked for."""
    with ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MOST_UNPACKED_BYTES:
            raise WiperQCError(f"{path}: over {MOST_UNPACKED_BYTES >> 20} MiB when unpacked; save the table as CSV")
    with closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book:
        for sheet in (sheet for sheet in book.worksheets if sheet.sheet_state == "visible"):
            cells: Cells = {}
            with sheet._get_source() as source:  # The streaming reader has no public way to the merged cells.
                markup = source.read()
            formulas = _formulas(path, sheet.title) if _FORMULA.search(markup) else set()
            for row, column, cell in _stored_cells(path, sheet):
                if cell.value is not None:
                    cells.setdefault(row, {})[column] = _text(cell.value)
                elif (row, column) in formulas and cell.data_type == "n":  # One that gives "" has the type of text.
                    cells.setdefault(row, {})[column] = UNCOMPUTED
            for merged in _MERGED.findall(markup):
                _fill_down(cells, *range_boundaries(merged.decode()))
            yield cells


def _stored_cells(path: Path, sheet: Any) -> Iterator[tuple[int, int, Any]]:
    sheet.reset_dimensions()  # Or every row would be padded out to the sheet's farthest cell.
    count = 0
    for row, cells in enumerate(sheet.iter_rows()):
        if (count := count + len(cells)) > MOST_CELLS:
            raise WiperQCError(f"{path}: a sheet spans over {MOST_CELLS:,} cells; save the table alone, as CSV")
        yield from ((row, column, cell) for column, cell in enumerate(cells))


def _formulas(path: Path, title: str) -> set[tuple[int, int]]:
    with closing(openpyxl.load_workbook(path, read_only=True)) as book:
        return {(row, column) for row, column, cell in _stored_cells(path, book[title]) if cell.data_type == "f"}


def _fill_down(cells: Cells, left: int, top: int, _: int, bottom: int) -> None:
    """Cells that are merged downward hold for each of their rows. Those merged sideways are titles."""
    if (text := cells.get(top - 1, {}).get(left - 1)) is not None:
        for row in range(top, bottom) if bottom - top < len(cells) else [row for row in cells if top <= row < bottom]:
            if row in cells:
                cells[row][left - 1] = text


def _text(value: object) -> str:
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
