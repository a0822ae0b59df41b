"""``read_data``: dispatch on the file extension, and translate the readers' exceptions."""

from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from catreg.errors import CatregError, format_suggestion
from catreg.io.columnar import read_feather, read_parquet
from catreg.io.labelled import read_spss, read_stata
from catreg.io.r_objects import read_rds, read_workspace
from catreg.io.tabular import read_delimited, read_workbook

READERS: dict[str, Callable[..., pd.DataFrame]] = {
    ".csv": read_delimited,
    ".tsv": read_delimited,
    ".txt": read_delimited,
    ".dat": read_delimited,
    ".xlsx": read_workbook,
    ".dta": read_stata,
    ".sav": read_spss,
    ".zsav": read_spss,
    ".rds": read_rds,
    ".rda": read_workspace,
    ".rdata": read_workspace,
    ".parquet": read_parquet,
    ".feather": read_feather,
    ".arrow": read_feather,
}


def read_data(path: str | PathLike[str], **options: Any) -> pd.DataFrame:
    """Read a data file, like R's ``read.csv``, ``read.table``, ``readRDS`` and haven's readers.

    Parameters
    ----------
    path
        The file. Its extension selects the format: text (.csv, .tsv, .txt, .dat), Excel (.xlsx),
        Stata (.dta), SPSS (.sav, .zsav), R (.rds, .rda, .RData), Parquet (.parquet) or Feather
        (.feather, .arrow).
    **options
        Passed to ``pandas.read_csv``, ``read_excel``, ``read_parquet`` or ``read_feather``, or to
        pyreadstat. For an R workspace, ``name`` selects one of several data frames.

    Returns
    -------
    pandas.DataFrame
        Factors and fully labelled columns are categoricals in their stored order.
        ``attrs["value_labels"]`` maps the codes of each labelled column to its levels, and
        ``attrs["contrasts"]`` has the contrasts stored on R factors. In text files and workbooks,
        only ``NA``, ``NaN`` and empty cells are missing: ``None`` is a level.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     path = pathlib.Path(directory, "trial.csv")
    ...     data("Arthritis").to_csv(path, sep=";", index=False)
    ...     read_data(path)["Improved"].value_counts().to_dict()
    {'None': 42, 'Marked': 28, 'Some': 14}
    """
    if not isinstance(path, str | PathLike):
        raise CatregError(f"path must be a str or a Path, not {type(path).__name__}.")
    file = Path(path).expanduser()
    if (extension := file.suffix.lower()) not in READERS:
        raise CatregError(f"Cannot read {file.name}: its extension must be {', '.join(READERS)}.")
    # A partitioned Parquet data set is a directory.
    if not (file.exists() if extension == ".parquet" else file.is_file()):
        sibling_names = sorted(other.name for other in file.parent.glob(f"*{file.suffix}"))
        hint = format_suggestion(file.name, sibling_names)
        raise CatregError(f"There is no file {file}. {hint}".strip())
    try:
        return READERS[extension](file, **options)
    except ImportError as error:
        raise CatregError(
            f"Reading {extension} files requires the extra 'files'. Install it in catreg's "
            f'directory with pip install ".[files]". ({error})'
        ) from None
    except UnicodeError as error:
        raise CatregError(
            f"Cannot read {file.name}: it is not {options.get('encoding', 'UTF-8')} text. Pass its "
            f'encoding: Windows programs write encoding="cp1252" or encoding="utf-16". ({error})'
        ) from None
    except Exception as error:
        # Each library has its own exception types for a corrupt file or an unknown option.
        reason = str(error) or f"it is corrupt, or not a {extension} file."
        raise CatregError(f"Cannot read {file.name}: {reason}") from error
