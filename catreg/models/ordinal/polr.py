"""`polr`: the proportional odds model, and its equivalents under other links."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Unpack

import pandas as pd

from catreg.arrays import Context, Contrasts, StartValues, TableLike, VectorArgument
from catreg.core.call import record_call
from catreg.data.arguments import DataArguments, make_data_arguments
from catreg.data.numeric.dataset import Dataset
from catreg.errors import match_argument
from catreg.estimation.estimator import Estimator, Parametrization
from catreg.estimation.pipeline import fit_model
from catreg.estimation.responses import parse_model_formula
from catreg.families.cumulative import CumulativeBlock
from catreg.families.links import LINKS, Link
from catreg.formula.formulas import Formula
from catreg.models.base import Model
from catreg.models.ordinal.construction import build_cumulative_block, evaluate_formulas
from catreg.models.ordinal.controls import parse_control
from catreg.models.ordinal.result import compute_loss_gradient, compute_loss_hessian
from catreg.models.ordinal.spec import CumulativeSpec, OrdinalData
from catreg.optimize.problem import ROptimizer
from catreg.optimize.r_compat import SQRT_EPSILON, ROptimizerControl, run_polr_optimizer
from catreg.summaries.polr import PolrLayout
from catreg.summaries.summary import StataOptions, Summary, SummaryStyle, build_styled_table

METHOD_LINKS = {"logistic": "logit"} | {x: x for x in ("probit", "loglog", "cloglog", "cauchit")}
CONTROL_NAMES = ("maxit", "reltol", "ndeps", "trace", "REPORT")
R_MAX_ITERATIONS = 100


@record_call
def polr(
    formula: str | Formula,
    data: TableLike | None = None,
    weights: VectorArgument | None = None,
    start: StartValues | None = None,
    *,
    control: Mapping[str, object] | None = None,
    subset: VectorArgument | None = None,
    na_action: str | None = None,
    contrasts: Contrasts | None = None,
    Hess: bool = False,
    model: bool = True,
    method: str = "logistic",
    optimizer: str | None = None,
    context: Context | None = None,
) -> Polr:
    """Fit an ordered logit or probit, like R's ``MASS::polr``: F^-1(P(Y <= j)) = zeta_j - x'b.

    A positive coefficient favors higher categories.

    Parameters
    ----------
    formula
        R's formula. The response is a factor, whose levels give the order, or integers.
    data
        The table that holds the variables.
    weights, subset
        R text that is evaluated in ``data``, or one value for each row. Weights count cases.
    na_action
        "omit", "exclude" or "fail"; by default, the option of that name.
    contrasts
        By factor, the name of a contrast function or a matrix.
    start
        Initial values, by label or in order: the slopes, then the thresholds.
    control
        ``maxit`` is the iteration limit, and ``reltol`` the tolerance of ``optimizer="R"``.
        ``ndeps``, ``trace`` and ``REPORT`` have no effect.
    Hess, model
        Accepted so that R calls run; they have no effect.
    method
        "logistic", "probit", "loglog", "cloglog" or "cauchit".
    optimizer
        "newton" for the exact maximum, or "R" for R's digits; by default, the option of that name.
    context
        Values and functions that ``formula`` may name.

    Returns
    -------
    Polr
        The fit, with R's fields ``zeta``, ``lp``, ``lev``, ``edf``, ``Hessian`` and others.

    Examples
    --------
    >>> fit = polr("Improved ~ Sex + Treatment + Age", data("Arthritis"))
    >>> fit.zeta.round(3).to_dict()
    {'None|Some': 2.532, 'Some|Marked': 3.431}
    """
    settings = parse_control(control, CONTROL_NAMES)
    estimator = PolrEstimator(
        formula=parse_model_formula(formula),
        start=start,
        optimizer=optimizer,
        max_iterations=settings.get("maxit"),
        link=LINKS[METHOD_LINKS[match_argument("method", method, METHOD_LINKS)]],
        r_control=ROptimizerControl(
            settings.get("maxit", R_MAX_ITERATIONS), settings.get("reltol", SQRT_EPSILON)
        ),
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


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Polr(Model[CumulativeSpec, OrdinalData]):
    @property
    def layout(self) -> PolrLayout:
        return PolrLayout(self, self.link.name, self.spec.family.thresholds)

    @property
    def coefficients(self) -> pd.Series:
        return self.coef()

    @property
    def zeta(self) -> pd.Series:
        return self._label_coefficients("threshold")

    @property
    def fitted_values(self) -> pd.DataFrame:
        return self._remove_padding(self.fitted())

    @property
    def lp(self) -> pd.Series:
        predictor = self.build_predictor()
        return predictor.cases.to_series(predictor.compute_linear_predictors(self.estimates)[-2])

    @property
    def lev(self) -> list[str]:
        return list(self.outcomes)

    @property
    def link(self) -> Link:
        return self.spec.family.link

    @property
    def method(self) -> str:
        return next(method for method, name in METHOD_LINKS.items() if name == self.link.name)

    @property
    def n(self) -> float:
        """As in R, the sum of the weights."""
        return self.statistics.nobs

    @property
    def edf(self) -> int:
        return self.rank

    @property
    def niter(self) -> int:
        return self.estimate.convergence.iterations

    @property
    def convergence(self) -> int:
        """As in R, 0 for success."""
        return int(not self.converged)

    @property
    def gradient(self) -> pd.Series:
        return compute_loss_gradient(self)

    @property
    def Hessian(self) -> pd.DataFrame:
        return compute_loss_hessian(self)

    def summary(
        self,
        digits: int | None = None,
        *,
        correlation: bool = False,
        style: SummaryStyle = "R",
        **options: Unpack[StataOptions],
    ) -> Summary[Polr]:
        stata_table = build_styled_table(self, digits, style, **options)
        if not correlation:
            return Summary(self, digits, stata_table)
        formatter = partial(self.layout.format_correlation_summary, self.vcov())
        return Summary(self, digits, stata_table, formatter)

    def coef(self) -> pd.Series:
        return self._label_coefficients("location")

    def vcov(self) -> pd.DataFrame:
        return self.covariance

    def predict(
        self, newdata: TableLike | None = None, type: str = "class"
    ) -> pd.Series | pd.DataFrame:
        if match_argument("type", type, ("class", "probs")) == "class":
            return self._predict_class(newdata)
        return self.probabilities(newdata)

    def fitted(self) -> pd.DataFrame:
        return self.probabilities()

    def residuals(self, type: str = "response") -> pd.DataFrame:
        return self._compute_outcome_residuals(type)


@dataclass(frozen=True, eq=False, kw_only=True)
class PolrEstimator(Estimator[CumulativeSpec, OrdinalData, CumulativeBlock, Polr]):
    link: Link
    r_control: ROptimizerControl

    result_type = Polr

    def build_model_spec(self, arguments: DataArguments) -> tuple[CumulativeSpec, OrdinalData]:
        terms = self.formula.expand_terms(arguments.columns)
        fields, data = evaluate_formulas(
            self.formula, [terms], arguments, self.link, slopes_first=True
        )
        return CumulativeSpec(**fields), data

    def build_dataset(
        self, spec: CumulativeSpec, data: OrdinalData
    ) -> tuple[Dataset[CumulativeBlock], Parametrization]:
        block, parametrization = build_cumulative_block(spec, data)
        return Dataset((block,)), parametrization

    def build_r_optimizer(self, spec: CumulativeSpec, data: OrdinalData, trace: bool) -> ROptimizer:
        return partial(run_polr_optimizer, self.r_control)
