"""Tenant lists saved as CSV."""

import csv
import io
import math
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from charset_normalizer import from_bytes

from nightsheet.tenants.cells import MAX_COLUMNS, MAX_ROWS, Row, check_size
from nightsheet.tenants.header import HEADER_WITHIN, header_score

# Left to choose among all encodings, the library takes a few short Western names for Polish or Chinese.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_MAX_CHAOS = 0.2  # the library's own default
_SEPARATORS = ",;\t|"
_MAX_LINES_IN_ROW = 30
_OPEN_QUOTE = 'a quote (") is opened and not closed; close or remove it'


def read_csv(path: Path) -> list[Row]:
    readings = from_bytes(path.read_bytes(), cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False)
    # Bytes that are valid Unicode are Unicode, however odd a list of names and codes looks as prose.
    text = min(readings, key=lambda reading: reading.encoding == "cp1252", default=None)
    if text is None or (text.encoding == "cp1252" and text.chaos > _MAX_CHAOS):
        raise ValueError('is not Unicode or Western European text; save it as "CSV UTF-8"')
    whole = str(text).replace("\ufeff", "")  # files that were joined keep a byte order mark each
    lines = list(islice(io.StringIO(whole, newline=None), MAX_ROWS + 1))
    check_size(rows=len(lines))
    return list(_rows(lines, _separator(lines)))


def _separator(lines: list[str]) -> str:
    """The one that Excel's `sep=` line declares, or else the one that makes most sense of the header."""
    if lines and (declared := re.match(r'(?i)"?sep=([^"\s]|\t)', lines[0])):
        return declared[1]

    def best_header(separator: str) -> tuple[int, int]:
        rows = islice(_rows(lines, separator), HEADER_WITHIN)
        return max(((header_score(row), len(row.cells)) for row in rows), default=(0, 0))

    return max(_SEPARATORS, key=best_header)


def _rows(lines: list[str], separator: str) -> Iterator[Row]:
    start = 0
    while start < len(lines):
        if '"' in lines[start]:
            row, used = _quoted_row(start + 1, lines[start : start + _MAX_LINES_IN_ROW], separator)
        else:
            row, used = Row(start + 1, _split(lines[start], separator)), 1
        if row.fault or any(map(str.strip, row.cells)):
            yield row
        start += used


def _quoted_row(number: int, lines: list[str], separator: str) -> tuple[Row, int]:
    """The row that the lines start with, and how many it takes. A stray quote must not swallow the rows below."""
    spaced = separator != "\t" and re.search(rf'(^|{re.escape(separator)}) +"', lines[0]) is not None
    try:
        reader = csv.reader([*lines, "\n"], delimiter=separator, skipinitialspace=spaced)
        cells = next(reader)
        if reader.line_num > 1:
            next(csv.reader(lines, delimiter=separator, skipinitialspace=spaced, strict=True))
    except csv.Error:
        return Row(number, _split(lines[0], separator), _OPEN_QUOTE), 1
    return Row(number, cells[: MAX_COLUMNS + 1]), reader.line_num


def _split(line: str, separator: str) -> list[str]:
    return line.removesuffix("\n").split(separator, MAX_COLUMNS)
