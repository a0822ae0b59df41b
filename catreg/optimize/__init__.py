"""Maximization of objectives, R's optimizers, and the diagnosis of rank and separation."""
