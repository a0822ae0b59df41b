"""`mantelhaen_test`."""

import numpy as np
import scipy

from catreg.arguments import require_flag
from catreg.arrays import Array
from catreg.descriptive.association.inputs import (
    ClassifyingVector,
    CountsArgument,
    LabelledCounts,
    read_counts,
)
from catreg.descriptive.association.odds_ratio import ConditionalDistribution
from catreg.descriptive.association.result import ALTERNATIVES, AssociationTest, require_between
from catreg.errors import CatregError, match_argument

MAX_DEGREES_OF_FREEDOM = 2500


def mantelhaen_test(
    x: CountsArgument,
    y: ClassifyingVector | None = None,
    z: ClassifyingVector | None = None,
    alternative: str = "two.sided",
    correct: bool = True,
    exact: bool = False,
    conf_level: float = 0.95,
) -> AssociationTest:
    """Test conditional independence within strata, like R's ``mantelhaen.test``.

    Parameters
    ----------
    x
        A three-way table or array whose last dimension is the strata; or, with ``y`` and ``z``,
        a classifying vector.
    y, z
        The second classifying vector, and the strata. Cases with a missing value are omitted.
    alternative
        "two.sided", or for 2 x 2 x K tables "less" or "greater".
    correct
        Whether to apply the continuity correction to 2 x 2 x K tables.
    exact
        Whether to use the exact conditional test, for 2 x 2 x K tables.
    conf_level
        The level of the interval for the common odds ratio.

    Returns
    -------
    AssociationTest
        With ``statistic``, ``parameter`` and ``p_value``, and for 2 x 2 x K tables the
        ``estimate`` of the common odds ratio and its ``conf_int``.

    Examples
    --------
    >>> test = mantelhaen_test(xtabs("Freq ~ Admit + Gender + Dept", data("UCBAdmissions")))
    >>> round(test.estimate, 4), round(test.p_value, 4)
    (0.9047, 0.2323)
    """
    require_flag("correct", correct)
    require_flag("exact", exact)
    require_between("conf_level", conf_level, 0, 1)
    alternative = match_argument("alternative", alternative, ALTERNATIVES)
    counts = read_counts(x, y=y, z=z)
    counts.require_dimensions(3, "x, y and z")
    if (counts.values.sum(axis=(0, 1)) <= 1).any():
        raise CatregError("Each stratum must have a total above 1. Remove or merge smaller strata.")
    if counts.values.shape[:2] != (2, 2):
        if exact or alternative != "two.sided":
            raise CatregError(
                "exact and alternative apply only to 2 x 2 x K tables, but the table has shape "
                f"{counts.values.shape}. Omit them."
            )
        return _test_general_association(counts)
    if not exact:
        return _test_common_odds_ratio(counts, alternative, correct, conf_level)
    distribution = ConditionalDistribution.from_tables(counts.round_values())
    return AssociationTest(
        method="Exact conditional test of independence in 2 x 2 x k tables",
        data_name=counts.data_name,
        statistic=distribution.observed,
        statistic_name="S",
        p_value=distribution.compute_p_value(1, alternative),
        alternative=alternative,
        null_value=1,
        estimate=distribution.estimate_odds_ratio(),
        estimate_name="common odds ratio",
        conf_int=distribution.compute_interval(conf_level, alternative),
        conf_level=conf_level,
    )


def _compute_moments(tables: Array) -> tuple[Array, Array]:
    """Return the summed deviations from independence of the free cells, and their covariance."""
    df = (tables.shape[0] - 1) * (tables.shape[1] - 1)
    if df > MAX_DEGREES_OF_FREEDOM:
        raise CatregError(
            f"The test has {df:,} degrees of freedom; the limit is {MAX_DEGREES_OF_FREEDOM:,}. "
            "Merge levels."
        )
    deviations, covariance = np.zeros(df), np.zeros((df, df))
    for table in np.moveaxis(tables, 2, 0):
        total = table.sum()
        rows, columns = table.sum(axis=1)[:-1] / total, table.sum(axis=0)[:-1] / total
        deviations += (table[:-1, :-1] - total * np.outer(rows, columns)).ravel()
        row_covariance, column_covariance = (np.diag(p) - np.outer(p, p) for p in (rows, columns))
        covariance += total**2 / (total - 1) * np.kron(row_covariance, column_covariance)
    if np.linalg.matrix_rank(covariance, hermitian=True) < df:
        raise CatregError(
            "The covariance of the counts is singular: a level is empty, or a variable is "
            "constant within strata. Remove or merge levels."
        )
    return deviations, covariance


def _test_general_association(counts: LabelledCounts) -> AssociationTest:
    deviations, covariance = _compute_moments(counts.values)
    statistic = float(deviations @ np.linalg.solve(covariance, deviations))
    return AssociationTest(
        method="Cochran-Mantel-Haenszel test",
        data_name=counts.data_name,
        statistic=statistic,
        statistic_name="Cochran-Mantel-Haenszel M^2",
        parameter=len(deviations),
        p_value=float(scipy.special.chdtrc(len(deviations), statistic)),
    )


def _test_common_odds_ratio(
    counts: LabelledCounts, alternative: str, correct: bool, level: float
) -> AssociationTest:
    deviation, variance = (x.item() for x in _compute_moments(counts.values))
    correction = 0.5 if correct and abs(deviation) >= 0.5 else 0
    z = np.sign(deviation) * (abs(deviation) - correction) / np.sqrt(variance)
    tails = {"less": scipy.special.ndtr(z), "greater": scipy.special.ndtr(-z)}
    estimate, standard_error = _estimate_common_odds_ratio(counts.values)
    quantile = scipy.special.ndtri((1 + level) / 2 if alternative == "two.sided" else level)
    lower, upper = (estimate * np.exp(np.array([-1, 1]) * quantile * standard_error)).tolist()
    return AssociationTest(
        method="Mantel-Haenszel chi-squared test "
        f"{'with' if correction else 'without'} continuity correction",
        data_name=counts.data_name,
        statistic=float(z**2),
        statistic_name="Mantel-Haenszel X-squared",
        parameter=1,
        p_value=float(tails.get(alternative, 2 * min(tails.values()))),
        alternative=alternative,
        null_value=1,
        estimate=estimate,
        estimate_name="common odds ratio",
        conf_int=(
            0.0 if alternative == "less" else lower,
            np.inf if alternative == "greater" else upper,
        ),
        conf_level=level,
    )


def _estimate_common_odds_ratio(tables: Array) -> tuple[float, float]:
    """Return Mantel and Haenszel's estimate, and the standard error of its logarithm.

    The variance is that of Robins, Breslow and Greenland (1986), Biometrics 42, 311-323.
    """
    (a, b), (c, d) = tables
    totals = a + b + c + d
    concordant, discordant = a * d / totals, b * c / totals
    if not (concordant.any() and discordant.any()):
        return (np.inf if concordant.any() else 0.0), np.nan
    r, s = concordant.sum(), discordant.sum()
    variance = ((a + d) / (totals * r) + (b + c) / (totals * s)) @ (concordant / r + discordant / s)
    return float(r / s), float(np.sqrt(variance / 2))
