"""The specification, training data and statistics of a conditional logistic regression."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from catreg.arrays import Array, Integers, Mask
from catreg.core.case_data import CaseData, TrainingData
from catreg.core.predictor import Predictor
from catreg.core.spec import ModelSpec
from catreg.data.frame import ModelFrame
from catreg.data.rows.cases import Cases
from catreg.errors import CatregError
from catreg.families.matched_logit import NO_MEAN_MESSAGE
from catreg.formula.values import Factor, Matrix


@dataclass(frozen=True, eq=False, kw_only=True)
class ClogitSpec(ModelSpec):
    """The design has an intercept, for R's coding of factors, but the parameters do not."""

    strata_labels: tuple[str, ...]
    """The variables whose combinations are the strata."""

    def build_predictor(self, data: CaseData) -> Predictor:
        raise CatregError(NO_MEAN_MESSAGE)

    def build_columns(self, frame: ModelFrame) -> tuple[Array, Array]:
        """Return the (parameters, rows) design and the offset."""
        offset = self.designs[0].compute_vector_offset(frame)
        X = self.designs[0].build_matrix(frame)[1:]
        return X, np.zeros(len(frame)) if offset is None else offset

    @property
    def has_constant(self) -> bool:
        """The null model gives equal probabilities to the subsets of a stratum."""
        return True

    @property
    def is_binary(self) -> bool:
        return False


@dataclass(frozen=True, eq=False, kw_only=True)
class MatchedData(TrainingData):
    """`frame` holds the rows. The cases are the strata that have both events and non-events."""

    strata: Cases
    """Sorted by `compute_size_classes`, so that each partition has consecutive cases."""
    mixed_strata: Cases
    """These also include the strata of weight zero."""
    codes: Integers
    is_event: Mask
    """These two have an element for each row of `frame`; `codes` index `strata.labels`."""
    stratum_weights: Array
    """For each of `strata.labels`."""

    @property
    def cases(self) -> Cases:
        return self.strata

    @property
    def observed(self) -> Array:
        raise CatregError(NO_MEAN_MESSAGE)

    def require_modelled_mean(self) -> None:
        raise CatregError(NO_MEAN_MESSAGE)

    @property
    def weights(self) -> Array:
        return self.stratum_weights[self.strata.indices]

    @property
    def case_rows(self) -> Integers:
        first_rows = np.unique(self.codes, return_index=True)[1]
        return self.frame.cases.indices[first_rows[self.strata.indices]]

    @property
    def row_case_labels(self) -> pd.Series:
        rows = self.frame.cases
        labels = pd.Series(self.strata.labels[self.codes], rows.indices, dtype=object)
        return labels.reindex(range(len(rows.labels))).set_axis(rows.labels)

    @property
    def response_keys(self) -> Array:
        """A checksum of the labels of each stratum's events, and one of its non-events."""
        hashes = pd.util.hash_pandas_object(self.frame.cases.index).to_numpy() / 2.0**64
        sums = [np.bincount(self.codes, hashes * mask) for mask in (self.is_event, ~self.is_event)]
        return np.column_stack(sums)[self.strata.indices]

    @property
    def comparison_rows(self) -> Cases:
        return self.frame.cases

    def iterate_row_tables(self) -> Iterator[tuple[Integers, Mask, Integers]]:
        """Yield for each size class: (rows, strata) row indices, their validity, and the strata."""
        sizes, order = np.bincount(self.codes), np.argsort(self.codes, kind="stable")
        starts, indices = np.cumsum(sizes) - sizes, self.strata.indices
        boundaries = np.flatnonzero(np.diff(compute_size_classes(sizes[indices]))) + 1
        for strata in np.split(indices, boundaries):
            ranks = np.arange(sizes[strata].max())[:, None]
            is_valid = ranks < sizes[strata]
            yield order[starts[strata] + ranks * is_valid], is_valid, strata


def compute_size_classes(sizes: Integers) -> Integers:
    """Group the strata so that padding to a common size wastes a bounded share of the cells."""
    return np.asarray(np.ceil(np.log2(np.maximum(sizes, 8))).astype(np.intp))


def sort_by_size(strata: Integers, sizes: Integers) -> Integers:
    return strata[np.argsort(compute_size_classes(sizes[strata]), kind="stable")]


def build_stratum_keys(frame: ModelFrame, labels: tuple[str, ...]) -> pd.Index:
    """Return the stratum of each row: one variable's value, or a tuple of several."""
    columns = []
    for label in labels:
        if isinstance(value := frame[label], Matrix):
            raise CatregError(f"strata() takes single columns, but {label} is a matrix.")
        columns.append(value.to_pandas() if isinstance(value, Factor) else value)
    if len(columns) > 1:
        keys: pd.Index = pd.MultiIndex.from_arrays(columns).to_flat_index()
        return keys
    strata: pd.Index = pd.Index(np.asarray(columns[0]) if columns else np.ones(len(frame), int))
    return strata
