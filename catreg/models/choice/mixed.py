"""`mlogit(rpar=)`: the estimator of the mixed logit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import prod

import numpy as np
import pandas as pd

from catreg.arrays import Array, Integers, Mask
from catreg.core.parameters import Parameter
from catreg.core.random_coefficients import RandomCoefficientMap
from catreg.data.arguments import DataArguments
from catreg.data.numeric.blocks import OUTLIER_RATIO
from catreg.data.numeric.dataset import Dataset
from catreg.errors import CatregError, format_list, format_suggestion
from catreg.estimation.estimator import Parametrization
from catreg.families.mixed_logit import MIXING_DISTRIBUTIONS, MixedLogit, Mixing
from catreg.models.choice.extended import extend_parametrization
from catreg.models.choice.mixed_result import MixedMlogit, MixedMlogitSpec
from catreg.models.choice.simulation import FactorEntries, SimulationEstimator
from catreg.models.choice.spec import ChoiceSpec, ChoiceTrainingData, LinearUtilities
from catreg.objectives.base import Objective
from catreg.objectives.draws import HaltonSequence, generate_r_normal_probabilities
from catreg.objectives.mixed_logit import MixedLogitBlock, MixedLogitObjective
from catreg.optimize.outliers import replace_outliers

DEFAULT_DRAW_COUNT = 1000
COARSE_DRAW_COUNT = 125
R_START = 0.1
"""R's start value of every standard deviation and every entry of a Cholesky factor."""
NULL_MEANLOG = -100.0
"""The meanlog at which a log-normal coefficient drops out of the model."""


@dataclass(frozen=True, eq=False, kw_only=True)
class MixedMlogitEstimator(SimulationEstimator[MixedMlogitSpec, MixedLogitBlock, MixedMlogit]):
    distributions: Mapping[str, str]
    correlation: bool | str | Sequence[str]
    is_panel: bool

    result_type = MixedMlogit

    def build_model_spec(
        self, arguments: DataArguments
    ) -> tuple[MixedMlogitSpec, ChoiceTrainingData]:
        spec, data = self.build_logit_spec(arguments)
        aliased = data.utilities.parametrization.aliased
        distributions = _parse_distributions(self.distributions, spec.labels, aliased)
        correlated = _parse_correlation(self.correlation, distributions)
        random, parameters = _build_random_map(spec, distributions, correlated)
        mixed_spec = spec.extend_model(
            MixedMlogitSpec,
            MixedLogit(random.mixing, len(spec.outcomes), np.zeros(len(distributions))),
            parameters,
            random=random,
            column_scales=_compute_column_scales(data.utilities, random),
            is_panel=self.is_panel,
        )
        return mixed_spec, data

    def build_dataset(
        self, spec: MixedMlogitSpec, data: ChoiceTrainingData
    ) -> tuple[Dataset[MixedLogitBlock], Parametrization]:
        utilities, random = data.utilities, spec.random
        directions = utilities.parametrization.coefficient_transform.T[random.location_indices]
        block = utilities.block.convert_to(
            MixedLogitBlock,
            unit_indices=spec.find_units(data)[0],
            random_directions=directions / spec.column_scales[:, None],
        )
        start = self._build_start(spec, utilities)
        return Dataset((block,)), extend_parametrization(
            utilities, start, random.parameter_indices, spec.parameter_scales
        )

    def build_objective(
        self, spec: MixedMlogitSpec, dataset: Dataset[MixedLogitBlock]
    ) -> MixedLogitObjective:
        mixing = spec.random.mixing
        set_counts = np.bincount(np.concatenate([x.unit_indices for x in dataset.partitions]))
        draws = self.build_draws(
            len(set_counts),
            len(mixing.codes),
            default_count=DEFAULT_DRAW_COUNT,
            values_per_draw=int(set_counts.max()) * max(len(spec.outcomes), len(spec.parameters)),
            uses_halton=True,
            generate_r_draws=_generate_r_draws,
        )
        functions = tuple(MIXING_DISTRIBUTIONS[code].compute_quantile for code in mixing.codes)
        return MixedLogitObjective(dataset, replace(draws, quantile_functions=functions), mixing)

    def build_coarse_objective(self, objective: Objective) -> Objective | None:
        """Use `COARSE_DRAW_COUNT` Halton draws, where that saves most of the work."""
        assert isinstance(objective, MixedLogitObjective)
        draws, sequence = objective.draws, objective.draws.generate_uniforms
        # `start` may already be at the maximum, from which the coarse search would move away.
        if self.start is not None or draws.draw_count < 4 * COARSE_DRAW_COUNT:
            return None
        if not isinstance(sequence, HaltonSequence):
            return None
        sequence = replace(sequence, draw_count=COARSE_DRAW_COUNT)
        shape = (*draws.shape[:2], COARSE_DRAW_COUNT)
        return replace(objective, draws=replace(draws, generate_uniforms=sequence, shape=shape))

    def build_null_values(self, spec: MixedMlogitSpec) -> Array:
        values, random = np.zeros(len(spec.parameters)), spec.random
        values[random.location_indices[random.mixing.is_log_normal]] = NULL_MEANLOG
        return values

    def find_factor_entries(self, spec: MixedMlogitSpec) -> FactorEntries:
        mixing = spec.random.mixing
        in_factor = mixing.variate_indices > 0
        return FactorEntries(
            spec.random.parameter_indices[in_factor],
            mixing.coefficient_indices[in_factor],
            mixing.variate_indices[in_factor] - 1,
        )

    def negate_draws(self, objective: Objective, columns: Integers) -> Objective:
        assert isinstance(objective, MixedLogitObjective)
        return objective.negate_draws(columns)

    def _build_start(self, spec: MixedMlogitSpec, utilities: LinearUtilities) -> Array:
        """Return R's start: the logit's estimates, and small standard deviations."""
        means, mixing = utilities.compute_logit_start(), spec.random.mixing
        log_indices = spec.random.location_indices[mixing.is_log_normal]
        nonpositive = [spec.labels[i] for i in log_indices if means[i] <= 0]
        if nonpositive and self.start is None:
            raise CatregError(
                "A log-normal coefficient is positive, but the plain logit's estimate for "
                f"{format_list(nonpositive)} is not. Change the variable's sign, as with I(-x) or "
                "opposite=; choose another distribution; or pass start."
            )
        means[log_indices] = np.log(np.maximum(np.abs(means[log_indices]), 1e-300))
        # R's start is in the data's units, so on the scale of utility it can be huge or negligible.
        scales = spec.parameter_scales[mixing.variate_indices > 0]
        magnitudes: Array = np.log10(R_START * scales)
        uses_r_start = self.uses_r_optimizer | (np.abs(magnitudes + 1) < 2)
        return np.append(means, np.where(uses_r_start, R_START, 0.3 / scales))


def _parse_distributions(rpar: object, labels: list[str], aliased: Mask) -> dict[str, str]:
    if not isinstance(rpar, Mapping) or not rpar:
        raise CatregError(
            'rpar must be a dict from coefficients to their distributions, such as {"price": "n"}.'
        )
    for label, code in rpar.items():
        if label not in labels:
            suggestion = format_suggestion(label, labels)
            raise CatregError(f"rpar names {label!r}, which is not a coefficient. {suggestion}")
        if not isinstance(code, str) or code not in MIXING_DISTRIBUTIONS:
            choices = ", ".join(f"{key!r} ({x.name})" for key, x in MIXING_DISTRIBUTIONS.items())
            raise CatregError(
                f"rpar gives {label!r} the distribution {code!r}. Choose from {choices}."
            )
        if aliased[labels.index(label)]:
            raise CatregError(
                f"{label!r} cannot be random: its column does not vary within choice sets, or is a "
                "combination of earlier ones. Drop it from rpar and from the formula."
            )
    return dict(rpar)


def _parse_correlation(
    correlation: bool | str | Sequence[str], distributions: Mapping[str, str]
) -> list[str]:
    """Return the labels of the correlated coefficients."""
    if isinstance(correlation, bool | np.bool_):
        labels = list(distributions) if correlation else []
    else:
        labels = list(correlation) if pd.api.types.is_list_like(correlation) else [str(correlation)]
    for label in labels:
        if label not in list(distributions):
            suggestion = format_suggestion(label, distributions)
            raise CatregError(f"correlation names {label!r}, which is not in rpar. {suggestion}")
    if bounded := [label for label in labels if distributions[label] not in ("n", "ln")]:
        raise CatregError(
            "Only normal and log-normal coefficients can be correlated, and "
            f"{format_list(bounded)} is neither. List only such coefficients in correlation."
        )
    return labels


def _build_random_map(
    spec: ChoiceSpec, distributions: Mapping[str, str], correlated: Sequence[str]
) -> tuple[RandomCoefficientMap, list[Parameter]]:
    """Also return the new parameters: standard deviations and entries of a Cholesky factor."""
    # As in R, draws are assigned in the order of the coefficients, with the correlated ones last.
    labels = sorted(distributions, key=lambda x: (x in correlated, spec.labels.index(x)))
    indices = np.array([spec.labels.index(label) for label in labels])
    codes = tuple(distributions[label] for label in labels)
    # The meanlogs are the first mixing parameters, because they enter the utilities nonlinearly.
    log_rows = [row for row, code in enumerate(codes) if code == "ln"]
    entries, parameters = [(row, 0) for row in log_rows], []
    first_correlated = len(labels) - len(set(correlated))
    for row, label in enumerate(labels):
        block = "chol" if label in correlated else "sd"
        for column in range(min(row, first_correlated), row + 1):
            name = f"chol.{labels[column]}:{label}" if block == "chol" else f"sd.{label}"
            parameters.append(Parameter(name, spec.parameters[indices[row]].column, block=block))
            entries.append((row, column + 1))
    rows, variate_indices = np.array(entries).T
    new_indices = len(spec.parameters) + np.arange(len(parameters))
    random = RandomCoefficientMap(
        mixing=Mixing(codes, rows, variate_indices),
        distributions=distributions,
        labels=labels,
        location_indices=indices,
        parameter_indices=np.append(indices[log_rows], new_indices),
    )
    return random, parameters


def _compute_column_scales(utilities: LinearUtilities, random: RandomCoefficientMap) -> Array:
    """Return each column's standard deviation within sets; 1 for a log-normal coefficient."""
    directions = utilities.parametrization.coefficient_transform.T[random.location_indices]
    variances = np.array([utilities.block.multiply_columns(x).var(axis=0) for x in directions])
    # One outlying value would otherwise set the scale of its whole column.
    mean_variances: Array = replace_outliers(variances, ratio=OUTLIER_RATIO**2).mean(axis=1)
    return np.where(random.mixing.is_log_normal, 1, np.sqrt(mean_variances))


def _generate_r_draws(seed: int, shape: tuple[int, int, int]) -> Array:
    unit_count, dimension_count, draw_count = shape
    values = generate_r_normal_probabilities(seed, prod(shape))
    return values.reshape(dimension_count, unit_count, draw_count).transpose(1, 0, 2)
