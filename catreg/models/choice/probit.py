"""`mlogit(probit=True)`: the multinomial probit."""

from dataclasses import dataclass, replace
from math import prod

import numpy as np
import pandas as pd

from catreg.arrays import Array
from catreg.core.parameters import Parameter
from catreg.data.arguments import DataArguments
from catreg.data.numeric.choice_block import SimulationBlock
from catreg.data.numeric.dataset import Dataset
from catreg.errors import emit_warning
from catreg.estimation.estimator import Parametrization
from catreg.families.multinomial_probit import MultinomialProbit
from catreg.models.choice.choice_sets import AlternativeName, match_alternative
from catreg.models.choice.extended import (
    ExtendedMlogit,
    extend_parametrization,
    require_varying_utilities,
)
from catreg.models.choice.simulation import (
    R_DRAW_COUNT,
    FactorEntries,
    SimulationEstimator,
    factorize_units,
)
from catreg.models.choice.spec import ChoiceSpec, ChoiceTrainingData
from catreg.objectives.draws import generate_r_uniforms
from catreg.objectives.probit import ProbitObjective
from catreg.optimize.solution import PointEstimate
from catreg.summaries.mlogit import ProbitMlogitLayout

DEFAULT_DRAW_COUNT = 200
"""The GHK simulator is smooth, and needs fewer draws than the mixed logit's average."""
PROBIT_TO_LOGIT_SCALE = np.sqrt(3) / np.pi
"""The standard deviation of the probit's first difference of errors, over that of the logit's."""
MIN_EIGENVALUE_RATIO = 1e-4
"""Below this, the covariance of the errors counts as singular."""


@dataclass(frozen=True, eq=False, kw_only=True)
class ProbitMlogitSpec(ChoiceSpec):
    family: MultinomialProbit


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ProbitMlogit(ExtendedMlogit[ProbitMlogitSpec]):
    @property
    def layout(self) -> ProbitMlogitLayout:
        return ProbitMlogitLayout(self, self.spec, self.spec.family.free_entries)

    @property
    def omega(self) -> dict[str, pd.DataFrame]:
        """By alternative, the covariance of the other alternatives' errors minus its error."""
        return {name: self._compute_error_covariance(name) for name in self.outcomes}

    def _compute_error_covariance(self, reference: AlternativeName | None) -> pd.DataFrame:
        """Only differences are identified, so the error of `reference` is subtracted."""
        names, index = list(self.outcomes), 0
        if reference is not None:
            index = names.index(match_alternative(reference, "reflevel", names))
        parameters = self.estimates[self.spec.find_parameters("chol"), None]
        matrix = self.spec.family.compute_difference_covariance(parameters, index)[:, :, 0]
        del names[index]
        return pd.DataFrame(matrix, names, names)

    def _fit_null_model(self) -> PointEstimate:
        null = super()._fit_null_model()
        scales = np.where(self.spec.intercept_mask, PROBIT_TO_LOGIT_SCALE, 1)
        return replace(null, coefficients=null.coefficients * scales)


@dataclass(frozen=True, eq=False, kw_only=True)
class ProbitMlogitEstimator(SimulationEstimator[ProbitMlogitSpec, SimulationBlock, ProbitMlogit]):
    result_type = ProbitMlogit

    def build_model_spec(
        self, arguments: DataArguments
    ) -> tuple[ProbitMlogitSpec, ChoiceTrainingData]:
        spec, data = self.build_logit_spec(arguments)
        require_varying_utilities(spec, data.utilities, "probit")
        family, names = MultinomialProbit(len(spec.outcomes)), spec.outcomes[1:]
        labels = [f"{names[k]}.{names[j]}" for j, k in zip(*family.free_entries, strict=True)]
        parameters = [Parameter(label, label, block="chol") for label in labels]
        return spec.extend_model(ProbitMlogitSpec, family, parameters), data

    def build_dataset(
        self, spec: ProbitMlogitSpec, data: ChoiceTrainingData
    ) -> tuple[Dataset[SimulationBlock], Parametrization]:
        unit_indices, _ = factorize_units(data.cases.index[data.weights > 0])
        block = data.utilities.block.convert_to(SimulationBlock, unit_indices=unit_indices)
        coefficients = PROBIT_TO_LOGIT_SCALE * data.utilities.compute_logit_start()
        start = np.append(coefficients, spec.family.iid_parameters)
        return Dataset((block,)), extend_parametrization(data.utilities, start)

    def build_objective(
        self, spec: ProbitMlogitSpec, dataset: Dataset[SimulationBlock]
    ) -> ProbitObjective:
        draws = self.build_draws(
            len(dataset.weights),
            len(spec.outcomes) - 2,
            # halton=False requests R's simulator, which includes its number of draws.
            default_count=R_DRAW_COUNT if self.halton is False else DEFAULT_DRAW_COUNT,
            values_per_draw=len(spec.outcomes),
            # R's probit has only pseudo-random draws.
            uses_halton=not self.uses_r_optimizer,
            generate_r_draws=_generate_r_draws,
        )
        return ProbitObjective(dataset, draws, spec.family)

    def build_null_values(self, spec: ProbitMlogitSpec) -> Array:
        return np.append(np.zeros(len(spec.design.parameters)), spec.family.iid_parameters)

    def find_factor_entries(self, spec: ProbitMlogitSpec) -> FactorEntries:
        indices = np.array(spec.find_parameters("chol"), np.intp)
        return FactorEntries(indices, *spec.family.free_entries)

    def diagnose_fit(self, fit: ProbitMlogit) -> None:
        eigenvalues = np.linalg.eigvalsh(fit.vcov(what="errors"))
        if eigenvalues[0] < MIN_EIGENVALUE_RATIO * eigenvalues[-1]:
            emit_warning(
                "The covariance of the probit's errors is singular or nearly so. The simulated "
                "likelihood is not smooth there, so the standard errors are unreliable. The data "
                "identifies the errors weakly: add variables that differ between the alternatives, "
                "or use nests or rpar."
            )
        super().diagnose_fit(fit)


def _generate_r_draws(seed: int, shape: tuple[int, int, int]) -> Array:
    return generate_r_uniforms(seed, prod(shape)).reshape(shape)
