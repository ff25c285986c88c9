"""The feature table that a given model was trained on. The store keeps a copy, so the original may move."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from wiperqc.dataset.columns import CALIBRATES_AS_COLUMN
from wiperqc.dataset.extraction import extract_folder
from wiperqc.dataset.fault_names import FAULT, LIMIT
from wiperqc.dataset.table import is_feature_table, read_table, settings_of, write_table
from wiperqc.errors import WiperQCError
from wiperqc.labels import EXCLUDED, FAULTY, NORMAL
from wiperqc.model.contents import Model
from wiperqc.parallel import Workers
from wiperqc.station.store.database import Store
from wiperqc.station.store.models import stored_model


def keep_base_table(store: Store, root: str, source: Path | None = None) -> Path:
    """The path of the copy for the model `root`. If there is none yet, it is made from `source`, or else found."""
    path, model = store.base_table_path(root), stored_model(store, root)
    if not path.exists():
        write_table(read_source(source, model) if source else _find(model, store), path)
    return path


def as_base_table(table: pd.DataFrame) -> pd.DataFrame:
    """The table with a `CALIBRATES_AS_COLUMN` that has no missing cell."""
    if "is_fair" in table:  # As version 0.1.0 marked the rows that may calibrate.
        table[CALIBRATES_AS_COLUMN] = np.where(table.pop("is_fair"), "", EXCLUDED)
    return table.assign(**{CALIBRATES_AS_COLUMN: table.get(CALIBRATES_AS_COLUMN, "")}).fillna(
        {CALIBRATES_AS_COLUMN: ""}
    )


def read_source(source: Path, model: Model) -> pd.DataFrame:
    """A feature table, or that of a folder. Raise unless its rows are made as the model's were."""
    assert model.acoustics
    wanted = model.acoustics.settings
    table = extract_folder(source, wanted, workers=Workers(1)).table if source.is_dir() else read_table(source)
    if table.empty or not is_feature_table(table):
        raise WiperQCError(f"{source}: has no usable recordings; name a folder of them, or their feature table")
    if (made := settings_of(table, source)) != wanted:
        raise WiperQCError(
            f"{source}: extracted from {made.words}, and the model from {wanted.words}, or with another "
            "calibration; name the folder of recordings instead"
        )
    return table


def _find(model: Model, store: Store) -> pd.DataFrame:
    """The table that the model was trained on. A source only counts if it has all recordings that the model names."""
    references = model.references
    outside = {folder for folder in references.folders if folder and Path(folder) != store.audio}
    wanted = {digest for digest, folder in zip(references.hashes, references.folders, strict=True) if folder in outside}
    for table in _likely_tables(model, sorted(outside)):
        if wanted <= set(table.ref_sha256):
            return _as_trained(table, model)
    raise WiperQCError(
        f"{model.summary.source}: what the model was trained on has moved or changed; "
        "name its table or folder with --training"
    )


def _likely_tables(model: Model, folders: list[str]) -> Iterator[pd.DataFrame]:
    source = Path(model.summary.source)
    for sources in ([source] * source.is_file(), map(Path, folders)):
        try:
            tables = [read_source(each, model) for each in sources]
        except WiperQCError:
            continue
        if tables:
            yield pd.concat(tables, ignore_index=True)


def _as_trained(table: pd.DataFrame, model: Model) -> pd.DataFrame:
    """The table with the rows, and all facts about them, that the model had. Those may have come from another sheet."""
    remembered = _remembered(model)
    if len(model.references.hashes) == sum(model.summary.counts.values()):
        table = table[table.ref_sha256.isin(remembered.index)].reset_index(drop=True)
    for column, values in remembered.items():
        known = table.ref_sha256.map(values)
        table = table.assign(**{column: known.fillna(table[column]) if column in table else known})
    return table


def _remembered(model: Model) -> pd.DataFrame:
    """What the model knows of its training recordings, by their hashes."""
    references, groups = model.references, np.array(model.groups or [""])
    # A model from another station also has rows that were picked for their scores, and may not calibrate.
    facts = {
        "label": references.labels,
        CALIBRATES_AS_COLUMN: references.calibrates_as,
        "group": groups[references.groups],
    }
    if model.knows_faults:
        facts[FAULT] = references.faults
    rows = [pd.DataFrame(facts, references.hashes)]
    for sample, group in model.marked:
        label = NORMAL if sample.is_accepted else FAULTY
        rows.append(
            pd.DataFrame({"label": label, "group": groups[group], FAULT: sample.fault, LIMIT: "yes"}, [sample.sha256])
        )
    known = pd.concat(rows).drop(columns=[] if model.groups else "group")
    return known[~known.index.duplicated(keep="last")]
