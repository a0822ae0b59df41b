"""`logistf`: `glm`'s Firth fit, with the fields and printouts of R's package of that name."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Any, Self, Unpack

import numpy as np
import pandas as pd

from catreg.arguments import require_defaults
from catreg.arrays import Array, Context, Contrasts, StartValues, TableLike, VectorArgument
from catreg.core.call import record_call
from catreg.data.arguments import make_data_arguments
from catreg.errors import CatregError
from catreg.estimation.pipeline import fit_model
from catreg.estimation.responses import parse_model_formula
from catreg.formatting.numbers import format_number
from catreg.formula.formulas import Formula
from catreg.inference.coefficients import ParmArgument, compute_wald_limits
from catreg.inference.distributions import compute_chi_squared_p
from catreg.inference.intervals import compute_fit_confint
from catreg.inference.profile import compute_profile_limits
from catreg.models.binary.estimator import GlmEstimator
from catreg.models.binary.family_functions import parse_family
from catreg.models.binary.result import Glm, GlmSummary
from catreg.summaries.logistf import LogistfLayout
from catreg.summaries.summary import StataOptions, SummaryStyle


@record_call
def logistf(
    formula: str | Formula,
    data: TableLike | None = None,
    pl: bool = True,
    alpha: float = 0.05,
    control: Mapping[str, Any] | None = None,
    plcontrol: Mapping[str, Any] | None = None,
    modcontrol: None = None,
    firth: bool = True,
    init: StartValues | None = None,
    weights: VectorArgument | None = None,
    na_action: str | None = None,
    offset: VectorArgument | None = None,
    plconf: None = None,
    flic: bool = False,
    model: bool = True,
    *,
    subset: VectorArgument | None = None,
    contrasts: Contrasts | None = None,
    optimizer: str | None = None,
    context: Context | None = None,
) -> Logistf:
    """Fit Firth's bias-reduced logistic regression, like R's ``logistf::logistf``.

    The estimates are those of ``glm(family=binomial, firth=True)``, and finite under separation.

    Parameters
    ----------
    formula
        R's formula, with a binary response as in ``glm``.
    data
        The table that holds the variables.
    pl
        Whether ``summary`` and ``confint`` profile the likelihood; False gives Wald's method.
    alpha
        One minus the confidence level.
    control, plcontrol, model
        Accepted so that R calls run; they have no effect, because the maximum is exact.
    modcontrol, plconf, flic
        Only R's defaults are supported.
    firth
        Whether to apply the penalty; False gives maximum likelihood.
    init
        Initial coefficients, by label or in the order of ``coef``.
    weights, offset, subset
        R text that is evaluated in ``data``, or one value for each row.
    na_action
        "omit", "exclude" or "fail"; by default, the option of that name.
    contrasts
        By factor, the name of a contrast function or a matrix.
    optimizer
        "newton" or "R"; both give the exact maximum.
    context
        Values and functions that ``formula`` may name.

    Returns
    -------
    Logistf
        A ``glm`` fit, with R's fields such as ``ci_lower``, ``ci_upper``, ``prob`` and ``var``.

    Examples
    --------
    >>> logistf("died ~ age + coma", data("ICU")).ci_lower.round(2).tolist()
    [-5.08, 0.0, 1.92, 1.5]
    """
    unsupported = {"modcontrol": modcontrol, "plconf": plconf, "flic": flic}
    passed = {name: x for name, x in unsupported.items() if x is not None}
    require_defaults(passed, modcontrol=None, plconf=None, flic=False)
    if not (isinstance(alpha, Real) and 0 < alpha < 1):
        raise CatregError(f"alpha={alpha!r} must be a number between 0 and 1, such as 0.05.")
    estimator = LogistfEstimator(
        formula=parse_model_formula(formula),
        start=init,
        optimizer=optimizer,
        r_family=parse_family("binomial"),
        uses_firth=firth,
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
    estimate = fit.estimate
    if firth:
        estimate = replace(estimate, finite_covariance_factor=_compute_augmented_factor(fit))
    return Logistf(
        call=fit.call,
        spec=fit.spec,
        estimate=estimate,
        training=fit.training,
        alpha=alpha,
        uses_profile=bool(pl),
    )


@dataclass(frozen=True, eq=False, kw_only=True)
class LogistfEstimator(GlmEstimator):
    def build_r_optimizer(self, *args: Any, **kwargs: Any) -> Any:
        """R's `logistf` does not use the iterations of `glm`, so there are none to retrace."""
        return None


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Logistf(Glm):
    alpha: float
    uses_profile: bool
    stored_profile: Array | None = None
    """`_profile`, which needs refits, once the training data is dropped."""

    @property
    def layout(self) -> LogistfLayout:
        return LogistfLayout(self, "binomial", "logit", self.spec.has_implicit_levels, self)

    @property
    def firth(self) -> bool:
        return self.estimate.is_penalized

    @property
    def method(self) -> str:
        return "Penalized ML" if self.firth else "Standard ML"

    @property
    def method_ci(self) -> str:
        return "Profile Likelihood" if self.uses_profile else "Wald"

    @property
    def conflev(self) -> float:
        return 1 - self.alpha

    @property
    def df(self) -> int:
        return self.rank - self.spec.designs[0].terms.intercept

    @property
    def n(self) -> float:
        return self.sample_size.total_weight

    @property
    def var(self) -> pd.DataFrame:
        return self.covariance

    @property
    def ci_lower(self) -> pd.Series:
        return self.to_frame().iloc[:, 2].rename(None)

    @property
    def ci_upper(self) -> pd.Series:
        return self.to_frame().iloc[:, 3].rename(None)

    @property
    def prob(self) -> pd.Series:
        return self.to_frame()["p"].rename(None)

    @property
    def hat_diag(self) -> pd.Series:
        return pd.Series(_compute_leverages(self)[2], self.training_data.cases.index)

    @property
    def penalized_loglik(self) -> pd.Series:
        """R's field `loglik`: the maxima of the full and the null model, with the penalty."""
        values = np.array([self.statistics.objective_value, self.null.loglik])
        if self.firth:
            is_estimated = ~np.isnan(self.estimates)
            values -= np.linalg.slogdet(self.solution.finite_covariance_factor[is_estimated])[1]
        return pd.Series(values, ["full", "null"])

    def to_frame(self) -> pd.DataFrame:
        estimates, errors, level = self.estimates, self.standard_errors, format_number(self.conflev)
        if self.uses_profile:
            lower, upper, statistics = self._profile.T
        else:
            lower, upper = compute_wald_limits(estimates, errors, self.conflev).T
            statistics = (estimates / errors) ** 2
        columns = {
            "coef": estimates,
            "se(coef)": errors,
            f"lower {level}": lower,
            f"upper {level}": upper,
            "Chisq": statistics,
            "p": compute_chi_squared_p(statistics, 1),
            "method": 2 if self.uses_profile else 1,
        }
        return pd.DataFrame(columns, self.spec.labels)

    def summary(  # type: ignore[override]
        self,
        digits: int | None = None,
        *,
        style: SummaryStyle = "R",
        **options: Unpack[StataOptions],
    ) -> LogistfSummary:
        table = super().summary(digits, style=style, **options).stata_table
        return LogistfSummary(self, digits, table)

    def confint(  # type: ignore[override]
        self, parm: ParmArgument = None, level: float | None = None, **options: Any
    ) -> pd.DataFrame:
        """Return intervals with R's labels; `level` and the method default to those of the fit."""
        level = self.conflev if level is None else level
        if options.keys().isdisjoint(("method", "type", "vcov", "vcov_", "test")):
            options["method"] = "profile" if self.uses_profile else "Wald"
        limits = compute_fit_confint(self, parm, level, **options)
        table = limits.to_frame().T if isinstance(limits, pd.Series) else limits
        percent = f"{format_number(100 * level)}%"
        return table.set_axis([f"Lower {percent}", f"Upper {percent}"], axis=1)

    def drop_training_data(self) -> Self:
        profile = self._profile if self.uses_profile else None
        return replace(super().drop_training_data(), stored_profile=profile)

    @cached_property
    def _profile(self) -> Array:
        """(coefficients, 3): the limits, and the likelihood-ratio statistic against zero."""
        if self.stored_profile is not None:
            return self.stored_profile
        is_estimated, solution = ~np.isnan(self.estimates), self.solution
        indices = np.arange(len(is_estimated))
        statistics = np.full(len(indices), np.nan)
        for i in indices[is_estimated]:
            submodel = solution.refit_constrained(is_estimated & (indices != i))
            statistics[i] = max(2 * (solution.loglik - submodel.loglik), 0)
        limits = compute_profile_limits(self, indices.tolist(), self.conflev)
        return np.column_stack([limits, statistics])


class LogistfSummary(GlmSummary):
    def format_lines(self, digits: int | None = None) -> list[str]:
        """R's printout names the penalty, so the note that other summaries append is omitted."""
        if self.stata_table is None and self.fit.converged:
            return self.fit.layout.format_summary(digits or self.digits)
        return super().format_lines(digits)


def _compute_leverages(fit: Glm) -> tuple[Array, Array, Array]:
    """Return the design whitened by the information, the variances p(1 - p), and the leverages."""
    predictor = fit.build_predictor()
    whitened: Array = fit.solution.finite_covariance_factor.T @ predictor.terms[0].X
    variances = predictor(fit.estimates).prod(axis=1)
    return whitened, variances, fit.training_data.weights * variances * (whitened**2).sum(axis=0)


def _compute_augmented_factor(fit: Glm) -> Array:
    """Return R's covariance factor: that of the data with each weight increased by its leverage."""
    whitened, variances, leverages = _compute_leverages(fit)
    information = (whitened * (fit.training_data.weights + leverages) * variances) @ whitened.T
    inverse_cholesky = np.linalg.inv(np.linalg.cholesky(information))
    return np.asarray(fit.solution.finite_covariance_factor @ inverse_cholesky.T)
