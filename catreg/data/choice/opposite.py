"""``opposite=``: columns that enter a choice model with their sign reversed.

A fit stores such columns with their original sign and negates them inside its expressions. New
data, slopes and effects therefore all use the original sign, and negation happens exactly once.
"""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from catreg.errors import CatregError, format_suggestion
from catreg.formula.syntax import (
    Apply,
    Chain,
    Expression,
    Name,
    Parenthesized,
    Prefix,
    substitute_name,
)

NEGATED_ATTRIBUTE = "opposite"
"""The key in a frame's ``attrs`` that lists the columns which ``dfidx`` has negated."""
SIGN_PRESERVING_FUNCTIONS = (Name("I"), Name("scale"), Name("as.numeric"))


def get_negated_columns(data: pd.DataFrame) -> tuple[str, ...]:
    return tuple(name for name in data.attrs.get(NEGATED_ATTRIBUTE, ()) if name in data.columns)


def parse_opposite(opposite: Any, data: pd.DataFrame) -> tuple[str, ...]:
    """Return the validated column names in `opposite`."""
    if opposite is None:
        return ()
    names = tuple(dict.fromkeys(opposite if pd.api.types.is_list_like(opposite) else [opposite]))
    for name in names:
        if name not in data.columns:
            raise CatregError(
                f"opposite names {name!r}, which is not a column of data. "
                + format_suggestion(name, data.columns)
            )
        if not pd.api.types.is_numeric_dtype(data[name].infer_objects()):
            raise CatregError(
                f"opposite names {name!r}, which has dtype {data[name].dtype}. "
                "Convert it to numbers."
            )
    return names


def negate_columns(data: pd.DataFrame, names: Iterable[str], marked: Sequence[str]) -> pd.DataFrame:
    """Return a copy with `names` negated and with `marked` recorded in its ``attrs``."""
    data = data.copy(deep=False)
    for name in names:
        column = data[name]
        # Unsigned integers wrap around under negation, and booleans are inverted.
        data[name] = 0 - (column.astype(float) if column.dtype.kind in "ub" else column)
    data.attrs[NEGATED_ATTRIBUTE] = tuple(marked)
    return data


def mark_original_signs(data: pd.DataFrame) -> None:
    """Record, in place, that no column of `data` is negated."""
    data.attrs[NEGATED_ATTRIBUTE] = ()


def restore_original_signs(
    newdata: pd.DataFrame, training_data: pd.DataFrame, negated_in_fit: Collection[str]
) -> pd.DataFrame:
    """Undo ``dfidx``'s negation of `newdata`.

    `training_data` has the original signs; `negated_in_fit` lists its columns that were negated
    when it was passed to the fitter. ``merge`` and file formats drop ``attrs``, so if only one of
    the two frames recorded a negation, a column with a single sign in both is oriented by that
    sign. Otherwise the record of `newdata` applies, and its absence is an error.
    """
    marked = get_negated_columns(newdata)
    if not marked and (NEGATED_ATTRIBUTE in newdata.attrs or not negated_in_fit):
        return newdata
    names = []
    for name in dict.fromkeys([*marked, *negated_in_fit]):
        agreement = 0
        if (
            (name in marked) != (name in negated_in_fit)
            and name in newdata
            and name in training_data
        ):
            agreement = _get_common_sign(newdata[name]) * _get_common_sign(training_data[name])
            if agreement == 0 and NEGATED_ATTRIBUTE not in newdata.attrs:
                _reject_ambiguous_sign(newdata[name], name, negated_in_fit)
        if agreement < 0 or (agreement == 0 and name in marked):
            names.append(name)
    return negate_columns(newdata, names, marked=())


def negate_names(expression: Expression, names: Iterable[str]) -> Expression:
    for name in names:
        expression = substitute_name(expression, Name(name), Parenthesized(Prefix("-", Name(name))))
    return expression


def get_leading_sign(expression: Expression) -> int:
    """Return -1 for a negative multiple such as ``I(-a / b)``; a sum has its first term's sign."""
    match expression:
        case Prefix("-", operand):
            return -get_leading_sign(operand)
        case Parenthesized(inner):
            return get_leading_sign(inner)
        case Apply(function, arguments, "(") if function in SIGN_PRESERVING_FUNCTIONS and arguments:
            return get_leading_sign(arguments[0][1])
        case Chain(first, rest) if rest[0][0] in ("*", "/"):
            return get_leading_sign(first) * int(np.prod([get_leading_sign(x) for _, x in rest]))
        case Chain(first, rest) if rest[0][0] in ("+", "-"):
            return get_leading_sign(first)
    return 1


def _reject_ambiguous_sign(column: pd.Series, name: str, negated_in_fit: Collection[str]) -> None:
    """Raise unless negation would leave `column` unchanged."""
    column = column.infer_objects()
    if pd.api.types.is_numeric_dtype(column) and (column.dropna() != 0).any():
        raise CatregError(
            f"Cannot determine whether {name!r} is already negated in newdata: the training data "
            "came from dfidx(opposite=), newdata.attrs has no record of negation, and the column "
            f'has both signs in one of the two. Set newdata.attrs["{NEGATED_ATTRIBUTE}"] = '
            f"{list(negated_in_fit)!r} if the values are negated, or [] if they are the originals."
        )


def _get_common_sign(column: pd.Series) -> int:
    """Return 1 or -1 if all nonzero values have that sign, otherwise 0."""
    column = column.infer_objects()
    if not pd.api.types.is_numeric_dtype(column):
        return 0
    return int((column > 0).any()) - int((column < 0).any())
