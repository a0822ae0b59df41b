# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # Building and checking a logistic model
#
# Which patients die after admission to an intensive care unit? The data record the outcome, and
# many candidate predictors, for a sample of patients. We select a model, check it, and only then
# interpret it. Comments that start with `R:` give the same call in R.

# %%
# R: library(car); library(splines); library(vcdExtra); library(pROC)
import numpy as np
from matplotlib import pyplot as plt

from catreg import *

# R: data(ICU, package = "vcdExtra"); rownames(ICU) <- NULL
# R: addmargins(xtabs(~ uncons + died, ICU))
ICU = data("ICU")
print(addmargins(xtabs("~ uncons + died", ICU)))

# %% [markdown]
# Of the 200 patients 40 died, including 13 of the 15 who were unconscious on admission. The rarer
# outcome limits the size of a model: 40 deaths support only a few coefficients.
#
# ## Selecting predictors
#
# `step` removes or restores one term at a time, while that lowers a criterion. The default is AIC;
# `k = log(n)` gives BIC, which penalizes each coefficient more. We exclude `race` and `coma`,
# because `white` and `uncons` are their binary versions.

# %%
# R: full <- glm(died ~ . - race - coma, binomial, ICU)
# R: by_aic <- step(full, trace = 0); fit <- step(full, k = log(nrow(ICU)), trace = 0)
# R: formula(by_aic); summary(fit)
full = glm("died ~ . - race - coma", binomial, ICU)
by_aic = step(full, trace=0)
fit = step(full, k=np.log(len(ICU)), trace=0)
print(by_aic.formula)
print(summary(fit))

# %% [markdown]
# AIC keeps seven predictors, and BIC four of those: age, cancer, emergency admission and
# unconsciousness. We continue with the smaller model. **Its p-values ignore the search**, so they
# are too small, and its coefficients are probably too large. If the aim is the effect of one
# variable, choose the others from knowledge of the subject instead.
#
# ## Is the logit linear?
#
# The model assumes that each year of age adds the same 0.037 to the log odds. A
# component-plus-residual plot shows the fitted line, dashed, with a smooth curve through the
# partial residuals.

# %% Partial residuals against age, with the fitted line and a smooth curve
# R: crPlots(fit, ~ age, ylim = c(-4, 8))
crPlots(fit, "~ age", ylim=[-4, 8])
plt.show()

# %% [markdown]
# `ylim` hides a few extreme residuals. Deaths are above the line and survivors below it, as for any
# binary response, so read the curve and not the points. It stays near the line. For a test, replace
# the line with a natural spline.

# %%
# R: anova(fit, update(fit, . ~ . - age + ns(age, 3)), test = "Chisq")
print(anova(fit, update(fit, ". ~ . - age + ns(age, 3)"), test="Chisq"))

# %% [markdown]
# The two further coefficients reduce the deviance by only 0.47 (p = 0.79), so we keep the line.
#
# ## Influential patients
#
# A case is influential when it has both unusual predictors (a large hat value) and an unexpected
# outcome (a large residual). Cook's distance combines the two.

# %% Studentized residuals against hat values; the area of a circle shows Cook's distance
# R: cases <- influencePlot(fit); cases
# R: ICU[rownames(cases), c("died", "age", "cancer", "admit", "uncons")]
cases = influencePlot(fit)
plt.show()
print(cases)
rprint(ICU.loc[cases.index, ["died", "age", "cancer", "admit", "uncons"]])

# %% [markdown]
# Two patients have the largest distances. Patient 172 (0.21) died after an elective admission,
# unconscious; patient 151 (0.17) survived an emergency, although unconscious and aged 89. Refit
# without them to see what depends on them.

# %%
# R: reduced <- ICU[-c(151, 172), ]; compareCoefs(fit, update(fit, data = reduced))
reduced = ICU.drop(index=[151, 172])
print(compareCoefs(fit, update(fit, data=reduced)))

# %% [markdown]
# Every coefficient keeps its sign and grows; that of an emergency changes most, from 3.102 to
# 3.935. The conclusions do not depend on these two patients. Check such records for errors, but do
# not delete a correct one: the model would appear to predict better than it does.
#
# ## Calibration
#
# Do the predicted probabilities match the observed proportions? With one patient in each row, the
# residual deviance is not a test of fit. Hosmer and Lemeshow's test groups the patients by their
# fitted probability, and compares observed with expected counts. The default of ten groups is too
# many for 40 deaths, so we use five.

# %%
# R: HLtest(fit, g = 5)
print(HLtest(fit, g=5))

# %% [markdown]
# There is no evidence of a poor fit (p = 0.68). The warning says that one group still expects less
# than one death, so the p-value is approximate. The test also has little power in a sample of this
# size, and its result depends on the number of groups.
#
# ## Discrimination
#
# A calibrated model may still be unable to tell patients apart. Predict death whenever the fitted
# probability exceeds a threshold: the ROC curve shows, for every threshold, the proportion of
# deaths (sensitivity) and of survivals (specificity) that are predicted correctly.

# %% The ROC curve of the selected model
# R: curve <- roc(ICU$died, fitted(fit)); auc(curve); ci.auc(curve); plot(curve)
curve = roc(ICU["died"], fitted(fit))
print(auc(curve))
print(ci_auc(curve))
plot(curve)
plt.show()

# %% [markdown]
# The area under the curve, 0.853, is the probability that a patient who died has a higher fitted
# probability than one who survived; the diagonal is guessing. The interval is 0.79 to 0.92. The
# same patients selected, fitted and evaluated the model, so expect a smaller area on new ones.
#
# ## Odds ratios

# %% Odds ratios of death, with 95% intervals on a logarithmic axis
# R: round(exp(coef(fit)), 3); round(exp(confint(fit)), 2)
rprint(np.exp(coef(fit)).round(3))
rprint(np.exp(confint(fit)).round(2))
coefplot(fit, exponentiate=True)
plt.show()

# %% [markdown]
# Other predictors being equal, each year of age multiplies the odds of death by 1.038, cancer by
# 8.1, an emergency by 22 and unconsciousness by 41. The directions are clear but the sizes are not:
# the last profile interval is 9.05 to 322.79. And an odds ratio is not a ratio of probabilities.
# For the change in probability, predict every patient as conscious and as unconscious.

# %%
# R: marginaleffects::avg_comparisons(fit, variables = "uncons")
print(avg_comparisons(fit, variables="uncons"))

# %% [markdown]
# On average, unconsciousness adds 0.602 to the probability of death, with an interval of 0.367 to
# 0.837.
#
# [Proportional odds](proportional_odds.md) extends the logit to a response with more than two
# ordered categories.
