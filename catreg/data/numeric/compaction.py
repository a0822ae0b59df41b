"""The choice of the factors that are stored as codes during fitting."""

from dataclasses import replace

import numpy as np

from catreg.data.design import Design
from catreg.data.frame import ModelFrame
from catreg.data.numeric.compact import Columns, CompactDesign, Indicators
from catreg.formula.values import Factor

MIN_COMPACT_CELLS = 200_000
MIN_INDICATOR_COLUMNS = 8
MAX_CODED_FACTORS = 4
"""Each pair of coded factors needs a separate cross-tabulation."""


def build_fitting_matrix(design: Design, frame: ModelFrame) -> Columns:
    """Return the design matrix; on large data, its widest indicator terms are stored as codes."""
    if len(frame) * len(design.assign) < MIN_COMPACT_CELLS:
        return design.build_matrix(frame)
    widths, assign = design.term_column_counts, np.array(design.assign) - 1
    candidates = {
        index: (label, coded.indicator_indices)
        for index, term in enumerate(design.codings)
        for label, coded in term.items()
        if len(term) == 1 and coded.indicator_indices and widths[index] >= MIN_INDICATOR_COLUMNS
    }
    coded_terms = sorted(candidates, key=lambda index: -widths[index])[:MAX_CODED_FACTORS]
    if not coded_terms:
        return design.build_matrix(frame)
    factors = []
    for index in coded_terms:
        label, levels = candidates[index]
        value = frame[label]
        assert isinstance(value, Factor)
        code_of_level = np.zeros(len(value.levels), np.min_scalar_type(len(levels)))
        code_of_level[list(levels)] = np.arange(1, len(levels) + 1)
        first = design.assign.index(index + 1)
        factors.append(Indicators(slice(first, first + len(levels)), code_of_level[value.codes]))
    dense_terms = [index for index in range(len(widths)) if index not in coded_terms]
    terms = replace(design.terms, terms=tuple(design.terms.terms[i] for i in dense_terms))
    dense_design = replace(
        design, terms=terms, codings=tuple(design.codings[i] for i in dense_terms)
    )
    dense_indices = np.flatnonzero(~np.isin(assign, coded_terms))
    return CompactDesign(dense_design.build_matrix(frame), dense_indices, tuple(factors))
