from pathlib import Path

import openpyxl
import pytest

from wiperqc.dataset.folders import Listing
from wiperqc.dataset.label_sheet import label_recordings
from wiperqc.errors import WiperQCError

TWO = Listing(Path("recordings"), ["a.wav", "week 3/b.wav"], 0)


@pytest.fixture
def book():
    book = openpyxl.Workbook()
    for row in ("file", "label", "group"), ("a.wav", "nok", "wet"), ("b.wav", "nok", "wet"):
        book.active.append(row)
    return book


@pytest.fixture
def read(book, tmp_path):
    def read():
        book.save(tmp_path / "labels.xlsx")
        return label_recordings(TWO, tmp_path / "labels.xlsx").to_numpy().tolist()

    return read


def test_a_hidden_worksheet_is_passed_over(book, read):
    old = book.create_sheet("old", 0)
    for row in ("file", "label"), ("a.wav", "ok"):
        old.append(row)
    old.sheet_state, book.active = "hidden", 1
    assert read() == [["faulty", "wet"]] * 2


@pytest.mark.parametrize("last_row", [3, 900])
def test_merged_cells_hold_for_all_their_rows(book, read, last_row):
    book.active.merge_cells(f"B2:B{last_row}")
    book.active.merge_cells("C2:C3")
    assert read() == [["faulty", "wet"]] * 2


@pytest.mark.parametrize(("cell", "value"), [("B3", "#REF!"), ("C3", "#N/A"), ("B3", "=B2"), ("C3", "=C2")])
def test_an_error_or_a_formula_with_no_value_is_named_with_its_row(book, read, cell, value):
    book.active[cell] = value
    with pytest.raises(WiperQCError, match=r"row 3: (label|group) is (#|a formula with no value)"):
        read()


def test_a_far_cell_costs_nothing(book, read):
    for sheet in book.active, book.create_sheet("notes", 0):
        sheet.cell(1_048_576, 16_384, "x")
    assert read() == [["faulty", "wet"]] * 2


@pytest.mark.parametrize(
    "rows",
    [
        "a.wav,PASS\nb.wav,Fail\n",
        "/data/upload/7/0f3a9c1e-a.wav,ok\n/data/local-files/?d=rig/week%203/b.wav,nok\n",
        "a.wav,ok\nb.wav,nok\n" * 100_000,
    ],
    ids=["pass and fail", "label studio", "duplicates"],
)
def test_other_programs_sheets_are_taken(tmp_path, rows):
    (tmp_path / "labels.csv").write_text("file,label\n" + rows)
    assert label_recordings(TWO, tmp_path / "labels.csv").label.tolist() == ["normal", "faulty"]


def test_a_dcase_name_is_a_label_and_no_other_name_is():
    names = ["normal_id_00_00000001.wav", "section_00_source_test_anomaly_0003_noAttribute.wav", "normal_speed_1.wav"]
    assert label_recordings(Listing(Path("test"), names, 0), None).label.tolist() == ["normal", "faulty", "unlabeled"]
