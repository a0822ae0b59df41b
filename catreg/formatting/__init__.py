"""R's number formatting and table layout, and the report types that tools return."""

from catreg.formatting.objects import rprint

__all__ = ["rprint"]
