"""`compareCoefs`: the coefficients of several fits, side by side."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from catreg.arguments import require_count, require_flag
from catreg.arrays import Array
from catreg.core.model import FittedModel
from catreg.core.requirements import require_fit
from catreg.errors import CatregError
from catreg.formatting.layout import format_matrix
from catreg.formatting.numbers import format_numbers, format_p_values
from catreg.formatting.reports import Report
from catreg.inference.covariance import VcovArgument, parse_vcov_arguments, resolve_standard_errors
from catreg.inference.distributions import compute_two_sided_p
from catreg.inference.restrictions import list_dotted_labels
from catreg.settings import get_option

STATISTICS = ("Estimate", "SE", "z", "Pr(>|z|)")


@dataclass(frozen=True, eq=False, repr=False)
class CoefficientComparison(Report):
    heading: Sequence[str]
    labels: Sequence[str]
    values: Array
    """(coefficients, `STATISTICS`, models); NaN where a model lacks a coefficient."""
    statistic_indices: list[int]
    digits: int

    @property
    def _headers(self) -> list[str]:
        return [f"Model {i + 1}" for i in range(self.values.shape[2])]

    def to_frame(self) -> pd.DataFrame:
        names = ["Model", *STATISTICS[1:]]
        columns = {
            f"{names[i]} {j + 1}": self.values[:, i, j]
            for j in range(self.values.shape[2])
            for i in self.statistic_indices
        }
        return pd.DataFrame(columns, list(self.labels))

    def format_lines(self, digits: int | None = None) -> list[str]:
        row_labels, rows = [], []
        for label, cells in zip(
            self.labels, self._format_cells(digits or self.digits), strict=True
        ):
            row_labels += [label, *(STATISTICS[i] for i in self.statistic_indices[1:])]
            rows += [cells[i] for i in self.statistic_indices]
            if len(self.statistic_indices) > 1:
                row_labels.append("")
                rows.append([""] * len(self._headers))
        columns = [[row[j] for row in rows] for j in range(len(self._headers))]
        return [*self.heading, "", *format_matrix(row_labels, self._headers, columns)]

    def _format_cells(self, digits: int) -> list[list[list[str]]]:
        """An estimate and its standard error have the same decimals in all the models."""
        values, test_digits = self.values, max(1, digits - 1)
        cells = np.full(values.shape, "", object)
        joint_count = 2 if 1 in self.statistic_indices else 1
        for i, block in enumerate(values[:, :joint_count]):
            cells[i, :joint_count] = np.reshape(format_numbers(block.ravel(), digits), block.shape)
        z, p_values = values[:, 2].round(test_digits), values[:, 3]
        cells[:, 2] = np.reshape(format_numbers(z.ravel(), digits), z.shape)
        cells[:, 3] = np.reshape(format_p_values(p_values.ravel(), test_digits), z.shape)
        cells[np.isnan(values)] = ""
        return list(cells.tolist())


def compareCoefs(
    *models: FittedModel,
    se: bool = True,
    zvals: bool = False,
    pvals: bool = False,
    vcov: VcovArgument | list[VcovArgument] = None,
    vcov_: VcovArgument | list[VcovArgument] = None,
    print: bool = True,
    digits: int = 3,
) -> CoefficientComparison | pd.DataFrame:
    """Tabulate the coefficients of several fits, like R's `car::compareCoefs`.

    Parameters
    ----------
    *models
        Fitted models of any kind.
    se, zvals, pvals
        Whether to show standard errors, Wald statistics, and p-values from the normal distribution.
    vcov, vcov_
        A covariance, as in `coeftest`, or a list with one for each model.
    print
        If False, return the numbers as a DataFrame.
    digits
        The number of significant digits.

    Returns
    -------
    CoefficientComparison or DataFrame
        The frame has a row for each coefficient, and the columns `Model 1`, `SE 1` and so on.

    Examples
    --------
    >>> fit = glm("lfp ~ k5 + wc", binomial, data("Mroz"))
    >>> table = compareCoefs(fit, update(fit, ". ~ . - wc"), print=False)
    >>> table.loc["k5", ["Model 1", "Model 2"]].round(3).tolist()
    [-0.963, -0.872]
    """
    fits = [require_fit(model, "compareCoefs") for model in models]
    if not fits:
        raise CatregError("compareCoefs() needs at least one fitted model.")
    for name, flag in {"se": se, "zvals": zvals, "pvals": pvals, "print": print}.items():
        require_flag(name, flag)
    covariances = list(
        map(
            parse_vcov_arguments,
            _expand_vcov(vcov, len(fits)),
            _expand_vcov(vcov_, len(fits)),
            strict=True,
        )
    )
    labels = list(dict.fromkeys(label for fit in fits for label in list_dotted_labels(fit)))
    label_indices = {label: i for i, label in enumerate(labels)}
    values = np.full((len(labels), len(STATISTICS), len(fits)), np.nan)
    for j, (fit, covariance) in enumerate(zip(fits, covariances, strict=True)):
        standard_errors = resolve_standard_errors(fit, covariance)
        with np.errstate(all="ignore"):
            z: Array = fit.estimates / standard_errors
        rows = [label_indices[label] for label in list_dotted_labels(fit)]
        values[rows, :, j] = np.column_stack(
            [fit.estimates, standard_errors, z, compute_two_sided_p(z)]
        )
    heading = ["Calls:"]
    for number, fit in enumerate(fits, 1):
        call = " ".join(line.strip() for line in fit.call.format_lines())
        text = f"{number}: {call}" if len(fits) > 1 else call
        heading += textwrap.wrap(
            text,
            get_option("width"),
            subsequent_indent="  ",
            break_long_words=False,
            break_on_hyphens=False,
        )
    if any(covariance is not None for covariance in covariances):
        heading.insert(0, "Standard errors computed from the supplied covariance")
    indices = [i for i, is_shown in enumerate([True, se, zvals, pvals]) if is_shown]
    digits = require_count("digits", digits, 1, 22)
    comparison = CoefficientComparison(heading, labels, values, indices, digits)
    return comparison if print else comparison.to_frame()


def _expand_vcov(vcov: VcovArgument | list[VcovArgument], model_count: int) -> list[VcovArgument]:
    if not isinstance(vcov, list | tuple):
        return [vcov] * model_count
    if len(vcov) != model_count:
        raise CatregError(f"vcov has {len(vcov)} elements for {model_count} models.")
    return list(vcov)
