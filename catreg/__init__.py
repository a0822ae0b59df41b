"""Regression on categorical responses, with R's formulas, names, numbers and printout."""

from inspect import isfunction

from catreg import assessment, fitters, formula, inference, plots, prediction, report, tables
from catreg.assessment import *
from catreg.datasets import data
from catreg.errors import CatregError, CatregWarning
from catreg.fitters import *
from catreg.formula import *
from catreg.inference import *
from catreg.io import read_data
from catreg.plots import *
from catreg.prediction import *
from catreg.protocol.guards import guarded
from catreg.report import *
from catreg.settings import options
from catreg.tables import *

__all__ = ["CatregError", "CatregWarning", "data", "options", "read_data"]
__all__ += fitters.__all__
__all__ += formula.__all__
__all__ += inference.__all__
__all__ += assessment.__all__
__all__ += tables.__all__
__all__ += prediction.__all__
__all__ += plots.__all__
__all__ += report.__all__

# A misspelt or misplaced argument gets the same clear error from every public function.
globals().update(
    {name: guarded(x, __name__) for name in __all__ if isfunction(x := globals()[name])}
)
