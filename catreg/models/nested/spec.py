"""The specification of a model of nested dichotomies."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from catreg.arrays import Array
from catreg.core.case_data import CaseData, TrainingData
from catreg.core.predictor import Predictor, build_equation_terms
from catreg.core.spec import ModelSpec
from catreg.estimation.responses import encode_one_hot
from catreg.families.base import Distribution
from catreg.formula.values import Factor
from catreg.models.nested.dichotomies import Dichotomies


@dataclass(frozen=True, eq=False)
class DichotomyDistribution(Distribution):
    """One logit per dichotomy; an outcome's probability is the product along its branch."""

    dichotomies: Dichotomies
    outcomes: tuple[str, ...]

    def compute_mean(self, linear_predictors: Array) -> Array:
        return np.asarray(np.exp(self.compute_log_mean(linear_predictors)))

    def compute_log_mean(self, linear_predictors: Array) -> Array:
        log_p = scipy.special.log_expit(np.vstack([-linear_predictors, linear_predictors]))
        return np.asarray(self._branch_indicators @ log_p)

    @cached_property
    def _branch_indicators(self) -> Array:
        """(outcomes, 2 * dichotomies): membership in each first side, then in each second side."""
        splits = self.dichotomies.splits.values()
        sides = [split.sides[code] for code in (0, 1) for split in splits]
        return np.array([[outcome in side for side in sides] for outcome in self.outcomes], float)


@dataclass(frozen=True, eq=False, kw_only=True)
class DichotomySpec(ModelSpec):
    family: DichotomyDistribution

    def build_predictor(self, data: CaseData) -> Predictor:
        design = self.designs[0]
        X, offset = design.build_matrix(data.frame), design.compute_vector_offset(data.frame)
        terms = build_equation_terms(X, len(self.family.dichotomies), offset)
        return Predictor(data.cases, *terms, self.family.compute_mean)


@dataclass(frozen=True, eq=False, kw_only=True)
class DichotomyData(TrainingData):
    response: Factor

    @property
    def observed(self) -> Array:
        return encode_one_hot(self.response).T.astype(float)
