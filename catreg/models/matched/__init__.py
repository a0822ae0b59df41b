"""Models for matched and sparse binary data: `clogit` and `logistf`."""
