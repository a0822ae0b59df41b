"""Tests of association in contingency tables."""
