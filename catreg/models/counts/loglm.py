"""`loglm`: hierarchical loglinear models of a contingency table."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self, Unpack

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from catreg.arguments import require_defaults
from catreg.arrays import Array, TableLike, VectorArgument
from catreg.core.call import Call, record_call
from catreg.data.arguments import make_data_arguments
from catreg.data.scope import find_caller_name
from catreg.descriptive.cross_table import CrossTable
from catreg.errors import CatregError, match_argument
from catreg.estimation.pipeline import fit_model
from catreg.formula.formulas import Formula, as_formula
from catreg.formula.syntax import Expression, Name, Prefix
from catreg.models.base import Model
from catreg.models.binary.estimator import GlmEstimator
from catreg.models.binary.family_functions import poisson
from catreg.models.binary.numeric_response import GlmData
from catreg.models.binary.spec import GlmSpec
from catreg.models.counts.cells import (
    COUNT_COLUMN,
    OFFSET_COLUMN,
    build_cell_frame,
    complete_hierarchy,
    list_table_variables,
    replace_dimension_numbers,
)
from catreg.settings import parse_na_action
from catreg.summaries.loglinear import LoglinearLayout
from catreg.summaries.summary import StataOptions, Summary, SummaryStyle, build_styled_table


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LoglinearModel(Model[GlmSpec, GlmData]):
    """A Poisson fit whose cases are the cells of a table."""

    levels: Mapping[str, tuple[str, ...]]
    pearson: float

    @property
    def layout(self) -> LoglinearLayout:
        return LoglinearLayout(self, "poisson", "log", False, self.pearson)

    @property
    def lrt(self) -> float:
        return self.statistics.deviance

    @property
    def df(self) -> int:
        return int(self.statistics.df_residual)

    @property
    def param(self) -> dict[str, Any]:
        return self.coef()

    def summary(
        self,
        digits: int | None = None,
        *,
        style: SummaryStyle = "R",
        **options: Unpack[StataOptions],
    ) -> LoglinearSummary:
        return LoglinearSummary(self, digits, build_styled_table(self, digits, style, **options))

    def coef(self) -> dict[str, Any]:
        """Return the effects of each term, which sum to zero over each of its variables."""
        names, levels = list(self.levels), list(self.levels.values())
        grid = pd.MultiIndex.from_product(levels, names=names).to_frame(index=False)
        predictor = self.build_predictor(grid.assign(**{OFFSET_COLUMN: 0.0}))
        log_means = predictor.compute_linear_predictors(self.estimate.coefficients)[0]
        log_means = log_means.reshape([len(x) for x in levels])
        effects: dict[str, Any] = {"(Intercept)": float(log_means.mean())}
        for term in self.spec.designs[0].terms.terms:
            axes = sorted(names.index(label.strip("`")) for label in term)
            values = log_means.mean(axis=tuple(i for i in range(len(names)) if i not in axes))
            for axis in range(values.ndim):
                values = values - values.mean(axis=axis, keepdims=True)
            table = CrossTable(values, {names[i]: levels[i] for i in axes})
            key = ".".join(table.levels)
            if len(axes) == 1:
                effects[key] = pd.Series(values, levels[axes[0]])
            else:
                effects[key] = table.to_frame() if len(axes) == 2 else table
        return effects

    def vcov(self) -> pd.DataFrame:
        return self.covariance

    def predict(self, newdata: TableLike | None = None) -> pd.Series:
        """Return the expected count of each cell in `newdata`, or of each fitted cell."""
        predictor = self.build_predictor(newdata)
        return predictor.cases.to_series(predictor(self.estimate.coefficients)[:, 0])

    def fitted(self) -> CrossTable:
        return self._tabulate_cells(self.predict().to_numpy())

    def residuals(self, type: str = "deviance") -> CrossTable:
        type = match_argument("type", type, ("deviance", "pearson", "response"))
        eta = self.build_predictor().compute_linear_predictors(self.estimate.coefficients)[0]
        residuals = self.spec.family.compute_residuals(eta, self.training_data.y, type)
        return self._tabulate_cells(residuals * (self.df > 0))

    def tabulate_counts(self) -> tuple[CrossTable, CrossTable]:
        """Return the observed and the expected counts."""
        return self._tabulate_cells(self.training_data.y), self.fitted()

    def update(self, formula: str | Formula | None = None, **changes: Any) -> Self:
        """Refit with a changed `formula`, or to another table as `data`."""
        if formula is not None:
            right = replace_dimension_numbers(as_formula(formula).right, list(self.levels))
            formula = Formula(None, (right,))
        label = self.call.expressions["data"]
        if "start" in changes:
            raise CatregError("update() cannot change start. Call loglm() again.")
        if (data := changes.get("data")) is not None:
            if "start" in self.call.expressions or "subset" in self.call.expressions:
                raise CatregError("start and subset describe the old data. Call loglm() again.")
            label = Name(find_caller_name(data) or "data")
            source = self.formula if isinstance(data, pd.DataFrame) else as_formula("~ .")
            changes["data"] = build_cell_frame(source, data, None, None)
        fit = super().update(formula, **changes)
        printed = fit.formula
        if isinstance(self.call.expressions["formula"], Prefix):
            printed = replace(printed, response=None)
        return fit.replace_printed_arguments({"formula": printed.expression, "data": label})

    def replace_printed_arguments(self, expressions: Mapping[str, Expression]) -> Self:
        call = replace(self.call, expressions={**self.call.expressions, **expressions})
        return replace(self, call=call)

    def _tabulate_cells(self, values: Array) -> CrossTable:
        """Arrange one value for each case as a table, with 0 for the structural zeros."""
        if self.data.duplicated(list(self.levels)).any():
            raise CatregError(
                "Several rows of data have the same levels, so they do not form a table. Use "
                "predict(), or fit the result of xtabs()."
            )
        counts = np.zeros([len(levels) for levels in self.levels.values()])
        counts[tuple(self.data[name].cat.codes for name in self.levels)] = values
        return CrossTable(counts, dict(self.levels))


class LoglinearSummary(Summary[LoglinearModel]):
    @property
    def tests(self) -> pd.DataFrame:
        return self.fit.layout.build_tests()


def loglm(
    formula: str | Formula,
    data: CrossTable | TableLike,
    subset: VectorArgument | None = None,
    na_action: str | None = None,
    *,
    start: CrossTable | ArrayLike | None = None,
    fitted: bool = False,
    keep_frequencies: bool = False,
    param: bool = True,
    eps: float = 0.1,
    iter: int = 40,
    print: bool = False,
) -> LoglinearModel:
    """Fit a hierarchical loglinear model to a contingency table, like R's ``MASS::loglm``.

    Parameters
    ----------
    formula
        The margins to fit, by variable name or one-based dimension; a term implies its margins.
        For a data frame, the left side names the counts.
    data
        A table or array of counts, or a data frame. Each row of a frame is a cell,
        and a cell without a row is a structural zero.
    subset
        The rows of a data frame: R text that is evaluated in ``data``, or a vector.
    na_action
        Rows with missing values are omitted; only "omit" and "exclude" are supported.
    start
        A table that multiplies the expected counts. Its zeros are structural zeros.
    fitted, keep_frequencies, param, eps, iter
        Accepted so that R calls run. The fit is exact, and always has its fitted values.
    print
        Only R's default is supported.

    Returns
    -------
    LoglinearModel
        The fit, with ``lrt``, ``pearson`` and ``df``. ``fitted`` and ``residuals`` give tables.

    Examples
    --------
    >>> admissions = xtabs("Freq ~ Admit + Gender + Dept", data("UCBAdmissions"))
    >>> fit = loglm("~ Dept * (Admit + Gender)", admissions)
    >>> round(fit.lrt, 3), fit.df
    (21.736, 6)
    """
    require_defaults({"print": print}, print=False)
    if na_action is not None and parse_na_action(na_action) == "fail":
        raise CatregError('loglm omits rows with missing values. Omit na_action="fail".')
    parsed = as_formula(formula)
    cells = build_cell_frame(parsed, data, subset, start)
    right = replace_dimension_numbers(parsed.right, list_table_variables(cells))
    fit = _fit_cells(Formula(Name(COUNT_COLUMN), (right,)), cells)
    optional = {"subset": subset, "start": start, "fitted": fitted or None}
    printed = Call(loglm, {}, {}).replace_arguments(optional).expressions
    label = Name(find_caller_name(data) or "data")
    fit = fit.replace_printed_arguments({"formula": parsed.expression, "data": label, **printed})
    # A refit requires a value for each printed argument.
    arguments = dict.fromkeys(printed) | dict(fit.call.arguments)
    return replace(fit, call=replace(fit.call, arguments=arguments))


@record_call
def _fit_cells(
    formula: Formula,
    data: pd.DataFrame,
    subset: VectorArgument | None = None,
    na_action: str | None = None,
    *,
    start: None = None,
    fitted: None = None,
    weights: VectorArgument | None = None,
    optimizer: str | None = None,
) -> LoglinearModel:
    """Fit the result of `build_cell_frame`. Refits call this, and the optimizer is always exact."""
    names = list_table_variables(data)
    formula = complete_hierarchy(as_formula(formula), names)
    estimator = GlmEstimator(formula=formula, start=start, optimizer="newton", r_family=poisson())
    offset = OFFSET_COLUMN if OFFSET_COLUMN in data else None
    fit = fit_model(
        estimator, make_data_arguments(data, weights=weights, subset=subset, offset=offset)
    )
    return LoglinearModel(
        call=fit.call,
        spec=fit.spec,
        estimate=fit.estimate,
        training=fit.training,
        levels={name: tuple(data[name].cat.categories) for name in names},
        pearson=float((fit.residuals("pearson") ** 2).sum()),
    )
