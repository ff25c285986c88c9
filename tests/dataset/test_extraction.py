import os
import tracemalloc
from itertools import islice

import numpy as np
import pandas as pd
import pytest

import wiperqc
from tests.audio.copies import noise, write
from wiperqc.dataset.extraction import extract_folder
from wiperqc.dataset.rows import SOUND_COLUMNS
from wiperqc.dataset.survey import Choices
from wiperqc.dataset.table import read_table, write_table
from wiperqc.errors import WiperQCError
from wiperqc.parallel import Workers

RATE = 8000


@pytest.fixture
def folder(tmp_path):
    for seed in range(5):
        write(tmp_path / "data/normal" / f"{seed}.wav", noise(seed=seed), RATE)
    return tmp_path / "data"


@pytest.fixture
def output(tmp_path):
    return tmp_path / "out/features.parquet"


def extract(folder, output=None, progress=None, **choices):
    return extract_folder(folder, Choices(**choices), output=output, workers=Workers(1), progress=progress)


def interrupted_after(count):
    def progress(results, _):
        yield from islice(results, count)
        raise KeyboardInterrupt

    return progress


@pytest.mark.parametrize(("rates", "chosen"), [((8000, 16_000, 16_000), 16_000), ((16_000, 44_100, 48_000), 32_000)])
def test_the_analysis_rate_is_the_commonest_up_to_32_khz(tmp_path, rates, chosen):
    for number, rate in enumerate(rates):
        write(tmp_path / f"{number}.wav", noise(rate=rate), rate)
    result = extract(tmp_path)
    assert result.settings.rate == chosen
    assert result.table.file.tolist() == ["1.wav", "2.wav"]
    assert "below the analysis rate" in result.invalid["0.wav"]


def test_an_unreadable_file_is_named_and_each_other_keeps_its_own_row(folder):
    whole = extract(folder).table
    (folder / "normal/2.wav").write_bytes(b"")
    result = extract(folder)
    assert result.invalid == {"normal/2.wav": "the file is empty; record it again"}
    pd.testing.assert_frame_equal(result.table, whole.drop(index=2).reset_index(drop=True), check_exact=True)


@pytest.mark.parametrize("suffix", [".parquet", ".csv"])
def test_only_new_and_changed_files_are_extracted_again(folder, output, suffix, monkeypatch):
    monkeypatch.setattr("wiperqc.dataset.table._PART_ROWS", 2)
    output, changed = output.with_suffix(suffix), folder / "normal/1.wav"
    extract(folder, output)
    before = changed.stat()
    write(changed, noise(seed=11), RATE)
    os.utime(changed, ns=(before.st_atime_ns, before.st_mtime_ns))  # As a copy that keeps its times would.
    write(folder / "new.wav", noise(seed=12), RATE)
    (folder / "normal/4.wav").unlink()
    (folder / "labels.csv").write_text("file,label\nnew,bad\n")
    again = extract(folder, output)
    assert again.reused == 3
    pd.testing.assert_frame_equal(again.table, extract(folder).table, check_exact=True)
    assert read_table(output).label.tolist() == ["faulty", *["normal"] * 4]


@pytest.mark.parametrize("setting", [{"rate": 6000}, {"pascals_per_unit": 2.0}])
def test_rows_made_with_other_settings_are_not_reused(folder, output, setting):
    extract(folder, output)
    assert extract(folder, output, **setting).reused == 0


def test_an_interrupted_run_leaves_no_table_and_resumes(folder, output):
    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            extract(folder, output, progress=interrupted_after(2))
        (journal,) = output.parent.iterdir()
        with journal.open("ab") as file:
            file.write(b"part of a row")
    resumed = extract(folder, output)
    assert resumed.reused == 4
    assert list(output.parent.iterdir()) == [output]
    pd.testing.assert_frame_equal(resumed.table, extract(folder).table, check_exact=True)


def test_an_interrupted_run_keeps_the_earlier_table(folder, output):
    extract(folder, output)
    before = output.read_bytes()
    with pytest.raises(KeyboardInterrupt):
        extract(folder, output, rate=6000, progress=interrupted_after(3))
    assert output.read_bytes() == before


def test_a_newer_table_is_not_replaced(folder, output):
    write_table(extract(folder).table.assign(ref_format=99), output)
    with pytest.raises(WiperQCError, match="newer wiperqc"):
        extract(folder, output)


def test_memory_grows_only_by_the_table(folder):
    def peak():
        tracemalloc.start()
        extract(folder)
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    extract(folder)
    few = peak()
    for number in range(40):
        write(folder / f"{number}.wav", noise(), RATE)
    assert peak() - few < 40 * 1.5 * 4 * len(SOUND_COLUMNS)


def test_arrays_do_not_overwrite_a_label_sheet(tmp_path):
    sheet, sound = tmp_path / "labels.csv", np.random.default_rng(0).normal(0, 0.1, RATE)
    sheet.write_text("file,label\na.wav,ok\n")
    with pytest.raises(wiperqc.WiperQCError, match="not a readable feature table"):
        wiperqc.extract([sound], sample_rate=RATE, output=sheet)
    assert sheet.read_text() == "file,label\na.wav,ok\n"
    wiperqc.extract([sound], sample_rate=RATE, output=tmp_path / "features.csv")
    assert len(pd.read_csv(tmp_path / "features.csv")) == 1
