"""``kable``, ``modelsummary`` and ``extract_eq``: their options, and the escaping of names."""

import pickle
import re
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from catreg import *

SPECIAL_NAMES = ["<b>a</b> & b|c", "*5%* $x_1$ #", "[\\{~^}] `é`\nz"]


@pytest.fixture(scope="module")
def special_name_fits():
    rng = np.random.default_rng(1)
    columns = {
        name: pd.Categorical(rng.choice(SPECIAL_NAMES, 200), SPECIAL_NAMES) for name in ("y_%", "g")
    }
    frame = pd.DataFrame(columns)
    return multinom("`y_%` ~ g", frame), clm("`y_%` ~ g", frame, scale="~ g")


@pytest.fixture(scope="module")
def fits():
    women = data("Womenlf")
    return {
        "Logit": glm("partic != 'not.work' ~ hincome + children", binomial, women),
        "Nominal": multinom("partic ~ hincome", women),
    }


def parse_html_cells(markup):
    root = ElementTree.fromstring(markup.replace("<br>", "\n"))
    assert root.find(".//b") is None
    return ["".join(x.itertext()).strip() for x in root.iter() if x.tag in ("td", "th", "caption")]


def test_names_are_escaped_in_html(special_name_fits):
    assert set(SPECIAL_NAMES) <= set(
        parse_html_cells(kable(tidy(special_name_fits[0]), "html", caption=SPECIAL_NAMES[0]))
    )
    cells = parse_html_cells(modelsummary(list(special_name_fits))._repr_html_())
    assert {f"g{SPECIAL_NAMES[2]}", f"(1)\n{SPECIAL_NAMES[1]}"} <= set(cells)
    report = summary(special_name_fits[1])
    assert ElementTree.fromstring(report._repr_html_()).text == str(report)


def test_names_are_escaped_in_markdown():
    assert kable(pd.Series(SPECIAL_NAMES)).splitlines()[2:] == [
        r"|&lt;b>a&lt;/b> &amp; b\|c |",
        r"|\*5%\* \$x_1\$ #          |",
        r"|\[\\{\~\^}\] \`é\`<br>z   |",
    ]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles(special_name_fits, tmp_path):
    parts = [
        kable(special_name_fits[1], "latex", caption=SPECIAL_NAMES[2], booktabs=True),
        kable(pd.Series(SPECIAL_NAMES), "latex"),
        modelsummary(
            list(special_name_fits),
            "latex",
            stars=True,
            title=SPECIAL_NAMES[1],
            notes=SPECIAL_NAMES,
        ),
        *(extract_eq(fit, wrap=True, terms_per_line=2) for fit in special_name_fits),
    ]
    preamble = r"\documentclass{article}\usepackage{amsmath,booktabs}\begin{document}"
    (tmp_path / "a.tex").write_text("\n\n".join([preamble, *parts, r"\end{document}"]), "utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "a.tex"]
    process = subprocess.run(command, cwd=tmp_path, capture_output=True)
    assert process.returncode == 0, process.stdout[-600:]


def test_kable_options():
    frame = pd.DataFrame(
        {"a": [1234567.891, np.nan], "b": [0.126, 2], "c": ["007", None]}, ["x", "y"]
    )
    table = kable(frame, digits=[2, 1, 0], col_names=["A", "B", "C"], align="lcr", caption="T")
    assert table == (
        "Table: T\n\n"
        "|   |A          |  B  |   C|\n"
        "|:--|:----------|:---:|---:|\n"
        "|x  |1234567.89 | 0.1 | 007|\n"
        "|y  |NA         | 2.0 |  NA|"
    )
    assert repr(table) == table._repr_markdown_() == pickle.loads(pickle.dumps(table))
    assert "x" not in kable(frame, row_names=False)
    assert "<i>" in kable(pd.Series(["<i>"]), "html", escape=False)
    assert parse_html_cells(kable(frame.iloc[:0], "html"))[:3] == ["a", "b", "c"]


@pytest.mark.parametrize(
    "options",
    [{"format": "docx"}, {"digits": [1]}, {"digits": 0.5}, {"align": "x"}, {"col_names": "a"}],
)
def test_kable_rejects_invalid_options(options):
    with pytest.raises(CatregError, match=next(iter(options))):
        kable(data("menarche"), **options)


def test_outcomes_are_columns_or_rows(fits):
    wide = modelsummary(fits, stars=True).to_frame()
    assert list(wide) == ["Logit", "Nominal / not.work", "Nominal / parttime"]
    assert wide.loc["hincome"].tolist() == ["-0.042*", "0.084***", "0.090**"]
    assert wide.loc["childrenpresent"].tolist() == ["-1.576***", "", ""]
    assert wide.loc["Num.Obs."].tolist() == ["263", "263", ""]
    long = modelsummary(fits, shape="term + response ~ model").to_frame()
    assert long.loc["parttime:hincome"].tolist() == ["", "0.090"]


def test_ratios_templates_and_covariances_by_model(fits):
    logit = fits["Logit"]
    table = modelsummary(
        [logit, logit],
        "data.frame",
        estimate="{estimate} ({std.error})",
        statistic=["p.value"],
        exponentiate=[True, False],
        vcov=[None, 4 * vcov(logit)],
        coef_map={"childrenpresent": "Children", "hincome": "Income"},
        gof_map={"AIC": "Akaike"},
    )
    assert table.to_numpy().tolist() == [
        ["estimates", "Children", "estimate", "0.207 (0.060)", "-1.576 (0.585)"],
        ["estimates", "Children", "p.value", "(<0.001)", "(0.007)"],
        ["estimates", "Income", "estimate", "0.959 (0.019)", "-0.042 (0.040)"],
        ["estimates", "Income", "p.value", "(0.032)", "(0.285)"],
        ["gof", "Akaike", "", "325.7", "325.7"],
    ]


def test_covariances_by_name(fits):
    logit = fits["Logit"]
    by_name = modelsummary([logit] * 3, "text", fmt=6, vcov=["classical", "HC0", "~ region"])
    matrices = [vcov(logit), sandwich(logit), vcovCL(logit, "~ region")]
    assert by_name == modelsummary([logit] * 3, "text", fmt=6, vcov=matrices)


def test_omitting_renaming_and_formats(fits):
    table = modelsummary(
        fits,
        fmt="%.1e",
        statistic=None,
        coef_omit="Int|^ch",
        coef_rename=str.upper,
        gof_omit="IC|R2|Log",
    )
    assert table["Logit"].to_dict() == {"HINCOME": "-4.2e-02", "Num.Obs.": "263"}


def test_html_has_a_rule_above_the_fit_statistics(fits):
    assert '<tbody style="border-top: 1px solid">' in modelsummary(fits, "html")


def test_output_to_a_file(fits, tmp_path):
    modelsummary(fits, tmp_path / "a.tex")
    assert (tmp_path / "a.tex").read_text() == modelsummary(fits, "latex") + "\n"
    with pytest.raises(CatregError, match="Cannot write"):
        modelsummary(fits, tmp_path / "absent" / "a.md")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"output": "a.docx"}, "must end in"),
        ({"statistic": "{se}"}, "statistic='se'"),
        ({"coef_omit": "("}, "regular expression"),
        ({"coef_map": ["age"]}, "names no term"),
        ({"coef_rename": lambda _: "x"}, "have the label 'x'"),
        ({"gof_map": ["rmse"]}, "gof_map='rmse'"),
        ({"vcov": [None]}, "2 models"),
        ({"fmt": "abc"}, "fmt="),
        ({"shape": "model ~ term"}, "shape="),
    ],
)
def test_modelsummary_rejects_invalid_options(fits, options, message):
    with pytest.raises(CatregError, match=message):
        modelsummary(fits, **options)


def evaluate_right_sides(fit, **values):
    """Evaluate the right side of each equation, with `values` for the variables' columns."""
    text = extract_eq(fit, use_coefs=True, coef_digits=10)
    column = r"\(\\mathrm\{(\w+)\}(?:_\{\\mathrm\{\w+\}\})?\)"
    text = re.sub(column, lambda match: f"*{values[match[1]]}", text).replace(r"\cdot", "*")
    sides = re.findall(r"&= (.*?)(?: / \\sigma)?(?: \\\\)?$", text, re.MULTILINE)
    return np.ravel([pd.eval(x.strip("[]")) for x in sides if "frac" not in x])


@pytest.mark.parametrize("threshold", ["flexible", "symmetric", "equidistant"])
def test_ordinal_equations_give_the_fitted_logits(threshold):
    fit = clm(
        "rating ~ temp", data("wine"), scale="~ temp", nominal="~ contact", threshold=threshold
    )
    *limits, log_scale = evaluate_right_sides(fit, temp=1, contact=1)
    cumulative = fit.probabilities({"temp": "warm", "contact": "yes"}).iloc[0].cumsum()[:-1]
    assert limits / np.exp(log_scale) == pytest.approx(
        np.log(cumulative / (1 - cumulative)).tolist()
    )


def test_multinomial_equations_give_the_fitted_log_odds(fits):
    p = fits["Nominal"].probabilities({"hincome": 7}).iloc[0].to_numpy()
    assert evaluate_right_sides(fits["Nominal"], hincome=7) == pytest.approx(np.log(p[1:] / p[0]))


def test_second_side_of_a_dichotomy_is_the_numerator():
    splits = logits(a=dichotomy("Low", ["Medium", "High"]), b=dichotomy("High", "Medium"))
    fit = nestedlogit("Sat ~ 1", splits, data("housing"), weights="Freq")
    text = extract_eq(fit, use_coefs=True).replace(r"\mathrm", "")
    assert rf"{{Medium}})}}{{P({{Sat}} = {{High}})}} \right] &= {np.log(446 / 668):.2f}" in text


def test_small_coefficient_uses_scientific_notation():
    fit = glm("children ~ I(1000 * hincome)", binomial, data("Womenlf"))
    assert r"1.1 \times 10^{-5}" in extract_eq(fit, use_coefs=True)
