"""Write tables as a workbook or as CSV, in which users' text stays text. No other file is ever displaced."""

import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import pandas as pd
lazy from openpyxl import Workbook
lazy from openpyxl.cell import Cell, WriteOnlyCell
lazy from openpyxl.styles import Font
lazy from openpyxl.utils import get_column_letter
lazy from openpyxl.worksheet._write_only import WriteOnlyWorksheet

from wiperqc.dataset.spreadsheets import csv_text
from wiperqc.errors import WiperQCError
from wiperqc.files import replacing

VERSION_COLUMN = "wiperqc_version"  # It also tells a CSV of ours from any other.
_MOST_ROWS = 1_048_575
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_NARROWEST, _WIDEST = 9, 60


def check_table_destination(path: Path) -> None:
    """Raise unless a table may be written there. `--table labels.xlsx` is an easy slip."""
    if path.suffix.lower() not in (".xlsx", ".csv"):
        raise WiperQCError(f"{path}: a table is a workbook or CSV; end the name in .xlsx or .csv")
    if path.exists() and not _is_replaceable(path):
        raise WiperQCError(f"{path}: exists and is not a table that wiperqc wrote; choose another name")


def write_sheets(path: Path, sheets: Mapping[str, pd.DataFrame]) -> None:
    """Write the sheets, by their titles, whole or not at all. A CSV file holds only the first."""
    first = next(iter(sheets.values()))
    if path.suffix.lower() == ".xlsx" and len(first) > _MOST_ROWS:
        raise WiperQCError(f"{path}: a worksheet holds at most {_MOST_ROWS:,} rows; write a .csv")
    with replacing(path) as temporary:
        if path.suffix.lower() == ".xlsx":
            workbook(sheets).save(temporary)
        else:  # The byte-order mark makes Excel read it as UTF-8.
            csv_text(first).to_csv(temporary, index=False, encoding="utf-8-sig", errors="backslashreplace")


def workbook(sheets: Mapping[str, pd.DataFrame]) -> Workbook:
    """One worksheet for each table, ready to be saved."""
    book = Workbook(write_only=True)
    book.properties.creator = "wiperqc"
    for title, table in sheets.items():
        sheet = book.create_sheet(title)
        sheet.freeze_panes = "B2"
        for number, name in enumerate(table, 1):
            texts = [name, *(cell for cell in table[name][:100] if isinstance(cell, str))]
            sheet.column_dimensions[get_column_letter(number)].width = min(
                max(_NARROWEST, *map(len, texts)) + 3, _WIDEST
            )
        sheet.auto_filter.ref = f"A1:{get_column_letter(max(table.shape[1], 1))}{len(table) + 1}"
        sheet.append([_text(sheet, name, Font(bold=True)) for name in table])
        for row in table.astype(object).where(table.notna(), None).itertuples(index=False):
            sheet.append([_text(sheet, cell) if isinstance(cell, str) else cell for cell in row])
    return book


def _text(sheet: WriteOnlyWorksheet, text: str, font: Font | None = None) -> Cell:
    """A cell that is no formula, and stays text when it is edited."""
    cell = WriteOnlyCell(sheet, _NOT_IN_XML.sub(lambda found: ascii(found[0])[1:-1], text))
    cell.data_type, cell.number_format = "s", "@"
    if font:
        cell.font = font
    return cell


def _is_replaceable(path: Path) -> bool:
    with suppress(OSError, BadZipFile, KeyError):
        if not path.is_file() or not path.stat().st_size:  # Scripts often make an empty file to reserve a name.
            return path.is_file()
        if path.suffix.lower() == ".csv":
            with path.open("rb") as file:
                return file.readline(2**20).rstrip().endswith(VERSION_COLUMN.encode())
        with ZipFile(path) as archive, archive.open("docProps/core.xml") as properties:
            return b">wiperqc</dc:creator>" in properties.read(2**16)
    return False
