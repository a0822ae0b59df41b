"""Render a table of strings as Markdown, HTML, LaTeX or plain text."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

lazy from tabulate import tabulate

from catreg.errors import match_argument
from catreg.tables.escaping import (
    escape_html,
    escape_latex,
    escape_markdown,
    replace_control_characters,
)


class Markup(str):
    """A string whose `repr` is its text, without quotes or escapes."""

    def __repr__(self) -> str:
        return str(self)


class Markdown(Markup):
    def _repr_markdown_(self) -> str:
        return str(self)


class Html(Markup):
    def _repr_html_(self) -> str:
        return str(self)


class LatexMath(Markup):
    def _repr_latex_(self) -> str:
        return str(self)


type Escape = Callable[[str], str]
FORMATS = {"pipe": "markdown", "simple": "text"} | {
    name: name for name in ("markdown", "html", "latex", "text")
}
ALIGNMENTS = {"l": "left", "c": "center", "r": "right"}


def convert_to_strings(value: object) -> list[str]:
    """Normalize an argument that accepts None, one string, or an iterable of strings."""
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [str(item) for item in value]
    return [] if value is None else [str(value)]


@dataclass(frozen=True)
class TextTable:
    """Formatted cells that are not yet escaped for an output format."""

    headers: Sequence[Sequence[str]]
    """For each column, the lines of its heading."""
    rows: Sequence[Sequence[str]]
    align: Sequence[str]
    """For each column, "l", "c" or "r"."""
    caption: str | None = None
    notes: Sequence[str] = ()
    footer_row_count: int = 0
    """The number of final rows that a horizontal rule separates from the others."""

    def render(self, format: str, escape: bool = True, booktabs: bool = False) -> Markup:
        match FORMATS[match_argument("format", format, FORMATS)]:
            case "markdown":
                return self._render_markdown(
                    escape_markdown if escape else replace_control_characters
                )
            case "html":
                return self._render_html(escape_html if escape else replace_control_characters)
            case "latex":
                return self._render_latex(
                    escape_latex if escape else replace_control_characters, booktabs
                )
        return self._render_text()

    def _render_text(self) -> Markup:
        header_line_count = max(map(len, self.headers), default=1)
        lines = self._format_rows("simple", replace_control_characters, "\n".join)
        if self.footer_row_count:
            lines.insert(-self.footer_row_count, lines[header_line_count])
        caption = [self.caption, ""] if self.caption else []
        return Markup("\n".join([*caption, *lines, *[""] * bool(self.notes), *self.notes]))

    def _render_markdown(self, escape: Escape) -> Markup:
        table = "\n".join(self._format_rows("pipe", escape, " / ".join))
        caption = [f"Table: {escape(self.caption)}"] if self.caption else []
        return Markdown("\n\n".join([*caption, table, *(f"Note: {escape(x)}" for x in self.notes)]))

    def _render_html(self, escape: Escape) -> Markup:
        opening_line = '<table style="border-collapse: collapse" cellpadding="4">'
        _, *lines, closing_line = self._format_rows("unsafehtml", escape, "<br>".join)
        if self.footer_row_count:
            lines.insert(
                -self.footer_row_count - 1, '</tbody>\n<tbody style="border-top: 1px solid">'
            )
        caption = [f"<caption>{escape(self.caption)}</caption>"] if self.caption else []
        cell = f'<td colspan="{len(self.align)}" style="text-align: left">'
        notes = "".join(f"<tr>{cell}{escape(note)}</td></tr>" for note in self.notes)
        footer = [f"<tfoot>{notes}</tfoot>"] if notes else []
        return Html("\n".join([opening_line, *caption, *lines, *footer, closing_line]))

    def _render_latex(self, escape: Escape, booktabs: bool) -> Markup:
        def stack_lines(lines: Sequence[str]) -> str:
            return lines[0] if len(lines) == 1 else r"\shortstack{" + r"\\".join(lines) + "}"

        _, _, header, _, *rows, _, closing_line = self._format_rows(
            "latex_raw", escape, stack_lines
        )
        top_rule, middle_rule, bottom_rule = (
            (r"\toprule", r"\midrule", r"\bottomrule") if booktabs else (r"\hline",) * 3
        )
        if self.footer_row_count:
            rows.insert(-self.footer_row_count, middle_rule)
        notes = [rf"\multicolumn{{{len(self.align)}}}{{l}}{{{escape(x)}}} \\" for x in self.notes]
        opening_line = rf"\begin{{tabular}}{{{''.join(self.align)}}}"
        lines = [
            opening_line,
            top_rule,
            header,
            middle_rule,
            *rows,
            bottom_rule,
            *notes,
            closing_line,
        ]
        if self.caption:
            caption = rf"\caption{{{escape(self.caption)}}}"
            lines = [r"\begin{table}", r"\centering", caption, *lines, r"\end{table}"]
        return Markup("\n".join(lines))

    def _format_rows(
        self, style: str, escape: Escape, join: Callable[[list[str]], str]
    ) -> list[str]:
        # tabulate omits all columns if there are no rows.
        rows = self.rows or [[""] * len(self.align)]
        return tabulate(
            [[escape(cell) for cell in row] for row in rows],
            [join([escape(line) for line in header]) for header in self.headers],
            style,
            disable_numparse=True,
            colalign=[ALIGNMENTS[letter] for letter in self.align],
        ).split("\n")
