"""Functions to maximize: sums over blocks, quadrature, simulation and penalties."""
