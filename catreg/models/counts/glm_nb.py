"""`glm_nb`: negative binomial regression."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Real
from typing import cast

import numpy as np

from catreg.arguments import require_count, require_defaults
from catreg.arrays import Context, Contrasts, StartValues, TableLike, VectorArgument
from catreg.core.call import get_active_call, record_call
from catreg.data.arguments import DataArguments, make_data_arguments
from catreg.errors import CatregError, emit_warning, suppress_warnings
from catreg.estimation.pipeline import fit_dataset
from catreg.estimation.responses import parse_model_formula
from catreg.families.negative_binomial import (
    MAX_THETA,
    NegativeBinomialVariance,
    compute_theta_standard_error,
    estimate_theta,
)
from catreg.families.variances import has_fractions
from catreg.formatting.numbers import format_number
from catreg.formula.formulas import Formula
from catreg.models.binary.estimator import GlmEstimator
from catreg.models.binary.families import GlmFamily, make_family, merge_control
from catreg.models.binary.family_functions import COUNT_LINKS
from catreg.models.binary.glm import glm
from catreg.models.binary.link_functions import LinkArgument
from catreg.models.binary.result import Glm
from catreg.summaries.negative_binomial import NegativeBinomialLayout

MAX_ALTERNATIONS = 100
THETA_TOLERANCE = 1e-11


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class NegativeBinomialModel(Glm):
    """A `glm` at the estimate of `theta`, on which its covariance and deviances are conditional."""

    theta: float
    SE_theta: float

    @property
    def layout(self) -> NegativeBinomialLayout:
        family = self.family
        return NegativeBinomialLayout(
            self, family.family, family.link, False, self.theta, self.SE_theta
        )

    @property
    def twologlik(self) -> float:
        return 2 * self.loglik

    def fix_auxiliary_parameters(self) -> Glm:
        """Return the same fit as a `glm`, whose refits keep `theta`."""
        excluded = "init_theta", "link", "start"
        arguments = {k: x for k, x in self.call.arguments.items() if k not in excluded}
        expressions = {k: x for k, x in self.call.expressions.items() if k not in excluded}
        arguments["family"] = self.spec.r_family
        call = replace(self.call, function=glm, arguments=arguments, expressions=expressions)
        return Glm(call=call, spec=self.spec, estimate=self.estimate, training=self.training)


@record_call
def glm_nb(
    formula: str | Formula,
    data: TableLike | None = None,
    weights: VectorArgument | None = None,
    subset: VectorArgument | None = None,
    na_action: str | None = None,
    start: StartValues | None = None,
    *,
    control: Mapping[str, float] | None = None,
    method: str = "glm.fit",
    model: bool = True,
    x: bool = False,
    y: bool = True,
    contrasts: Contrasts | None = None,
    epsilon: float | None = None,
    maxit: int | None = None,
    trace: bool = False,
    init_theta: float | None = None,
    link: LinkArgument | None = None,
    optimizer: str | None = None,
    context: Context | None = None,
) -> NegativeBinomialModel:
    """Fit a negative binomial regression, like R's ``MASS::glm.nb``: Var(y) = mu + mu^2 / theta.

    Parameters
    ----------
    formula
        R's formula. The response is a count; an exposure enters as ``offset(log(exposure))``.
    data
        The table that holds the variables.
    weights, subset
        R text that is evaluated in ``data``, or one value for each row.
    na_action
        "omit", "exclude" or "fail"; by default, the option of that name.
    start
        Initial coefficients, by label or in the order of ``coef``.
    control, epsilon, maxit
        As in ``glm``. ``maxit`` also limits the alternations between the coefficients and theta.
    method, trace
        Only R's defaults are supported.
    model, x, y
        Accepted so that R calls run; they have no effect.
    contrasts
        By factor, the name of a contrast function or a matrix.
    init_theta
        The initial value of theta; by default 1.
    link
        "log" (the default), "sqrt" or "identity".
    optimizer
        "newton" or "R", as in ``glm``. Both reach the maximum in theta.
    context
        Values and functions that ``formula`` may name.

    Returns
    -------
    NegativeBinomialModel
        The fit, with the fields of a ``glm`` and ``theta``, ``SE_theta`` and ``twologlik``.

    Examples
    --------
    >>> fit = glm_nb("Days ~ Sex + Age + Eth", data("quine"))
    >>> round(fit.theta, 3), round(fit.SE_theta, 3)
    (1.251, 0.157)
    """
    require_defaults({"method": method, "trace": trace}, method="glm.fit", trace=False)
    theta = 1.0 if init_theta is None else init_theta
    if not isinstance(theta, Real) or not 0 < theta < np.inf:
        raise CatregError(f"init_theta={init_theta!r} must be a positive number.")
    estimator = GlmEstimator(
        formula=parse_model_formula(formula),
        start=start,
        optimizer=optimizer,
        r_family=_make_family(min(theta, MAX_THETA), link),
    ).apply_control(merge_control(control, epsilon, maxit))
    arguments = make_data_arguments(
        data,
        weights=weights,
        subset=subset,
        na_action=na_action,
        contrasts=contrasts,
        context=context,
    )
    return _fit_alternately(estimator, arguments)


def _make_family(theta: float, link: LinkArgument | None) -> GlmFamily:
    name = f"Negative Binomial({format_number(round(theta, 4), 7)})"
    return make_family(name, link, COUNT_LINKS, NegativeBinomialVariance(theta))


def _fit_alternately(estimator: GlmEstimator, arguments: DataArguments) -> NegativeBinomialModel:
    """Maximize in the coefficients and in theta in turn, on one dataset."""
    call = get_active_call()
    spec, data = estimator.build_model_spec(call.complete_arguments(arguments))
    dataset, parametrization = estimator.build_dataset(spec, data)
    is_used = data.weights > 0
    y, weights = data.y[is_used], data.weights[is_used]
    if has_fractions(y):
        emit_warning(
            f"The response {spec.formula.response_label} has non-integer counts. For rates, model "
            "the counts with offset(log(exposure))."
        )
    predictor = spec.build_predictor(data)
    theta = cast(NegativeBinomialVariance, estimator.r_family.variance_function).theta
    max_count = MAX_ALTERNATIONS if estimator.max_iterations is None else estimator.max_iterations
    for _ in range(require_count("maxit", max_count, 1)):
        with suppress_warnings():
            exact_estimator = replace(estimator, optimizer="newton", max_iterations=None)
            fit = fit_dataset(exact_estimator, spec, data, dataset, parametrization, call)
        mean = predictor(fit.estimate.coefficients)[is_used, 0]
        previous_theta, theta = theta, estimate_theta(y, mean, weights)
        family = _make_family(theta, estimator.r_family.link)
        estimator = replace(estimator, r_family=family, start=fit.estimates)
        spec = replace(spec, r_family=family, family=family.build_distribution())
        # Rounding error in the score grows with theta.
        if converged := abs(theta / previous_theta - 1) < THETA_TOLERANCE * (1 + theta) ** 2:
            break
    if theta == MAX_THETA:
        emit_warning(
            f"theta has no finite estimate, because {spec.formula.response_label} is not "
            f"overdispersed; the fit uses {MAX_THETA:g}. Use glm() with family=poisson."
        )
    elif not converged:
        emit_warning(f"theta did not converge in {max_count} alternations. Increase maxit.")
    fit = fit_dataset(estimator, spec, data, dataset, parametrization, call)
    estimate = replace(
        fit.estimate,
        convergence=replace(fit.estimate.convergence, converged=fit.converged and converged),
    )
    return NegativeBinomialModel(
        call=call,
        spec=spec,
        estimate=estimate,
        training=fit.training,
        theta=theta,
        SE_theta=compute_theta_standard_error(theta, y, mean, weights),
    )
