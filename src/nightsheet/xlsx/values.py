"""The rules that make a value fit a cell. Each tests a whole column, and only a batch that fails pays for the mend."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import date
from enum import Enum

import polars as pl

from nightsheet.batches import fields_of, frame_of
from nightsheet.columns import Column, Kind, text_field, value_field
from nightsheet.spelling import Fields, only, spell

MAX_DIGITS = 15
MAX_TEXT = 32_767  # in UTF-16 units
# A column as one run of UTF-8, which is searched much faster than its values one by one.
JOINED = pl.first().str.join("").cast(pl.Binary)

_FORBIDDEN = "[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"
_FORBIDDEN_OR_SURROGATE = re.compile(f"{_FORBIDDEN}|[\ud800-\udfff]")
# 0xEF opens U+FFFE and U+FFFF in UTF-8.
_INNOCENT_BYTES = bytes({*b"\t\n\r", *range(0x20, 0x100)} - {0xEF})
_ORDINARY = (pl.first().cast(pl.Float64).abs() < 10.0**MAX_DIGITS).all()  # false for NaN too
_LONGEST = pl.first().str.len_bytes().max().fill_null(0).alias("longest")
_FLOAT_LENGTH = 24
_DAY = 86_400_000_000
_ONE_DAY = pl.Series([_DAY])
_UNIX = date(1970, 1, 1)


class Change(Enum):
    DIGITS = "number", f"of over {MAX_DIGITS} digits written as text"
    NOT_FINITE = "value", "of NaN or infinity written as text"
    OUT_OF_RANGE = "date", "outside Excel's calendar written as text"
    MISFIT = "value", "outside the column's type written as text"
    CHARACTERS = "text", "with characters that a workbook cannot hold, replaced by U+FFFD"
    CUT = "text", f"cut at {MAX_TEXT:,} characters"

    def told(self, count: int) -> str:
        noun, rest = self.value
        return f"{count:,} {noun}{'s' * (count > 1)} {rest}"


class ValueRules:
    """Turns the batches of one table into what its cells hold, and counts what had to change."""

    def __init__(self, columns: Sequence[Column], date1904: bool = False) -> None:
        self._columns = columns
        # Excel counts a 29 February 1900, so its serials are only true from March on.
        day_zero, first = (date(1904, 1, 1),) * 2 if date1904 else (date(1899, 12, 30), date(1900, 3, 1))
        self._unix_serial = (_UNIX - day_zero).days
        self._days = (first - _UNIX).days, (date.max - _UNIX).days
        self._changes: Counter[tuple[int, Change]] = Counter()

    def apply(self, batch: pl.DataFrame) -> pl.DataFrame:
        """`batch` with only numbers, serials and booleans as values, and only text that a cell can hold."""
        return frame_of(self._held(index, *fields_of(batch, index)) for index in range(len(self._columns)))

    def notes(self) -> list[str]:
        changes = sorted(self._changes.items(), key=lambda item: item[0][0])
        return [f'column "{self._columns[index].name}": {change.told(count)}' for (index, change), count in changes]

    def _held(self, index: int, values: pl.Series | None, texts: pl.Series | None) -> Fields:
        if texts is not None and self._columns[index].kind is not Kind.TEXT:
            self._count(index, Change.MISFIT, texts.is_not_null())
        if values is not None:
            values, spelled = self._value(index, values)
            texts = _either(texts, spelled)
        return values, None if texts is None else self._text(index, texts)

    def _value(self, index: int, values: pl.Series) -> Fields:
        dtype = values.dtype
        if dtype == pl.Boolean:
            return values, None
        if dtype == pl.Duration:
            return _in_days(values.to_physical()), None
        if dtype in (pl.Date, pl.Datetime):
            return self._serials(index, values)
        return self._numbers(index, values)

    def _serials(self, index: int, values: pl.Series) -> Fields:
        unit = 1 if values.dtype == pl.Date else _DAY
        ticks, spelled = values.to_physical(), None
        first, end = self._days[0] * unit, (self._days[1] + 1) * unit
        last = end - max(1, unit // 86_400_000)  # a serial any nearer to the year 10000 rounds into it
        if not _within(ticks, first, last):
            outside = ~ticks.is_between(first, end, closed="left")
            self._count(index, Change.OUT_OF_RANGE, outside)
            ticks, spelled = only(ticks.clip(first, last), ~outside), spell(only(values, outside))
        ticks += self._unix_serial * unit
        return ticks.cast(pl.Int64) if unit == 1 else _in_days(ticks), spelled

    def _numbers(self, index: int, values: pl.Series) -> Fields:
        declared_long = (self._columns[index].precision or 0) > MAX_DIGITS
        ordinary, longest = values.to_frame().select(_ORDINARY, _LONGEST if values.dtype == pl.String else 0).row(0)
        spelled = None
        if not ordinary or (declared_long and longest > MAX_DIGITS):
            values, spelled = self._exact(index, values, declared_long)
        # A quotient may have a thousand digits, of which a cell keeps no more than a float does.
        return values.cast(pl.Float64) if longest > _FLOAT_LENGTH else values, spelled

    def _exact(self, index: int, values: pl.Series, declared_long: bool) -> tuple[pl.Series, pl.Series | None]:
        finite = values.cast(pl.Float64).is_finite()
        words = digits = None
        if self._count(index, Change.NOT_FINITE, ~finite):
            words = spell(only(values, ~finite)).replace(["inf", "-inf", "nan"], ["Infinity", "-Infinity", "NaN"])
            values = only(values, finite)
        if values.dtype != pl.Float64:
            long = _too_long(values.cast(pl.String), declared_long)
            if self._count(index, Change.DIGITS, long):
                values, digits = only(values, ~long), spell(only(values, long))
        return values, _either(words, digits)

    def _text(self, index: int, texts: pl.Series) -> pl.Series:
        content = texts.to_frame().select(JOINED).item()
        if content.translate(None, _INNOCENT_BYTES) and self._count(
            index, Change.CHARACTERS, texts.str.contains(_FORBIDDEN)
        ):
            texts = texts.str.replace_all(_FORBIDDEN, "\ufffd")
        if len(content) > MAX_TEXT and not _within(texts.str.len_bytes(), 0, MAX_TEXT):
            rows = (texts.str.len_bytes() > MAX_TEXT).arg_true()
            long = texts.gather(rows)
            cut = pl.Series([_cut(text) for text in long.to_list()])
            self._count(index, Change.CUT, cut != long)
            texts = texts.clone().scatter(rows, cut)
        return texts

    def _count(self, index: int, change: Change, rows: pl.Series) -> int:
        if count := int(rows.sum()):
            self._changes[index, change] += count
        return count


def legal_text(text: str) -> str:
    """One text, mended as a column of them is."""
    return _cut(_FORBIDDEN_OR_SURROGATE.sub("\ufffd", text))


def number_of(held: pl.DataFrame, index: int) -> pl.Expr:
    dtype = held.schema.get(value_field(index))
    return _nulls(pl.Float64) if dtype in (None, pl.Boolean) else pl.col(value_field(index)).cast(pl.Float64)


def boolean_of(held: pl.DataFrame, index: int) -> pl.Expr:
    return pl.col(value_field(index)) if held.schema.get(value_field(index)) == pl.Boolean else _nulls(pl.Boolean)


def text_of(held: pl.DataFrame, index: int) -> pl.Expr:
    return pl.col(text_field(index)) if text_field(index) in held else _nulls(pl.String)


def _nulls(dtype: type[pl.DataType]) -> pl.Expr:
    return pl.repeat(None, pl.len(), dtype=dtype)


def _too_long(numbers: pl.Series, declared_long: bool) -> pl.Series:
    """Which numbers would lose digits that matter: those of a whole number, or of a decimal declared that long."""
    digits = pl.first().str.strip_chars_start("+-0")
    if declared_long:
        needed = digits.str.strip_chars_end("0").str.replace(".", "", literal=True).str.strip_chars_start("0")
        digits = pl.when(digits.str.contains(".", literal=True)).then(needed).otherwise(digits)
    return numbers.to_frame().select((digits.str.len_bytes() > MAX_DIGITS) & ~digits.str.contains("[.eE]")).to_series()


def _in_days(microseconds: pl.Series) -> pl.Series:
    # Given one divisor, polars multiplies by its inverse, and a time would differ from the same one typed in Excel.
    return microseconds / _ONE_DAY.new_from_index(0, len(microseconds))


def _within(numbers: pl.Series, low: int, high: int) -> bool:
    least, most = numbers.min(), numbers.max()
    return not (isinstance(least, int) and isinstance(most, int)) or (low <= least and most <= high)


def _either(one: pl.Series | None, other: pl.Series | None) -> pl.Series | None:
    if one is None or other is None:
        return other if one is None else one
    return one.fill_null(other)


def _cut(text: str) -> str:
    units = text[: MAX_TEXT + 1].encode("utf-16-le")
    if len(units) <= 2 * MAX_TEXT:
        return text
    return units[: 2 * (MAX_TEXT - 1)].decode("utf-16-le", "ignore") + "…"
