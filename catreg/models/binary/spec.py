"""The parts of a `glm` fit that hold no rows: its specification and its statistics."""

from dataclasses import dataclass

from catreg.arrays import Array
from catreg.core.capabilities import ColumnRole, Extension
from catreg.core.case_data import CaseData
from catreg.core.estimate import FitStatistics
from catreg.core.predictor import Predictor, build_equation_terms
from catreg.core.spec import ModelSpec
from catreg.estimation.extension import extend_single_equation
from catreg.families.binomial import Binomial
from catreg.families.exponential import ExponentialDispersion
from catreg.families.links import Link
from catreg.families.variances import VarianceFunction
from catreg.models.binary.families import GlmFamily
from catreg.objectives.base import Objective
from catreg.optimize.solution import PointEstimate


@dataclass(frozen=True, eq=False, kw_only=True)
class GlmSpec(ModelSpec):
    family: Binomial | ExponentialDispersion
    r_family: GlmFamily
    has_implicit_levels: bool

    def build_predictor(self, data: CaseData) -> Predictor:
        design = self.designs[0]
        X, offset = design.build_matrix(data.frame), design.compute_vector_offset(data.frame)
        family = self.family
        scales = None if isinstance(family, Binomial) else family.mean_link.compute_predictor_scales
        terms, offsets = build_equation_terms(X, 1, offset)
        return Predictor(
            data.cases, terms, offsets, family.compute_mean, compute_predictor_scales=scales
        )

    @property
    def reported_outcomes(self) -> tuple[str, ...]:
        return self.outcomes[-1:]

    @property
    def latent_link(self) -> Link | None:
        # Success is eta + error > 0, so the link is the distribution of the negated error.
        return self.family.link.mirror if isinstance(self.family, Binomial) else None

    @property
    def extendable_roles(self) -> tuple[ColumnRole, ...]:
        return ("location",)

    def extend_objective(
        self, objective: Objective, theta: Array, role: ColumnRole, columns: Array
    ) -> Extension:
        return extend_single_equation(objective, theta, columns)


@dataclass(frozen=True, eq=False, kw_only=True)
class GlmStatistics(FitStatistics):
    unscaled_covariance_factor: Array
    """For a dispersion of 1; division by an estimated dispersion fails if that is 0 or NaN."""


@dataclass(frozen=True, eq=False, kw_only=True)
class DispersionStatistics(GlmStatistics):
    """Of a likelihood with a dispersion parameter, which is nonlinear in the deviance."""

    variance_function: VarianceFunction
    weight_sum: float

    @property
    def estimates_dispersion(self) -> bool:
        return True

    @property
    def loglik(self) -> float:
        return self._convert_deviance(self.deviance)

    def compute_loglik(self, submodel: PointEstimate) -> float:
        return self._convert_deviance(self.compute_deviance(submodel))

    def _convert_deviance(self, deviance: float) -> float:
        return self.loglik_constant + self.variance_function.compute_profile_loglik(
            deviance, int(self.nobs), self.weight_sum
        )
