"""Effect displays, as in R's effects package."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Unpack

import numpy as np
import pandas as pd

from catreg.arguments import require_flag
from catreg.core.model import FittedModel
from catreg.core.predictor import Predictor
from catreg.core.requirements import require_fit
from catreg.errors import CatregError, emit_warning, match_argument
from catreg.formula.inputs.columns import format_level
from catreg.formula.parse import parse_expression
from catreg.formula.syntax import list_variable_names
from catreg.formula.terms import expand_terms
from catreg.inference.covariance import VcovArgument, parse_vcov_arguments
from catreg.prediction.effect_displays.arguments import (
    DEFAULT_FOCAL_LEVELS,
    DEFAULT_XLEVELS,
    EffectOptions,
    GivenValues,
    PredictorEffectOptions,
    TypicalArgument,
    XLevels,
    build_focal_values,
    compute_typical_value,
    merge_options,
    parse_xlevels,
)
from catreg.prediction.effect_displays.design import build_effect_design
from catreg.prediction.effect_displays.proportions import (
    build_averaged_predictor,
    parse_given_values,
)
from catreg.prediction.effect_displays.residuals import (
    add_residual_xlevels,
    compute_working_residuals,
)
from catreg.prediction.effect_displays.results import Eff, EffList
from catreg.prediction.engine.case_frames import DeriveArgument
from catreg.prediction.engine.catalog import VariableCatalog, parse_names
from catreg.prediction.engine.curves import Curves
from catreg.prediction.engine.grids import PredictionGrid, add_alternative_column
from catreg.prediction.engine.intervals import IntervalEstimator, SeedArgument


def Effect(
    focal_predictors: str | Sequence[str],
    mod: FittedModel,
    xlevels: XLevels = None,
    fixed_predictors: Mapping[str, Any] | None = None,
    vcov: VcovArgument = None,
    se: bool | Mapping[str, Any] = True,
    *,
    given_values: GivenValues = None,
    typical: TypicalArgument = None,
    confidence_level: float | None = None,
    level: float = 0.95,
    latent: bool = False,
    wts: bool = True,
    residuals: bool = False,
    partial_residuals: bool = False,
    vcov_: VcovArgument = None,
    sims: int | None = None,
    seed: SeedArgument = None,
    derive: DeriveArgument = None,
) -> Eff:
    """Compute probabilities over a grid of predictors, like R's ``effects::Effect``.

    Non-focal numbers are at their means, and non-focal factors at their proportions.

    Parameters
    ----------
    focal_predictors
        The names of the predictors that vary.
    mod
        Any fitted model.
    xlevels
        The number of round values of a numeric predictor (5), or by name a number or the values.
    fixed_predictors
        A dict with ``given_values`` and ``typical``, as in R.
    vcov, vcov_
        A matrix, a function of the fit, a name such as "HC0", or clusters as "~ id".
    se
        Whether to compute intervals, or a dict with ``compute``, ``level`` and ``type``.
    given_values
        "equal", or a dict of values, levels, or proportions of levels such as ``{"SexMale": 0.5}``.
    typical
        "mean", "median", or a function that summarizes a non-focal number.
    confidence_level, level
        The confidence level; ``confidence_level`` takes precedence.
    latent
        Whether to return an ordinal model's latent response instead of probabilities.
    wts
        Whether means and proportions use the fit's weights. False reproduces R.
    residuals, partial_residuals
        Whether the plot of a generalized linear model's effect shows partial residuals.
    sims, seed
        The number of draws for simulated intervals, and their seed.
    derive
        Rules for columns that are computed from others, as in ``{"dist": "abs(lr - lrself)"}``.

    Returns
    -------
    Eff
        With R's fields ``x``, ``prob``, ``se_prob``, ``lower_prob``, ``upper_prob`` and others.

    Examples
    --------
    >>> fit = polr("Improved ~ Treatment + Sex + Age", data("Arthritis"))
    >>> Effect("Treatment", fit).prob.round(3)
        None   Some  Marked
    0  0.704  0.150   0.146
    1  0.294  0.212   0.495
    """
    require_flag("latent", latent)
    require_flag("wts", wts)
    require_flag("residuals", residuals)
    require_flag("partial_residuals", partial_residuals)
    catalog = VariableCatalog(require_fit(mod, "Effect"), derive, is_weighted=wts)
    fixed_options = merge_options(
        "fixed_predictors", fixed_predictors, given_values=given_values, typical=typical
    )
    se_options = merge_options(
        "se",
        se if isinstance(se, Mapping) else {"compute": se},
        compute=True,
        level=level if confidence_level is None else confidence_level,
        type="pointwise",
    )
    match_argument("type", se_options["type"], ["pointwise"])
    if se_options["compute"] is not None:
        require_flag("se", se_options["compute"])
    vcov = parse_vcov_arguments(vcov, vcov_) if se_options["compute"] else False
    level = se_options["level"]
    estimator = IntervalEstimator.from_fit(mod, vcov, level, sims, seed, mod.estimate.test_df)

    names = parse_names(focal_predictors)
    working_residuals = None
    if residuals or partial_residuals:
        xlevels = add_residual_xlevels(catalog, names, xlevels)
        working_residuals = compute_working_residuals(catalog, names)
    focal_values = build_focal_values(catalog, names, xlevels)
    settings, proportions = parse_given_values(catalog, names, fixed_options["given_values"])
    compute_typical = partial(compute_typical_value, fixed_options["typical"])
    grid = PredictionGrid.from_focal_values(catalog, focal_values, settings, compute_typical)
    predictor = build_averaged_predictor(grid, proportions)
    labels = {
        name: [format_level(x) for x in values.tolist()]
        for name, values in add_alternative_column(catalog, focal_values).items()
    }
    held = {name: x for name, x in grid.held_values.items() if name not in proportions}
    design = build_effect_design(mod, predictor, grid.display_table.index)
    offset = _compute_mean_offset(catalog, [*names, *settings])
    if offset is not None:
        predictor = replace(predictor, offset=np.where(np.isnan(predictor.offset), np.nan, offset))
        held = {name: x for name, x in held.items() if name in catalog.regressors}
    if latent:
        eta = estimator.estimate_linear_predictor(predictor, _find_latent_row(mod, predictor))
        curves = Curves.from_intervals(
            catalog, grid.table, eta, level, "Latent response", held, [mod.formula.response_label]
        )
        coefficients = pd.Series(mod.estimates, mod.spec.labels)
        thresholds = coefficients.iloc[mod.spec.find_parameters("threshold")]
        return Eff(grid.display_table, labels, curves, eta, None, eta, thresholds, design=design)
    means = estimator.estimate_means(predictor)
    has_one_outcome = len(mod.spec.reported_outcomes) == 1
    link = estimator.estimate_linear_predictor(predictor) if has_one_outcome else None
    logits = estimator.convert_to_logits(means).select_reported_outcomes(mod)
    means = means.select_reported_outcomes(mod)
    curves = Curves.from_intervals(catalog, grid.table, means, level, held_values=held)
    result = Eff(grid.display_table, labels, curves, means, logits, link, offset=offset)
    return replace(result, design=design, working_residuals=working_residuals)


def effect(term: str, mod: FittedModel, **options: Unpack[EffectOptions]) -> Eff:
    """Compute the effect of a model term, like R's ``effects::effect``.

    Parameters
    ----------
    term
        A term such as "a:b".
    mod
        Any fitted model.
    **options
        The optional parameters of ``Effect``.

    Returns
    -------
    Eff
        The ``Effect`` of the term's predictors.

    Examples
    --------
    >>> fit = polr("Improved ~ Sex * Treatment", data("Arthritis"))
    >>> effect("Sex:Treatment", fit).prob.shape
    (4, 3)
    """
    catalog = VariableCatalog(require_fit(mod, "effect"), options.get("derive"))
    names = [term] if catalog.has_variable(term) else _list_term_predictors(catalog, term)
    if any(set(names) < set(other) for other in catalog.term_variables):
        emit_warning(
            f"{term} is not a high-order term in the model, so its effect averages over others."
        )
    return Effect(names, mod, **options)


def allEffects(mod: FittedModel, **options: Unpack[EffectOptions]) -> EffList:
    """Compute the effect of each high-order term, like R's ``effects::allEffects``.

    Parameters
    ----------
    mod
        Any fitted model.
    **options
        The optional parameters of ``Effect``.

    Returns
    -------
    EffList
        The effects, by term label or by index.

    Examples
    --------
    >>> list(allEffects(polr("Improved ~ Sex * Treatment + Age", data("Arthritis"))))
    ['Age', 'Sex:Treatment']
    """
    catalog = VariableCatalog(require_fit(mod, "allEffects"), options.get("derive"))
    _require_regressors(catalog)
    terms = catalog.term_variables
    maximal = {frozenset(x): x for x in terms if not any(set(x) < set(other) for other in terms)}
    effects = {":".join(term): Effect(term, mod, **options) for term in maximal.values()}
    return EffList(effects, str(mod.formula))


def predictorEffect(
    predictor: str,
    mod: FittedModel,
    focal_levels: XLevels | Sequence[Any] = DEFAULT_FOCAL_LEVELS,
    xlevels: XLevels = DEFAULT_XLEVELS,
    **options: Unpack[PredictorEffectOptions],
) -> Eff:
    """Compute the effect of a predictor and its interactions, like R's ``predictorEffect``.

    Parameters
    ----------
    predictor
        The name of the predictor.
    mod
        Any fitted model.
    focal_levels
        The number of values of ``predictor``, the values, or a dict of either by name.
    xlevels
        As in ``Effect``, for the predictors that interact with ``predictor``.
    **options
        The other optional parameters of ``Effect``.

    Returns
    -------
    Eff
        The ``Effect`` of ``predictor`` and of the predictors that interact with it.

    Examples
    --------
    >>> predictorEffect("Age", polr("Improved ~ Age * Sex", data("Arthritis"))).term
    'Age*Sex'
    """
    catalog = VariableCatalog(require_fit(mod, "predictorEffect"), options.get("derive"))
    column = catalog.get_focal_variable(predictor).column
    interacting = {x for term in catalog.term_variables if column in term for x in term} - {column}
    # An alternative-specific variable, such as lr in abs(lr - lrself), stays at its means.
    moderators = [
        name
        for name in catalog.predictors
        if name in interacting and not catalog.get_variable(name).is_alternative_specific
    ]
    settings, default = parse_xlevels(catalog, xlevels)
    focal_settings, focal_default = parse_xlevels(catalog, focal_levels, DEFAULT_FOCAL_LEVELS)
    levels = {name: settings.get(name, default) for name in moderators}
    levels[predictor] = (settings | focal_settings).get(predictor, focal_default)
    return replace(Effect([predictor, *moderators], mod, levels, **options), predictor=predictor)


def predictorEffects(
    mod: FittedModel,
    predictors: str | Sequence[str] = "~ .",
    focal_levels: XLevels | Sequence[Any] = DEFAULT_FOCAL_LEVELS,
    xlevels: XLevels = DEFAULT_XLEVELS,
    **options: Unpack[PredictorEffectOptions],
) -> EffList:
    """Compute the ``predictorEffect`` of several predictors, like R's ``predictorEffects``.

    Parameters
    ----------
    mod
        Any fitted model.
    predictors
        Names, or a one-sided formula; by default, all predictors.
    focal_levels, xlevels
        As in ``predictorEffect``.
    **options
        The other optional parameters of ``Effect``.

    Returns
    -------
    EffList
        The effects, by predictor name or by index.

    Examples
    --------
    >>> list(predictorEffects(polr("Improved ~ Age * Sex", data("Arthritis")), "~ Sex"))
    ['Sex']
    """
    require_fit(mod, "predictorEffects")
    if isinstance(predictors, str) and predictors.lstrip().startswith("~"):
        catalog = VariableCatalog(mod, options.get("derive"))
        _require_regressors(catalog)
        terms = expand_terms(parse_expression(predictors.lstrip()[1:]), tuple(catalog.regressors))
        labels = [label for term in terms.terms for label in term]
        predictors = [x for label in labels for x in list_variable_names(terms.variables[label])]
    names = parse_names(predictors)
    return EffList({x: predictorEffect(x, mod, focal_levels, xlevels, **options) for x in names})


def _compute_mean_offset(catalog: VariableCatalog, specified_names: list[str]) -> float | None:
    """As in R, a rate model holds its offset at the mean, unless the caller sets its variables."""
    fit = catalog.fit
    labels = fit.spec.designs[0].terms.offsets
    if fit.spec.family.mean_sums_to_one or not labels:
        return None
    if set(specified_names) & set(fit.spec.frame_spec.list_input_columns(labels)):
        return None
    offset = fit.spec.designs[0].compute_vector_offset(fit.training_data.frame)
    return None if offset is None else float(np.average(offset, weights=fit.training_data.weights))


def _require_regressors(catalog: VariableCatalog) -> None:
    if not catalog.regressors:
        raise CatregError("The model has no predictors, so it has no effects.")


def _list_term_predictors(catalog: VariableCatalog, term: str) -> list[str]:
    """Omit the constants that the term takes from the caller's scope."""
    names = dict.fromkeys(list_variable_names(parse_expression(":".join(parse_names(term)))))
    scope = catalog.fit.training_data.frame.environment.scope
    return [name for name in names if catalog.has_variable(name) or name not in scope]


def _find_latent_row(fit: FittedModel, predictor: Predictor) -> int:
    """Return the index of the linear predictor that holds the location."""
    indices = fit.spec.find_parameters("location")
    rows = [x.rows for x in predictor.terms if indices and x.parameters.tolist() == [indices]]
    if not fit.spec.is_ordinal or not rows or fit.spec.find_parameters("nominal"):
        raise CatregError(
            "latent=True needs an ordinal model with one set of slopes and of thresholds, since "
            "no other has a single latent response. Omit latent to get probabilities."
        )
    return int(rows[0].start)
