"""Convert users' tables and columns to R values, and align their rows."""
