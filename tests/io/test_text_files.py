"""Text files are read as R reads them, or the error names the ambiguity."""

import random
from pathlib import Path

import pytest

from catreg import *

EXPECTED = {"dose": [1.5, 2.5, 10], "dead": [2, 5, 9], "group": ["a", "b", "c"]}
WHITESPACE_TABLES = {
    "aligned": "\n  dose  dead group\n   1.5     2  a \n   2.5     5  b\n\n  10.0     9  c\n ",
    "tabs in rows": "dose dead group\n1.5\t2\ta\n2.5 5\t\tb\n\t10 9 c\n",
    "tabs in header": "dose\tdead\tgroup\n1.5 2 a\n2.5\t5\tb\n10 9 c\n",
    "aligned tabs": "dose\t\tdead\tgroup\n1.5\t2\t\ta\n2.5\t5\t\tb\n10\t9\t\tc\n",
    "trailing tabs": "dose\tdead\tgroup\n1.5\t2\ta\t\n2.5\t5\tb\t\n10\t9\tc\t\n",
    "comments": "# A trial, 1988\ndose dead group # names\n1.5 2 a\n  # x\n2.5 5 b#x\n10 9 c\n",
    "quotes": "\"dose\" 'dead' group\r\n1.5 2 \"a\"\r\n2.5 5 'b'\r\n10 9 c\r\n",
    "row names": "dose dead group\nr1 1.5 2 a\nr2 2.5 5 b\nr3 10 9 c\n",
    "commented commas": "# A trial\ndose,dead,group\n1.5,2,a\n2.5,5,b\n10,9,c\n",
}


@pytest.fixture
def read_text(tmp_path):
    def write_and_read(content, extension="csv", **options):
        (path := tmp_path / f"sample.{extension}").write_bytes(content.encode())
        return read_data(path, **options)

    return write_and_read


@pytest.mark.parametrize("extension", ["txt", "dat"])
@pytest.mark.parametrize("content", WHITESPACE_TABLES.values(), ids=WHITESPACE_TABLES)
def test_whitespace_separates_columns(read_text, content, extension):
    assert read_text(content, extension).to_dict("list") == EXPECTED


@pytest.mark.parametrize("seed", range(20))
def test_any_mix_of_spaces_and_tabs_gives_the_same_table(read_text, seed):
    generator = random.Random(seed)
    content = "".join(
        "".join(generator.choice([" ", "\t", "   ", " \t"]) + str(cell) for cell in row)
        + generator.choice(["\n", " \n", "\t\n", "\n\n"])
        for row in [EXPECTED, *zip(*EXPECTED.values(), strict=True)]
    )
    assert read_text(content, "dat").to_dict("list") == EXPECTED


def test_output_of_write_table_keeps_quotes_and_row_names():
    frame = read_data(Path(__file__).parent / "fixtures" / "write_table.txt")
    assert frame["home town"].tolist() == ["New York", 'a "b" c', "O'Neil #1"]
    assert frame["x"].dropna().to_dict() == {1: 1.5, 3: 3}


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (
            "home town\tn\nNew York\t1\nSan Jose\t2\n",
            {"home town": ["New York", "San Jose"], "n": [1, 2]},
        ),
        ("town\nNew York\nSan Jose\n", {"town": ["New York", "San Jose"]}),
        ('"x"\n"1" 5\n"2" 7\n', {"x": [5, 7]}),
        ("#\tx\n1\t5\n2\t7\n", {"#": [1, 2], "x": [5, 7]}),
        ("n\tcolor\nr1\t1\t#fff\nr2\t2\t#aaa\n", {"n": [1, 2], "color": ["#fff", "#aaa"]}),
        ("y weight\n1 1.250\n0 3\n", {"y": [1, 0], "weight": [1.25, 3]}),
        ("a 1\nb 2\na 3\n", {"V1": ["a", "b", "a"], "V2": [1, 2, 3]}),
        ("town 2020\na 1\nb 2\n", {"town": ["a", "b"], "2020": [1, 2]}),
    ],
)
def test_layout_of_a_text_file_is_detected(read_text, content, expected):
    assert read_text(content, "txt").to_dict("list") == expected


@pytest.mark.parametrize(
    ("content", "extension", "message"),
    [
        ("a b c\n1 2 3\n4 6\n7 8 9\n", "dat", "line 3 has 2 fields, but the header has 3"),
        ("A trial\na b c\n1 2 3\n4 5 6\n", "dat", "skiprows="),
        ("A trial\na b c\n1 2 x\n4 NA y\n7 8 z\n", "dat", "skiprows="),
        ("A trial, 1988\na b c\n1 2 3\n4 5 6\n", "dat", "skiprows="),
        ("y,x,z\n1,2,5,3\n0,4,1\n1,5,6\n0,7,8\n", "csv", "data row 1 has 4 fields"),
        ("y,x\n1,2,5\n0,4,1\n1,5,6\n", "csv", "fewer names than the rows have fields"),
        ("y;income\n1;1.200\n0;950\n1;12.500\n", "csv", 'thousands="."'),
        ("y;income\n" + "0;950\n" * 200 + "1;1.234\n", "csv", 'thousands="."'),
        ("y\tincome\n1\t1.200\n0\t950\n", "tsv", 'thousands="."'),
        ("y;income\n1;1.200.000\n0;950\n", "csv", 'thousands="."'),
    ],
    ids=range(10),
)
def test_ambiguous_content_is_an_error(read_text, content, extension, message):
    with pytest.raises(CatregError, match=message):
        read_text(content, extension)


def test_decimal_points_in_a_semicolon_file(read_text):
    assert read_text("x;z\n1.234;0.5\n2.125;1\n")["x"].tolist() == [1.234, 2.125]
    assert read_text("x;z\n1.200;0\n950;1\n", decimal=".")["x"].tolist() == [1.2, 950]


def test_thousands_applies_only_where_it_groups_digits(read_text):
    content = "income;rate;day\n1.200;0.5;31.12.2024\n950;1.25;01.01.2025\n"
    assert read_text(content, thousands=".").to_dict("list") == {
        "income": [1200, 950],
        "rate": [0.5, 1.25],
        "day": ["31.12.2024", "01.01.2025"],
    }
    with pytest.raises(CatregError, match="thousands=',' does not match '2,5'"):
        read_text("x;z\n1,200;2,5\n", thousands=",")


def test_r_option_names_are_accepted(read_text):
    content = "Title\ny bmi\n1 24,5\n0 .\n"
    frame = read_text(content, "txt", dec=",", skip=1, header=True, na_strings=".", sep="")
    assert frame["bmi"].dropna().tolist() == [24.5]


def test_abbreviated_logicals_are_booleans(read_text):
    frame = read_text("flag,sex\nT,F\nF,F\n")
    assert frame.to_dict("list") == {"flag": [True, False], "sex": ["F", "F"]}


@pytest.mark.parametrize("skiprows", [1, [0], lambda index: index == 0])
def test_each_form_of_skiprows_precedes_detection(read_text, skiprows):
    content = "A trial, 1988\n" + WHITESPACE_TABLES["aligned"]
    assert read_text(content, "dat", skiprows=skiprows).to_dict("list") == EXPECTED
