# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # Conditional logit
#
# A [multinomial logit](multinomial_logit.md) explains a choice by attributes of the *chooser*. A
# conditional logit can also use attributes of the *alternatives*, such as their prices. Person $i$
# gets utility $V_{ij} + \varepsilon_{ij}$ from alternative $j$ and chooses the highest. With
# independent extreme-value errors,
#
# $$
# P_{ij} = \frac{\exp(V_{ij})}{\sum_k \exp(V_{ik})}
# $$
#
# In `Fishing`, 1,182 anglers chose to fish from the beach, a pier, a private boat or a charter
# boat. We know each one's monthly `income`, and the `price` and `catch` rate of all four modes.
# Comments that start with `R:` give the same call in R.
#
# ## From wide to long

# %%
# R: library(mlogit); library(lmtest)
from matplotlib import pyplot as plt

from catreg import *

# R: data(Fishing, package = "mlogit"); head(Fishing, 2)
Fishing = data("Fishing")
rprint(Fishing.head(2))

# %% [markdown]
# This is *wide* data, with a row for each angler. The model needs *long* data, with a row for each
# angler and mode. `dfidx` splits names such as `price.beach` at the dot.

# %%
# R: trips <- dfidx(Fishing, choice = "mode", varying = 2:9); head(trips, 8)
varying = [name for name in Fishing if name.startswith(("price.", "catch."))]
trips = dfidx(Fishing, choice="mode", varying=varying)
print(trips.head(8))

# %% [markdown]
# `mode` now marks the chosen row. Price and catch change within an angler's four rows, and income
# does not.
#
# ## The three parts of the formula
#
# | In `choice ~ a \| b \| c` | describes | and gets |
# |---|---|---|
# | `a` | the alternative | one coefficient |
# | `b` | the chooser | one for each alternative but the reference |
# | `c` | the alternative | one for each alternative |
#
# Only differences in utility matter. A variable that is constant for all of an angler's
# alternatives would cancel, unless its coefficient differs between them; that is why `b` needs a
# reference.

# %%
# R: fit <- mlogit(mode ~ price + catch | I(income / 1000), trips); summary(fit)
fit = mlogit("mode ~ price + catch | I(income / 1000)", trips)
print(summary(fit))

# %% [markdown]
# - `price`: ten dollars more for a mode multiplies its odds against any other by
#   $\exp(10 \times -0.0251) = 0.78$. A higher `catch` makes a mode more probable.
# - `income`: these compare each mode with the beach. A thousand dollars more a month multiplies the
#   odds of the pier against the beach by $\exp(-0.128) = 0.88$.
# - The intercepts absorb whatever else makes a mode more popular than the beach.
#
# A dollar is a dollar wherever it is spent, but a fish from a charter boat may not be worth a fish
# from the beach. Move `catch` to the third part to find out.

# %%
# R: by_mode <- mlogit(mode ~ price | I(income / 1000) | catch, trips)
# R: round(tail(coef(by_mode), 4), 2); lrtest(fit, by_mode)
by_mode = mlogit("mode ~ price | I(income / 1000) | catch", trips)
rprint(coef(by_mode).tail(4).round(2))
print(lrtest(fit, by_mode))

# %% [markdown]
# One coefficient for catch is insufficient (31.99 on 3 degrees of freedom). A unit of catch adds
# 0.76 to the utility of a charter, and between 2.54 and 3.12 to that of the other modes.
#
# ## Willingness to pay
#
# Utility has no unit, but the price coefficient converts it to dollars. An angler is as well off as
# before if the catch rate rises by one and the price by
# $-\beta_{\text{catch}} / \beta_{\text{price}}$.

# %%
# R: -coef(fit)["catch"] / coef(fit)["price"]
rprint(wtp(fit, "price", "catch").round(2))

# R: -tail(coef(by_mode), 4) / coef(by_mode)["price"]
rprint(wtp(by_mode, "price", "catch").round(2))

# %% [markdown]
# The first model values a unit of catch at 14.24 dollars, with a 95% interval of 5.36 to 23.13. The
# second gives from 30.04 on a charter to 123.32 on the beach. The first interval contains none of
# these: an interval allows for sampling error, not for a misspecified model.
#
# ## Probability curves
#
# What if charters cost more? Vary their price alone, with everything else at its mean for each
# mode. For the confidence bands we draw 1,000 sets of coefficients from their estimated sampling
# distribution, compute the curves for each, and keep the middle 95%. The `seed` makes that
# reproducible.

# %% The probability of each fishing mode against the price of a charter
prices = {"price:charter": range(30, 251, 5)}
plot(by_mode, prices, sims=1000, seed=1, xlab="Price of a charter (dollars)")
plt.show()

# %% [markdown]
# As the charter loses anglers, the other three modes all grow by the same factor. The model imposes
# this: it is the independence of irrelevant alternatives, which
# [Choice without IIA](choice_without_iia.md) tests and relaxes.
#
# ## Voting by distance
#
# In the spatial theory of voting, people prefer the party nearest to them. Distance describes a
# voter and a party together, so it varies over the alternatives, like a price.
#
# `BEPS` has each voter's attitude to `Europe`, from 1 (for integration) to 11 (against), and their
# ratings of the three party leaders. It does not have the parties' positions. **The positions below
# are assumed, for illustration**; a real study would take them from a survey or from manifestos.

# %%
# R: data(BEPS, package = "carData"); parties <- levels(BEPS$vote)
# R: BEPS[paste0("leader.", parties)] <- BEPS[c("Hague", "Blair", "Kennedy")]
# R: BEPS[paste0("position.", parties)] <- list(9, 4, 3)
BEPS = data("BEPS")
parties = ["Conservative", "Labour", "Liberal Democrat"]
leaders = [f"leader.{party}" for party in parties]
positions = [f"position.{party}" for party in parties]
BEPS[leaders] = BEPS[["Hague", "Blair", "Kennedy"]]
BEPS[positions] = [9, 4, 3]

# R: votes <- dfidx(BEPS, choice = "vote", varying = 11:16)
# R: votes$distance <- abs(votes$Europe - votes$position)
votes = dfidx(BEPS, choice="vote", varying=leaders + positions)
votes["distance"] = abs(votes["Europe"] - votes["position"])

# R: spatial <- mlogit(vote ~ distance + leader, votes); coeftest(spatial)
spatial = mlogit("vote ~ distance + leader", votes)
print(coeftest(spatial))

# %% [markdown]
# Each point of distance from a party multiplies its odds by $\exp(-0.154) = 0.86$. One point of
# liking for its leader offsets $0.740 / 0.154 = 4.8$ points of distance.
#
# A voter who moves along the scale changes all three distances at once, so it would make no sense
# to vary one and hold the others. `derive` tells the plot how to recompute them. (Had we written
# `abs(Europe - position)` in the formula, `derive` would be unnecessary.)

# %% The probability of voting for each party against the voter's attitude to Europe
plot(spatial, "Europe", derive={"distance": "abs(Europe - position)"}, sims=1000, seed=1)
plt.show()

# %% [markdown]
# The curves bend at the parties' positions. Below 3 and above 9 they are flat: a step there changes
# the distance to every party equally, and only differences matter.
