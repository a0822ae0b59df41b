"""Readers for data files."""

from catreg.io.read import read_data

__all__ = ["read_data"]
