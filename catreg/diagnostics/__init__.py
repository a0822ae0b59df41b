"""Measures of fit, tests of assumptions, and influence measures."""

from catreg.diagnostics.binary_calibration import HLtest
from catreg.diagnostics.case_deletion import covratio, dfbeta, dfbetas, dffits
from catreg.diagnostics.classification import classification_table
from catreg.diagnostics.collinearity import vif
from catreg.diagnostics.cumulative_terms import nominal_test, scale_test
from catreg.diagnostics.discrimination import auc, ci_auc, roc
from catreg.diagnostics.dispersion import dispersiontest
from catreg.diagnostics.error_reduction import pre
from catreg.diagnostics.fit_tables import mnlfit, ordfit
from catreg.diagnostics.hosmer_lemeshow import lipsitz_test, logitgof
from catreg.diagnostics.influence import cooks_distance, hatvalues, rstandard, rstudent
from catreg.diagnostics.influence_table import influence_measures
from catreg.diagnostics.likelihood_summary import LRstats
from catreg.diagnostics.outcome_tests import hmftest, merge_test
from catreg.diagnostics.outliers import outlierTest
from catreg.diagnostics.parallel_slopes import brant
from catreg.diagnostics.pattern_tests import pulkrob_chisq, pulkrob_deviance, saturated_test
from catreg.diagnostics.proportional_odds import poTest
from catreg.diagnostics.pseudo_r2 import PseudoR2
from catreg.diagnostics.quantile_residuals import quantile_residuals
from catreg.diagnostics.roc_coordinates import coords
from catreg.diagnostics.score_test import scoretest

__all__ = [
    "HLtest",
    "LRstats",
    "PseudoR2",
    "auc",
    "brant",
    "ci_auc",
    "classification_table",
    "cooks_distance",
    "coords",
    "covratio",
    "dfbeta",
    "dfbetas",
    "dffits",
    "dispersiontest",
    "hatvalues",
    "hmftest",
    "influence_measures",
    "lipsitz_test",
    "logitgof",
    "merge_test",
    "mnlfit",
    "nominal_test",
    "ordfit",
    "outlierTest",
    "poTest",
    "pre",
    "pulkrob_chisq",
    "pulkrob_deviance",
    "quantile_residuals",
    "roc",
    "rstandard",
    "rstudent",
    "saturated_test",
    "scale_test",
    "scoretest",
    "vif",
]
