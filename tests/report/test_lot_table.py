import shutil
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import wiperqc
from wiperqc import Limit

SERIALS = ["000417", "24E117", "=1+1", "1-2", "17", "0.50", "TRUE", "a\x07b"]


@pytest.fixture
def lot(run, simulated, model):
    shutil.copytree(simulated / "new", "lot")
    files = sorted(path.name for path in Path("lot").iterdir())
    Path("lot/zz.wav").write_bytes(b"")
    sheet = {"file": files, "unit": SERIALS, "Voltage": np.arange(8) + 9.5, "verdict": "theirs", "batch": "7"}
    pd.DataFrame(sheet).to_csv("lot/labels.csv", index=False)
    wiperqc.save(model.with_limits([Limit("laeq_db", max=-44), Limit("cycles_per_minute", 40, 50)]))
    return wiperqc.inspect_all("lot", jobs=1)


def test_the_workbook_has_a_row_a_recording_and_text_stays_text(run, lot):
    assert run("inspect", "lot", "--table", "lot.xlsx").exit_code == 5
    header, *rows = openpyxl.load_workbook("lot.xlsx")["Results"].iter_rows()
    columns = {name.value: [row[n] for row in rows] for n, name in enumerate(header)}
    values = {name: [cell.value for cell in cells] for name, cells in columns.items()}
    assert values["unit"] == [*SERIALS[:-1], "a\\x07b", None] and {c.data_type for c in columns["unit"][:-1]} == {"s"}
    assert (values["voltage"][0], values["batch"][0], values["sheet_verdict"][0]) == (9.5, "7", "theirs")
    assert values["verdict"] == [each.verdict for each in lot] and values["sha256"] == [each.sha256 for each in lot]
    assert values["laeq_db_margin"][:-1] == pytest.approx([-44 - each.laeq_db for each in lot[:-1]], abs=1e-3)
    assert set(values["model"]) == {lot[0].model} and values["reason"][-1] == lot[-1].reason


def test_the_summary_and_the_overview_have_yield_and_cpk(run, lot):
    run("inspect", "lot", "--table", "lot.xlsx", "--report", "lot.html")
    summary = pd.read_excel("lot.xlsx", "Summary").set_index("item").value
    levels, rates = np.array([(each.laeq_db, each.cycles_per_minute) for each in lot[:-1]]).T
    share = 100 * sum(each.verdict == "pass" for each in lot) / 8
    cpks = (-44 - levels.mean()) / 3 / levels.std(ddof=1), (5 - abs(rates.mean() - 45)) / 3 / rates.std(ddof=1)
    assert summary[["Cpk of laeq_db", "Cpk of cycles_per_minute"]].tolist() == pytest.approx(cpks, abs=1e-3)
    assert (summary.iloc[0], summary["invalid"]) == (share, 1)
    page = Path("lot.html").read_text(encoding="utf-8")
    assert f">{cpks[0]:.2f}<" in page and f"{share:.1f}%" in page and page.count('aria-label="Histogram of') == 2


def test_a_csv_runs_no_formula_and_python_writes_the_same(run, lot):
    run("inspect", "lot", "--table", "lot.csv")
    wiperqc.write_table(lot, "api.csv", labels="lot/labels.csv")
    assert Path("lot.csv").read_bytes() == Path("api.csv").read_bytes()
    assert pd.read_csv("lot.csv", dtype=str).unit[:3].tolist() == ["000417", "24E117", "'=1+1"]


@pytest.mark.parametrize("name", ["lot.xlsx", "lot.csv"])
def test_only_a_table_of_ours_is_replaced(run, lot, name):
    pd.DataFrame({"file": ["a"]}).to_excel("mine.xlsx")
    assert [run("inspect", "lot", "--table", name).exit_code for _ in range(2)] == [5, 5]
    for other in "lot/labels.csv", "mine.xlsx", "model.wiperqc":
        before, refused = Path(other).read_bytes(), run("measure", "lot", "--table", other)
        assert (refused.exit_code, refused.stdout, Path(other).read_bytes()) == (1, "", before)
