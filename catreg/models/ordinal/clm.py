"""`clm`: cumulative link models with nominal effects, scale effects and structured thresholds."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from catreg.arguments import require_defaults
from catreg.arrays import Context, Contrasts, Mask, StartValues, TableLike, VectorArgument
from catreg.core.call import record_call
from catreg.core.capabilities import ColumnRole
from catreg.core.case_data import CaseData
from catreg.core.predictor import Predictor
from catreg.data.arguments import DataArguments, make_data_arguments
from catreg.data.numeric.dataset import Dataset
from catreg.errors import CatregError, emit_warning, format_list, match_argument
from catreg.estimation.diagnosis import warn_fit_problems
from catreg.estimation.estimator import Estimator, Parametrization
from catreg.estimation.pipeline import fit_model
from catreg.estimation.responses import parse_model_formula
from catreg.families.cumulative import CumulativeBlock
from catreg.families.links import LINKS, Link
from catreg.families.log_gamma import LOG_GAMMA, LogGammaLink
from catreg.formula.formulas import Formula, as_formula
from catreg.formula.syntax import ONE
from catreg.models.ordinal.construction import build_cumulative_block, evaluate_formulas
from catreg.models.ordinal.controls import CLM_CONTROL_NAMES, parse_control
from catreg.models.ordinal.link_shape import (
    add_shape_parameter,
    build_shape_block,
    prepend_shape_predictor,
)
from catreg.models.ordinal.result import ClmBase
from catreg.models.ordinal.spec import CumulativeSpec, OrdinalData
from catreg.objectives.base import Objective
from catreg.objectives.block_sum import BlockSum
from catreg.optimize.maximization import maximize_problem
from catreg.optimize.problem import Problem
from catreg.optimize.reweighting import warm_start_from_centred_scale
from catreg.optimize.solution import SingleSolution
from catreg.summaries.clm import ClmLayout

SIGNS = {"negative": -1, "positive": 1}
DEFAULT_SETTINGS: dict[str, Any] = {
    "sign_location": "negative",
    "sign_nominal": "positive",
    "convergence": "warn",
}
FAILURE_ACTIONS = ("warn", "silent", "stop", "message")


@record_call
def clm(
    formula: str | Formula,
    data: TableLike | None = None,
    *,
    scale: str | Formula | None = None,
    nominal: str | Formula | None = None,
    weights: VectorArgument | None = None,
    start: StartValues | None = None,
    subset: VectorArgument | None = None,
    doFit: bool = True,
    na_action: str | None = None,
    contrasts: Contrasts | None = None,
    model: bool = True,
    control: Mapping[str, object] | None = None,
    link: str = "logit",
    threshold: str = "flexible",
    sign_location: str | None = None,
    sign_nominal: str | None = None,
    method: str | None = None,
    convergence: str | None = None,
    trace: int = 0,
    maxIter: int | None = None,
    maxLineIter: int = 15,
    maxModIter: int = 5,
    tol: float = 1.5e-8,
    gradTol: float = 1e-6,
    relTol: float = 1e-6,
    Hess: bool = True,
    optimizer: str | None = None,
    context: Context | None = None,
) -> Clm:
    """Fit a cumulative link model, like R's ``ordinal::clm``.

    The model is F^-1(P(Y <= j)) = (theta_j + w'g_j - x'b) / exp(z's).

    Parameters
    ----------
    formula
        R's formula for x. The response is a factor, whose levels give the order, or integers.
    scale, nominal
        One-sided formulas for z and w. Nominal effects have the opposite sign to b.
    data
        The table that holds the variables.
    weights, subset
        R text that is evaluated in ``data``, or one value for each row. Weights count cases.
    na_action
        "omit", "exclude" or "fail"; by default, the option of that name.
    contrasts
        By factor, the name of a contrast function or a matrix.
    start
        Initial coefficients, by label or in the order of ``vcov``.
    control
        Settings from ``clm_control``. An argument of the same name overrides a setting.
    link
        "logit", "probit", "cloglog", "loglog", "cauchit", or "log-gamma", whose shape ``lambda``
        is estimated and which takes no ``scale``.
    threshold
        "flexible", "symmetric", "symmetric2" or "equidistant".
    sign_location, sign_nominal
        The signs of x'b and w'g_j; by default "negative" and "positive".
    convergence
        On failure, "warn" (the default) and "message" warn, "stop" raises ``CatregError``, and
        "silent" does neither.
    maxIter
        The iteration limit; by default 200.
    method, trace, maxLineIter, maxModIter, tol, gradTol, relTol, Hess, model
        Accepted so that R calls run; they have no effect.
    doFit
        Only True is supported.
    optimizer
        "newton" or "R"; both give the exact maximum.
    context
        Values and functions that the formulas may name.

    Returns
    -------
    Clm
        The fit, with R's fields ``alpha``, ``beta``, ``zeta``, ``Theta``, ``info`` and others.

    Examples
    --------
    >>> clm("rating ~ temp + contact", data("wine"), scale="~ temp").beta.round(3).to_dict()
    {'tempwarm': 2.629, 'contactyes': 1.588}
    """
    require_defaults({"doFit": doFit}, doFit=True)
    settings = DEFAULT_SETTINGS | parse_control(
        control,
        CLM_CONTROL_NAMES,
        sign_location=sign_location,
        sign_nominal=sign_nominal,
        method=method,
        convergence=convergence,
        maxIter=maxIter,
    )
    link = match_argument("link", link, [*LINKS, LOG_GAMMA])
    estimator = ClmEstimator(
        formula=parse_model_formula(formula),
        start=start,
        optimizer=optimizer,
        max_iterations=settings.get("maxIter"),
        nominal=Formula(None, (ONE,)) if nominal is None else as_formula(nominal, "nominal"),
        scale=Formula(None, (ONE,)) if scale is None else as_formula(scale, "scale"),
        link=LogGammaLink(0.0) if link == LOG_GAMMA else LINKS[link],
        threshold_kind=threshold,
        location_sign=SIGNS[match_argument("sign_location", settings["sign_location"], SIGNS)],
        nominal_sign=SIGNS[match_argument("sign_nominal", settings["sign_nominal"], SIGNS)],
        failure_action=match_argument("convergence", settings["convergence"], FAILURE_ACTIONS),
    )
    arguments = make_data_arguments(
        data,
        weights=weights,
        subset=subset,
        na_action=na_action,
        contrasts=contrasts,
        context=context,
    )
    return fit_model(estimator, arguments)


@dataclass(frozen=True, eq=False, kw_only=True)
class ClmSpec(CumulativeSpec):
    nominal: Formula
    scale: Formula

    @property
    def formulas(self) -> Mapping[str, Formula]:
        return {"formula": self.formula, "nominal": self.nominal, "scale": self.scale}

    @property
    def has_link_shape(self) -> bool:
        return self.family.link.name == LOG_GAMMA

    @property
    def latent_link(self) -> Link | None:
        return None if self.has_link_shape else super().latent_link

    @property
    def extendable_roles(self) -> tuple[ColumnRole, ...]:
        return () if self.has_link_shape else super().extendable_roles

    def build_predictor(self, data: CaseData) -> Predictor:
        predictor = super().build_predictor(data)
        if self.has_link_shape:
            return prepend_shape_predictor(predictor, len(self.parameters) - 1)
        return predictor


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Clm(ClmBase[ClmSpec, OrdinalData]):
    @property
    def layout(self) -> ClmLayout:
        has_default_signs = self.spec.location_sign < 0 < self.spec.nominal_sign
        return ClmLayout(self, self.link.name, self.spec.family.thresholds, has_default_signs)

    @property
    def link(self) -> Link:
        return LogGammaLink(self.estimates[-1]) if self.spec.has_link_shape else super().link

    @property
    def lambda_(self) -> pd.Series:
        """The shape of the log-gamma link; empty for the other links."""
        return self._label_coefficients("link")

    @property
    def nominal(self) -> Formula:
        return self.spec.nominal

    @property
    def scale(self) -> Formula:
        return self.spec.scale

    @property
    def zeta(self) -> pd.Series:
        """The log-scale coefficients."""
        return self._label_coefficients("scale").rename(lambda x: x.removeprefix("scale."))

    @property
    def aliased(self) -> dict[str, pd.Series]:
        blocks = {"alpha": self.alpha, "beta": self.beta, "zeta": self.zeta}
        return {name: estimates.isna() for name, estimates in blocks.items() if len(estimates)}

    def coef(self, na_rm: bool = False) -> pd.Series:
        coefficients = self._label_coefficients()
        return coefficients.dropna() if na_rm else coefficients

    def fitted(self) -> pd.Series:
        """Return the probability of each case's observed category."""
        probabilities: pd.Series = self.predict().fit
        return probabilities

    def _mask_invalid_cases(self, predictor: Predictor) -> Predictor:
        """Also make the new cases NaN whose thresholds cross."""
        if self.spec.has_nominal_terms:
            is_crossed = _warn_crossed_cases(self, predictor, "rows")
            predictor = replace(predictor, offset=np.where(is_crossed, np.nan, predictor.offset))
        return super()._mask_invalid_cases(predictor)


@dataclass(frozen=True, eq=False, kw_only=True)
class ClmEstimator(Estimator[ClmSpec, OrdinalData, CumulativeBlock, Clm]):
    nominal: Formula
    scale: Formula
    link: Link
    threshold_kind: str
    location_sign: int
    nominal_sign: int
    failure_action: str

    result_type = Clm

    def build_model_spec(self, arguments: DataArguments) -> tuple[ClmSpec, OrdinalData]:
        formula, columns = self.formula, arguments.columns
        # With the response attached, a dot in these formulas excludes it.
        nominal, scale = (Formula(formula.response, x.parts) for x in (self.nominal, self.scale))
        parts = [x.expand_terms(columns) for x in (formula, nominal, scale)]
        fields, data = evaluate_formulas(formula, parts, arguments, self.link, self.threshold_kind)
        spec = ClmSpec(
            **fields,
            location_sign=self.location_sign,
            nominal_sign=self.nominal_sign,
            nominal=Formula(None, nominal.expand_dot(columns).parts),
            scale=Formula(None, scale.expand_dot(columns).parts),
        )
        return add_shape_parameter(spec) if spec.has_link_shape else spec, data

    def build_dataset(
        self, spec: ClmSpec, data: OrdinalData
    ) -> tuple[Dataset[CumulativeBlock], Parametrization]:
        build_block = build_shape_block if spec.has_link_shape else build_cumulative_block
        block, parametrization = build_block(spec, data)
        return Dataset((block,)), parametrization

    def build_objective(self, spec: ClmSpec, dataset: Dataset[CumulativeBlock]) -> Objective:
        # Only the conditioned design shows whether every scale column is aliased.
        has_scale_effects = len(dataset.partitions[0].scale) > 0
        return BlockSum(dataset, replace(spec.family, has_scale_effects=has_scale_effects))

    def maximize_problem(
        self, spec: ClmSpec, data: OrdinalData, problem: Problem
    ) -> SingleSolution:
        return maximize_problem(warm_start_from_centred_scale(problem))

    def diagnose_fit(self, fit: Clm) -> None:
        if self.failure_action == "silent":
            return
        if self.failure_action == "stop" and (status := fit.convergence).code:
            raise CatregError(
                f'The fit failed: {status.messages}. Omit convergence="stop" to inspect it.'
            )
        if fit.spec.has_nominal_terms:
            _warn_crossed_cases(fit, fit.build_predictor(), "of the fitted rows")
        warn_fit_problems(fit)


def _warn_crossed_cases(fit: Clm, predictor: Predictor, row_description: str) -> Mask:
    """Warn if thresholds cross in any case of `predictor`, and return the mask of those cases."""
    is_crossed = fit.spec.find_crossed_cases(predictor, fit.estimate.coefficients)
    if is_crossed.any():
        emit_warning(
            f"The nominal effects of {format_list(fit.spec.designs[1].terms.labels)} make "
            f"thresholds cross in {is_crossed.sum()} {row_description}, where the model gives a "
            "negative probability; predictions for such new data are NA. Move those terms to the "
            "formula or to scale, or use multinom()."
        )
    return is_crossed
