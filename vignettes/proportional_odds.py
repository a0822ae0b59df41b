# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # Proportional odds
#
# In a trial of a treatment for rheumatoid arthritis, 84 patients showed no, some or marked
# improvement. These categories have an order. A model that uses it needs only one coefficient for
# each predictor, where a [multinomial logit](multinomial_logit.md) would need two. Comments that
# start with `R:` give the same call in R.

# %%
# R: library(MASS); library(car); library(effects); library(marginaleffects)
import numpy as np
from matplotlib import pyplot as plt
from scipy.special import expit

from catreg import *

# R: data(Arthritis, package = "vcd"); xtabs(~ Treatment + Improved, Arthritis)
Arthritis = data("Arthritis")
print(xtabs("~ Treatment + Improved", Arthritis))

# %% [markdown]
# Of the 41 treated patients 21 improved markedly, against 7 of the 43 on the placebo. Check the
# order of the columns before you fit: the model takes it from the factor's levels. For your own
# data, set it with `factor(x, levels=[...], ordered=True)`.
#
# ## The model, and its sign
#
# Imagine that improvement is a continuous quantity, $Z = x'\beta + \varepsilon$, with a logistic
# error. We observe only its position relative to two thresholds: None below $\zeta_1$, Marked above
# $\zeta_2$, and Some between. A patient is in category $j$ or lower when $Z \le \zeta_j$, that is
# when $\varepsilon \le \zeta_j - x'\beta$. So
#
# $$
# \operatorname{logit} P(Y \le j) = \zeta_j - x'\beta
# $$
#
# **Note the minus sign.** It makes a positive coefficient mean *higher* categories, as in any
# regression. Course notes often write a plus, and then put `polr`'s estimates into it, which
# reverses every effect.

# %%
# R: fit <- polr(Improved ~ Sex + Treatment + Age, Arthritis, Hess = TRUE); summary(fit)
fit = polr("Improved ~ Sex + Treatment + Age", Arthritis)
print(summary(fit))

# %% [markdown]
# The "Coefficients" are $\beta$ and the "Intercepts" are $\zeta$. Treatment moves a patient 1.745
# up the latent scale, nearly twice the width of the category Some (3.431 - 2.532 = 0.899). Older
# patients improve more, and men less. R's optimizer stops slightly before the maximum, so its last
# digits differ; `optimizer="R"` gives them.
#
# To confirm the sign, compute one patient's probabilities by hand: a treated woman of 50. `expit`
# is the inverse of the logit.

# %%
# R: eta <- coef(fit)[["TreatmentTreated"]] + 50 * coef(fit)[["Age"]]
# R: round(plogis(fit$zeta - eta), 3)
eta = coef(fit)["TreatmentTreated"] + 50 * coef(fit)["Age"]
rprint(expit(fit.zeta - eta).round(3))

# R: women <- expand.grid(Sex = "Female", Treatment = c("Placebo", "Treated"), Age = 50)
# R: round(predict(fit, women, type = "probs"), 3)
women = expand_grid(Sex=["Female"], Treatment=["Placebo", "Treated"], Age=[50])
rprint(predict(fit, women, type="probs").round(3))

# %% [markdown]
# By hand, $P(\text{None}) = 0.246$ and $P(\text{None or Some}) = 0.445$. That leaves 0.199 for Some
# and 0.555 for Marked, which is the second row of `predict`. The first row is the same woman on the
# placebo.
#
# Not all software has the minus. `polr`, `clm` and Stata's `ologit` do; VGAM's `cumulative` family
# has a plus, and so reports the same model with its slopes' signs changed.

# %%
# R: plus <- VGAM::vglm(Improved ~ Sex + Treatment + Age, VGAM::cumulative(parallel = TRUE),
# R:                    Arthritis); round(VGAM::coef(plus), 3)
plus = vglm("Improved ~ Sex + Treatment + Age", cumulative(parallel=True), Arthritis)
rprint(coef(plus).round(3))

# %% [markdown]
# ## Tests
#
# The summary has no p-values. In a sample this small, likelihood-ratio tests are in any case more
# reliable than its t values. `Anova` tests each term, given the others.

# %%
# R: Anova(fit)
print(Anova(fit))

# %% [markdown]
# The evidence is strong for treatment (14.71 on 1 degree of freedom), and moderate for sex
# (p = 0.017) and age (p = 0.033).
#
# ## Odds ratios
#
# Rearrange the equation: $\operatorname{logit} P(Y > j) = x'\beta - \zeta_j$. So $\exp(\beta)$
# multiplies the odds of being *above* a threshold, and it is the same at both thresholds. That is
# what "proportional odds" means.

# %% Odds ratios for sex, treatment and age, with 95% intervals on a logarithmic axis
# R: round(exp(coef(fit)), 3); round(exp(confint(fit)), 2)
rprint(np.exp(coef(fit)).round(3))
rprint(np.exp(confint(fit)).round(2))
coefplot(fit, exponentiate=True)
plt.show()

# %% [markdown]
# A treated patient has 5.7 times the odds of any improvement that a patient of the same sex and age
# has on the placebo, and also 5.7 times the odds of marked improvement. The 95% profile interval,
# 2.31 to 15.07, is wide. Men have 0.286 times the odds of women. The effect of age looks small only
# because its unit is one year: ten years multiply the odds by $\exp(10 \times 0.03816) = 1.46$.
#
# Odds are not probabilities. For those, predict every patient as treated and as untreated, and
# average the differences.

# %%
# R: avg_comparisons(fit, variables = "Treatment")
print(avg_comparisons(fit, variables="Treatment"))

# %% [markdown]
# Treatment adds 33 percentage points to the probability of marked improvement, and takes 37 from
# that of none. The middle category hardly changes: it gains from below what it loses above.
#
# ## The whole model in one figure
#
# With three predictors, one can be on the horizontal axis and two can define the panels.

# %% The probability of each degree of improvement against age, by sex and treatment
# R: plot(Effect(c("Age", "Sex", "Treatment"), fit), lines = list(multiline = TRUE))
plot(fit, "Age", by=["Sex", "Treatment"])
plt.show()

# %% [markdown]
# In every panel None falls with age and Marked rises. Treated women do best; men on the placebo are
# unlikely to improve at any age. The curves differ in shape although the model has no interaction,
# because each panel shows a different segment of the same S-shaped curves.
#
# On the latent scale the model is just parallel lines, and the thresholds divide it into
# categories.

# %% Latent improvement against age for each treatment, with the two thresholds
# R: plot(Effect(c("Age", "Treatment"), fit, latent = TRUE), lines = list(multiline = TRUE))
plot(Effect(["Age", "Treatment"], fit, latent=True), z_var="Treatment", confint=False)
plt.show()

# %% [markdown]
# ## Is one slope sufficient?
#
# All this assumes that a predictor has the same effect at both thresholds. Brant's test compares
# separate binary logits, one for each threshold.

# %%
# R: brant::brant(fit)
print(brant(fit))

# %% [markdown]
# The omnibus test finds no evidence against the assumption (p = 0.39), though 84 patients could
# reveal only a large violation. The last line states the hypothesis, whatever the result.
# [Beyond proportional odds](beyond_proportional_odds.md) shows what to do when it is rejected.
