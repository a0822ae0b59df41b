"""`fisher_test`."""

from collections.abc import Mapping

import numpy as np
import scipy

from catreg.arguments import require_defaults, require_flag
from catreg.arrays import Array
from catreg.descriptive.association.enumeration import compute_exact_p
from catreg.descriptive.association.inputs import ClassifyingVector, CountsArgument, read_counts
from catreg.descriptive.association.monte_carlo import describe_simulation, simulate_p
from catreg.descriptive.association.odds_ratio import ConditionalDistribution
from catreg.descriptive.association.result import ALTERNATIVES, AssociationTest, require_between
from catreg.errors import CatregError, match_argument

METHOD = "Fisher's Exact Test for Count Data"


def fisher_test(
    x: CountsArgument,
    y: ClassifyingVector | None = None,
    *,
    workspace: float = 200_000,
    hybrid: bool = False,
    control: Mapping[str, float] | None = None,
    or_: float = 1,
    alternative: str = "two.sided",
    conf_int: bool = True,
    conf_level: float = 0.95,
    simulate_p_value: bool = False,
    B: int = 2000,
    seed: int | None = None,
) -> AssociationTest:
    """Test independence exactly, given the margins, like R's ``fisher.test``.

    Parameters
    ----------
    x
        A two-way table, DataFrame or matrix of counts; or, with ``y``, a classifying vector.
    y
        The second classifying vector. Cases with a missing value are omitted.
    workspace, control
        Accepted so that R calls run; they have no effect.
    hybrid
        Only R's default is supported.
    or_
        R's ``or``: the odds ratio of a 2 x 2 table under the null hypothesis.
    alternative
        "two.sided", or for a 2 x 2 table "less" or "greater".
    conf_int, conf_level
        Whether to compute an interval for the odds ratio of a 2 x 2 table, and its level.
    simulate_p_value
        Whether to compute the p-value of a table larger than 2 x 2 from random tables. It is
        required where the enumeration would take more than a few seconds.
    B, seed
        The number of random tables, and the seed of their generator.

    Returns
    -------
    AssociationTest
        With ``p_value``, and for a 2 x 2 table the conditional maximum likelihood ``estimate``
        of the odds ratio and its ``conf_int``.

    Examples
    --------
    >>> test = fisher_test([[3, 1], [1, 3]], alternative="greater")
    >>> round(test.p_value, 4), round(test.estimate, 3)
    (0.2429, 6.408)
    """
    require_defaults({"hybrid": hybrid}, hybrid=False)
    require_flag("conf_int", conf_int)
    require_flag("simulate_p_value", simulate_p_value)
    require_between("conf_level", conf_level, 0, 1)
    require_between("or_", or_, 0)
    alternative = match_argument("alternative", alternative, ALTERNATIVES)
    counts = read_counts(x, y=y)
    counts.require_dimensions(2, "x and y")
    values = counts.round_values()
    if values.shape == (2, 2):
        distribution = ConditionalDistribution.from_tables(values[:, :, None])
        return AssociationTest(
            method=METHOD,
            data_name=counts.data_name,
            p_value=distribution.compute_p_value(or_, alternative),
            alternative=alternative,
            null_value=or_,
            estimate=distribution.estimate_odds_ratio(),
            estimate_name="odds ratio",
            conf_int=distribution.compute_interval(conf_level, alternative) if conf_int else None,
            conf_level=conf_level,
        )
    if alternative != "two.sided" or or_ != 1:
        raise CatregError(
            f"alternative and or_ apply only to a 2 x 2 table, but x has shape {values.shape}. "
            "Omit them."
        )
    values = values[np.ix_(values.any(axis=1), values.any(axis=0))]
    if min(values.shape) < 2:
        p_value = 1.0
    elif simulate_p_value:
        p_value = simulate_p(values, _sum_log_factorials, B, seed)
    else:
        p_value = compute_exact_p(values)
    return AssociationTest(
        method=METHOD + (describe_simulation(B) if simulate_p_value else ""),
        data_name=counts.data_name,
        p_value=p_value,
        alternative=alternative,
    )


def _sum_log_factorials(tables: Array) -> Array:
    """Return each table's negated log probability, up to a constant."""
    return np.asarray(scipy.special.gammaln(tables + 1).sum(axis=1))
