"""The `hypothesis` argument: functions of the estimates in a table."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from catreg.arrays import Array, Integers
from catreg.differentiation import compute_central_differences
from catreg.errors import CatregError, format_suggestion, match_argument
from catreg.formula.environment import Environment
from catreg.formula.inputs.columns import format_level
from catreg.formula.parse import parse_expression
from catreg.formula.syntax import Chain, Expression, Parenthesized, list_variable_names
from catreg.formula.values import as_numbers
from catreg.prediction.engine.estimands import Estimand
from catreg.prediction.marginaleffects.changes import PAIRINGS

MAX_ESTIMATES = 500
RELATIVE_STEP = 1e-6
FORMULA_PATTERN = re.compile(r"\s*(\w*)\s*~([^|]*)(?:\|(.*))?")
OPERATORS = {"difference": ("-", np.subtract, 0), "ratio": ("/", np.divide, 1)}
"""The symbol, the function and the null value."""

type HypothesisFunction = Callable[[Array], Array]
"""Maps (estimates, draws) to (hypotheses, draws)."""


class ParsedHypothesis(NamedTuple):
    labels: pd.DataFrame
    """A row for each hypothesis."""
    function: HypothesisFunction
    null_value: float = 0


@dataclass(frozen=True, eq=False)
class HypothesisEstimand(Estimand):
    estimands: Sequence[Estimand]
    indices: tuple[Integers, Integers, Integers]
    """The estimand, row and outcome of each estimate."""
    function: HypothesisFunction

    def evaluate_draws(self, draws: Array) -> Array:
        return self.function(self._gather_estimates(draws)).T[None]

    def evaluate_jacobian(self, coefficients: Array) -> Array:
        values = self._gather_estimates(coefficients[None])
        sizes: Array = RELATIVE_STEP * np.where(values == 0, 1, np.abs(values))[:, 0]
        # The function is vectorized over columns, so one matrix holds all the steps.
        differences = compute_central_differences(self.function, values, np.diag(sizes)[None])[0]
        jacobians = np.array([x.evaluate_jacobian(coefficients) for x in self.estimands])
        return np.asarray((differences / sizes) @ jacobians[self.indices])[:, None]

    def _gather_estimates(self, draws: Array) -> Array:
        values = np.array([x.evaluate_draws(draws).transpose(2, 0, 1) for x in self.estimands])
        return values[self.indices]


def parse_hypothesis(hypothesis: Any, labels: pd.DataFrame) -> ParsedHypothesis:
    """`labels` has a row for each estimate."""
    if len(labels) > MAX_ESTIMATES:
        raise CatregError(
            f"hypothesis takes at most {MAX_ESTIMATES} estimates, not {len(labels):,}. "
            "Average them first, with by=."
        )
    if isinstance(hypothesis, str):
        if match := FORMULA_PATTERN.fullmatch("~" * (hypothesis in PAIRINGS) + hypothesis):
            return _parse_pairwise_formula(labels, *match.groups(""))
        hypothesis = [hypothesis]
    names = _build_estimate_names(labels)
    texts = list(hypothesis) if np.ndim(hypothesis) == 1 else []
    if texts and all(isinstance(text, str) for text in texts):
        indices = {name: i for i, name in enumerate(names) if names.count(name) == 1}
        indices |= {f"b{i + 1}": i for i in range(len(names))}
        equations = [_parse_equation(text, indices) for text in texts]
        table = pd.DataFrame({"hypothesis": ["".join(text.split()) for text in texts]})
        return ParsedHypothesis(table, partial(_evaluate_equations, equations, indices))
    weights = np.asarray(hypothesis)
    if weights.dtype.kind not in "fiu" or weights.ndim not in (1, 2) or len(weights) != len(names):
        raise CatregError(
            'hypothesis must be a number, a string such as "b2 - b1 = 0" or "~ pairwise", or a '
            f"weight for each of the {len(names)} estimates."
        )
    weights = weights.reshape(len(names), -1).T
    texts = list(hypothesis) if isinstance(hypothesis, pd.DataFrame) else ["custom"] * len(weights)
    return ParsedHypothesis(pd.DataFrame({"hypothesis": map(str, texts)}), lambda b: weights @ b)


def _parse_pairwise_formula(
    labels: pd.DataFrame, operator: str, pairing: str, strata_text: str
) -> ParsedHypothesis:
    """The strings are the three parts of `ratio ~ sequential | group + sex`."""
    operator = match_argument("hypothesis", operator or "difference", OPERATORS)
    symbol, function, null_value = OPERATORS[operator]
    list_pairs = PAIRINGS[match_argument("hypothesis", pairing.strip(), PAIRINGS)]
    strata_names = strata_text.split("+") if strata_text else []
    keys = [match_argument("hypothesis", x.strip(), list(labels)) for x in strata_names]
    strata = pd.factorize(pd.Series(_build_estimate_names(labels[keys])))[0]
    texts, index_pairs = [], []
    for stratum in np.unique(strata):
        rows = np.flatnonzero(strata == stratum)
        names = _build_estimate_names(labels.take(rows))
        for i, j in sorted(list_pairs(range(len(rows))), key=lambda pair: pair[::-1]):
            texts.append(f"({names[j]}) {symbol} ({names[i]})")
            index_pairs.append(rows[[i, j]])
    if not texts:
        raise CatregError("hypothesis compares pairs of estimates, but there is only one estimate.")
    low, high = np.transpose(index_pairs)
    table = labels[keys].take(low).reset_index(drop=True).assign(hypothesis=texts)
    return ParsedHypothesis(table, lambda b: function(b[high], b[low]), null_value)


def _build_estimate_names(labels: pd.DataFrame) -> list[str]:
    """Join only the columns that distinguish estimates."""
    names = pd.Series("", range(len(labels)))
    for _, column in labels.items():
        extended = (names + " " + [format_level(x) for x in column.tolist()]).str.strip()
        names = extended if extended.nunique() > names.nunique() else names
    return names.tolist()


def _parse_equation(text: str, indices: dict[str, int]) -> Expression:
    """Return the left side minus the right side."""
    if set(text) & set("<>"):
        raise CatregError(f"hypothesis={text!r} must be an equation; only two-sided tests exist.")
    left, _, right = text.replace("==", "=").partition("=")
    minuend, subtrahend = (Parenthesized(parse_expression(x)) for x in (left, right or "0"))
    difference = Chain(minuend, (("-", subtrahend),))
    for name in list_variable_names(difference):
        if name not in indices:
            raise CatregError(f"There is no estimate {name!r}. {format_suggestion(name, indices)}")
    return difference


def _evaluate_equations(
    equations: Sequence[Expression], indices: dict[str, int], estimates: Array
) -> Array:
    names = {name for equation in equations for name in list_variable_names(equation)}
    environment = Environment(pd.DataFrame({name: estimates[indices[name]] for name in names}))
    return np.array([as_numbers(environment.evaluate_column(equation)) for equation in equations])
