"""The names that broom and Stata give to a model's results."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from catreg.core.parameters import Parameter, make_unique

LINK_TITLES = {"logit": "logistic", "cloglog": "complementary log-log", "loglog": "log-log"}


@dataclass(frozen=True, kw_only=True)
class Conventions:
    """The names and shapes that broom and Stata give to a model's results."""

    title: str
    """The heading of Stata's table."""
    ratio: str = "exp(b)"
    """Stata's heading for exponentiated coefficients."""
    reference: str | None = None
    """The base outcome, where the parameters' equations are other outcomes compared with it."""
    equation_column: str = ""
    """``tidy``'s column for the equation, where that is not left in the name of the term."""
    coef_types: Mapping[str, str] = field(default_factory=dict)
    """``tidy``'s ``coef.type`` for each block; a block that is not listed keeps its name."""
    glance: tuple[str, ...] = ("edf", "logLik", "AIC", "BIC", "deviance", "df.residual", "nobs")
    fitted: str = "class"
    """The default ``type_predict`` of ``augment``."""
    means_name: str = "values"
    """What ``ggpredict`` calls the means of a numeric response."""
    has_p_values: bool = True
    """Whether ``tidy`` shows them by default."""

    def list_term_names(self, parameters: Sequence[Parameter]) -> list[str]:
        """Unique within an equation that has its own column, and otherwise within the model."""
        if not self.equation_column:
            return [p.label for p in parameters]
        equations = dict.fromkeys(p.equation for p in parameters)
        columns = {
            name: iter(make_unique([p.column for p in parameters if p.equation == name]))
            for name in equations
        }
        return [next(columns[p.equation]) for p in parameters]

    @classmethod
    def from_link(cls, link: str, kind: str = "", **fields: Any) -> Conventions:
        """Derive a title such as "Ordered probit regression", where ``kind`` is "ordered"."""
        title = f"{kind} {LINK_TITLES.get(link, link)} regression".strip().capitalize()
        ratio = "Odds Ratio" if link == "logit" else "exp(b)"
        return cls(title=title, ratio=ratio, **fields)
