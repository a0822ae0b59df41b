"""Logits for nested dichotomies."""
