"""Checks for probable errors in predictors and in the levels of a response."""
