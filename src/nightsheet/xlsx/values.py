"""The rules that make a value fit a cell. Each tests a whole column, and only a batch that fails pays for the mend."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import date, datetime, time
from enum import Enum
from functools import lru_cache
from typing import Any

import polars as pl

from nightsheet.batches import fields_of, frame_of
from nightsheet.columns import Column, Kind
from nightsheet.spelling import Fields, only, spell

MAX_DIGITS = 15
MAX_TEXT = 32_767  # in UTF-16 units

_FORBIDDEN = "[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"
_FORBIDDEN_OR_SURROGATE = re.compile(f"{_FORBIDDEN}|[\ud800-\udfff]")
# 0xEF opens U+FFFE and U+FFFF in UTF-8.
_INNOCENT_BYTES = bytes({*b"\t\n\r", *range(0x20, 0x100)} - {0xEF})
_FLOAT_LENGTH = 24
_DAY = 86_400_000_000
_ONE_DAY = pl.Series([_DAY])
_UNIX = date(1970, 1, 1)
_LAST_MOMENT = datetime.max.replace(microsecond=999_000)  # a later serial rounds into the year 10000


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
        day_zero, self._first_day = (date(1904, 1, 1),) * 2 if date1904 else (date(1899, 12, 30), date(1900, 3, 1))
        self._unix_serial = (_UNIX - day_zero).days
        self._changes: Counter[tuple[int, Change]] = Counter()

    def apply(self, batch: pl.DataFrame) -> pl.DataFrame:
        """`batch` with only numbers, serials and booleans as values, and only text that a cell can hold."""
        columns = [fields_of(batch, index) for index in range(len(self._columns))]
        tests = [test for index, fields in enumerate(columns) for test in self._tests(index, *fields)]
        found = batch.select(tests).row(0, named=True) if tests else {}
        return frame_of(self._held(index, *fields, found) for index, fields in enumerate(columns))

    def notes(self) -> list[str]:
        changes = sorted(self._changes.items(), key=lambda item: item[0][0])
        return [f'column "{self._columns[index].name}": {change.told(count)}' for (index, change), count in changes]

    def _tests(self, index: int, values: pl.Series | None, texts: pl.Series | None) -> Iterator[pl.Expr]:
        if values is not None and (dtype := type(values.dtype)) not in (pl.Boolean, pl.Duration):
            yield _all_fit(values.name, dtype, self._is_declared_long(index), self._first_day)
        if texts is not None:
            yield from _text_tests(texts.name)

    def _held(self, index: int, values: pl.Series | None, texts: pl.Series | None, found: Mapping[str, Any]) -> Fields:
        if texts is not None:
            if self._columns[index].kind is not Kind.TEXT:
                self._count(index, Change.MISFIT, texts.is_not_null())
            if found[f"{texts.name} joined"].translate(None, _INNOCENT_BYTES):
                texts = self._legal(index, texts)
            if not found[texts.name]:
                texts = self._short(index, texts)
        if values is None:
            return None, texts
        if not found.get(values.name, True):
            values, spelled = (self._dates if values.dtype.is_temporal() else self._numbers)(index, values)
            if spelled.null_count() < len(spelled):
                spelled = self._short(index, spelled)
                texts = spelled if texts is None else texts.fill_null(spelled)
        return self._serials(values) if values.dtype.is_temporal() else values, texts

    def _serials(self, values: pl.Series) -> pl.Series:
        ticks = values.to_physical()
        if values.dtype == pl.Date:
            return ticks.cast(pl.Int64) + self._unix_serial
        if values.dtype == pl.Datetime:
            ticks += self._unix_serial * _DAY
        # Given one divisor, polars multiplies by its inverse, and a time would differ from the same one typed in Excel.
        return ticks / _ONE_DAY.new_from_index(0, len(ticks))

    def _dates(self, index: int, values: pl.Series) -> tuple[pl.Series, pl.Series]:
        outside = ~values.cast(pl.Date).is_between(self._first_day, date.max)
        self._count(index, Change.OUT_OF_RANGE, outside)
        inside = only(values, ~outside)
        return inside if values.dtype == pl.Date else inside.clip(None, _LAST_MOMENT), spell(only(values, outside))

    def _numbers(self, index: int, values: pl.Series) -> tuple[pl.Series, pl.Series]:
        floats = values.cast(pl.Float64)
        as_text = ~floats.is_finite()
        self._count(index, Change.NOT_FINITE, as_text)
        if values.dtype != pl.Float64:
            long = _too_long(values.cast(pl.String), self._is_declared_long(index)) & ~as_text
            self._count(index, Change.DIGITS, long)
            as_text |= long
        spelled = spell(only(values, as_text)).str.replace_many(["inf", "nan"], ["Infinity", "NaN"])
        # A quotient may have a thousand digits, of which a cell keeps no more than a float does.
        is_wordy = values.dtype == pl.String and (values.str.len_bytes() > _FLOAT_LENGTH).any()
        return only(floats if is_wordy else values, ~as_text), spelled

    def _legal(self, index: int, texts: pl.Series) -> pl.Series:
        if self._count(index, Change.CHARACTERS, texts.str.contains(_FORBIDDEN)):
            texts = texts.str.replace_all(_FORBIDDEN, "\ufffd")
        return texts

    def _short(self, index: int, texts: pl.Series) -> pl.Series:
        if len(rows := (texts.str.len_bytes() > MAX_TEXT).arg_true()):
            long = texts.gather(rows)
            cut = pl.Series([_cut(text) for text in long.to_list()])
            self._count(index, Change.CUT, cut != long)
            texts = texts.clone().scatter(rows, cut)
        return texts

    def _is_declared_long(self, index: int) -> bool:
        return (self._columns[index].precision or 0) > MAX_DIGITS

    def _count(self, index: int, change: Change, rows: pl.Series) -> int:
        if count := int(rows.sum()):
            self._changes[index, change] += count
        return count


def legal_text(text: str) -> str:
    """One text, mended as a column of them is."""
    return _cut(_FORBIDDEN_OR_SURROGATE.sub("\ufffd", text))


def joined(texts: pl.Expr) -> pl.Expr:
    """A column as one run of UTF-8, which is searched much faster than its values one by one."""
    return texts.str.join("").cast(pl.Binary)


@lru_cache(maxsize=4096)
def _all_fit(name: str, dtype: type[pl.DataType], declared_long: bool, first_day: date) -> pl.Expr:
    values = pl.col(name)
    if dtype is pl.Date:
        return values.is_between(first_day, date.max).all()
    if dtype is pl.Datetime:
        return values.is_between(datetime.combine(first_day, time()), _LAST_MOMENT).all()
    fit = values.cast(pl.Float64).abs() < 10.0**MAX_DIGITS  # false for NaN too
    if dtype is pl.String:
        fit &= values.str.len_bytes() <= (MAX_DIGITS if declared_long else _FLOAT_LENGTH)
    return fit.all()


@lru_cache(maxsize=4096)
def _text_tests(name: str) -> tuple[pl.Expr, ...]:
    return (pl.col(name).str.len_bytes() <= MAX_TEXT).all(), joined(pl.col(name)).alias(f"{name} joined")


def _too_long(numbers: pl.Series, declared_long: bool) -> pl.Series:
    """Which numbers would lose digits that matter: those of a whole number, or of a decimal declared that long."""
    digits = pl.first().str.strip_chars_start("+-0")
    if declared_long:
        needed = digits.str.strip_chars_end("0").str.replace(".", "", literal=True).str.strip_chars_start("0")
        digits = pl.when(digits.str.contains(".", literal=True)).then(needed).otherwise(digits)
    return numbers.to_frame().select((digits.str.len_bytes() > MAX_DIGITS) & ~digits.str.contains("[.eE]")).to_series()


def _cut(text: str) -> str:
    units = text[: MAX_TEXT + 1].encode("utf-16-le")
    if len(units) <= 2 * MAX_TEXT:
        return text
    return units[: 2 * (MAX_TEXT - 1)].decode("utf-16-le", "ignore") + "…"
