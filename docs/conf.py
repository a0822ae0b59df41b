"""Sphinx configuration: run ``sphinx-build -W -c docs . site`` in the repository root."""

import re

from docutils import nodes
from docutils.utils.math.latex2mathml import tex2mathml

project = html_title = "catreg"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
root_doc = "docs/index"
include_patterns = ["docs/**", "vignettes/*.md", "data/README.md", "CHANGELOG.md"]

myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3
smartquotes = False  # the prime in x'b is not a quotation mark
add_module_names = False
autodoc_typehints = "none"
napoleon_google_docstring = False
napoleon_use_param = False  # parameters that share a description stay in one entry
napoleon_use_rtype = False
strip_signature_backslash = True  # napoleon escapes the underscore of a name such as vcov_
default_role = "literal"  # docstrings write parameter names in single backticks

html_theme = "furo"
html_static_path = html_css_files = ["site.css"]
html_show_copyright = html_copy_source = False
html_math_renderer = "mathml"


def add_navigation(app, page, source):
    """Generate the sidebar from the index's tables, so that the page stays plain Markdown."""
    if page == root_doc:
        for section in source[0].split("\n## ")[1:]:
            if pages := re.findall(r"^\| \[(.+?)\]\((.+?)\)", section, re.MULTILINE):
                entries = "".join(f"{title} <{path}>\n" for title, path in pages)
                caption = section.splitlines()[0]
                source[0] += f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n{entries}```\n"


def write_mathml(writer, node):
    """Write MathML, which browsers render natively; Sphinx's default would fetch MathJax."""
    mathml = tex2mathml(node.astext(), as_block=isinstance(node, nodes.math_block))
    # TeX inserts a thin space after a name such as "logit".
    writer.body.append(mathml.replace("<mo>&ApplyFunction;", '<mo rspace="0.17em">&ApplyFunction;'))
    raise nodes.SkipNode


def setup(app):
    app.connect("source-read", add_navigation)
    app.add_html_math_renderer("mathml", (write_mathml, None), (write_mathml, None))
