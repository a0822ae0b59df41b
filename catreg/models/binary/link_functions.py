"""The link functions, which also name a link without quotes: `binomial(link=probit)`."""

import math
from collections.abc import Callable, Sequence
from typing import Any, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from catreg.arrays import Array
from catreg.errors import CatregError, format_list
from catreg.families.mean_links import MEAN_LINKS

type LinkArgument = str | Callable[..., Any]
type NumericValues = pd.Series | pd.DataFrame | Array | float


def apply_elementwise(function: Callable[[Array], Array], x: ArrayLike) -> NumericValues:
    """Return `function(x)`, with the labels of `x` if it is a pandas object."""
    try:
        values = np.asarray(x, float)
    except (TypeError, ValueError) as error:
        raise CatregError(f"A link function takes numbers: {error}.") from None
    with np.errstate(all="ignore"):
        values = np.asarray(function(values))
    if isinstance(x, pd.DataFrame):
        return pd.DataFrame(values, x.index, x.columns)
    if isinstance(x, pd.Series):
        return pd.Series(values, x.index, name=x.name)
    return values if values.ndim else float(values)


def _apply_quantile_link(name: str, p: ArrayLike) -> NumericValues:
    def compute_quantiles(values: Array) -> Array:
        if (invalid := values[(values < 0) | (values > 1)]).size:
            raise CatregError(f"{name}() takes probabilities in [0, 1], but p has {invalid[0]:g}.")
        limits = np.where(values == 0, -np.inf, np.inf)
        return np.where(np.isin(values, (0, 1)), limits, MEAN_LINKS[name].compute_predictor(values))

    return apply_elementwise(compute_quantiles, p)


def logit(p: ArrayLike) -> NumericValues:
    """Return log(p / (1 - p)), R's link ``logit``; a family accepts this as ``link``.

    Parameters
    ----------
    p
        Probabilities.

    Returns
    -------
    float, ndarray, Series or DataFrame
        The linear predictors, with the shape and labels of ``p``.

    Examples
    --------
    >>> round(logit(0.75), 4)
    1.0986
    """
    return _apply_quantile_link("logit", p)


def probit(p: ArrayLike) -> NumericValues:
    """Return the standard normal quantile, R's link ``probit``; a family accepts this as ``link``.

    Parameters
    ----------
    p
        Probabilities.

    Returns
    -------
    float, ndarray, Series or DataFrame
        The linear predictors, with the shape and labels of ``p``.

    Examples
    --------
    >>> round(probit(0.975), 4)
    1.96
    """
    return _apply_quantile_link("probit", p)


def cloglog(p: ArrayLike) -> NumericValues:
    """Return log(-log(1 - p)), R's link ``cloglog``; a family accepts this as ``link``.

    Parameters
    ----------
    p
        Probabilities.

    Returns
    -------
    float, ndarray, Series or DataFrame
        The linear predictors, with the shape and labels of ``p``.

    Examples
    --------
    >>> round(cloglog(0.5), 4)
    -0.3665
    """
    return _apply_quantile_link("cloglog", p)


def cauchit(p: ArrayLike) -> NumericValues:
    """Return the standard Cauchy quantile, R's link ``cauchit``; a family accepts this as ``link``.

    Parameters
    ----------
    p
        Probabilities.

    Returns
    -------
    float, ndarray, Series or DataFrame
        The linear predictors, with the shape and labels of ``p``.

    Examples
    --------
    >>> round(cauchit(0.75), 4)
    1.0
    """
    return _apply_quantile_link("cauchit", p)


def identity(mean: ArrayLike) -> NumericValues:
    """Return the mean itself, R's link ``identity``; a family accepts this as ``link``.

    Parameters
    ----------
    mean
        Means of the response.

    Returns
    -------
    float, ndarray, Series or DataFrame
        The linear predictors, with the shape and labels of ``mean``.

    Examples
    --------
    >>> round(identity(2), 4)
    2.0
    """
    return apply_elementwise(MEAN_LINKS["identity"].compute_predictor, mean)


def inverse(mean: ArrayLike) -> NumericValues:
    """Return 1 / mean, R's link ``inverse``; a family accepts this as ``link``.

    Parameters
    ----------
    mean
        Means of the response.

    Returns
    -------
    float, ndarray, Series or DataFrame
        The linear predictors, with the shape and labels of ``mean``.

    Examples
    --------
    >>> round(inverse(4), 4)
    0.25
    """
    return apply_elementwise(MEAN_LINKS["inverse"].compute_predictor, mean)


LINK_FUNCTIONS = (
    logit,
    probit,
    cloglog,
    cauchit,
    identity,
    inverse,
    np.log,
    np.sqrt,
    math.log,
    math.sqrt,
)


def resolve_link_name(link: LinkArgument, names: Sequence[str]) -> str:
    """Return the element of `names` that `link` denotes, without partial matching."""
    is_function = any(link is function for function in LINK_FUNCTIONS)
    name = cast(Any, link).__name__ if is_function else link
    if not isinstance(name, str) or name not in names:
        raise CatregError(f"link={name!r} is not available. Choose from {format_list(names)}.")
    return str(name)
