# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # Beyond proportional odds
#
# The [proportional-odds model](proportional_odds.md) gives each predictor one slope for all the
# thresholds of an ordered response. Here we assess such a model, test that assumption, and relax it
# in two ways. Comments that start with `R:` give the same call in R.
#
# ## Where one slope is sufficient
#
# In `wine`, judges rated bitterness from 1 to 5. The grapes were crushed cold or warm (`temp`),
# with or without `contact` between juice and skins. `clm` fits the same model as `polr`,
# $\operatorname{logit} P(Y \le j) = \theta_j - x'\beta$, and supports the extensions below.

# %%
# R: library(ordinal); library(MASS); library(effects); library(marginaleffects)
from matplotlib import pyplot as plt

from catreg import *

# R: data(wine, package = "ordinal")
# R: bitter <- clm(rating ~ temp + contact, data = wine); summary(bitter)
wine = data("wine")
bitter = clm("rating ~ temp + contact", data=wine)
print(summary(bitter))

# %% [markdown]
# Both coefficients are positive, so warmth and contact make wine more bitter. Warmth multiplies the
# odds of a rating above any threshold by $\exp(2.503) = 12.2$. (`niter`, `max.grad` and `cond.H`
# describe the optimizer's convergence, and may differ on your machine.) How well does the model
# fit?

# %%
# R: DAMisc::ordfit(bitter); DAMisc::pre(bitter)
print(ordfit(bitter))
print()
print(pre(bitter))

# %% [markdown]
# Predicting the modal rating is correct for 36.1% of the wines (PMC), and the model's most probable
# rating for 44.4% (PCP, or Count R2). So the model removes 13.0% of the errors: the proportional
# reduction in error, PRE. The versions with an "e" score the probability given to the observed
# rating, and not only whether it is the most probable. McKelvey and Zavoina's 0.399 is the nearest
# to an ordinary $R^2$: the proportion of the variance of latent bitterness that is explained.
#
# `nominal_test` allows each predictor in turn a separate slope at each threshold.

# %%
# R: nominal_test(bitter)
print(nominal_test(bitter))

# %% [markdown]
# Neither improves the fit (p = 0.37 and 0.90), so we retain the simple model. We have treated the
# 72 ratings as independent; since each judge gave eight, a fuller analysis would add `(1 | judge)`
# with `clmm`.
#
# ## A larger sample
#
# In `BEPS`, 1,525 British voters rated the national economy from 1 (bad) to 5 (good). We explain
# that by their opinion of the prime minister (`Blair`, 1 to 5), their Euroscepticism (`Europe`, 1
# to 11), their `political.knowledge` (0 to 3) and their `age`.

# %%
# R: data(BEPS, package = "carData")
# R: BEPS$economy <- factor(BEPS$economic.cond.national, ordered = TRUE)
BEPS = data("BEPS")
BEPS["economy"] = factor(BEPS["economic.cond.national"], ordered=True)

# R: parallel <- clm(economy ~ Blair + Europe + political.knowledge + age, data = BEPS)
# R: summary(parallel)
parallel = clm("economy ~ Blair + Europe + political.knowledge + age", data=BEPS)
print(summary(parallel))

# %% [markdown]
# Those who like Blair think better of the economy, and Eurosceptics worse. Knowledge and age seem
# to matter little (p = 0.08 and 0.49). We shall see that both matter in ways that this model cannot
# show.
#
# ## A typical voter, or the average over voters?
#
# To turn a coefficient into probabilities, we must choose values for the other predictors. `Effect`
# holds them at their means, and so describes **one typical voter**. `avg_predictions` keeps every
# voter's observed values except the opinion of Blair, and **averages their probabilities**.

# %%
# R: round(Effect("Blair", parallel, xlevels = list(Blair = c(1, 5)))$prob, 3)
rprint(Effect("Blair", parallel, xlevels={"Blair": [1, 5]}).prob.round(3))

# R: avg_predictions(parallel, variables = list(Blair = c(1, 5)))
print(avg_predictions(parallel, variables={"Blair": [1, 5]}))

# %% [markdown]
# From the lowest opinion of Blair (the first row) to the highest (the second), the typical voter's
# probability of rating the economy 4 goes from 0.160 to 0.499. Averaged over the voters it goes
# from 0.163 to 0.496. The two are close because the other predictors are weak. With strong
# predictors they differ, since the probability at the mean is not the mean of the probabilities.
# Report the average when your claim is about the population, and say which you used.

# %% The average probability of each rating of the economy against the opinion of Blair
# R: DAMisc::ordAveEffPlot(polr(formula(parallel), BEPS, Hess = TRUE), "Blair", BEPS)
ordAveEffPlot(parallel, "Blair", R=500, nvals=9, seed=1)
plt.show()

# %% [markdown]
# ## Are the slopes parallel?
#
# Brant's test fits a binary logit at each of the four thresholds, and tests whether their slopes
# differ by more than chance.

# %% Each predictor's slope at the four thresholds, beside its common slope
# R: brant::brant(polr(formula(parallel), BEPS))
test = brant(parallel)
print(test)
plot(test)
plt.show()

# %% [markdown]
# The omnibus test rejects (p = 0.02); the last line only states the hypothesis. The plot shows why.
# Knowledge has a positive slope at the lowest threshold and a negligible one at the others. The
# slope of age increases steadily across the thresholds. These two patterns call for different
# extensions.
#
# ## Nominal effects: a slope for each threshold
#
# Move a predictor $w$ from the formula to `nominal`, and it shifts each threshold separately:
#
# $$
# \operatorname{logit} P(Y \le j) = \theta_j + w'\gamma_j - x'\beta
# $$
#
# Note the plus sign. A positive $\gamma_j$ favours the categories *at or below* the threshold, the
# opposite of a positive $\beta$.

# %%
# R: partial <- clm(economy ~ Blair + Europe + age, nominal = ~ political.knowledge, data = BEPS)
# R: summary(partial); anova(parallel, partial)
partial = clm("economy ~ Blair + Europe + age", nominal="~ political.knowledge", data=BEPS)
print(summary(partial))
print()
print(anova(parallel, partial))

# %% [markdown]
# A point of knowledge multiplies the odds of the very worst rating by $\exp(-0.325) = 0.72$. At the
# other thresholds the estimates are small and of the opposite sign. The three extra parameters
# improve the fit (8.75, p = 0.033), but only 37 voters gave the worst rating, so interpret it with
# caution.
#
# ## Scale effects: a different variance
#
# Slopes that increase across the thresholds suggest that a predictor changes the *scale* of the
# latent opinion. That takes only one parameter:
#
# $$
# \operatorname{logit} P(Y \le j) = \frac{\theta_j - x'\beta}{\exp(z'\tau)}
# $$

# %%
# R: scale_test(parallel)
print(scale_test(parallel))

# R: scaled <- update(parallel, scale = ~ age); summary(scaled)
scaled = update(parallel, scale="~ age")
print()
print(summary(scaled))

# %% [markdown]
# Age is the strongest candidate (7.32, p = 0.007). Its log-scale coefficient is 0.004288 a year, so
# the standard deviation of latent opinion at age 75 is $\exp(50 \times 0.004288) = 1.24$ times that
# at age 25. The old are not more or less pleased than the young, but more often extreme. The other
# coefficients have grown only because their unit is now the scale at age zero.

# %% The probability of each rating against age, under the scale model
plot(scaled, "age", style="panels", type="logit")
plt.show()

# %% [markdown]
# Both extreme ratings become more likely with age, and the middle one less. No parallel model can
# represent that.

# %%
# R: AIC(parallel, partial, scaled)
rprint(AIC(parallel, partial, scaled), digits=5)

# %% [markdown]
# AIC prefers the scale model (3726.2) to the nominal one (3728.7) and the parallel one (3731.5). Do
# not overstate this. We selected both extensions after looking at several tests, so their p-values
# are too small; and in all three models, a higher opinion of Blair is associated with a higher
# rating of the economy. A large sample will reject parallel slopes for departures that change no
# conclusion.
