"""An ordinal response is fitted in a meaningful order of levels, or raises an error."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import make_frame

from catreg import *
from catreg.formula.values import make_collation_key

FITTERS = {
    "polr": lambda response, table: polr(f"{response} ~ x", table),
    "clm": lambda response, table: clm(f"{response} ~ x", table),
    "clmm": lambda response, table: clmm(f"{response} ~ x + (1 | k)", table),
    **{
        family.__name__: lambda response, table, family=family: vglm(
            f"{response} ~ x", family(parallel=True), table
        )
        for family in (acat, cratio, sratio, cumulative)
    },
    "propodds": lambda response, table: vglm(f"{response} ~ x", propodds, table),
}
for_each_fitter = pytest.mark.parametrize("fitter", FITTERS.values(), ids=FITTERS)

# Each is in its true order, which no string sort reproduces.
MISSORTED_SCALES = [
    "Low|Medium|High",
    "LOW|MED|HIGH",
    "Low|High",
    "Very low|Low|High",
    "Below average|Average|Above average",
    "Small|Medium|Large|Extra large",
    "Easy|Medium|Hard",
    "Loss|Draw|Win",
    "very_low|low|high|very_high",
    "VeryLow|Low|Moderate|VeryHigh",
    "Low risk|Intermediate risk|High risk|Very high risk",
    "Lower|Lower middle|Upper middle|High",
    "Low|Medium|High|Don't know",
    "Disagree|Neutral|Agree",
    "Strongly disagree|Disagree|Agree|Strongly agree",
    "Disagree|Neither agree nor disagree|Agree",
    "Disagree|Somewhat agree|Agree",
    "Very dissatisfied|Somewhat dissatisfied|Somewhat satisfied|Very satisfied",
    "Not at all satisfied|Slightly satisfied|Very satisfied|Extremely satisfied",
    "Not too happy|Pretty happy|Very happy|Extremely happy",
    "Never|Rarely|Sometimes|Often|Always",
    "Never|Sometimes|Often",
    "Never|Monthly|Weekly|Daily",
    "Not at all|Several days|More than half the days|Nearly every day",
    "Once a year|Once a month|Once a week",
    "Unlikely|Likely|Very likely",
    "Unlikely|Somewhat likely|Very likely",
    "Definitely not|Probably not|Probably|Definitely",
    "No|Maybe|Yes",
    "Poor|Fair|Good|Very good|Excellent",
    "Bad|OK|Good",
    "Below average|Average|Above average|Excellent",
    "None|Mild|Moderate|Severe",
    "None|Some|Marked",
    "Not at all|A little|Moderately|Extremely",
    "Small|Medium|Large|Very large",
    "Strongly disagree|2|3|4|Strongly agree",
    "Disagree|Not sure|Agree",
    "None|Few|Many",
    "S|M|L|XL",
    "Not important|Slightly important|Important|Very important",
    "Less than high school|High school|Some college|Bachelor's degree|Graduate degree",
    "Primary|Secondary|Higher",
    "Much worse|Worse|Same|Better|Much better",
    "Too little|About right|Too much",
    "Underweight|Normal|Overweight|Obese",
    "1|2|10",
    "5|10",
    "-2|-1|0|1",
    "0.5|2.5|10.5",
    "<5|5-10|10+",
    "Under 18|18-64|65 or older",
    "None|1-2|3+",
    "Grade 8|Grade 9|Grade 10",
    "Stage IV|Stage V|Stage IX",
    "one|two|three",
    "(0,5]|(5,100]|(100,Inf]",
    "(-inf, -1.0]|(-1.0, 2.0]|(2.0, inf]",
    "$5,000-$9,999|$10,000-$49,999|$50,000+",
    "$500|$2k|$1M",
    "1 day|1 week|1 month",
    "Meh (1)|Fine (2)|Super (3)",
]
# Each is in string sort order, which is valid.
SORTED_SCALES = [
    "A|B|C",
    "A|B|C|D|I|L|M",
    "Better|Same|Worse",
    "Mild|Moderate|Severe",
    "Absent|Mild|Moderate|Severe",
    "Fair|Good|Very good",
    "No|Not sure|Yes",
    "Always|Often|Sometimes",
    "Daily|Monthly|Never",
    "Agree|Disagree",
    "Not too happy|Pretty happy|Very happy",
    "Primary|Secondary|Tertiary",
    "First|Second|Third",
    "1|2|3",
    "01|02|10",
    "-1|0|1",
    "0|1-2|3+",
    "18-24|25-64|>64",
    "0-9|10-19|20+",
    "I|II|III|IV",
    "IA|IB|IIA|III",
    "A1|A2|B1|B2|C1",
    "T1N0|T1N1|T2N0",
    "12 hours|2 days|3 weeks",
    "1 High|2 Low|3 Medium",
    "1 - Daily|2 - Weekly|3 - Never",
    "a) 20|b) 10|c) 5",
    "2020-11|2020-12|2021-01",
    "apple|banana|cherry",
]


def make_rated_frame(levels, categories=None):
    """Shuffled rows with a repeated index; ``t`` holds strings unless ``categories`` are given."""
    frame = make_frame(240)
    latent = frame.x + frame.k / 2 + np.random.default_rng(2).logistic(size=len(frame))
    frame["code"] = pd.qcut(latent, len(levels), labels=False)
    frame["t"] = np.array(levels)[frame.code]
    if categories is not None:
        frame["t"] = pd.Categorical(frame.t, categories, ordered=True)
    return frame.sample(frac=1, random_state=3).set_axis(np.arange(len(frame)) % 50)


@pytest.mark.parametrize("scale", MISSORTED_SCALES)
def test_sorted_levels_that_contradict_a_scale_raise(scale):
    levels = scale.split("|")
    frame = make_rated_frame(levels)
    for key in str, str.casefold, make_collation_key:
        table = frame.assign(t=pd.Categorical(frame.t, sorted(levels, key=key)))
        for fitter in FITTERS.values():
            with pytest.raises(CatregError, match="sorted alphabetically, and that order"):
                fitter("t", table)


@pytest.mark.parametrize(("index", "scale"), list(enumerate(MISSORTED_SCALES + SORTED_SCALES)))
def test_valid_order_equals_the_fit_to_integer_codes(index, scale):
    levels, fitter = scale.split("|"), list(FITTERS.values())[index % len(FITTERS)]
    frame = make_rated_frame(levels, levels)
    assert fitter("t", frame).estimates == pytest.approx(fitter("code", frame).estimates)


def test_reversed_scale_is_valid():
    frame = make_rated_frame(["Low", "Medium", "High"], ["High", "Medium", "Low"])
    assert coef(polr("t ~ x", frame))["x"] == pytest.approx(-coef(polr("code ~ x", frame))["x"])


@for_each_fitter
@pytest.mark.parametrize(
    "response",
    [
        "factor(t)",
        "ordered(t)",
        "as.factor(t)",
        "factor(t, ordered = TRUE)",
        "fct_rev(t)",
        "as.integer(factor(t))",
        "factor(t, labels = c('a', 'b', 'c'))",
        "factor(t, levels = levels(factor(t)))",
    ],
)
def test_formula_functions_do_not_hide_a_sorted_order(fitter, response):
    with pytest.raises(CatregError, match="sorted alphabetically"):
        fitter(response, make_rated_frame(["Low", "Medium", "High"]))


@pytest.mark.parametrize(
    "response", ["factor(t, levels = c({}))", "ordered(t, c({}))", "droplevels(factor(t, c({})))"]
)
def test_levels_listed_in_the_formula_are_accepted(response):
    frame = make_rated_frame(["High", "Low", "Medium"])
    fit = polr(response.format("'High', 'Low', 'Medium'") + " ~ x", frame)
    assert fit.estimates == pytest.approx(polr("code ~ x", frame).estimates)


def test_numerals_converted_to_numbers_are_accepted():
    frame = make_rated_frame(["1", "2", "10"])
    assert polr("factor(as.numeric(t)) ~ x", frame).outcomes == ("1", "2", "10")


def test_only_levels_in_use_are_checked():
    frame = make_rated_frame(["None", "Mild", "Moderate", "Severe"]).astype({"t": "category"})
    fit = polr("droplevels(t) ~ x", frame[frame.t != "None"])
    assert fit.outcomes == ("Mild", "Moderate", "Severe")


@for_each_fitter
def test_error_for_strings_suggests_a_placeholder_order(fitter):
    with pytest.raises(CatregError, match=r"levels = c\(<lowest>, \.\.\., <highest>\)") as error:
        fitter("t", make_rated_frame(["Low", "Medium", "High"]))
    assert "'High'" not in str(error.value)


@for_each_fitter
def test_unordered_arrow_dictionary_raises(fitter):
    frame = make_frame()[["x", "k", "y"]]
    encoded = pa.array(frame.y.tolist()).dictionary_encode()
    table = pa.table({"y": encoded, "x": frame.x, "k": frame.k})
    for source in (
        table,
        table.to_pandas(types_mapper=pd.ArrowDtype),
        {"y": encoded, "x": frame.x, "k": frame.k},
    ):
        for response in "y", "ordered(y)":
            with pytest.raises(CatregError, match="unordered Arrow dictionary"):
                fitter(response, source)


@pytest.mark.parametrize("ordered", [None, True])
def test_categories_argument_states_the_order_of_a_parquet_dictionary(tmp_path, ordered):
    frame, path = make_frame(), tmp_path / "ratings.parquet"
    encoded = pa.array(frame.y.tolist()).dictionary_encode()
    pq.write_table(pa.table({"y": encoded, "x": frame.x}), path)
    table = read_data(path)
    with pytest.raises(CatregError, match="unordered Arrow dictionary"):
        polr("y ~ x", table.assign(y=pd.Categorical(table.y, ordered=ordered)))
    table["y"] = pd.Categorical(table.y, list("ABCD"), ordered=ordered)
    assert polr("y ~ x", table).estimates == pytest.approx(polr("y ~ x", frame).estimates)


def test_astype_states_the_order_of_a_parquet_dictionary(tmp_path):
    frame, path = make_frame(), tmp_path / "ratings.parquet"
    encoded = pa.array(frame.y.tolist()).dictionary_encode()
    pq.write_table(pa.table({"y": encoded, "x": frame.x}), path)
    table = read_data(path)
    with pytest.raises(CatregError, match="unordered Arrow dictionary"):
        polr("y ~ x", table.astype({"y": "category"}))
    table = table.astype({"y": pd.CategoricalDtype(list("ABCD"), ordered=True)})
    assert polr("y ~ x", table).estimates == pytest.approx(polr("y ~ x", frame).estimates)


def test_arrow_dictionary_in_the_callers_scope_raises():
    frame = make_frame()
    encoded = pa.array(frame.y.tolist()).dictionary_encode()  # noqa: F841
    with pytest.raises(CatregError, match="unordered Arrow dictionary"):
        polr("encoded ~ x", frame)


def test_arrow_and_polars_columns_with_a_stated_order_fit():
    frame = make_frame()[["x", "y"]]
    expected = pytest.approx(polr("y ~ x", frame).estimates)
    encoded = pa.table({"y": pa.array(frame.y.tolist()).dictionary_encode(), "x": frame.x})
    table = pl.DataFrame({"y": frame.y.tolist(), "x": frame.x.to_numpy()})
    assert polr("y ~ x", pa.Table.from_pandas(frame)).estimates == expected
    assert polr("factor(y, levels = c('A', 'B', 'C', 'D')) ~ x", encoded).estimates == expected
    assert polr("y ~ x", table.cast({"y": pl.Enum(list("ABCD"))})).estimates == expected
    with pytest.raises(CatregError, match="order would be a guess"):
        polr("y ~ x", table.cast({"y": pl.Categorical}))


def test_count_matrix_with_sorted_columns_raises():
    frame = make_rated_frame(["Low", "Medium", "High"])
    counts = pd.crosstab(frame.k.to_numpy(), frame.t.to_numpy())
    groups = counts.assign(k=counts.index)
    with pytest.raises(CatregError, match=r"sorted alphabetically.*cbind"):
        vglm("counts ~ k", propodds, groups)
    assert vglm("cbind(Low, Medium, High) ~ k", propodds, groups).converged


def test_continuation_logits_check_the_order():
    levels = ["Low", "Medium", "High"]
    column = make_rated_frame(levels, levels).t
    for source in levels, column, column.unique(), column.cat.categories:
        assert continuationLogits(source).levels == levels
    text = column.astype(str)
    for source in (
        sorted(levels),
        set(levels),
        text,
        text.astype("category"),
        text.astype("category").cat.categories,
        np.array(["Medium", "High", "Low"]),
        pa.array(text).dictionary_encode(),
    ):
        with pytest.raises(CatregError, match="from lowest to highest"):
            continuationLogits(source)


def test_ordinal_logitgof_checks_the_order():
    frame = make_rated_frame(["Low", "Medium", "High"])
    fit = multinom("t ~ x", frame)
    for arguments in (fit,), (frame.t, fitted(fit)):
        with pytest.raises(CatregError, match="sorted alphabetically"):
            logitgof(*arguments, ord=True)
