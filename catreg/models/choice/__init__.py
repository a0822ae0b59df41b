"""Discrete choice models: the conditional, nested and mixed logit, and the multinomial probit."""
