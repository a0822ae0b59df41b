"""`wald_test`: aod's Wald test, from a vector of estimates and their covariance."""

from dataclasses import dataclass
from numbers import Real

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from catreg.arguments import require_defaults
from catreg.arrays import Array
from catreg.core.model import FittedModel
from catreg.errors import CatregError, format_list
from catreg.formatting.numbers import format_number
from catreg.formatting.reports import Report
from catreg.inference.coefficient_vectors import CoefficientVector, LabeledEstimates
from catreg.inference.coefficients import ParmArgument, find_label_indices
from catreg.inference.covariance import CovarianceMatrix, propagate_covariance_factor
from catreg.inference.distributions import compute_chi_squared_p, compute_f_p
from catreg.inference.hypotheses import compute_joint_wald, compute_restriction_rank


@dataclass(frozen=True, eq=False, repr=False)
class JointWaldTest(Report):
    result: dict[str, pd.Series]
    """`chi2` has `chi2`, `df` and `P`. With `df`, `Ftest` has `Fstat`, `df1`, `df2` and `P`."""

    def format_lines(self, digits: int | None = None) -> list[str]:
        def format_value(value: float) -> str:
            return format_number(value, digits or 2, nsmall=1)

        statistic, df, p_value = self.result["chi2"]
        lines = ["Wald test:", "----------", "", "Chi-squared test:"]
        lines += [f"X2 = {format_value(statistic)}, df = {df:g}, P(> X2) = {format_value(p_value)}"]
        if "Ftest" in self.result:
            ratio, _, residual_df, p_value = self.result["Ftest"]
            degrees = f"df1 = {df:g}, df2 = {format_number(residual_df)}"
            test = f"W = {format_value(ratio)}, {degrees}, P(> W) = {format_value(p_value)}"
            lines += ["", "F test:", test]
        return lines

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame(list(self.result.values()), list(self.result))


def wald_test(
    Sigma: CovarianceMatrix | FittedModel,
    b: CoefficientVector | None = None,
    Terms: ParmArgument = None,
    L: ArrayLike | None = None,
    H0: ArrayLike | None = None,
    df: float | None = None,
    verbose: bool = False,
) -> JointWaldTest:
    """Test several coefficients or linear combinations jointly, like R's `aod::wald.test`.

    Parameters
    ----------
    Sigma
        The covariance of `b`, or a fitted model in place of both.
    b
        The estimates. If `Sigma` also has labels, the two are aligned by label.
    Terms
        The coefficients to test, as one-based indices or labels. R's `4:6` is `[4, 5, 6]`.
    L
        Instead of `Terms`, a matrix with a row for each combination and a column for each of `b`.
    H0
        The null value of each coefficient or combination; zero by default.
    df
        The denominator degrees of freedom of an additional F test.
    verbose
        Only R's default is supported.

    Returns
    -------
    JointWaldTest
        Its `result["chi2"]` has the statistic, the degrees of freedom and the p-value.

    Examples
    --------
    >>> fit = glm("lfp ~ k5 + wc + hc", binomial, data("Mroz"))
    >>> int(wald_test(b=coef(fit), Sigma=vcov(fit), Terms=[3, 4]).result["chi2"]["df"])
    2
    """
    require_defaults({"verbose": verbose}, verbose=False)
    if isinstance(Sigma, FittedModel) and b is None:
        estimates = LabeledEstimates.from_fit(Sigma)
    else:
        estimates = LabeledEstimates.from_vector(b, Sigma, "b", "Sigma")
    matrix = _build_restrictions(estimates, Terms, L)
    null_values = _convert_matrix(0 if H0 is None else H0, "H0").ravel()
    if len(null_values) not in (1, len(matrix)):
        raise CatregError(f"H0 has {len(null_values)} values for {len(matrix)} restrictions.")
    if df is not None and not (isinstance(df, Real) and 0 < df < np.inf):
        raise CatregError(f"df={df!r} must be the positive residual degrees of freedom.")
    discrepancies: Array = matrix @ np.nan_to_num(estimates.values) - null_values
    factor, rank = propagate_covariance_factor(matrix, estimates.covariance_factor), len(matrix)
    statistic = compute_joint_wald(discrepancies, factor, rank)
    p_value = float(compute_chi_squared_p(statistic, rank))
    result = {"chi2": pd.Series({"chi2": statistic, "df": rank, "P": p_value})}
    if df is not None:
        ratio = statistic / rank
        p_value = float(compute_f_p(ratio, rank, df))
        result["Ftest"] = pd.Series({"Fstat": ratio, "df1": rank, "df2": df, "P": p_value})
    return JointWaldTest(result)


def _build_restrictions(
    estimates: LabeledEstimates, terms: ParmArgument, combinations: ArrayLike | None
) -> Array:
    labels = estimates.labels
    if (terms is None) == (combinations is None):
        raise CatregError("Pass exactly one of Terms and L, such as Terms=[2, 3].")
    if combinations is None:
        matrix: Array = np.eye(len(labels))[find_label_indices(terms, labels)]
    else:
        if isinstance(combinations, pd.DataFrame) and set(combinations.columns) == set(labels):
            combinations = combinations[labels]
        matrix = _convert_matrix(combinations, "L")
    if matrix.shape[1] != len(labels):
        raise CatregError(f"L has {matrix.shape[1]} columns for {len(labels)} coefficients.")
    if not matrix.any() or compute_restriction_rank(matrix) < len(matrix):
        raise CatregError("Terms or L must give linearly independent restrictions. Remove some.")
    if (is_aliased := matrix.any(axis=0) & np.isnan(estimates.values)).any():
        aliased = format_list(labels[i] for i in np.flatnonzero(is_aliased))
        raise CatregError(f"There is no estimate of {aliased}. Remove it from Terms or L.")
    return matrix


def _convert_matrix(value: object, argument: str) -> Array:
    try:
        matrix = np.array(value, float, ndmin=2)
    except TypeError, ValueError:
        matrix = np.array([[np.nan]])
    if matrix.ndim > 2 or not np.isfinite(matrix).all():
        raise CatregError(f"{argument} must be a vector or matrix of finite numbers.")
    return matrix
