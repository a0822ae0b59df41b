"""`roc`, `auc` and `ci_auc`: how well a score separates cases from controls."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, TypedDict, Unpack

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from catreg.arguments import require_defaults, require_known_keys
from catreg.arrays import Array, TableLike, VectorArgument
from catreg.core.call import Call
from catreg.core.model import FittedModel
from catreg.data.arguments import make_data_arguments
from catreg.diagnostics import roc_inputs
from catreg.diagnostics.roc_curve import (
    AreaUnderCurve,
    AucInterval,
    RocCurve,
    compute_delong_interval,
    compute_partial_area,
)
from catreg.errors import CatregError, match_argument
from catreg.formula.formulas import Formula, as_formula
from catreg.formula.syntax import Name

type RocSource = FittedModel | str | Formula | ArrayLike | pd.Series | pd.DataFrame
type RocPredictor = ArrayLike | pd.Series | TableLike | None

SOURCE_ARGUMENTS = ("response", "predictor", "formula", "data", "subset", "controls", "cases")


class RocOptions(TypedDict, total=False):
    """The keyword arguments that `auc` and `ci_auc` pass to `roc`."""

    formula: str | Formula | None
    data: TableLike | None
    subset: VectorArgument | None
    controls: ArrayLike | None
    cases: ArrayLike | None
    levels: roc_inputs.LevelPair
    percent: bool
    direction: str
    quiet: bool


def roc(
    response: RocSource | None = None,
    predictor: RocPredictor = None,
    *,
    formula: str | Formula | None = None,
    data: TableLike | None = None,
    subset: VectorArgument | None = None,
    controls: ArrayLike | None = None,
    cases: ArrayLike | None = None,
    levels: roc_inputs.LevelPair = None,
    percent: bool = False,
    na_rm: bool = True,
    direction: str = "auto",
    quiet: bool = False,
    smooth: bool = False,
    auc: bool = True,
    ci: bool = False,
    conf_level: float = 0.95,
    plot: bool = False,
) -> RocCurve:
    """Compute the empirical ROC curve, like R's ``pROC::roc``.

    Parameters
    ----------
    response
        The observed classes; a formula; or a binary fit, whose weights and trials are counted.
    predictor
        The numeric or ordered scores. Two Series are matched by label. After a formula, ``data``.
    formula, data, subset
        "response ~ predictor", the table that holds its variables, and the rows to use.
    controls, cases
        In place of ``response`` and ``predictor``, the scores of each group.
    levels
        The response's values for controls and for cases; by default, its first two levels.
    percent
        Whether rates and areas are percentages.
    direction
        "<" if cases have the higher scores, or ">". "auto" compares the groups' medians, which
        biases the area upward for a weak predictor; for a fit it is "<".
    ci, conf_level
        Whether to add DeLong's interval for the area, and its level.
    quiet
        Accepted so that R calls run; no messages are printed.
    na_rm, smooth, auc, plot
        Only R's defaults are supported. Draw the curve with ``plot(curve)``.

    Returns
    -------
    RocCurve
        With fields ``thresholds``, ``sensitivities``, ``specificities``, ``auc`` and ``ci``.

    Examples
    --------
    >>> roc([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8]).sensitivities.tolist()
    [1.0, 1.0, 0.5, 0.5, 0.0]
    """
    if plot:
        raise CatregError("roc() does not support plot=True. Call plot(roc(...)) for the figure.")
    require_defaults(
        {"na_rm": na_rm, "smooth": smooth, "auc": auc}, na_rm=True, smooth=False, auc=True
    )
    direction = match_argument("direction", direction, ("auto", "<", ">"))
    values = response, predictor, formula, data, subset, controls, cases
    sources = _name_sources(dict(zip(SOURCE_ARGUMENTS, values, strict=True)))
    scored = _read_sources(sources, levels)
    scores, codes = np.unique(scored.scores, return_inverse=True)
    control_counts, case_counts = (np.bincount(codes, column) for column in scored.counts.T)
    if not (control_counts.any() and case_counts.any()):
        raise CatregError("roc() needs both controls and cases, but the response is constant.")
    options = {
        "levels": levels,
        "percent": percent or None,
        "direction": None if direction == "auto" else direction,
        "quiet": quiet or None,
        "ci": ci or None,
    }
    if direction == "auto":
        medians = _compute_median(scores, control_counts), _compute_median(scores, case_counts)
        direction = "<" if isinstance(response, FittedModel) or medians[0] <= medians[1] else ">"
    order = slice(None, None, 1 if direction == "<" else -1)
    curve = RocCurve(
        scores=scores[order],
        control_counts=control_counts[order],
        case_counts=case_counts[order],
        direction=direction,
        levels=scored.levels,
        percent=percent,
        call_lines=_format_call(sources, options),
        predictor_name=scored.predictor_name,
        response_name=scored.response_name,
    )
    return replace(curve, ci=compute_delong_interval(curve, conf_level)) if ci else curve


def auc(
    response: RocCurve | RocSource | None = None,
    predictor: RocPredictor = None,
    *,
    partial_auc: Sequence[float] | Literal[False] = False,
    partial_auc_focus: str = "specificity",
    partial_auc_correct: bool = False,
    **options: Unpack[RocOptions],
) -> AreaUnderCurve:
    """Compute the area under an ROC curve by the trapezoidal rule, like R's ``pROC::auc``.

    Parameters
    ----------
    response, predictor, **options
        The result of ``roc``, or its arguments, such as a binary fit.
    partial_auc
        The two bounds of a partial area; by default, the area is total.
    partial_auc_focus
        Whether the bounds are on "specificity" or "sensitivity".
    partial_auc_correct
        Whether to rescale a partial area so that the diagonal has 0.5 and the maximum is 1.

    Returns
    -------
    AreaUnderCurve
        A float that prints R's text.

    Examples
    --------
    >>> auc([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
    Area under the curve: 0.75
    """
    curve = _resolve_curve("auc", response, predictor, options)
    if partial_auc is False:
        return curve.auc
    return compute_partial_area(curve, partial_auc, partial_auc_focus, partial_auc_correct)


def ci_auc(
    response: RocCurve | RocSource | None = None,
    predictor: RocPredictor = None,
    *,
    conf_level: float = 0.95,
    method: str = "delong",
    **options: Unpack[RocOptions],
) -> AucInterval:
    """Compute DeLong's confidence interval for the area, like R's ``pROC::ci.auc``.

    The scores are treated as fixed, so the interval of a fit's own cases is optimistic.

    Parameters
    ----------
    response, predictor, **options
        The result of ``roc``, or its arguments, such as a binary fit.
    conf_level
        The confidence level.
    method
        Only "delong" is supported.

    Returns
    -------
    AucInterval
        With fields ``lower``, ``estimate`` and ``upper``.

    Examples
    --------
    >>> ci_auc(glm("lfp ~ k5 + age + wc + inc", binomial, data("Mroz")))
    95% CI: 0.6781-0.7522 (DeLong)
    """
    match_argument("method", method, ("delong",))
    curve = _resolve_curve("ci_auc", response, predictor, options)
    return compute_delong_interval(curve, conf_level)


def _resolve_curve(
    tool: str, response: RocCurve | RocSource | None, predictor: RocPredictor, options: RocOptions
) -> RocCurve:
    require_known_keys(tool, options, RocOptions.__annotations__)
    if not isinstance(response, RocCurve):
        return roc(response, predictor, **options)
    if predictor is not None or options:
        raise CatregError(
            f"{tool}() of a curve takes no further arguments of roc(). Pass them to roc(), and "
            "pass the other arguments by keyword."
        )
    return response


def _name_sources(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Drop the absent arguments, and rename the positional ones that are a formula and its data."""
    sources = {name: x for name, x in arguments.items() if x is not None}
    if isinstance(sources.get("response"), str | Formula) and "formula" not in sources:
        sources["formula"] = sources.pop("response")
        if "predictor" in sources and "data" not in sources:
            sources["data"] = sources.pop("predictor")
    return sources


def _read_sources(
    sources: Mapping[str, Any], levels: roc_inputs.LevelPair
) -> roc_inputs.ScoredCases:
    names = set(sources)
    if names == {"response"} and isinstance(sources["response"], FittedModel):
        return roc_inputs.read_fit(sources["response"], levels)
    if names == {"response", "predictor"}:
        return roc_inputs.read_vectors(sources["response"], sources["predictor"], levels)
    if names == {"controls", "cases"} and levels is None:
        return roc_inputs.read_groups(sources["controls"], sources["cases"])
    if names - {"data", "subset"} == {"formula"}:
        arguments = make_data_arguments(
            sources.get("data"), subset=sources.get("subset"), na_action="omit"
        )
        return roc_inputs.read_formula(as_formula(sources["formula"], "formula"), arguments, levels)
    raise CatregError(
        "roc() takes one of: a binary fit; response and predictor; a formula with data; or "
        "controls and cases without levels."
    )


def _compute_median(scores: Array, counts: Array) -> float:
    """Return the median of the sorted `scores`, each repeated `counts` times."""
    totals = np.cumsum(counts)
    lower, upper = (np.searchsorted(totals, totals[-1] / 2, side) for side in ("left", "right"))
    return float(scores[lower] / 2 + scores[upper] / 2)


def _format_call(sources: Mapping[str, Any], options: Mapping[str, Any]) -> list[str]:
    literals = {name: sources[name] for name in ("formula", "subset") if name in sources}
    call = Call(roc, {}, {}).replace_arguments({**literals, **options})
    labels = {
        name: Name(roc_inputs.get_vector_name(x, name))
        for name, x in sources.items()
        if name not in literals
    }
    call = replace(call, expressions={**call.expressions, **labels})
    return call.format_lines("roc.formula" if "formula" in sources else "roc.default")
