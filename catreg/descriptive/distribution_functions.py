"""R's density, distribution and quantile functions, which keep pandas labels."""

import inspect
from collections.abc import Callable

from numpy.typing import ArrayLike

from catreg.descriptive.probability_laws import Numbers, evaluate_law

LAW_TITLES = {
    "norm": "normal",
    "logis": "logistic",
    "chisq": "chi-squared",
    "t": "Student's t",
    "f": "F",
    "binom": "binomial",
    "pois": "Poisson",
}
FUNCTION_TITLES = {"d": "density", "p": "distribution function", "q": "quantile function"}
PARAMETER_DESCRIPTIONS = {
    "x": "The values.",
    "q": "The quantiles.",
    "p": "The probabilities.",
    "mean": "The mean.",
    "sd": "The standard deviation, which must be positive.",
    "location": "The location, which is the mean.",
    "scale": "The scale, which must be positive.",
    "df": "The degrees of freedom.",
    "df1": "The degrees of freedom of the numerator.",
    "df2": "The degrees of freedom of the denominator.",
    "ncp": "The noncentrality parameter.",
    "size": "The number of trials.",
    "prob": "The probability of success in each trial.",
    "lambda_": "The mean; R's ``lambda``, which is a keyword in Python.",
    "log": "Whether to return the logarithm of the density.",
    "lower_tail": "Whether probabilities are P(X <= x); otherwise they are P(X > x).",
    "log_p": "Whether probabilities are on the log scale.",
}
DOCSTRING_TEMPLATE = """Evaluate the {law} {kind}, like R's ``{name}``.

Parameters
----------
{parameters}

Returns
-------
float, numpy.ndarray, pandas.Series or pandas.DataFrame
    With the labels of the first pandas argument that has the shape of the result.

Examples
--------
>>> round({name}({arguments}), 4)
{result}
"""


def document_function[F: Callable[..., Numbers]](arguments: str, result: float) -> Callable[[F], F]:
    """Build the docstring from the name, the signature and an example call."""

    def set_docstring(function: F) -> F:
        name, keys = function.__name__, inspect.signature(function).parameters
        function.__doc__ = DOCSTRING_TEMPLATE.format(
            law=LAW_TITLES[name[1:]],
            kind=FUNCTION_TITLES[name[0]],
            name=name,
            parameters="\n".join(f"{key}\n    {PARAMETER_DESCRIPTIONS[key]}" for key in keys),
            arguments=arguments,
            result=result,
        )
        return function

    return set_docstring


@document_function("1.96", 0.0584)
def dnorm(x: ArrayLike, mean: ArrayLike = 0, sd: ArrayLike = 1, log: bool = False) -> Numbers:
    return evaluate_law("dnorm", x, {"mean": mean, "sd": sd}, is_log=log)


@document_function("1.96", 0.975)
def pnorm(
    q: ArrayLike,
    mean: ArrayLike = 0,
    sd: ArrayLike = 1,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Numbers:
    return evaluate_law("pnorm", q, {"mean": mean, "sd": sd}, lower_tail, log_p)


@document_function("0.95", 1.6449)
def qnorm(
    p: ArrayLike,
    mean: ArrayLike = 0,
    sd: ArrayLike = 1,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Numbers:
    return evaluate_law("qnorm", p, {"mean": mean, "sd": sd}, lower_tail, log_p)


@document_function("1", 0.1966)
def dlogis(
    x: ArrayLike, location: ArrayLike = 0, scale: ArrayLike = 1, log: bool = False
) -> Numbers:
    return evaluate_law("dlogis", x, {"location": location, "scale": scale}, is_log=log)


@document_function("1", 0.7311)
def plogis(
    q: ArrayLike,
    location: ArrayLike = 0,
    scale: ArrayLike = 1,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Numbers:
    return evaluate_law("plogis", q, {"location": location, "scale": scale}, lower_tail, log_p)


@document_function("0.95", 2.9444)
def qlogis(
    p: ArrayLike,
    location: ArrayLike = 0,
    scale: ArrayLike = 1,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Numbers:
    return evaluate_law("qlogis", p, {"location": location, "scale": scale}, lower_tail, log_p)


@document_function("3, df=2", 0.1116)
def dchisq(x: ArrayLike, df: ArrayLike, ncp: ArrayLike = 0, log: bool = False) -> Numbers:
    return evaluate_law("dchisq", x, {"df": df, "ncp": ncp}, is_log=log)


@document_function("3, df=2", 0.7769)
def pchisq(
    q: ArrayLike, df: ArrayLike, ncp: ArrayLike = 0, lower_tail: bool = True, log_p: bool = False
) -> Numbers:
    return evaluate_law("pchisq", q, {"df": df, "ncp": ncp}, lower_tail, log_p)


@document_function("0.95, df=2", 5.9915)
def qchisq(
    p: ArrayLike, df: ArrayLike, ncp: ArrayLike = 0, lower_tail: bool = True, log_p: bool = False
) -> Numbers:
    return evaluate_law("qchisq", p, {"df": df, "ncp": ncp}, lower_tail, log_p)


@document_function("2, df=9", 0.0617)
def dt(x: ArrayLike, df: ArrayLike, ncp: ArrayLike = 0, log: bool = False) -> Numbers:
    return evaluate_law("dt", x, {"df": df, "ncp": ncp}, is_log=log)


@document_function("2, df=9", 0.9617)
def pt(
    q: ArrayLike, df: ArrayLike, ncp: ArrayLike = 0, lower_tail: bool = True, log_p: bool = False
) -> Numbers:
    return evaluate_law("pt", q, {"df": df, "ncp": ncp}, lower_tail, log_p)


@document_function("0.95, df=9", 1.8331)
def qt(
    p: ArrayLike, df: ArrayLike, ncp: ArrayLike = 0, lower_tail: bool = True, log_p: bool = False
) -> Numbers:
    return evaluate_law("qt", p, {"df": df, "ncp": ncp}, lower_tail, log_p)


@document_function("3, 2, 9", 0.0602)
def df(
    x: ArrayLike, df1: ArrayLike, df2: ArrayLike, ncp: ArrayLike = 0, log: bool = False
) -> Numbers:
    return evaluate_law("df", x, {"df1": df1, "df2": df2, "ncp": ncp}, is_log=log)


@document_function("3, 2, 9", 0.8996)
def pf(
    q: ArrayLike,
    df1: ArrayLike,
    df2: ArrayLike,
    ncp: ArrayLike = 0,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Numbers:
    return evaluate_law("pf", q, {"df1": df1, "df2": df2, "ncp": ncp}, lower_tail, log_p)


@document_function("0.95, 2, 9", 4.2565)
def qf(
    p: ArrayLike,
    df1: ArrayLike,
    df2: ArrayLike,
    ncp: ArrayLike = 0,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Numbers:
    return evaluate_law("qf", p, {"df1": df1, "df2": df2, "ncp": ncp}, lower_tail, log_p)


@document_function("3, 10, 0.2", 0.2013)
def dbinom(x: ArrayLike, size: ArrayLike, prob: ArrayLike, log: bool = False) -> Numbers:
    return evaluate_law("dbinom", x, {"size": size, "prob": prob}, is_log=log)


@document_function("3, 10, 0.2", 0.8791)
def pbinom(
    q: ArrayLike, size: ArrayLike, prob: ArrayLike, lower_tail: bool = True, log_p: bool = False
) -> Numbers:
    return evaluate_law("pbinom", q, {"size": size, "prob": prob}, lower_tail, log_p)


@document_function("0.95, 10, 0.2", 4.0)
def qbinom(
    p: ArrayLike, size: ArrayLike, prob: ArrayLike, lower_tail: bool = True, log_p: bool = False
) -> Numbers:
    return evaluate_law("qbinom", p, {"size": size, "prob": prob}, lower_tail, log_p)


@document_function("3, 2", 0.1804)
def dpois(x: ArrayLike, lambda_: ArrayLike, log: bool = False) -> Numbers:
    return evaluate_law("dpois", x, {"lambda_": lambda_}, is_log=log)


@document_function("3, 2", 0.8571)
def ppois(
    q: ArrayLike, lambda_: ArrayLike, lower_tail: bool = True, log_p: bool = False
) -> Numbers:
    return evaluate_law("ppois", q, {"lambda_": lambda_}, lower_tail, log_p)


@document_function("0.95, 2", 5.0)
def qpois(
    p: ArrayLike, lambda_: ArrayLike, lower_tail: bool = True, log_p: bool = False
) -> Numbers:
    return evaluate_law("qpois", p, {"lambda_": lambda_}, lower_tail, log_p)


def ilogit(x: ArrayLike) -> Numbers:
    """Convert log odds to probabilities, like ``ilogit`` of R's faraway.

    Parameters
    ----------
    x
        The log odds.

    Returns
    -------
    float, numpy.ndarray, pandas.Series or pandas.DataFrame
        With the labels of ``x``.

    Examples
    --------
    >>> ilogit(0)
    0.5
    """
    return plogis(x)
