"""`one_vs_rest`: a binomial fit of each outcome of a nominal response against all the others."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self, TypedDict, Unpack, cast

import numpy as np
import pandas as pd

from catreg import tables
from catreg.arrays import Context, Contrasts, StartValues, TableLike, VectorArgument
from catreg.core.call import get_active_call, record_call
from catreg.data.arguments import make_data_arguments
from catreg.estimation.responses import parse_model_formula, read_categorical_response
from catreg.formatting.layout import format_number_matrix
from catreg.formatting.numbers import resolve_summary_digits
from catreg.formatting.reports import Sections
from catreg.formula.deparse import make_constant
from catreg.formula.formulas import Formula
from catreg.formula.syntax import Chain, Expression, Parenthesized, Prefix, make_chain
from catreg.formula.values import Factor, Value
from catreg.models.binary.families import FamilyArgument, binomial
from catreg.models.binary.glm import glm
from catreg.models.binary.result import Glm
from catreg.summaries.summary import StataOptions, SummaryStyle
from catreg.tables.fit_sets import FitSet


class GlmOptions(TypedDict, total=False):
    """The arguments of `glm` that do not affect which outcomes occur."""

    start: StartValues | None
    control: Mapping[str, float] | None
    model: bool
    method: str
    x: bool
    y: bool
    singular_ok: bool
    epsilon: float | None
    maxit: int | None
    trace: bool
    firth: bool
    optimizer: str | None


@record_call
def one_vs_rest(
    formula: str | Formula,
    data: TableLike | None = None,
    family: FamilyArgument = binomial,
    *,
    weights: VectorArgument | None = None,
    subset: VectorArgument | None = None,
    offset: VectorArgument | None = None,
    na_action: str | None = None,
    contrasts: Contrasts | None = None,
    context: Context | None = None,
    **options: Unpack[GlmOptions],
) -> OneVsRest:
    """Fit each outcome against all the others, like R's ``glm(y == level ~ x)`` in a loop.

    The fits are separate, so their probabilities need not sum to one, and their coefficients are
    not those of ``multinom``.

    Parameters
    ----------
    formula
        R's formula. The response is a factor, strings or integers.
    data, family, weights, subset, offset, na_action, contrasts, context
        As in ``glm``.
    **options
        Other arguments of ``glm``, such as ``firth``.

    Returns
    -------
    OneVsRest
        The fits, indexed by outcome.

    Examples
    --------
    >>> fits = one_vs_rest("partic ~ hincome", data("Womenlf"))
    >>> coef(fits).round(3)
              (Intercept)  hincome
    fulltime        0.072   -0.085
    not.work       -0.233    0.041
    parttime       -2.053    0.026
    >>> print(fits["fulltime"].formula)
    partic == "fulltime" ~ hincome
    """
    parsed = parse_model_formula(formula)
    arguments = make_data_arguments(
        data,
        weights=weights,
        subset=subset,
        offset=offset,
        na_action=na_action,
        contrasts=contrasts,
        context=context,
    )
    label, response = parsed.response_label, parsed.response
    assert response is not None
    frame = arguments.build_frame(response, [parsed.expand_terms(arguments.columns)])
    operand = Parenthesized(response) if isinstance(response, Chain | Prefix) else response
    # The call record carries `options` to glm, and each argument's R text to its printout.
    glm_call = replace(get_active_call(), function=glm)
    fits = {}
    for level in read_categorical_response(frame, label).levels:
        is_level = make_chain("==", [operand, _make_level_constant(level, frame[label])])
        changes = {"formula": Formula(is_level, parsed.parts), "family": family}
        fits[level] = glm_call.replace_arguments(changes).run_fitter()
    return OneVsRest(fits, parsed.expand_dot(arguments.columns))


@dataclass(frozen=True, eq=False, repr=False)
class OneVsRest(FitSet):
    fits: Mapping[str, Glm]
    formula: Formula

    extract_eq = tables.extract_eq
    glance = tables.glance
    tidy = tables.tidy

    def __getitem__(self, outcome: str | list[str]) -> Glm:
        return cast(Glm, super().__getitem__(outcome))

    def coef(self) -> pd.DataFrame:
        return pd.DataFrame({outcome: fit.coef() for outcome, fit in self.fits.items()}).T

    def drop_training_data(self) -> Self:
        """Return fits without rows, which still print their summaries and predict on `newdata`."""
        fits = {outcome: fit.drop_training_data() for outcome, fit in self.fits.items()}
        return replace(self, fits=fits)

    def fitted(self) -> pd.DataFrame:
        return self.predict(type="response")

    def predict(self, newdata: TableLike | None = None, type: str = "link") -> pd.DataFrame:
        columns = {outcome: fit.predict(newdata, type) for outcome, fit in self.fits.items()}
        return pd.concat(cast(dict[str, pd.DataFrame], columns), axis=1)

    def summary(
        self,
        digits: int | None = None,
        *,
        dispersion: float | None = None,
        style: SummaryStyle = "R",
        **options: Unpack[StataOptions],
    ) -> Sections:
        summaries = {
            outcome: fit.summary(digits, dispersion=dispersion, style=style, **options)
            for outcome, fit in self.fits.items()
        }
        return Sections(summaries, [self._title, ""])

    def to_frame(self) -> pd.DataFrame:
        return pd.concat({outcome: fit.to_frame() for outcome, fit in self.fits.items()})

    def format_lines(self, digits: int | None = None) -> list[str]:
        digits, first = resolve_summary_digits(3, digits), next(iter(self.fits.values()))
        lines = [self._title, f"Family: {first.layout.description}"]
        matrices = {
            "Coefficients:": [fit.estimates for fit in self.fits.values()],
            "Std. Errors:": [fit.standard_errors for fit in self.fits.values()],
        }
        for title, rows in matrices.items():
            table = format_number_matrix(list(self), first.spec.labels, np.array(rows), digits)
            lines += ["", title, *table]
        return lines + first.layout.format_omission_note()

    @property
    def _title(self) -> str:
        return f"Each outcome against the rest: {self.formula}"


def _make_level_constant(level: str, response: Value) -> Expression:
    if not isinstance(response, Factor):
        return make_constant(float(level))
    return make_constant(level == "TRUE" if response.kind == "logical" else level)
