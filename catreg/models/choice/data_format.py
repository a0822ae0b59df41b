"""The arguments of `mlogit` that describe its data, and the conversion to long format."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from catreg.data.choice.reshape import build_long_rows
from catreg.data.choice.response import decode_chosen_rows
from catreg.data.choice.sets import PANEL_ATTRIBUTE, ChoiceIndex, parse_index_columns
from catreg.errors import CatregError
from catreg.formula.inputs.columns import as_value
from catreg.formula.values import as_factor

type IndexColumns = str | Sequence[str | Sequence[str | None] | None]
"""R's `idx`: the case, or the pair of case and respondent; then the alternative."""


@dataclass(frozen=True, eq=False, kw_only=True)
class ChoiceDataFormat:
    index_columns: IndexColumns | None
    is_wide: bool
    varying_columns: tuple[str, ...] | None
    separator: str
    alternative_levels: Sequence[str] | None
    default_names: tuple[str, str]
    """Of the case and alternative columns, where reshaping has to create them."""

    def convert_to_long(
        self, data: pd.DataFrame, choice_column: str | None
    ) -> tuple[pd.DataFrame, ChoiceIndex]:
        """Rows keep the order of `data`, so that vector arguments stay aligned with them."""
        columns, is_wide = self.index_columns, self.is_wide
        if data.index.nlevels > 1 and not is_wide:
            if columns is not None:
                # idx may name levels of the index, as in the result of dfidx().
                names = [x for x in data.index.names if isinstance(x, str) and x not in data]
                data = data.assign(**{name: data.index.get_level_values(name) for name in names})
            case, alternative, panel = parse_index_columns(columns, data)
            if case is None and alternative is None and self.alternative_levels is None:
                first, second, *_ = data.index.names
                panel = panel or data.attrs.get(PANEL_ATTRIBUTE)
                index = ChoiceIndex(str(first or "id1"), str(second or "id2"), panel)
                return index.add_index_columns(data), index
        if columns is None and not is_wide:
            raise CatregError(
                'mlogit() needs the case and the alternative of each row. Pass idx=["case", '
                '"alternative"] for long data, or reshape wide data with dfidx() or mlogit_data().'
            )
        case, alternative, panel = parse_index_columns(columns, data)
        if case and alternative and not is_wide:
            return data, ChoiceIndex(case, alternative, panel)
        data, (case_keys, alternative_keys) = build_long_rows(
            data,
            case,
            alternative,
            is_wide,
            choice_column,
            self.varying_columns,
            self.separator,
            self.alternative_levels,
        )
        case, alternative = case or self.default_names[0], alternative or self.default_names[1]
        data = data.assign(**{case: case_keys, alternative: alternative_keys})
        if is_wide:
            keys = case_keys, alternative_keys
            data.index = pd.MultiIndex.from_arrays(keys, names=[case, alternative])
        if is_wide and choice_column is not None:
            data[choice_column] = decode_chosen_rows(
                as_value(data[choice_column]),
                as_factor(as_value(alternative_keys)),
                pd.factorize(case_keys)[0],
                choice_column,
                keep_missing=True,
            )
        return data, ChoiceIndex(case, alternative, panel)
