"""Infer types for the cells of text files and workbooks, and reject ambiguous numbers."""

import re
import unicodedata
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from catreg.errors import CatregError, format_list
from catreg.io.dialect import SAMPLE_LINE_COUNT

type TextReader = Callable[[int | None], pd.DataFrame]
"""Reads the given number of rows (None for all) again, with every cell as a string."""

MISSING_MARKERS = ("NA", "NaN", "")
LOGICALS = dict.fromkeys(("TRUE", "True", "true", "T"), True) | dict.fromkeys(
    ("FALSE", "False", "false", "F"), False
)
TYPE_OPTIONS = {"dtype", "converters"}
NUMBER_OPTIONS = {"decimal", "thousands", *TYPE_OPTIONS}
LOCALIZED_NUMBER = re.compile(r"[-+]?(\d+|\d{1,3}([.,\s]\d{3})+)([.,]\d+)?([eE][-+]?\d+)?")
POINT_GROUPED_INTEGER = r"[-+]?(?:0|[1-9]\d{0,2}(?:\.\d{3})*)"


def add_missing_markers(options: dict[str, Any]) -> dict[str, Any]:
    """Use R's markers and the user's instead of pandas' defaults, which include "None"."""
    markers = options.get("na_values", ())
    if not isinstance(markers, dict):
        is_scalar = np.ndim(markers) == 0 and not isinstance(markers, set)
        markers = [*MISSING_MARKERS, *([markers] if is_scalar else markers)]
    return {"keep_default_na": False} | options | {"na_values": markers}


def normalize_text(cell: Any) -> Any:
    """Strip padding, and unify the encodings of accents and spaces that display identically."""
    if not isinstance(cell, str):
        return cell
    return unicodedata.normalize("NFC", cell).replace("\xa0", " ").strip(" \t\r\n\0")


def parse_cells(column: pd.Series, options: dict[str, Any]) -> pd.Series:
    """Normalize a text column, whose padding can hide numbers, logicals and missing values."""
    codes, unique_cells = pd.factorize(column)
    cells = [normalize_text(cell) for cell in unique_cells]
    is_normalized = column.dtype != object and cells == unique_cells.tolist()
    if is_normalized and not _is_logical(cells):
        _validate_number_format(cells, column.name, options)
        return column
    markers = add_missing_markers(options)["na_values"]
    markers = markers.get(column.name, ()) if isinstance(markers, dict) else markers
    if (codes < 0).any():
        cells.append(None)  # selected by the code -1
    values = pd.Series([None if cell in markers else cell for cell in cells], dtype=object)
    observed = values.dropna()
    if not options.keys() & TYPE_OPTIONS:
        if _is_logical(observed.tolist()):
            values = values.map(lambda cell: LOGICALS.get(cell, cell)).astype("boolean")
        elif pd.api.types.infer_dtype(observed) not in ("datetime", "date"):
            _validate_number_format(observed.tolist(), column.name, options)
            numbers = pd.to_numeric(values.map(lambda x: _delocalize_number(x, options)), "coerce")
            values = numbers if numbers.count() == len(observed) else values
    return values.infer_objects().take(codes).set_axis(column.index)


def _is_logical(cells: list[Any]) -> bool:
    # A constant "F" or "T" is more often a category, such as a sex, than a logical.
    return all(isinstance(cell, bool) or cell in LOGICALS for cell in cells) and set(cells) not in (
        set(),
        {"T"},
        {"F"},
    )


def _delocalize_number(cell: Any, options: dict[str, Any]) -> Any:
    if not isinstance(cell, str):
        return cell if type(cell) in (int, float) else str(cell)
    return cell.replace(options.get("thousands") or "", "").replace(
        options.get("decimal", "."), "."
    )


def _validate_number_format(cells: list[Any], name: object, options: dict[str, Any]) -> None:
    """Reject a text column of numbers whose commas or points the options do not explain."""
    if options.keys() & {"thousands", *TYPE_OPTIONS} or options.get("decimal") == ".":
        return
    if not all(LOCALIZED_NUMBER.fullmatch(str(cell)) for cell in cells):
        return
    texts = [cell for cell in cells if isinstance(cell, str)]
    if "decimal" not in options and (examples := [text for text in texts if "," in text]):
        raise CatregError(
            f"the column {name!r} contains numbers with commas, such as "
            f"{format_list(examples[:3])}. "
            'Pass decimal="," if they are decimal commas (with thousands="." for 1.234,5), '
            'thousands="," if they group digits, or decimal="." to keep them as text.'
        )
    point_count = 1 if "decimal" in options else 2
    grouped = re.compile(rf"[-+]?[1-9]\d{{0,2}}(\.\d{{3}}){{{point_count},}}(,\d+)?")
    if examples := list(filter(grouped.fullmatch, texts)):
        raise _build_point_error(name, examples)


def validate_decimal_points(frame: pd.DataFrame, read_text: TextReader, delimiter: str) -> None:
    """Reject a column such as 1.200, 950, whose points may be thousands separators."""
    float_indices = [index for index, dtype in enumerate(frame.dtypes) if dtype.kind == "f"]
    if not float_indices:
        return
    sample = read_text(SAMPLE_LINE_COUNT)
    columns = {index: sample.iloc[:, index].dropna().str.strip() for index in float_indices}
    grouped = {i: x for i, x in columns.items() if x.str.fullmatch(POINT_GROUPED_INTEGER).all()}
    # Semicolons indicate a decimal-comma locale, unless another column has decimal points.
    is_comma_locale = delimiter == ";" and not any(
        cells.str.contains(".", regex=False).any()
        for i, cells in columns.items()
        if i not in grouped
    )
    for index, cells in grouped.items():
        if not cells.str.contains(".", regex=False).any() and (frame.iloc[:, index] % 1).any():
            cells = read_text(None).iloc[:, index].dropna().str.strip()
            if not cells.str.fullmatch(POINT_GROUPED_INTEGER).all():
                continue
        examples = cells[cells.str.contains(".", regex=False)]
        # No decimal format writes both a trailing zero, as in 1.200, and a bare 950.
        is_mixed_format = examples.str.endswith("0").any() and cells.str.fullmatch(r"-?\d{3}").any()
        if len(examples) and (is_comma_locale or is_mixed_format):
            raise _build_point_error(frame.columns[index], examples.tolist())


def _build_point_error(name: object, examples: list[str]) -> CatregError:
    return CatregError(
        f"the column {name!r} contains numbers such as {format_list(examples[:3])}. Pass "
        'thousands="." if the points group digits, or decimal="." if they are decimal points.'
    )


def restore_ungrouped_columns(
    frame: pd.DataFrame, text: pd.DataFrame, options: dict[str, Any]
) -> None:
    """Undo pandas' removal of ``thousands`` from columns where it does not group digits."""
    mark = options["thousands"]
    escaped = re.escape(mark)
    pattern = rf"[-+]?[1-9]\d{{0,2}}(?:{escaped}\d{{2,3}})*{escaped}\d{{3}}(?:[^\d{escaped}]\d*)?"
    for index, (name, column) in enumerate(text.items()):
        if frame.dtypes.iloc[index].kind not in "iuf":
            continue
        cells = column.str.strip()
        marked = cells[cells.str.contains(mark, regex=False, na=False)]
        if (invalid := marked[~marked.str.fullmatch(pattern)]).empty:
            continue
        numbers = pd.to_numeric(cells, "coerce")
        if numbers.count() == cells.count() and options.get("decimal", ".") == ".":
            frame.isetitem(index, numbers.array)
        elif (invalid.str.count(escaped) > 1).all():  # dates such as 31.12.2024
            frame.isetitem(index, cells.array)
        else:
            raise CatregError(
                f"thousands={mark!r} does not match {format_list(invalid.unique()[:3])} in the "
                f"column {name!r}. Correct thousands= or decimal=, or pass dtype={{{name!r}: str}}."
            )
