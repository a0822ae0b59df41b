"""Cumulative link models: `polr`, `clm` and `clmm`."""
