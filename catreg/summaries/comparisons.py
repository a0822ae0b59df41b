"""The table in which R's `multinom` and `polr` compare fits."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from catreg.core.model import FittedModel
from catreg.errors import CatregError
from catreg.formatting.objects import format_frame
from catreg.formatting.reports import Table
from catreg.formula.deparse import deparse_expression
from catreg.inference.distributions import compute_chi_squared_p


def require_ratio_test(test: str | None) -> None:
    if test not in ("Chisq", "LRT", "none"):
        raise CatregError(f'These models are compared by test="Chisq" or "none", not {test!r}.')


def build_deviance_table(
    fits: Sequence[FittedModel], test: str | None, heading: Sequence[str]
) -> Table:
    require_ratio_test(test)
    fits = sorted(fits, key=lambda fit: fit.rank)
    deviance = np.array([fit.statistics.deviance for fit in fits])
    df = np.diff([fit.rank for fit in fits], prepend=np.nan)
    statistic = -np.diff(deviance, prepend=np.nan)
    columns = {
        "Model": [deparse_expression(fit.formula.right) for fit in fits],
        "Resid. df": [fit.statistics.df_residual for fit in fits],
        "Resid. Dev": deviance,
        "Test": ["", *(f"{i} vs {i + 1}" for i in range(1, len(fits)))],
        "Df": df,
        "LR stat.": statistic,
        "Pr(Chi)": compute_chi_squared_p(statistic, df),
    }
    frame = pd.DataFrame(columns, range(1, len(fits) + 1))
    return Table(frame.iloc[:, :-1] if test == "none" else frame, heading, _format_deviance_table)


def _format_deviance_table(frame: pd.DataFrame, digits: int | None) -> list[str]:
    table = frame.rename(columns={"Df": "   Df"})
    if "Pr(Chi)" in table:
        # R prints one minus the lower tail, which is zero for the smallest p-values.
        table["Pr(Chi)"] = 1 - (1 - table["Pr(Chi)"])
    return format_frame(table, digits, missing="")
