"""`FittedModel`: all that a shared tool may know about a fit."""

from abc import abstractmethod
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from catreg.arrays import Array, TableLike
from catreg.core.call import FORMULA_ARGUMENTS, Call
from catreg.core.case_data import CaseData, TrainingData
from catreg.core.estimate import Estimate, FitStatistics, SampleSize
from catreg.core.layout import Layout
from catreg.core.parameters import ModelTerm
from catreg.core.predictor import Predictor
from catreg.core.spec import ModelSpec
from catreg.data.frame import ModelFrame
from catreg.errors import CatregError, emit_warning, format_list
from catreg.formatting.reports import Report
from catreg.formula.formulas import Formula, as_formula
from catreg.formula.pickling import CopiesAllState
from catreg.formula.syntax import DOT
from catreg.optimize.solution import PointEstimate, Solution


@dataclass(frozen=True, eq=False)
class TrainingState[D: TrainingData]:
    """The part of a fit that holds rows, which refits, residuals and averages need."""

    data: D
    solution: Solution


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class FittedModel[S: ModelSpec = ModelSpec, D: TrainingData = TrainingData](CopiesAllState, Report):
    """An immutable fit: a call, a specification, an estimate and optionally the training state."""

    call: Call
    spec: S
    estimate: Estimate
    training: TrainingState[D] | None

    @property
    @abstractmethod
    def layout(self) -> Layout: ...

    def format_lines(self, digits: int | None = None) -> list[str]:
        return self.layout.format_fit(digits)

    # Shorthands for the specification and the estimate

    @property
    def formula(self) -> Formula:
        return self.spec.formula

    @property
    def outcomes(self) -> tuple[str, ...]:
        return self.spec.outcomes

    @property
    def estimates(self) -> Array:
        """A copy of the coefficients in the order of `vcov`, with NaN where aliased."""
        return self.estimate.coefficients.copy()

    @property
    def standard_errors(self) -> Array:
        return self.estimate.standard_errors

    @property
    def statistics(self) -> FitStatistics:
        return self.estimate.statistics

    @property
    def rank(self) -> int:
        return self.statistics.rank

    @property
    def loglik(self) -> float:
        return self.statistics.loglik

    @property
    def converged(self) -> bool:
        return self.estimate.convergence.converged

    @property
    def aliased_columns(self) -> list[str]:
        indices = np.flatnonzero(np.isnan(self.estimate.coefficients))
        return list(dict.fromkeys(self.spec.parameters[i].column for i in indices))

    def replace_estimate(self, estimate: Estimate) -> Self:
        """Return a fit that every tool reads with `estimate`, such as a robust or pooled one."""
        fit = copy(self)
        vars(fit)["estimate"] = estimate
        return fit

    # Predictions

    def build_predictor(self, newdata: TableLike | None = None) -> Predictor:
        """Return the mean as a function of the coefficients, on `newdata` or the training data."""
        if newdata is None:
            return self.spec.build_predictor(self.training_data)
        return self._mask_invalid_cases(self.spec.build_predictor(self._evaluate_newdata(newdata)))

    def probabilities(self, newdata: TableLike | None = None) -> pd.DataFrame:
        """Return a row for each case of `newdata` or the training data, a column per outcome."""
        predictor = self.build_predictor(newdata)
        return predictor.cases.to_frame(predictor(self.estimate.coefficients), self.outcomes)

    def _evaluate_newdata(self, newdata: TableLike) -> CaseData:
        training_frame = None if self.training is None else self.training.data.frame
        return self.spec.evaluate_newdata(newdata, training_frame)

    def _mask_invalid_cases(self, predictor: Predictor) -> Predictor:
        """Make the new cases NaN whose mean depends on aliased coefficients."""
        coefficients, null_space = self.estimate.coefficients, self.estimate.null_space
        if not null_space.size:
            return predictor
        direction = null_space @ (1 / np.sqrt(np.arange(2, null_space.shape[1] + 2)))
        change = predictor(np.nan_to_num(coefficients) + direction) - predictor(coefficients)
        if not (is_undetermined := np.abs(change).max(axis=1) > 1e-5).any():
            return predictor
        emit_warning(
            f"{is_undetermined.sum()} predictions are NA: they depend on "
            f"{format_list(self.aliased_columns)}, which the data could not estimate. Refit "
            "without those columns to predict there."
        )
        return replace(predictor, offset=np.where(is_undetermined, np.nan, predictor.offset))

    # What needs the training state

    @property
    def training_data(self) -> D:
        return self._require_training().data

    @property
    def solution(self) -> Solution:
        """The maximized objective, for scores and for refits on the same design."""
        return self._require_training().solution

    @property
    def data(self) -> pd.DataFrame:
        """The rows that were used; a choice model has several for each case."""
        return self.training_data.frame.data

    @cached_property
    def null(self) -> PointEstimate:
        """The fit with only intercepts or thresholds."""
        return self.estimate.null or self._fit_null_model()

    @property
    def sample_size(self) -> SampleSize:
        if self.estimate.sample_size is not None:
            return self.estimate.sample_size
        data = self.training_data
        return SampleSize(len(data.frame), float(data.weights.sum()))

    def compute_scores(self, coefficients: Array | None = None) -> Array:
        """Return (cases, coefficients): each case's gradient, times its weight."""
        data = self.training_data
        scores = np.zeros((len(data.cases), len(self.spec.parameters)))
        scores[data.weights > 0] = self.solution.compute_scores(coefficients)
        return scores

    def refit_without_terms(self, terms: Sequence[ModelTerm]) -> PointEstimate:
        """Return the maximum on the same cases and design, without the columns of `terms`."""
        keep = np.ones(len(self.spec.parameters), bool)
        for term in terms:
            keep &= ~term.members
        return self.solution if keep.all() else self.solution.refit_constrained(keep)

    def update(self, formula: str | Formula | None = None, **changes: Any) -> Self:
        """Refit with a changed `formula` or with `changes` to the arguments, like R's `update`."""
        if "data" not in changes:
            self._require_training()
        call = self._modify_call(formula, changes)
        if call.origin is not None and "data" not in changes:
            call.origin.warn_if_changed(call.arguments["data"], call.list_input_names())
        return call.run_fitter()  # type: ignore[no-any-return]

    def refit_same_rows(self, formula: str | Formula | None = None, **changes: Any) -> Self:
        """Refit as `update` does, but never on rows that this fit omitted."""
        frame = self.training_data.frame
        row_mask = np.zeros(len(frame.environment.data), bool)
        row_mask[frame.cases.indices] = True
        if isinstance(weights := changes.get("weights"), np.ndarray):
            # These describe the fit's rows, which may have been sorted or reshaped.
            changes["weights"] = pd.Series(weights, frame.environment.data.index)
        call = self._modify_call(formula, {"start": None} | changes)
        return replace(call, row_mask=row_mask).run_fitter()  # type: ignore[no-any-return]

    def replace_training_frame(self, frame: ModelFrame) -> Self:
        """Return a fit that evaluates its variables in the environment of `frame`."""
        data = replace(self.training_data, frame=frame)
        return replace(self, training=TrainingState(data, self.solution))

    def _fit_null_model(self) -> PointEstimate:
        return self.solution.refit_constrained(self.spec.intercept_mask)

    def _require_training(self) -> TrainingState[D]:
        if self.training is None:
            raise CatregError(
                "This operation needs the training data, which drop_training_data() removed. Use "
                "the original fit, or refit with update(fit, data=frame)."
            )
        return self.training

    def _modify_call(self, formula: str | Formula | None, changes: dict[str, Any]) -> Call:
        changes = changes if formula is None else {"formula": formula} | changes
        formulas = self.spec.formulas
        for name in FORMULA_ARGUMENTS:
            if changes.get(name) is not None and name in formulas:
                changes[name] = formulas[name].apply_update(
                    as_formula(changes[name], name, parts=4)
                )
        scope = self.spec.frame_spec.scope
        if self.training is not None:
            scope = self.training.data.frame.environment.scope
        return replace(self.call, scope=scope).replace_arguments(changes)

    def __getstate__(self) -> dict[str, Any]:
        if self.training is None or not self.training.data.frame.removed_labels:
            return vars(self)
        # A pickle omits the column id, without which y ~ . - id cannot be evaluated again.
        formulas = {
            name: formula.apply_update(Formula(None, (DOT,) * len(formula.parts)))
            for name, formula in self.spec.formulas.items()
            if name in self.call.arguments
        }
        return vars(self) | {
            "call": replace(self.call, arguments={**self.call.arguments, **formulas})
        }
