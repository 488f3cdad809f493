"""Number formats and widths that suit a column's values."""

import re
from collections.abc import Sequence
from typing import Literal
from unicodedata import east_asian_width

import polars as pl

from nightsheet.batches import fields_of
from nightsheet.columns import NUMBERS, Column, Kind
from nightsheet.xlsx.fill.bodies import DATE_FORMATS
from nightsheet.xlsx.package.styles import date_width, is_date_format

_LOOKED_AT = 200
_NARROWEST, _WIDEST = 9, 60
_MARGIN, _FILTER_BUTTON = 2, 3
_GENERAL_DIGITS = 11
_TRUE_OR_FALSE = '"TRUE";"TRUE";"FALSE"'  # LibreOffice would show 1 and 0


class Fitting:
    """Text is judged by the first rows. Numbers are watched to the end, since one that does not fit shows as ###."""

    def __init__(self, columns: Sequence[Column], first: pl.DataFrame | None) -> None:
        self._columns = columns
        self._samples = [_sample(first, index) for index in range(len(columns))]
        self._largest = [0.0] * len(columns)
        self._rows = 0

    def watch(self, held: pl.DataFrame) -> pl.DataFrame:
        self._rows += held.height
        for index, column in enumerate(self._columns):
            if column.kind in NUMBERS and (values := fields_of(held, index)[0]) is not None:
                numbers = values.cast(pl.Float64) if values.dtype == pl.String else values
                ends = (abs(end) for end in (numbers.min(), numbers.max()) if isinstance(end, int | float))
                self._largest[index] = max([self._largest[index], *ends])
        return held

    def has_only_text(self, index: int) -> bool:
        numbers, texts = self._samples[index]
        return self._columns[index].kind is Kind.TEXT and bool(texts) and not numbers

    def format(self, index: int, totalled: bool) -> str | None:
        column, (numbers, _) = self._columns[index], self._samples[index]
        if column.kind is Kind.INTEGER or (column.kind is Kind.DECIMAL and column.scale == 0):
            return "#,##0" if totalled else "0"  # any other may be a year or an id
        if column.kind is Kind.BOOLEAN:
            return _TRUE_OR_FALSE
        if column.kind not in NUMBERS:
            return DATE_FORMATS.get(column.kind)
        if column.scale and 0 < column.scale <= 8:
            return "#,##0." + "0" * column.scale
        sizes = [abs(number) for number in numbers if number]
        if sizes and not 0.001 <= min(sizes) <= max(sizes) < 1e15:
            return None
        in_cents = all(abs(cents - round(cents)) < 1e-4 for cents in (size * 100 for size in sizes))
        return "#,##0.00" if in_cents or min(sizes) >= 100 else "#,##0.0000"

    def width(self, index: int, header: str, code: str | None, totalled: bool) -> float:
        numbers, texts = self._samples[index]
        needed = _length(max(texts, key=len, default=""))
        if code and is_date_format(code):
            needed = max(needed, date_width(code))
        elif code and code != _TRUE_OR_FALSE:
            digits = len(f"{self._largest[index] * (self._rows if totalled else 1):,.0f}")
            needed = max(needed, digits + len(re.sub(r'^.*?[#0,]+|[;].*|["\\]', "", code)) + 2 * ("%" in code) + 2)
        elif numbers:
            needed = max(needed, min(len(f"{max(numbers, key=abs):.10g}"), _GENERAL_DIGITS))
        return min(max(needed + _MARGIN, _length(header) + _MARGIN + _FILTER_BUTTON, _NARROWEST), _WIDEST)


def alignment(column: Column) -> Literal["left", "center", "right"]:
    if column.kind in (*NUMBERS, Kind.INTERVAL):
        return "right"
    return "left" if column.kind is Kind.TEXT else "center"


def _sample(held: pl.DataFrame | None, index: int) -> tuple[list[float], list[str]]:
    values, texts = (None, None) if held is None else fields_of(held, index)
    return (
        [] if values is None else [float(value) for value in values.head(_LOOKED_AT).to_list() if value is not None],
        [] if texts is None else [text for text in texts.head(_LOOKED_AT).to_list() if text is not None],
    )


def _length(text: str) -> int:
    return (
        len(text) if text.isascii() else sum(1 + (east_asian_width(character) in "WF") for character in text[:_WIDEST])
    )
