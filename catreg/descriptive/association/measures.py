"""`assocstats`: tests and measures of association in a two-way table."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy

from catreg.descriptive.association.inputs import CountsArgument, read_counts
from catreg.errors import CatregError
from catreg.formatting.numbers import format_number, format_numbers
from catreg.formatting.reports import Report


@dataclass(frozen=True, eq=False, repr=False)
class AssociationMeasures(Report):
    """R's ``assocstats``. `phi` is NaN unless the table is 2 x 2."""

    chisq_tests: pd.DataFrame
    phi: float
    contingency: float
    cramer: float

    def to_frame(self) -> pd.DataFrame:
        return self.chisq_tests.copy()

    def format_lines(self, digits: int | None = None) -> list[str]:
        tests = self.chisq_tests
        columns: list[list[str]] = [["", *tests.index]]
        columns += [[name, *format_numbers(tests[name], 5)] for name in tests.columns]
        widths = [max(map(len, column)) for column in columns]
        lines = [
            " ".join([label.ljust(widths[0]), *map(str.rjust, cells, widths[1:], strict=True)])
            for label, *cells in zip(*columns, strict=True)
        ]
        measures = {
            "Phi-Coefficient   ": self.phi,
            "Contingency Coeff.": self.contingency,
            "Cramer's V        ": self.cramer,
        }
        return [
            *lines,
            "",
            *(f"{name}: {format_number(round(x, digits or 3))}" for name, x in measures.items()),
        ]


def assocstats(x: CountsArgument) -> AssociationMeasures:
    """Test and measure the association in a two-way table, like R's ``vcd::assocstats``.

    Parameters
    ----------
    x
        A two-way table, DataFrame or matrix of counts. Pass each stratum of a multiway table
        separately, as in ``x[:, :, 0]``.

    Returns
    -------
    AssociationMeasures
        With the likelihood-ratio and Pearson tests in ``chisq_tests``, and the coefficients
        ``phi``, ``contingency`` and ``cramer``.

    Examples
    --------
    >>> round(assocstats(xtabs("~ Treatment + Improved", data("Arthritis"))).cramer, 3)
    0.394
    """
    observed = read_counts(x).values
    if observed.ndim != 2 or min(observed.shape) < 2:
        raise CatregError(
            f"x has shape {observed.shape}, but must be a two-way table with at least 2 rows and "
            "2 columns. Select a stratum, as in x[:, :, 0], or use margin_table()."
        )
    if not (observed.any(axis=0).all() and observed.any(axis=1).all()):
        raise CatregError("x has a row or column with a total of 0. Remove it.")
    results = [
        scipy.stats.chi2_contingency(observed, correction=False, lambda_=power) for power in (0, 1)
    ]
    tests = pd.DataFrame(
        [(result.statistic, result.dof, result.pvalue) for result in results],
        ["Likelihood Ratio", "Pearson"],
        ["X^2", "df", "P(> X^2)"],
    )
    mean_square = float(results[1].statistic / observed.sum())
    return AssociationMeasures(
        chisq_tests=tests,
        phi=mean_square**0.5 if observed.shape == (2, 2) else np.nan,
        contingency=(mean_square / (1 + mean_square)) ** 0.5,
        cramer=(mean_square / (min(observed.shape) - 1)) ** 0.5,
    )
