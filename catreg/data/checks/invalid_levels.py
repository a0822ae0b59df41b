"""Detect blank strings and spreadsheet errors, which must not become levels."""

import re
from collections.abc import Iterable

from catreg.data.checks.level_order import has_explicit_levels
from catreg.data.frame import ModelFrame
from catreg.errors import CatregError, format_list
from catreg.formula.values import Factor

# #VALUE!, #DIV/0!, #NAME? and their translations; #N/A; an overflowed cell; LibreOffice's Err:502.
SPREADSHEET_ERROR = re.compile(
    r"#[¡¿]?[^\W\d][\w/.]*[!?]|#(?:N/[AD]|NV|GETTING_DATA)|#{4,}|Err:\d{3}", re.IGNORECASE
)
BLANK = re.compile(r"[\s\u200b\ufeff]*")


def find_spreadsheet_errors(levels: Iterable[str]) -> list[str]:
    return [level for level in levels if SPREADSHEET_ERROR.fullmatch(level.strip())]


def require_valid_outcomes(frame: ModelFrame, label: str) -> None:
    """Raise if a row in use has blank text or a spreadsheet error as its response."""
    response = frame.values[label]
    if not isinstance(response, Factor):
        return
    invalid_levels = [
        *filter(BLANK.fullmatch, response.levels),
        *find_spreadsheet_errors(response.levels),
    ]
    if not invalid_levels or has_explicit_levels(frame.variables[label]):
        return
    used_levels = set(response[frame.cases.indices].list_used_levels(frame.weights))
    if invalid_levels := [level for level in invalid_levels if level in used_levels]:
        cause = "blank text" if BLANK.fullmatch(invalid_levels[0]) else "a spreadsheet error"
        raise CatregError(
            f"The response {label} contains {format_list(invalid_levels)}: {cause}, which could "
            "be a missing value or an outcome. Replace it with None or a label in the data, or "
            "list the outcomes in the formula with factor(..., levels = c(...))."
        )
