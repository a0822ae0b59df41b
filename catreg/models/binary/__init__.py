"""Models of a binary response."""
