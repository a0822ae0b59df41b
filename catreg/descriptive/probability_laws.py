"""The logic that R's d, p and q functions share: labels, validation, tails and logarithms."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import scipy

from catreg.arguments import require_flag
from catreg.arrays import Array
from catreg.descriptive.binding import warn_if_reordered
from catreg.errors import CatregError, emit_warning

type Numbers = float | Array | pd.Series | pd.DataFrame

MIN_ACCURATE_PROBABILITY = 1e-300
INTEGER_TOLERANCE = 1e-7
LIMITING_DF = 1e14
"""Replaces infinite degrees of freedom where scipy rejects them."""
DOMAINS: Mapping[str, tuple[str, Callable[[Array], Any]]] = {
    **dict.fromkeys(("sd", "scale", "df1", "df2"), ("positive", lambda x: x > 0)),
    **dict.fromkeys(("df", "lambda_"), ("nonnegative", lambda x: x >= 0)),
    "size": ("a nonnegative integer", lambda x: (x >= 0) & _is_integer(x)),
    "prob": ("from 0 to 1", lambda x: (x >= 0) & (x <= 1)),
}


@dataclass(frozen=True)
class ProbabilityLaw:
    """A scipy distribution with its positional parameters."""

    distribution: Any
    parameters: tuple[Array, ...]

    @property
    def is_discrete(self) -> bool:
        return hasattr(self.distribution, "pmf")

    def call_method(self, method: str, x: Array) -> Array:
        return np.array(getattr(self.distribution, method)(x, *self.parameters), float)

    def select_elements(self, mask: Any) -> ProbabilityLaw:
        return ProbabilityLaw(self.distribution, tuple(x[mask] for x in self.parameters))

    def compute_density(self, x: Array, is_log: bool) -> Array:
        if self.is_discrete:
            is_integer = _is_integer(x)
            if (~is_integer & np.isfinite(x)).any():
                emit_warning("x has non-integer values, whose probability is 0.")
            x = np.where(is_integer, x.round(), x)
        method = "log" * is_log + ("pmf" if self.is_discrete else "pdf")
        return np.where(np.isinf(x), -np.inf if is_log else 0, self.call_method(method, x))

    def compute_tail(self, q: Array, is_lower: bool, is_log: bool) -> Array:
        q = np.floor(q + INTEGER_TOLERANCE) if self.is_discrete else q
        method, opposite = ("cdf", "sf") if is_lower else ("sf", "cdf")
        tail = self.call_method(method, q)
        if not is_log:
            return tail
        result = np.where(
            tail > 0.5,
            np.log1p(-self.call_method(opposite, q)),
            self.call_method(f"log{method}", q),
        )
        low, high = self.distribution.support(*self.parameters)
        is_interior = ((q >= low) if self.is_discrete else (q > low)) & (q < high)
        is_underflow = is_interior & (tail < MIN_ACCURATE_PROBABILITY)
        if is_underflow.any() and self.distribution.name not in ("norm", "logistic"):
            law = self.select_elements(is_underflow)
            result[is_underflow] = law._integrate_log_tail(q[is_underflow], is_lower)
        return result

    def compute_quantile(self, p: Array, is_lower: bool, is_log: bool) -> Array:
        if ((p > 0) if is_log else (p < 0) | (p > 1)).any():
            domain = "at most 0 under log_p=True" if is_log else "from 0 to 1"
            raise CatregError(f"p must be {domain}.")
        name = self.distribution.name
        if is_log and name in ("norm", "logistic"):
            z = scipy.special.ndtri_exp(p) if name == "norm" else p - np.log(-np.expm1(p))
            return np.asarray(self.parameters[0] + self.parameters[1] * (z if is_lower else -z))
        method, opposite = ("ppf", "isf") if is_lower else ("isf", "ppf")
        if is_log and (np.isfinite(p) & (p < np.log(MIN_ACCURATE_PROBABILITY))).any():
            raise CatregError("Under log_p=True, only qnorm() and qlogis() take p below -690.")
        result = self.call_method(method, np.exp(p) if is_log else p)
        if is_log:
            result = np.where(p > -np.log(2), self.call_method(opposite, -np.expm1(p)), result)
        if not self.is_discrete:
            return result
        # scipy returns -1 at the lower limit, and ignores a degenerate distribution at the upper.
        is_zero = self.distribution.mean(*self.parameters) == 0
        return np.where(is_zero & ~np.isnan(p), 0, np.maximum(result, 0))

    def _integrate_log_tail(self, q: Array, is_lower: bool) -> Array:
        """Integrate the log density, for a tail probability that underflows."""
        if self.is_discrete:
            # A Poisson tail is the opposite tail of a gamma law; a binomial tail, of a beta law.
            *size, x = self.parameters
            distribution = scipy.stats.beta if size else scipy.stats.gamma
            law = ProbabilityLaw(distribution, (q + 1, *(n - q for n in size)))
            return law.compute_tail(x, not is_lower, True)
        low, high = self.distribution.support(*self.parameters)
        limits = (low, q) if is_lower else (q, high)
        # In units of |q|, polynomial tails decay on the scale that the quadrature assumes.
        unit = np.abs(q) if self.distribution.name in ("t", "f", "nct", "ncf") else np.ones(len(q))
        integral = scipy.integrate.tanhsinh(
            lambda x, unit, *parameters: self.distribution.logpdf(x * unit, *parameters),
            *(limit / unit for limit in limits),
            args=(unit, *self.parameters),
            log=True,
        ).integral
        return np.asarray(integral.real + np.log(unit))


def evaluate_law(
    function: str,
    value: object,
    parameters: Mapping[str, object],
    is_lower: bool = True,
    is_log: bool = False,
) -> Numbers:
    """Evaluate the R function named `function`, such as "pnorm", and restore the labels."""
    kind, name = function[0], function[1:]
    require_flag("lower_tail", is_lower)
    require_flag("log" if kind == "d" else "log_p", is_log)
    arguments = {{"d": "x", "p": "q", "q": "p"}[kind]: value, **parameters}
    x, *arrays = _broadcast_arguments(function, arguments)
    for key, array in zip(parameters, arrays, strict=True):
        if key in DOMAINS and not (is_valid := DOMAINS[key][1](array) | np.isnan(array)).all():
            raise CatregError(f"{key} must be {DOMAINS[key][0]}, not {array[~is_valid][0]:g}.")
    law = _build_law(name, *(array.ravel() for array in arrays))
    with np.errstate(all="ignore"):
        if kind == "d":
            result = law.compute_density(x.ravel(), bool(is_log))
        else:
            compute = law.compute_tail if kind == "p" else law.compute_quantile
            result = compute(x.ravel(), bool(is_lower), bool(is_log))
    result = result.reshape(x.shape)
    labelled = [
        argument
        for argument in arguments.values()
        if isinstance(argument, pd.Series | pd.DataFrame) and argument.shape == x.shape
    ]
    warn_if_reordered(function, [argument.index for argument in labelled])
    match labelled:
        case [pd.Series() as series, *_]:
            return pd.Series(result, series.index, name=series.name)
        case [pd.DataFrame() as frame, *_]:
            return pd.DataFrame(result, frame.index, frame.columns)
    return result if result.ndim else float(result)


def _is_integer(x: Array) -> Any:
    return np.isclose(x, x.round(), rtol=0, atol=INTEGER_TOLERANCE)


def _broadcast_arguments(function: str, arguments: Mapping[str, object]) -> list[Array]:
    """As in R, a vector that accompanies a matrix has one element for each row."""
    arrays = [_read_numbers(function, key, value) for key, value in arguments.items()]
    dimension_count = max(array.ndim for array in arrays)
    try:
        return list(
            np.broadcast_arrays(
                *(x.reshape(x.shape + (1,) * (dimension_count - x.ndim)) for x in arrays)
            )
        )
    except ValueError:
        shapes = ", ".join(f"{key} {x.shape}" for key, x in zip(arguments, arrays, strict=True))
        raise CatregError(
            f"{function}() cannot combine the shapes {shapes}. Pass scalars or equal lengths."
        ) from None


def _read_numbers(function: str, key: str, value: Any) -> Array:
    try:
        if isinstance(value, pd.Series | pd.DataFrame):
            return np.asarray(value.astype(float))
        if value is not None and not isinstance(value, str):
            return np.asarray(value, float)
    except TypeError, ValueError:
        pass
    raise CatregError(f"{key} of {function}() must be numeric, but is a {type(value).__name__}.")


def _build_law(name: str, *parameters: Array) -> ProbabilityLaw:
    stats = scipy.stats
    if name not in ("chisq", "t", "f"):
        if name == "binom":
            parameters = parameters[0].round(), parameters[1]
        scipy_name = {"logis": "logistic", "pois": "poisson"}.get(name, name)
        return ProbabilityLaw(getattr(stats, scipy_name), parameters)
    *dfs, ncp = parameters
    if name == "t" and (dfs[0] == 0).any():
        raise CatregError("df must be positive, not 0.")
    if name != "t" and (ncp < 0).any():
        raise CatregError(f"ncp must be nonnegative, not {ncp[ncp < 0][0]:g}.")
    if name == "chisq":
        # The limit at df = 0, as for a saturated model, is a point mass at 0.
        dfs = [np.maximum(dfs[0], MIN_ACCURATE_PROBABILITY)]
    elif name == "f" and np.isinf(dfs[1]).all() and np.isfinite(dfs[0]).all():
        law = _build_law("chisq", dfs[0], ncp)
        return ProbabilityLaw(law.distribution, (*law.parameters, np.zeros(len(ncp)), 1 / dfs[0]))
    elif name == "f" or ncp.any():
        dfs = [np.minimum(df, LIMITING_DF) for df in dfs]
    central, noncentral = {"chisq": ("chi2", "ncx2"), "t": ("t", "nct"), "f": ("f", "ncf")}[name]
    if ncp.any():
        return ProbabilityLaw(getattr(stats, noncentral), (*dfs, ncp))
    return ProbabilityLaw(getattr(stats, central), tuple(dfs))
