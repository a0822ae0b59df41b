"""The specification of a model: all that predictions need besides the coefficients."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from catreg.arrays import Mask, TableLike
from catreg.core.case_data import CaseData
from catreg.core.parameters import ModelTerm, Parameter, group_terms
from catreg.core.predictor import Predictor
from catreg.data.design import Design
from catreg.data.frame import ModelFrame
from catreg.data.frame_spec import FrameSpec
from catreg.families.base import Distribution
from catreg.formula.formulas import Formula
from catreg.formula.inputs.dataframes import copy_to_dataframe


@dataclass(frozen=True, eq=False, kw_only=True)
class ModelSpec(ABC):
    """Formulas, transform state, designs, family and parameter labels. It holds no rows."""

    formula: Formula
    """With `.` expanded."""
    frame_spec: FrameSpec
    designs: tuple[Design, ...]
    """The first is that of the main formula, or of its first part."""
    family: Distribution
    parameters: tuple[Parameter, ...]
    """In the order of `vcov`."""
    outcomes: tuple[str, ...]

    @abstractmethod
    def build_predictor(self, data: CaseData) -> Predictor:
        """Return the mean of each case of `data` as a function of the coefficients."""

    def convert_newdata(self, newdata: TableLike) -> pd.DataFrame:
        """Return a copy of `newdata` in the layout of the training data."""
        return copy_to_dataframe(newdata, "newdata")

    def evaluate_newdata(self, newdata: TableLike, training_frame: ModelFrame | None) -> CaseData:
        """Evaluate the predictors. Only row-dependent terms read `training_frame`."""
        frame = self.frame_spec.evaluate_newdata(newdata, self.variable_labels, training_frame)
        return CaseData(frame=frame)

    def find_parameters(self, *blocks: str) -> list[int]:
        """Return the indices of the parameters in `blocks`."""
        return [i for i, parameter in enumerate(self.parameters) if parameter.block in blocks]

    @property
    def formulas(self) -> Mapping[str, Formula]:
        """By argument name: `formula`, and any others that the model takes."""
        return {"formula": self.formula}

    @cached_property
    def labels(self) -> list[str]:
        return [parameter.label for parameter in self.parameters]

    @cached_property
    def terms(self) -> list[ModelTerm]:
        return group_terms(self.parameters)

    @property
    def variable_labels(self) -> list[str]:
        """The variables that predictions evaluate."""
        return list(dict.fromkeys(label for design in self.designs for label in design.variables))

    @cached_property
    def predictor_names(self) -> list[str]:
        """The data columns that predictions read."""
        return self.frame_spec.list_input_columns(self.variable_labels)

    @property
    def intercept_mask(self) -> Mask:
        """The intercepts and thresholds."""
        blocks = "location", "threshold"
        return np.array([not p.term and p.block in blocks for p in self.parameters], bool)

    @property
    def reported_outcomes(self) -> tuple[str, ...]:
        """The outcomes that effects and plots show; a binary model shows only success."""
        return self.outcomes

    @property
    def has_constant(self) -> bool:
        """Whether the model without its terms is a meaningful null model."""
        return bool(self.intercept_mask.any())

    @property
    def is_binary(self) -> bool:
        """Whether each case is a failure or a success, and not a choice among alternatives."""
        return len(self.outcomes) == 2

    @property
    def is_ordinal(self) -> bool:
        return False

    @property
    def has_independent_cases(self) -> bool:
        """False where random effects link cases, so that scores sum only within groups."""
        return True

    @property
    def assumes_iia(self) -> bool:
        """Whether the odds of two outcomes are independent of the other outcomes."""
        return False
