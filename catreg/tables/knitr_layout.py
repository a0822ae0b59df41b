"""The layouts of ``knitr::kable``: Markdown, Pandoc's simple table, HTML and LaTeX."""

from catreg.errors import match_argument
from catreg.formatting.layout import measure_width
from catreg.tables.escaping import (
    escape_html,
    escape_latex,
    escape_markdown,
    replace_control_characters,
)
from catreg.tables.markup import ALIGNMENTS, FORMATS, Escape, Html, Markdown, Markup, TextTable

MIN_COLUMN_WIDTH = 3
BOOKTABS_GROUP_SIZE = 5


def render_knitr_table(table: TextTable, format: str, escape: bool, booktabs: bool) -> Markup:
    match FORMATS[match_argument("format", format, FORMATS)]:
        case "markdown":
            return _render_markdown(table, _escape_cell if escape else replace_control_characters)
        case "html":
            return _render_html(table, escape_html if escape else replace_control_characters)
        case "latex":
            escape_text = escape_latex if escape else replace_control_characters
            return _render_latex(table, escape_text, booktabs)
    return _render_text(table)


def _escape_cell(text: str) -> str:
    """Inside a Markdown table, ``>`` is literal, so ``Pr(>Chisq)`` keeps R's spelling."""
    return escape_markdown(text).replace("&gt;", ">")


def _escape_rows(table: TextTable, escape: Escape) -> list[list[str]]:
    """Return the header and then the rows."""
    header = [" / ".join(lines) for lines in table.headers]
    return [[escape(cell) for cell in row] for row in (header, *table.rows)]


def _pad_rows(table: TextTable, escape: Escape) -> tuple[list[list[str]], list[int]]:
    rows = _escape_rows(table, escape)
    widths = [
        max(MIN_COLUMN_WIDTH, max(map(measure_width, column)) + (2 if letter == "c" else 1))
        for column, letter in zip(zip(*rows, strict=True), table.align, strict=True)
    ]
    return [list(map(_pad_cell, row, widths, table.align, strict=True)) for row in rows], widths


def _pad_cell(text: str, width: int, alignment: str) -> str:
    space_count = width - measure_width(text)
    left_count = {"l": 0, "c": space_count // 2, "r": space_count}[alignment]
    return " " * left_count + text + " " * (space_count - left_count)


def _render_markdown(table: TextTable, escape: Escape) -> Markup:
    (header, *rows), widths = _pad_rows(table, escape)
    rule = [
        ("-" if letter == "r" else ":") + "-" * (width - 2) + ("-" if letter == "l" else ":")
        for width, letter in zip(widths, table.align, strict=True)
    ]
    caption = [f"Table: {escape(table.caption)}", ""] if table.caption else []
    return Markdown("\n".join([*caption, *(f"|{'|'.join(x)}|" for x in (header, rule, *rows))]))


def _render_text(table: TextTable) -> Markup:
    (header, *rows), widths = _pad_rows(table, replace_control_characters)
    rule = ["-" * width for width in widths]
    caption = [f"Table: {table.caption}", ""] if table.caption else []
    return Markup("\n".join([*caption, *("  ".join(row) for row in (header, rule, *rows))]))


def _render_html(table: TextTable, escape: Escape) -> Markup:
    def format_row(tag: str, cells: list[str]) -> str:
        elements = (
            f'   <{tag} style="text-align:{ALIGNMENTS[letter]};"> {cell} </{tag}>'
            for cell, letter in zip(cells, table.align, strict=True)
        )
        return "\n".join(["  <tr>", *elements, "  </tr>"])

    header, *rows = _escape_rows(table, escape)
    caption = [f"<caption>{escape(table.caption)}</caption>"] if table.caption else []
    head = [" <thead>", format_row("th", header), " </thead>"]
    body = ["<tbody>", *(format_row("td", row) for row in rows), "</tbody>"]
    return Html("\n".join(["<table>", *caption, *head, *body, "</table>"]))


def _render_latex(table: TextTable, escape: Escape, booktabs: bool) -> Markup:
    header, *rows = (" & ".join(row) + r"\\" for row in _escape_rows(table, escape))
    if booktabs:
        lines = [r"\toprule", header, r"\midrule"]
        for i, row in enumerate(rows):
            lines += [r"\addlinespace", row] if i and i % BOOKTABS_GROUP_SIZE == 0 else [row]
        lines.append(r"\bottomrule")
    else:
        lines = [r"\hline", *(line for row in (header, *rows) for line in (row, r"\hline"))]
    position, columns = "[t]" if table.caption else "", ("" if booktabs else "|").join(table.align)
    lines = [rf"\begin{{tabular}}{position}{{{columns}}}", *lines, r"\end{tabular}"]
    if table.caption:
        caption = rf"\caption{{{escape(table.caption)}}}"
        lines = [r"\begin{table}", "", caption, r"\centering", *lines, r"\end{table}"]
    return Markup("\n".join(lines))
