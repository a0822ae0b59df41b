"""The contrasts that an R file stored on a factor, which ``read_data`` keeps in ``attrs``."""

import pandas as pd

from catreg.errors import emit_warning
from catreg.formula.functions.contrasts import Coding
from catreg.formula.inputs.columns import format_level
from catreg.formula.syntax import Apply, Expression, Name


def get_stored_contrasts(
    data: pd.DataFrame, variable: Expression, levels: tuple[str, ...]
) -> str | Coding | None:
    """As in R, they apply to the column itself, and only while its levels are unchanged."""
    match variable:
        case Apply(Name("I" | "as.factor"), ((_, inner),), "("):
            return get_stored_contrasts(data, inner, levels)
        case Name(name) if name in data.attrs.get("contrasts", {}) and name in data:
            stored, dtype = data.attrs["contrasts"][name], data[name].dtype
        case _:
            return None
    if not isinstance(dtype, pd.CategoricalDtype):
        return None
    categories = tuple(map(format_level, dtype.categories))
    contrasts: str | Coding = stored
    if not isinstance(stored, str):
        matrix = pd.DataFrame(stored)
        if tuple(map(format_level, matrix.index)) != categories:
            return None
        contrasts = Coding(tuple(map(str, matrix.columns)), matrix=matrix.to_numpy(float).T)
    if levels != categories:
        emit_warning(
            f"The contrasts stored on {name} are dropped, as in R, because the rows used lack "
            "some of its levels. Set others with contrasts=."
        )
        return None
    return contrasts
