"""Read the data frames in R's data files. It needs the optional `r` extra."""

import warnings
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from receipts.domain.errors import InputError
from receipts.files.rows import Table, from_records

R_SUFFIXES = (".rda", ".rdata", ".rds")
R_REMEDY = 'R data files need an extra: run `pip install ".[r]"` in the folder of Receipts'


def can_read_r_data() -> bool:
    return find_spec("rdata") is not None


def read_r_tables(path: Path) -> list[Table]:
    """Return each data frame in an .rda, .RData or .rds file. A row's line is its place in the frame."""
    if not can_read_r_data():
        raise InputError(f"{path}: {R_REMEDY}")
    import rdata

    try:
        with warnings.catch_warnings(action="ignore"):
            objects = {"": rdata.read_rds(path)} if path.suffix.lower() == ".rds" else rdata.read_rda(path)
    except Exception as error:
        raise InputError(f"cannot read {path} as an R data file: {error}") from error
    frames = {name: each for name, each in objects.items() if hasattr(each, "columns")}
    if not frames:
        raise InputError(f"{path} holds no data frame")
    return [
        _table(each, f"{path}[{name}]" if len(frames) > 1 else str(path)) for name, each in frames.items()
    ]


def _table(frame: Any, file: str) -> Table:
    headings = [str(column) for column in frame.columns]
    rows = frame.to_numpy(dtype=object, na_value=None).tolist()
    return from_records(enumerate((dict(zip(headings, row, strict=True)) for row in rows), 1), file)
