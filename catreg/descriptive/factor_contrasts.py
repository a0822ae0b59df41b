"""``contrasts``: the coding that a design gives to a factor."""

import pandas as pd

from catreg.arguments import require_defaults, require_flag
from catreg.data.functions.factors import ColumnLike
from catreg.data.stored_contrasts import get_stored_contrasts
from catreg.errors import CatregError
from catreg.formula.functions.contrasts import MAX_DENSE_LEVELS, make_coding, make_indicator_coding
from catreg.formula.inputs.columns import as_value
from catreg.formula.syntax import Name
from catreg.formula.values import Factor
from catreg.settings import get_option


def contrasts(
    x: pd.Series | ColumnLike, contrasts: bool = True, sparse: bool = False
) -> pd.DataFrame:
    """Return the contrast matrix of a factor, like R's ``contrasts``.

    Parameters
    ----------
    x
        A categorical, string or Boolean vector. Contrasts that ``read_data`` found on it apply;
        otherwise those of ``options(contrasts=)`` do.
    contrasts
        False returns an indicator for every level.
    sparse
        Only False is supported.

    Returns
    -------
    pandas.DataFrame
        A row for each level, and a column for each column of the design.

    Examples
    --------
    >>> contrasts(data("wine")["temp"])
          warm
    cold   0.0
    warm   1.0
    """
    require_flag("contrasts", contrasts)
    require_defaults({"sparse": sparse}, sparse=False)
    value = as_value(x) if pd.api.types.is_list_like(x) else None
    if not isinstance(value, Factor):
        raise CatregError("contrasts() applies only to a factor. Convert x with factor(x).")
    levels = value.levels
    if not 1 + contrasts <= len(levels) <= MAX_DENSE_LEVELS:
        raise CatregError(
            f"contrasts() takes a factor with 2 to {MAX_DENSE_LEVELS} levels, not {len(levels)}."
        )
    scheme = None
    if isinstance(x, pd.Series) and isinstance(x.name, str):
        frame = x.to_frame()
        frame.attrs = x.attrs
        scheme = get_stored_contrasts(frame, Name(x.name), levels)
    scheme = scheme or get_option("contrasts")[value.kind == "ordered"]
    coding = make_coding(scheme, levels) if contrasts else make_indicator_coding(levels)
    matrix = coding.build_level_matrix(len(levels)).T
    return pd.DataFrame(matrix, list(levels), list(coding.names), copy=True)
