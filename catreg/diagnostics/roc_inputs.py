"""The inputs of `roc`: a fit, a formula, two vectors, or the scores of each group."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from catreg.arrays import Array
from catreg.core.model import FittedModel
from catreg.core.requirements import require_independent_cases
from catreg.data.arguments import DataArguments
from catreg.data.scope import find_caller_name
from catreg.diagnostics.grouping import merge_near_ties
from catreg.diagnostics.observed_expected import ObservedExpected
from catreg.errors import CatregError, emit_warning, format_list
from catreg.formula.formulas import Formula
from catreg.formula.inputs.alignment import align_vector
from catreg.formula.inputs.columns import as_value, format_level
from catreg.formula.inputs.dataframes import as_vector
from catreg.formula.values import Factor, Matrix, Value, as_factor, as_numbers, respell_levels

type LevelPair = Sequence[str | float] | None


@dataclass(frozen=True, eq=False)
class ScoredCases:
    scores: Array
    counts: Array
    """(cases, 2): each row's weight as a control and as a case."""
    levels: tuple[str, ...]
    predictor_name: str = ""
    response_name: str = ""


def read_fit(fit: FittedModel, levels: LevelPair) -> ScoredCases:
    require_independent_cases(fit, "roc")
    if not fit.spec.is_binary:
        raise CatregError(
            "roc() needs a model of a binary response. For one outcome against the others, pass "
            "its indicator and its fitted probability: roc(response, predictor)."
        )
    if levels is not None:
        raise CatregError("levels does not apply to a fit, whose successes are the cases.")
    cases = ObservedExpected.from_fit(fit)
    scores = merge_near_ties(cases.probabilities[:, 1])
    return ScoredCases(scores, cases.counts, fit.outcomes, "fitted", fit.formula.response_label)


def read_formula(formula: Formula, arguments: DataArguments, levels: LevelPair) -> ScoredCases:
    terms = formula.expand_terms(arguments.columns)
    if formula.response is None or len(terms.terms) != 1 or len(terms.variables) != 1:
        raise CatregError(
            f'roc() takes a formula of the form "response ~ predictor", not "{formula}". Call it '
            "once for each predictor."
        )
    frame = arguments.build_frame(formula.response, [terms])
    predictor_name, response_name = next(iter(terms.variables)), formula.response_label
    return _select_levels(
        frame[response_name], frame[predictor_name], levels, predictor_name, response_name
    )


def read_vectors(response: Any, predictor: Any, levels: LevelPair) -> ScoredCases:
    names = get_vector_name(predictor, "predictor"), get_vector_name(response, "response")
    response, predictor = _read_vector(response, "response"), _read_vector(predictor, "predictor")
    is_labelled = isinstance(predictor, pd.Series)
    if is_labelled:
        response = align_vector(response, predictor.index, "response")
    elif len(response) != len(predictor):
        raise CatregError(
            f"response has {len(response)} values and predictor has {len(predictor)}. If the fit "
            "dropped rows, pass the fit itself to roc()."
        )
    return _select_levels(as_value(response), as_value(predictor), levels, *names)


def read_groups(controls: Any, cases: Any) -> ScoredCases:
    values = [as_value(_read_vector(controls, "controls")), as_value(_read_vector(cases, "cases"))]
    if len({x.levels if isinstance(x, Factor) else None for x in values}) > 1:
        raise CatregError("controls and cases must both be numeric, or have the same levels.")
    groups = [_read_scores(x) for x in values]
    response = Factor(np.repeat([0, 1], [len(x) for x in groups]), ("controls", "cases"))
    return _select_levels(response, np.concatenate(groups), None, "", "")


def get_vector_name(vector: object, default: str) -> str:
    name = getattr(vector, "name", None)
    return find_caller_name(vector) or (name if isinstance(name, str) else default)


def _read_vector(value: Any, argument: str) -> Any:
    vector = as_vector(value)
    if np.ndim(vector) != 1:
        raise CatregError(
            f"{argument} must be a vector, not {type(value).__name__}. Call roc(fit), "
            'roc(response, predictor) or roc("response ~ predictor", data).'
        )
    return vector


def _read_scores(predictor: Value) -> Array:
    if isinstance(predictor, Factor) and predictor.kind == "ordered":
        return predictor.map_levels(np.arange(1.0, len(predictor.levels) + 1), np.nan)
    is_nominal = isinstance(predictor, Factor) and predictor.kind != "logical"
    if is_nominal or (isinstance(predictor, Matrix) and len(predictor.names) > 1):
        raise CatregError("The predictor of roc() must be one numeric or ordered variable.")
    scores = as_numbers(predictor)
    if np.isinf(scores).any():
        raise CatregError("The predictor of roc() has infinite values. Pass their ranks.")
    return scores


def _select_levels(
    response: Value, predictor: Value, levels: LevelPair, predictor_name: str, response_name: str
) -> ScoredCases:
    """Keep the complete rows whose response is one of the two `levels`."""
    if isinstance(response, Matrix):
        raise CatregError("The response of roc() must be a vector. For counts, pass a glm() fit.")
    factor, scores = as_factor(response), _read_scores(predictor)
    if levels is None:
        pair = factor.list_used_levels()
        if len(pair) > 2:
            emit_warning(
                f"The response has {len(pair)} levels, and roc() uses only the first two: "
                f"{format_list(pair[:2])}. Select two with levels=[control, case]."
            )
        pair = pair[:2]
    else:
        pair = [format_level(level) for level in np.atleast_1d(np.array(levels, object))]
        factor = respell_levels(factor, pair)
    counts: Array = np.zeros((len(scores), 2), bool)
    if len(set(pair)) == len(pair) == 2:
        counts = factor.set_levels(pair).codes[:, None] == np.arange(2)
    is_included = counts.any(axis=1) & ~np.isnan(scores)
    if not counts[is_included].any(axis=0).all():
        raise CatregError(
            f"roc() needs complete rows at two levels, but levels is [{format_list(pair)}] and "
            f"the response has [{format_list(factor.list_used_levels())}]. Check levels and the "
            "missing values."
        )
    return ScoredCases(
        scores[is_included], counts[is_included], tuple(pair), predictor_name, response_name
    )
