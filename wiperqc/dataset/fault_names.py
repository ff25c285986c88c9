"""What a table says about its faults beyond the label: the plant's name for each, and which are limit samples."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from wiperqc.errors import WiperQCError
from wiperqc.labels import FAULTY, SHEET_PREFIX, UNLABELED, label_of, tidy_fault_name

FAULT, LIMIT = "fault", "limit"
_YES = ("yes", "y", "true", "x", "1", "1.0", "ja", "wahr")
_NO = ("", "no", "n", "false", "-", "0", "0.0", "nein", "falsch")


def fault_names(table: pd.DataFrame, files: np.ndarray, features: Sequence[str]) -> np.ndarray:
    """Each row's name for its fault, or "". Names that differ only in case or spacing get the first one's spelling.

    The name comes from the column `fault`, or else from the subfolder of a folder of faulty recordings.
    """
    spellings: dict[str, str] = {}
    written = _cells(table, FAULT, features)
    names = (tidy_fault_name(name or _subfolder(file)) for name, file in zip(written, files, strict=True))
    return np.array([spellings.setdefault(name.casefold(), name) for name in names], dtype=object)


def limit_marks(table: pd.DataFrame, labels: np.ndarray, features: Sequence[str], origin: object) -> np.ndarray:
    """Which rows are limit samples. A column `limit` that holds a measured limit, such as 55, marks none."""
    cells = _cells(table, LIMIT, features).str.casefold()
    marks, unclear = cells.isin(_YES), cells[~cells.isin(_YES + _NO)]
    if len(unclear) and unclear.str.contains(r"\d").all():
        return np.zeros(len(table), bool)
    if len(unclear):
        raise WiperQCError(
            f"{origin}, row {unclear.index[0]}: limit is {unclear.iloc[0]!r}; write yes for a limit sample, or nothing"
        )
    if len(undecided := cells.index[marks & (labels == UNLABELED)]):
        raise WiperQCError(
            f"{origin}, row {undecided[0]}: a limit sample needs a label; write normal if it is accepted, or faulty "
            "if it is rejected"
        )
    return marks.to_numpy(bool)


def _cells(table: pd.DataFrame, name: str, features: Sequence[str]) -> pd.Series:
    """The text of the table's own column, or else of the label sheet's. A column that is a feature is only that."""
    cells = pd.Series("", table.index, dtype="string")
    for column in (SHEET_PREFIX + name, name):
        if column in table and column not in features:
            written = table[column].astype("string").fillna("").str.strip()
            cells = written.where(written != "", cells)
    return cells


def _subfolder(file: str) -> str:
    folders = file.split("/")[:-1]
    labelled = [place for place, folder in enumerate(folders) if label_of(folder)]
    is_named = labelled and label_of(folders[labelled[-1]]) == FAULTY and labelled[-1] + 1 < len(folders)
    return folders[labelled[-1] + 1] if is_named else ""
