"""Text files and workbooks, which declare neither their layout nor their column types."""

import csv
import inspect
import io
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from catreg.arrays import Mask
from catreg.errors import CatregError, format_list, format_suggestion
from catreg.io.cells import (
    NUMBER_OPTIONS,
    add_missing_markers,
    normalize_text,
    parse_cells,
    restore_ungrouped_columns,
    validate_decimal_points,
)
from catreg.io.dialect import (
    DELIMITERS,
    SAMPLE_LINE_COUNT,
    SKIPROWS_HINT,
    WHITESPACE,
    convert_whitespace_table,
    detect_delimiter,
    read_sample,
    validate_field_counts,
)

HEADER_OPTIONS = {"header", "names", "index_col"}
LAYOUT_OPTIONS = {"sheet_name", "skiprows", "nrows", "usecols", "header", "names", "na_values"}
# R's argument names, and pandas' second name for sep.
OPTION_ALIASES = {
    "dec": "decimal",
    "na_strings": "na_values",
    "skip": "skiprows",
    "comment_char": "comment",
    "fileEncoding": "encoding",
    "sheet": "sheet_name",
    "delimiter": "sep",
}


def read_delimited(path: Path, **options: Any) -> pd.DataFrame:
    defaults: dict[str, Any] = {"skipinitialspace": True, "encoding": "utf-8-sig"}
    options = defaults | _resolve_options(options, pd.read_csv)
    is_detected = "sep" not in options
    sample = [] if "compression" in options else read_sample(path, options)
    if is_detected:
        is_table_file = path.suffix.lower() in (".txt", ".dat")
        options["sep"] = detect_delimiter(sample, is_table_file)
        if is_table_file and sample and sample[0][0] == "#" and options["sep"] not in sample[0]:
            options.setdefault("comment", "#")
            sample = read_sample(path, options)
    content = None
    if options["sep"] == WHITESPACE:
        content, options = convert_whitespace_table(path, options)
    elif not options.keys() & {*HEADER_OPTIONS, "quotechar", "quoting", "escapechar"}:
        _validate_row_names(sample, options["sep"])
    if options.get("engine", "c") == "c" and len(options["sep"] or "") == 1:
        options.setdefault("low_memory", False)  # infer each dtype from all rows

    def parse_source(**overrides: Any) -> pd.DataFrame:
        source = path if content is None else io.BytesIO(content)
        return _require_frame(pd.read_csv(source, **add_missing_markers(options | overrides)))

    def read_text(row_count: int | None) -> pd.DataFrame:
        is_limited = row_count and not options.keys() & {"nrows", "skipfooter", "engine"}
        return parse_source(dtype="str", **({"nrows": row_count} if is_limited else {}))

    try:
        frame = parse_source()
    except pd.errors.ParserError as error:
        raise CatregError(
            f"its lines have different numbers of fields ({str(error).strip()}). {SKIPROWS_HINT} "
            "Otherwise check that line's quotes, or pass sep=."
        ) from None
    if options.get("thousands") and not options.keys() & {"dtype", "converters"}:
        restore_ungrouped_columns(frame, read_text(None), options)
    elif options["sep"] != "," and not options.keys() & NUMBER_OPTIONS:
        validate_decimal_points(frame, read_text, options["sep"])
    frame = _clean_frame(frame, options)
    if is_detected and "usecols" not in options and _has_unsplit_rows(frame):
        raise CatregError(
            f"its first line, {format_list(frame.columns)}, is not a header. {SKIPROWS_HINT}"
        )
    return frame


def read_workbook(path: Path, **options: Any) -> pd.DataFrame:
    options = _resolve_options(options, pd.read_excel)
    # pandas' own inference converts a logical column with an empty cell to floats.
    defaults = {"dtype": object} if options.keys() <= LAYOUT_OPTIONS else {}
    sheet = _require_frame(pd.read_excel(path, **add_missing_markers(defaults | options)))
    frame = _clean_frame(sheet, options)
    if frame.empty and not options:
        raise CatregError("its first sheet has no rows. Choose another with sheet_name=.")
    return frame


def _resolve_options(options: dict[str, Any], reader: Callable[..., Any]) -> dict[str, Any]:
    parameters = inspect.signature(reader).parameters
    for name in options:
        if OPTION_ALIASES.get(name, name) not in parameters:
            raise CatregError(f"there is no option {name!r}. {format_suggestion(name, parameters)}")
    resolved = {OPTION_ALIASES.get(name, name): value for name, value in options.items()}
    if isinstance(resolved.get("header"), bool):
        resolved["header"] = 0 if resolved["header"] else None
    if resolved.get("comment") == "":
        resolved["comment"] = None
    return resolved


def _require_frame(result: Any) -> pd.DataFrame:
    if not isinstance(result, pd.DataFrame):
        raise CatregError("these options request several tables. Read one at a time.")
    return result


def _validate_row_names(sample: list[str], delimiter: str | None) -> None:
    """pandas infers row names from an extra field in the first row alone; check the other rows."""
    if delimiter is None or len(delimiter) != 1:
        return
    if max(map(len, sample), default=0) > csv.field_size_limit():
        return
    records = list(csv.reader(sample, delimiter=delimiter, skipinitialspace=True))
    # The sample can end inside a quoted field.
    counts = [len(x) for x in (records[:-1] if len(sample) == SAMPLE_LINE_COUNT else records)]
    if len(counts) > 1 and counts[1] == counts[0] + 1 and records[1][-1].strip():
        validate_field_counts(counts, range(len(counts)), "data row")


def _has_unsplit_rows(frame: pd.DataFrame) -> bool:
    """Return True if only the first column has values, and most of them contain a separator."""
    head = frame.head(SAMPLE_LINE_COUNT)
    if head.empty or head.iloc[:, 1:].notna().any(axis=None):
        return False
    pattern = rf"[{DELIMITERS}]|\d +[-+]?[\d.]+(?: |$)"
    return bool(head.iloc[:, 0].astype("str").str.contains(pattern).mean() > 0.5)


def _clean_frame(frame: pd.DataFrame, options: dict[str, Any]) -> pd.DataFrame:
    if not options.keys() & HEADER_OPTIONS:
        frame = _promote_header(frame)
        _validate_header(frame, has_skiprows="skiprows" in options)
    frame = frame.rename(columns=normalize_text)
    for index, (_, column) in enumerate(frame.items()):
        if column.dtype.kind == "O" and not isinstance(column.dtype, pd.CategoricalDtype):
            frame.isetitem(index, parse_cells(column, options).array)
    is_empty_column = _find_unnamed_columns(frame) & frame.isna().all().to_numpy()
    cleaned: pd.DataFrame = frame.loc[:, ~is_empty_column].dropna(how="all")
    return cleaned if _has_row_names(frame) else cleaned.reset_index(drop=True)


def _find_unnamed_columns(frame: pd.DataFrame) -> Mask:
    return np.array([str(name).startswith("Unnamed: ") for name in frame.columns], bool)


def _has_row_names(frame: pd.DataFrame) -> bool:
    index = frame.index
    return not (isinstance(index, pd.RangeIndex) and (index.start, index.step) == (0, 1))


def _promote_header(frame: pd.DataFrame) -> pd.DataFrame:
    """Use the first non-empty row as the header if the rows above it are empty."""
    if not _find_unnamed_columns(frame).all() or (rows := frame.dropna(how="all")).empty:
        return frame
    names = [default if pd.isna(name) else name for default, name in rows.iloc[0].items()]
    return rows.iloc[1:].set_axis(names, axis=1).astype(object).reset_index(drop=True)


def _validate_header(frame: pd.DataFrame, has_skiprows: bool) -> None:
    has_values, is_unnamed = frame.notna().any().to_numpy(), _find_unnamed_columns(frame)
    names = frame.columns[~is_unnamed]
    # pandas builds the index from the fields that the header does not name.
    has_row_names = _has_row_names(frame) and len(frame) > 0
    if has_row_names and not has_values[-1]:
        raise CatregError(
            "its rows end in a separator that its header lacks, which would shift the columns. "
            "Pass index_col=False."
        )
    is_numbered = frame.index.dtype.kind == "i" and frame.index.is_monotonic_increasing
    if (
        frame.index.nlevels > 1
        or (has_row_names and _starts_with_header(frame))
        or (has_row_names and (not frame.index.is_unique or (len(names) == 1 and not is_numbered)))
        or (np.sum(is_unnamed & has_values) > max(len(names) - 1, 1) and not has_skiprows)
    ):
        raise CatregError(
            f"its first line, {format_list(names)}, has fewer names than the rows have fields. "
            f"{SKIPROWS_HINT} If it is the header, pass header=0."
        )


def _starts_with_header(frame: pd.DataFrame) -> bool:
    """Return True if the first row is all text, above at least one column of numbers."""
    if len(frame) < 3 or any(dtype.kind != "O" for dtype in frame.dtypes):
        return False
    head = frame.head(SAMPLE_LINE_COUNT)
    is_number = head.apply(pd.to_numeric, errors="coerce").notna()
    is_numeric_column = is_number.any() & (is_number | head.isna()).iloc[1:].all()
    return bool(not is_number.iloc[0].any() and is_numeric_column.any())
