"""`glm`: generalized linear models."""

from collections.abc import Mapping

from catreg.arguments import require_defaults
from catreg.arrays import Context, Contrasts, StartValues, TableLike, VectorArgument
from catreg.core.call import record_call
from catreg.data.arguments import make_data_arguments
from catreg.errors import CatregError
from catreg.estimation.pipeline import fit_model
from catreg.estimation.responses import parse_model_formula
from catreg.formula.formulas import Formula
from catreg.models.binary.estimator import GlmEstimator
from catreg.models.binary.families import FamilyArgument, merge_control
from catreg.models.binary.family_functions import parse_family
from catreg.models.binary.result import Glm


@record_call
def glm(
    formula: str | Formula,
    family: FamilyArgument | None = None,
    data: TableLike | None = None,
    weights: VectorArgument | None = None,
    subset: VectorArgument | None = None,
    na_action: str | None = None,
    start: StartValues | None = None,
    *,
    offset: VectorArgument | None = None,
    control: Mapping[str, float] | None = None,
    model: bool = True,
    method: str = "glm.fit",
    x: bool = False,
    y: bool = True,
    singular_ok: bool = True,
    contrasts: Contrasts | None = None,
    epsilon: float | None = None,
    maxit: int | None = None,
    trace: bool = False,
    firth: bool = False,
    optimizer: str | None = None,
    context: Context | None = None,
) -> Glm:
    """Fit a generalized linear model, like R's ``glm``: link(mean) = x'b.

    Parameters
    ----------
    formula
        R's formula. A binomial response is 0/1, logical, a factor or strings (the first level is
        failure), a proportion with the trials as ``weights``, or ``cbind(successes, failures)``.
        The response of another family is numeric or logical.
    family
        ``gaussian`` (the default), ``binomial``, ``poisson``, ``Gamma``, ``inverse_gaussian``,
        ``quasibinomial``, ``quasipoisson`` or ``quasi``: the function, its result or its name.
    data
        The table that holds the variables.
    weights, subset, offset
        R text that is evaluated in ``data``, or one value for each row.
    na_action
        "omit", "exclude" or "fail"; by default, the option of that name.
    start
        Initial coefficients, by label or in the order of ``coef``.
    control
        ``epsilon`` and ``maxit`` as a dict; the arguments of those names take precedence.
    model, x, y
        Accepted so that R calls run; they have no effect.
    method, trace
        Only R's defaults are supported.
    singular_ok
        Whether aliased columns give a warning and NaN coefficients, and not an error.
    contrasts
        By factor, the name of a contrast function or a matrix.
    epsilon
        The convergence tolerance of ``optimizer="R"``; by default 1e-8.
    maxit
        The iteration limit; by default 200, or 25 under ``optimizer="R"``.
    firth
        Whether to apply Firth's penalty, which gives finite estimates under separation. It
        requires the logit link.
    optimizer
        "newton" for the exact maximum, or "R" for R's digits; by default, the option of that name.
    context
        Values and functions that ``formula`` may name.

    Returns
    -------
    Glm
        The fit, with R's fields such as ``deviance``, ``null_deviance``, ``aic`` and ``family``.

    Examples
    --------
    >>> fit = glm("partic != 'not.work' ~ hincome + children", binomial, data("Womenlf"))
    >>> coef(fit).round(3).to_dict()
    {'(Intercept)': 1.336, 'hincome': -0.042, 'childrenpresent': -1.576}
    """
    require_defaults({"method": method, "trace": trace}, method="glm.fit", trace=False)
    r_family = parse_family(family)
    if firth and not r_family.is_binomial:
        raise CatregError(
            f"firth=True requires family=binomial, not {r_family.family}. Omit firth."
        )
    if firth and r_family.link != "logit":
        raise CatregError(
            f"firth=True requires the logit link, not link={r_family.link!r}. Omit link or firth."
        )
    estimator = GlmEstimator(
        formula=parse_model_formula(formula),
        start=start,
        optimizer=optimizer,
        r_family=r_family,
        uses_firth=firth,
        allows_aliasing=singular_ok,
    ).apply_control(merge_control(control, epsilon, maxit))
    arguments = make_data_arguments(
        data,
        weights=weights,
        subset=subset,
        offset=offset,
        na_action=na_action,
        contrasts=contrasts,
        context=context,
    )
    return fit_model(estimator, arguments)
