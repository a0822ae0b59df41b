"""The derivative of a model's design with respect to one variable of the data."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from catreg.arrays import Array, Integers
from catreg.core.predictor import LinearPredictorTerm, Predictor
from catreg.formula.syntax import list_variable_names
from catreg.formula.values import Factor, Matrix, as_numbers
from catreg.prediction.engine.case_frames import CaseFrame
from catreg.prediction.engine.catalog import VariableCatalog
from catreg.prediction.engine.stencils import compute_initial_steps, find_stencils
from catreg.prediction.engine.step_functions import hold_steps
from catreg.prediction.engine.variables import DataVariable

BLOCK_CASES = 2**13


@dataclass(frozen=True, eq=False)
class Perturbation:
    """A variable, and the offsets from its values that give the derivative of the design."""

    variable: DataVariable
    cases: CaseFrame
    values: Array
    offsets: Array
    """(1, cases) if the design is linear in the variable, and otherwise (2, cases)."""
    is_constant: bool = False
    """Whether the derivative is zero for every case."""

    def build_tangent(self, predictor: Predictor, is_relative: bool) -> Predictor:
        """Differentiate the linear predictors with respect to x, or log(x) if `is_relative`."""
        is_undefined = np.isnan(self.offsets[0])
        points = self.values + np.where(is_undefined, 0, self.offsets)
        shifted = [
            self.cases.assign_variable(self.variable, pd.Series(x)).to_predictor() for x in points
        ]
        with np.errstate(all="ignore"):
            offsets = points - self.values
            weights = 1 / offsets
            if len(offsets) == 2:  # the slope of the parabola through the three points
                weights *= offsets[::-1] / (offsets[::-1] - offsets)
            if is_relative:
                weights = np.where(self.values == 0, 0, weights * self.values)
            terms = [
                _differentiate_term(term, [x.terms[i].X for x in shifted], weights)
                for i, term in enumerate(predictor.terms)
            ]
            # The offset of an unavailable alternative is minus infinity.
            original = predictor.offset
            changes = [np.where(x.offset == original, 0, x.offset - original) for x in shifted]
            offset = np.asarray(sum(w * x for w, x in zip(weights, changes, strict=True)))
        return replace(predictor, terms=tuple(x for x in terms if len(x.X)), offset=offset)


def find_perturbation(
    catalog: VariableCatalog, cases: CaseFrame, variable: DataVariable
) -> Perturbation:
    values = cases.get_numeric_values(variable).to_numpy()
    steps = compute_initial_steps(values, catalog.get_variable(variable.column).numbers)
    if catalog.derive is None and catalog.is_untransformed(variable.column):
        return Perturbation(variable, cases, values, steps[None])
    columns = catalog.find_dependent_columns(variable.column)
    labels = list(dict.fromkeys(x for name in columns for x in catalog.find_formula_labels(name)))
    cases = hold_steps(cases, columns)
    indices = inverse_indices = np.arange(len(values))
    if cases.indexer.has_independent_rows and not catalog.has_derive_function:
        evaluate, block_size = partial(_evaluate_stacked, cases, variable, labels), BLOCK_CASES
        inputs = {x for label in labels for x in list_variable_names(catalog.expressions[label])}
        if inputs == {*columns} == {variable.column}:  # equal values then have equal stencils
            inverse_indices = pd.factorize(values, use_na_sentinel=False)[0]
            indices = np.empty(inverse_indices.max() + 1, np.intp)
            indices[inverse_indices] = np.arange(len(values))
    else:
        evaluate, block_size = partial(_evaluate_in_place, cases, variable, labels), len(indices)
    blocks = np.split(indices, range(block_size, len(indices), block_size))
    stencils = [find_stencils(evaluate, x, values[x], steps[x]) for x in blocks]
    offsets = np.hstack([offsets for offsets, _ in stencils])[:, inverse_indices]
    is_constant = all(is_zero.all() for _, is_zero in stencils)
    return Perturbation(variable, cases, values, offsets, is_constant)


def is_step_only(catalog: VariableCatalog, perturbation: Perturbation) -> bool:
    """Whether the variable enters only through step functions, on the training cases too."""
    if not perturbation.is_constant:
        return False
    variables = catalog.split_by_alternative(catalog.get_variable(perturbation.variable.column))
    return all(find_perturbation(catalog, catalog.training_cases, x).is_constant for x in variables)


def _differentiate_term(
    term: LinearPredictorTerm, shifted_designs: list[Array], weights: Array
) -> LinearPredictorTerm:
    """Omit the columns that do not change."""
    is_changed = np.logical_or.reduce([(X != term.X).any(axis=1) for X in shifted_designs])
    pairs = zip(weights, shifted_designs, strict=True)
    derivative = np.asarray(sum(w * (X[is_changed] - term.X[is_changed]) for w, X in pairs))
    return LinearPredictorTerm(derivative, term.parameters[:, is_changed], term.rows)


def _evaluate_stacked(
    cases: CaseFrame, variable: DataVariable, labels: list[str], indices: Integers, points: Array
) -> list[Array]:
    """Evaluate all `points` at once, on copies of the rows."""
    rows = cases.data.take(np.tile(indices, len(points))).reset_index(drop=True)
    stacked = replace(cases, data=rows, indexer=replace(cases.indexer, case_labels=rows.index))
    stacked = stacked.assign_variable(variable, pd.Series(points.ravel()))
    return [x.reshape(len(x), *points.shape) for x in _evaluate_variables(stacked, labels)]


def _evaluate_in_place(
    cases: CaseFrame, variable: DataVariable, labels: list[str], indices: Integers, points: Array
) -> list[Array]:
    """Evaluate one point at a time on all rows, as choice sets and `derive` callables require."""
    values, results = cases.get_numeric_values(variable).to_numpy(copy=True), []
    rows = cases.indexer.row_table[:, indices]
    for point in points:
        values[indices] = point
        variables = _evaluate_variables(cases.assign_variable(variable, pd.Series(values)), labels)
        results.append([x[:, rows].reshape(-1, len(indices)) for x in variables])
    return [np.stack(x, axis=1) for x in zip(*results, strict=True)]


def _evaluate_variables(cases: CaseFrame, labels: list[str]) -> list[Array]:
    """Return (columns, rows) for each numeric formula variable; factors are held fixed."""
    frame = cases.fit.training_data.frame
    environment = frame.environment.bind_newdata(cases.apply_derive())
    values = (environment.evaluate_column(frame.variables[label]) for label in labels)
    results = [
        x.columns if isinstance(x, Matrix) else as_numbers(x)[None]
        for x in values
        if not isinstance(x, Factor)
    ]
    return results or [np.zeros((1, len(cases.data)))]
