"""The recordings that a user names for a verdict or a measurement, with what a sheet says of each."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from wiperqc.dataset.folders import list_recordings
from wiperqc.labels import SHEET_PREFIX, UNLABELED
lazy from wiperqc.dataset.label_sheet import find_sheet, match_sheet
lazy from wiperqc.dataset.numerals import numbers


@dataclass(frozen=True)
class Entry:
    """One recording of a lot.

    Attributes
    ----------
    path : Path
        As the user named it, or its folder.
    label : str
        By its folder or its row in the sheet.
    facts : dict
        The filled cells of that row, as text, by their columns' names.
    numbers : dict
        Those of the columns that were asked for as numbers.
    """

    path: Path
    label: str = UNLABELED
    facts: dict[str, str] = field(default_factory=dict)
    numbers: dict[str, float] = field(default_factory=dict)


def list_lot(
    sources: Sequence[Path], sheet: Path | None = None, *, seeks_sheet: bool = True, numeric: Sequence[str] = ()
) -> tuple[list[Entry], int]:
    """An entry for each recording, and the number of other files.

    Without a `sheet`, a folder's own is read if the caller `seeks_sheet`. Its `numeric` columns must hold numbers.
    """
    entries, skipped = list[Entry](), 0
    for source in sources:
        listing = list_recordings(source)
        found = [Entry(listing.folder / name, listing.stated_label(name) or UNLABELED) for name in listing.names]
        if not sheet and seeks_sheet and source.is_dir() and (own := find_sheet(source)):
            found = with_sheet(found, own, numeric)
        entries += found
        skipped += listing.skipped
    return with_sheet(entries, sheet, numeric) if sheet else entries, skipped


def with_sheet(entries: list[Entry], sheet: Path, numeric: Sequence[str] = ()) -> list[Entry]:
    """The entries, each with its row of the sheet if it has one."""
    names = [_name_in(sheet.parent, entry.path) for entry in entries]
    distinct = list(dict.fromkeys(names))
    rows = match_sheet(sheet, distinct, every_row=False)
    row_of = {distinct[position]: row for position, row in rows.sheet_row.items()}
    rows = rows.set_index("sheet_row").drop(columns="file").rename(columns=lambda name: name.removeprefix(SHEET_PREFIX))
    columns = {name: numbers(rows[name], sheet).dropna() for name in numeric if name in rows}
    cells = rows.fillna("").to_dict("index")

    def completed(entry: Entry, row: int) -> Entry:
        facts = {name: str(cell) for name, cell in cells[row].items() if cell not in ("", UNLABELED)}
        values = {name: float(column[row]) for name, column in columns.items() if row in column}
        return replace(entry, label=facts.get("label", entry.label), facts=facts, numbers=values)

    return [
        completed(each, row_of[name]) if name in row_of else each for each, name in zip(entries, names, strict=True)
    ]


def _name_in(folder: Path, path: Path) -> str:
    """Relative to the folder if it lies below it, as `extract` would name it."""
    folder, path = (Path(os.path.abspath(each)) for each in (folder, path))  # noqa: PTH100
    return (path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix()
