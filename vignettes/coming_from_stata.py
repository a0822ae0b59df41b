# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # Coming from Stata
#
# catreg has R's names, but it can print Stata's table. Comments that start with `Stata:` or `R:`
# give the matching command. Note one conflict of names: Stata's `mlogit` is `multinom` here.
#
# | Stata | catreg |
# |---|---|
# | `logit y x` | `glm("y ~ x", binomial, d)` |
# | `mlogit y x` | `multinom("y ~ x", d)` |
# | `ologit y x` | `polr("y ~ x", d)` |
# | `cmclogit y price, casevars(x)` | `mlogit("y ~ price \| x", d)` |
# | `i.g`, `c.x##i.g` | `factor(g)`, `x * factor(g)` |
# | `if x > 0`, `[fweight=n]` | `subset="x > 0"`, `weights="n"` |
#
# There is no data set in memory and no "last estimates": you name the data, keep each fit in a
# variable, and pass it to other functions.
#
# `TravelMode` describes 210 trips between Sydney and Melbourne by air, train, bus or car. It has a
# row for each traveller and mode, and we keep the chosen ones. `income` is the household's, in
# thousands of dollars, and `size` is the number who travelled together. Travellers were sampled by
# their mode, so the probabilities below describe this sample and not the market.
#
# ## The table

# %%
# R: library(nnet); library(lmtest); library(marginaleffects)
import numpy as np
from matplotlib import pyplot as plt

from catreg import *

# Stata: keep if choice == 1  // with mode coded 1 air, 2 train, 3 bus, 4 car
# R: data(TravelMode, package = "AER"); trips <- subset(TravelMode, choice == "yes")
trips = data("TravelMode").query("choice == 'yes'")

# Stata: mlogit mode income size, baseoutcome(4)
# R: trips$mode <- relevel(trips$mode, "car")
# R: fit <- multinom(mode ~ income + size, trips); summary(fit)
fit = multinom("mode ~ income + size", trips, ref="car")
print(summary(fit, style="stata"))

# %% [markdown]
# `LR chi2(6)` tests all six slopes at once, and `Pseudo R2` is McFadden's. Each block compares one
# mode with the base outcome, the car. A thousand dollars of income lowers the log of
# P(train)/P(car) by 0.057, at a given party size. Income does not seem to separate air from car
# (p = 0.731), but larger parties drive rather than fly (-0.601 a person).
#
# ## Base outcomes and relative risk ratios
#
# By default, Stata takes the most frequent outcome as the base, which here is the train. catreg
# takes the first level, as R does. If your numbers do not match, check the base first. `eform=True`
# exponentiates, like `rrr` and `or`.

# %%
# Stata: mlogit mode income size, rrr
# R: exp(coef(multinom(relevel(mode, "train") ~ income + size, trips)))
print(summary(update(fit, ref="train"), style="stata", eform=True))

# %% [markdown]
# The log-likelihood is the same, -253.34085: it is the same model. A thousand dollars multiplies
# the risk of flying relative to taking the train by 1.063. So income in the `air` block has gone
# from p = 0.731 to p < 0.001, because the block now answers another question. A ratio of 1, not 0,
# means no effect.
#
# ## Predicted probabilities
#
# Probabilities do not depend on the base. Like `margins`, the `avg_` functions compute a quantity
# for every traveller and then average it.

# %%
# Stata: margins, at(income=(20 60))
# R: avg_predictions(fit, variables = list(income = c(20, 60)))
print(avg_predictions(fit, variables={"income": [20, 60]}))

# Stata: margins, dydx(income)
# R: avg_slopes(fit, variables = "income")
print()
print(avg_slopes(fit, variables="income"))

# %% [markdown]
# If every household had 20,000 dollars, 43.3% would take the train; at 60,000, 8.4% would. On
# average a thousand dollars takes 0.90 percentage points from the train and adds 0.55 to air. The
# four slopes add to zero. Notice that air gains clearly, though its coefficient against the car was
# near zero: both gain, from the train.

# %% The average probability of each mode against income
# Stata: margins, at(income=(2(5)72))
# Stata: marginsplot
plot(avg_predictions(fit, variables={"income": range(2, 73, 5)}))
plt.show()

# %% [markdown]
# ## Classification
#
# Stata's `estat classification` supports only binary models. `classification_table` supports any
# number of outcomes.

# %%
# R: table(trips$mode, predict(fit))
print(classification_table(fit))

# %% [markdown]
# The most probable mode is the chosen one for 46.7% of the travellers, against 30% (63 of 210) for
# always predicting the train. The bus is never predicted. That is usual for a rare outcome, which
# can have the correct probability everywhere and be the most probable nowhere.
#
# ## The likelihood-ratio test

# %%
# Stata: mlogit mode income size, baseoutcome(4)
# Stata: estimates store full
# Stata: mlogit mode income
# Stata: lrtest full .
# R: lrtest(update(fit, . ~ . - size), fit)
print(lrtest(update(fit, ". ~ . - size"), fit))

# %% [markdown]
# The statistic is twice the gain in log-likelihood, 16.808, on 3 degrees of freedom since `size`
# has a coefficient in three equations. Party size matters (p = 0.0008).
#
# ## Independence of irrelevant alternatives
#
# The model says that the odds of train against car do not depend on whether one could fly. If so,
# omitting those who flew should change the other coefficients only by chance. Hausman and
# McFadden's test compares the two fits; name the outcomes to keep.

# %%
# Stata: mlogit mode income size if mode != 1, baseoutcome(4)
# Stata: hausman . full, alleqs constant
print(hmftest(fit, ["car", "train", "bus"]))

# %% [markdown]
# The last line names the alternative hypothesis; it is not the conclusion. A chi-squared statistic
# should not be negative, but this one often is in small samples, and that is taken as no evidence
# against independence. It is not much evidence *for* it either. With the modes' costs and waiting
# times in the model, the [same test rejects](choice_without_iia.md).
#
# ## Reading an interaction
#
# Does income matter as much for those who travel in a group? For simplicity, compare flying with
# all other modes.

# %%
# Stata: generate air = mode == 1
# Stata: generate group = size > 1
# R: trips <- transform(trips, air = mode == "air", party = ifelse(size > 1, "group", "alone"))
trips["air"] = trips["mode"] == "air"
trips["party"] = np.where(trips["size"] > 1, "group", "alone")

# Stata: logit air c.income##i.group
# R: flying <- glm(air ~ income * party, binomial, trips); summary(flying)
flying = glm("air ~ income * party", binomial, trips)
print(summary(flying, style="stata"))

# %% [markdown]
# With an interaction, neither "main effect" is an overall effect.
#
# - `income`, 0.0566, is the slope for those who travel **alone**.
# - `income:partygroup`, -0.0551, is how much the slope differs for groups. Theirs is
#   0.0566 - 0.0551 = 0.0015, almost zero.
# - `partygroup`, 1.69, compares groups with lone travellers **at an income of zero**. It does not
#   say that groups fly more.
#
# These are log odds. An interaction can have another size, or even another sign, in probabilities,
# so look at those too.

# %% The probability of flying against income, for lone travellers and for groups
# Stata: margins, dydx(income) over(group)
# R: avg_slopes(flying, variables = "income", by = "party")
print(avg_slopes(flying, variables="income", by="party"))
plot(flying, "income", by="party")
plt.show()

# %% [markdown]
# A thousand dollars adds 0.96 percentage points to a lone traveller's probability of flying, and
# 0.03 to a group's. The curves cross where income is 1.69 / 0.0551, at about 31,000 dollars.
#
# ## What perfect prediction looks like
#
# No party of four or more took the bus.

# %%
# Stata: generate large = size > 3
# Stata: tabulate large mode
# R: trips$large <- trips$size > 3; xtabs(~ large + mode, trips)
trips["large"] = trips["size"] > 3
print(xtabs("~ large + mode", trips))

# %% [markdown]
# The best estimate of their probability is then zero, whose logit is minus infinity. Stata's
# `logit` notes that the variable "predicts failure perfectly", and drops it with those 18
# travellers. R iterates until the likelihood stops changing, and prints the last estimates. catreg
# warns of this *separation* and names its cause. With `optimizer="R"` we see exactly the numbers
# that R would give.

# %%
# Stata: generate bus = mode == 3
# Stata: logit bus income large
# R: coeftest(glm(mode == "bus" ~ income + large, binomial, trips))
bus = glm("mode == 'bus' ~ income + large", binomial, trips, optimizer="R")
print(summary(bus, style="stata"))

# %% [markdown]
# The symptoms are a very large coefficient, a far larger standard error, and a p-value near 1. That
# row cannot be interpreted, and in particular it does not mean "no effect". The other rows are
# valid. You can merge sparse categories, or use Firth's penalty, which always gives finite
# estimates.

# %%
# Stata: firthlogit bus income large
penalised = glm("mode == 'bus' ~ income + large", binomial, trips, firth=True)
print(summary(penalised, style="stata"))

# %% [markdown]
# The estimate is now -1.84, with an interval from -6.70 to 0.20. No bus trips among 18 parties is
# suggestive, but it is weak evidence when only one traveller in seven takes the bus.
