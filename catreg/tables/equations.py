"""``extract_eq``: a model's equations in LaTeX."""

from typing import Protocol, runtime_checkable

from catreg.arguments import require_flag
from catreg.core.model import FittedModel
from catreg.core.requirements import require_fit
from catreg.errors import CatregError
from catreg.tables.fit_sets import FitSet
from catreg.tables.markup import LatexMath
from catreg.tables.notation import Equation, Notation


@runtime_checkable
class SupportsEquations(Protocol):
    """A layout that can write its model in LaTeX."""

    def build_equations(self, notation: Notation) -> list[Equation]: ...


def extract_eq(
    model: FittedModel | FitSet,
    *,
    use_coefs: bool = False,
    coef_digits: int = 2,
    wrap: bool = False,
    terms_per_line: int = 4,
) -> LatexMath:
    r"""Write a model's equations in LaTeX, like R's ``equatiomatic::extract_eq``.

    Parameters
    ----------
    model
        A fit, or the result of ``one_vs_rest``. Aliased columns are omitted.
    use_coefs
        Whether to write estimates instead of symbols. They have the signs of ``coef``, so an
        ordinal model's x'b is in parentheses and is subtracted.
    coef_digits
        The number of decimals of the estimates.
    wrap
        Whether to break long equations into several lines.
    terms_per_line
        The number of terms on each line if ``wrap`` is true.

    Returns
    -------
    str
        LaTeX for the package ``amsmath``, which a notebook renders.

    Examples
    --------
    >>> extract_eq(glm("Sex ~ Age", binomial, data("Arthritis")), wrap=True, terms_per_line=1)
    $$
    \begin{aligned}
    \operatorname{logit}\left[ P(\mathrm{Sex} = \mathrm{Male}) \right] &= \alpha \\
    &\quad + \beta_{1}(\mathrm{Age})
    \end{aligned}
    $$
    """
    require_flag("use_coefs", use_coefs)
    require_flag("wrap", wrap)
    for name, value, minimum in (
        ("coef_digits", coef_digits, 0),
        ("terms_per_line", terms_per_line, 1),
    ):
        if not isinstance(value, int) or value < minimum:
            raise CatregError(f"{name}={value!r} must be an integer of at minimum {minimum}.")
    lines = []
    for name, fit in (model.fits if isinstance(model, FitSet) else {"": model}).items():
        notation = Notation(
            require_fit(fit, "extract_eq"), coef_digits if use_coefs else None, name
        )
        if not isinstance(layout := fit.layout, SupportsEquations):
            raise CatregError(
                f"extract_eq() has no equations for {layout.description}. Use tidy()."
            )
        for equation in layout.build_equations(notation):
            lines += _format_equation(equation, terms_per_line if wrap else None)
    return LatexMath(
        "\n".join(["$$", r"\begin{aligned}", " \\\\\n".join(lines), r"\end{aligned}", "$$"])
    )


def _format_equation(equation: Equation, terms_per_line: int | None) -> list[str]:
    terms = equation.right.split("\n")
    term_count = terms_per_line or len(terms)
    first, *others = (" ".join(terms[i : i + term_count]) for i in range(0, len(terms), term_count))
    return [f"{equation.left} &{equation.relation} {first}", *(rf"&\quad {x}" for x in others)]
