"""Forest plots of the coefficients of one model or of several."""

from collections.abc import Mapping, Sequence
from typing import Unpack, cast

import numpy as np
import pandas as pd
lazy from matplotlib.figure import Figure

from catreg.core.model import FittedModel
from catreg.core.parameters import make_unique
from catreg.core.requirements import require_fit
from catreg.data.scope import find_caller_name
from catreg.errors import CatregError
from catreg.inference.coefficients import ParmArgument, resolve_parameter_indices
from catreg.inference.covariance import VcovArgument
from catreg.inference.intervals import compute_parameter_intervals
from catreg.plots.canvas import PlotOutput
from catreg.plots.forest import Forest, build_constant_factor, draw_forest, factorize_labels
from catreg.plots.keywords import ForestKeywords
from catreg.plots.options import parse_options

type FitsArgument = FittedModel | Sequence[FittedModel] | Mapping[str, FittedModel]

RATIO_LABELS = {"Odds Ratio": "Odds ratio", "RRR": "Relative risk ratio"}
COMMON_EQUATION_LABEL = "all outcomes"
COEFPLOT_PARAMETERS = ("parm", "intercept", "exponentiate", "level", "method", "vcov")


def coefplot[Output: PlotOutput = Figure](
    *fits: FitsArgument,
    parm: ParmArgument = None,
    intercept: bool = False,
    exponentiate: bool = False,
    level: float = 0.95,
    method: str | None = None,
    vcov: VcovArgument = None,
    ax: Output | None = None,
    **keywords: Unpack[ForestKeywords],
) -> Output:
    """Plot estimates and confidence intervals, like R's ``arm::coefplot``.

    Aliased coefficients are omitted. An arrow marks a value that is infinite or outside ``xlim``.

    Parameters
    ----------
    *fits
        One fit or several, or one list of fits, or one dict of fits by name.
    parm
        Labels, one-based indices or design columns, as in ``confint``.
    intercept
        Whether to include intercepts, thresholds and other parameters that belong to no term.
    exponentiate
        Whether to plot ratios, on a logarithmic axis.
    level, method, vcov
        The confidence level, the kind of interval and the covariance, as in ``confint``. Profile
        intervals need the training data.
    ax
        The matplotlib axes for a plot of one panel. By default, a new figure is created.
    **keywords
        Appearance options such as ``main``, ``xlim``, ``col`` and ``confint``; see ``plot``.

    Returns
    -------
    Figure or Axes
        The new figure, or ``ax``.

    Examples
    --------
    >>> fit = polr("Improved ~ Sex + Treatment", data("Arthritis"))
    >>> coefplot(fit, exponentiate=True).axes[0].get_xlabel()
    'Odds ratio (95% interval)'
    """
    options = parse_options(keywords, ForestKeywords, COEFPLOT_PARAMETERS, ax=ax)
    models = _label_fits(fits)
    tables = []
    for name, fit in models.items():
        indices = _select_parameters(fit, parm, intercept)
        tables.append(_tabulate_estimates(fit, indices, level, method, vcov).assign(model=name))
    table = pd.concat(tables)
    if table.empty:
        raise CatregError("There are no coefficients to plot. Pass intercept=True.")
    values = table[["estimate", "lower", "upper"]].to_numpy(float)
    quantity = "Coefficient"
    if exponentiate:
        with np.errstate(over="ignore"):
            values = np.exp(values)
        ratios = set(table["ratio"])
        quantity = RATIO_LABELS.get(ratios.pop() if len(ratios) == 1 else "", "exp(coefficient)")
    common_label = COMMON_EQUATION_LABEL if (table["equation"] != "").any() else ""
    equations = factorize_labels(table["equation"].replace("", common_label))
    is_single_model = len(models) == 1
    reference = next(iter(models.values())).layout.conventions.reference
    are_contrasts = reference and not {reference, COMMON_EQUATION_LABEL} & {*equations.levels}
    forest = Forest(
        values,
        rows=factorize_labels(table["row"]),
        series=equations if is_single_model else factorize_labels(table["model"]),
        panels=build_constant_factor(len(table)) if is_single_model else equations,
        quantity=f"{quantity} ({100 * level:g}% interval)" if options.confint else quantity,
        series_name=f"against {reference}" if is_single_model and are_contrasts else "",
        null=1 if exponentiate else 0,
    )
    return cast(Output, draw_forest(forest, options))


def _label_fits(arguments: Sequence[FitsArgument]) -> dict[str, FittedModel]:
    fits: Sequence[object] | Mapping[str, object] = arguments
    if len(arguments) == 1 and isinstance(arguments[0], list | tuple | Mapping):
        fits = arguments[0]
    if not fits:
        raise CatregError("coefplot() needs a fitted model, or several.")
    if isinstance(fits, Mapping):
        names, fits = list(map(str, fits)), list(fits.values())
    else:
        names = [find_caller_name(fit) or f"Model {i}" for i, fit in enumerate(fits, 1)]
    labeled_fits = zip(make_unique(names), fits, strict=True)
    return {name: require_fit(fit, "coefplot") for name, fit in labeled_fits}


def _select_parameters(fit: FittedModel, parm: ParmArgument, intercept: bool) -> list[int]:
    is_aliased = np.isnan(fit.estimate.coefficients)
    return [
        i
        for i in resolve_parameter_indices(fit, parm)
        if not is_aliased[i] and (fit.spec.parameters[i].term or intercept or parm is not None)
    ]


def _tabulate_estimates(
    fit: FittedModel, indices: list[int], level: float, method: str | None, vcov: VcovArgument
) -> pd.DataFrame:
    limits = compute_parameter_intervals(fit, indices, level, method, vcov).to_numpy()
    estimates = fit.estimate.coefficients[indices]
    parameters = [fit.spec.parameters[i] for i in indices]
    ratio = fit.layout.conventions.ratio
    # Under separation, the estimate and its Wald limits depend only on where the optimizer stopped.
    is_infinite = fit.estimate.convergence.infinite[indices]
    is_arbitrary = is_infinite & np.isfinite(limits).all(axis=1)
    limits = np.where(is_arbitrary[:, None], [-np.inf, np.inf], limits)
    return pd.DataFrame(
        {
            "row": [f"{p.part}: {p.column}" if p.part and p.term else p.column for p in parameters],
            "equation": ["" if p.block == "threshold" else p.equation for p in parameters],
            "ratio": [ratio if p.block in ("location", "threshold") else "" for p in parameters],
            "estimate": np.where(is_infinite, np.copysign(np.inf, estimates), estimates),
            "lower": limits[:, 0],
            "upper": limits[:, 1],
        }
    )
