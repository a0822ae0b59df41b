"""`dropterm` and `addterm`: the tables of `drop1` and `add1` in the layout of MASS."""

from dataclasses import replace

import pandas as pd

from catreg.arguments import require_flag
from catreg.core.model import FittedModel
from catreg.core.requirements import require_fit
from catreg.formatting.reports import Table, format_labels
from catreg.formatting.statistics import format_coefficient_table
from catreg.inference.selection.single_terms import tabulate_additions, tabulate_deletions
from catreg.inference.term_sets import ScopeArgument

MASS_HEADERS = {"Pr(>Chi)": "Pr(Chi)", "Pr(>F)": "Pr(F)"}


def dropterm(
    object: FittedModel,
    scope: ScopeArgument | None = None,
    scale: float = 0,
    test: str = "none",
    k: float = 2,
    sorted: bool = False,
    trace: bool = False,
) -> Table:
    """Drop one term at a time, like R's `MASS::dropterm`. Refits use the same rows.

    Parameters
    ----------
    object
        A fitted model.
    scope, scale, test, k, trace
        As in `drop1`.
    sorted
        Whether to sort the rows by AIC. A quasi-likelihood has none, and keeps their order.

    Returns
    -------
    Table
        A row for `object`, and a row for each term.

    Examples
    --------
    >>> fit = clm("rating ~ temp + contact", data("wine"))
    >>> dropterm(fit, sorted=True)["AIC"].round(1).to_dict()
    {'<none>': 185.0, 'contact': 194.0, 'temp': 209.9}
    """
    require_flag("sorted", sorted)
    return _convert_table(
        tabulate_deletions(require_fit(object, "dropterm"), scope, scale, test, k), sorted
    )


def addterm(
    object: FittedModel,
    scope: ScopeArgument | None = None,
    scale: float = 0,
    test: str = "none",
    k: float = 2,
    sorted: bool = False,
    trace: bool = False,
) -> Table:
    """Add one term at a time, like R's `MASS::addterm`.

    Parameters
    ----------
    object
        A fitted model.
    scope, scale, test, k, trace
        As in `add1`.
    sorted
        Whether to sort the rows by AIC. A quasi-likelihood has none, and keeps their order.

    Returns
    -------
    Table
        A row for `object`, and a row for each term.

    Examples
    --------
    >>> addterm(clm("rating ~ temp", data("wine")), "~ . + contact")["AIC"].round(1).to_dict()
    {'<none>': 194.0, 'contact': 185.0}
    """
    require_flag("sorted", sorted)
    fit = require_fit(object, "addterm")
    return _convert_table(
        tabulate_additions(fit, scope, scale, test, k, estimates_auxiliary=True), sorted
    )


def _convert_table(table: Table, is_sorted: bool) -> Table:
    frame = table.frame.rename(columns=MASS_HEADERS)
    if "RSS" in frame:
        frame = frame.rename(columns={"F value": "F Value"})
        table = replace(table, formatter=_format_sums_of_squares)
    if is_sorted and (criteria := [name for name in ("AIC", "Cp") if name in frame]):
        frame = frame.sort_values(criteria, kind="stable")
    return replace(table, frame=frame)


def _format_sums_of_squares(frame: pd.DataFrame, digits: int | None) -> list[str]:
    """For `lm`, R rounds the F statistics as it does the sums of squares."""
    rows, headers = format_labels(frame.index), format_labels(frame.columns)
    zapped = [j for j, header in enumerate(headers) if not header.startswith(("Df", "Pr("))]
    return format_coefficient_table(
        rows,
        headers,
        frame.to_numpy(float),
        digits,
        estimates=(),
        statistics=(),
        zapped=zapped,
        missing="",
    )
