"""`lm`: least squares, as a Gaussian `glm` with the printouts of R's linear model."""

from dataclasses import dataclass

from catreg.arguments import require_defaults
from catreg.arrays import Context, Contrasts, TableLike, VectorArgument
from catreg.core.call import record_call
from catreg.data.arguments import make_data_arguments
from catreg.estimation.pipeline import fit_model
from catreg.estimation.responses import parse_model_formula
from catreg.formula.formulas import Formula
from catreg.models.binary.estimator import GlmEstimator
from catreg.models.binary.family_functions import gaussian
from catreg.models.linear.result import LinearModel
from catreg.settings import resolve_optimizer


@record_call
def lm(
    formula: str | Formula,
    data: TableLike | None = None,
    subset: VectorArgument | None = None,
    weights: VectorArgument | None = None,
    na_action: str | None = None,
    *,
    method: str = "qr",
    model: bool = True,
    x: bool = False,
    y: bool = False,
    qr: bool = True,
    singular_ok: bool = True,
    contrasts: Contrasts | None = None,
    offset: VectorArgument | None = None,
    optimizer: str | None = None,
    context: Context | None = None,
) -> LinearModel:
    """Fit a linear model by least squares, like R's ``lm``.

    Parameters
    ----------
    formula
        R's formula. The response is one numeric or logical column.
    data
        The table that holds the variables.
    subset, weights, offset
        R text that is evaluated in ``data``, or one value for each row. The weights are
        inversely proportional to the variances.
    na_action
        "omit", "exclude" or "fail"; by default, the option of that name.
    method
        Only R's default is supported.
    model, x, y, qr, optimizer
        Accepted so that R calls run; they have no effect.
    singular_ok
        Whether aliased columns give a warning and NaN coefficients, and not an error.
    contrasts
        By factor, the name of a contrast function or a matrix.
    context
        Values and functions that ``formula`` may name.

    Returns
    -------
    LinearModel
        The fit, with ``sigma``, ``r_squared``, ``adj_r_squared`` and ``fstatistic``.

    Examples
    --------
    >>> coef(lm("I(lfp == 'yes') ~ k5 + age", data("Mroz"))).round(3).to_dict()
    {'(Intercept)': 1.195, 'k5': -0.29, 'age': -0.013}
    """
    require_defaults({"method": method}, method="qr")
    resolve_optimizer(optimizer)
    estimator = LinearEstimator(
        formula=parse_model_formula(formula),
        optimizer="newton",
        r_family=gaussian(),
        allows_aliasing=singular_ok,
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
    fit = fit_model(estimator, arguments)
    assert isinstance(fit, LinearModel)
    return fit


@dataclass(frozen=True, eq=False, kw_only=True)
class LinearEstimator(GlmEstimator):
    result_type = LinearModel
