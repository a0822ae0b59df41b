"""The table of all deletion diagnostics, with R's criteria for an influential case."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
import scipy

from catreg.arguments import require_count
from catreg.core.model import FittedModel
from catreg.diagnostics.case_deletion import covratio, dfbetas, dffits
from catreg.diagnostics.influence import cooks_distance, hatvalues
from catreg.diagnostics.working_regression import WorkingRegression
from catreg.errors import CatregError
from catreg.formatting.abbreviations import abbreviate_labels
from catreg.formatting.layout import format_matrix
from catreg.formatting.numbers import format_numbers, resolve_summary_digits
from catreg.formatting.objects import format_frame
from catreg.formatting.reports import Report, Table, format_labels
from catreg.formula.terms import INTERCEPT


@dataclass(frozen=True, eq=False, repr=False)
class InfluenceMeasures(Report):
    """R's ``infl``: the measures in ``infmat``, and in ``is_inf`` whether each is extreme."""

    infmat: pd.DataFrame
    is_inf: pd.DataFrame
    call: str

    def to_frame(self) -> pd.DataFrame:
        return self.infmat.copy()

    def format_lines(self, digits: int | None = None) -> list[str]:
        table = self.infmat.assign(inf=np.where(self.is_inf.any(axis=1), "*", " "))
        heading = ["Influence measures of", f"\t {self.call} :", ""]
        return [*heading, *format_frame(table, resolve_summary_digits(4, digits))]

    def summary(self, digits: int = 2) -> Table:
        """Return the cases with an extreme measure, printed to `digits` decimals."""
        decimals = require_count("digits", digits, 0, 15)
        is_influential = self.is_inf.any(axis=1).to_numpy()
        heading = ["Potentially influential observations of", f"\t {self.call} :"]
        formatter = partial(_format_flagged_cases, self.is_inf[is_influential], decimals)
        return Table(self.infmat[is_influential], heading, formatter)


def influence_measures(model: FittedModel) -> InfluenceMeasures:
    """Tabulate the deletion diagnostics and flag extreme ones, like R's ``influence.measures``.

    With n cases and k coefficients, the criteria are ``|dfbetas| > 1``,
    ``|dffits| > 3 sqrt(k / (n - k))``, ``|1 - covratio| > 3 k / (n - k)``, a Cook's distance above
    the median of F(k, n - k), and a leverage above ``3 k / n``.

    Parameters
    ----------
    model
        A generalized linear model.

    Returns
    -------
    InfluenceMeasures
        With the frames ``infmat`` and ``is_inf``. Its ``summary`` lists the flagged cases.

    Examples
    --------
    >>> measures = influence_measures(glm("survived ~ age + sex", binomial, data("Donner")))
    >>> list(summary(measures).columns)
    ['dfb.1_', 'dfb.age', 'dfb.sxMl', 'dffit', 'cov.r', 'cook.d', 'hat']
    """
    regression = WorkingRegression.from_fit(model, "influence_measures()")
    n, k = int(regression.is_included.sum()), int(regression.is_estimated.sum())
    if n <= k:
        raise CatregError(
            f"influence_measures() needs more cases than coefficients, but the fit has {n} cases "
            f"and {k} coefficients. Remove terms from the model."
        )
    changes = dfbetas(model)
    names = abbreviate_labels(["1_" if x == INTERCEPT else x for x in changes.columns])
    columns = [*(f"dfb.{name}" for name in names), "dffit", "cov.r", "cook.d", "hat"]
    measures = dffits(model), covratio(model), cooks_distance(model), hatvalues(model)
    values = np.column_stack([changes, *measures])
    centers = [*[0] * k, 0, 1, 0, 0]
    max_cooks_distance = scipy.stats.f.median(k, n - k)
    limits = [*[1] * k, 3 * np.sqrt(k / (n - k)), 3 * k / (n - k), max_cooks_distance, 3 * k / n]
    return InfluenceMeasures(
        pd.DataFrame(values, changes.index, columns),
        pd.DataFrame(np.abs(values - centers) > limits, changes.index, columns),
        " ".join(model.call.format_lines()),
    )


def _format_flagged_cases(
    flags: pd.DataFrame, decimals: int, frame: pd.DataFrame, digits: int | None
) -> list[str]:
    if frame.empty:
        return ["NONE"]
    numbers = format_numbers(frame.to_numpy().round(decimals).ravel() + 0.0, digits)
    cells = np.char.add(np.reshape(numbers, frame.shape), np.where(flags, "_*", ""))
    rows, headers = format_labels(frame.index), format_labels(frame.columns)
    return ["", *format_matrix(rows, headers, cells.T.tolist(), right=False)]
