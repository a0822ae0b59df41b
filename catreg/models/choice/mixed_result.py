"""The specification and the result of a mixed logit."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Unpack

import numpy as np
import pandas as pd

from catreg.arrays import Array, Integers, TableLike
from catreg.core.call import Call
from catreg.core.parameters import ModelTerm, group_terms
from catreg.core.predictor import Predictor
from catreg.core.random_coefficients import RandomCoefficient, RandomCoefficientMap
from catreg.differentiation import compute_central_differences
from catreg.errors import CatregError, format_list, match_argument
from catreg.families.mixed_logit import MixedLogit
from catreg.formula.formulas import Formula
from catreg.inference.distributions import compute_two_sided_p
from catreg.models.choice.extended import ExtendedMlogit
from catreg.models.choice.result import Mlogit
from catreg.models.choice.simulation import factorize_units
from catreg.models.choice.spec import ChoiceSpec, ChoiceTrainingData, append_parameters
from catreg.objectives.mixed_logit import MixedLogitObjective
from catreg.optimize.solution import SingleSolution
from catreg.summaries.mlogit import MixedMlogitLayout
from catreg.summaries.summary import StataOptions, Summary, SummaryStyle, build_styled_table

DELTA_STEP = 1e-5
"""The step of the delta method's central differences, in standard errors."""


@dataclass(frozen=True, eq=False, kw_only=True)
class MixedMlogitSpec(ChoiceSpec):
    family: MixedLogit
    random: RandomCoefficientMap
    column_scales: Array
    """The divisor of each random coefficient's column; it multiplies the mixing parameters."""
    is_panel: bool

    @property
    def random_distributions(self) -> Mapping[str, str]:
        return self.random.distributions

    @property
    def parameter_scales(self) -> Array:
        """For each mixing parameter, the scale of its column."""
        return self.column_scales[self.random.mixing.coefficient_indices]

    @property
    def has_independent_cases(self) -> bool:
        return not self.is_panel

    @cached_property
    def terms(self) -> list[ModelTerm]:
        """A term includes the standard deviations and correlations of its coefficients."""
        random, mixing, terms = self.random, self.random.mixing, group_terms(self.parameters)
        for term in terms:
            is_member = term.members[random.location_indices]
            in_row = is_member[mixing.coefficient_indices]
            in_column = np.append(False, is_member)[mixing.variate_indices]
            term.members[random.parameter_indices[in_row | in_column]] = True
        return terms

    def find_units(self, data: ChoiceTrainingData) -> tuple[Integers, pd.Index]:
        """Return the unit index of each case of positive weight, and the units' labels."""
        is_used, name = data.weights > 0, self.choice_index.panel
        if not self.is_panel:
            indices, labels = factorize_units(data.cases.index[is_used])
            return indices, labels.rename(self.choice_index.case)
        if name is None or name not in (rows := data.frame.environment.data):
            raise CatregError(
                "panel=True needs the respondent of each choice set. Nest it in the index, as in "
                'idx=[["case", "person"], "alternative"], or pass id_var=.'
            )
        indices, labels = factorize_units(rows[name].take(data.sets.first_rows[is_used]))
        if indices.min() < 0:
            raise CatregError(
                f"{name} is missing in some choice sets, but panel=True needs it. Drop those sets."
            )
        case_weights, unit_weights = data.weights[is_used], np.empty(len(labels))
        unit_weights[indices] = case_weights
        if (varies := unit_weights[indices] != case_weights).any():
            raise CatregError(
                f"With panel=True, weights must be constant for each respondent, but they vary for "
                f"{name} {format_list(labels[np.unique(indices[varies])])}."
            )
        return indices, labels.rename(name)

    def _append_auxiliary_predictors(self, utilities: Predictor) -> Predictor:
        linear = replace(utilities, offset=np.zeros((len(utilities.offset), 1)))
        identity = np.eye(len(self.parameters))
        directions = identity[self.random.location_indices] / self.column_scales[:, None]
        columns = [linear.compute_linear_predictors(x) for x in directions]
        indices = self.random.parameter_indices
        predictor = append_parameters(utilities, indices, self.parameter_scales)
        offset = np.broadcast_to(predictor.offset, (len(predictor.offset), len(predictor.cases)))
        return replace(predictor, offset=np.vstack([offset, *columns]))


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class MixedMlogit(ExtendedMlogit[MixedMlogitSpec]):
    requires_terms = False

    @property
    def layout(self) -> MixedMlogitLayout:
        return MixedMlogitLayout(self, self.spec, self.spec.random)

    @property
    def rpar(self) -> dict[str, RandomCoefficient]:
        return self.spec.random.describe_coefficients(self.estimate.coefficients)

    def summary(
        self,
        digits: int | None = None,
        *,
        type: str = "chol",
        style: SummaryStyle = "R",
        **options: Unpack[StataOptions],
    ) -> Summary[Mlogit[MixedMlogitSpec]]:
        """`type` shows correlated coefficients by their Cholesky factor, "cov" or "cor"."""
        stata_table = build_styled_table(self, digits, style, **options)
        type = match_argument("type", type, ("chol", "cov", "cor"))
        factor_labels = self.coef("chol").index if type != "chol" else pd.Index([])
        if stata_table is not None or factor_labels.empty:
            return Summary(self, digits, stata_table)
        table = pd.concat([self.to_frame().drop(factor_labels), self._compute_moment_tests(type)])
        formatter = partial(self.layout.format_table_summary, list(table.index), table.to_numpy())
        return MomentSummary(self, digits, formatter=formatter, table=table)

    def build_predictor(self, newdata: TableLike | None = None) -> Predictor:
        """The utilities are those at the mean coefficients, also for a log-normal one."""
        predictor, spec = super().build_predictor(newdata), self.spec
        if not spec.random.mixing.is_log_normal.any():
            return predictor
        coefficients = [self.rpar[label] for label in spec.random.labels]
        shifts = np.array([x.expectation() - x.mean for x in coefficients])
        family = replace(spec.family, location_shifts=shifts)
        offset, shape = predictor.offset.copy(), (len(shifts), len(self.outcomes))
        columns = offset[-shape[0] * shape[1] :].reshape(*shape, offset.shape[1])
        offset[: len(self.outcomes)] += np.tensordot(shifts, columns, 1)
        return replace(
            predictor, offset=offset, inverse_link=family.compute_mean, logsum=family.compute_logsum
        )

    def _compute_random_covariance(self) -> pd.DataFrame:
        return self.spec.random.compute_covariance(self.estimate.coefficients)

    def _compute_posterior_means(self) -> pd.DataFrame:
        """Return each unit's expected coefficients, given its choices."""
        spec, random, data, solution = (
            self.spec,
            self.spec.random,
            self.training_data,
            self.solution,
        )
        assert isinstance(solution, SingleSolution)
        objective = solution.problem.objective
        assert isinstance(objective, MixedLogitObjective)
        means = objective.compute_posterior_means(solution.theta) / spec.column_scales
        means += np.where(random.mixing.is_log_normal, 0, self.estimates[random.location_indices])
        table = pd.DataFrame(means, spec.find_units(data)[1], random.labels)
        table = table.iloc[:, np.argsort(random.location_indices)]
        if spec.is_panel:
            return table.reset_index(allow_duplicates=True)
        return table.reindex(data.cases.labels[data.cases.output_indices])

    def _compute_moment_tests(self, moment_type: str) -> pd.DataFrame:
        """Test variances and covariances, or deviations and correlations, by the delta method."""
        random, estimate = self.spec.random, self.estimate
        in_factor = np.isin(random.parameter_indices, self.spec.find_parameters("chol"))
        rows = np.unique(random.mixing.coefficient_indices[in_factor])
        names, pairs = [random.labels[i] for i in rows], np.triu_indices(len(rows), 1)

        def compute_moments(coefficients: Array) -> Array:
            factor = random.build_factor(coefficients)[rows]
            covariance, deviations = factor @ factor.T, np.linalg.norm(factor, axis=1)
            if moment_type == "cov":
                return np.append(deviations**2, covariance[pairs])
            return np.append(deviations, (covariance / np.outer(deviations, deviations))[pairs])

        steps = DELTA_STEP * estimate.covariance_factor.T
        changes = compute_central_differences(compute_moments, estimate.coefficients, steps)
        moments = compute_moments(estimate.coefficients)
        errors: Array = np.linalg.norm(changes, axis=0) / DELTA_STEP
        p_values = compute_two_sided_p(moments / errors, estimate.test_df)
        labels = [f"{'var' if moment_type == 'cov' else 'sd'}.{name}" for name in names]
        labels += [f"{moment_type}.{names[i]}:{names[j]}" for i, j in zip(*pairs, strict=True)]
        values = np.column_stack([moments, errors, moments / errors, p_values])
        return pd.DataFrame(values, labels, list(self.layout.table_headers))

    def _modify_call(self, formula: str | Formula | None, changes: dict[str, Any]) -> Call:
        """A term that is removed from the formula is removed from `rpar` too."""
        call, spec = super()._modify_call(formula, changes), self.spec
        if "rpar" in changes or (formula is None and changes.get("formula") is None):
            return call
        parts = (call.arguments["formula"].expand_terms(spec.predictor_names, i) for i in range(3))
        terms = {frozenset(), *(frozenset(term) for part in parts for term in part.terms)}
        remaining = {p.label for p in spec.parameters if frozenset(p.term) in terms}
        rpar = {x: code for x, code in spec.random_distributions.items() if x in remaining}
        if len(rpar) == len(spec.random_distributions):
            return call
        if not rpar:
            return call.replace_arguments({"rpar": None, "panel": None, "correlation": None})
        if not isinstance(correlation := call.arguments.get("correlation", False), bool | np.bool_):
            correlated = [x for x in np.ravel(correlation).tolist() if x in rpar]
            call = call.replace_arguments({"correlation": correlated})
        return call.replace_arguments({"rpar": rpar})


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class MomentSummary(Summary[Mlogit[MixedMlogitSpec]]):
    """A summary whose table has moments of the random coefficients for their Cholesky factor."""

    table: pd.DataFrame

    def to_frame(self) -> pd.DataFrame:
        return self.table.copy()
