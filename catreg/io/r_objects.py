"""Convert R data frames to pandas. Other objects and unused attributes are never converted."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
lazy from rdata.conversion import convert_char

from catreg.arrays import Array
from catreg.errors import CatregError, format_list, match_argument
from catreg.formula.functions.dates import SECONDS_PER_UNIT
from catreg.io.labelled import Codebook, apply_codebooks
lazy from catreg.io.r_parser import parse_r_file

type Node = Any  # an rdata.parser.RObject; rdata is an optional dependency

LABELLED_CLASSES = {"haven_labelled", "labelled", "labelled_spss"}
INTEGER64_NA = np.iinfo(np.int64).min


def read_rds(path: Path, **options: Any) -> pd.DataFrame:
    parsed = parse_r_file(path, is_workspace=False)
    options.setdefault("default_encoding", parsed.extra.encoding)
    converter = FrameConverter(**options)
    if "data.frame" not in converter.get_classes(parsed.object):
        raise CatregError("its R object is not a data frame. Save as.data.frame() of it.")
    return converter.convert_frame(parsed.object)


def read_workspace(path: Path, name: str | None = None, **options: Any) -> pd.DataFrame:
    try:
        parsed = parse_r_file(path, is_workspace=True)
    except (NotImplementedError, KeyError, RecursionError) as error:
        raise CatregError(
            f"it contains an R object that cannot be parsed ({error}). "
            "Save the data frame alone, with saveRDS()."
        ) from error
    options.setdefault("default_encoding", parsed.extra.encoding)
    converter = FrameConverter(**options)
    frames = {
        key: node
        for key, node in converter.convert_pairlist(parsed.object).items()
        if "data.frame" in converter.get_classes(node)
    }
    if not frames:
        raise CatregError("it contains no data frame.")
    if name is None and len(frames) > 1:
        raise CatregError(
            f"it contains the data frames {format_list(frames)}. Choose one with name=."
        )
    return converter.convert_frame(
        frames[match_argument("name", name or next(iter(frames)), frames)]
    )


@dataclass
class FrameConverter:
    """Converts one data frame, and collects the metadata of its columns."""

    default_encoding: str | None
    force_default_encoding: bool = False
    codebooks: dict[str, Codebook] = field(default_factory=dict, init=False)
    contrasts: dict[str, Any] = field(default_factory=dict, init=False)

    def convert_frame(self, node: Node) -> pd.DataFrame:
        row_names = self.get_attribute(node, "row.names")
        # R stores automatic row names as c(NA, -row_count).
        if len(row_names) == 2 and row_names[0] is None:
            index: pd.Index = pd.RangeIndex(1, abs(row_names[1]) + 1)
        else:
            index = pd.Index(row_names)
        columns = list(self._flatten_frame(node, prefix=""))
        frame = pd.DataFrame(dict(enumerate(values for _, values in columns)), index=index)
        frame.columns = pd.Index([name for name, _ in columns])
        frame = apply_codebooks(frame, self.codebooks)
        if self.contrasts:
            frame.attrs["contrasts"] = self.contrasts
        return frame

    def convert_pairlist(self, node: Node) -> dict[str, Node]:
        items = {}
        while node is not None and node.info.type.name == "LIST":
            symbol = node.tag.referenced_object or node.tag
            items[self._decode_string(symbol.value)], node = node.value
        return items

    def get_classes(self, node: Node) -> set[str]:
        return set(self.get_attribute(node, "class"))

    def get_attribute(self, node: Node, name: str) -> list[Any]:
        """Return the elements of an attribute, or an empty list if it is absent."""
        return self._convert_to_list(self.convert_pairlist(node.attributes).get(name))

    def _convert_to_list(self, node: Node) -> list[Any]:
        if node is not None and isinstance(node.value, np.ndarray):
            return list(node.value.tolist())
        match node and node.info.type.name:
            case "STR":
                return [self._decode_string(element) for element in node.value]
            case "VEC":
                return [self._convert_to_list(element) for element in node.value]
        return []

    def _decode_string(self, node: Node) -> Any:
        return convert_char(
            node,
            default_encoding=self.default_encoding or "utf-8",
            force_default_encoding=self.force_default_encoding,
        )

    def _flatten_frame(self, node: Node, prefix: str) -> Iterator[tuple[str, Any]]:
        """Yield one-dimensional columns. Nested ones are named as by R's ``write.csv``."""
        names = self.get_attribute(node, "names")
        for name, column in zip(names, node.value, strict=True):
            classes = self.get_classes(column)
            if "data.frame" not in classes:
                yield from self._flatten_column(column, f"{prefix}{name}")
                continue
            # dfidx moves the index variables into a nested frame; they regain their own names.
            is_index = "idx" in classes and set(names).isdisjoint(
                self.get_attribute(column, "names")
            )
            yield from self._flatten_frame(column, prefix if is_index else f"{prefix}{name}.")

    def _flatten_column(self, node: Node, name: str) -> Iterator[tuple[str, Any]]:
        values = self._convert_vector(node, name)
        row_count, *other_sizes = self.get_attribute(node, "dim") or [len(values)]
        if (column_count := int(np.prod(other_sizes))) == 1:
            yield name, values
            return
        dimnames = self.get_attribute(node, "dimnames")
        suffixes = dimnames[1] if len(dimnames) == 2 and dimnames[1] else [""] * column_count
        for index, suffix in enumerate(suffixes):
            start = index * row_count
            yield f"{name}.{suffix or index + 1}", values[start : start + row_count]

    def _convert_vector(self, node: Node, name: str) -> Any:
        classes = self.get_classes(node)
        if "factor" in classes:
            return self._convert_factor(node, name, is_ordered="ordered" in classes)
        if "integer64" in classes:
            integers = node.value.view(np.int64)
            return pd.arrays.IntegerArray(integers, integers == INTEGER64_NA)
        if classes & {"Date", "POSIXct", "POSIXlt", "difftime"}:
            return self._convert_times(node, classes)
        if classes & LABELLED_CLASSES:
            self.codebooks[name] = self._build_codebook(node)
        match node.info.type.name:
            case "REAL":
                return _convert_to_floats(node.value)
            case "INT":
                integers = np.ma.getdata(node.value)
                return pd.arrays.IntegerArray(integers, np.ma.getmaskarray(node.value))
            case "LGL":
                logicals = np.ma.getdata(node.value)
                return pd.arrays.BooleanArray(logicals, np.ma.getmaskarray(node.value))
            case "STR":
                return pd.array(self._convert_to_list(node), dtype="str")
            case "VEC":
                return np.fromiter(self._convert_to_list(node), object)
        return node.value

    def _convert_factor(self, node: Node, name: str, is_ordered: bool) -> Any:
        levels = self.get_attribute(node, "levels")
        # addNA makes NA a level, which R's coefficient names spell "NA".
        na_level = "<NA>" if "NA" in levels else "NA"
        levels = [na_level if level is None else level for level in levels]
        stored = self.convert_pairlist(node.attributes).get("contrasts")
        if stored is not None and stored.info.type.name == "STR":
            self.contrasts[name] = self._convert_to_list(stored)[0]
        elif stored is not None and isinstance(stored.value, np.ndarray):
            # Plain dicts, because pd.concat compares attrs and to_parquet writes them as JSON.
            self.contrasts[name] = {
                key: dict(zip(levels, map(float, values), strict=True))
                for key, values in self._flatten_contrasts(stored, len(levels))
            }
        codes = np.ma.filled(node.value, 0) - 1
        return pd.Categorical.from_codes(codes, pd.Index(levels), ordered=is_ordered)

    def _flatten_contrasts(self, node: Node, level_count: int) -> Iterator[tuple[str, Any]]:
        columns = node.value.reshape(-1, level_count)
        names = (self.get_attribute(node, "dimnames") or [[]])[-1]
        return zip(names or map(str, range(1, len(columns) + 1)), columns, strict=True)

    def _convert_times(self, node: Node, classes: set[str]) -> Any:
        zone = next(iter(self.get_attribute(node, "tzone")), "") or "UTC"
        if "POSIXlt" in classes:
            second, minute, hour, day, month, year = (
                _convert_to_floats(component.value) for component in node.value[:6]
            )
            dates = pd.DataFrame({"year": year + 1900, "month": month + 1, "day": day})
            times = pd.to_timedelta(3600 * hour + 60 * minute + second, "s")
            return (pd.to_datetime(dates) + times).array
        values = _convert_to_floats(node.value)
        values[np.isinf(values)] = np.nan
        if "difftime" in classes:
            unit_seconds = SECONDS_PER_UNIT[self.get_attribute(node, "units")[0]]
            return pd.to_timedelta(values * unit_seconds, "s").array
        if "Date" in classes:
            return pd.to_datetime(values, unit="D").array
        return pd.to_datetime(values, unit="s", utc=True).tz_convert(zone).array

    def _build_codebook(self, node: Node) -> Codebook:
        ranges = [(code, code) for code in self.get_attribute(node, "na_values")]
        if bounds := self.get_attribute(node, "na_range"):
            ranges.append((bounds[0], bounds[1]))
        if (codes := self.convert_pairlist(node.attributes).get("labels")) is None:
            return Codebook({}, ranges)
        labels = zip(self._convert_to_list(codes), self.get_attribute(codes, "names"), strict=False)
        return Codebook({code: label or "" for code, label in labels}, ranges)


def _convert_to_floats(values: Any) -> Array:
    floats = np.ma.filled(np.ma.asarray(values, float), np.nan)
    # R's NA is a signalling NaN, for which numpy's arithmetic warns.
    return np.where(np.isnan(floats), np.nan, floats)
