"""The warning about a maximum at which some fitted means are at a limit of their range."""

from catreg.arrays import Array
from catreg.core.model import FittedModel
from catreg.errors import emit_warning, format_list
from catreg.families.barrier import BarrierFamily, list_attainable_limits

BOUNDARY_TOLERANCE = 1e-6
"""Relative to the distance between the limit and the mean response."""


def warn_boundary_maximum(fit: FittedModel, family: BarrierFamily, maximum: Array) -> None:
    """`maximum` holds the coefficients of the exact maximum, which R's optimizer may not reach."""
    data, predictor = fit.training_data, fit.build_predictor()
    means, y = predictor(maximum)[:, -1], data.observed[:, -1]
    quantity = "probability" if fit.spec.is_binary else "mean"
    details = []
    for limit in list_attainable_limits(family.base):
        distances = (means - limit) / (family.centre - limit)
        is_at_limit = (distances < BOUNDARY_TOLERANCE) & (y == limit) & (data.weights > 0)
        if is_at_limit.any():
            rows = format_list(data.cases.index[is_at_limit].tolist(), max_count=6)
            details.append(
                f"the fitted {quantity} is {limit:g} in {is_at_limit.sum()} of {len(y)} rows "
                f"({rows})"
            )
    if details:
        emit_warning(
            f"The maximum likelihood for {fit.formula.response_label} under the "
            f"{family.base.mean_link.name} link is on the boundary of the parameter space: "
            f"{'; '.join(details)}. Standard errors and Wald tests are not valid there. Use "
            f"Boot(), or link={family.base.variance.canonical_link or 'log'!r}."
        )
