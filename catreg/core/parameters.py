"""The label, term, equation and role of each parameter of a model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from catreg.arrays import Mask
from catreg.data.design import Design
from catreg.formula.terms import INTERCEPT, Term


class Parameter(NamedTuple):
    label: str
    """Unique in the model; the label in ``vcov``."""
    column: str
    """The design's column, such as ``genderMale``."""
    term: Term = ()
    """Empty for intercepts, thresholds and other parameters that no formula term stands for."""
    equation: str = ""
    """The outcome, dichotomy, alternative or threshold; empty if it serves them all."""
    block: str = "location"
    """Its role: "location", "threshold", "nominal", "scale", or one of a model's own."""
    part: str = ""
    """The argument whose formula holds its term, where that is not ``formula``."""

    @property
    def printed_label(self) -> str:
        """R prints scale coefficients under their own heading, without the prefix."""
        return self.column if self.block == "scale" else self.label


@dataclass(frozen=True, eq=False)
class ModelTerm:
    """A term of one of the model's formulas, with its parameters in every equation."""

    variables: Term
    part: str
    members: Mask

    @property
    def label(self) -> str:
        name = ":".join(self.variables) or INTERCEPT
        return f"{self.part}: {name}" if self.part else name

    def contains_term(self, other: ModelTerm) -> bool:
        """Whether ``other`` is marginal to this term."""
        return self.part == other.part and set(other.variables) < set(self.variables)


def list_design_parameters(
    design: Design,
    label: str = "{column}",
    equation: str = "",
    block: str = "location",
    part: str = "",
) -> list[Parameter]:
    """Return one parameter per column; `label` is a format of `column` and `equation`."""
    return [
        Parameter(
            label.format(column=column, equation=equation), column, term, equation, block, part
        )
        for column, term in zip(design.columns, design.column_terms, strict=True)
    ]


def group_terms(parameters: Sequence[Parameter]) -> list[ModelTerm]:
    """Return the main formula's terms first, and otherwise keep the parameters' order."""
    members: dict[tuple[Term, str], Mask] = {}
    for index, parameter in enumerate(parameters):
        if parameter.term:
            key = parameter.term, parameter.part
            members.setdefault(key, np.zeros(len(parameters), bool))[index] = True
    terms = [ModelTerm(*key, mask) for key, mask in members.items()]
    return sorted(terms, key=lambda term: bool(term.part))


def deduplicate_labels(parameters: Sequence[Parameter]) -> tuple[Parameter, ...]:
    """A column ``a1`` and level 1 of ``a`` would share a label."""
    pairs = zip(parameters, make_unique([p.label for p in parameters]), strict=True)
    return tuple(p if p.label == label else p._replace(label=label) for p, label in pairs)


def make_unique(names: Sequence[str]) -> list[str]:
    """Append ``.1``, ``.2`` and so on to duplicates, like R's ``make.unique``."""
    unique: dict[str, None] = {}
    for name in names:
        label, suffix = name, 0
        while label in unique:
            suffix += 1
            label = f"{name}.{suffix}"
        unique[label] = None
    return list(unique)
