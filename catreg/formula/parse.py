"""Parse R source into a syntax tree by precedence climbing, without evaluating it."""

import re
from functools import lru_cache
from typing import NamedTuple, NoReturn

from catreg.errors import CatregError
from catreg.formula.deparse import make_constant
from catreg.formula.syntax import (
    KEYWORDS,
    NAME,
    Apply,
    Chain,
    Constant,
    Expression,
    Name,
    Parenthesized,
    Prefix,
)
from catreg.formula.syntax_hints import get_syntax_hint

MAX_DEPTH = 100
MAX_LENGTH = 200_000

TOKEN_PATTERN = re.compile(
    rf"""(?P<skip>\s+|\#[^\n]*)
    |(?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?L?)
    |(?P<name>{NAME.pattern}|_[\w.]*)
    |(?P<quoted>`[^`]+`)
    |(?P<text>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')
    |(?P<symbol>%[^%\s]*%|\*\*|::|[<>=!]=|&&|\|\||\[\[|[-+*/^:~<>=!&|$()\[\],])
    |(?P<other>.)""",
    re.VERBOSE | re.DOTALL,
)
# From lowest to highest precedence, as in R's ?Syntax; %% stands for every %operator%.
INFIX_PRECEDENCE = {
    operator: precedence
    for precedence, operators in {
        1: "~",
        2: "| ||",
        3: "& &&",
        5: "== != < > <= >=",
        6: "+ -",
        7: "* /",
        8: "%%",
        9: ":",
        11: "^",
    }.items()
    for operator in operators.split()
}
PREFIX_PRECEDENCE = {"~": 1, "!": 4, "-": 10, "+": 10}
CLOSING_BRACKETS = {"(": ")", "[": "]", "[[": "]]"}
BACKTICK_HINT = "A name with spaces or symbols needs `backticks`."
ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}


class Token(NamedTuple):
    kind: str
    text: str
    offset: int


@lru_cache(maxsize=512)
def parse_expression(text: str) -> Expression:
    if len(text) > MAX_LENGTH:
        raise CatregError(
            f"A formula may have at most {MAX_LENGTH:,} characters; use `.` for many columns."
        )
    parser = _Parser(text)
    expression = parser.parse_subexpression(0)
    if parser.token.kind != "end":
        parser.raise_syntax_error("an operator", BACKTICK_HINT * (parser.token.text not in ")]"))
    return expression


class _Parser:
    def __init__(self, text: str) -> None:
        self.text = text
        tokens = (Token(m.lastgroup or "", m[0], m.start()) for m in TOKEN_PATTERN.finditer(text))
        self.tokens = [*(t for t in tokens if t.kind != "skip"), Token("end", "", len(text))]
        self.token_index = self.depth = 0
        self.max_depth = 0
        """The depth of the current subtree, which grows each time it becomes a left operand."""

    @property
    def token(self) -> Token:
        return self.tokens[self.token_index]

    def consume_token(self) -> Token:
        self.token_index += 1
        return self.tokens[self.token_index - 1]

    def raise_syntax_error(self, expected: str, hint: str = "") -> NoReturn:
        found = repr(self.token.text) if self.token.text else "the end"
        start = max(self.text.rfind("\n", 0, self.token.offset) + 1, self.token.offset - 60)
        excerpt = self.text[start : self.token.offset + 30].split("\n")[0]
        pointer = " " * (self.token.offset - start) + "^"
        hint = get_syntax_hint(self.token.text, self.tokens[self.token_index - 1].text) or hint
        message = f"Expected {expected}, but found {found}:\n  {excerpt}\n  {pointer}\n{hint}"
        raise CatregError(message.rstrip())

    def increment_depth(self) -> None:
        self.depth += 1
        self.record_depth(self.depth)

    def record_depth(self, depth: int) -> None:
        self.max_depth = max(self.max_depth, depth)
        if depth > MAX_DEPTH:
            raise CatregError(
                f"The formula is nested more than {MAX_DEPTH} deep. Compute that part as a column."
            )

    def peek_infix_operator(self) -> tuple[str, int]:
        operator = "^" if self.token.text == "**" else self.token.text
        is_special = len(operator) > 1 and operator.startswith("%")
        return operator, INFIX_PRECEDENCE.get("%%" if is_special else operator, -1)

    def parse_subexpression(self, outer_precedence: int) -> Expression:
        outer_depth, outer_max_depth, self.max_depth = self.depth, self.max_depth, 0
        self.increment_depth()
        left = self.parse_operand()
        while (precedence := self.peek_infix_operator()[1]) > outer_precedence:
            operations: list[tuple[str, Expression]] = []
            while (infix := self.peek_infix_operator())[1] == precedence:
                if operations and precedence == INFIX_PRECEDENCE["<"]:
                    self.raise_syntax_error(
                        "one comparison", "Join two with &, as in I(1 < x & x < 5)."
                    )
                self.consume_token()
                # ^ is right-associative.
                operations.append(
                    (infix[0], self.parse_subexpression(precedence - (infix[0] == "^")))
                )
            left = Chain(left, tuple(operations))
            self.record_depth(self.max_depth + 1)
        self.depth = outer_depth
        self.record_depth(outer_max_depth)
        return left

    def parse_operand(self) -> Expression:
        if self.token.text in PREFIX_PRECEDENCE:
            operator = self.consume_token().text
            return Prefix(operator, self.parse_subexpression(PREFIX_PRECEDENCE[operator]))
        operand = self.parse_atom()
        while self.token.text in ("$", "::", *CLOSING_BRACKETS):
            self.increment_depth()
            symbol = self.consume_token().text
            if symbol in CLOSING_BRACKETS:
                operand = Apply(operand, self.parse_arguments(CLOSING_BRACKETS[symbol]), symbol)
            else:
                operand = Chain(operand, ((symbol, self.parse_atom()),))
        return operand

    def parse_atom(self) -> Expression:
        kind, text, _ = self.token
        if kind in ("end", "other") or (kind == "symbol" and text != "("):
            self.raise_syntax_error(
                "a closing quote" if text in ("'", '"', "`") else "a name, a number or '('"
            )
        self.consume_token()
        if kind == "number":
            number = float(text.removesuffix("L"))
            if text.endswith("L") and number.is_integer():
                return Constant(int(number), str(int(number)))
            return make_constant(number)
        if kind == "text":
            return make_constant(re.sub(r"\\(u[0-9a-fA-F]{4}|.)", _decode_escape, text[1:-1]))
        if kind == "quoted":
            return Name(text[1:-1])
        if kind == "name":
            return Constant(KEYWORDS[text], text) if text in KEYWORDS else Name(text)
        inner = self.parse_subexpression(0)
        self.consume_brackets(")")
        return Parenthesized(inner)

    def parse_arguments(self, closing: str) -> tuple[tuple[str | None, Expression], ...]:
        arguments: list[tuple[str | None, Expression]] = []
        while arguments or self.token.text != closing[0]:
            key = None
            is_keyword_candidate = self.token.kind in ("name", "quoted", "text")
            if is_keyword_candidate and self.tokens[self.token_index + 1].text == "=":
                key = self.consume_token().text.strip("`'\"")
                self.consume_token()
            is_blank = self.token.text == "," or self.token.text == closing == "]"
            arguments.append((key, Name("") if is_blank else self.parse_subexpression(0)))
            if self.token.text != ",":
                break
            self.consume_token()
        self.consume_brackets(closing)
        return tuple(arguments)

    def consume_brackets(self, closing: str) -> None:
        for bracket in closing:
            if self.token.text != bracket:
                self.raise_syntax_error(repr(bracket), BACKTICK_HINT * (self.token.kind == "name"))
            self.consume_token()


def _decode_escape(escape: re.Match[str]) -> str:
    code = escape[1]
    return chr(int(code[1:], 16)) if len(code) == 5 else ESCAPES.get(code, code)
