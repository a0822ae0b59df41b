"""Negative binomial and loglinear models of counts."""
