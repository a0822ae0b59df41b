"""The printed layout of each model, as in R."""
