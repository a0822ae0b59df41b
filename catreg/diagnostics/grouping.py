"""Assignment of cases to groups. An integer weight gives the same groups as repeated rows."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from catreg.arrays import Array, Integers

TIE_RTOL = 1e-13
MAX_SPLIT_TIE_FRACTION = 0.25
"""The fraction of cases whose group may depend on the row order without a warning."""


class GroupAssignment(NamedTuple):
    """A weighted case that spans a group boundary has an entry in each of its groups."""

    case_indices: Integers
    groups: Integers
    weights: Array
    warning: str = ""


def group_by_quantile(scores: Array, weights: Array, group_count: int) -> GroupAssignment:
    """Cut at the distinct quantiles, closed on the right, so that ties share a group."""
    scores = merge_near_ties(scores)
    breaks = compute_quantile_breaks(scores, weights, group_count)[1:-1]
    return _drop_empty_groups(np.arange(len(scores)), np.searchsorted(breaks, scores), weights)


def compute_quantile_breaks(scores: Array, weights: Array, group_count: int) -> Array:
    """Return the distinct weighted quantiles, including the minimum and the maximum."""
    order = np.argsort(scores)
    sorted_scores, last_ranks = scores[order], np.cumsum(convert_to_frequencies(weights)[order])
    ranks = 1 + (last_ranks[-1] - 1) * np.arange(1, group_count) / group_count
    lower, upper = (
        sorted_scores[np.searchsorted(last_ranks, rounded - 1e-9).clip(max=len(scores) - 1)]
        for rounded in (np.floor(ranks), np.ceil(ranks))
    )
    quantiles = lower + ranks % 1 * (upper - lower)
    return np.unique([sorted_scores[0], *quantiles, sorted_scores[-1]])


def group_by_rank(scores: Array, weights: Array, group_count: int) -> GroupAssignment:
    """Form groups of equal size. Ties are broken by row order, which can split a weighted row."""
    scores, frequencies = merge_near_ties(scores), convert_to_frequencies(weights)
    order = np.argsort(scores, kind="stable")
    last_ranks = np.cumsum(frequencies[order])
    boundaries = 1 + (round(last_ranks[-1]) - 1) * np.arange(1, group_count) // group_count
    ends = np.union1d(last_ranks, boundaries)
    case_indices = order[np.searchsorted(last_ranks, ends).clip(max=len(order) - 1)]
    split_weights = np.diff(ends, prepend=0) * weights.sum() / frequencies.sum()
    assignment = _drop_empty_groups(case_indices, np.searchsorted(boundaries, ends), split_weights)
    sorted_scores, starts = scores[case_indices], np.flatnonzero(np.diff(assignment.groups)) + 1
    split_scores = sorted_scores[starts][sorted_scores[starts] == sorted_scores[starts - 1]]
    tied_fraction = weights[np.isin(scores, split_scores)].sum() / weights.sum()
    if tied_fraction <= MAX_SPLIT_TIE_FRACTION:
        return assignment
    return assignment._replace(
        warning=f"{tied_fraction:.0%} of the cases tie across a boundary between groups, so the "
        "result depends on the order of the rows. With few covariate patterns, use "
        "saturated_test()."
    )


def split_at_medians(scores: Array, weights: Array, patterns: Integers) -> GroupAssignment:
    """Divide each pattern's cases into those up to its median score and those above it."""
    scores, frequencies = merge_near_ties(scores), convert_to_frequencies(weights)
    order, totals = np.lexsort((scores, patterns)), np.bincount(patterns, frequencies)
    median_ranks = np.cumsum(totals) - totals / 2 - 1e-9
    medians = scores[order[np.searchsorted(np.cumsum(frequencies[order]), median_ranks)]]
    groups = 2 * patterns + (scores > medians[patterns])
    return _drop_empty_groups(np.arange(len(scores)), groups, weights)


def factorize_patterns(columns: Iterable[Array], case_count: int) -> Integers:
    """Number the distinct combinations of the values in `columns`, from 0."""
    patterns, pattern_count = np.zeros(case_count, np.intp), 1
    for column in columns:
        if pattern_count == case_count:
            break
        codes, values = pd.factorize(column, use_na_sentinel=False)
        patterns, unique_patterns = pd.factorize(patterns * len(values) + codes)
        pattern_count = len(unique_patterns)
    return patterns


def convert_to_frequencies(weights: Array) -> Array:
    """Integer weights count cases; other weights are relative, so scale them to a mean of 1."""
    return np.asarray(weights / weights.mean()) if np.any(weights % 1) else weights


def _drop_empty_groups(case_indices: Integers, groups: Integers, weights: Array) -> GroupAssignment:
    new_codes = np.cumsum(np.bincount(groups) > 0) - 1
    return GroupAssignment(case_indices, new_codes[groups], weights)


def merge_near_ties(scores: Array) -> Array:
    """A matrix product can give equal rows scores that differ in the last bit."""
    values, inverse = np.unique(scores, return_inverse=True)
    is_distinct = np.append(True, np.diff(values) > TIE_RTOL * np.abs(values[1:]))
    return np.asarray(values[is_distinct][np.cumsum(is_distinct) - 1][inverse])
