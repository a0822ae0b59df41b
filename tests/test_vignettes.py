"""The vignettes run, and their rendered pages are up to date."""

import re
import runpy
from pathlib import Path

import matplotlib
import pytest

VIGNETTE_DIRECTORY = Path(__file__).parent.parent / "vignettes"
RENDERER = runpy.run_path(str(VIGNETTE_DIRECTORY / "render.py"))
STALE_MESSAGE = "Run `python vignettes/render.py`, and check the numbers that the prose quotes."

# Iteration counts and final gradients depend on rounding. The patterns match clm's, then mlogit's.
OPTIMIZER_DIAGNOSTICS = re.compile(r"\d+\(\d+\) +\S+|^\d+ iterations$|^g'\(-H\).*", re.MULTILINE)
NUMBER = re.compile(r"(-?\d+\.\d+(?:e[-+]\d+)?)")

for_each_vignette = pytest.mark.parametrize("source", RENDERER["VIGNETTES"], ids=lambda p: p.stem)


def parse_page(page):
    """Return alternating words and numbers; the seventh digit may differ between machines."""
    parts = NUMBER.split(OPTIMIZER_DIAGNOSTICS.sub("", page.read_text(encoding="utf-8")))
    return [float(part) if i % 2 else part.split() for i, part in enumerate(parts)]


def add_tolerance(parts):
    return [pytest.approx(x, rel=1e-5, abs=0) if isinstance(x, float) else x for x in parts]


def list_figures(directory, source):
    return {path.name for path in directory.glob(f"figures/{source.stem}-*.png")}


@for_each_vignette
def test_page_matches_its_rendered_source(source, tmp_path):
    matplotlib.use("agg")
    rendered_page = RENDERER["render_vignette"](source, tmp_path)
    assert parse_page(source.with_suffix(".md")) == add_tolerance(parse_page(rendered_page)), (
        STALE_MESSAGE
    )
    assert list_figures(VIGNETTE_DIRECTORY, source) == list_figures(tmp_path, source), STALE_MESSAGE


@for_each_vignette
def test_page_is_indexed_and_its_links_resolve(source):
    page = source.with_suffix(".md")
    assert f"]({page.name})" in (VIGNETTE_DIRECTORY / "README.md").read_text(encoding="utf-8")
    links = re.findall(r"\]\(([\w./-]+\.(?:md|png))", page.read_text(encoding="utf-8"))
    assert links
    assert [link for link in links if not (VIGNETTE_DIRECTORY / link).exists()] == []
