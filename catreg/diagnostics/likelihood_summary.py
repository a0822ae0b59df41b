"""`LRstats`: information criteria and deviance tests of several fits in one table."""

import math
from numbers import Real

import numpy as np
import pandas as pd

from catreg.arguments import require_count
from catreg.core.model import FittedModel
from catreg.core.requirements import require_fit
from catreg.errors import CatregError, match_argument
from catreg.formatting.reports import Table
from catreg.inference.comparability import find_model_names, require_same_cases
from catreg.inference.criteria import AIC, BIC, logLik
from catreg.inference.distributions import compute_chi_squared_p


def LRstats(
    object: FittedModel,
    *others: FittedModel,
    saturated: float | None = None,
    sortby: str | int | None = None,
    label: str = "name",
) -> Table:
    """Tabulate AIC, BIC and the deviance test of each fit, like R's ``vcdExtra::LRstats``.

    The p-value is valid for grouped data with large expected counts, and not for individual cases.

    Parameters
    ----------
    object, *others
        Fits to the same cases.
    saturated
        The log-likelihood of the saturated model; by default, the statistic is the deviance.
    sortby
        The column, by name or by index from 1, that sorts the rows in decreasing order.
    label
        Whether the row labels are each fit's "name" or its "formula".

    Returns
    -------
    Table
        With the columns ``AIC``, ``BIC``, ``LR Chisq``, ``Df`` and ``Pr(>Chisq)``.

    Examples
    --------
    >>> food = glm("cbind(disease, nondisease) ~ food", binomial, data("babyfood"))
    >>> LRstats(food)
    Likelihood summary table:
            AIC    BIC LR Chisq Df Pr(>Chisq)
    food 43.217 42.592    5.699  3     0.1272
    """
    fits = [require_fit(fit, "LRstats") for fit in (object, *others)]
    require_same_cases(fits, "LRstats")
    if fits[0].training is not None:
        fits[0].training_data.require_modelled_mean()
    if not all(fit.statistics.has_likelihood for fit in fits):
        raise CatregError('LRstats() needs a likelihood. For a quasi family, use anova(test="F").')
    if saturated is None:
        statistics = np.array([fit.statistics.deviance for fit in fits])
    elif isinstance(saturated, Real) and math.isfinite(saturated):
        statistics = np.array([2 * (saturated - logLik(fit)) for fit in fits])
    else:
        raise CatregError(f"saturated={saturated!r} must be a finite log-likelihood.")
    df = np.array([fit.statistics.df_residual for fit in fits])
    columns = {
        "AIC": [AIC(fit) for fit in fits],
        "BIC": [BIC(fit) for fit in fits],
        "LR Chisq": statistics,
        "Df": df,
        "Pr(>Chisq)": compute_chi_squared_p(statistics, df),
    }
    uses_names = match_argument("label", label, ("name", "formula")) == "name"
    labels = find_model_names(fits) if uses_names else [str(fit.formula) for fit in fits]
    table = pd.DataFrame(columns, labels)
    if sortby is not None:
        if not isinstance(sortby, str):
            sortby = list(columns)[require_count("sortby", sortby, 1, len(columns)) - 1]
        column = match_argument("sortby", sortby, list(columns))
        table = table.sort_values(column, ascending=False, kind="stable")
    return Table(table, ["Likelihood summary table:"])
