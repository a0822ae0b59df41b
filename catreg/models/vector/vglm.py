"""`vglm`: VGAM's models of a categorical response, with a linear predictor for each contrast."""

from collections.abc import Callable, Mapping
from typing import TypedDict

from numpy.typing import ArrayLike

from catreg.arguments import require_known_keys
from catreg.arrays import Context, Contrasts, StartValues, TableLike, VectorArgument
from catreg.core.call import record_call
from catreg.data.arguments import make_data_arguments
from catreg.errors import CatregError
from catreg.estimation.pipeline import fit_model
from catreg.estimation.responses import parse_model_formula
from catreg.formula.formulas import Formula
from catreg.models.vector.estimator import VglmEstimator
from catreg.models.vector.families import resolve_family
from catreg.models.vector.result import Vglm
from catreg.models.vector.vglm_family import VglmFamily
from catreg.optimize.r_compat import ROptimizerControl

R_MAX_ITERATIONS = 30
R_TOLERANCE = 1e-7
CONTROL_NAMES = ("maxit", "epsilon", "trace", "criterion", "stepsize", "noWarning")


class VglmControl(TypedDict, total=False):
    """The entries of VGAM's `vglm.control` that are accepted."""

    maxit: int
    epsilon: float
    trace: bool
    criterion: str
    stepsize: float
    noWarning: bool


@record_call
def vglm(
    formula: str | Formula,
    family: VglmFamily | Callable[[], VglmFamily] | str,
    data: TableLike | None = None,
    weights: VectorArgument | None = None,
    subset: VectorArgument | None = None,
    na_action: str | None = None,
    *,
    coefstart: StartValues | None = None,
    start: StartValues | None = None,
    control: VglmControl | None = None,
    offset: VectorArgument | None = None,
    model: bool = False,
    x_arg: bool = True,
    y_arg: bool = True,
    contrasts: Contrasts | None = None,
    constraints: Mapping[str, ArrayLike] | None = None,
    maxit: int | None = None,
    epsilon: float | None = None,
    trace: bool = False,
    optimizer: str | None = None,
    context: Context | None = None,
) -> Vglm:
    """Fit a model with a linear predictor for each contrast of levels, like R's ``VGAM::vglm``.

    Parameters
    ----------
    formula
        R's formula. The response is a factor, integers, or counts from ``cbind``.
    family
        ``acat``, ``cratio``, ``sratio``, ``cumulative``, ``propodds`` or ``multinomial``: the
        function, its name, or the result of calling it.
    data
        The table that holds the variables.
    weights, subset, offset
        R text that is evaluated in ``data``, or one value for each row. ``offset`` may have a
        column for each linear predictor.
    na_action
        "omit", "exclude" or "fail"; by default, the option of that name.
    coefstart, start
        Initial coefficients, by label or in the order of ``vcov``; ``coefstart`` takes precedence.
    control
        A dict that may hold ``maxit`` and ``epsilon``; the separate arguments take precedence.
        The keys ``trace``, ``criterion``, ``stepsize`` and ``noWarning`` have no effect.
    model, x_arg, y_arg, trace
        Accepted so that R calls run; they have no effect.
    contrasts
        By factor, the name of a contrast function or a matrix.
    constraints
        For "(Intercept)" and each term, a matrix with a row for each linear predictor. It
        replaces the family's ``parallel``.
    maxit
        The iteration limit; by default 200, or 30 under ``optimizer="R"``.
    epsilon
        The convergence tolerance of ``optimizer="R"``; by default 1e-7.
    optimizer
        "newton" for the exact maximum and the observed information, or "R" for VGAM's Fisher
        scoring and the expected information; by default, the option of that name.
    context
        Values and functions that ``formula`` may name.

    Returns
    -------
    Vglm
        The fit, with the fields ``family``, ``constraints``, ``predictor_labels`` and ``iter``.

    Examples
    --------
    >>> fit = vglm("Improved ~ Sex + Age", acat(parallel="FALSE ~ Sex"), data("Arthritis"))
    >>> coef(fit, matrix=True).round(3)
                 loglink(P[Y=2]/P[Y=1])  loglink(P[Y=3]/P[Y=2])
    (Intercept)                  -2.139                  -0.907
    SexMale                      -1.438                   0.471
    Age                           0.027                   0.027
    """
    control = control or {}
    if not isinstance(control, Mapping):
        raise CatregError('control must be a dict, such as {"maxit": 200}.')
    require_known_keys("control", control, CONTROL_NAMES)
    maxit = control.get("maxit") if maxit is None else maxit
    epsilon = control.get("epsilon", R_TOLERANCE) if epsilon is None else epsilon
    estimator = VglmEstimator(
        family=resolve_family(family),
        formula=parse_model_formula(formula),
        start=start if coefstart is None else coefstart,
        optimizer=optimizer,
        max_iterations=maxit,
        constraints=constraints,
        r_control=ROptimizerControl(R_MAX_ITERATIONS if maxit is None else maxit, epsilon),
    )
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
