"""Cameron and Trivedi's regression test of equidispersion."""

from collections.abc import Callable
from numbers import Real

import numpy as np
import scipy

from catreg.arrays import Array
from catreg.core.model import FittedModel
from catreg.core.requirements import require_fit
from catreg.core.residuals import compute_fitted_mean
from catreg.data.scope import find_caller_name
from catreg.descriptive.association.result import ALTERNATIVES, AssociationTest
from catreg.errors import CatregError, match_argument

TITLES = {"greater": "Overdispersion", "two.sided": "Dispersion", "less": "Underdispersion"}


def dispersiontest(
    object: FittedModel,
    trafo: float | Callable[[Array], Array] | None = None,
    alternative: str = "greater",
) -> AssociationTest:
    """Test that a Poisson model's variance equals its mean, like R's ``AER::dispersiontest``.

    The alternative is Var(y) = mu + alpha * trafo(mu). Prior weights count as frequencies.

    Parameters
    ----------
    object
        A fit of ``glm`` with ``family=poisson``.
    trafo
        A positive function of the means, or the exponent of a power. By default the variance is
        linear in the mean, and the estimate is the dispersion 1 + alpha.
    alternative
        "greater" for overdispersion, "less" for underdispersion, or "two.sided".

    Returns
    -------
    AssociationTest
        With the z ``statistic``, ``p_value`` and ``estimate``.

    Examples
    --------
    >>> fit = glm("breaks ~ wool + tension", poisson, data("warpbreaks"))
    >>> round(dispersiontest(fit).estimate, 2)
    3.94
    """
    fit = require_fit(object, "dispersiontest")
    alternative = match_argument("alternative", alternative, tuple(ALTERNATIVES))
    variance = getattr(fit.spec.family, "variance", None)
    if getattr(variance, "name", None) != "mu" or fit.statistics.estimates_dispersion:
        raise CatregError(
            "dispersiontest() needs a Poisson model, whose variance equals its mean. Fit glm() "
            "with family=poisson, or use saturated_test() for grouped proportions."
        )
    data = fit.training_data
    is_used = data.weights > 0
    y, weights = data.observed[is_used, 0], data.weights[is_used]
    if (weights % 1).any() or weights.sum() < 2:
        raise CatregError(
            "dispersiontest() needs at least 2 counts, with integer weights. For rates, model the "
            "counts with offset(log(exposure))."
        )
    mean = compute_fitted_mean(fit)[is_used, 0]
    excess, regressor = ((y - mean) ** 2 - y) / mean, _transform_mean(trafo, mean) / mean
    sum_of_squares = weights @ regressor**2
    alpha = float(weights @ (regressor * excess) / sum_of_squares)
    residual_variance = weights @ (excess - alpha * regressor) ** 2 / (weights.sum() - 1)
    z = float(alpha / np.sqrt(residual_variance / sum_of_squares))
    lower, upper = scipy.special.ndtr([z, -z]).tolist()
    null_value = float(trafo is None)
    return AssociationTest(
        method=f"{TITLES[alternative]} test",
        data_name=find_caller_name(object) or "object",
        statistic=z,
        statistic_name="z",
        p_value={"less": lower, "greater": upper}.get(alternative, 2 * min(lower, upper)),
        alternative=alternative,
        null_value=null_value,
        estimate=null_value + alpha,
        estimate_name="dispersion" if trafo is None else "alpha",
    )


@np.errstate(all="ignore")
def _transform_mean(trafo: object, mean: Array) -> Array:
    if trafo is None:
        return mean
    if not (callable(trafo) or isinstance(trafo, Real)):
        raise CatregError(f"trafo={trafo!r} must be a number, a function or None.")
    values = np.asarray(trafo(mean.copy()) if callable(trafo) else mean ** float(trafo), float)
    if values.shape not in ((), mean.shape) or not (np.isfinite(values) & (values > 0)).all():
        raise CatregError("trafo must give a finite positive number for each fitted mean.")
    return values
