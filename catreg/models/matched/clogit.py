"""`clogit`: conditional logistic regression for matched data."""

from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
import pandas as pd

from catreg.arrays import Array, Context, Contrasts, Mask, StartValues, TableLike, VectorArgument
from catreg.core.call import record_call
from catreg.core.estimate import FitStatistics
from catreg.core.parameters import deduplicate_labels, list_design_parameters
from catreg.data.arguments import DataArguments, make_data_arguments
from catreg.data.frame import ModelFrame
from catreg.data.frame_spec import FrameSpec
from catreg.data.numeric.blocks import Response
from catreg.data.numeric.dataset import Dataset
from catreg.data.numeric.strata_block import StrataBlock
from catreg.data.rows.cases import Cases
from catreg.errors import CatregError, emit_warning, format_list, match_argument
from catreg.estimation.diagnosis import warn_fit_problems
from catreg.estimation.estimator import Estimator, Parametrization
from catreg.estimation.pipeline import fit_model
from catreg.estimation.responses import (
    get_case_weights,
    parse_model_formula,
    read_categorical_response,
)
from catreg.families.matched_logit import MatchedLogit
from catreg.formula.formulas import Formula
from catreg.formula.strata import split_strata
from catreg.models.matched.result import Clogit
from catreg.models.matched.spec import ClogitSpec, MatchedData, build_stratum_keys, sort_by_size
from catreg.models.matched.statistics import compute_clogit_statistics
from catreg.optimize.conditioning import precondition_design
from catreg.optimize.solution import SingleSolution, Solution

METHODS = ("exact", "approximate", "efron", "breslow")
MAX_RECURSION_CELLS = 25_000_000
"""The limit on a stratum's number of rows times its number of events."""
WITHIN_STRATUM_RTOL = 1e-13
ALIASING_HINT = "Drop them; a variable that is constant within strata can enter only interactions."


@record_call
def clogit(
    formula: str | Formula,
    data: TableLike | None = None,
    weights: VectorArgument | None = None,
    subset: VectorArgument | None = None,
    na_action: str | None = None,
    method: str = "exact",
    *,
    init: StartValues | None = None,
    iter_max: int | None = None,
    contrasts: Contrasts | None = None,
    model: bool = False,
    x: bool = False,
    y: bool = True,
    optimizer: str | None = None,
    context: Context | None = None,
) -> Clogit:
    """Fit a conditional logistic regression to matched data, like R's ``survival::clogit``.

    Each stratum has its own intercept, which conditioning on its number of events eliminates.
    The likelihood is exact for any numbers of events and non-events in a stratum.

    Parameters
    ----------
    formula
        R's formula, with the matched sets as ``strata(id)``. The response is 0/1, logical, or has
        two levels, of which the second is the event.
    data
        The table that holds the variables.
    weights
        The frequency of each stratum, repeated in all its rows: R text, or one value for each row.
    subset
        R text that is evaluated in ``data``, or one value for each row.
    na_action
        "omit", "exclude" or "fail"; by default, the option of that name.
    method
        "exact". R's "approximate", "efron" and "breslow" are accepted if no stratum has more than
        one event, because they then equal it.
    init
        Initial coefficients, by label or in the order of ``coef``.
    iter_max
        The iteration limit; by default 200.
    contrasts
        By factor, the name of a contrast function or a matrix.
    model, x, y
        Accepted so that R calls run; they have no effect.
    optimizer
        "newton" or "R"; both give the exact maximum, which R also reaches.
    context
        Values and functions that ``formula`` may name.

    Returns
    -------
    Clogit
        The fit, with R's fields ``n``, ``nevent``, ``var``, ``score`` and ``concordance``.

    Examples
    --------
    >>> fit = clogit("disease ~ Sex + Fray + strata(ID)", data("amlxray"))
    >>> coef(fit).round(2).to_dict()
    {'SexM': 0.1, 'Frayyes': 0.45}
    """
    estimator = ClogitEstimator(
        formula=parse_model_formula(formula),
        start=init,
        optimizer=optimizer,
        max_iterations=iter_max,
        method=match_argument("method", method, METHODS),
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


@dataclass(frozen=True, eq=False, kw_only=True)
class ClogitEstimator(Estimator[ClogitSpec, MatchedData, StrataBlock, Clogit]):
    method: str

    result_type = Clogit

    def build_model_spec(self, arguments: DataArguments) -> tuple[ClogitSpec, MatchedData]:
        formula = self.formula
        terms, strata_labels = split_strata(formula.expand_terms(arguments.columns))
        terms = replace(terms, intercept=True)
        frame, (design,) = arguments.build_designs(formula.response, [terms])
        frame = replace(frame, removed_labels=frame.removed_labels - set(strata_labels))
        is_event, event_label = _read_events(frame, formula.response_label)
        data = _group_rows(frame, tuple(strata_labels), is_event)
        sizes, event_counts = np.bincount(data.codes), np.bincount(data.codes, is_event)
        if self.method != "exact" and event_counts.max() > 1:
            raise CatregError(
                f"method={self.method!r} only approximates the likelihood of a stratum with "
                'several events, and is not supported. Use method="exact".'
            )
        cell_count = (sizes * event_counts)[data.mixed_strata.indices].max()
        if cell_count > MAX_RECURSION_CELLS:
            raise CatregError(
                f"A stratum's number of rows times its number of events is {cell_count:,.0f}, and "
                f"the limit is {MAX_RECURSION_CELLS:,}. For strata of that size, use glm() with "
                "the stratum as a factor."
            )
        spec = ClogitSpec(
            formula=formula.expand_dot(arguments.columns),
            frame_spec=FrameSpec.from_frame(frame),
            designs=(design,),
            family=MatchedLogit(int((event_counts * (sizes - event_counts)).max())),
            parameters=deduplicate_labels(list_design_parameters(design)[1:]),
            outcomes=(event_label,),
            strata_labels=tuple(strata_labels),
        )
        return spec, data

    def build_dataset(
        self, spec: ClogitSpec, data: MatchedData
    ) -> tuple[Dataset[StrataBlock], Parametrization]:
        X, offset = spec.build_columns(data.frame)
        tables = list(data.iterate_row_tables())
        # Only differences within strata matter, and taking them removes any large mean.
        differences = [_subtract_first_row(X[:, rows])[:, mask] for rows, mask, _ in tables]
        basis = precondition_design(np.ascontiguousarray(np.hstack(differences)), intercept=False)
        stops = np.cumsum([part.shape[1] for part in differences])
        blocks = []
        for (rows, is_valid, strata), columns in zip(
            tables, np.split(basis.columns, stops[:-1], axis=1), strict=True
        ):
            padded = np.zeros((len(columns), *rows.shape))
            padded[:, is_valid] = columns
            response = Response(data.is_event[rows] & is_valid, data.stratum_weights[strata])
            offsets = np.where(is_valid, offset[rows] - offset[rows[0]], -np.inf)
            blocks.append(StrataBlock(response=response, X=padded, offset=offsets))
        start = np.zeros(len(basis.columns))
        parametrization = Parametrization(basis.coefficient_transform, basis.aliased, start)
        return Dataset(tuple(blocks)), parametrization

    def compute_statistics(
        self, spec: ClogitSpec, data: MatchedData, solution: Solution
    ) -> FitStatistics:
        return compute_clogit_statistics(spec, data, solution)

    def diagnose_fit(self, fit: Clogit) -> None:
        solution = fit.solution
        assert isinstance(solution, SingleSolution)
        if (separation := solution.separation) is None:
            warn_fit_problems(fit, aliasing_hint=ALIASING_HINT)
            return
        causes = format_list(compress(fit.spec.labels, separation.causes))
        infinite = format_list(compress(fit.spec.labels, separation.infinite), max_count=12)
        emit_warning(
            f"{'Complete' if separation.is_complete else 'Quasi-complete'} separation of "
            f"{fit.formula.response_label} by {causes}: the events are ranked above non-events in "
            f"{separation.cases.sum()} strata, and below them in none. There is no finite "
            f"estimate for {infinite}, so ignore those values and their standard errors. Merge "
            'sparse levels or drop the term, or use confint(method="profile").'
        )


def _read_events(frame: ModelFrame, label: str) -> tuple[Mask, str]:
    """Return the mask of the events, and their level."""
    response = read_categorical_response(replace(frame, weights=None), label)
    if len(response.levels) != 2:
        raise CatregError(
            f"The response {label} must have two values, but has {format_list(response.levels)}. "
            f'Write a condition, such as I({label} == "{response.levels[-1]}").'
        )
    return response.codes == 1, response.levels[1]


def _group_rows(frame: ModelFrame, labels: tuple[str, ...], is_event: Mask) -> MatchedData:
    codes, keys = pd.factorize(build_stratum_keys(frame, labels), sort=True)
    keys, row_weights = pd.Index(keys, tupleize_cols=False), get_case_weights(frame)
    weights = np.zeros(len(keys))
    weights[codes] = row_weights
    if len(varying := np.unique(codes[weights[codes] != row_weights])):
        raise CatregError(
            "weights are the frequencies of whole strata, but they vary within the strata "
            f"{format_list(map(str, keys[varying]))}. Repeat the rows instead of weighting them."
        )
    sizes, event_counts = np.bincount(codes), np.bincount(codes, is_event)
    mixed = sort_by_size(np.flatnonzero((event_counts > 0) & (event_counts < sizes)), sizes)
    if not weights[mixed].any():
        raise CatregError(
            "No stratum has both an event and a non-event, so the conditional likelihood is "
            "constant. Check strata(), subset, weights and missing values."
        )
    return MatchedData(
        frame=frame,
        strata=Cases(keys, mixed[weights[mixed] > 0]),
        mixed_strata=Cases(keys, mixed),
        codes=codes,
        is_event=is_event,
        stratum_weights=weights,
    )


def _subtract_first_row(X: Array) -> Array:
    """Difference (columns, rows, strata) within strata, and set rounding errors to zero."""
    differences = X - X[:, :1]
    return np.where(np.abs(differences) > WITHIN_STRATUM_RTOL * np.abs(X), differences, 0)
