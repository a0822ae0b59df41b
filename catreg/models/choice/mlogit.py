"""`mlogit`: the conditional logit, and the nested, mixed and probit models that extend it."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import TypedDict, cast

import numpy as np

from catreg.arguments import require_count, require_defaults
from catreg.arrays import Context, Contrasts, StartValues, TableLike, VectorArgument
from catreg.core.call import record_call
from catreg.data.arguments import make_data_arguments
from catreg.errors import CatregError, emit_warning, format_list, match_argument
from catreg.estimation.pipeline import fit_model
from catreg.estimation.responses import parse_model_formula
from catreg.formula.formulas import Formula
from catreg.models.choice.choice_sets import AlternativeName
from catreg.models.choice.conditional import ConditionalLogitEstimator
from catreg.models.choice.data_format import ChoiceDataFormat, IndexColumns
from catreg.models.choice.extended import ConstantUtilitiesError
from catreg.models.choice.mixed import MixedMlogitEstimator
from catreg.models.choice.nested import NestedMlogitEstimator, Nests
from catreg.models.choice.probit import ProbitMlogitEstimator
from catreg.models.choice.result import Mlogit
from catreg.models.choice.simulation import HaltonArgument
from catreg.models.choice.spec import R_CONTROL
from catreg.optimize.r_compat import ROptimizerControl


class _SharedFields(TypedDict):
    """The fields that the estimators of all four models have."""

    formula: Formula
    start: StartValues | None
    optimizer: str | None
    max_iterations: int | None
    data_format: ChoiceDataFormat
    choice_column: str | None
    opposite_columns: str | Sequence[str] | None
    alternative_subset: Sequence[AlternativeName] | None
    reference: AlternativeName | None
    r_control: ROptimizerControl


@record_call
def mlogit(
    formula: str | Formula,
    data: TableLike | None = None,
    subset: VectorArgument | None = None,
    weights: VectorArgument | None = None,
    na_action: str | None = None,
    start: StartValues | None = None,
    alt_subset: Sequence[AlternativeName] | None = None,
    reflevel: AlternativeName | None = None,
    nests: Nests | None = None,
    *,
    un_nest_el: bool = False,
    unscaled: bool = False,
    heterosc: bool = False,
    rpar: Mapping[str, str] | None = None,
    probit: bool = False,
    R: int | None = None,
    correlation: bool | str | Sequence[str] = False,
    halton: HaltonArgument | None = None,
    random_nb: None = None,
    panel: bool = False,
    estimate: bool = True,
    seed: int | None = None,
    idx: IndexColumns | None = None,
    choice: str | None = None,
    shape: str | None = None,
    varying: Sequence[str] | None = None,
    sep: str = ".",
    alt_var: str | None = None,
    chid_var: str | None = None,
    id_var: str | None = None,
    alt_levels: Sequence[str] | None = None,
    opposite: str | Sequence[str] | None = None,
    contrasts: Contrasts | None = None,
    method: str = "bfgs",
    iterlim: int | None = None,
    tol: float = 1e-6,
    ftol: float = 1e-8,
    steptol: float = 1e-10,
    print_level: int = 0,
    constPar: None = None,
    ranked: bool = False,
    optimizer: str | None = None,
    context: Context | None = None,
) -> Mlogit:
    """Fit a discrete choice model, like R's ``mlogit::mlogit``.

    The default is the conditional logit, in which P(j) is proportional to exp(V_j). ``nests``,
    ``rpar`` and ``probit`` select models without independence of irrelevant alternatives.

    Parameters
    ----------
    formula
        ``choice ~ a | b | c``. ``a`` varies over alternatives and has one coefficient; ``b``
        describes the case and has one for each alternative but the reference; ``c`` varies over
        alternatives and has one for each. ``| 0`` removes the intercepts.
    data
        Long data, with ``idx`` or from ``dfidx``; or wide data, with ``varying`` or ``shape``.
    subset, weights
        R text that is evaluated in ``data``, or one value for each row. Weights must be constant
        within a choice set and, as in R, are scaled to a mean of one.
    na_action
        "omit", "exclude" or "fail"; by default, the option of that name.
    start
        Initial coefficients, by label or in the order of ``vcov``.
    alt_subset
        The alternatives to keep; sets that chose another one are dropped.
    reflevel
        The reference alternative; by default, the first.
    nests
        For the nested logit, each nest's alternatives by its name.
    un_nest_el
        Whether all nests share one elasticity.
    unscaled, heterosc, random_nb, estimate, constPar, ranked
        Only R's defaults are supported.
    rpar
        For the mixed logit, each random coefficient's distribution by its label: "n" (normal),
        "ln" (log-normal), "u" (uniform) or "t" (triangular).
    probit
        Whether to fit the multinomial probit.
    R
        The number of draws; by default 1,000 for the mixed logit, 200 for the probit, and 40
        under ``optimizer="R"``.
    correlation
        Whether the random coefficients are correlated, or the labels of those that are.
    halton
        True for Halton draws, a dict of their "prime" and "drop", or False for R's pseudo-random
        draws. The default is Halton draws, except for the probit under ``optimizer="R"``.
    panel
        Whether random coefficients are constant over each respondent's choice sets.
    seed
        The seed of pseudo-random draws, or of a random shift of Halton draws.
    idx
        The columns ``[case, alternative]``, or ``[[case, respondent], alternative]``.
    choice, shape, varying, sep
        As in ``dfidx``: the column of choices, "long" or "wide", the wide columns that vary over
        alternatives, and the separator in their names.
    alt_var, chid_var, id_var, alt_levels
        As in ``mlogit_data``: the columns of the alternative, case and respondent, and the names
        of the alternatives if no column holds them.
    opposite
        The columns that enter the utilities with their sign reversed.
    contrasts
        By factor, the name of a contrast function or a matrix.
    method
        "bfgs", "bhhh" or "nr": the first stage of optimization, or all of ``optimizer="R"``. The
        conditional logit always uses "nr".
    iterlim
        The iteration limit; by default 2,000 under ``optimizer="R"``.
    tol, ftol
        The tolerances of ``optimizer="R"``, for the Newton decrement and the log-likelihood.
    steptol, print_level
        Accepted so that R calls run; they have no effect.
    optimizer
        "newton" for the exact maximum, or "R" for R's digits; by default, the option of that name.
    context
        Values and functions that ``formula`` may name.

    Returns
    -------
    Mlogit
        The fit, with R's field ``freq``; and ``nests``, ``rpar`` or ``omega`` for those models.

    Examples
    --------
    >>> fit = mlogit("choice ~ wait + gcost | 0", data("TravelMode"), idx=["individual", "mode"])
    >>> coef(fit).round(4).to_dict()
    {'wait': -0.013, 'gcost': -0.0106}
    """
    flags = {"estimate": estimate, "unscaled": unscaled, "heterosc": heterosc, "ranked": ranked}
    require_defaults(flags, estimate=True, unscaled=False, heterosc=False, ranked=False)
    unsupported: dict[str, object] = {"random_nb": random_nb, "constPar": constPar}
    require_defaults(
        {k: x for k, x in unsupported.items() if x is not None}, **dict.fromkeys(unsupported)
    )
    method = match_argument("method", method, ("nr", "bfgs", "bhhh"))
    for name, flag in {"un_nest_el": un_nest_el, "probit": probit, "panel": panel}.items():
        if not isinstance(flag, bool | np.bool_):
            raise CatregError(f"{name} must be True or False, not {flag!r}.")
    models = {"nests": nests is not None, "rpar": rpar is not None, "probit": probit}
    if len(selected := [name for name, is_selected in models.items() if is_selected]) > 1:
        raise CatregError(f"{format_list(selected)} select different models. Pass only one.")
    if rpar is None and (panel or correlation is not False):
        raise CatregError(
            "panel and correlation describe random coefficients, so they need rpar, such as "
            'rpar={"price": "n"}. For clustered standard errors alone, use vcovCL().'
        )

    uses_mlogit_data = any(x is not None for x in (alt_var, chid_var, id_var, alt_levels))
    is_wide = shape is not None and match_argument("shape", shape, ("long", "wide")) == "wide"
    shared = _SharedFields(
        formula=parse_model_formula(formula, parts=3),
        start=start,
        optimizer=optimizer,
        max_iterations=iterlim,
        data_format=ChoiceDataFormat(
            index_columns=[[chid_var, id_var], alt_var]
            if uses_mlogit_data and idx is None
            else idx,
            is_wide=is_wide or varying is not None,
            varying_columns=None if varying is None else tuple(varying),
            separator=sep,
            alternative_levels=alt_levels,
            default_names=("chid", "alt") if uses_mlogit_data else ("id1", "id2"),
        ),
        choice_column=choice,
        opposite_columns=opposite,
        alternative_subset=alt_subset,
        reference=reflevel,
        r_control=_build_r_control(iterlim, tol, ftol),
    )
    arguments = make_data_arguments(
        data,
        weights=weights,
        subset=subset,
        na_action=na_action,
        contrasts=contrasts,
        context=context,
    )
    try:
        if nests is not None:
            nested = NestedMlogitEstimator(
                **shared, method=method, nests=nests, has_common_elasticity=un_nest_el
            )
            return cast(Mlogit, fit_model(nested, arguments))
        if rpar is not None:
            mixed = MixedMlogitEstimator(
                **shared,
                method=method,
                draw_count=R,
                halton=halton,
                seed=seed,
                distributions=rpar,
                correlation=correlation,
                is_panel=panel,
            )
            return cast(Mlogit, fit_model(mixed, arguments))
        if probit:
            estimator = ProbitMlogitEstimator(
                **shared, method=method, draw_count=R, halton=halton, seed=seed
            )
            return cast(Mlogit, fit_model(estimator, arguments))
    except ConstantUtilitiesError as error:
        emit_warning(str(error))
    return fit_model(ConditionalLogitEstimator(**shared), arguments)


def _build_r_control(iterlim: int | None, tol: float, ftol: float) -> ROptimizerControl:
    if not all(isinstance(x, Real) and float(x) >= 0 for x in (tol, ftol)):
        raise CatregError(f"tol={tol!r} and ftol={ftol!r} must be nonnegative numbers.")
    max_iterations = R_CONTROL.maxit if iterlim is None else require_count("iterlim", iterlim, 0)
    return ROptimizerControl(max_iterations, reltol=ftol, abstol=tol)
