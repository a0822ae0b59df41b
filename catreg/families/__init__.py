"""Response distributions as functions of linear predictors: no labels and no optimizer."""
