"""Per-row arguments, subsets, and the labels of cases."""
