"""VGAM's vector generalized linear models of a categorical response."""
