"""Match the rows of a label sheet to recordings."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

import pandas as pd

from wiperqc.dataset.fault_names import FAULT, LIMIT, limit_marks
from wiperqc.dataset.folders import Listing
from wiperqc.dataset.spreadsheets import TEXT_COLUMNS, read_spreadsheet
from wiperqc.errors import WiperQCError
from wiperqc.files import printable
from wiperqc.labels import SHEET_PREFIX, UNLABELED, label_of

_DEFAULT_NAMES = ("labels.csv", "labels.xlsx")
# It serves a local file by its path, and puts eight random digits before the name of an uploaded one.
_LABEL_STUDIO = re.compile(r".*/data/(?:local-files/\?d=(?P<path>.+)|upload/\d+/[0-9a-f]{8}-(?P<name>.+))")


def find_sheet(folder: Path) -> Path | None:
    """The folder's labels.csv or labels.xlsx, if it has one. Raise if it has both."""
    found = [path for path in sorted(folder.iterdir()) if path.name.lower() in _DEFAULT_NAMES]
    if len(found) > 1:
        raise WiperQCError(f"{folder}: holds both {found[0].name} and {found[1].name}; choose one with --labels")
    return found[0] if found else None


def read_labels(words: pd.Series, path: object) -> pd.Series:
    """A column of plants' words as labels. A blank is unlabeled."""
    words = words.astype("string").fillna("")
    labels = words.map({word: label_of(word) if word.strip() else UNLABELED for word in words.unique()})
    if len(unknown := words[labels.isna()]):
        raise WiperQCError(
            f"{path}, row {unknown.index[0]}: {unknown.iloc[0]!r} is not a label; write normal, faulty or nothing"
        )
    return labels


def label_recordings(listing: Listing, sheet: Path | None) -> pd.DataFrame:
    """One row a recording: its `label`, and any `group`, `unit` and further columns (`sheet_...`) of the sheet."""
    by_folder = pd.Series([listing.stated_label(name) or UNLABELED for name in listing.names], name="label")
    if sheet is None:
        return by_folder.to_frame()
    rows = match_sheet(sheet, listing.names, every_row=True)
    labels = rows.label.reindex(by_folder.index, fill_value=UNLABELED) if "label" in rows else by_folder
    if len(clash := labels.index[(labels != by_folder) & (labels != UNLABELED) & (by_folder != UNLABELED)]):
        raise WiperQCError(
            f"{sheet}, row {rows.sheet_row[clash[0]]}: {listing.names[clash[0]]} is labelled {labels[clash[0]]} but "
            f"lies in a folder of {by_folder[clash[0]]} recordings, or is named as one; change the row or move the file"
        )
    labels = labels.where(labels != UNLABELED, by_folder)
    limit_marks(rows.set_axis(rows.sheet_row), labels[rows.index].to_numpy(), (), sheet)  # Only here is the row known.
    return rows.drop(columns=["file", "sheet_row"]).reindex(by_folder.index).assign(label=labels)


def match_sheet(sheet: Path, names: Sequence[str], *, every_row: bool) -> pd.DataFrame:
    """The sheet's rows, indexed by the position of their recording.

    With `every_row`, each must have one. Without, `names` may be only some of the sheet's recordings, so a row that
    names a recording in full comes before one that could mean another.
    """
    rows = read_spreadsheet(sheet, required=["file"], text=True)
    if every_row and not rows.columns.isin([*TEXT_COLUMNS[1:], FAULT, LIMIT]).any():
        raise WiperQCError(f"{sheet}: has no column named label, group or unit; rename the one that holds the labels")
    if "label" in rows:
        rows["label"] = read_labels(rows.label, sheet)
    rows = rows.rename(columns=lambda name: name if name in TEXT_COLUMNS else SHEET_PREFIX + name)

    rows = rows.drop_duplicates()
    index = _NameIndex(names)
    matched: dict[int, int] = {}
    files = rows.file.fillna("")
    named_in_full = set() if every_row else {position for written in files for position in index.in_full(written)}
    for row, written in files.items():
        found = [each for each in index.find(written) if each not in named_in_full or each in index.in_full(written)]
        if len(found) > 1:
            raise WiperQCError(
                f"{sheet}, row {row}: {written!r} matches both {names[found[0]]} and {names[found[1]]}; "
                "write its folder and extension too"
            )
        if not found and every_row:
            raise WiperQCError(f"{sheet}, row {row}: no recording matches {written!r}; correct or delete the row")
        if found and (first := matched.setdefault(found[0], row)) != row:
            _check_agreement(sheet, rows, first, row)
    return rows.loc[list(matched.values())].assign(sheet_row=list(matched.values())).set_axis(list(matched))


class _NameIndex:
    """Recordings by each ending of their paths, with and without the extension."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names
        self.by_ending: dict[tuple[str, ...], list[int]] = defaultdict(list)
        self.by_whole: dict[tuple[str, ...], list[int]] = defaultdict(list)
        for position, name in enumerate(names):
            *folders, file = _parts(printable(name))
            for last in {file, PurePosixPath(file).stem}:
                self.by_whole[*folders, last].append(position)
                for start in range(len(folders) + 1):
                    self.by_ending[*folders[start:], last].append(position)

    def in_full(self, written: str) -> list[int]:
        return self.by_whole.get(_parts(written), [])

    def find(self, written: str) -> list[int]:
        """Those whose folders agree best with a written path. An absolute one may start on another machine."""
        if served := _LABEL_STUDIO.fullmatch(written):
            written = "/" + unquote(served["path"] or served["name"])
        parts, is_absolute = _parts(written), re.match(r"[\\/]|\w:", written)
        for start in range(len(parts)):
            ending = parts[start:]
            found = self.by_whole.get(ending) or (self.by_ending.get(ending) if is_absolute or not start else None)
            if found:
                return [position for position in found if self.names[position] == written] or found
        return []


def _parts(path: str) -> tuple[str, ...]:
    """macOS and Windows compose accents differently, and neither tells capitals apart."""
    parts = re.split(r"[\\/]", unicodedata.normalize("NFC", path).casefold())
    return tuple(part for part in parts if part not in ("", "."))


def _check_agreement(sheet: Path, rows: pd.DataFrame, first: int, second: int) -> None:
    pair = rows.loc[[first, second]].drop(columns="file").fillna("")
    if len(differing := pair.columns[pair.iloc[0] != pair.iloc[1]]):
        column = differing[0].removeprefix(SHEET_PREFIX)
        raise WiperQCError(
            f"{sheet}, row {second}: gives {rows.file[second]} another {column} than row {first} does; keep one"
        )
