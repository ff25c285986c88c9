"""Whatever a user trains or evaluates on, as a dataset."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from wiperqc.dataset.columns import Dataset, to_dataset
from wiperqc.dataset.extraction import Extraction, extract_folder
from wiperqc.dataset.folders import is_audio
from wiperqc.dataset.table import read_table
from wiperqc.dataset.waveforms import refuse_waveform
from wiperqc.errors import WiperQCError
from wiperqc.files import printable


def load_source(
    source: Path | Extraction | pd.DataFrame,
    with_columns: Sequence[str] = (),
    extract: Callable[[Path], Extraction] = extract_folder,
) -> tuple[Dataset, dict[str, str]]:
    """The dataset, and the cause for each recording that could not be read. A folder is passed to `extract`."""
    origin = printable(str(source)) if isinstance(source, Path) else "table"
    if isinstance(source, Path):
        if is_audio(source.name) and source.is_file():
            raise WiperQCError(f"{source}: one recording is too few; name a folder of them")
        source = extract(source) if source.is_dir() else read_table(source)
    table, invalid = (source.table, source.invalid) if isinstance(source, Extraction) else (source, {})
    if table.empty and invalid:
        file, cause = next(iter(invalid.items()))
        raise WiperQCError(f"{origin}: none of its recordings is usable; {file}: {cause}")
    data = to_dataset(table, origin, with_columns=with_columns)
    refuse_waveform(data)
    if (blank := np.isnan(data.values).all(axis=1)).any():
        return data[~blank], invalid | dict.fromkeys(data.files[blank], "it has no values; measure it again")
    return data, invalid
