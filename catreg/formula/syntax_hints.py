"""Error hints that translate the syntax of Python and other packages into R's."""

from collections.abc import Collection

PYTHON_MODULES = ("np", "numpy", "math")
LOGICAL_OPERATOR_HINT = "In R, and, or and not are &, | and !, as in I(a > 0 & !b)."

# By the token at which parsing stops.
HINTS_BY_TOKEN = {
    **dict.fromkeys(("and", "or", "not"), LOGICAL_OPERATOR_HINT),
    "in": 'R tests membership as x %in% c("a", "b").',
    "is": "R tests for missing values with is.na(x).",
    "if": "R writes a conditional as ifelse(condition, yes, no).",
    "[": 'R writes a list as c("a", "b").',
    "{": "Put arithmetic inside I(), as in I(x + 1).",
    "%": "R writes the remainder as x %% 2.",
    "/": "R writes integer division as x %/% 2.",
    "=": "Compare with ==, and put ~ between the response and the predictors.",
    "@": "Refer to a Python variable by its name, without @.",
    **dict.fromkeys("\u201c\u201d\u2018\u2019", "Use straight quotes."),
    **dict.fromkeys("\u2212\u2013", "Use a plain minus sign, -."),
    **dict.fromkeys("\u223c\u02dc", "Use a plain tilde, ~."),
}
# By the name of a function or method.
R_EQUIVALENTS = {
    name: equivalent
    for names, equivalent in {
        "Q": "`a b`, in backticks",
        "Treatment": 'relevel(x, ref = "a") in place of C(x, Treatment("a"))',
        "Sum": "C(x, contr.sum)",
        "Helmert": "C(x, contr.helmert)",
        "Poly": "C(x, contr.poly)",
        "center": "scale(x, scale = FALSE)",
        "standardize zscore": "scale(x)",
        "cr cc s te": "ns(x, df = 4) for a smooth curve",
        "ln": "log(x)",
        "power pow square": "I(x^2)",
        "where select case_when recode map": "ifelse(condition, yes, no)",
        "maximum": "pmax(a, b)",
        "minimum": "pmin(a, b)",
        "clip": "pmin(pmax(x, low), high)",
        "std": "sd(x)",
        "ceil": "ceiling(x)",
        "len": "length(x)",
        "int": "as.integer(x)",
        "float": "as.numeric(x)",
        "str": "as.character(x)",
        "bool": "as.logical(x)",
        "astype": "as.numeric(x) or factor(x)",
        "Categorical": "factor(x)",
        "isin": 'x %in% c("a", "b")',
        "isna isnull isnan": "is.na(x)",
        "notna notnull": "!is.na(x)",
        "fillna": "ifelse(is.na(x), 0, x)",
        "qcut ntile": "cut(x, quantile(x, 0:4/4), include.lowest = TRUE)",
        "lower": "tolower(x)",
        "upper": "toupper(x)",
        "strip": "trimws(x)",
        "contains": 'grepl("a", x)',
        "list": 'c("a", "b")',
    }.items()
    for name in names.split()
}


def get_syntax_hint(token: str, previous_token: str) -> str:
    """Return the hint for a syntax error at `token`, or an empty string."""
    if previous_token == "not":
        return LOGICAL_OPERATOR_HINT
    if token.startswith("."):
        return "R has functions in place of methods, as in mean(log(x))."
    return "" if token == "/" != previous_token else HINTS_BY_TOKEN.get(token, "")


def get_function_hint(name: str, functions: Collection[str]) -> str:
    """Return the hint for an unknown function, such as ``np.where`` or ``age.mean``."""
    base_name = name.rpartition(".")[2]
    if base_name in R_EQUIVALENTS:
        return f"Write {R_EQUIVALENTS[base_name]}."
    if base_name == "not":
        return LOGICAL_OPERATOR_HINT
    return f"Write {base_name}(x, ...)." if base_name in functions else ""


def get_name_hint(name: str, columns: Collection[str]) -> str:
    """Return the hint for an unknown name, such as ``df.age``, ``age.values`` or ``np.nan``."""
    if name in ("None", "np.nan", "pd.NA"):
        return "R writes a missing value as NA, and tests for one with is.na(x)."
    if name in ("np.inf", "math.inf"):
        return "R writes infinity as Inf."
    if "." in name and (column_names := [part for part in name.split(".") if part in columns]):
        return f"Name the column alone, as {column_names[-1]}."
    return ""
