"""The log-likelihood and the information criteria."""

import math
from collections.abc import Callable, Sequence
from numbers import Real
from typing import Protocol, Self, overload

import numpy as np
import pandas as pd

from catreg.arguments import require_defaults
from catreg.arrays import Array
from catreg.core.keyword_aliases import accept_fit_or_object
from catreg.core.model import FittedModel
from catreg.core.requirements import require_fit
from catreg.errors import CatregError
from catreg.formatting.numbers import format_number
from catreg.inference.comparability import find_model_names, require_same_cases
from catreg.optimize.solution import PointEstimate


class LogLik(float):
    """A float with the attributes `df` and `nobs`, which prints as in R."""

    df: int
    nobs: float

    def __new__(cls, value: float, df: int = 0, nobs: float = 0) -> Self:
        self = super().__new__(cls, value)
        self.df, self.nobs = df, nobs
        return self

    def __repr__(self) -> str:
        return f"'log Lik.' {format_number(self)} (df={self.df})"


class BoundAIC(Protocol):
    """The type of `AIC` with its first argument bound."""

    @overload
    def __call__(self, *, k: float = 2) -> float: ...
    @overload
    def __call__(
        self, other: FittedModel, /, *others: FittedModel, k: float = 2
    ) -> pd.DataFrame: ...


@accept_fit_or_object
def logLik(fit: FittedModel) -> LogLik:
    """Return the maximized log-likelihood, like R's `logLik`.

    Parameters
    ----------
    fit
        A fitted model.

    Returns
    -------
    LogLik
        A float with the attributes `df` and `nobs`; NaN for a quasi-likelihood.

    Examples
    --------
    >>> logLik(clm("rating ~ temp + contact", data=data("wine")))
    'log Lik.' -86.49192 (df=6)
    """
    statistics = require_fit(fit, "logLik").statistics
    # R counts an estimated dispersion as a parameter.
    df = statistics.rank + statistics.estimates_dispersion
    df += fit.layout.tool_defaults.auxiliary_parameter_count
    return LogLik(statistics.loglik, df, statistics.nobs)


@overload
def AIC(fit: FittedModel, *, k: float = 2) -> float: ...
@overload
def AIC(
    fit: FittedModel, other: FittedModel, /, *others: FittedModel, k: float = 2
) -> pd.DataFrame: ...
@accept_fit_or_object
def AIC(fit: FittedModel, *others: FittedModel, k: float = 2) -> float | pd.DataFrame:
    """Return Akaike's information criterion, like R's `AIC`.

    Parameters
    ----------
    fit, *others
        Fits to the same cases.
    k
        The penalty for each parameter.

    Returns
    -------
    float or DataFrame
        The criterion of one fit, or a table with the columns `df` and `AIC` for several.

    Examples
    --------
    >>> round(AIC(clm("rating ~ temp + contact", data=data("wine"))), 2)
    184.98
    """
    return _evaluate_criterion("AIC", [fit, *others], lambda nobs: _validate_penalty(k))


@overload
def BIC(fit: FittedModel) -> float: ...
@overload
def BIC(fit: FittedModel, other: FittedModel, /, *others: FittedModel) -> pd.DataFrame: ...
@accept_fit_or_object
def BIC(fit: FittedModel, *others: FittedModel) -> float | pd.DataFrame:
    """Return Schwarz's Bayesian information criterion, like R's `BIC`.

    Parameters
    ----------
    fit, *others
        Fits to the same cases.

    Returns
    -------
    float or DataFrame
        The criterion of one fit, or a table with the columns `df` and `BIC` for several.

    Examples
    --------
    >>> round(BIC(clm("rating ~ temp + contact", data=data("wine"))), 2)
    198.64
    """
    return _evaluate_criterion("BIC", [fit, *others], math.log)


def extractAIC(fit: FittedModel, scale: float = 0, k: float = 2) -> Array:
    """Return the criterion that `step` minimizes, like R's `extractAIC`.

    Parameters
    ----------
    fit
        A fitted model.
    scale
        Only R's default is supported.
    k
        The penalty for each parameter.

    Returns
    -------
    ndarray
        The number of parameters, and the criterion. As in R, it penalizes n log(RSS / n) for
        `lm`, and the deviance for `loglm`.

    Examples
    --------
    >>> extractAIC(clm("rating ~ temp + contact", data=data("wine"))).round(2).tolist()
    [6.0, 184.98]
    """
    require_fit(fit, "extractAIC")
    require_defaults({"scale": scale}, scale=0)
    maximum = PointEstimate(fit.estimates, fit.statistics.objective_value, fit.rank, fit.converged)
    return np.array([fit.rank, compute_aic(fit, maximum, k)])


def compute_aic(fit: FittedModel, estimate: PointEstimate, k: float) -> float:
    """Return the criterion of a submodel of `fit`. As in R, a dispersion adds 2 for any `k`."""
    statistics, penalty = fit.statistics, _validate_penalty(k) * estimate.rank
    match fit.layout.tool_defaults.selection_criterion:
        case "rss":
            mean_square = statistics.compute_deviance(estimate) / statistics.nobs
            return (
                statistics.nobs * (math.log(mean_square) if mean_square > 0 else -math.inf)
                + penalty
            )
        case "deviance":
            return statistics.compute_deviance(estimate) + penalty
    return -2 * statistics.compute_loglik(estimate) + penalty + 2 * statistics.estimates_dispersion


def _validate_penalty(k: object) -> float:
    if not isinstance(k, Real) or not 0 <= float(k) < math.inf:
        raise CatregError(f"k={k!r} must be a penalty for each parameter, such as 2 or log(n).")
    return float(k)


def _evaluate_criterion(
    name: str, fits: Sequence[FittedModel], compute_penalty: Callable[[float], float]
) -> float | pd.DataFrame:
    """`compute_penalty` maps the number of observations to the penalty for each parameter."""
    require_same_cases(fits, name)
    logliks = [logLik(fit) for fit in fits]
    values = [-2 * loglik + compute_penalty(loglik.nobs) * loglik.df for loglik in logliks]
    if len(fits) == 1:
        return values[0]
    columns = {"df": [loglik.df for loglik in logliks], name: values}
    return pd.DataFrame(columns, find_model_names(fits))
