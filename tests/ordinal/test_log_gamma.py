"""The log-gamma link: its distribution, and `clm` with an estimated shape."""

import numpy as np
import pytest
from scipy import stats

from catreg import *
from catreg.families.links import LINKS
from catreg.families.log_gamma import MAX_NEAR_NORMAL_SHAPE, LogGammaLink

POINTS = np.linspace(-4, 4, 17)


@pytest.fixture(scope="module")
def fit():
    return clm("rating ~ temp + contact", data("wine"), link="log-gamma")


@pytest.mark.parametrize(("shape", "name"), [(-1.0, "loglog"), (0.0, "probit"), (1.0, "cloglog")])
def test_special_shapes_equal_the_fixed_links(shape, name):
    link = LogGammaLink(shape)
    np.testing.assert_allclose(link.cdf(POINTS), LINKS[name].cdf(POINTS), rtol=1e-10)
    np.testing.assert_allclose(link.log_pdf(POINTS), LINKS[name].log_pdf(POINTS), rtol=1e-10)


@pytest.mark.parametrize("shape", [0.99 * MAX_NEAR_NORMAL_SHAPE, 0.05, 3.0])
def test_distribution_matches_scipy(shape):
    link, expected = (
        LogGammaLink(shape),
        stats.loggamma(shape**-2, 2 * np.log(shape) / shape, 1 / shape),
    )
    np.testing.assert_allclose(link.cdf(POINTS), expected.cdf(POINTS), atol=1e-9)
    np.testing.assert_allclose(np.exp(link.log_pdf(POINTS)), expected.pdf(POINTS), atol=1e-8)
    assert link.cdf(link.quantile(np.array([0.3]))) == pytest.approx(0.3)


def test_reversed_levels_negate_the_shape(fit):
    reversed_fit = update(fit, "I(6 - as.numeric(rating)) ~ .")
    assert reversed_fit.link.shape == pytest.approx(-fit.lambda_["lambda"])


def test_tidy_lists_the_shape(fit):
    assert "lambda" in tidy(fit)["term"].tolist()


def test_fixed_shapes_are_nested(fit):
    assert anova(update(fit, link="cloglog"), fit)["df"].iloc[1] == 1


def test_scale_raises(fit):
    with pytest.raises(CatregError, match="scale"):
        update(fit, scale="~ temp")
