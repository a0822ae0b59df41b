"""VGAM's family functions for a categorical response."""

import functools
from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any

import numpy as np

from catreg.errors import CatregError, format_list, match_argument
from catreg.formula.deparse import make_constant
from catreg.formula.formulas import as_formula
from catreg.formula.syntax import Apply, Expression, Name
from catreg.models.vector.vglm_family import PROBABILITY_LINKS, PredictorNumbers, VglmFamily


def _record_expression[**P](function: Callable[P, VglmFamily]) -> Callable[P, VglmFamily]:
    """Store the call, because R's `Call:` line shows the arguments exactly as passed."""

    @functools.wraps(function)
    def run_recorded(*args: P.args, **kwargs: P.kwargs) -> VglmFamily:
        family = function(*args, **kwargs)
        arguments = tuple(
            (name, _build_expression(name, value, is_parallel=value is family.parallel))
            for name, value in (*((None, value) for value in args), *kwargs.items())
        )
        return replace(family, r_expression=Apply(Name(function.__name__), arguments))

    return run_recorded


@_record_expression
def acat(
    link: str = "loglink",
    parallel: bool | str = False,
    reverse: bool = False,
    zero: PredictorNumbers | None = None,
    ynames: bool = False,
) -> VglmFamily:
    """Model adjacent categories, like VGAM's ``acat``: log(P(Y = j + 1) / P(Y = j)) = eta_j.

    Parameters
    ----------
    link
        Only "loglink" is supported.
    parallel
        Whether all linear predictors share their slopes, or a formula that selects terms:
        ``"TRUE ~ x - 1"`` shares only those of x, and ``"FALSE ~ x"`` all but those of x.
    reverse
        Whether to invert each ratio.
    zero
        The linear predictors, numbered from 1, that have only an intercept.
    ynames
        Whether the labels of the linear predictors use the levels' names instead of numbers.

    Returns
    -------
    VglmFamily
        The ``family`` argument of ``vglm``.

    Examples
    --------
    >>> round(coef(vglm("Improved ~ Age", acat(parallel=True), data("Arthritis")))["Age"], 3).item()
    0.026
    """
    return VglmFamily("acat", _match_link(link, ["loglink"]), parallel, reverse, zero, ynames)


@_record_expression
def cratio(
    link: str = "logitlink",
    parallel: bool | str = False,
    reverse: bool = False,
    zero: PredictorNumbers | None = None,
    ynames: bool = False,
) -> VglmFamily:
    """Model continuation ratios, like VGAM's ``cratio``: link(P(Y > j | Y >= j)) = eta_j.

    Parameters
    ----------
    link
        "logitlink", "probitlink", "clogloglink" or "cauchitlink"; the suffix is optional.
    parallel
        Whether all linear predictors share their slopes, or a formula that selects terms:
        ``"TRUE ~ x - 1"`` shares only those of x, and ``"FALSE ~ x"`` all but those of x.
    reverse
        Whether to model P(Y < j + 1 | Y <= j + 1), which is a different model.
    zero
        The linear predictors, numbered from 1, that have only an intercept.
    ynames
        Whether the labels of the linear predictors use the levels' names instead of numbers.

    Returns
    -------
    VglmFamily
        The ``family`` argument of ``vglm``.

    Examples
    --------
    >>> vglm("Improved ~ Age", cratio(parallel=True), data("Arthritis")).predictor_labels
    ['logitlink(P[Y>1|Y>=1])', 'logitlink(P[Y>2|Y>=2])']
    """
    return VglmFamily("cratio", _match_link(link), parallel, reverse, zero, ynames)


@_record_expression
def sratio(
    link: str = "logitlink",
    parallel: bool | str = False,
    reverse: bool = False,
    zero: PredictorNumbers | None = None,
    ynames: bool = False,
) -> VglmFamily:
    """Model stopping ratios, like VGAM's ``sratio``: link(P(Y = j | Y >= j)) = eta_j.

    Under a symmetric link this is ``cratio`` with opposite signs. With "clogloglink" it is the
    discrete proportional hazards model.

    Parameters
    ----------
    link
        "logitlink", "probitlink", "clogloglink" or "cauchitlink"; the suffix is optional.
    parallel
        Whether all linear predictors share their slopes, or a formula that selects terms:
        ``"TRUE ~ x - 1"`` shares only those of x, and ``"FALSE ~ x"`` all but those of x.
    reverse
        Whether to model P(Y = j + 1 | Y <= j + 1), which is a different model.
    zero
        The linear predictors, numbered from 1, that have only an intercept.
    ynames
        Whether the labels of the linear predictors use the levels' names instead of numbers.

    Returns
    -------
    VglmFamily
        The ``family`` argument of ``vglm``.

    Examples
    --------
    >>> vglm("Improved ~ Age", sratio(reverse=True), data("Arthritis")).predictor_labels
    ['logitlink(P[Y=2|Y<=2])', 'logitlink(P[Y=3|Y<=3])']
    """
    return VglmFamily("sratio", _match_link(link), parallel, reverse, zero, ynames)


@_record_expression
def cumulative(
    link: str = "logitlink",
    parallel: bool | str = False,
    reverse: bool = False,
    ynames: bool = False,
) -> VglmFamily:
    """Model cumulative probabilities, like VGAM's ``cumulative``: link(P(Y <= j)) = eta_j.

    The slopes have the opposite sign to those of ``polr``.

    Parameters
    ----------
    link
        "logitlink", "probitlink", "clogloglink" or "cauchitlink"; the suffix is optional.
    parallel
        Whether all linear predictors share their slopes, or a formula that selects terms:
        ``"TRUE ~ x - 1"`` shares only those of x, and ``"FALSE ~ x"`` all but those of x.
    reverse
        Whether to model P(Y >= j + 1).
    ynames
        Whether the labels of the linear predictors use the levels' names instead of numbers.

    Returns
    -------
    VglmFamily
        The ``family`` argument of ``vglm``.

    Examples
    --------
    >>> fit = vglm("Improved ~ Age", cumulative(parallel=True), data("Arthritis"))
    >>> coef(fit).round(3).to_dict()
    {'(Intercept):1': 2.258, '(Intercept):2': 2.996, 'Age': -0.042}
    """
    return VglmFamily("cumulative", _match_link(link), parallel, reverse, ynames=ynames)


@_record_expression
def propodds(reverse: bool = True, ynames: bool = False) -> VglmFamily:
    """Model proportional odds, like VGAM's ``propodds``: a parallel ``cumulative`` logit.

    By default the slopes equal those of ``polr``, and the intercepts are minus its thresholds.

    Parameters
    ----------
    reverse
        Whether to model P(Y >= j + 1) instead of P(Y <= j).
    ynames
        Whether the labels of the linear predictors use the levels' names instead of numbers.

    Returns
    -------
    VglmFamily
        The ``family`` argument of ``vglm``.

    Examples
    --------
    >>> coef(vglm("Improved ~ Age", propodds, data("Arthritis"))).round(3).to_dict()
    {'(Intercept):1': -2.258, '(Intercept):2': -2.996, 'Age': 0.042}
    """
    return VglmFamily("cumulative", "logitlink", True, reverse, ynames=ynames)


@_record_expression
def multinomial(
    zero: PredictorNumbers | None = None,
    parallel: bool | str = False,
    *,
    refLevel: str | int = "(Last)",
    ynames: bool = False,
) -> VglmFamily:
    """Model a multinomial logit, like VGAM's ``multinomial``: log(P(Y = j) / P(Y = ref)) = eta_j.

    Parameters
    ----------
    zero
        The linear predictors, numbered from 1, that have only an intercept.
    parallel
        Whether all linear predictors share their slopes, or a formula that selects terms:
        ``"TRUE ~ x - 1"`` shares only those of x, and ``"FALSE ~ x"`` all but those of x.
        True also shares the intercept.
    refLevel
        The reference level's name, or its number from 1. Unlike in ``multinom``, the default is
        the last level.
    ynames
        Whether the labels of the linear predictors use the levels' names instead of numbers.

    Returns
    -------
    VglmFamily
        The ``family`` argument of ``vglm``.

    Examples
    --------
    >>> vglm("partic ~ hincome", multinomial(refLevel=2), data("Womenlf")).predictor_labels
    ['log(mu[,1]/mu[,2])', 'log(mu[,3]/mu[,2])']
    """
    return VglmFamily("multinomial", "multilogitlink", parallel, False, zero, ynames, refLevel)


FAMILY_FUNCTIONS: dict[str, Callable[[], VglmFamily]] = {
    function.__name__: function
    for function in (acat, cratio, sratio, cumulative, propodds, multinomial)
}


def resolve_family(family: object) -> VglmFamily:
    """Accept a `VglmFamily`, a family function, or the name of one."""
    if isinstance(family, VglmFamily):
        return family
    name = family if isinstance(family, str) else getattr(family, "__name__", None)
    if name in FAMILY_FUNCTIONS:
        return FAMILY_FUNCTIONS[name]()
    raise CatregError(
        f"family, the second argument of vglm(), must be one of {format_list(FAMILY_FUNCTIONS)}, "
        "as in family=acat(parallel=True). For a binomial response, use glm()."
    )


def _build_expression(name: str | None, value: Any, is_parallel: bool = False) -> Expression:
    if is_parallel and isinstance(value, str):
        return as_formula(value, "parallel").expression
    if np.ndim(value):
        return Apply(Name("c"), tuple((None, _build_expression(name, x)) for x in value))
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, str | int | float | None):
        return make_constant(value)
    return Name(name or type(value).__name__)


def _match_link(link: str, choices: Collection[str] = PROBABILITY_LINKS) -> str:
    """The suffix is optional, but abbreviations are not matched: "log" is a prefix of "logit"."""
    return match_argument("link", str(link).removesuffix("link") + "link", choices)
