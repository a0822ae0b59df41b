"""Linear restrictions on the coefficients: parsing from strings or matrices, and R's formatting."""

import re
from collections.abc import Mapping, Sequence
from itertools import compress

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from catreg.arrays import Array
from catreg.core.capabilities import get_components
from catreg.core.model import FittedModel
from catreg.errors import CatregError, format_suggestion
from catreg.formula.deparse import deparse_number
from catreg.formula.parse import parse_expression
from catreg.formula.syntax import Chain, Constant, Expression, Name, Parenthesized, Prefix

NUMBER_PATTERN = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
CONSTANT_KEY = ""

type HypothesisArgument = (
    str | Sequence[str] | Mapping[str, float] | pd.Series | pd.DataFrame | ArrayLike
)
type LinearForm = dict[str, float]
"""The multiplier of each name, and the constant under `CONSTANT_KEY`."""


def parse_restrictions(
    fit: FittedModel, hypothesis: HypothesisArgument, rhs: ArrayLike | None
) -> tuple[Array, Array]:
    """Return L and r of the restrictions `L @ coefficients == r`.

    A restriction that names design columns applies in each equation: `Blair` gives one row for
    `Labour:Blair` and one for `Liberal Democrat:Blair`.
    """
    forms = _parse_hypothesis(fit, hypothesis)
    if rhs is not None:
        values = _convert_finite_array(rhs, "rhs").ravel()
        if len(values) not in (1, len(forms)):
            raise CatregError(f"rhs has {len(values)} values for {len(forms)} hypotheses.")
        for form, value in zip(forms, np.resize(values, len(forms)), strict=True):
            form[CONSTANT_KEY] = form.get(CONSTANT_KEY, 0) - value
    rows = np.array([row for form in forms for row in _build_rows(fit, form)])
    return rows[:, :-1], -rows[:, -1]


def format_restriction(row: Array, rhs: float, labels: Sequence[str]) -> str:
    def format_term(number: float, label: str = "") -> str:
        magnitude = "" if label and abs(number) == 1 else deparse_number(abs(number))
        return (" - " if number < 0 else "  + ") + f"{magnitude} {label}".strip()

    left = "".join(format_term(x, label) for x, label in zip(row, labels, strict=True) if x)
    return " = ".join(side.removeprefix("  + ").strip() for side in (left, format_term(rhs)))


def list_dotted_labels(fit: FittedModel) -> list[str]:
    """Return car's labels, which join an outcome and a column with a dot instead of a colon."""
    return [
        f"{p.equation}.{p.column}" if p.label == f"{p.equation}:{p.column}" else p.label
        for p in fit.spec.parameters
    ]


def _parse_hypothesis(fit: FittedModel, hypothesis: object) -> list[LinearForm]:
    columns = list(dict.fromkeys(parameter.column for parameter in fit.spec.parameters))
    names = list(dict.fromkeys([*fit.spec.labels, *columns, *list_dotted_labels(fit)]))
    if isinstance(hypothesis, Mapping):
        hypothesis = pd.Series(hypothesis)
    if isinstance(hypothesis, pd.Series) and hypothesis.index.inferred_type == "string":
        hypothesis = hypothesis.to_frame().T
    if isinstance(hypothesis, pd.DataFrame) and hypothesis.columns.inferred_type == "string":
        headers = [_match_name(name, names) for name in hypothesis.columns]
        matrix = _convert_finite_array(hypothesis.fillna(0), "hypothesis_matrix")
    else:
        items = np.array(hypothesis, object).ravel().tolist()
        if not items:
            raise CatregError('There is no hypothesis to test. Pass one, such as "a = b".')
        if all(isinstance(item, str) for item in items):
            return [_parse_equation(text, names) for text in items]
        matrix = np.atleast_2d(_convert_finite_array(hypothesis, "hypothesis_matrix"))
        headers = _infer_matrix_headers(fit, columns, matrix.shape[1])
    return [dict(zip(headers, row, strict=True)) for row in matrix]


def _infer_matrix_headers(fit: FittedModel, columns: list[str], column_count: int) -> list[str]:
    """A matrix can omit the aliased coefficients, the thresholds, or all components but one."""
    labels = fit.spec.labels
    estimated_labels = list(compress(labels, ~np.isnan(fit.estimate.coefficients)))
    location_labels = [labels[i] for i in fit.spec.find_parameters("location")]
    component_labels = columns if get_components(fit) else labels
    for headers in labels, estimated_labels, location_labels, component_labels:
        if len(headers) == column_count:
            return headers
    raise CatregError(
        f"hypothesis_matrix has {column_count} columns, but requires one for each of the "
        f"{len(labels)} rows of coeftest(fit)."
    )


def _convert_finite_array(value: object, argument: str) -> Array:
    try:
        array = np.array(value, float)
    except ValueError, TypeError:
        array = np.array(np.nan)
    if array.ndim > 2 or not np.isfinite(array).all():
        raise CatregError(f"{argument} must be a vector or matrix of finite numbers.")
    return array


def _build_rows(fit: FittedModel, form: LinearForm) -> list[Array]:
    """Return, for each equation in which `form` applies, the multipliers and then the constant."""
    multipliers = {name: x for name, x in form.items() if x and name != CONSTANT_KEY}
    if not multipliers:
        raise CatregError("A hypothesis restricts no coefficient: all its multipliers are zero.")
    parameters = fit.spec.parameters
    label_indices = {label: i for i, label in enumerate(fit.spec.labels)}
    parameter_count = len(parameters)
    columns = {parameter.column for parameter in parameters}
    aliases = {label: i for i, label in enumerate(list_dotted_labels(fit)) if label not in columns}
    label_indices = aliases | label_indices
    equations = [""]
    if not multipliers.keys() <= label_indices.keys():
        equations = list(dict.fromkeys(parameter.equation for parameter in parameters))
    rows = []
    for equation in equations:
        indices = {p.column: i for i, p in enumerate(parameters) if p.equation == equation}
        indices |= label_indices
        if multipliers.keys() <= indices.keys():
            row = np.append(np.zeros(parameter_count), form.get(CONSTANT_KEY, 0))
            for name, multiplier in multipliers.items():
                row[indices[name]] += multiplier
            rows.append(row)
    if not rows:
        raise CatregError(
            f"No equation has all of {', '.join(multipliers)}. Use the labels of coeftest()."
        )
    return rows


def _match_name(name: str, names: Sequence[str]) -> str:
    """Return the element of `names` that equals `name`, with or without its backticks."""
    name = name if name in names else {x.replace("`", ""): x for x in names}.get(name, name)
    if name not in names:
        raise CatregError(f"There is no coefficient {name!r}. {format_suggestion(name, names)}")
    return name


def _parse_equation(text: str, names: Sequence[str]) -> LinearForm:
    left, *right = re.split("==?", _substitute_placeholders(text, names))
    try:
        sides = [_evaluate_linear(parse_expression(side)) for side in (left, *(right or ["0"]))]
    except CatregError:
        sides = []
    if len(sides) != 2:
        raise CatregError(
            f'The hypothesis {text!r} is not one linear equation, such as "a + 2*b = 1". '
            "Pass several equations as a list. For a nonlinear function, use deltaMethod()."
        )
    difference = _add_multiple(sides[0], sides[1], -1)
    return {key and names[int(key[1:])]: x for key, x in difference.items()}


def _substitute_placeholders(text: str, names: Sequence[str]) -> str:
    """Replace `names[i]` by `b{i}`, because labels such as `1|2` are not syntactic names in R."""
    by_compact_name = {"".join(name.replace("`", "").split()): name for name in names}
    by_compact_name |= {"".join(name.split()): name for name in names}
    name_pattern = "|".join(
        r"\s*".join(map(re.escape, name)) for name in sorted(by_compact_name, key=len, reverse=True)
    )
    token_pattern = (
        rf"\s*(?:`?(?P<name>{name_pattern})(?!`?[\w.:|])`?|(?P<number>{NUMBER_PATTERN})(?![\d.:|])"
        r"|(?P<operator>==?|[-+*/()])|(?P<unknown>[^-+*/=]+))"
    )
    code, previous_kind = "", None
    for match in re.finditer(token_pattern, text.strip()):
        kind = match.lastgroup
        token = match[kind or 0]
        if kind == "unknown":
            _match_name(token.strip(" `"), names)
        if kind == "name":
            name = token if token in names else by_compact_name["".join(token.split())]
            token = "*" * (previous_kind == "number") + f"b{names.index(name)}"
        code, previous_kind = f"{code} {token}", kind
    return code


def _evaluate_linear(expression: Expression) -> LinearForm:
    match expression:
        case Name(name):
            return {name: 1.0}
        case Constant(float(value) | int(value)):
            return {CONSTANT_KEY: value}
        case Parenthesized(operand) | Prefix("+", operand):
            return _evaluate_linear(operand)
        case Prefix("-", operand):
            return _add_multiple({}, _evaluate_linear(operand), -1)
        case Chain(first, operations):
            form = _evaluate_linear(first)
            for operator, operand in operations:
                form = _apply_operator(form, operator, _evaluate_linear(operand))
            return form
    raise CatregError("The expression is not linear.")


def _apply_operator(left: LinearForm, operator: str, right: LinearForm) -> LinearForm:
    if operator in ("+", "-"):
        return _add_multiple(left, right, 1 if operator == "+" else -1)
    if operator == "*" and left.keys() == {CONSTANT_KEY}:
        return _add_multiple({}, right, left[CONSTANT_KEY])
    if operator == "*" and right.keys() == {CONSTANT_KEY}:
        return _add_multiple({}, left, right[CONSTANT_KEY])
    if operator == "/" and right.keys() == {CONSTANT_KEY} and right[CONSTANT_KEY]:
        return _add_multiple({}, left, 1 / right[CONSTANT_KEY])
    raise CatregError("The expression is not linear.")


def _add_multiple(left: LinearForm, right: LinearForm, multiplier: float) -> LinearForm:
    return {key: left.get(key, 0) + multiplier * right.get(key, 0) for key in left | right}
