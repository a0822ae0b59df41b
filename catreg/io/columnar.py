"""Parquet and Feather files."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd
lazy import pyarrow.dataset as arrow_dataset

from catreg.formula.inputs.dataframes import mark_storage_order
from catreg.io.labelled import VALUE_LABELS, ValueLabels


def read_parquet(path: Path, **options: Any) -> pd.DataFrame:
    return _restore_metadata(pd.read_parquet(path, **options), path, "parquet")


def read_feather(path: Path, **options: Any) -> pd.DataFrame:
    return _restore_metadata(pd.read_feather(path, **options), path, "feather")


def _restore_metadata(frame: pd.DataFrame, path: Path, file_format: str) -> pd.DataFrame:
    schema = arrow_dataset.dataset(path, format=file_format).schema
    for field in schema:
        # The dictionary order of a polars Categorical is arbitrary, so it is not a level order.
        is_unordered = any(key.startswith(b"_PL_CATEGORICAL") for key in field.metadata or ())
        if is_unordered and field.name in frame:
            frame[field.name] = frame[field.name].astype("str")
    if schema.pandas_metadata is None:
        mark_storage_order(frame)
    if VALUE_LABELS in frame.attrs:
        frame.attrs[VALUE_LABELS] = ValueLabels(
            (name, {_parse_code(code): level for code, level in levels.items()})
            for name, levels in frame.attrs[VALUE_LABELS].items()
        )
    return frame


def _parse_code(key: str) -> Any:
    """pandas stores ``attrs`` as JSON, which converts numeric keys to strings."""
    with suppress(ValueError):
        if type(code := json.loads(key)) in (int, float):
            return code
    return key
