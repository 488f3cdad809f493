"""References to Tables, spelled in the one way that both Excel and LibreOffice read."""

import re

from nightsheet.xlsx.formulas.text import Formula, parse

_SPELLINGS = (
    (re.compile(r"\[(#\w+)\]"), r"[[\1]]"),
    (re.compile(r"\[(?:@|\[#This Row\],)([^\[\]]+)\]", re.IGNORECASE), r"[[#This Row],[\1]]"),
    (re.compile(r"\[@(\[.*\])\]"), r"[[#This Row],\1]"),
)


def spelled_out(formula: Formula, table: str) -> Formula:
    """`table` is the one that the formula stands in, if any, which older writers do not name."""
    if not formula.structured:
        return formula
    refs = iter(formula.refs)
    return parse(
        "".join(
            str(next(refs)) if kind == "ref" else prefix + (_reference(text, table) if kind == "structured" else text)
            for kind, text, prefix in formula.tokens
        )
    )


def _reference(text: str, table: str) -> str:
    name, inside = text[: text.index("[")], text[text.index("[") :]
    respelled = (match.expand(spelling) for pattern, spelling in _SPELLINGS if (match := pattern.fullmatch(inside)))
    return (name or table) + next(respelled, inside)
