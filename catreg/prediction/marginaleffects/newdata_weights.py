"""The fit's weights, inferred for the rows of `newdata`."""

import numpy as np
import pandas as pd

from catreg.arrays import Array, Integers
from catreg.core.model import FittedModel
from catreg.data.arguments import parse_data_expression
from catreg.errors import CatregError
from catreg.formula.deparse import deparse_expression
from catreg.formula.syntax import Expression, Name, list_variable_names
from catreg.formula.values import Matrix, Value, as_numbers
from catreg.prediction.engine.case_frames import CaseFrame
from catreg.prediction.engine.case_indexers import CaseIndexer


def infer_case_weights(cases: CaseFrame) -> Array | None:
    """Return weights times numbers of trials; None if the fit has neither or they are unknown.

    They come from the columns of `cases` or else from the matching rows of the training data.
    """
    fit, rows = cases.fit, cases.indexer.label_rows(cases.data)
    training_rows, weights = fit.training_data.frame.environment.data, None
    for expression in _list_weight_expressions(fit):
        inputs = [name for name in list_variable_names(expression) if name in training_rows]
        values: Array | None
        if inputs and all(name in rows for name in inputs):
            values = _evaluate_weights(fit, expression, rows)
        else:
            values = _lookup_weights(fit, expression, rows, cases.indexer)
        if values is None or np.isnan(values).all():
            continue
        if (values < 0).any():
            raise CatregError(
                f"The weights of newdata, from {', '.join(inputs)}, include {np.nanmin(values):g}. "
                "Correct the negative values, or pass wts=False."
            )
        # A row with a missing weight is omitted, as it is from the fit.
        weights = np.where(np.isnan(values), 0, values) * (1 if weights is None else weights)
    return None if weights is None else weights[cases.indexer.find_rows()]


def _list_weight_expressions(fit: FittedModel) -> list[Expression]:
    """Return the `weights` argument and a matrix response, where the fit has them."""
    frame = fit.training_data.frame
    expressions: list[Expression] = []
    if isinstance(argument := fit.call.arguments.get("weights"), str):
        expressions.append(parse_data_expression(argument, list(frame.environment.data.columns)))
    elif argument is not None:
        expressions.append(Name("(weights)"))
    if isinstance(frame.values.get(label := fit.formula.response_label), Matrix):
        expressions.append(frame.variables[label])
    return expressions


def _evaluate_weights(fit: FittedModel, expression: Expression, rows: pd.DataFrame) -> Array:
    environment = fit.training_data.frame.environment.bind_newdata(rows)
    return _sum_columns(environment.evaluate_column(expression))


def _sum_columns(value: Value) -> Array:
    return value.columns.sum(axis=0) if isinstance(value, Matrix) else as_numbers(value)


def _lookup_weights(
    fit: FittedModel, expression: Expression, rows: pd.DataFrame, indexer: CaseIndexer
) -> Array | None:
    """Try an equal column, then the row labels, then the row contents."""
    frame = fit.training_data.frame
    training = frame.environment.data
    weights = _sum_columns(frame.values[deparse_expression(expression)])
    training_columns, columns = (x.columns.drop_duplicates(keep=False) for x in (training, rows))
    shared = list(training_columns.intersection(columns))
    for name in (x for x in shared if training[x].dtype.kind in "fiu"):
        # The vector was a column of the data, as in weights=frame.w.
        if np.array_equal(training[name].to_numpy(float, na_value=np.nan), weights, True):
            return _evaluate_weights(fit, Name(name), rows)

    response = frame.variables.get(fit.formula.response_label)
    has_response = response is not None and any(x in shared for x in list_variable_names(response))
    indices = _match_keys(indexer.build_row_keys(training), indexer.build_row_keys(rows))
    if indices is not None:
        is_equal = [_has_equal_values(training[x].take(indices), rows[x]) for x in shared]
        # A counterfactual copy differs in some predictors; a grid has labels that match by chance.
        is_copy = has_response and all(
            equal or x in fit.spec.predictor_names
            for x, equal in zip(shared, is_equal, strict=True)
        )
        if all(is_equal) or (is_copy and (len(rows) == len(training) or np.mean(is_equal) > 0.5)):
            return np.asarray(weights[indices])
    if not has_response and len(rows) != len(training):
        return None
    training_hashes, hashes = (
        pd.util.hash_pandas_object(x[shared], index=False) for x in (training, rows)
    )
    means = pd.Series(weights).groupby(training_hashes.to_numpy()).mean()
    return means[hashes].to_numpy() if hashes.isin(means.index).all() else None


def _match_keys(training_keys: pd.Index, keys: pd.Index) -> Integers | None:
    """Return the index of each key in `training_keys`; None if any is absent or ambiguous."""
    if training_keys.equals(keys):
        return np.arange(len(keys))
    if not training_keys.is_unique or training_keys.nlevels != keys.nlevels:
        return None
    indices = training_keys.get_indexer(keys)
    return indices if (indices >= 0).all() else None


def _has_equal_values(first: pd.Series, second: pd.Series) -> bool:
    return first.reset_index(drop=True).equals(second.reset_index(drop=True))
