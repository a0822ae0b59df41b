"""Run doctests after ``from catreg import *``, with a non-interactive matplotlib backend."""

import os
import sys

import numpy as np
import pandas as pd
import pytest

import catreg

os.environ["MPLBACKEND"] = "Agg"


@pytest.fixture(autouse=True)
def _import_public_names(doctest_namespace):
    doctest_namespace.update({name: getattr(catreg, name) for name in catreg.__all__}, np=np, pd=pd)


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")
