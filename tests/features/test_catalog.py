"""A descriptor family is one file, and tables and models from before it go on working."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile

import wiperqc
from tests.sounds import RATE, wiper
from wiperqc.features.banks import filter_banks
from wiperqc.features.catalog import FAMILIES, FEATURE_COLUMNS
from wiperqc.features.description import describe

NEW_FAMILY = """
from wiperqc.features.family import Family, extra_columns, follows_gain, octaves_of

def floor(description):
    return description.band_levels.ranked[:, 5]

FAMILIES = (Family("floor", extra_columns("floor", 48), floor, follows_gain, "quietest levels", octaves_of(range(48))),)
"""
WITH_IT = """
import json, sys
import wiperqc.features.families
wiperqc.features.families.__path__.append(".")
import wiperqc

new = wiperqc.train("normal", hyperparameters={"epochs": 0})
wiperqc.save(new, "new.wiperqc")
from_old_table = wiperqc.train("old.parquet", hyperparameters={"epochs": 0})
results = [wiperqc.inspect("part.wav", each) for each in (new, from_old_table, sys.argv[1])]
print(json.dumps([[each.score, [head.name for head in each.heads]] for each in results]))
"""


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.name)
def test_a_family_has_a_value_and_words_for_each_column(family):
    values = np.ravel(family.compute(describe(wiper(1), RATE, filter_banks(RATE))))
    assert len(values) == len(family.columns) == len(family.column_words(RATE))
    assert np.isfinite(values).all()


def test_no_name_is_taken_twice():
    assert len(set(FEATURE_COLUMNS)) == len(FEATURE_COLUMNS)
    assert len({family.name for family in FAMILIES}) == len(FAMILIES)


def test_one_new_file_adds_a_family_and_older_tables_and_models_do_without(simulated, table, model_path, tmp_path):
    shutil.copytree(simulated / "train/normal", tmp_path / "normal")
    soundfile.write(tmp_path / "part.wav", wiper(1), RATE)
    table.to_parquet(tmp_path / "old.parquet")
    Path(tmp_path, "floor.py").write_text(NEW_FAMILY)
    output = subprocess.check_output([sys.executable, "-c", WITH_IT, model_path], cwd=tmp_path)
    (_, new_heads), (_, old_tables_heads), (old_models_score, old_models_heads) = json.loads(output)

    assert set(new_heads) - {"floor"} == set(old_tables_heads) == set(old_models_heads) != set(new_heads)
    assert old_models_score == pytest.approx(wiperqc.inspect(tmp_path / "part.wav", model_path).score)
    with pytest.raises(wiperqc.WiperQCError, match="extra_floor_00 of a newer wiperqc"):
        wiperqc.load(tmp_path / "new.wiperqc")


def test_the_order_of_a_tables_columns_does_not_matter(table, model):
    assert wiperqc.train(table[table.columns[::-1]]).id == model.id
