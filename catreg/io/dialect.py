"""Select the delimiter of a text file, and split whitespace-separated lines as R does.

No library call serves here: ``csv.Sniffer`` and DuckDB's sniffer both fail on aligned columns and
on a header that omits the row names, and DuckDB skips irregular lines without an error.
"""

import csv
import re
from collections.abc import Container, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from catreg.errors import CatregError

DELIMITERS = "\t;,|"
WHITESPACE = ""  # as in R's sep = ""
UNIT_SEPARATOR = "\x1f"
SAMPLE_LINE_COUNT = 100
NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
QUOTED = r""""(?:\\"(?!\s|$)|\\"(?=.*")|""|[^"])*"|'[^']*'(?!\S)"""
SKIPROWS_HINT = "If a title precedes the header, pass the number of lines to skip as skiprows=."


def read_sample(path: Path, options: dict[str, Any]) -> list[str]:
    """Return the first non-blank lines, starting at the header."""
    comment = options.get("comment") or "\n"
    lines = (line.partition(comment)[0] for _, line in _read_lines(path, options))
    start = _get_header_index(options)
    return list(islice(filter(str.strip, lines), start, start + SAMPLE_LINE_COUNT))


def detect_delimiter(sample: list[str], is_table_file: bool) -> str:
    """``is_table_file`` is true for the extensions that ``read.table`` is used with."""
    lines = [x for x in sample if not (is_table_file and x.lstrip().startswith("#"))]
    if not lines:
        return ","
    # Unlike the rows, the header contains no decimal commas.
    header = re.sub(r'"[^"]*"', "", lines[0]).strip(" \r\n")
    delimiter = max(DELIMITERS, key=header.count)
    if delimiter in header and (delimiter != "\t" or not is_table_file):
        return delimiter
    names, *rows = (split_fields(line, "#") for line in lines)
    extra_counts = {len(row) - len(names) for row in rows}
    is_rectangular = extra_counts in ({0}, {1})
    if delimiter in header:
        return WHITESPACE if is_rectangular and not _is_tab_delimited(sample) else delimiter
    if len(names) <= 1:
        has_row_names = extra_counts == {1} and all(row[0].startswith('"') for row in rows)
        return WHITESPACE if has_row_names else delimiter
    has_numbers = any(NUMBER.fullmatch(field) for row in rows for field in row)
    return WHITESPACE if is_table_file or (is_rectangular and has_numbers) else delimiter


def _is_tab_delimited(sample: list[str]) -> bool:
    """Return False if the tabs only align columns that spaces also separate."""
    names, *rows = csv.reader(sample, delimiter="\t")
    has_merged_numbers = any(
        len(parts := field.split()) > 1 and all(map(NUMBER.fullmatch, parts))
        for row in rows
        for field in row
    )
    has_row_names = (
        all(len(row) == len(names) + 1 for row in rows)
        and len(split_fields(sample[0], None)) == len(names)
        and all(any(map(str.strip, column)) for column in zip(*rows, strict=True))
    )
    return (
        (has_row_names or all(len(row) == len(names) for row in rows))
        and all(name.strip() for name in names[1:])
        and not has_merged_numbers
    )


def split_fields(line: str, comment: str | None) -> list[str]:
    """Split at runs of whitespace. Quoted fields keep their quotes."""
    if '"' not in line and "'" not in line and "\xa0" not in line:
        return (line.partition(comment)[0] if comment else line).split()
    marker = re.escape(comment or "\n")
    fields = re.findall(rf"{QUOTED}|{marker}.*|(?:[^\s{marker}]|\xa0)+", line.rstrip("\n"))
    return fields[:-1] if comment and fields and fields[-1].startswith(comment) else fields


def convert_whitespace_table(path: Path, options: dict[str, Any]) -> tuple[bytes, dict[str, Any]]:
    """Return the file with a one-character delimiter, and the options that read the result.

    pandas' own whitespace mode pads a short line, which moves values into the wrong columns.
    """
    comment = options.get("comment", "#")
    records = {
        number: fields
        for number, line in _read_lines(path, options)
        if (fields := split_fields(line, comment))
    }
    rows = list(records.values())
    if not options.keys() & {"skipfooter", "on_bad_lines"}:
        numbers = list(records)[_get_header_index(options) :]
        numbers = numbers[: options["nrows"] + 1] if options.get("nrows") else numbers
        validate_field_counts([len(records[number]) for number in numbers], numbers, "line")
    overrides: dict[str, Any] = {"sep": UNIT_SEPARATOR, "comment": None, "encoding": "utf-8"}
    if "skiprows" in options:
        overrides["skiprows"] = 0
    if not options.keys() & {"header", "names"} and _is_headerless(rows[:SAMPLE_LINE_COUNT]):
        overrides["names"] = [f"V{index + 1}" for index in range(len(rows[0]))]
    text = "\n".join(UNIT_SEPARATOR.join(map(_convert_quotes, fields)) for fields in rows)
    return text.encode(), options | overrides


def validate_field_counts(counts: Sequence[int], numbers: Sequence[int], unit: str) -> None:
    """Each row must have the header's field count, or else each must have one more: its name."""
    if len(counts) < 2:
        return
    has_row_names = counts[1:].count(counts[0] + 1) > (len(counts) - 1) / 2
    for line_number, field_count in zip(numbers[1:], counts[1:], strict=True):
        if field_count != counts[0] + has_row_names:
            raise CatregError(
                f"{unit} {line_number} has {field_count} fields, but the header has {counts[0]}. "
                "Write NA for a missing value, quote values that contain the separator, or pass "
                f"sep=. {SKIPROWS_HINT}"
            )


def _is_headerless(rows: list[list[str]]) -> bool:
    """Return True if the first row has numbers, and its other fields recur in their columns."""
    if not rows or any(len(row) != len(rows[0]) for row in rows):
        return False
    columns = list(zip(*rows, strict=True))
    text_columns = [x for x in columns if not NUMBER.fullmatch(x[0]) and x[0] != "NA"]
    return len(text_columns) < len(columns) and all(x[0] in x[1:] for x in text_columns)


def _convert_quotes(field: str) -> str:
    """Convert R's single quotes and backslash escapes to CSV quoting."""
    if field[0] == '"':
        return '"' + field[1:-1].replace('\\"', '""') + '"' if '\\"' in field[:-1] else field
    if field[0] == "'" == field[-1] and len(field) > 1:
        return '"' + field[1:-1].replace('"', '""') + '"'
    return field


def _read_lines(path: Path, options: dict[str, Any]) -> Iterator[tuple[int, str]]:
    """Yield the lines that ``skiprows`` does not exclude, with their line numbers."""
    skipped = options.get("skiprows")
    if not (callable(skipped) or isinstance(skipped, Container)):
        skipped = range(skipped or 0)
    is_skipped = skipped if callable(skipped) else skipped.__contains__
    with path.open(encoding=options["encoding"], errors=options.get("encoding_errors")) as file:
        yield from ((index + 1, line) for index, line in enumerate(file) if not is_skipped(index))


def _get_header_index(options: dict[str, Any]) -> int:
    return header if isinstance(header := options.get("header"), int) else 0
