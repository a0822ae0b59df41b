"""`HLtest`: Hosmer and Lemeshow's test in the layout of R's vcdExtra."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from catreg.arguments import require_count
from catreg.arrays import Array
from catreg.core.model import FittedModel
from catreg.core.requirements import require_independent_cases
from catreg.diagnostics.grouping import compute_quantile_breaks, group_by_quantile, merge_near_ties
from catreg.diagnostics.hosmer_lemeshow import MAX_GROUPS
from catreg.diagnostics.observed_expected import ObservedExpected
from catreg.errors import CatregError, emit_warning
from catreg.formatting.objects import format_frame
from catreg.formatting.reports import Report, Table
from catreg.inference.distributions import compute_chi_squared_p

TITLE = "Hosmer and Lemeshow Goodness-of-Fit Test"


@dataclass(frozen=True, eq=False, repr=False)
class HosmerLemeshowTest(Report):
    table: pd.DataFrame
    """As in R, `obs`, `exp` and `chi` describe the failures of each group."""
    chisq: float
    call_lines: Sequence[str]

    @property
    def groups(self) -> int:
        return len(self.table)

    @property
    def df(self) -> int:
        return self.groups - 2

    @property
    def p_value(self) -> float:
        return float(compute_chi_squared_p(self.chisq, self.df))

    def format_lines(self, digits: int | None = None) -> list[str]:
        table = format_frame(self.to_frame().set_axis([""]), digits)
        return [TITLE, "", "Call:", *self.call_lines, *table]

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame({"ChiSquare": [self.chisq], "df": self.df, "P_value": self.p_value})

    def summary(self, digits: int | None = None) -> Table:
        """Return the table of groups, followed by the test."""
        return Table(
            self.table,
            [f"Partition for {TITLE}", ""],
            lambda frame, print_digits: format_frame(frame, print_digits or digits),
            self.format_lines(digits),
        )


def HLtest(model: FittedModel, g: int = 10) -> HosmerLemeshowTest:
    """Run Hosmer and Lemeshow's test on a binary fit, like R's ``vcdExtra::HLtest``.

    Weights and binomial trials count as repeated cases.

    Parameters
    ----------
    model
        A fit of a binary response. For more outcomes, use ``logitgof``.
    g
        The number of groups, which are cut at quantiles of the fitted probabilities.

    Returns
    -------
    HosmerLemeshowTest
        With fields ``table``, ``chisq``, ``df``, ``p_value`` and ``groups``.

    Examples
    --------
    >>> round(HLtest(glm("lfp ~ k5 + age", binomial, data("Mroz")), g=6).chisq, 3)
    3.967
    """
    require_independent_cases(model, "HLtest")
    if not model.spec.is_binary:
        raise CatregError(
            "HLtest() needs a model of a binary response. For more outcomes, use logitgof()."
        )
    g, cases = require_count("g", g, 3, MAX_GROUPS), ObservedExpected.from_fit(model)
    risk = merge_near_ties(cases.probabilities[:, 1])
    assignment = group_by_quantile(risk, cases.weights, g)
    counts = cases.sum_by_group(assignment)
    if counts.group_count < 3:
        raise CatregError(
            "HLtest() needs three groups, but the fitted probabilities allow only "
            f"{counts.group_count}. With so few covariate patterns, use saturated_test()."
        )
    if counts.group_count < g:
        emit_warning(
            f"Fitted probabilities are tied, so HLtest() has {counts.group_count} groups and "
            f"not {g}."
        )
    if counts.warning:
        emit_warning(counts.warning)
    breaks = compute_quantile_breaks(risk, cases.weights, g)
    minimums = pd.Series(risk).groupby(assignment.groups).min().to_numpy()
    labels = _format_intervals(breaks)
    columns = {
        "cut": [labels[i] for i in np.searchsorted(breaks[1:-1], minimums)],
        "total": counts.observed.sum(axis=1),
        "obs": counts.observed[:, 0],
        "exp": counts.expected[:, 0],
        "chi": counts.pearson_residuals[:, 0],
    }
    table = pd.DataFrame(columns, range(1, counts.group_count + 1))
    return HosmerLemeshowTest(table, counts.pearson_chi_squared, model.call.format_lines())


def _format_intervals(breaks: Array) -> list[str]:
    """Label the intervals as R's `cut` does, with enough digits to distinguish the `breaks`."""
    for digits in range(3, 18):
        texts = [f"{x:.{digits}g}" for x in breaks]
        if len(set(texts)) == len(texts):
            break
    return [
        f"{'(' if i else '['}{lower},{upper}]" for i, (lower, upper) in enumerate(pairwise(texts))
    ]
