"""The computation behind `predictions`, `comparisons` and `slopes`, and the order of their rows."""

import math
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import cached_property, partial
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from catreg.arguments import require_defaults
from catreg.arrays import Array, Integers
from catreg.core.model import FittedModel
from catreg.core.predictor import Predictor
from catreg.errors import CatregError, emit_warning, match_argument
from catreg.inference.covariance import VcovArgument
from catreg.prediction.engine.case_frames import CaseFrame, DeriveArgument
from catreg.prediction.engine.catalog import VariableCatalog
from catreg.prediction.engine.curves import TERM_COLUMN
from catreg.prediction.engine.estimands import CaseEstimand, CaseGroups, Estimand, average_by_group
from catreg.prediction.engine.estimate_table import EstimateTable
from catreg.prediction.engine.grids import cross_values
from catreg.prediction.engine.intervals import IntervalEstimate, IntervalEstimator, SeedArgument
from catreg.prediction.engine.perturbations import Perturbation
from catreg.prediction.engine.relations import describe_relations
from catreg.prediction.marginaleffects.arguments import (
    ByArgument,
    HypothesisArgument,
    NewdataArgument,
    TransformArgument,
    VariablesArgument,
    WeightsArgument,
)
from catreg.prediction.marginaleffects.changes import VariableChange, parse_prediction_values
from catreg.prediction.marginaleffects.comparisons import Comparison, Slope, list_contrasts
from catreg.prediction.marginaleffects.formatting import (
    STATISTIC_COLUMNS,
    MarginalTableFormatter,
    OutputScale,
)
from catreg.prediction.marginaleffects.hypotheses import HypothesisEstimand, parse_hypothesis
from catreg.prediction.marginaleffects.weighted_cases import WeightedCases

PREDICTION_TYPES = ("response", "probs", "prob", "link", "invlink(link)")

type RowOrder = tuple[Integers, Integers, Integers]
"""For each row of the result: its section, its case or group, and its reported outcome."""


class TableSection(NamedTuple):
    """The rows of one term and contrast. Both are empty strings for predictions."""

    term: str
    contrast: str
    build_estimand: Callable[[], Estimand]
    """Deferred, so that only one section's designs are in memory at a time."""
    null_value: float | None = None


class MarginalTableBuilder:
    """Builds one table. `predictions` documents the parameters."""

    estimator: IntervalEstimator
    output: OutputScale
    hypothesis: HypothesisArgument
    null_value: float | None
    """A number passed as `hypothesis`, against which each estimate is tested."""

    def __init__(
        self,
        model: FittedModel,
        newdata: NewdataArgument,
        variables: VariablesArgument,
        by: ByArgument,
        *,
        vcov: VcovArgument = True,
        conf_level: float = 0.95,
        level: float | None = None,
        type: str | None = None,
        wts: WeightsArgument = None,
        transform: TransformArgument = None,
        hypothesis: HypothesisArgument = None,
        df: float | str = np.inf,
        sims: int | None = None,
        seed: SeedArgument = None,
        derive: DeriveArgument = None,
        byfun: object = None,
        cross: object = False,
        equivalence: object = None,
        numderiv: object = None,
    ) -> None:
        unsupported = {"byfun": byfun, "cross": cross, "equivalence": equivalence}
        passed = {name: x for name, x in unsupported.items() if x is not None}
        require_defaults(passed, byfun=None, cross=False, equivalence=None)
        self.fit, self.catalog, self.variables = model, VariableCatalog(model, derive), variables
        self.by, self.is_averaged = by, by is not None and by is not False
        cases = WeightedCases.from_arguments(self.catalog, newdata, wts, self.is_averaged)
        self.weighted_cases = cases.select_complete_cases() if self.is_averaged else cases
        self.is_binary = len(model.spec.reported_outcomes) == 1
        self.type = None if type is None else match_argument("type", type, PREDICTION_TYPES)
        if self.type in ("link", "invlink(link)") and not self.is_binary:
            raise CatregError(f"type={type!r} needs a binary model, with one linear predictor.")
        df = model.statistics.df_residual if str(df) == "residual" else df
        if not isinstance(df, Real) or not float(df) > 0:
            raise CatregError(f'df={df!r} must be a positive number, or "residual".')
        level = conf_level if level is None else level
        self.estimator = IntervalEstimator.from_fit(model, vcov, level, sims, seed, float(df))
        self.output = OutputScale(self.catalog, self.estimator, float(df), transform)
        self.null_value = float(hypothesis) if isinstance(hypothesis, Real) else None
        self.hypothesis = hypothesis if self.null_value is None else None

    def build_predictions(self) -> EstimateTable:
        if self.variables is not None:
            values = parse_prediction_values(self.catalog, self.variables)
            grid = cross_values(values, last_fastest=True)
            self.weighted_cases = self.weighted_cases.replicate_over_grid(grid)
            if self.by is True:
                self.by = list(values)
        predictor, estimator = self._base_predictor, self.estimator
        per_case = CaseEstimand((predictor,))
        section = TableSection("", "", lambda: average_by_group(per_case, self._groups))
        if self.hypothesis is not None:
            return self._build_hypothesis_table([section])
        if self.type == "link":
            intervals = self._estimate_section(section)
            return self._build_table([section], [intervals], "Linear predictor")
        if self.type == "invlink(link)" and self.is_averaged:
            raise CatregError('Averages are on the response scale. Omit type="invlink(link)".')
        uses_link = self.is_binary and not self.is_averaged and self.type in (None, "invlink(link)")
        if not uses_link or self.null_value is not None:
            means = estimator.clip_means(self._estimate_section(section))
            return self._build_table([section], [means], "Probability")
        self.type, eta = "invlink(link)", estimator.estimate_linear_predictor(predictor)
        means = estimator.estimate_means(predictor).select_reported_outcomes(self.fit)
        statistic = (eta.estimate / eta.standard_error)[:, 0]
        return self._build_table([section], [means], "Probability", statistic)

    def build_contrasts(self, method: Comparison | Slope, eps: float | None) -> EstimateTable:
        cases = self.weighted_cases.case_frame
        contrasts = list_contrasts(self.catalog, cases, self.variables, method, eps)
        sections = [self._build_section(*contrast) for contrast in contrasts]
        terms = list(dict.fromkeys(section.term for section in sections))
        sections.sort(key=lambda section: (terms.index(section.term), section.contrast))
        if self.hypothesis is not None:
            return self._build_hypothesis_table(sections)
        titles = {applied_method.title for _, applied_method in contrasts}
        title = titles.pop() if len(titles) == 1 else "Marginal effect"
        return self._build_table(sections, [self._estimate_section(x) for x in sections], title)

    @cached_property
    def _grouping(self) -> tuple[CaseGroups | None, pd.DataFrame]:
        """The groups, if cases are averaged, and the columns that describe each case or group."""
        if self.is_averaged:
            return self.weighted_cases.group_cases(self.by)
        return None, self.weighted_cases.describe_cases().drop(columns="rowid", errors="ignore")

    @property
    def _groups(self) -> CaseGroups | None:
        return self._grouping[0]

    @property
    def _keys(self) -> pd.DataFrame:
        return self._grouping[1]

    @property
    def _printed_keys(self) -> list[str]:
        return list(self._keys.columns if self.is_averaged else self.weighted_cases.focal_columns)

    @cached_property
    def _base_predictor(self) -> Predictor:
        """At the unchanged values; all slopes share it."""
        return self._build_predictor(self.weighted_cases.case_frame)

    def _build_predictor(self, cases: CaseFrame) -> Predictor:
        predictor = cases.to_predictor()
        if self.type == "link":
            return predictor.replace_inverse_link(lambda eta: eta[:1])
        return predictor

    def _build_section(
        self, change: VariableChange | Perturbation, method: Comparison | Slope
    ) -> TableSection:
        if isinstance(change, Perturbation):
            assert isinstance(method, Slope)
            build = partial(method.build_derivative, self._base_predictor, change, self._groups)
            return TableSection(change.variable.name, method.label, build, method.null_value)
        cases = self.weighted_cases.case_frame

        def build_estimand() -> Estimand:
            low, high = (
                self._build_predictor(cases.assign_variable(change.variable, values))
                for values in (change.low, change.high)
            )
            return method.build_estimand((low, high), change, cases, self._groups)

        label = method.format_contrast(change, self.is_averaged)
        return TableSection(change.variable.name, label, build_estimand, method.null_value)

    def _estimate_section(self, section: TableSection) -> IntervalEstimate:
        intervals = self.estimator.estimate_interval(section.build_estimand())
        intervals = intervals.select_reported_outcomes(self.fit)
        if self.is_averaged and np.isnan(intervals.estimate).any():
            emit_warning(
                f"Some averages{section.term and ' for ' + section.term} are NA, because the model "
                "has no value, or no finite slope, for some of their cases. Omit those cases from "
                "newdata, or use comparisons() instead of slopes()."
            )
        return intervals

    def _order_rows(self, sections: list[TableSection]) -> RowOrder:
        """Return R's order."""
        shape = len(self.fit.spec.reported_outcomes), len(sections), len(self._keys)
        outcome, section, key = (x.ravel() for x in np.indices(shape))
        if not self.is_averaged or not sections[0].term:
            return section, key, outcome
        term_codes = pd.factorize(pd.Series([x.term for x in sections]))[0]
        order = np.lexsort((section, outcome, key, term_codes[section]))
        return section[order], key[order], outcome[order]

    def _build_labels(self, sections: list[TableSection], order: RowOrder) -> dict[str, Any]:
        section, key, outcome = order
        labels: dict[str, Any] = {} if self.is_averaged else {"rowid": key + 1}
        if sections[0].term:
            labels["term"] = pd.Series([x.term for x in sections]).array.take(section)
        if not self.is_binary:
            labels["group"] = pd.Categorical.from_codes(outcome, pd.Index(self.fit.outcomes))
        if sections[0].term:
            labels["contrast"] = pd.Series([x.contrast for x in sections]).array.take(section)
        return labels

    def _build_table(
        self,
        sections: list[TableSection],
        intervals: list[IntervalEstimate],
        title: str,
        statistic: Array | None = None,
    ) -> EstimateTable:
        order = self._order_rows(sections)
        labels = self._build_labels(sections, order)
        names = _resolve_name_conflicts(self._keys, labels)
        keys = {new: self._keys[old].array.take(order[1]) for old, new in names.items()}
        ordered = IntervalEstimate(*(np.array(x)[order] for x in zip(*intervals, strict=True)))
        values = self.output.build_columns(ordered, self.null_value or 0, statistic)
        columns = labels | keys | values if self.is_averaged else labels | values | keys

        focal = pd.concat([self._select_plot_axes()] * len(sections), ignore_index=True)
        terms = [x.term if x.contrast == "dY/dX" else f"{x.term}: {x.contrast}" for x in sections]
        if len(sections) > 1 or (sections[0].term and not len(focal.columns)):
            term_labels = pd.Categorical(terms, list(dict.fromkeys(terms)))
            focal[TERM_COLUMN] = term_labels.repeat(len(self._keys))
        elif sections[0].term:
            title += f" for {terms[0]}"
        null_value = sections[0].null_value if self.null_value is None else self.null_value
        stacked = IntervalEstimate.concatenate_rows(intervals)
        curves = self.output.build_curves(focal, stacked, title, null_value)
        if sections[0].term:
            changed = {self.catalog.get_variable(x.term).column for x in sections}
            curves = replace(curves, notes=describe_relations(self.catalog.relations, changed))
        elif not self.weighted_cases.is_grid:
            curves = replace(curves, notes=())  # no variable was set
        formatter = self._build_formatter([names[x] for x in self._printed_keys])
        return EstimateTable.from_columns(columns, formatter, curves)

    def _select_plot_axes(self) -> pd.DataFrame:
        """Return the printed keys, the predictors that form a full grid, or else row numbers."""
        keys = self._keys
        if self._printed_keys or self.is_averaged:
            return keys[self._printed_keys]
        varying = keys[[x for x in self.catalog.predictors if x in keys and keys[x].nunique() > 1]]
        if math.prod(varying.nunique().tolist()) == len(keys) and not varying.duplicated().any():
            return varying
        return pd.DataFrame({"rowid": np.arange(1, len(keys) + 1)})

    def _build_hypothesis_table(self, sections: list[TableSection]) -> EstimateTable:
        section, key, outcome = order = self._order_rows(sections)
        labels = self._build_labels(sections, order)
        names = _resolve_name_conflicts(self._keys[self._printed_keys], labels)
        keys = {new: self._keys[old].array.take(key) for old, new in names.items()}
        if keys:
            labels.pop("rowid", None)
        table, function, null_value = parse_hypothesis(self.hypothesis, pd.DataFrame(labels | keys))
        if self.type != "link":  # estimands have all outcomes, and not only the reported ones
            reported = [self.fit.outcomes.index(x) for x in self.fit.spec.reported_outcomes]
            outcome = np.take(reported, outcome)
        estimands = [x.build_estimand() for x in sections]
        estimand = HypothesisEstimand(estimands, (section, key, outcome), function)
        intervals = self.estimator.estimate_interval(estimand)
        flattened = IntervalEstimate(*(x[:, 0] for x in intervals))
        values = self.output.build_columns(flattened, null_value)
        focal = pd.DataFrame({TERM_COLUMN: table.astype(str).agg(": ".join, axis=1)})
        outcomes = [self.fit.formula.response_label]
        curves = self.output.build_curves(focal, intervals, "Estimate", null_value, outcomes)
        formatter = self._build_formatter([x for x in table.columns if x in keys])
        return EstimateTable.from_columns(table.assign(**values), formatter, curves)

    def _build_formatter(self, key_columns: list[str]) -> MarginalTableFormatter:
        label = self.type or ("response" if self.is_binary else "probs")
        statistic = "z" if np.isinf(self.output.df) else "t"
        return MarginalTableFormatter(tuple(key_columns), label, self.estimator.level, statistic)


def _resolve_name_conflicts(keys: pd.DataFrame, labels: Collection[str]) -> dict[str, str]:
    """Append an underscore to each data column that has the name of a result column."""
    reserved = {*labels, "hypothesis", *STATISTIC_COLUMNS}
    return {name: f"{name}_" if name in reserved else name for name in keys.columns}
