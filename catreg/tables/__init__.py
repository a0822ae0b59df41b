"""Tidy frames, Stata's table, and tables and equations in Markdown, HTML and LaTeX."""

from catreg.tables.augmenting import augment
from catreg.tables.coefficient_comparison import compareCoefs
from catreg.tables.equations import extract_eq
from catreg.tables.kable import kable
from catreg.tables.modelsummary import modelsummary
from catreg.tables.outcomes import mnlSig, outcome_contrasts
from catreg.tables.tidying import glance, tidy

__all__ = [
    "augment",
    "compareCoefs",
    "extract_eq",
    "glance",
    "kable",
    "mnlSig",
    "modelsummary",
    "outcome_contrasts",
    "tidy",
]
