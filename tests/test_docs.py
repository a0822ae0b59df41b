"""The examples of the README and the manual run, and print the documented output."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
EXAMPLE = re.compile(r"^```python\n(.*?)^```\n(?:\n```text\n(.*?)^```$)?", re.DOTALL | re.MULTILINE)


def read_examples(page):
    return EXAMPLE.findall(page.read_text(encoding="utf-8"))


def split_lines(text):
    # At an exact maximum, mlogit's Newton decrement is rounding error, which varies by platform.
    text = re.sub(r"(?<=g'\(-H\)\^-1g = ).*", "", text)
    return [line.rstrip() for line in text.strip("\n").splitlines()]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if read_examples(page)], ids=lambda p: p.stem
)
def test_examples_print_the_documented_output(page, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for code, expected in read_examples(page):
        exec(compile(code, page.name, "exec"), namespace)
        actual = capsys.readouterr().out
        if expected:
            assert split_lines(actual) == split_lines(expected)
