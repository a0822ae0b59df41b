"""`chisq_test` and `mcnemar_test`."""

import numpy as np
import pandas as pd
import scipy
from numpy.typing import ArrayLike

from catreg.arguments import require_flag
from catreg.arrays import Array
from catreg.descriptive.association.inputs import (
    ClassifyingVector,
    CountsArgument,
    LabelledCounts,
    read_counts,
)
from catreg.descriptive.association.monte_carlo import describe_simulation, simulate_p
from catreg.descriptive.association.result import AssociationTest, PearsonTest
from catreg.errors import CatregError, emit_warning

MIN_EXPECTED_COUNT = 5


def chisq_test(
    x: CountsArgument,
    y: ClassifyingVector | None = None,
    correct: bool = True,
    p: ArrayLike | pd.Series | None = None,
    rescale_p: bool = False,
    simulate_p_value: bool = False,
    B: int = 2000,
    *,
    seed: int | None = None,
) -> PearsonTest:
    """Test independence or goodness of fit with Pearson's statistic, like R's ``chisq.test``.

    Parameters
    ----------
    x
        A two-way table, DataFrame or matrix of counts, for a test of independence; a vector of
        counts, for a test of goodness of fit; or, with ``y``, a classifying vector.
    y
        The second classifying vector. Cases with a missing value are omitted.
    correct
        Whether to apply Yates' continuity correction to a 2 x 2 table.
    p
        The cell probabilities of a test of goodness of fit; by default, equal. A Series with the
        labels of ``x`` is matched by label.
    rescale_p
        Whether to divide ``p`` by its sum.
    simulate_p_value
        Whether to compute the p-value from random tables with the same margins.
    B, seed
        The number of random tables, and the seed of their generator.

    Returns
    -------
    PearsonTest
        With ``statistic``, ``parameter``, ``p_value``, ``observed``, ``expected``, the Pearson
        ``residuals`` and the standardized residuals ``stdres``.

    Examples
    --------
    >>> test = chisq_test(xtabs("~ Treatment + Improved", data("Arthritis")))
    >>> round(test.statistic, 3), test.parameter
    (13.055, 2)
    """
    require_flag("correct", correct)
    require_flag("rescale_p", rescale_p)
    require_flag("simulate_p_value", simulate_p_value)
    counts = read_counts(x, y=y)
    observed, total = counts.values, counts.values.sum()
    probabilities, correction = None, 0.0
    if y is None and observed.ndim in (1, 2) and observed.size == max(observed.shape):
        observed, method = observed.ravel(), "Chi-squared test for given probabilities"
        counts = LabelledCounts(observed, (max(counts.axes, key=len),), counts.data_name)
        probabilities = _read_probabilities(p, counts.axes[0], rescale_p)
        expected, df = total * probabilities, observed.size - 1
        variances = expected * (1 - probabilities)
    else:
        counts.require_dimensions(2, "x and y")
        if p is not None:
            raise CatregError("p applies only to a vector of counts. Omit p, or flatten x.")
        rows, columns = observed.sum(axis=1), observed.sum(axis=0)
        if not (rows.all() and columns.all()):
            raise CatregError(
                "x has a row or column with a total of 0, so the statistic is undefined. Remove "
                "it, as xtabs(drop_unused_levels=True) does."
            )
        expected, df = np.outer(rows, columns) / total, (len(rows) - 1) * (len(columns) - 1)
        variances = expected * np.outer(1 - rows / total, 1 - columns / total)
        method = "Pearson's Chi-squared test"
        if correct and df == 1 and not simulate_p_value:
            correction = min(0.5, np.abs(observed - expected).min())
            method += " with Yates' continuity correction" if correction else ""
    deviations = observed - expected
    statistic = float(((np.abs(deviations) - correction) ** 2 / expected).sum())
    if simulate_p_value:

        def compute_statistics(tables: Array) -> Array:
            return np.asarray(((tables - expected.ravel()) ** 2 / expected.ravel()).sum(axis=1))

        p_value = simulate_p(counts.round_values(), compute_statistics, B, seed, probabilities)
        method += describe_simulation(B)
    else:
        p_value = float(scipy.special.chdtrc(df, statistic))
        if expected.min() < MIN_EXPECTED_COUNT:
            emit_warning(
                "Chi-squared approximation may be incorrect: the smallest expected count is "
                f"{expected.min():.3g}. Pass simulate_p_value=True, or use fisher_test()."
            )
    return PearsonTest(
        method=method,
        data_name=counts.data_name,
        statistic=statistic,
        statistic_name="X-squared",
        parameter=np.nan if simulate_p_value else df,
        p_value=p_value,
        observed=counts.label_cells(observed if (observed % 1).any() else observed.astype(int)),
        expected=counts.label_cells(expected),
        residuals=counts.label_cells(deviations / np.sqrt(expected)),
        stdres=counts.label_cells(deviations / np.sqrt(variances)),
    )


def mcnemar_test(
    x: CountsArgument, y: ClassifyingVector | None = None, correct: bool = True
) -> AssociationTest:
    """Test the symmetry of a square table of matched pairs, like R's ``mcnemar.test``.

    Parameters
    ----------
    x
        A square table, DataFrame or matrix of counts; or, with ``y``, a classifying vector.
    y
        The second classifying vector. Cases with a missing value are omitted.
    correct
        Whether to apply the continuity correction to a 2 x 2 table.

    Returns
    -------
    AssociationTest
        With ``statistic``, ``parameter`` and ``p_value``.

    Examples
    --------
    >>> round(mcnemar_test([[794, 150], [86, 570]]).statistic, 3)
    16.818
    """
    require_flag("correct", correct)
    counts = read_counts(x, y=y, keeps_unused_levels=True)
    counts.require_dimensions(2, "x and y")
    values, (rows, columns) = counts.values, counts.axes
    if len(rows) != len(columns):
        raise CatregError(
            f"The table has shape {values.shape}, but must be square. Give both variables the "
            "same levels."
        )
    if rows.is_unique and set(rows) == set(columns):
        values = values[:, columns.get_indexer(rows)]
    upper_indices = np.triu_indices(len(rows), 1)
    differences, sums = (values - values.T)[upper_indices], (values + values.T)[upper_indices]
    if not sums.all():
        raise CatregError(
            "Two symmetric off-diagonal cells of the table are both 0, so the statistic is "
            "undefined. Merge or remove levels."
        )
    is_corrected = bool(correct and len(rows) == 2 and differences.any())
    statistic = float(((np.abs(differences) - is_corrected) ** 2 / sums).sum())
    return AssociationTest(
        method="McNemar's Chi-squared test" + " with continuity correction" * is_corrected,
        data_name=counts.data_name,
        statistic=statistic,
        statistic_name="McNemar's chi-squared",
        parameter=len(sums),
        p_value=float(scipy.special.chdtrc(len(sums), statistic)),
    )


def _read_probabilities(p: ArrayLike | pd.Series | None, labels: pd.Index, rescales: bool) -> Array:
    if len(labels) < 2:
        raise CatregError("x must have at least 2 counts.")
    if p is None:
        return np.full(len(labels), 1 / len(labels))
    if isinstance(p, pd.Series) and p.index.is_unique and set(p.index) == set(labels):
        p = p.reindex(labels)
    values = np.asarray(pd.to_numeric(np.ravel(p), errors="coerce"), dtype=float)
    if len(values) != len(labels) or not (np.isfinite(values) & (values > 0)).all():
        raise CatregError(f"p must have {len(labels)} positive numbers, one for each count in x.")
    if not rescales and abs(values.sum() - 1) > np.sqrt(np.finfo(float).eps):
        raise CatregError(f"p sums to {values.sum():.9g}, not 1. Pass rescale_p=True.")
    return np.asarray(values / values.sum())
