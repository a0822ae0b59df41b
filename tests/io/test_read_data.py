"""A file gives the fit that its table gives, or a message that names the cause and the option."""

import re
import subprocess
import sys

import pandas as pd
import pytest

from catreg import *

FORMULA = "Improved ~ Treatment + town + Age + dose"
TRIAL = data("Arthritis").assign(
    town=lambda d: (d["ID"] % 2).map({0: "Évry", 1: "Zug am See"}),
    dose=lambda d: 1000.25 + d["ID"] * 37 % 50 * 1.5,
    Age=lambda d: d["Age"].mask(d["ID"] == 9),
)
AS_TEXT = TRIAL.astype(dict.fromkeys(["Improved", "Treatment"], "str"))
CLEAN = TRIAL.to_csv(index=False, na_rep="NA", lineterminator="\n")


def assert_same_fit(frame, source=AS_TEXT):
    fit, expected = multinom(FORMULA, frame), multinom(FORMULA, source)
    assert (fit.spec.labels, nobs(fit)) == (expected.spec.labels, 83)
    assert fit.estimates == pytest.approx(expected.estimates, rel=1e-9)


@pytest.fixture
def write_file(tmp_path):
    def write_content(text, encoding="utf-8", name="trial.csv"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return write_content


EQUIVALENT_FILES = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "byte-order mark": "\ufeff" + TRIAL.iloc[:, 1:].to_csv(index=False),
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "spaces around values": CLEAN.replace(",", " , ").replace("\n", " \n"),
    "one accent stored apart": CLEAN.replace("É", "E\u0301", 1),
    "one unbreakable space": CLEAN.replace("Zug am", "Zug\xa0am", 1),
    "blank lines": "\n\n" + CLEAN.replace("\n", "\n\n", 9),
    "empty rows": ",,,,,,\n" + CLEAN.replace("\n", "\n,,,,,,\n", 9),
    "empty last column": CLEAN.replace("\n", ",\n"),
    "row names without a header": TRIAL.to_csv(index_label=False),
}


@pytest.mark.parametrize("text", EQUIVALENT_FILES.values(), ids=EQUIVALENT_FILES)
def test_formatting_variants_give_the_same_fit(write_file, text):
    frame = read_data(write_file(text))
    assert len(frame) == 84
    assert_same_fit(frame)


@pytest.mark.parametrize(
    ("text", "encoding", "remedy", "options"),
    [
        (TRIAL.to_csv(sep=";", decimal=","), "utf-8", 'decimal=","', {"decimal": ","}),
        (TRIAL.to_csv(float_format="{:,}".format), "utf-8", 'thousands=","', {"thousands": ","}),
        ("A trial\n\n" + CLEAN, "utf-8", "skiprows=", {"skiprows": 2}),
        ("A trial, in 1988\n" + CLEAN, "utf-8", "skiprows=", {"skiprows": 1}),
        ("A trial,,,,,,\n" + CLEAN, "utf-8", "skiprows=", {"skiprows": 1}),
        (
            CLEAN.replace("\n", ",\n").replace(",\n", "\n", 1),
            "utf-8",
            "index_col=False",
            {"index_col": False},
        ),
        (CLEAN, "cp1252", 'encoding="cp1252"', {"encoding": "cp1252"}),
        (CLEAN, "utf-16", 'encoding="utf-16"', {"encoding": "utf-16"}),
    ],
    ids=range(8),
)
def test_ambiguous_file_error_names_the_option(write_file, text, encoding, remedy, options):
    path = write_file(text, encoding)
    with pytest.raises(CatregError, match=re.escape(remedy)):
        read_data(path)
    assert_same_fit(read_data(path, **options))


def test_none_is_a_level_and_na_values_adds_markers(write_file):
    frame = read_data(write_file(CLEAN.replace("Zug am See", "n/a")), na_values="n/a")
    assert frame.isna().sum()[["Improved", "Age", "town"]].tolist() == [0, 1, 42]


def test_requested_dtype_is_kept(write_file):
    assert read_data(write_file("code\n07 \n08\n"), dtype="str")["code"].tolist() == ["07", "08"]


@pytest.mark.parametrize("corner", [0, 2])
def test_workbook_gives_the_same_fit(tmp_path, corner):
    pytest.importorskip("openpyxl")
    padded = AS_TEXT.assign(town=TRIAL["town"] + " ")
    padded.to_excel(tmp_path / "trial.xlsx", index=False, startrow=corner, startcol=corner)
    frame = read_data(tmp_path / "trial.xlsx")
    assert list(frame) == list(TRIAL)
    assert_same_fit(frame)


@pytest.mark.parametrize("extension", ["dta", "sav"])
def test_value_labels_become_levels_in_the_order_of_their_codes(tmp_path, extension):
    write_content = getattr(pytest.importorskip("pyreadstat"), f"write_{extension}")
    coded = AS_TEXT[list(TRIAL.columns.drop("Sex"))].assign(
        Improved=TRIAL["Improved"].cat.codes * 5
    )
    labels = {"Improved": {10: "Marked", 0: "None", 5: "Some"}, "ID": {57: "first"}}
    write_content(coded, path := tmp_path / f"trial.{extension}", variable_value_labels=labels)
    with pytest.warns(CatregWarning, match="Only some values of 'ID' have labels"):
        frame = read_data(path)
    assert frame["Improved"].cat.categories.tolist() == ["None", "Some", "Marked"]
    assert frame.attrs["value_labels"] == labels
    assert_same_fit(frame, TRIAL)
    assert coef(polr(FORMULA, frame)).to_dict() == pytest.approx(
        coef(polr(FORMULA, TRIAL)).to_dict()
    )


def test_r_files_keep_their_factors(tmp_path):
    rdata = pytest.importorskip("rdata")
    stored = TRIAL.astype({"town": object})
    rdata.write_rds(tmp_path / "trial.rds", stored)
    rdata.write_rda(tmp_path / "both.rda", {"trial": stored, "wine": data("wine")})
    assert_same_fit(read_data(tmp_path / "trial.rds"), TRIAL)
    assert_same_fit(read_data(tmp_path / "both.rda", name="trial"), TRIAL)
    with pytest.raises(CatregError, match=r"'trial', 'wine'. Choose one with name="):
        read_data(tmp_path / "both.rda")


@pytest.mark.parametrize(("name", "library"), [("a.sav", "pyreadstat"), ("a.rds", "rdata")])
def test_a_missing_reader_names_the_extra(write_file, name, library):
    # A lazy import is resolved once per process, so the library is hidden in a new one.
    script = (
        f"import sys; sys.modules[{library!r}] = None; import catreg; catreg.read_data(sys.argv[1])"
    )
    command = [sys.executable, "-c", script, write_file("", name=name)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    last_line = result.stderr.splitlines()[-1]
    assert "CatregError" in last_line
    assert 'pip install ".[files]"' in last_line


@pytest.mark.parametrize("extension", ["xlsx", "dta", "sav", "rds", "rda", "json"])
def test_content_that_mismatches_the_extension_is_rejected(write_file, extension):
    with pytest.raises(CatregError, match=f"a.{extension}"):
        read_data(write_file(CLEAN, name=f"a.{extension}"))


def test_misspelt_file_name_gets_a_suggestion(write_file):
    with pytest.raises(CatregError, match=r"Did you mean 'trial.csv'"):
        read_data(write_file(CLEAN).with_name("trail.csv"))


@pytest.mark.parametrize("separator", ",;")
def test_comments_above_the_header_do_not_hide_its_separator(write_file, separator):
    path = write_file("# A trial\n# Leeds | 1988\n" + CLEAN.replace(",", separator))
    assert_same_fit(read_data(path, comment="#"))


@pytest.mark.parametrize("name", ["trial.csv", "trial.xlsx"])
def test_misspelt_option_gets_a_suggestion(write_file, name):
    with pytest.raises(CatregError, match="Did you mean 'skiprows'"):
        read_data(write_file(CLEAN, name=name), skiprow=1)


def test_workbook_columns_keep_their_types_beside_empty_cells(tmp_path):
    source = pd.DataFrame(
        {
            "flag": pd.array([True, None, False], "boolean"),
            "count": [0, 1, 1],
            "ratio": [0.1234567890123456, None, 2],
            "day": pd.to_datetime(["2024-02-29", None, "2024-03-01"]),
            "town": ["Zug", None, "None"],
        }
    )
    source.to_excel(tmp_path / "types.xlsx", index=False)
    pd.testing.assert_frame_equal(read_data(tmp_path / "types.xlsx"), source, check_exact=True)
