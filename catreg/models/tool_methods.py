"""The shared tools, as methods of every fit."""

from collections.abc import Mapping, Sequence
from typing import Any, Unpack

import pandas as pd

from catreg import diagnostics, inference, plots, prediction, tables
from catreg.core.case_data import TrainingData
from catreg.core.model import FittedModel
from catreg.core.spec import ModelSpec
from catreg.inference.covariance import VcovArgument
from catreg.prediction.effect_displays.arguments import (
    DEFAULT_FOCAL_LEVELS,
    DEFAULT_XLEVELS,
    EffectKeywords,
    EffectOptions,
    PredictorEffectOptions,
    XLevels,
)
from catreg.prediction.effect_displays.results import Eff
from catreg.prediction.engine.case_frames import DeriveArgument


class ToolMethods[S: ModelSpec, D: TrainingData](FittedModel[S, D]):
    dispersiontest = diagnostics.dispersiontest
    quantile_residuals = diagnostics.quantile_residuals
    scoretest = diagnostics.scoretest
    LRstats = diagnostics.LRstats
    HLtest = diagnostics.HLtest
    outlierTest = diagnostics.outlierTest
    influence_measures = diagnostics.influence_measures
    roc = diagnostics.roc
    auc = diagnostics.auc
    ci_auc = diagnostics.ci_auc
    dfbeta = diagnostics.dfbeta
    dfbetas = diagnostics.dfbetas
    dffits = diagnostics.dffits
    covratio = diagnostics.covratio
    poTest = diagnostics.poTest
    PseudoR2 = diagnostics.PseudoR2
    brant = diagnostics.brant
    classification_table = diagnostics.classification_table
    cooks_distance = diagnostics.cooks_distance
    hatvalues = diagnostics.hatvalues
    hmftest = diagnostics.hmftest
    lipsitz_test = diagnostics.lipsitz_test
    logitgof = diagnostics.logitgof
    merge_test = diagnostics.merge_test
    mnlfit = diagnostics.mnlfit
    nominal_test = diagnostics.nominal_test
    ordfit = diagnostics.ordfit
    pre = diagnostics.pre
    pulkrob_chisq = diagnostics.pulkrob_chisq
    pulkrob_deviance = diagnostics.pulkrob_deviance
    rstandard = diagnostics.rstandard
    rstudent = diagnostics.rstudent
    saturated_test = diagnostics.saturated_test
    scale_test = diagnostics.scale_test
    vif = diagnostics.vif
    dose_p = inference.dose_p
    dropterm = inference.dropterm
    addterm = inference.addterm
    Anova = inference.Anova
    BIC = inference.BIC
    Boot = inference.Boot
    add1 = inference.add1
    anova = inference.anova
    bread = inference.bread
    change_in_coef = inference.change_in_coef
    coefci = inference.coefci
    coeftest = inference.coeftest
    confint = inference.confint
    confint_default = inference.confint_default
    deltaMethod = inference.deltaMethod
    drop1 = inference.drop1
    estfun = inference.estfun
    extractAIC = inference.extractAIC
    linearHypothesis = inference.linearHypothesis
    lrtest = inference.lrtest
    sandwich = inference.sandwich
    step = inference.step
    stepAIC = inference.stepAIC
    vcovCL = inference.vcovCL
    vcovHC = inference.vcovHC
    vcovOPG = inference.vcovOPG
    waldtest = inference.waldtest
    crPlots = plots.crPlots
    avPlots = plots.avPlots
    influencePlot = plots.influencePlot
    influenceIndexPlot = plots.influenceIndexPlot
    coefplot = plots.coefplot
    mnlAveEffPlot = plots.mnlAveEffPlot
    ordAveEffPlot = plots.ordAveEffPlot
    plot = plots.plot
    allEffects = prediction.allEffects
    avg_comparisons = prediction.avg_comparisons
    avg_predictions = prediction.avg_predictions
    avg_slopes = prediction.avg_slopes
    comparisons = prediction.comparisons
    effects = prediction.effects
    ggpredict = prediction.ggpredict
    logsum = prediction.logsum
    market_shares = prediction.market_shares
    predictions = prediction.predictions
    predictorEffects = prediction.predictorEffects
    probability_curves = prediction.probability_curves
    slopes = prediction.slopes
    wtp = prediction.wtp
    compareCoefs = tables.compareCoefs
    augment = tables.augment
    extract_eq = tables.extract_eq
    glance = tables.glance
    kable = tables.kable
    mnlSig = tables.mnlSig
    modelsummary = tables.modelsummary
    outcome_contrasts = tables.outcome_contrasts
    tidy = tables.tidy

    # R's versions of these do not take the fit first.

    def Effect(
        self,
        focal_predictors: str | Sequence[str],
        xlevels: XLevels = None,
        fixed_predictors: Mapping[str, Any] | None = None,
        vcov: VcovArgument = None,
        se: bool | Mapping[str, Any] = True,
        **options: Unpack[EffectKeywords],
    ) -> Eff:
        """Call ``Effect`` with this fit as ``mod``."""
        return prediction.Effect(
            focal_predictors, self, xlevels, fixed_predictors, vcov, se, **options
        )

    def effect(self, term: str, **options: Unpack[EffectOptions]) -> Eff:
        """Call ``effect`` with this fit as ``mod``."""
        return prediction.effect(term, self, **options)

    def predictorEffect(
        self,
        predictor: str,
        focal_levels: XLevels | Sequence[Any] = DEFAULT_FOCAL_LEVELS,
        xlevels: XLevels = DEFAULT_XLEVELS,
        **options: Unpack[PredictorEffectOptions],
    ) -> Eff:
        """Call ``predictorEffect`` with this fit as ``mod``."""
        return prediction.predictorEffect(predictor, self, focal_levels, xlevels, **options)

    def datagrid(
        self,
        columns: Mapping[str, Any] | None = None,
        /,
        *,
        grid_type: str = "mean_or_mode",
        derive: DeriveArgument = None,
        **values: Any,
    ) -> pd.DataFrame:
        """Call ``datagrid`` with this fit as ``model``."""
        return prediction.datagrid(
            columns, model=self, grid_type=grid_type, derive=derive, **values
        )
