"""The Bonferroni test of each case as a mean-shift outlier."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real

import numpy as np
import pandas as pd
import scipy

from catreg.arguments import require_count, require_flag
from catreg.arrays import Array
from catreg.core.model import FittedModel
from catreg.core.working_residuals import extract_case_values
from catreg.diagnostics.influence import rstudent
from catreg.diagnostics.working_regression import WorkingRegression
from catreg.errors import CatregError
from catreg.formatting.numbers import format_number, round_significant
from catreg.formatting.objects import format_frame
from catreg.formatting.reports import Report

COLUMNS = ["rstudent", "unadjusted p-value", "Bonferroni p"]


@dataclass(frozen=True, eq=False, repr=False)
class OutlierTest(Report):
    """R's ``outlierTest``. A Bonferroni p-value above 1 is NaN."""

    rstudent: pd.Series
    p: pd.Series
    bonf_p: pd.Series
    signif: bool
    cutoff: float

    def to_frame(self) -> pd.DataFrame:
        values = np.column_stack([self.rstudent, self.p, self.bonf_p])
        return pd.DataFrame(values, self.rstudent.index, COLUMNS)

    def format_lines(self, digits: int | None = None) -> list[str]:
        table = self.to_frame()
        for name in COLUMNS[1:]:
            table[name] = [round_significant(p, digits or 5) for p in table[name]]
        heading = [
            f"No Studentized residuals with Bonferroni p < {format_number(self.cutoff)}",
            "Largest |rstudent|:",
        ]
        return [*([] if self.signif else heading), *format_frame(table)]


def outlierTest(
    model: FittedModel,
    cutoff: float = 0.05,
    n_max: float = 10,
    order: bool = True,
    labels: Sequence[object] | pd.Series | None = None,
) -> OutlierTest:
    """Test the largest Studentized residuals, like R's ``car::outlierTest``.

    The reference distribution is the normal, or t for a fit of ``lm``.

    Parameters
    ----------
    model
        A generalized linear model.
    cutoff
        The largest Bonferroni p-value that is reported. If no case qualifies, the case with the
        largest absolute residual is reported.
    n_max
        The maximum number of cases to report; it may be infinite.
    order
        Whether to sort the cases by decreasing absolute residual.
    labels
        A label for each case, in the order of the rows; by default, the data's index.

    Returns
    -------
    OutlierTest
        With the fields ``rstudent``, ``p``, ``bonf_p``, ``signif`` and ``cutoff``.

    Examples
    --------
    >>> outlierTest(glm("survived ~ age + sex", binomial, data("Donner"))).p.round(3).tolist()
    [0.055]
    """
    regression = WorkingRegression.from_fit(model, "outlierTest()")
    require_flag("order", order)
    if not (isinstance(cutoff, Real) and cutoff > 0):
        raise CatregError(f"cutoff={cutoff!r} must be a positive number.")
    max_count = None if n_max == np.inf else require_count("n_max", n_max, 1)
    residuals, p_values, adjusted = compute_outlier_statistics(regression)
    index = resolve_case_labels(model, labels, "labels")
    if np.isnan(residuals).all():
        raise CatregError("No Studentized residual is defined. Remove terms from the model.")
    ranking = np.argsort(-np.abs(residuals), kind="stable")
    candidates = ranking if order else np.arange(len(residuals))
    selected = candidates[adjusted[candidates] <= cutoff][:max_count]
    is_significant = len(selected) > 0
    selected = selected if is_significant else ranking[:1]
    columns = residuals, p_values, np.where(adjusted > 1, np.nan, adjusted)
    statistic, p, bonf_p = (pd.Series(x[selected], index[selected]) for x in columns)
    return OutlierTest(statistic, p, bonf_p, is_significant, float(cutoff))


def compute_outlier_statistics(regression: WorkingRegression) -> tuple[Array, Array, Array]:
    """Return the Studentized residuals, their p-values, and these times the number of tests."""
    fit = regression.fit
    residuals = np.where(regression.is_included, extract_case_values(fit, rstudent(fit)), np.nan)
    df = fit.statistics.df_residual - 1 if is_least_squares_fit(fit) else np.inf
    p_values: Array = 2 * scipy.stats.t.sf(np.abs(residuals), df)
    return residuals, p_values, p_values * np.count_nonzero(~np.isnan(residuals))


def is_least_squares_fit(fit: FittedModel) -> bool:
    """R's diagnostics distinguish `lm` from a Gaussian `glm`, although the models are equal."""
    return fit.call.function.__name__ == "lm"


def resolve_case_labels(
    fit: FittedModel, labels: Sequence[object] | pd.Series | None, argument: str
) -> pd.Index:
    """Accept a label for each fitted case, or for each row of the data."""
    cases = fit.training_data.cases
    if labels is None:
        return cases.index
    if np.ndim(np.asarray(labels)) != 1 or len(labels) not in (len(cases), len(cases.labels)):
        raise CatregError(f"{argument} must have one element for each of the {len(cases)} cases.")
    index = pd.Index(list(labels))
    return index if len(index) == len(cases) else index[cases.indices]
