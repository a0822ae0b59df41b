"""The link functions of a generalized linear model, which map a mean to a linear predictor."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from catreg.arrays import Array
from catreg.families.links import LINKS

MIN_IDENTITY_SCALE = 1.0


@dataclass(frozen=True)
class MeanLink(ABC):
    name: str

    @abstractmethod
    def compute_predictor(self, mean: Array) -> Array:
        """Apply the link function."""

    @abstractmethod
    def compute_mean(self, eta: Array) -> Array:
        """Apply the inverse of the link function."""

    @abstractmethod
    def compute_slope(self, eta: Array) -> Array:
        """Return the derivative of the mean with respect to `eta`."""

    @abstractmethod
    def compute_log_slope_gradient(self, eta: Array) -> Array:
        """Return the second derivative of the mean divided by the first."""

    def compute_predictor_scales(self, eta: Array) -> Array:
        """Return the scale of finite-difference steps at `eta`."""
        return np.ones_like(eta)

    def is_valid(self, eta: Array) -> bool:
        """Return whether the link function is invertible at every element of `eta`."""
        return True


@dataclass(frozen=True)
class LogLink(MeanLink):
    def compute_predictor(self, mean: Array) -> Array:
        return np.log(mean)

    def compute_mean(self, eta: Array) -> Array:
        return np.exp(eta)

    def compute_slope(self, eta: Array) -> Array:
        return np.exp(eta)

    def compute_log_slope_gradient(self, eta: Array) -> Array:
        return np.ones_like(eta)


@dataclass(frozen=True)
class IdentityLink(MeanLink):
    def compute_predictor(self, mean: Array) -> Array:
        return np.array(mean, float)

    def compute_mean(self, eta: Array) -> Array:
        return np.array(eta, float)

    def compute_slope(self, eta: Array) -> Array:
        return np.ones_like(eta)

    def compute_log_slope_gradient(self, eta: Array) -> Array:
        return np.zeros_like(eta)

    def compute_predictor_scales(self, eta: Array) -> Array:
        return np.fmax(np.abs(eta), MIN_IDENTITY_SCALE)


@dataclass(frozen=True)
class PowerLink(MeanLink):
    """eta = mean ** exponent"""

    exponent: float

    def compute_predictor(self, mean: Array) -> Array:
        return np.power(mean, self.exponent)

    def compute_mean(self, eta: Array) -> Array:
        return np.power(eta, 1 / self.exponent)

    def compute_slope(self, eta: Array) -> Array:
        return np.asarray(np.power(eta, 1 / self.exponent - 1) / self.exponent)

    def compute_log_slope_gradient(self, eta: Array) -> Array:
        return (1 / self.exponent - 1) / eta

    def compute_predictor_scales(self, eta: Array) -> Array:
        return np.abs(eta)

    def is_valid(self, eta: Array) -> bool:
        return self.exponent == -1 or bool(np.all(eta > 0))


@dataclass(frozen=True)
class QuantileLink(MeanLink):
    """The quantile function of the latent distribution `name`."""

    def compute_predictor(self, mean: Array) -> Array:
        return LINKS[self.name].quantile(mean)

    def compute_mean(self, eta: Array) -> Array:
        return LINKS[self.name].cdf(eta)

    def compute_slope(self, eta: Array) -> Array:
        return np.exp(LINKS[self.name].log_pdf(eta))

    def compute_log_slope_gradient(self, eta: Array) -> Array:
        return LINKS[self.name].compute_log_pdf_gradient(eta)


MEAN_LINKS: dict[str, MeanLink] = {
    link.name: link
    for link in (
        *map(QuantileLink, LINKS),
        LogLink("log"),
        IdentityLink("identity"),
        PowerLink("sqrt", 0.5),
        PowerLink("inverse", -1),
        PowerLink("1/mu^2", -2),
    )
}
