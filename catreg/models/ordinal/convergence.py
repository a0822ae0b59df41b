"""`convergence`: the numerical error in the estimates of `clm` and `clmm`."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from catreg.arrays import Array
from catreg.errors import CatregError
from catreg.formatting.layout import format_matrix
from catreg.formatting.numbers import format_numbers, resolve_summary_digits
from catreg.formatting.reports import Report
from catreg.models.ordinal.result import ClmBase
from catreg.summaries.clm import format_info_table

MIN_PRINTED_LOGLIK_ERROR = 1e-10


@dataclass(frozen=True, eq=False, repr=False)
class ConvergenceReport(Report):
    fit: ClmBase[Any, Any]
    digits: int | None

    def to_frame(self) -> pd.DataFrame:
        is_estimable = ~np.isnan(self.fit.estimates)
        estimates, gradient = self.fit.estimates[is_estimable], self.fit.gradient
        factor = self.fit.solution.finite_covariance_factor[is_estimable]
        newton_step: Array = factor @ (factor.T @ gradient.to_numpy())
        with np.errstate(divide="ignore"):
            log_error: Array = np.log10(2 * np.abs(newton_step))
            log_magnitude: Array = np.log10(np.abs(estimates))
        decimals = np.floor(-log_error).clip(0, 15)
        columns = {
            "Estimate": estimates,
            "Std.Err": self.fit.standard_errors[is_estimable],
            "Gradient": gradient,
            "Error": newton_step,
            "Cor.Dec": decimals,
            "Sig.Dig": np.maximum(decimals + np.floor(log_magnitude) + 1, 0),
        }
        return pd.DataFrame(columns, gradient.index)

    def format_lines(self, digits: int | None = None) -> list[str]:
        digits, table = resolve_summary_digits(3, digits or self.digits), self.to_frame()
        layout, status = self.fit.layout, self.fit.convergence
        info = layout.format_info()
        del info["link"], info["threshold"], info["AIC"]
        info["max.grad"] = f"{table['Gradient'].abs().max():.2e}"
        loglik_error = abs(table["Gradient"] @ table["Error"]) / 2
        is_negligible = loglik_error < MIN_PRINTED_LOGLIK_ERROR
        info["logLik.Error"] = "<1e-10" if is_negligible else f"{loglik_error:.2e}"
        cells = [
            format_numbers(table[name], digits - (name in ("Gradient", "Error"))) for name in table
        ]
        return [
            *format_info_table(info),
            "",
            *format_matrix(list(table.index), list(table.columns), cells),
            "",
            "Eigen values of Hessian:",
            " ".join(format_numbers(np.linalg.eigvalsh(self.fit.Hessian)[::-1], digits)),
            "",
            f"Convergence message from {layout.description}:",
            f"({status.code}) {status.messages}",
        ]


def convergence(object: ClmBase[Any, Any], digits: int | None = None) -> ConvergenceReport:
    """Tabulate the numerical error in the estimates, like R's ``ordinal::convergence``.

    The error is the next Newton step; it is unrelated to the statistical uncertainty.

    Parameters
    ----------
    object
        A fit from ``clm`` or ``clmm``.
    digits
        The number of significant digits to print.

    Returns
    -------
    ConvergenceReport
        For each coefficient, its gradient, its error and its numbers of correct digits.

    Examples
    --------
    >>> table = convergence(clm("rating ~ temp + contact", data("wine")))
    >>> bool(table["Cor.Dec"].min() >= 8)
    True
    """
    if not isinstance(object, ClmBase):
        raise CatregError(
            f"convergence() takes a fit from clm() or clmm(), not {type(object).__name__}. "
            "Other fits have fit.converged."
        )
    return ConvergenceReport(object, digits)
