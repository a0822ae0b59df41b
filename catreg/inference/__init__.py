"""Tests, intervals, covariances and model selection, each written once for every model."""

from catreg.inference.bootstrap import Boot
from catreg.inference.coefficient_tests import coefci, coeftest
from catreg.inference.criteria import AIC, BIC, extractAIC, logLik
from catreg.inference.delta import deltaMethod
from catreg.inference.deviance import anova
from catreg.inference.doses import dose_p
from catreg.inference.hypotheses import linearHypothesis
from catreg.inference.intervals import confint, confint_default
from catreg.inference.joint_wald import wald_test
from catreg.inference.nested_tests import change_in_coef, lrtest, waldtest
from catreg.inference.robust import bread, estfun, sandwich, vcovCL, vcovHC, vcovOPG
from catreg.inference.selection.mass_terms import addterm, dropterm
from catreg.inference.selection.single_terms import add1, drop1
from catreg.inference.selection.stepwise import step, stepAIC
from catreg.inference.term_tests import Anova

__all__ = [
    "AIC",
    "BIC",
    "Anova",
    "Boot",
    "add1",
    "addterm",
    "anova",
    "bread",
    "change_in_coef",
    "coefci",
    "coeftest",
    "confint",
    "confint_default",
    "deltaMethod",
    "dose_p",
    "drop1",
    "dropterm",
    "estfun",
    "extractAIC",
    "linearHypothesis",
    "logLik",
    "lrtest",
    "sandwich",
    "step",
    "stepAIC",
    "vcovCL",
    "vcovHC",
    "vcovOPG",
    "wald_test",
    "waldtest",
]
