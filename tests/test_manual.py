"""The manual's index, its API reference and its table of tools by model match the package."""

import re
from functools import cache
from importlib import import_module
from pathlib import Path

import pytest
from support import LEVELS, make_choice_data, make_survey_data

import catreg
from catreg import *

DOCS = Path(__file__).parent.parent / "docs"

SURVEY_DATA, CHOICE_DATA = make_survey_data(120), make_choice_data(300)
FORMULA = "y ~ x + z + g"


def fit_choice_model(idx=("case", "alt"), **arguments):
    return mlogit("y ~ x + z | g", CHOICE_DATA, idx=list(idx), **arguments)


# Each column of the table, with the fits that it represents.
FITS_BY_COLUMN = {
    "glm": lambda: [glm("ok ~ x + z + g", binomial, SURVEY_DATA)],
    "nestedlogit": lambda: [nestedlogit(FORMULA, continuationLogits(LEVELS), SURVEY_DATA)],
    "multinom": lambda: [multinom(FORMULA, SURVEY_DATA)],
    "polr": lambda: [polr(FORMULA, SURVEY_DATA)],
    "clm": lambda: [clm(FORMULA, SURVEY_DATA)],
    "clmm": lambda: [clmm(f"{FORMULA} + (1 | cluster)", SURVEY_DATA)],
    "vglm": lambda: [
        vglm(FORMULA, family(), SURVEY_DATA) for family in (propodds, acat, multinomial)
    ],
    "mlogit": lambda: [fit_choice_model()],
    "nested": lambda: [
        fit_choice_model(nests={"a": ["low", "mid"], "b": ["high"]}, un_nest_el=True)
    ],
    "mixed": lambda: [
        fit_choice_model(rpar={"x": "n"}, R=5),
        fit_choice_model([["case", "cluster"], "alt"], rpar={"x": "n"}, R=5, panel=True),
    ],
    "probit": lambda: [fit_choice_model(probit=True, R=5)],
}


@cache
def refit_without_z(fit):
    return update(fit, ". ~ . - z")


def get_z_label(fit):
    return next(p.label for p in fit.spec.parameters if p.column == "z")


# The tools that require more arguments than the fit, or whose defaults are slow.
TOOL_CALLS = {
    "add1": lambda fit: add1(refit_without_z(fit), "~ . + z"),
    "addterm": lambda fit: addterm(refit_without_z(fit), "~ . + z"),
    "compareCoefs": lambda fit: compareCoefs(fit, refit_without_z(fit)),
    "dose_p": lambda fit: dose_p(fit, cf=[1, 2]),
    "profile": lambda fit: profile(fit, 1, maxsteps=2),
    "scoretest": lambda fit: scoretest(refit_without_z(fit), fit),
    "wald_test": lambda fit: wald_test(fit, Terms=1),
    "Boot": lambda fit: Boot(fit, R=3, seed=1),
    "change_in_coef": lambda fit: change_in_coef(fit, refit_without_z(fit)),
    "confint": lambda fit: confint(fit, get_z_label(fit), method="profile"),
    "datagrid": lambda fit: datagrid(model=fit),
    "deltaMethod": lambda fit: deltaMethod(fit, f"2 * `{get_z_label(fit)}`"),
    "Effect": lambda fit: Effect("z", fit),
    "effect": lambda fit: effect("z", fit),
    "hmftest": lambda fit: hmftest(fit, ["low", "mid"]),
    "linearHypothesis": lambda fit: linearHypothesis(fit, get_z_label(fit)),
    "mnlAveEffPlot": lambda fit: mnlAveEffPlot(fit, "z", R=10, nvals=2, plot=False, seed=1),
    "ordAveEffPlot": lambda fit: ordAveEffPlot(fit, "z", R=10, nvals=2, plot=False, seed=1),
    "predictorEffect": lambda fit: predictorEffect("z", fit),
    "pulkrob_chisq": lambda fit: pulkrob_chisq(fit, ["g"]),
    "pulkrob_deviance": lambda fit: pulkrob_deviance(fit, ["g"]),
    "vcovCL": lambda fit: vcovCL(fit, "~ cluster"),
}
TOOL_CALLS |= {
    name: lambda fit, name=name: getattr(catreg, name)(fit, "z")
    for name in ("effects", "ggpredict", "plot", "probability_curves", "wtp")
}
TOOL_CALLS |= {
    name: lambda fit, name=name: getattr(catreg, name)(fit, variables="z")
    for name in ("slopes", "avg_slopes", "comparisons", "avg_comparisons")
}
TOOLS_WITHOUT_A_FIT = {"central", "coords", "ggpairs", "halfnorm", "mosaic", "mosaicplot", "pairs"}
TOOLS_WITHOUT_A_FIT |= {"plot_roc", "qqline", "qqnorm"}


def read_section(page, heading):
    text = (DOCS / page).read_text(encoding="utf-8")
    return text.split(f"\n## {heading}\n")[1].split("\n## ")[0]


def parse_table(text):
    """Return the rows of the only table in `text`, as dicts keyed by column heading."""
    lines = [line for line in text.splitlines() if line.startswith("|")]
    header, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines)
    return [dict(zip(header, row, strict=True)) for row in rows]


def parse_names(cell):
    return re.findall(r"`(\w+)`", cell)


def read_documented_support(column):
    universal_rows = parse_table(read_section("tools.md", "For every model"))
    model_specific_rows = parse_table(read_section("tools.md", "For some models"))
    documented = {name: "✓" for row in universal_rows for name in parse_names(row["Tools"])}
    return documented | {
        name: row[column] for row in model_specific_rows for name in parse_names(row["Tool"])
    }


def is_tool_supported(name, fit):
    try:
        TOOL_CALLS.get(name, getattr(catreg, name))(fit)
    except CatregError:
        return False
    return True


@pytest.mark.filterwarnings("ignore::catreg.CatregWarning")  # the samples are tiny
@pytest.mark.parametrize("column", FITS_BY_COLUMN)
def test_the_table_of_tools_matches_their_behavior(column):
    fits, documented = FITS_BY_COLUMN[column](), read_documented_support(column)
    is_supported = {name: [is_tool_supported(name, fit) for fit in fits] for name in documented}
    actual = {
        name: "✓" if all(flags) else "some" if any(flags) else ""
        for name, flags in is_supported.items()
    }
    assert actual == documented


def test_the_table_of_tools_is_complete():
    packages = catreg.inference, catreg.diagnostics, catreg.tables, catreg.prediction, catreg.plots
    tools = {name for package in packages for name in package.__all__}
    assert tools - set(read_documented_support("glm")) == TOOLS_WITHOUT_A_FIT


def test_the_index_links_every_public_name_to_a_page_that_mentions_it():
    index = re.findall(r"\[`(\w+)`\]\(([\w/.-]+)[^)]*\)", read_section("porting.md", "Index"))
    assert {name for name, _ in index} == set(catreg.__all__)
    pages = {page: (DOCS / page).read_text(encoding="utf-8") for _, page in index}
    assert [
        (name, page) for name, page in index if not re.search(rf"\b{name}\b", pages[page])
    ] == []


def test_the_reference_lists_every_public_name_once():
    text = (DOCS / "reference.rst").read_text(encoding="utf-8")
    listed = re.findall(r"auto(?:function|class|exception):: catreg\.(\w+)", text)
    for module in re.findall(r"automodule:: (\S+)", text):
        listed += import_module(module).__all__
    assert sorted(listed) == sorted(catreg.__all__)
