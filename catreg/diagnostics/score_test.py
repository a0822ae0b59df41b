"""`scoretest`: Rao's test of a fit against a larger model."""

from typing import Any

import numpy as np

from catreg.arrays import Array
from catreg.core.model import FittedModel
from catreg.core.requirements import require_fit
from catreg.diagnostics.chi_squared import ChiSquaredTest
from catreg.errors import CatregError, format_list, suppress_warnings
from catreg.formula.formulas import Formula
from catreg.inference.comparability import list_parameter_keys, require_same_cases
from catreg.inference.nesting import REGRESSION_BLOCKS
from catreg.inference.score_tests import compute_score_statistic

NULL_VALUES = dict.fromkeys(REGRESSION_BLOCKS, 0.0) | {"iv": 1.0}
"""By block, the value at which a parameter drops out; a variance does so only on its boundary."""


def scoretest(
    object: FittedModel, other: FittedModel | str | Formula | None = None, **changes: Any
) -> ChiSquaredTest:
    """Test a fit against a larger model by Rao's score test, like R's ``mlogit::scoretest``.

    The statistic uses the larger model's gradient and information at the smaller one's estimates.

    Parameters
    ----------
    object
        The constrained fit, of any model.
    other
        The unconstrained fit, or its formula as in ``update``.
    **changes
        The arguments of ``update`` that give the unconstrained model, such as ``nests``.

    Returns
    -------
    ChiSquaredTest
        With ``statistic``, ``parameter`` and ``p_value``.

    Examples
    --------
    >>> fit = clm("rating ~ temp", data("wine"))
    >>> scoretest(fit, ". ~ . + contact").parameter
    1
    """
    fit = require_fit(object, "scoretest")
    if fit.layout.tool_defaults.auxiliary_parameter_count:
        raise CatregError(
            'scoretest() requires one theta for both models. Use add1(test="Rao"), which fixes it.'
        )
    if not isinstance(other, FittedModel):
        if other is None and not changes:
            raise CatregError(
                "scoretest() needs the larger model: a fit, a formula, or arguments to change."
            )
        # The larger model's estimates are not used, so warnings about them do not apply.
        with suppress_warnings():
            other = fit.refit_same_rows(other, **changes)
    elif changes:
        raise CatregError(f"scoretest() takes {format_list(changes)} or a second fit, not both.")
    require_same_cases([fit, other], "scoretest")
    smaller, larger = sorted([fit, other], key=lambda x: x.rank)
    if smaller.estimate.is_penalized or larger.estimate.is_penalized:
        raise CatregError(
            "scoretest() needs maximum-likelihood fits. With firth=True, use lrtest()."
        )
    statistic = _compute_statistic(larger, _embed_estimates(smaller, larger))
    data_name, alternative = str(larger.formula), "unconstrained model"
    if changes.get("nests"):
        data_name = ", ".join(map(str, changes["nests"]))
        suffix = " with a unique nest elasticity" if changes.get("un_nest_el") else ""
        alternative = f"nested model{suffix}"
    df = larger.rank - smaller.rank
    return ChiSquaredTest("score test", data_name, "chisq", statistic, df, alternative)


def _compute_statistic(fit: FittedModel, coefficients: Array) -> float:
    """With nests, R uses the outer product of the scores, which is never indefinite."""
    is_free = ~np.isnan(fit.estimates)
    if not fit.spec.find_parameters("iv"):
        return compute_score_statistic(fit, coefficients, is_free) / fit.statistics.dispersion
    weights = fit.training_data.weights
    sqrt_weights = np.sqrt(weights[weights > 0])
    scores = fit.solution.compute_scores(coefficients)[:, is_free] / sqrt_weights[:, None]
    # The statistic is the explained sum of squares of a regression of a constant on the scores.
    return float(((sqrt_weights @ np.linalg.qr(scores)[0]) ** 2).sum())


def _embed_estimates(smaller: FittedModel, larger: FittedModel) -> Array:
    """Return the coefficients at which `larger` equals `smaller`."""
    estimates = dict(zip(list_parameter_keys(smaller), smaller.estimates, strict=True))
    pairs = list(zip(list_parameter_keys(larger), larger.spec.parameters, strict=True))
    if labels := [
        p.label for key, p in pairs if key not in estimates and p.block not in NULL_VALUES
    ]:
        raise CatregError(
            f"scoretest() cannot test {format_list(labels)}, because the score of a variance "
            "parameter is degenerate in the smaller model. Use lrtest()."
        )
    coefficients = np.array(
        [estimates.get(key, NULL_VALUES.get(p.block)) for key, p in pairs], float
    )
    with np.errstate(all="ignore"):
        values = [
            fit.solution.evaluate(x).value
            for fit, x in ((smaller, smaller.estimates), (larger, coefficients))
        ]
    if smaller.rank == larger.rank or not np.isclose(values[0], values[1], rtol=1e-7):
        raise CatregError(
            "scoretest() requires one model to equal the other with some parameters fixed. Use "
            "lrtest() if they are nested in another way, and otherwise AIC()."
        )
    return coefficients
