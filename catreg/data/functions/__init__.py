"""Public data functions: model_matrix, the factor functions and expand_grid."""
