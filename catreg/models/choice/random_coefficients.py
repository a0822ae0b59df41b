"""R's functions that describe the random coefficients of a mixed logit."""

from collections.abc import Callable, Sequence
from typing import overload

import numpy as np
import pandas as pd

from catreg.core.model import FittedModel
from catreg.core.random_coefficients import RandomCoefficient
from catreg.core.requirements import require_fit
from catreg.errors import CatregError, format_suggestion
from catreg.models.choice.mixed_result import MixedMlogit
from catreg.models.choice.result import reject_fixed_coefficients

type Labels = str | Sequence[str] | None


@overload
def rpar(fit: FittedModel, par: str, norm: str | None = ...) -> RandomCoefficient: ...  # type: ignore[overload-overlap]
@overload
def rpar(
    fit: FittedModel, par: Sequence[str] | None = ..., norm: str | None = ...
) -> dict[str, RandomCoefficient]: ...
def rpar(
    fit: FittedModel, par: Labels = None, norm: str | None = None
) -> RandomCoefficient | dict[str, RandomCoefficient]:
    """Return the distributions of random coefficients, like R's ``mlogit::rpar``.

    Parameters
    ----------
    fit
        A mixed logit from ``mlogit(rpar=)``.
    par
        The label of one random coefficient, or several labels; by default, all.
    norm
        A fixed coefficient, such as that of a price, whose absolute value is the divisor.

    Returns
    -------
    RandomCoefficient or dict
        One for a single label, else a dict by label. ``summary`` gives its quartiles and mean.

    Examples
    --------
    >>> fit = mlogit("choice ~ wait + gcost", data("TravelMode"), idx=["individual", "mode"],
    ...              rpar={"wait": "n"})
    >>> rpar(fit, "wait")
    normal distribution with parameters -0.195 (mean) and 0.121 (sd)
    """
    return _select_coefficients(_require_mixed_logit(fit, "rpar"), par, norm)


@overload
def stdev(fit: RandomCoefficient, par: None = ..., norm: None = ...) -> float: ...
@overload
def stdev(fit: FittedModel, par: str, norm: str | None = ...) -> float: ...  # type: ignore[overload-overlap]
@overload
def stdev(
    fit: FittedModel, par: Sequence[str] | None = ..., norm: str | None = ...
) -> pd.Series: ...
def stdev(
    fit: FittedModel | RandomCoefficient, par: Labels = None, norm: str | None = None
) -> float | pd.Series:
    """Return the standard deviations of random coefficients, like R's ``mlogit::stdev``.

    They are those of the coefficients themselves, not a log-normal's ``sdlog`` or a span.

    Parameters
    ----------
    fit
        A mixed logit from ``mlogit(rpar=)``, or one distribution from ``rpar``.
    par
        The label of one random coefficient, or several labels; by default, all.
    norm
        A fixed coefficient, such as that of a price, whose absolute value is the divisor.

    Returns
    -------
    float or Series
        A number for one coefficient, else a Series by label.

    Examples
    --------
    >>> fit = mlogit("choice ~ wait + gcost", data("TravelMode"), idx=["individual", "mode"],
    ...              rpar={"wait": "n"})
    >>> stdev(fit).round(2).to_dict()
    {'wait': 0.12}
    """
    values = _map_coefficients(RandomCoefficient.stdev, fit, par, norm, "stdev")
    return pd.Series(values) if isinstance(values, dict) else values


@overload
def med(fit: RandomCoefficient, par: None = ..., norm: None = ...) -> float: ...
@overload
def med(fit: FittedModel, par: str, norm: str | None = ...) -> float: ...  # type: ignore[overload-overlap]
@overload
def med(fit: FittedModel, par: Sequence[str] | None = ..., norm: str | None = ...) -> pd.Series: ...
def med(
    fit: FittedModel | RandomCoefficient, par: Labels = None, norm: str | None = None
) -> float | pd.Series:
    """Return the medians of random coefficients, like R's ``mlogit::med``.

    Parameters
    ----------
    fit
        A mixed logit from ``mlogit(rpar=)``, or one distribution from ``rpar``.
    par
        The label of one random coefficient, or several labels; by default, all.
    norm
        A fixed coefficient, such as that of a price, whose absolute value is the divisor.

    Returns
    -------
    float or Series
        A number for one coefficient, else a Series by label.

    Examples
    --------
    >>> fit = mlogit("choice ~ wait + gcost", data("TravelMode"), idx=["individual", "mode"],
    ...              rpar={"wait": "n"})
    >>> med(fit).round(2).to_dict()
    {'wait': -0.19}
    """
    values = _map_coefficients(lambda x: float(x.quantile(0.5)), fit, par, norm, "med")
    return pd.Series(values) if isinstance(values, dict) else values


@overload
def rg(fit: RandomCoefficient, par: None = ..., norm: None = ...) -> pd.Series: ...
@overload
def rg(fit: FittedModel, par: str, norm: str | None = ...) -> pd.Series: ...  # type: ignore[overload-overlap]
@overload
def rg(
    fit: FittedModel, par: Sequence[str] | None = ..., norm: str | None = ...
) -> pd.DataFrame: ...
def rg(
    fit: FittedModel | RandomCoefficient, par: Labels = None, norm: str | None = None
) -> pd.Series | pd.DataFrame:
    """Return the ranges of random coefficients, like R's ``mlogit::rg``.

    Parameters
    ----------
    fit
        A mixed logit from ``mlogit(rpar=)``, or one distribution from ``rpar``.
    par
        The label of one random coefficient, or several labels; by default, all.
    norm
        A fixed coefficient, such as that of a price, whose absolute value is the divisor.

    Returns
    -------
    Series or DataFrame
        ``Min.`` and ``Max.`` of one coefficient, else a column of them for each.

    Examples
    --------
    >>> fit = mlogit("choice ~ wait + gcost", data("TravelMode"), idx=["individual", "mode"],
    ...              rpar={"wait": "n"})
    >>> rg(fit)["wait"].to_dict()
    {'Min.': -inf, 'Max.': inf}
    """
    values = _map_coefficients(lambda x: x.summary()[["Min.", "Max."]], fit, par, norm, "rg")
    return pd.DataFrame(values) if isinstance(values, dict) else values


def cov_mlogit(fit: FittedModel) -> pd.DataFrame:
    """Return the covariance of the random coefficients, like R's ``mlogit::cov.mlogit``.

    A log-normal coefficient enters by its logarithm. Uncorrelated coefficients are included.

    Parameters
    ----------
    fit
        A mixed logit from ``mlogit(rpar=)``.

    Returns
    -------
    DataFrame
        In the order of the argument ``rpar``.

    Examples
    --------
    >>> fit = mlogit("choice ~ wait + gcost", data("TravelMode"), idx=["individual", "mode"],
    ...              rpar={"wait": "n", "gcost": "n"}, correlation=True)
    >>> cov_mlogit(fit).shape
    (2, 2)
    """
    return _require_mixed_logit(fit, "cov_mlogit").vcov(what="rpar")


def cor_mlogit(fit: FittedModel) -> pd.DataFrame:
    """Return the correlations of the random coefficients, like R's ``mlogit::cor.mlogit``.

    A log-normal coefficient enters by its logarithm. Uncorrelated coefficients are included.

    Parameters
    ----------
    fit
        A mixed logit from ``mlogit(rpar=)``.

    Returns
    -------
    DataFrame
        In the order of the argument ``rpar``.

    Examples
    --------
    >>> fit = mlogit("choice ~ wait + gcost", data("TravelMode"), idx=["individual", "mode"],
    ...              rpar={"wait": "n", "gcost": "n"}, correlation=True)
    >>> cor_mlogit(fit).round(6)["wait"]["wait"].item()
    1.0
    """
    covariance = _require_mixed_logit(fit, "cor_mlogit").vcov(what="rpar")
    deviations = np.sqrt(np.diag(covariance))
    return pd.DataFrame(covariance / np.outer(deviations, deviations))


def _require_mixed_logit(fit: object, tool: str) -> MixedMlogit:
    model = require_fit(fit, tool)
    if not isinstance(model, MixedMlogit):
        reject_fixed_coefficients(f"{tool}()")
    return model


def _select_coefficients(
    fit: MixedMlogit, par: Labels, norm: str | None
) -> RandomCoefficient | dict[str, RandomCoefficient]:
    coefficients = fit.rpar
    labels = list(coefficients) if par is None else np.ravel(par).tolist()
    for label in labels:
        if label not in coefficients:
            suggestion = format_suggestion(label, coefficients)
            raise CatregError(f"par={label!r} is not a random coefficient. {suggestion}")
    if norm is not None:
        estimates = fit.coef().iloc[fit.spec.find_parameters("location")].dropna()
        if norm not in (fixed := [x for x in estimates.index if x not in coefficients]):
            suggestion = format_suggestion(norm, fixed)
            raise CatregError(f"norm={norm!r} is not a fixed coefficient. {suggestion}")
        coefficients = {k: x.divide_by(abs(estimates[norm])) for k, x in coefficients.items()}
    return coefficients[par] if isinstance(par, str) else {x: coefficients[x] for x in labels}


def _map_coefficients[T](
    function: Callable[[RandomCoefficient], T],
    fit: FittedModel | RandomCoefficient,
    par: Labels,
    norm: str | None,
    tool: str,
) -> T | dict[str, T]:
    if isinstance(fit, RandomCoefficient):
        return function(fit)
    selected = _select_coefficients(_require_mixed_logit(fit, tool), par, norm)
    if isinstance(selected, RandomCoefficient):
        return function(selected)
    return {label: function(x) for label, x in selected.items()}
