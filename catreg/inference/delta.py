"""`deltaMethod`: the standard error of a function of the coefficients."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from catreg.arrays import Array, Context
from catreg.core.model import FittedModel
from catreg.data.scope import capture_scope
from catreg.differentiation import compute_central_differences
from catreg.errors import CatregError, format_suggestion
from catreg.formatting.reports import Table, format_labels
from catreg.formatting.statistics import format_coefficient_table
from catreg.formula.deparse import deparse_expression
from catreg.formula.environment import Environment
from catreg.formula.interpreter import BUILT_IN_CONSTANTS
from catreg.formula.parse import parse_expression
from catreg.formula.syntax import Chain, Constant, Expression, Name
from catreg.inference.coefficient_vectors import CoefficientVector, LabeledEstimates
from catreg.inference.coefficients import build_interval_frame, compute_wald_limits
from catreg.inference.comparability import validate_singular_ok
from catreg.inference.covariance import (
    VcovArgument,
    parse_vcov_arguments,
    propagate_covariance_factor,
    resolve_covariance_factor,
)
from catreg.inference.distributions import compute_two_sided_p

MAX_STEP_INCREASES = 8


def deltaMethod(
    object: FittedModel | CoefficientVector,
    g: str | Sequence[str] | None = None,
    vcov: VcovArgument = None,
    func: str | Sequence[str] | None = None,
    constants: Mapping[str, float] | None = None,
    level: float = 0.95,
    rhs: float | Sequence[float] | None = None,
    *,
    g_: str | Sequence[str] | None = None,
    vcov_: VcovArgument = None,
    parameterNames: Sequence[str] | None = None,
    singular_ok: bool = True,
) -> Table:
    """Estimate a function of the coefficients with its standard error, like `car::deltaMethod`.

    Parameters
    ----------
    object
        A fitted model, or named estimates, which require a matrix as `vcov`.
    g, g_
        An R expression in the labels of `coeftest`, or a list of them. Non-syntactic labels need
        backticks, but `Intercept` stands for `(Intercept)`. `g_` is R's `g.`.
    vcov, vcov_
        A covariance, as in `coeftest`.
    func
        A row label for each expression.
    constants
        The values of other names in `g`.
    level
        The confidence level.
    rhs
        The null value of a z test; by default, there is no test.
    parameterNames
        The names that `g` uses in place of the labels.
    singular_ok
        If False, aliased coefficients in `object` raise `CatregError`.

    Returns
    -------
    Table
        A row for each expression: its estimate, standard error and confidence limits.

    Examples
    --------
    >>> fit = glm("cbind(Menarche, Total - Menarche) ~ Age", binomial, data("menarche"))
    >>> deltaMethod(fit, "-Intercept / Age")[["Estimate", "SE"]].round(3)
                    Estimate     SE
    -Intercept/Age    13.007  0.039
    """
    vcov = parse_vcov_arguments(vcov, vcov_)
    if isinstance(object, FittedModel):
        validate_singular_ok(object, singular_ok)
        source = LabeledEstimates.from_fit(object)
    else:
        source = LabeledEstimates.from_vector(object, vcov, "object", "vcov")
    texts = np.array(g if g_ is None else g_, "O").ravel().tolist()
    if not texts or not all(isinstance(text, str) for text in texts):
        raise CatregError('g must be an expression in a string, such as "a / b".')
    expressions = [_parse_with_labels(text, source.labels) for text in texts]
    rows = [_format_row_label(x) for x in expressions] if func is None else np.ravel(func).tolist()
    if len(rows) != len(texts):
        raise CatregError(f"func has {len(rows)} labels for {len(texts)} expressions.")
    indices = _index_parameter_names(source, parameterNames)
    scope = capture_scope(expressions, indices) | dict(constants or {})
    linearizations = [_linearize_expression(source, x, indices, scope) for x in expressions]
    estimates: Array = np.array([value for value, _ in linearizations])
    jacobian: Array = np.array([gradient for _, gradient in linearizations])
    is_used = np.asarray(jacobian.any(axis=0))
    factor = source.covariance_factor
    if isinstance(object, FittedModel):
        factor = resolve_covariance_factor(object, vcov, used=is_used)
    standard_errors: Array = np.linalg.norm(propagate_covariance_factor(jacobian, factor), axis=1)
    limits = compute_wald_limits(estimates, standard_errors, level)
    frame = build_interval_frame(limits, rows, level)
    frame.insert(0, "SE", standard_errors)
    frame.insert(0, "Estimate", estimates)
    if rhs is not None:
        if np.asarray(rhs).dtype.kind not in "fiu" or np.size(rhs) not in (1, len(rows)):
            raise CatregError(f"rhs={rhs!r} must be a number, or one for each expression.")
        frame["Hypothesis"] = np.resize(rhs, len(rows)).astype(float)
        frame["z value"] = (frame["Estimate"] - frame["Hypothesis"]) / frame["SE"]
        frame["Pr(>|z|)"] = compute_two_sided_p(frame["z value"].to_numpy())
    return Table(frame, formatter=_format_estimates)


def _format_row_label(expression: Expression) -> str:
    """As in car, `(Intercept)` loses its parentheses, unless they belong to a call or a label."""
    return re.sub(r"(?<![\w.`:])\(Intercept\)(?![`:])", "Intercept", deparse_expression(expression))


def _parse_with_labels(text: str, labels: Sequence[str]) -> Expression:
    """Also accept a label that is partly in backticks, such as a factor's name before its level."""
    try:
        return parse_expression(text)
    except CatregError:
        if not (quoted_labels := sorted((x for x in labels if "`" in x), key=len, reverse=True)):
            raise
    pattern = "|".join(map(re.escape, quoted_labels))
    return parse_expression(re.sub(pattern, lambda match: f"`{match[0].replace('`', '')}`", text))


@dataclass(frozen=True)
class _CoefficientEnvironment(Environment):
    """Resolves coefficient labels, including those that parse as expressions, such as `a:b`."""

    get_coefficient: Callable[[str], float | None] = lambda name: None
    coefficient_names: Sequence[str] = ()

    def evaluate_expression(self, expression: Expression) -> Any:
        name = expression.name if isinstance(expression, Name) else deparse_expression(expression)
        value = None if isinstance(expression, Constant) else self.get_coefficient(name)
        if value is not None:
            return np.array([value])
        is_undefined = isinstance(expression, Name) and name not in {
            *self.scope,
            *BUILT_IN_CONSTANTS,
        }
        if is_undefined or (isinstance(expression, Chain) and expression.operations[0][0] in ":|"):
            suggestion = format_suggestion(name, self.coefficient_names)
            raise CatregError(f"there is no coefficient {name!r}. {suggestion}")
        return super().evaluate_expression(expression)


def _index_parameter_names(source: LabeledEstimates, names: Sequence[str] | None) -> dict[str, int]:
    """Map each name that an expression can use to the index of its parameter."""
    labels = source.labels
    if names is not None:
        location_count = int(source.is_location[: len(names)].sum())
        if len(names) not in (len(labels), location_count):
            raise CatregError(
                f"parameterNames has {len(names)} names, but requires one for each of the "
                f"{len(labels)} rows of coeftest(fit)."
            )
        return {name: i for i, name in enumerate(names)}
    indices = {label.replace("(Intercept)", "Intercept"): i for i, label in enumerate(labels)}
    indices |= {label: i for i, label in enumerate(labels)}
    # The parser removes the backticks that a label has around a non-syntactic column name.
    return {name.replace("`", ""): i for name, i in indices.items()} | indices


def _linearize_expression(
    source: LabeledEstimates, expression: Expression, indices: Mapping[str, int], scope: Context
) -> tuple[float, Array]:
    """Return the value and the gradient of `expression` at the estimates."""
    estimates, current_point = source.values, source.values.copy()
    used_indices: set[int] = set()

    def get_coefficient(name: str) -> float | None:
        if name not in indices:
            return None
        if np.isnan(estimates[indices[name]]):
            raise CatregError(f"the fit could not estimate {name!r}. Remove it from g.")
        used_indices.add(indices[name])
        return float(current_point[indices[name]])

    environment = _CoefficientEnvironment(
        pd.DataFrame(), scope, get_coefficient=get_coefficient, coefficient_names=list(indices)
    )

    @np.errstate(all="ignore")
    def evaluate_at(point: Array) -> float:
        current_point[:] = point
        result = environment.evaluate_expression(expression)
        if not (isinstance(result, np.ndarray) and result.size == 1 and used_indices):
            raise CatregError(
                f"{deparse_expression(expression)} must give one number from the coefficients."
            )
        return float(result.item())

    value, gradient = evaluate_at(estimates), np.zeros(len(estimates))
    standard_errors: Array = np.nan_to_num(source.standard_errors, nan=1.0)
    for j in sorted(used_indices):
        axis: Array = np.zeros(len(estimates))
        axis[j] = 1
        step = 1e-3 * float(
            np.clip(abs(estimates[j]), 1e-6 * standard_errors[j], standard_errors[j])
        )
        # A step must change the value by more than its rounding error, as in exp(b) for a tiny b.
        for _ in range(MAX_STEP_INCREASES):
            if not abs(evaluate_at(estimates + step * axis) - value) < 1e-7 * abs(value):
                break
            step *= 10
        steps: Array = np.outer([step, 2 * step], axis)
        single, double = compute_central_differences(evaluate_at, estimates, steps)
        # Richardson extrapolation cancels the second-order error.
        gradient[j] = (8 * single - double) / (6 * step)
    if not np.isfinite([value, *gradient]).all():
        raise CatregError(
            f"{deparse_expression(expression)} has no finite value and gradient at the estimates."
        )
    return value, gradient


def _format_estimates(frame: pd.DataFrame, digits: int | None) -> list[str]:
    estimate_count = 5 if "z value" in frame else 3
    return format_coefficient_table(
        format_labels(frame.index),
        format_labels(frame.columns),
        frame.to_numpy(),
        digits,
        estimates=range(estimate_count),
        statistics=(estimate_count,),
    )
