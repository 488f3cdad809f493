"""Splits SQL into tokens by each server's own rules, so that text, comments and code end where the server ends them."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Literal, NamedTuple, cast

from nightsheet.errors import NightsheetError
from nightsheet.queries.dialects import Dialect

MAX_CHARACTERS = 200_000
MAX_TOKENS = 20_000
MAX_DEPTH = 30

TokenKind = Literal["word", "quoted", "text", "number", "parameter", "symbol"]

_POSTGRESQL_NAME_BYTES = 63
_SPACE = r"\s\ufeff\u200b"
_LETTER = rf"(?:[A-Za-z_]|[^\x00-\x7f{_SPACE}])"
_WORD_PART = rf"(?:{_LETTER}|[0-9$])"
_NUMBER = r"(?:0[xX][0-9a-fA-F]+|(?:[0-9]+(?:\.[0-9]*)?|(?<![\w`\"\]])\.[0-9]+)(?:[eE][-+]?[0-9]+)?)"
_PLAIN_TEXT = r"'(?:[^']|'')*+'"
_ESCAPED_TEXT = r"'(?:[^'\\]|''|\\.)*+'"
_DOUBLE_QUOTED = r'"(?:[^"]|"")*+"'
_BACKTICKED = r"`(?:[^`]|``)*+`"
_SYMBOL = r"->>?|[-+*/%=<>!~^&|(),.;]"
# A PostgreSQL operator ends before a comment, and in + or - only if it also holds one of ~!@#%^&|`?
_OPERATOR_RUN = r"(?:(?!--|/\*)[-+*/<>=~!@#%^&|`?]){0,63}"
_OPERATOR = rf"(?={_OPERATOR_RUN}[~!@#%^&|`?]){_OPERATOR_RUN}|{_OPERATOR_RUN}(?!/\*)[*/<>=]|[-+]"
_ASCII_LOWER = str.maketrans("ABCDEFGHIJKLMNOPQRSTUVWXYZ", "abcdefghijklmnopqrstuvwxyz")


class Token(NamedTuple):
    kind: TokenKind
    start: int
    end: int
    text: str

    @property
    def key(self) -> str:
        """A word in lower case or a symbol, to compare with the grammar's; empty for any other token."""
        return self.text.translate(_ASCII_LOWER) if self.kind in ("word", "symbol") else ""

    @property
    def is_name(self) -> bool:
        return self.kind in ("word", "quoted")

    @property
    def parameter(self) -> str:
        """The name of the parameter that a token stands for, if any."""
        if self.kind != "parameter":
            return ""
        return "tenant_timezone" if self.text.startswith("@@") else self.text[1:]

    def name(self, dialect: Dialect) -> str:
        """The name that a word or a quoted name stands for."""
        name = self.text if self.kind == "word" else self.text[1:-1].replace(self.text[-1] * 2, self.text[-1])
        if dialect is Dialect.POSTGRESQL:
            return (self.key or name).encode(errors="replace")[:_POSTGRESQL_NAME_BYTES].decode(errors="ignore")
        return name


def refusal(sql: str, offset: int, problem: str) -> NightsheetError:
    line = sql.count("\n", 0, offset) + 1
    return NightsheetError(f"line {line} of the SQL: {problem}")


def tokenize(sql: str, dialect: Dialect, ansi_quotes: bool = False) -> list[Token]:
    """Every token but spaces and comments. `ansi_quotes` is MySQL's mode in which double quotes hold a name."""
    if len(sql) > MAX_CHARACTERS:
        raise NightsheetError(f"the SQL is over the limit of {MAX_CHARACTERS:,} characters; split the query")
    if "\0" in sql:
        raise refusal(sql, sql.index("\0"), "there is a NUL character; save the file as UTF-8")
    tokens: list[Token] = []
    depth = 0
    for token in _scan(sql, dialect, ansi_quotes):
        tokens.append(token)
        depth += (token.text in ("(", "[")) - (token.text in (")", "]"))
        if depth < 0:
            raise refusal(sql, token.start, f'"{token.text}" closes nothing; remove it')
        if depth > MAX_DEPTH:
            raise refusal(sql, token.start, f"brackets nest over the limit of {MAX_DEPTH} deep; use WITH")
        if len(tokens) > MAX_TOKENS:
            raise NightsheetError(f"the SQL is over the limit of {MAX_TOKENS:,} words and symbols; split the query")
    if depth:
        raise NightsheetError("the SQL leaves a bracket open; close it")
    return tokens


def _scan(sql: str, dialect: Dialect, ansi_quotes: bool) -> Iterator[Token]:
    pattern = _pattern(dialect, ansi_quotes)
    offset = 0
    while offset < len(sql):
        if sql.startswith("/*", offset):
            offset = _comment_end(sql, offset, dialect)
            continue
        match = pattern.match(sql, offset)
        if not match:
            raise refusal(sql, offset, _unreadable(sql[offset : offset + 20].split()[0]))
        if match.lastgroup != "space":
            yield Token(cast(TokenKind, match.lastgroup), offset, match.end(), match[0])
        offset = match.end()


@cache
def _pattern(dialect: Dialect, ansi_quotes: bool) -> re.Pattern[str]:
    word = f"{_LETTER}{_WORD_PART}*"
    comment = r"--[^\r\n]*"
    symbol = _SYMBOL
    parameter = r"(?<![\w)\]]):[^\W\d]\w*"
    match dialect:
        case Dialect.POSTGRESQL:
            dollars = rf"(?P<tag>\$(?:{_LETTER}(?:{_LETTER}|[0-9])*)?\$).*?(?P=tag)"
            text = f"[eE]{_ESCAPED_TEXT}|(?:[bBxXnN]|[uU]&)?{_PLAIN_TEXT}|{dollars}"
            quoted = _DOUBLE_QUOTED
            word = f'(?![uU]&"){word}'  # U&"..." spells a name in escapes
            symbol = rf"::|:=|[(),.;:\[\]]|{_OPERATOR}"
        case Dialect.MYSQL:
            text = f"[bBxXnN]?{_ESCAPED_TEXT}" + ("" if ansi_quotes else "|" + _ESCAPED_TEXT.replace("'", '"'))
            quoted = _BACKTICKED + (f"|{_DOUBLE_QUOTED}" if ansi_quotes else "")
            word += f"|[0-9]+(?![eE][-+]?[0-9]){word}"  # 2024_sales is a name
            comment = r"(?:#|--(?=[\x00-\x20]|$))[^\r\n]*"
            parameter += r"|(?i:@@(?:session\.)?time_zone)(?![\w$.])"
        case Dialect.SQLITE:
            text = f"[xX]?{_PLAIN_TEXT}"
            quoted = rf"{_DOUBLE_QUOTED}|{_BACKTICKED}|\[[^\]]*\]"
    kinds = {
        "space": f"[{_SPACE}]+|{comment}",
        "text": text,
        "quoted": quoted,
        "number": f"(?>{_NUMBER})(?!{_WORD_PART})",
        "word": word,
        "parameter": parameter,
        "symbol": symbol,
    }
    return re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in kinds.items()), re.DOTALL)


def _comment_end(sql: str, start: int, dialect: Dialect) -> int:
    if dialect is Dialect.MYSQL and sql.startswith(("/*!", "/*M!"), start):
        raise refusal(sql, start, "the server would run what this comment holds; write it as plain SQL")
    marks = re.compile(r"/\*|\*/" if dialect is Dialect.POSTGRESQL else r"\*/")  # only PostgreSQL's comments nest
    depth = 1
    for mark in marks.finditer(sql, start + 2):
        depth += 1 if mark[0] == "/*" else -1
        if not depth:
            return mark.end()
    raise refusal(sql, start, "a comment is never closed; end it with */")


def _unreadable(text: str) -> str:
    if text[0] in "'\"`[":
        return f"the quote that opens {text} is never closed"
    if text[0] in "@$?{":
        return f"{text} is a variable or placeholder, which a report cannot use; its parameters look like :start"
    if text[0] in ":.0123456789":
        return f"cannot read {text}; put spaces around numbers and parameters"
    return f"cannot read {text}; write it in plain SQL"
