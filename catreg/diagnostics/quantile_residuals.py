"""Dunn and Smyth's randomized quantile residuals."""

from typing import Any

import numpy as np
import pandas as pd
import scipy

from catreg.arguments import make_random_generator, require_count
from catreg.arrays import Array
from catreg.core.model import FittedModel
from catreg.core.requirements import require_fit
from catreg.core.residuals import compute_fitted_mean
from catreg.errors import CatregError, match_argument

MAX_SIMULATIONS = 100_000
INTEGER_TOLERANCE = 1e-6

type TailProbabilities = tuple[Array, Array, Array]
"""For each case, the probabilities of a response below, equal to and above the observed one."""


def quantile_residuals(
    model: FittedModel,
    seed: int | np.random.Generator | None = 0,
    *,
    scale: str = "normal",
    nsim: int = 1000,
) -> pd.Series:
    """Compute randomized quantile residuals, like R's ``statmod::qresiduals``, for any model.

    A residual is drawn uniformly between the fitted distribution function just below the observed
    response and at it, so under the model it is standard normal even for a discrete response.
    Categories are ordered as in ``model.outcomes``. A row of multinomial counts is represented by
    the sum of its category indices, whose distribution is simulated. A row with a frequency weight
    gets one residual. With random effects, the distribution is that of ``model.probabilities()``.

    Parameters
    ----------
    model
        A fit with a likelihood.
    seed
        The seed or generator of the draws; None gives different residuals in each call.
    scale
        "normal", or "uniform" for residuals between 0 and 1, as in R's DHARMa.
    nsim
        The number of simulated responses for a row of multinomial counts.

    Returns
    -------
    Series
        A value for each case; NaN for a case of weight zero.

    Examples
    --------
    >>> fit = polr("Improved ~ Treatment + Age", data("Arthritis"))
    >>> quantile_residuals(fit, seed=1).shape
    (84,)
    """
    fit = require_fit(model, "quantile_residuals")
    is_normal = match_argument("scale", scale, ("normal", "uniform")) == "normal"
    simulation_count = require_count("nsim", nsim, 1, MAX_SIMULATIONS)
    generator, data = make_random_generator(seed), fit.training_data
    if not fit.statistics.has_likelihood:
        raise CatregError(
            "quantile_residuals() needs a response distribution, which a quasi-likelihood does "
            "not define. Refit with a family such as binomial or poisson, or use rstandard()."
        )
    mean, uniforms = compute_fitted_mean(fit), generator.random(len(data.cases))
    if fit.spec.family.mean_sums_to_one:
        below, equal, above = _compute_categorical_tails(fit, mean, generator, simulation_count)
    else:
        below, equal, above = _compute_numeric_tails(fit, mean[:, 0])
    lower, upper = below + uniforms * equal, above + (1 - uniforms) * equal
    # The smaller tail keeps its precision for an extreme response.
    quantiles = np.where(lower < upper, 1, -1) * scipy.special.ndtri(np.minimum(lower, upper))
    return data.cases.to_series(
        np.where(data.weights > 0, quantiles if is_normal else lower, np.nan)
    )


def _compute_categorical_tails(
    fit: FittedModel, mean: Array, generator: np.random.Generator, simulation_count: int
) -> TailProbabilities:
    data, probabilities = fit.training_data, np.nan_to_num(mean)
    observed, indices = np.nan_to_num(data.observed), np.arange(mean.shape[1])
    # A response of counts records its row totals, which exclude any frequency weights.
    trial_counts = getattr(data, "trials", getattr(data, "trial_counts", None))
    if trial_counts is None and np.isin(observed, (0, 1)).all():
        signs = np.sign(indices - observed.argmax(axis=1)[:, None])
        below, equal, above = ((probabilities * (signs == x)).sum(axis=1) for x in (-1, 0, 1))
        return below, equal, above
    trials = _round_counts(data.weights if trial_counts is None else trial_counts)
    totals = _round_counts(observed * trials[:, None]) @ indices
    if len(indices) == 2:
        return _compute_discrete_tails(scipy.stats.binom(trials, probabilities[:, 1]), totals)
    probabilities /= probabilities.sum(axis=1, keepdims=True)
    # The observed response counts as one more draw, so that no residual is infinite.
    counts = np.outer([0, 1, 0], np.ones(len(totals)))
    for _ in range(simulation_count):
        draws = generator.multinomial(trials.astype(int), probabilities) @ indices
        counts += np.sign(draws - totals) == np.array([[-1], [0], [1]])
    below, equal, above = counts / (simulation_count + 1)
    return below, equal, above


@np.errstate(all="ignore")
def _compute_numeric_tails(fit: FittedModel, mean: Array) -> TailProbabilities:
    """The variance function identifies the exponential dispersion family."""
    data, variance = fit.training_data, getattr(fit.spec.family, "variance", None)
    y, dispersion = data.observed[:, 0], fit.statistics.dispersion / data.weights
    match getattr(variance, "name", None), getattr(variance, "theta", None):
        case "mu", _:
            return _compute_discrete_tails(scipy.stats.poisson(mean), _round_counts(y))
        case _, float(theta) | int(theta):
            counts = scipy.stats.nbinom(theta, theta / (theta + mean))
            return _compute_discrete_tails(counts, _round_counts(y))
        case "constant", _:
            distribution = scipy.stats.norm(mean, np.sqrt(dispersion))
        case "mu^2", _:
            distribution = scipy.stats.gamma(1 / dispersion, scale=mean * dispersion)
        case "mu^3", _:
            distribution = scipy.stats.invgauss(mean * dispersion, scale=1 / dispersion)
        case _:
            raise CatregError(
                "quantile_residuals() needs the distribution of each case's response, which this "
                f"{fit.call.function.__name__}() fit does not define. Use residuals()."
            )
    return distribution.cdf(y), np.zeros(len(y)), distribution.sf(y)


def _compute_discrete_tails(distribution: Any, y: Array) -> TailProbabilities:
    return distribution.cdf(y - 1), distribution.pmf(y), distribution.sf(y)


def _round_counts(counts: Array) -> Array:
    rounded: Array = np.round(counts)
    if (np.abs(counts - rounded) > INTEGER_TOLERANCE * np.maximum(rounded, 1)).any():
        raise CatregError(
            "quantile_residuals() needs integer counts, but the response or its number of trials "
            "has fractions. Use residuals()."
        )
    return rounded
