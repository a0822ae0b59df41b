"""The `family` and `control` arguments of `glm`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, overload

import pandas as pd
from numpy.typing import ArrayLike

from catreg.arguments import require_known_keys
from catreg.arrays import Array
from catreg.errors import CatregError
from catreg.families.binomial import Binomial
from catreg.families.exponential import ExponentialDispersion, RiskBinomial
from catreg.families.links import LINKS
from catreg.families.mean_links import MEAN_LINKS
from catreg.families.variances import BinomialVariance, VarianceFunction
from catreg.formatting.reports import Report
from catreg.formula.deparse import make_constant
from catreg.formula.syntax import Apply, Name
from catreg.models.binary.link_functions import (
    LinkArgument,
    NumericValues,
    apply_elementwise,
    resolve_link_name,
)

BINOMIAL_LINKS = ("logit", "probit", "cloglog", "cauchit", "log", "identity")
CONTROL_NAMES = ("epsilon", "maxit", "trace")

type FamilyArgument = GlmFamily | Callable[[], GlmFamily] | str
type DispersionType = Literal["fixed", "estimated", "quasi"]


@dataclass(frozen=True, repr=False)
class GlmFamily(Report):
    """R's family object, which `binomial`, `poisson` and the like return."""

    family: str
    link: str
    r_expression: Apply
    variance_function: VarianceFunction
    dispersion_type: DispersionType = "fixed"
    """1 if "fixed"; "estimated" is a likelihood parameter; "quasi" has no likelihood."""

    @property
    def is_quasi(self) -> bool:
        return self.dispersion_type == "quasi"

    @property
    def is_binomial(self) -> bool:
        """Whether the response consists of failures and successes."""
        return self.family in ("binomial", "quasibinomial")

    def build_distribution(self) -> Binomial | ExponentialDispersion:
        if self.is_binomial and self.link in LINKS:
            return Binomial(LINKS[self.link])
        family_type = RiskBinomial if self.is_binomial else ExponentialDispersion
        return family_type(self.variance_function, MEAN_LINKS[self.link])

    def linkfun(self, mu: ArrayLike) -> NumericValues:
        """Map the means `mu` to linear predictors."""
        return apply_elementwise(MEAN_LINKS[self.link].compute_predictor, mu)

    def mu_eta(self, eta: ArrayLike) -> NumericValues:
        """Return the derivative of the mean at the linear predictors `eta`."""
        return apply_elementwise(MEAN_LINKS[self.link].compute_slope, eta)

    def variance(self, mu: ArrayLike) -> NumericValues:
        """Return the variance function at the means `mu`."""
        return apply_elementwise(self.variance_function.compute_variance, mu)

    @overload
    def linkinv(self, eta: pd.Series) -> pd.Series: ...
    @overload
    def linkinv(self, eta: float) -> float: ...
    @overload
    def linkinv(self, eta: ArrayLike) -> Array: ...
    def linkinv(self, eta: ArrayLike | pd.Series) -> NumericValues:
        """Map the linear predictors `eta` to means."""
        return apply_elementwise(MEAN_LINKS[self.link].compute_mean, eta)

    def format_lines(self, digits: int | None = None) -> list[str]:
        return [f"Family: {self.family}", f"Link function: {self.link}"]

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame({"family": [self.family], "link": [self.link]})


def binomial(link: LinkArgument | None = None) -> GlmFamily:
    """Return the binomial family, like R's ``binomial``.

    Parameters
    ----------
    link
        "logit" (the default), "probit", "cloglog", "cauchit", "log" or "identity", quoted or not.

    Returns
    -------
    GlmFamily
        For ``glm``, with R's fields ``family``, ``link``, ``linkfun`` and ``linkinv``.

    Examples
    --------
    >>> binomial()
    Family: binomial
    Link function: logit
    """
    return make_family("binomial", link, BINOMIAL_LINKS, BinomialVariance())


def quasibinomial(link: LinkArgument | None = None) -> GlmFamily:
    """Return the binomial family with an estimated dispersion, like R's ``quasibinomial``.

    Parameters
    ----------
    link
        "logit" (the default), "probit", "cloglog", "cauchit", "log" or "identity", quoted or not.

    Returns
    -------
    GlmFamily
        For ``glm``, with R's fields ``family``, ``link``, ``linkfun`` and ``linkinv``.

    Examples
    --------
    >>> quasibinomial()
    Family: quasibinomial
    Link function: logit
    """
    return make_family("quasibinomial", link, BINOMIAL_LINKS, BinomialVariance(), "quasi")


def glm_control(
    epsilon: float | None = None, maxit: int | None = None, trace: bool | None = None
) -> dict[str, float]:
    """Return settings for the ``control`` argument of ``glm``, like R's ``glm.control``.

    Parameters
    ----------
    epsilon, maxit
        As in ``glm``.
    trace
        Accepted so that R calls run; it has no effect.

    Returns
    -------
    dict
        The settings that are not None.

    Examples
    --------
    >>> glm_control(maxit=50)["maxit"]
    50
    """
    return _drop_unset({"epsilon": epsilon, "maxit": maxit, "trace": trace})


def merge_control(
    control: Mapping[str, float] | None, epsilon: float | None, maxit: int | None
) -> dict[str, float]:
    """Return the settings in `control`, overridden by `epsilon` and `maxit`."""
    control = control or {}
    if not isinstance(control, Mapping):
        raise CatregError('control must be a dict, such as {"maxit": 200}.')
    require_known_keys("control", control, CONTROL_NAMES)
    return {**control, **_drop_unset({"epsilon": epsilon, "maxit": maxit})}


def make_family(
    name: str,
    link: LinkArgument | None,
    link_names: Sequence[str],
    variance: VarianceFunction,
    dispersion_type: DispersionType = "fixed",
) -> GlmFamily:
    """Return the family `name`; the default `link` is the first of `link_names`."""
    link_name = link_names[0] if link is None else resolve_link_name(link, link_names)
    expression = make_constant(link_name) if isinstance(link, str) else Name(link_name)
    arguments = () if link is None else (("link", expression),)
    return GlmFamily(name, link_name, Apply(Name(name), arguments), variance, dispersion_type)


def _drop_unset(settings: Mapping[str, float | None]) -> dict[str, float]:
    return {name: value for name, value in settings.items() if value is not None}
