"""Escape the characters of a name that HTML, Markdown or LaTeX would interpret as markup."""

import html
import re

LINE_BREAK = re.compile(r"\r\n|[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]")
CONTROL_CHARACTER = re.compile(r"\r\n|[\x00-\x1f\x7f\x85\u2028\u2029]")

# An underscore inside a word is literal in Markdown.
MARKDOWN_METACHARACTER = re.compile(r"[\\`*\[\]|$~^@]|(?<![^\W_])_|_(?![^\W_])")

BACKSLASH_ESCAPES = {char: "\\" + char for char in "&%$#_{}"}
TEXT_MODE_ESCAPES = BACKSLASH_ESCAPES | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\textasciigrave{}",
    "[": "{[}",
    "]": "{]}",
    "≤": r"$\leq$",
    "≥": r"$\geq$",
}
MATH_MODE_ESCAPES = BACKSLASH_ESCAPES | {
    "\\": r"{\backslash}",
    "~": r"{\sim}",
    "^": r"\hat{\ }",
    " ": r"\ ",
    "≤": r"{\leq}",
    "≥": r"{\geq}",
    **{char: f"{{{char}}}" for char in "<>|[]=+*:"},
    **{char: rf"\text{{{char}}}" for char in "-'"},
    '"': r'\texttt{"}',
}


def replace_control_characters(text: str) -> str:
    return CONTROL_CHARACTER.sub(" ", text)


def escape_html(text: str) -> str:
    # A notebook would read the text between two dollar signs as math, unless a tag separates them.
    return _convert_line_breaks(html.escape(text).replace("$", "<span>$</span>"))


def escape_markdown(text: str) -> str:
    return _convert_line_breaks(
        MARKDOWN_METACHARACTER.sub(r"\\\g<0>", html.escape(text, quote=False))
    )


def escape_latex(text: str) -> str:
    escaped = replace_control_characters(text).translate(str.maketrans(TEXT_MODE_ESCAPES))
    # LaTeX would parse a leading * as part of the preceding \\, and -- as a dash.
    return re.sub(r"^\*|(?<=-)-", r"{}\g<0>", escaped)


def escape_math(text: str) -> str:
    """Set `text` upright, using only commands that LaTeX, MathJax and KaTeX all support."""
    escaped = replace_control_characters(text).translate(str.maketrans(MATH_MODE_ESCAPES))
    return r"\mathrm{" + re.sub(r"[^\x00-\x7f]+", r"\\text{\g<0>}", escaped) + "}"


def _convert_line_breaks(text: str) -> str:
    return replace_control_characters(LINE_BREAK.sub("<br>", text))
