"""Value labels and declared missing values, and the Stata and SPSS readers."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
lazy import pyreadstat

from catreg.errors import emit_warning, format_list

VALUE_LABELS = "value_labels"


@dataclass(frozen=True)
class Codebook:
    """The metadata of one column. A single missing value is a range with equal bounds."""

    labels: Mapping[Any, str]
    missing_ranges: Sequence[tuple[Any, Any]] = ()

    def is_missing(self, code: Any) -> bool:
        return pd.isna(code) or any(low <= code <= high for low, high in self.missing_ranges)


class ValueLabels(dict[str, dict[Any, str]]):
    """The level of each code, by column name."""

    def __deepcopy__(self, memo: object) -> ValueLabels:
        # pandas deep-copies attrs on every column access, and a survey has thousands of labels.
        return ValueLabels(self)

    def __reduce__(self) -> tuple[Any, ...]:
        # A pickled frame must load without catreg.
        return dict, (dict(self),)


def read_stata(path: Path, apply_value_formats: bool = True, **options: Any) -> pd.DataFrame:
    frame, metadata = pyreadstat.read_dta(path, **options)
    codebooks = {}
    for name, labels in metadata.variable_value_labels.items():
        # The extended missing values .a to .z have string codes, and are levels only on request.
        is_tag_kept = options.get("user_missing", False)
        codebooks[name] = Codebook(
            {code: text for code, text in labels.items() if is_tag_kept or type(code) is not str}
        )
    return apply_codebooks(_normalize_dtypes(frame), codebooks, apply_value_formats)


def read_spss(
    path: Path, apply_value_formats: bool = True, user_missing: bool = False, **options: Any
) -> pd.DataFrame:
    # pyreadstat reports the declared ranges only under user_missing=True.
    frame, metadata = pyreadstat.read_sav(path, user_missing=True, **options)
    labels = metadata.variable_value_labels
    ranges: Mapping[str, Any] = {} if user_missing else metadata.missing_ranges
    codebooks = {
        name: Codebook(labels.get(name, {}), [(x["lo"], x["hi"]) for x in ranges.get(name, ())])
        for name in metadata.column_names
        if name in labels or name in ranges
    }
    return apply_codebooks(_normalize_dtypes(frame), codebooks, apply_value_formats)


def apply_codebooks(
    frame: pd.DataFrame, codebooks: Mapping[str, Codebook], as_factors: bool = True
) -> pd.DataFrame:
    """Mask the declared missing values, and convert each fully labelled column to a factor."""
    value_labels, partly_labelled_names = ValueLabels(), []
    for name, codebook in codebooks.items():
        if name not in frame:
            continue
        column = frame[name]
        # The codes of a date or a duration are not comparable with its converted values.
        if column.dtype.kind in "mM" or pd.api.types.infer_dtype(column) in ("date", "time"):
            continue
        codes = set(column.dropna().unique())
        if codebook.missing_ranges and (missing_codes := set(filter(codebook.is_missing, codes))):
            frame[name] = column = column.mask(column.isin(missing_codes))
            codes -= missing_codes
        if not (levels := _build_levels(codebook)):
            continue
        value_labels[name] = levels
        if as_factors and codes <= levels.keys():
            frame[name] = pd.Categorical(column.map(levels), list(levels.values()))
        elif as_factors and codes & levels.keys():
            partly_labelled_names.append(name)
    if value_labels:
        frame.attrs[VALUE_LABELS] = value_labels
    if partly_labelled_names:
        emit_warning(
            f"Only some values of {format_list(partly_labelled_names)} have labels, so they keep "
            "their codes; attrs['value_labels'] has the labels. Recode any that denote a missing "
            "value."
        )
    return frame


def _build_levels(codebook: Codebook) -> dict[Any, str]:
    """Map each valid code, in ascending order, to a distinct level."""
    labels = {
        int(code) if isinstance(code, float) and code.is_integer() else code: label
        for code, label in codebook.labels.items()
        if not codebook.is_missing(code)
    }
    codes = sorted(labels, key=lambda code: (isinstance(code, str), code))
    levels = {code: labels[code] if labels[code].strip() else str(code) for code in codes}
    # A suffixed level can itself equal another label.
    while len(counts := Counter(levels.values())) < len(levels):
        levels = {
            code: f"{level} ({code})" if counts[level] > 1 else level
            for code, level in levels.items()
        }
    return levels


def _normalize_dtypes(frame: Any) -> pd.DataFrame:
    # These formats represent a missing string as the empty string.
    normalized: pd.DataFrame = frame.replace({x: {"": None} for x in frame.select_dtypes("str")})
    for name in normalized.columns[normalized.dtypes == np.dtype(object)]:
        normalized[name] = normalized[name].infer_objects()
    return normalized
