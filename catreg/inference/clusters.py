"""The independent sampling units: cases, the repeats that frequency weights count, or clusters."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from catreg.arrays import Array, Integers, VectorArgument
from catreg.core.model import FittedModel
from catreg.data.arguments import parse_data_expression
from catreg.data.frame import ModelFrame
from catreg.data.scope import capture_scope
from catreg.errors import CatregError, match_argument
from catreg.formula.environment import Environment
from catreg.formula.formulas import as_formula
from catreg.formula.inputs.alignment import align_vector, has_all_labels
from catreg.formula.values import Factor, Matrix

WEIGHT_TYPES = ("frequency", "sampling")

type ClusterArgument = (
    VectorArgument | pd.DataFrame | Mapping[str, VectorArgument] | Sequence[VectorArgument]
)
"""A formula, a column name, one value for each row, or several such variables."""


def count_observations(fit: FittedModel, weight_type: str | None = None) -> Array:
    """Return the number of independent observations in each case of positive weight.

    By default, weights are frequencies if they are integers whose sum is the model's `nobs`.
    A row of several trials is always one observation.
    """
    data = fit.training_data
    weights = data.weights[data.weights > 0]
    has_trials = isinstance(data.frame.values[fit.formula.response_label], Matrix)
    can_be_frequencies = not has_trials and not (weights % 1).any()
    if weight_type is None:
        sums_to_nobs = data.row_case_labels is None and fit.statistics.nobs == weights.sum()
        weight_type = "frequency" if can_be_frequencies and sums_to_nobs else "sampling"
    if match_argument("weight_type", weight_type, WEIGHT_TYPES) == "sampling":
        return np.ones(len(weights))
    has_proportions = fit.spec.family.mean_sums_to_one and (data.observed % 1).any()
    if not can_be_frequencies or has_proportions:
        raise CatregError(
            'weight_type="frequency" requires integer weights and one outcome in each row.'
        )
    return weights


def encode_clusters(fit: FittedModel, cluster: ClusterArgument) -> list[Integers]:
    """Return, for each cluster variable, the zero-based code of each case of positive weight."""
    is_positive = fit.training_data.weights > 0
    codes_by_variable = []
    for values in _list_cluster_variables(fit.training_data.frame.environment.data, cluster):
        codes, levels = pd.factorize(_align_with_cases(fit, values)[is_positive])
        if missing_count := int((codes < 0).sum()):
            raise CatregError(
                f"cluster is missing for {missing_count} of the fitted cases. "
                "Refit without those rows, or assign them to a cluster."
            )
        if len(levels) < 2:
            raise CatregError("cluster has 1 distinct value; at least 2 are required.")
        codes_by_variable.append(codes)
    if not codes_by_variable:
        raise CatregError('cluster names no variable. Pass one, as in cluster="~ school".')
    return codes_by_variable


def sum_by_cluster(values: Array, codes: Integers) -> Array:
    """Reduce (cases, columns) to (clusters, columns)."""
    return np.array([np.bincount(codes, column) for column in values.T]).T


def _list_cluster_variables(data: pd.DataFrame, cluster: Any) -> list[Any]:
    def is_variable(item: Any) -> bool:
        return item in data if isinstance(item, str) else np.ndim(item) == 1

    if isinstance(cluster, pd.DataFrame | Mapping):
        return [column for _, column in cluster.items()]
    if isinstance(cluster, str):
        return _evaluate_cluster_text(data, cluster)
    if isinstance(cluster, list | tuple) and all(map(is_variable, cluster)):
        return [column for item in cluster for column in _list_cluster_variables(data, item)]
    return list(np.asarray(cluster).T) if np.ndim(cluster) == 2 else [cluster]


def _evaluate_cluster_text(data: pd.DataFrame, text: str) -> list[Array]:
    columns = list(data.columns)
    if "~" in text and text not in columns:
        expressions = list(as_formula(text, "cluster").expand_terms().variables.values())
    else:
        expressions = [parse_data_expression(text, columns)]
    environment = Environment(data, capture_scope(expressions, columns))
    values = [environment.evaluate_column(expression) for expression in expressions]
    if any(isinstance(value, Matrix) for value in values):
        raise CatregError('Each cluster variable must be one column, as in "~ firm + year".')
    return [
        np.where(x.codes < 0, np.nan, x.codes) if isinstance(x, Factor) else np.asarray(x)
        for x in values
    ]


def _align_with_cases(fit: FittedModel, values: Any) -> Array:
    """Return one value per case, from one per input row, per fitted row, or per case."""
    if np.ndim(values) != 1:
        raise CatregError("cluster must be a formula, a column name, or a value for each row.")
    frame, cases = fit.training_data.frame, fit.training_data.cases
    if (row_case_labels := fit.training_data.row_case_labels) is None:
        return _align_with_rows(frame, values)
    if len(values) < len(frame.cases):
        # A table that is shorter than the fitted rows was in wide format, with one row per case.
        table = fit.call.arguments.get("data")
        if isinstance(table, pd.DataFrame) and len(values) == len(table):
            indices = pd.Index(row_case_labels.unique()).get_indexer(cases.index)
            return np.asarray(_align_with_labels(table.index, values, table)[indices])
        if len(values) == len(cases) or has_all_labels(values, cases.index):
            return _align_with_labels(cases.index, values)
    row_values = pd.Series(_align_with_rows(frame, values))
    groups = row_values.groupby(row_case_labels.to_numpy()[frame.cases.indices])
    if (groups.nunique() > 1).any():
        raise CatregError("cluster varies within a choice set; each set must have one value.")
    return np.asarray(groups.first().reindex(cases.index))


def _align_with_rows(frame: ModelFrame, values: Any) -> Array:
    rows = frame.cases
    has_fitted_labels = has_all_labels(values, rows.index)
    if len(values) == len(rows.labels) and (
        has_all_labels(values, rows.labels) or not has_fitted_labels
    ):
        return _align_with_labels(rows.labels, values, frame.environment.data)[rows.indices]
    if len(values) == len(rows) or has_fitted_labels:
        return _align_with_labels(rows.index, values, frame.data)
    raise CatregError(
        f"cluster has {len(values)} values, but the data has {len(rows.labels)} rows, of which "
        f"the fit uses {len(rows)}."
    )


def _align_with_labels(labels: pd.Index, values: Any, data: pd.DataFrame | None = None) -> Array:
    return np.asarray(pd.Series(align_vector(values, labels, "cluster", data)).to_numpy())
