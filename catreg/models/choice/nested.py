"""`mlogit(nests=)`: McFadden's nested logit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from catreg.arrays import Array
from catreg.core.parameters import Parameter
from catreg.data.arguments import DataArguments
from catreg.data.numeric.choice_block import ChoiceBlock
from catreg.data.numeric.dataset import Dataset
from catreg.errors import CatregError, emit_warning, format_list
from catreg.estimation.estimator import Parametrization
from catreg.families.nested_logit import NestedChoiceLogit
from catreg.models.choice.choice_sets import AlternativeName, match_alternative
from catreg.models.choice.extended import (
    ExtendedEstimator,
    ExtendedMlogit,
    extend_parametrization,
    require_varying_utilities,
)
from catreg.models.choice.nested_r_gradient import compute_common_columns, run_with_r_gradient
from catreg.models.choice.result import GUMBEL_VARIANCE
from catreg.models.choice.spec import ChoiceSpec, ChoiceTrainingData
from catreg.optimize.problem import ROptimizer
from catreg.summaries.mlogit import NestedMlogitLayout

type Nests = Mapping[str, AlternativeName | Sequence[AlternativeName]]


@dataclass(frozen=True, eq=False, kw_only=True)
class NestedMlogitSpec(ChoiceSpec):
    family: NestedChoiceLogit
    nests: Mapping[str, Sequence[str]]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class NestedMlogit(ExtendedMlogit[NestedMlogitSpec]):
    @property
    def layout(self) -> NestedMlogitLayout:
        spec = self.spec
        return NestedMlogitLayout(self, spec, spec.nests, spec.family.elasticity_map)

    @property
    def nests(self) -> dict[str, list[str]]:
        return {name: list(members) for name, members in self.spec.nests.items()}

    def _compute_error_covariance(self, reference: AlternativeName | None) -> pd.DataFrame:
        """Two errors in a nest of elasticity λ have the correlation 1 - λ²."""
        family, names = self.spec.family, list(self.outcomes)
        parameters = self.estimates[self.spec.find_parameters("iv"), None]
        elasticities = family.compute_elasticities(parameters)[family.nest_indices]
        within = np.where((elasticities > 0) & (elasticities <= 1), 1 - elasticities**2, np.nan)
        correlations = np.where(family.membership.T @ family.membership, within, 0)
        np.fill_diagonal(correlations, 1)
        return pd.DataFrame(GUMBEL_VARIANCE * correlations, names, names)


@dataclass(frozen=True, eq=False, kw_only=True)
class NestedMlogitEstimator(ExtendedEstimator[NestedMlogitSpec, ChoiceBlock, NestedMlogit]):
    nests: Nests
    has_common_elasticity: bool

    result_type = NestedMlogit

    def build_model_spec(
        self, arguments: DataArguments
    ) -> tuple[NestedMlogitSpec, ChoiceTrainingData]:
        spec, data = self.build_logit_spec(arguments)
        require_varying_utilities(spec, data.utilities, "nests")
        nests = _parse_nests(self.nests, spec)
        indices = {x: k for k, members in enumerate(nests.values()) for x in members}
        identity = np.eye(len(nests))
        family = NestedChoiceLogit(np.array([indices[x] for x in spec.outcomes]), identity)
        offered_counts = family.membership @ data.sets.offered[:, data.weights > 0]
        has_choice = offered_counts.max(axis=1) > 1
        if len(nests) < 2 or not has_choice.any():
            raise CatregError(
                "A nested logit needs two or more nests, one of them with a choice of "
                f"alternatives, but nests={nests}. Regroup them, or omit nests for the plain logit."
            )
        if self.has_common_elasticity:
            labels, elasticity_map = ["iv"], np.ones((len(nests), 1))
        else:
            labels = [f"iv:{name}" for k, name in enumerate(nests) if has_choice[k]]
            elasticity_map = identity[:, has_choice]
        family = replace(family, elasticity_map=elasticity_map)
        parameters = [Parameter(label, label, block="iv") for label in labels]
        return spec.extend_model(NestedMlogitSpec, family, parameters, nests=nests), data

    def build_dataset(
        self, spec: NestedMlogitSpec, data: ChoiceTrainingData
    ) -> tuple[Dataset[ChoiceBlock], Parametrization]:
        utilities, elasticities = data.utilities, np.ones(len(spec.find_parameters("iv")))
        start = np.append(utilities.compute_logit_start(), elasticities)
        return Dataset((utilities.block,)), extend_parametrization(utilities, start)

    def build_r_optimizer(
        self, spec: NestedMlogitSpec, data: ChoiceTrainingData, trace: bool
    ) -> ROptimizer:
        optimizer = super().build_r_optimizer(spec, data, trace)
        return partial(run_with_r_gradient, optimizer, compute_common_columns(spec, data))

    def build_null_values(self, spec: NestedMlogitSpec) -> Array:
        return np.array([parameter.block == "iv" for parameter in spec.parameters], float)

    def diagnose_fit(self, fit: NestedMlogit) -> None:
        spec, estimates = fit.spec, fit.estimate.coefficients
        is_fixed = ~spec.family.elasticity_map.any(axis=1)
        if fixed := [name for k, name in enumerate(spec.nests) if is_fixed[k]]:
            emit_warning(
                f"The nest {format_list(fixed)} never offers more than one alternative, so its "
                "elasticity has no effect. It is fixed at 1 and has no coefficient."
            )
        invalid = [i for i in spec.find_parameters("iv") if estimates[i] <= 0 or estimates[i] > 1]
        if invalid and fit.converged:
            values = " and ".join(f"{spec.labels[i]} is {estimates[i]:.4g}" for i in invalid)
            emit_warning(
                f"{values}, but utility maximization needs an elasticity above 0 and at most 1. "
                "If the difference exceeds the sampling error, try other nests."
            )
        super().diagnose_fit(fit)


def _parse_nests(nests: object, spec: ChoiceSpec) -> dict[str, list[str]]:
    """Require each fitted alternative in exactly one nest, and drop those that are not fitted."""
    if not isinstance(nests, Mapping):
        raise CatregError(
            "nests must be a dict from each nest's name to its alternatives, such as "
            '{"public": ["train", "bus"], "private": ["car", "bike"]}.'
        )
    parsed = {
        str(name): [
            x
            for member in (members if pd.api.types.is_list_like(members) else [members])
            if (x := match_alternative(member, "nests", spec.data_alternatives)) in spec.outcomes
        ]
        for name, members in nests.items()
    }
    assigned = [x for members in parsed.values() for x in members]
    if repeated := [x for x in spec.outcomes if assigned.count(x) > 1]:
        raise CatregError(
            f"nests lists {format_list(repeated)} more than once, but overlapping nests are not "
            "available. Put each alternative in one nest, or use probit=True."
        )
    if missing := [x for x in spec.outcomes if x not in assigned]:
        raise CatregError(
            f"nests omits {format_list(missing)}. Put each alternative in a nest; a nest may "
            "have a single alternative."
        )
    return {name: members for name, members in parsed.items() if members}
