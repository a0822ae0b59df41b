"""R's families other than the binomial, and the `family` argument of `glm`."""

from dataclasses import replace

from catreg.errors import CatregError, format_list
from catreg.families.variances import (
    VARIANCE_FUNCTIONS,
    ConstantVariance,
    GammaVariance,
    InverseGaussianVariance,
    PoissonVariance,
)
from catreg.formula.deparse import make_constant
from catreg.formula.syntax import Apply, Name
from catreg.models.binary.families import (
    BINOMIAL_LINKS,
    FamilyArgument,
    GlmFamily,
    binomial,
    make_family,
    quasibinomial,
)
from catreg.models.binary.link_functions import LinkArgument

COUNT_LINKS = ("log", "identity", "sqrt")
GAUSSIAN_LINKS = ("identity", "log", "inverse", "sqrt")
GAMMA_LINKS = ("inverse", "identity", "log", "sqrt")
INVERSE_GAUSSIAN_LINKS = ("1/mu^2", "inverse", "identity", "log")
QUASI_LINKS = tuple(dict.fromkeys((*GAUSSIAN_LINKS, *BINOMIAL_LINKS, "1/mu^2")))


def poisson(link: LinkArgument | None = None) -> GlmFamily:
    """Return the Poisson family, for counts, like R's ``poisson``.

    Parameters
    ----------
    link
        "log" (the default), "identity" or "sqrt", quoted or not.

    Returns
    -------
    GlmFamily
        For ``glm``, with R's fields ``family``, ``link``, ``linkfun`` and ``linkinv``.

    Examples
    --------
    >>> poisson()
    Family: poisson
    Link function: log
    """
    return make_family("poisson", link, COUNT_LINKS, PoissonVariance())


def quasipoisson(link: LinkArgument | None = None) -> GlmFamily:
    """Return the Poisson family with an estimated dispersion, like R's ``quasipoisson``.

    Parameters
    ----------
    link
        "log" (the default), "identity" or "sqrt", quoted or not.

    Returns
    -------
    GlmFamily
        For ``glm``, with R's fields ``family``, ``link``, ``linkfun`` and ``linkinv``.

    Examples
    --------
    >>> quasipoisson()
    Family: quasipoisson
    Link function: log
    """
    return make_family("quasipoisson", link, COUNT_LINKS, PoissonVariance(), "quasi")


def gaussian(link: LinkArgument | None = None) -> GlmFamily:
    """Return the normal family, the default of ``glm``, like R's ``gaussian``.

    Parameters
    ----------
    link
        "identity" (the default), "log", "inverse" or "sqrt", quoted or not.

    Returns
    -------
    GlmFamily
        For ``glm``, with R's fields ``family``, ``link``, ``linkfun`` and ``linkinv``.

    Examples
    --------
    >>> gaussian()
    Family: gaussian
    Link function: identity
    """
    return make_family("gaussian", link, GAUSSIAN_LINKS, ConstantVariance(), "estimated")


def Gamma(link: LinkArgument | None = None) -> GlmFamily:
    """Return the gamma family, for a positive response, like R's ``Gamma``.

    Parameters
    ----------
    link
        "inverse" (the default), "identity", "log" or "sqrt", quoted or not.

    Returns
    -------
    GlmFamily
        For ``glm``, with R's fields ``family``, ``link``, ``linkfun`` and ``linkinv``.

    Examples
    --------
    >>> Gamma()
    Family: Gamma
    Link function: inverse
    """
    return make_family("Gamma", link, GAMMA_LINKS, GammaVariance(), "estimated")


def inverse_gaussian(link: LinkArgument | None = None) -> GlmFamily:
    """Return the inverse Gaussian family, like R's ``inverse.gaussian``.

    Parameters
    ----------
    link
        "1/mu^2" (the default), "inverse", "identity" or "log", quoted or not.

    Returns
    -------
    GlmFamily
        For ``glm``, with R's fields ``family``, ``link``, ``linkfun`` and ``linkinv``.

    Examples
    --------
    >>> inverse_gaussian()
    Family: inverse.gaussian
    Link function: 1/mu^2
    """
    return make_family(
        "inverse.gaussian", link, INVERSE_GAUSSIAN_LINKS, InverseGaussianVariance(), "estimated"
    )


def quasi(link: LinkArgument | None = None, variance: str | None = None) -> GlmFamily:
    """Return the quasi-likelihood of a link and a variance function, like R's ``quasi``.

    Parameters
    ----------
    link
        "identity" (the default), or any link of the other families, quoted or not.
    variance
        "constant" (the default), "mu(1-mu)", "mu", "mu^2" or "mu^3".

    Returns
    -------
    GlmFamily
        Under it, ``glm`` estimates the dispersion from the Pearson residuals.

    Examples
    --------
    >>> quasi(link="log", variance="mu^2")
    Family: quasi
    Link function: log
    """
    name = "constant" if variance is None else str(variance).replace(" ", "")
    if name not in VARIANCE_FUNCTIONS:
        raise CatregError(
            f"variance={variance!r} is not available. Choose from "
            f"{format_list(VARIANCE_FUNCTIONS)}."
        )
    family = make_family("quasi", link, QUASI_LINKS, VARIANCE_FUNCTIONS[name], "quasi")
    if variance is None:
        return family
    arguments = (*family.r_expression.arguments, ("variance", make_constant(name)))
    return replace(family, r_expression=Apply(Name("quasi"), arguments))


FAMILY_FUNCTIONS = {
    function.__name__: function
    for function in (
        binomial,
        quasibinomial,
        poisson,
        quasipoisson,
        gaussian,
        Gamma,
        inverse_gaussian,
        quasi,
    )
}


def parse_family(family: FamilyArgument | None) -> GlmFamily:
    if isinstance(family, GlmFamily):
        return family
    if family is None:
        return gaussian()
    for name, function in FAMILY_FUNCTIONS.items():
        if family is function or (isinstance(family, str) and family.replace(".", "_") == name):
            return function()
    text = repr(family) if isinstance(family, str) else f"<{type(family).__name__}>"
    raise CatregError(
        f"family={text} is not available. Pass one of {', '.join(FAMILY_FUNCTIONS)}, or a call "
        'such as binomial(link="probit").'
    )
