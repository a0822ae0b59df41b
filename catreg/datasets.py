"""The bundled data sets."""

import json
from pathlib import Path
from typing import overload

import pandas as pd

from catreg.errors import CatregError, format_suggestion


@overload
def data(name: str) -> pd.DataFrame: ...
@overload
def data() -> list[str]: ...
def data(name: str | None = None) -> pd.DataFrame | list[str]:
    """Load a bundled data set with R's factor levels and row numbers, like R's ``data``.

    Parameters
    ----------
    name
        The data set; omit it to list the available names.

    Returns
    -------
    DataFrame or list of str
        A new copy of the data, indexed from 1; or the names.

    Examples
    --------
    >>> data("Arthritis").shape
    (84, 5)
    >>> "Womenlf" in data()
    True
    """
    package_directory = Path(__file__).parent
    # A wheel holds the files inside the package; a checkout holds them beside it.
    directory = (
        package_directory / "_data"
        if (package_directory / "_data").is_dir()
        else package_directory.parent / "data"
    )
    catalogue = json.loads((directory / "datasets.json").read_text(encoding="utf-8"))
    if name is None:
        return sorted(catalogue, key=str.casefold)
    if not isinstance(name, str) or name not in catalogue:
        raise CatregError(
            f"There is no bundled data set {name!r}. {format_suggestion(name, catalogue)}"
        )
    factors = catalogue[name]["factors"]
    dtypes = {v: pd.CategoricalDtype(f["levels"], f["ordered"]) for v, f in factors.items()}
    frame = pd.read_csv(
        directory / f"{name}.csv", dtype=dtypes, keep_default_na=False, na_values="NA"
    )
    return frame.set_axis(pd.RangeIndex(1, len(frame) + 1))
